//! What one function asserts, and whether each assertion is sure to be reached.

use std::collections::BTreeMap;

use tree_sitter::Node;

use super::file::{CALLS, CLOSURES, DEEPEST, FUNCTIONS, File, Role, Span, Unit};
use super::frameworks::{Dialect, is_settled, is_vacuous, sounds_like_a_check};
use super::tables::{Table, list_in};
use super::tokens::{Chain, Token, names, split};
use crate::among;

/// The parents of a call whose result is not used.
const STATEMENTS: &str = "expression_statement block arrow_function closure_expression lambda_expression \
    return_statement match_arm";
const BRANCHES: &str = "match_arm case_clause switch_case switch_default expression_case default_case type_case \
    communication_case switch_block_statement_group case_statement catch_clause except_clause let_declaration";
const HARMLESS: &str =
    "print println eprintln dbg drop bool str repr len list String Boolean var_dump print_r";

/// An assertion, or a call that may lead to some.
pub(super) struct Step<'a> {
    pub(super) span: Span,
    /// Its tokens, without any message.
    pub(super) tokens: Vec<Token<'a>>,
    /// Those of them that say what is checked.
    pub(super) operands: Vec<Token<'a>>,
    /// The function that it calls, if that may be a helper.
    pub(super) callee: Option<&'a str>,
    /// What it counts as when it is no helper that can be read.
    pub(super) force: Option<Force>,
    /// Its result is not used.
    pub(super) is_statement: bool,
    pub(super) doubt: Option<Doubt>,
    pub(super) repeats: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Force {
    /// An assertion, which must not be lost.
    Owed,
    /// One that a setup helper makes on the way. It can stand in for another, and may go.
    Incidental,
    /// A call to a function in some unchanged file, which may assert.
    Opaque,
    /// All of a test that asserts nothing, and passes if nothing goes wrong.
    Smoke,
}

/// Why an assertion may not fail when it should.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    Vacuous,
    AfterExit,
    Conditional,
    Caught,
}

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
    lists: BTreeMap<&'a str, Span>,
    /// A `return` or a `continue` has been passed.
    has_exited: bool,
}

/// What a node is inside of.
#[derive(Clone, Default)]
struct Within {
    /// The condition of the nearest `if`, and the doubt that there was outside it.
    condition: Option<(Span, Option<Doubt>)>,
    /// Whether getting here depends on what the product did.
    is_branch: bool,
    doubt: Option<Doubt>,
    repeats: bool,
    is_statement: bool,
    depth: usize,
}

