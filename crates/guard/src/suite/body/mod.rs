//! What one function asserts, and whether each assertion is sure to be reached.

mod assertions;
mod exits;

use std::collections::{BTreeMap, BTreeSet};

use tree_sitter::Node;

use super::claim::Claim;
use super::file::{CALLS, CLOSURES, DEEPEST, FUNCTIONS, File, Role, Span, Unit};
use super::frameworks::{Dialect, is_settled};
use super::step::{Doubt, Force, Step};
use super::tables::{Extent, Table, list_in};
use super::tokens::{Token, bare, inside, names, pieces};
use crate::among;

/// The parents of a call whose result is not used.
const STATEMENTS: &str = "expression_statement block arrow_function closure_expression lambda_expression \
    return_statement match_arm";
const BRANCHES: &str = "match_arm case_clause switch_case switch_default expression_case default_case type_case \
    communication_case switch_block_statement_group case_statement catch_clause except_clause let_declaration";

/// What a function's body holds.
#[derive(Default)]
pub(super) struct Found<'a> {
    pub(super) steps: Vec<Step<'a>>,
    pub(super) tables: Vec<Table<'a>>,
    /// The functions that it declares.
    pub(super) helpers: Vec<Unit<'a>>,
}

pub(super) struct Body<'f, 'a> {
    file: &'f File<'a>,
    role: Role,
    found: Found<'a>,
    /// What each local name was last given.
    locals: BTreeMap<&'a str, Span>,
    /// A `return` or a `continue` has been passed.
    has_exited: bool,
    /// How many ways there are to reach those that came before anything was asserted in their branch.
    exits: usize,
    /// The comparisons that have led to one of those when they did not hold, and failed nothing.
    dodged: Vec<BTreeSet<String>>,
    breaks: usize,
}

/// What a node is inside of.
#[derive(Clone, Default)]
struct Within {
    /// The condition of the nearest `if`, and the doubt that there was outside it.
    condition: Option<(Span, Option<Doubt>)>,
    /// Whether getting here depends on what the product did.
    is_branch: bool,
    doubt: Option<Doubt>,
    /// How many `if`s with no `else` it is in.
    hedges: usize,
    /// How many steps came before the nearest branch.
    steps_before: usize,
    repeats: bool,
    is_statement: bool,
    depth: usize,
}

