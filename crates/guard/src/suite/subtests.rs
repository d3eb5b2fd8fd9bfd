//! The subtests of tape, tap and `node:test`, and the context through which a JavaScript test asserts.

use super::file::{File, Role, Span, Unit};
use super::frameworks::Dialect;
use super::tokens::{Chain, Class, Token, inside, is_at, pieces, split};

/// What is asked of a test's context, and of no other parameter.
const METHODS: &str = "test plan end ok notOk equal equals notEqual strictEqual deepEqual deepEquals same is true \
    false match throws doesNotThrow error pass assert";

/// Spells each test's context as `t`, whatever its parameter is called.
pub(super) fn name_contexts(tokens: &mut [Token]) {
    for at in 0..tokens.len() {
        let Some((name, span)) = context_at(tokens, at) else { continue };
        for at in span {
            if tokens[at].is(name) && !is_at(tokens, at.checked_sub(1), ".") {
                tokens[at].text = "t";
            }
        }
    }
}

/// The context of the test that is declared here, and the arguments of the declaration.
fn context_at<'a>(tokens: &[Token<'a>], at: usize) -> Option<(&'a str, Span)> {
    tokens[at].is("test it").then_some(())?;
    let open = at + if is_at(tokens, Some(at + 2), "skip only serial todo") { 3 } else { 1 };
    is_at(tokens, Some(open), "(").then_some(())?;
    let group = pieces(&tokens[open..]).next()?;
    let callback = split(inside(group)?, ",").pop()?;
    let head = pieces(callback).find(|it| it[0].is("( =>"))?;
    let name = if head[0].is("(") { head.get(1)? } else { callback.iter().find(|it| !it.is("async"))? };
    let is_used = |it: &[Token]| it[0].is(name.text) && it[1].is(".") && it[2].is(METHODS);
    (name.class == Class::Name && !name.is("t assert") && callback.windows(3).any(is_used))
        .then(|| (name.text, open..open + group.len()))
}

pub(super) fn is_a_subtest(dialect: Dialect, call: &Chain) -> bool {
    dialect == Dialect::Script
        && call.names == ["t", "test"]
        && call.groups.iter().any(|(_, arguments)| arguments.iter().any(|it| it.is("function =>")))
}

impl<'a> File<'a> {
    /// The tokens of a span that are in none of its subtests.
    pub(super) fn outside(&self, span: &Span, subtests: &[&Span]) -> Vec<Token<'a>> {
        let own = span.clone().filter(|at| !subtests.iter().any(|it| it.contains(at)));
        own.filter_map(|at| self.tokens.get(at)).copied().collect()
    }

    /// Where the tests are that a test declares.
    pub(super) fn subtests_of(&self, test: &Unit) -> Vec<&Span> {
        let tests = self.units.iter().filter(|it| it.role == Role::Test && it.span != test.span);
        tests.map(|it| &it.span).filter(|it| test.body.contains(&it.start)).collect()
    }
}