impl<'f, 'a> Body<'f, 'a> {
    pub(super) fn read(file: &'f File<'a>, body: Node, role: Role, repeats: bool) -> Found<'a> {
        let mut reader =
            Self { file, role, found: Found::default(), lists: BTreeMap::new(), has_exited: false };
        reader.visit(body, &Within { repeats, is_statement: true, ..Within::default() });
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
                    within.repeats && self.found.steps.iter().any(|it| it.force == Some(Force::Owed));
                self.has_exited |= !within.is_branch || (self.role == Role::Test && !is_judged);
            }
            kind if among(CLOSURES, kind) => {
                let outside = self.has_exited;
                self.visit_children(node, &Within { condition: None, ..within.clone() });
                self.has_exited = outside;
            }
            kind if among(BRANCHES, kind) => {
                self.visit_children(node, &Within { condition: None, is_branch: true, ..within.clone() });
            }
            kind if among(CALLS, kind) || (kind == "member_expression" && within.is_statement) => {
                self.call(node, within);
            }
            _ => self.visit_children(node, within),
        }
    }

    /// Notes a local list or function. A function's assertions count where it is called.
    fn declares(&mut self, node: Node, within: &Within) -> bool {
        let (name, function) = match (self.file.binding(node), node.child_by_field_name("name")) {
            (Some((name, value)), _) if among(CLOSURES, value.kind()) => (name, value),
            (Some((name, value)), _) => {
                self.lists.extend(list_in(self.file.of(value)).map(|_| (name, self.file.span(value))));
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
            lists: self.lists.clone(),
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
            span,
            body,
            steps,
            tables,
        });
        true
    }

    fn repeat(&mut self, node: Node, over: &Span, within: &Within) {
        let (first, outside) = (self.found.steps.len(), self.has_exited);
        let local = names(self.file.at(over)).find_map(|name| self.lists.get(name));
        let mut table = Table::over(self.file.at(local.unwrap_or(over)));
        self.visit_children(node, &Within { repeats: true, ..within.clone() });
        (table.steps, self.has_exited) = (first..self.found.steps.len(), outside);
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
            self.push(span, tokens.clone(), tokens, within);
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

    fn assert_statement(&mut self, node: Node, within: &Within) {
        let Some(condition) = node.named_child(0) else { return };
        let (span, condition) = (self.file.span(node), self.file.of(condition));
        let is_vacuous = is_settled(condition, "or ||", "true True");
        let step = self.push(span, condition.to_vec(), condition.to_vec(), within);
        step.doubt = is_vacuous.then_some(Doubt::Vacuous).or(step.doubt);
    }

    fn call(&mut self, node: Node, within: &Within) {
        let (file, span) = (self.file, self.file.span(node));
        let (tokens, chain) = (file.at(&span), Chain::of(file.at(&span)));
        if file.dialect.is_failure(&chain) {
            let (condition, doubt) =
                within.condition.clone().unwrap_or((span.start..span.start, within.doubt));
            let test = file.at(&condition);
            let is_vacuous =
                split(test, ";").last().is_some_and(|test| is_settled(test, "and &&", "false False"));
            let doubt = is_vacuous.then_some(Doubt::Vacuous).or(doubt);
            self.push(
                condition.start..span.end,
                test.to_vec(),
                test.to_vec(),
                &Within { doubt, ..within.clone() },
            );
        } else if file.dialect.is_assertion(&chain) && !chain.has("assertAll assertSoftly") {
            let operands = file.dialect.operands(&chain);
            let is_vacuous = is_vacuous(&chain, &operands);
            let operands = operands.concat();
            let name = tokens.iter().take_while(|token| !token.is("( [ {")).copied();
            let kept = if chain.groups.len() == 1 {
                name.chain(operands.iter().copied()).collect()
            } else {
                tokens.to_vec()
            };
            let step = self.push(span, kept, operands, within);
            step.callee =
                (chain.groups.len() == 1 && !among("assert require t", chain.first())).then(|| chain.last());
            step.doubt = is_vacuous.then_some(Doubt::Vacuous).or(step.doubt);
            step.is_statement = true;
        } else {
            self.visit_children(node, within);
            let Some((name, arguments)) = chain.groups.last().copied() else { return };
            let is_given_the_test =
                file.dialect == Dialect::Go && arguments.len() > 2 && arguments[0].is("t");
            let is_bare = chain.names.len() == 1 && !among(HARMLESS, name);
            let step = self.push(span, tokens.to_vec(), arguments.to_vec(), within);
            step.callee = Some(name);
            step.force = match within.is_statement {
                true if sounds_like_a_check(name) => Some(Force::Owed),
                true if is_bare || is_given_the_test => Some(Force::Opaque),
                _ => None,
            };
        }
    }

    fn push(
        &mut self,
        span: Span,
        tokens: Vec<Token<'a>>,
        operands: Vec<Token<'a>>,
        within: &Within,
    ) -> &mut Step<'a> {
        self.found.steps.push_mut(Step {
            span,
            tokens,
            operands,
            callee: None,
            force: Some(Force::Owed),
            is_statement: within.is_statement,
            doubt: self.has_exited.then_some(Doubt::AfterExit).or(within.doubt),
            repeats: within.repeats,
        })
    }
}
