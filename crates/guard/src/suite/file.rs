//! What one source file holds, and what can be asked of a node of its syntax tree.

use std::ops::Range;
use std::path::Path;

use tree_sitter::Node;

use super::frameworks::Dialect;
use super::markers::Marker;
use super::step::Step;
use super::tables::Table;
use super::tokens::{Chain, Token, names};
use crate::among;
use crate::words::parts;

/// Nothing deeper in a tree is looked at, which bounds the stack.
pub(super) const DEEPEST: usize = 150;
pub(super) const FUNCTIONS: &str =
    "function_definition function_declaration function_item method_declaration method_definition";
pub(super) const CLOSURES: &str = "lambda func_literal arrow_function function_expression closure_expression lambda_expression anonymous_function";
pub(super) const CALLS: &str = "call call_expression macro_invocation method_invocation function_call_expression \
    member_call_expression scoped_call_expression";
const BINDINGS: &str = "assignment assignment_expression short_var_declaration var_spec variable_declarator \
    let_declaration const_item static_item";
const LOOPS: &str = "for_statement for_in_statement enhanced_for_statement foreach_statement for_expression \
    while_statement while_expression";

/// Positions in a file's tokens.
pub(super) type Span = Range<usize>;

pub(super) struct File<'a> {
    pub(super) path: &'a Path,
    pub(super) source: &'a str,
    pub(super) dialect: Dialect,
    pub(super) tokens: Vec<Token<'a>>,
    pub(super) units: Vec<Unit<'a>>,
    pub(super) bindings: Vec<Binding<'a>>,
    /// Each marker, where it is, and what it reaches.
    pub(super) markers: Vec<(Marker, usize, Span)>,
    /// The classes, groups and other items that a marker's reach ends with.
    pub(super) scopes: Vec<Span>,
    /// The bytes in which every function is a test.
    pub(super) properties: Vec<Range<usize>>,
}

/// A name that is bound outside a function.
pub(super) struct Binding<'a> {
    pub(super) name: &'a str,
    pub(super) value: Span,
    /// The class or group in which it can be seen, if not the whole file.
    pub(super) scope: Option<Span>,
}

/// A test or another function.
pub(super) struct Unit<'a> {
    pub(super) name: &'a str,
    /// With the classes or groups around it.
    pub(super) title: String,
    pub(super) role: Role,
    /// It is declared inside another function.
    pub(super) is_local: bool,
    /// With its attributes.
    pub(super) span: Span,
    pub(super) body: Span,
    pub(super) steps: Vec<Step<'a>>,
    pub(super) tables: Vec<Table<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Test,
    /// Another function among the tests.
    Helper,
    /// What brings in tests that are written elsewhere: a Rust `mod name;`, or a group that only calls for them.
    Module,
    Product,
}

impl Unit<'_> {
    /// Whether it is a helper that, by its name, supplies tests with their cases.
    pub(super) fn gathers_cases(&self) -> bool {
        self.role == Role::Helper && parts(self.name).any(|it| among("cases testcases examples vectors", &it))
    }
}

impl<'a> File<'a> {
    pub(super) fn span(&self, node: Node) -> Span {
        let position = |byte| self.tokens.partition_point(|token| token.start < byte);
        position(node.start_byte())..position(node.end_byte())
    }

    pub(super) fn at(&self, span: &Span) -> &[Token<'a>] {
        self.tokens.get(span.clone()).unwrap_or_default()
    }

    pub(super) fn of(&self, node: Node) -> &[Token<'a>] {
        self.at(&self.span(node))
    }

    /// The tokens as they are written.
    pub(super) fn written(&self, tokens: &[Token]) -> &'a str {
        let bytes = tokens.first().zip(tokens.last()).map(|(first, last)| first.start..last.end);
        bytes.and_then(|bytes| self.source.get(bytes)).unwrap_or_default()
    }

    pub(super) fn markers_in(&self, span: &Span) -> impl Iterator<Item = Marker> {
        self.markers.iter().filter(|(_, at, _)| span.contains(at)).map(|(marker, ..)| marker.clone())
    }

    /// Whether a piece of JavaScript seems to hold an assertion.
    pub(super) fn asserts_in(&self, node: Node) -> bool {
        self.of(node).windows(2).any(|it| it[0].is("assert expect") || it[0].is("t") && it[1].is("."))
    }

    /// The name and value of an assignment or a declaration.
    pub(super) fn binding<'n>(&self, node: Node<'n>) -> Option<(&'a str, Node<'n>)> {
        let field = |fields: &[&str]| fields.iter().find_map(|field| node.child_by_field_name(field));
        among(BINDINGS, node.kind()).then_some(())?;
        let mut value = field(&["right", "value"])?;
        if value.kind() == "expression_list" {
            value = value.named_child(0)?;
        }
        Some((names(self.of(field(&["left", "name", "pattern"])?)).next()?, value))
    }

    /// What a loop or a `forEach` goes over.
    pub(super) fn looped_over(&self, node: Node) -> Option<Span> {
        if among(CALLS, node.kind()) {
            let (span, chain) = (self.span(node), Chain::of(self.of(node)));
            among("forEach for_each map", chain.last()).then_some(())?;
            return Some(span.start..span.end.checked_sub(chain.groups.last()?.1.len() + 4)?);
        }
        among(LOOPS, node.kind()).then_some(())?;
        let clause = node.named_child(0)?;
        let over = [node, clause]
            .into_iter()
            .find_map(|node| node.child_by_field_name("right").or_else(|| node.child_by_field_name("value")));
        Some(self.span(over.unwrap_or(clause)))
    }
}
