//! What keeps a test from running, or from failing.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use tree_sitter::Node;

use super::conditions::{breadth, ways};
use super::file::{CLOSURES, FUNCTIONS, File, Span};
use super::frameworks::{Dialect, is_settled};
use super::tokens::{Class, Token, inside, is_at, names, pieces, split};
use crate::{among, name_of};

const SCRIPT_ROOTS: &str = "it test specify describe suite context this t ctx";
/// The markers whose first argument is their condition.
const CONDITIONAL: &str =
    "skipif skipIf skipUnless runIf xfail assumeTrue assumeFalse assumeThat assumingThat";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Marker {
    pub(super) text: String,
    /// Two markers with one key keep the same tests from running.
    pub(super) key: String,
    /// The ways in which it skips, if it has such a condition, each as what must all hold.
    pub(super) ways: Vec<BTreeSet<String>>,
    /// It holds only on some machines, so a new test may have it. An old one may not gain it.
    pub(super) suits_a_new_test: bool,
    /// How often the `if` around it holds. With no `if`, it is the most that there is.
    breadth: isize,
    pub(super) byte: usize,
    /// For a call that ends a test, the bytes that it keeps from running.
    pub(super) rest_of_function: Option<Range<usize>>,
}

impl Marker {
    fn new(text: &str, suits_a_new_test: bool) -> Self {
        Self {
            text: text.into(),
            key: text.into(),
            ways: Vec::new(),
            suits_a_new_test,
            breadth: isize::MAX,
            byte: 0,
            rest_of_function: None,
        }
    }

    /// Whether a test that had this one checks as much with `other` in its place. An expected panic may gain a message.
    pub(super) fn covers(&self, other: &Self) -> bool {
        if !self.ways.is_empty() && !other.ways.is_empty() {
            return other.ways.iter().all(|new| self.ways.iter().any(|old| old.is_subset(new)));
        }
        let loses_its_condition = self.key == "skip" && self.suits_a_new_test && !other.suits_a_new_test;
        self.key == other.key && self.breadth >= other.breadth && !loses_its_condition
            || self.key == "should_panic" && other.expects_a_panic()
    }

    pub(super) fn expects_a_panic(&self) -> bool {
        self.key.starts_with("should_panic")
    }
}

impl File<'_> {
    /// Each marker, where it is, and what it reaches. `scopes` are the classes and groups.
    pub(super) fn find_markers(&self, root: Node, scopes: &[Span]) -> Vec<(Marker, usize, Span)> {
        let whole = 0..self.tokens.len();
        let constraints = self.dialect.build_constraints(self.path, self.source);
        let mut markers: Vec<_> = constraints.into_iter().map(|it| (it, whole.end, whole.clone())).collect();
        let reach = |at: usize| {
            let spans = self.units.iter().map(|unit| &unit.span).chain(scopes);
            spans.filter(|span| span.contains(&at)).min_by_key(|span| span.len()).unwrap_or(&whole).clone()
        };
        for at in whole.clone() {
            let Some(mut marker) = self.dialect.marker(&self.tokens, at) else { continue };
            self.read_condition(&mut marker, at);
            self.place(&mut marker, root, at);
            // One that is given a name marks what uses the name.
            let named = self
                .bindings
                .iter()
                .find(|it| it.value.contains(&at) && !among("pytestmark __test__", it.name));
            match named.filter(|it| {
                reach(at).len() > it.value.len()
                    && !self.tokens[at].is("importorskip")
                    && !self.units.iter().any(|unit| unit.span.contains(&at))
            }) {
                Some(binding) => {
                    let uses = (binding.value.end..whole.end).filter(|it| self.tokens[*it].is(binding.name));
                    markers.extend(uses.map(|it| (marker.clone(), it, reach(it))));
                }
                None => markers.push((marker, at, reach(at))),
            }
        }
        let main = self.units.iter().find(|unit| self.dialect == Dialect::Go && unit.name == "TestMain");
        if let Some(main) = main {
            let body = self.at(&main.body);
            let exits_with_zero = body.windows(3).any(|it| it[0].is("Exit") && it[2].is("0"));
            let text = if names(body).all(|name| name != "m") {
                Some("no call to m.Run")
            } else {
                exits_with_zero.then_some("os.Exit(0)")
            };
            markers.extend(text.map(|text| (Marker::new(text, false), main.span.start, main.span.clone())));
        }
        markers
    }

    /// Quotes a marker's condition as it is written, and notes the clauses of one that skips.
    fn read_condition(&self, marker: &mut Marker, at: usize) {
        let name = self.tokens[at];
        let group = pieces(&self.tokens[at + 1..]).next().filter(|it| it[0].is("(") && name.is(CONDITIONAL));
        let Some(condition) = group.and_then(inside).and_then(|it| split(it, ",").first().copied()) else {
            return;
        };
        if !condition[0].is("reason") {
            marker.text = format!("{}({})", name.text, self.written(condition));
            if name.is("skipif skipIf") {
                let given = |name: &Token| self.bindings.iter().rfind(|it| it.name == name.text);
                let named = if let [name] = condition { given(name) } else { None };
                marker.ways = ways(named.map_or(condition, |it| self.at(&it.value)));
            }
        }
    }

    /// Notes what a marker's place in the tree says of it.
    fn place(&self, marker: &mut Marker, root: Node, at: usize) {
        let Token { start, end, .. } = self.tokens[at];
        marker.byte = start;
        let around = std::iter::successors(root.descendant_for_byte_range(start, end), Node::parent);
        for node in around.take(super::file::DEEPEST) {
            if among(FUNCTIONS, node.kind()) || among(CLOSURES, node.kind()) {
                let body = node.child_by_field_name("body").filter(|body| body.start_byte() <= start);
                marker.rest_of_function = body.map(|body| start..body.end_byte());
                return;
            }
            let condition = node.child_by_field_name("condition").map(|it| self.of(it));
            if let Some(condition) = condition.filter(|it| !is_settled(it, "or ||", "true True")) {
                marker.breadth = marker.breadth.min(breadth(condition));
            }
            marker.suits_a_new_test |= condition.is_some_and(|it| !is_settled(it, "or ||", "true True"))
                || among("catch_clause except_clause expression_case conditional_expression", node.kind());
        }
    }
}