impl<'f, 'a> Body<'f, 'a> {
    pub(super) fn read(file: &'f File<'a>, body: Node, role: Role, repeats: bool) -> Found<'a> {
        let mut reader = Self {
            file,
            role,
            found: Found::default(),
            locals: BTreeMap::new(),
            has_exited: false,
            exits: 0,
            dodged: Vec::new(),
            breaks: 0,
        };
        reader.visit(body, &Within { repeats, is_statement: true, ..Within::default() });
        reader.result(body);
        reader.found
    }

    fn visit_children(&mut self, node: Node, within: &Within) {
        let is_passed_on = among("await await_expression try_expression", node.kind());
        let is_statement = if is_passed_on { within.is_statement } else { among(STATEMENTS, node.kind()) };
        let within = Within { is_statement, depth: within.depth + 1, ..within.clone() };
        for child in node.named_children(&mut node.walk()).filter(|_| within.depth < DEEPEST) {
            self.visit(child, &within);
        }
    }

    fn visit(&mut self, node: Node, within: &Within) {
        if self.declares(node, within) {
            return;
        }
        if let Some(over) = self.file.looped_over(node) {
            return self.repeat(node, &over, within);
        }
        match node.kind() {
            "assert_statement" => self.assert_statement(node, within),
            "if_statement" | "if_expression" => self.branch(node, within),
            "try_statement" | "with_statement" => self.enclose(node, within),
            "return_statement" | "return_expression" | "continue_statement" | "continue_expression" => {
                self.visit_children(node, within);
                // Once a case has been judged, a table test may be done with it.
                let is_judged =
                    within.repeats && self.found.steps.iter().any(|it| it.force == Some(Force::Required));
                self.has_exited |= !within.is_branch || (self.role == Role::Test && !is_judged);
                self.exit(within);
            }
            "break_statement" | "break_expression" => {
                let is_in_a_switch = within.is_branch && within.condition.is_none();
                self.breaks +=
                    usize::from(!is_in_a_switch && (!within.is_branch || !self.has_asserted_in(within)));
            }
            kind if among(CLOSURES, kind) => {
                let outside = (self.has_exited, self.exits, self.dodged.clone());
                self.visit_children(node, &Within { condition: None, ..within.clone() });
                (self.has_exited, self.exits, self.dodged) = outside;
            }
            kind if among(BRANCHES, kind) => {
                self.visit_children(
                    node,
                    &Within {
                        condition: None,
                        is_branch: true,
                        steps_before: self.found.steps.len(),
                        ..within.clone()
                    },
                );
            }
            kind if among(CALLS, kind) || (kind == "member_expression" && within.is_statement) => {
                self.call(node, within);
            }
            _ => self.visit_children(node, within),
        }
    }

    fn has_asserted_in(&self, branch: &Within) -> bool {
        self.found.steps.iter().skip(branch.steps_before).any(|it| it.force == Some(Force::Required))
    }

    /// Notes a local value or function. A function's assertions count where it is called.
    fn declares(&mut self, node: Node, within: &Within) -> bool {
        let (name, function) = match (self.file.binding(node), node.child_by_field_name("name")) {
            (Some((name, value)), _) if among(CLOSURES, value.kind()) => (name, value),
            (Some((name, value)), _) => {
                if self
                    .file
                    .at(&(self.file.span(node).start..self.file.span(value).start))
                    .iter()
                    .all(|it| !it.is(". [ ->"))
                    || node.child_by_field_name("type").is_some()
                {
                    self.locals.insert(name, self.file.span(value));
                }
                return false;
            }
            (None, Some(name)) if among(FUNCTIONS, node.kind()) => {
                (self.file.written(self.file.of(name)), node)
            }
            (None, _) => return false,
        };
        let Some(body) = function.child_by_field_name("body") else { return false };
        let mut inner = Self {
            role: Role::Helper,
            found: Found::default(),
            locals: self.locals.clone(),
            exits: 0,
            dodged: Vec::new(),
            has_exited: false,
            ..*self
        };
        inner.visit(body, &Within { is_statement: true, depth: within.depth + 1, ..Within::default() });
        let (Found { steps, tables, helpers }, span, body) =
            (inner.found, self.file.span(node), self.file.span(body));
        self.found.helpers.extend(helpers);
        self.found.helpers.push(Unit {
            name,
            title: name.into(),
            role: Role::Helper,
            is_local: true,
            span,
            body,
            steps,
            tables,
        });
        true
    }

    fn repeat(&mut self, node: Node, over: &Span, within: &Within) {
        let (first, breaks) = (self.found.steps.len(), self.breaks);
        let outside = (self.has_exited, self.exits, self.dodged.clone());
        let is_a_list = |span: &&Span| list_in(self.file.at(span)).is_some();
        let local = names(self.file.at(over)).find_map(|name| self.locals.get(name).filter(is_a_list));
        let mut table = Table::over(self.file.at(local.unwrap_or(over)));
        let body = node.child_by_field_name("body").map_or(over.end, |body| self.file.span(body).start);
        let head = Extent::of(bare(self.file.at(&(self.file.span(node).start + 1..body))));
        self.visit_children(node, &Within { repeats: true, ..within.clone() });
        // Where the loop asserts, each assertion counts the exits before it.
        let asserts = self.found.steps[first..].iter().any(|it| it.force.is_some());
        let exits = if asserts { 0 } else { self.exits - outside.1 };
        table.extent = Extent { cuts: table.extent.cuts + head.cuts + self.breaks - breaks, exits, ..head };
        (table.steps, (self.has_exited, self.exits, self.dodged)) = (first..self.found.steps.len(), outside);
        self.found.tables.push(table);
    }

    fn branch(&mut self, node: Node, within: &Within) {
        let Some(condition) = node.child_by_field_name("condition") else {
            return self.visit_children(node, within);
        };
        let is_constant = is_settled(self.file.of(condition), "and &&", "false False");
        let is_one_sided =
            self.role == Role::Test && !within.repeats && node.child_by_field_name("alternative").is_none();
        let inner = Within {
            condition: Some((self.file.span(node).start + 1..self.file.span(condition).end, within.doubt)),
            is_branch: within.is_branch || !is_constant,
            hedges: within.hedges + usize::from(node.child_by_field_name("alternative").is_none()),
            steps_before: self.found.steps.len(),
            doubt: within.doubt.or((is_constant || is_one_sided).then_some(Doubt::Conditional)),
            ..within.clone()
        };
        self.visit_children(node, &inner);
    }

    /// A `try` or a `with`, which may expect an error, or hide a failed assertion.
    fn enclose(&mut self, node: Node, within: &Within) {
        let Some(body) = node.child_by_field_name("body") else { return self.visit_children(node, within) };
        let (span, file) = (self.file.span(node), self.file);
        let head = file.at(&(span.start..file.span(body).start));
        let hides = |clause: Node| {
            let caught = clause.named_children(&mut clause.walk()).last().map(|block| file.span(block).start);
            let caught = file.at(&(file.span(clause).start..caught.unwrap_or_default()));
            let is_broad = |name| among("Exception BaseException AssertionError Throwable Error", name);
            let objects =
                |token: &Token| token.is("raise throw fail expect") || token.text.starts_with("assert");
            among("catch_clause except_clause", clause.kind())
                && (file.dialect == Dialect::Script
                    || names(caught).next().is_none()
                    || names(caught).any(is_broad))
                && !file.of(clause).iter().any(objects)
        };
        let is_hidden = node.named_children(&mut node.walk()).any(hides)
            || names(head).any(|name| among("suppress AssertionError", name));
        if names(head).any(|name| among("raises warns", name) || name.starts_with("assert")) {
            let tokens = file.at(&span).to_vec();
            let call = head
                .iter()
                .position(|it| it.is("raises warns") || it.text.starts_with("assert"))
                .unwrap_or_default();
            let arguments =
                head.get(call + 1..).and_then(|rest| inside(pieces(rest).next()?)).unwrap_or_default();
            self.push(Step::new(span, tokens.clone(), tokens, Claim::raises(arguments)), within);
        }
        let deeper = Within { depth: within.depth + 1, ..within.clone() };
        self.visit(
            body,
            &Within { doubt: within.doubt.or(is_hidden.then_some(Doubt::Caught)), ..deeper.clone() },
        );
        for clause in node.named_children(&mut node.walk()).filter(|it| it.start_byte() >= body.end_byte()) {
            self.visit(clause, &deeper);
        }
    }
}