impl Dialect {
    /// The marker that the token at `at` is the name of.
    fn marker(self, tokens: &[Token], at: usize) -> Option<Marker> {
        let token = tokens.get(at).filter(|token| token.class == Class::Name)?;
        let before = |back, list| is_at(tokens, at.checked_sub(back), list);
        let after = |ahead, list| is_at(tokens, Some(at + ahead), list);
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| token.text.starts_with(prefix));
        let is_skip = match self {
            Self::Go => token.is("Skip Skipf SkipNow") && before(1, ".") && before(2, "t tb b f )"),
            Self::Python => {
                token.is("skipTest importorskip expectedFailure SkipTest __test__") && !before(1, "import ,")
                    || token.is("skip skipif skipIf skipUnless xfail")
                        && (before(1, "@") || before(1, ".") && before(2, "pytest mark unittest"))
            }
            Self::Script => {
                let is_titled = after(1, "(") && tokens.get(at + 2).is_some_and(|it| it.class == Class::Text);
                let is_option = after(1, ":") && !after(2, "false") && before(1, "{ ,");
                token.is("skip only todo fixme fail fails failing skipIf runIf")
                    && before(1, ".")
                    && (before(2, SCRIPT_ROOTS) || before(2, "concurrent serial"))
                    && !(token.is("fail") && before(2, "t this"))
                    || token.is("xit xtest xspecify xdescribe xcontext fit fdescribe")
                        && !before(1, ".")
                        && (is_titled || after(2, "each"))
                    || token.is("skip only todo") && is_option && is_in_a_tests_options(tokens, at)
            }
            Self::Rust => {
                token.is("ignore")
                    && (before(1, "[") && before(2, "#")
                        || before(1, ",") && after(1, ") =") && is_in_attribute(tokens, at))
            }
            Self::Java => {
                (starts(&["Disabled", "Enabled"]) || token.is("Ignore"))
                    && is_an_annotation(tokens, at)
                    && !after(1, ".")
                    || token.is("assumeTrue assumeFalse assumeThat assumingThat abort")
                        && after(1, "(")
                        && (!before(1, ".") || before(2, "Assume Assumptions"))
                    || token.is("enabled") && after(1, "=") && after(2, "false") && before(1, "( ,")
            }
            Self::Php => {
                token.is("markTestSkipped markTestIncomplete")
                    || starts(&["Requires"]) && before(1, "#[")
                    || token.is("skip todo only") && before(1, "->") && before(2, ")") && before(3, "}")
            }
        };
        let is_condition = self == Self::Rust
            && before(1, "[")
            && (token.is("should_panic") || token.is("cfg") && !(after(2, "test") && after(3, ")")));
        (is_skip || is_condition).then(|| {
            // Its condition is part of it, and its reason is not.
            let arguments = pieces(&tokens[at + 1..])
                .next()
                .filter(|_| after(1, "(") && !matches!(self, Self::Script | Self::Go));
            let condition = arguments.unwrap_or_default().iter().filter(|token| {
                (self == Self::Rust || token.class != Class::Text) && !token.is("reason = ,")
            });
            let condition: String = condition.map(|token| token.text).collect();
            let text = format!("{}{}", token.text, if condition == "()" { "" } else { &condition });
            let mut marker =
                Marker::new(&text, is_condition || self.has_a_condition(token, &tokens[at + 1..]));
            match self {
                Self::Go => marker.key = "Skip".into(),
                Self::Rust => marker.key = text.replace("target_os", "").replace("target_family", ""),
                _ => {}
            }
            if token.is("should_panic") && after(1, "( =") {
                // The message that it expects may change, but not go.
                marker.key = "should_panic with a message".into();
            }
            marker
        })
    }

    /// Whether a marker, by its name or the arguments that `follow` it, holds only on some machines.
    fn has_a_condition(self, marker: &Token, follow: &[Token]) -> bool {
        let arguments = pieces(follow).next().filter(|group| group[0].is("(")).and_then(inside);
        let first = arguments.and_then(|it| split(it, ",").first().copied()).unwrap_or_default();
        let varies =
            !is_settled(first, "or ||", "true True") && !is_at(first, Some(0), "reason strict raises");
        match self {
            Self::Python => marker.is("importorskip") || (marker.is(CONDITIONAL) && varies),
            Self::Script => {
                varies
                    && (marker.is(CONDITIONAL)
                        || marker.is("skip") && first.len() > 1 && first[0].class != Class::Text)
                    || is_at(follow, Some(0), ":") && follow.get(1).is_some_and(|it| !it.is_literal())
            }
            Self::Java => {
                (marker.is(CONDITIONAL) && varies)
                    || !marker.is(CONDITIONAL) && !marker.is("Disabled Ignore enabled abort")
            }
            Self::Php => marker.text.starts_with("Requires") || marker.is("skip") && varies,
            Self::Rust => is_at(follow, Some(0), ")") || follow.get(2).is_some_and(|it| it.is(")")),
            Self::Go => false,
        }
    }

    /// What keeps a whole file out of a build.
    fn build_constraints(self, path: &Path, source: &str) -> Vec<Marker> {
        if self != Self::Go {
            return Vec::new();
        }
        let head = source.lines().take_while(|line| !line.starts_with("package ")).map(str::trim);
        let tags = head.filter(|line| line.starts_with("//go:build") || line.starts_with("// +build"));
        let system = name_of(path)
            .rsplit('_')
            .nth(1)
            .filter(|word| among("windows darwin plan9 js wasm android ios", word));
        tags.chain(system).map(|text| Marker::new(text, true)).collect()
    }
}

/// Whether a name, with any package before it, follows an `@`. An import or a constant does not.
fn is_an_annotation(tokens: &[Token], mut at: usize) -> bool {
    while at >= 2 && tokens[at - 1].is(".") {
        at -= 2;
    }
    is_at(tokens, at.checked_sub(1), "@")
}

/// Whether a key is in a record that follows the title of a test.
fn is_in_a_tests_options(tokens: &[Token], at: usize) -> bool {
    let opener = |at: usize| {
        let mut depth = 0_isize;
        tokens[..at].iter().rposition(|it| {
            depth += isize::from(it.is(") ] }")) - isize::from(it.is("( [ {"));
            depth < 0
        })
    };
    let record = opener(at).filter(|at| is_at(tokens, at.checked_sub(1), ","));
    record
        .and_then(opener)
        .is_some_and(|at| tokens[at].is("(") && is_at(tokens, at.checked_sub(1), SCRIPT_ROOTS))
}

fn is_in_attribute(tokens: &[Token], at: usize) -> bool {
    let opened = tokens[..at].iter().rposition(|token| token.is("[ ] ; {"));
    is_at(tokens, opened, "[") && is_at(tokens, opened.and_then(|at| at.checked_sub(1)), "#")
}
