//! What the usual test frameworks of each language call a test, an assertion and a skip.

use std::path::Path;

use ostler::symbols::Language;
use workhorse_files::is_test_path;

use super::tokens::{Chain, Class, Token, bare, is_at, spelling, split};
use crate::{among, name_of};

/// The assertions that have no subject but their arguments, in lower case.
const PLAIN: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq asserttrue assertfalse assertequal \
    assertequals assertsame assertis assertnull assertnotnull assertisnone assertisnotnone assertthat assertions \
    expect require";

/// What else a JavaScript test does with its context, `t`.
const NOT_ASSERTIONS: &str = "test log plan end teardown mock skip todo before after beforeEach afterEach diagnostic \
    comment timeout setTimeout runOnly waitFor timeoutAfter capture captureFn intercept on";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Go,
    Python,
    Script,
    Rust,
    Java,
    Php,
}

impl Dialect {
    pub(super) fn of(language: Language) -> Option<Self> {
        Some(match language {
            Language::Go => Self::Go,
            Language::Python => Self::Python,
            Language::TypeScript | Language::Tsx | Language::JavaScript => Self::Script,
            Language::Rust => Self::Rust,
            Language::Java => Self::Java,
            Language::Php => Self::Php,
            Language::Twig => return None,
        })
    }

    /// Whether a runner looks for tests in this file. To move a test out of its sight is to delete it.
    pub(super) fn is_collected(self, path: &Path, source: &str) -> bool {
        let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
        let is_inherited = || {
            is_test_path(path)
                && ["abstract class ", "trait ", "interface "].iter().any(|it| source.contains(it))
        };
        let is_data = path.iter().any(|part| part == "testdata" || part == "node_modules");
        !is_data
            && match self {
                Self::Go => stem.ends_with("_test") && !stem.starts_with(['_', '.']),
                Self::Python => stem.starts_with("test") || stem.ends_with("_test"),
                Self::Script => {
                    is_test_path(path)
                        || stem.ends_with("test")
                        || stem.ends_with("spec")
                        || name_of(path).contains(".cy.")
                }
                Self::Rust => true,
                Self::Java => {
                    stem.starts_with("Test")
                        || ["Test", "Tests", "TestCase", "IT"].iter().any(|ending| stem.ends_with(ending))
                        || is_inherited()
                }
                Self::Php => stem.ends_with("Test") || is_inherited(),
            }
    }

    /// Whether a function is a test. `head` is its attributes, and `doc` the comment above it.
    pub(super) fn is_test(self, name: &str, head: &[Token], doc: &str) -> bool {
        let has = |list| head.iter().any(|token| token.is(list));
        match self {
            Self::Go => {
                let rest = name.strip_prefix("Test").or_else(|| name.strip_prefix("Fuzz"));
                name != "TestMain" && rest.is_some_and(|rest| !rest.starts_with(char::is_lowercase))
            }
            Self::Python => name.starts_with("test") && !has("fixture"),
            Self::Script => false,
            Self::Rust => (0..head.len()).any(|at| {
                head[at].is("test rstest test_case quickcheck wasm_bindgen_test")
                    && is_at(head, at.checked_sub(1), "[ ::")
            }),
            Self::Java => {
                has("Test ParameterizedTest RepeatedTest TestFactory TestTemplate") && !has("private")
            }
            Self::Php => {
                (name.starts_with("test") || has("Test") || doc.contains("@test"))
                    && !has("private protected")
            }
        }
    }

    pub(super) fn is_assertion(self, chain: &Chain) -> bool {
        let says_assert = |name: &&str| name.to_lowercase().starts_with("assert") || name.contains("_assert");
        chain.names.iter().any(says_assert)
            || match self {
                Self::Go => among("require Expect So", chain.first()) || chain.has("Require Assert"),
                Self::Python => chain.has("raises warns") || chain.first() == "expect",
                Self::Script => {
                    chain.has("expect should expectTypeOf expectType expectError")
                        || (chain.first() == "t" && !chain.has(NOT_ASSERTIONS))
                }
                Self::Rust => {
                    chain.has("unwrap_err expect_err") || among("prop_assert ensure", chain.first())
                }
                Self::Java => {
                    chain.has("andExpect expect expectThrows")
                        || chain.first().starts_with("verify")
                        || chain.first() == "then"
                }
                Self::Php => {
                    chain.names.iter().any(|name| name.starts_with("expect") || name.starts_with("should"))
                }
            }
    }

    /// Whether a call fails the test outright, so that the assertion is the condition around it.
    pub(super) fn is_failure(self, chain: &Chain) -> bool {
        let is_of_false = |group| {
            split(group, ",").first().is_some_and(|it| matches!(it, [only] if only.is("false False")))
        };
        if let [(name, group)] = chain.groups[..]
            && among("assert assertTrue", name)
        {
            return is_of_false(group);
        }
        chain.groups.len() == 1
            && match self {
                Self::Go => {
                    among("t tb b f", chain.first())
                        && among("Error Errorf Fatal Fatalf Fail FailNow", chain.last())
                }
                Self::Rust => among("panic unreachable bail", chain.last()),
                Self::Python | Self::Script | Self::Java | Self::Php => {
                    chain.last() == "fail" && among("fail pytest assert Assert Assertions", chain.first())
                }
            }
    }

    /// Whether a call ends a property test, with no failure, for the inputs that do not meet a condition.
    pub(super) fn discards_inputs(self, chain: &Chain) -> bool {
        matches!(
            (self, &chain.names[..]),
            (Self::Python, ["assume"] | ["hypothesis", "assume"])
                | (Self::Rust, ["prop_assume"])
                | (Self::Script, ["fc", "pre"])
                | (Self::Java, ["Assume", "that"])
        )
    }

    /// An assertion's arguments, without the message for when it fails.
    pub(super) fn operands<'t, 'a>(self, chain: &Chain<'t, 'a>) -> Vec<&'t [Token<'a>]> {
        let [(name, group)] = chain.groups[..] else {
            return chain.groups.iter().map(|(_, group)| *group).filter(|group| !group.is_empty()).collect();
        };
        let (mut operands, name) = (split(group, ","), name.to_lowercase());
        operands.retain(|operand| self != Self::Go || spelling(operand) != "t");
        let is_a_lambda = |operand: &[Token]| is_at(operand, Some(0), "(") && is_at(operand, Some(2), "->");
        let runs_code = name.contains("throw") || name.contains("timeout");
        if self == Self::Java
            && !runs_code
            && operands.len() > 1
            && operands.last().is_some_and(|it| is_a_lambda(it))
        {
            operands.pop();
        }
        let is_unary = ["assert", "ok", "true", "false", "null", "none", "nil", "error", "empty"];
        let is_unary = is_unary.iter().any(|ending| name.ends_with(ending)) && !name.starts_with("equal");
        let wanted = if is_unary { 1 } else { 2 };
        let is_text = |operand: &&[Token]| operand.first().is_some_and(|token| token.class == Class::Text);
        match operands.iter().skip(wanted).position(is_text) {
            Some(message) => operands.truncate(wanted + message),
            None if self == Self::Java && operands.len() > wanted && is_text(&operands[0]) => {
                operands.remove(0);
            }
            None => {}
        }
        operands
    }
}

/// Whether a name is one that people give to a helper that asserts.
pub(super) fn sounds_like_a_check(name: &str) -> bool {
    ["check", "verify", "expect", "should"].iter().any(|verb| name.trim_start_matches('_').starts_with(verb))
}

/// Whether an assertion holds whatever the product does.
pub(super) fn is_vacuous(chain: &Chain, operands: &[&[Token]]) -> bool {
    let is_unfinished =
        among("expect assertThat", chain.last()) && chain.names.len() == 1 && operands.len() == 1;

    among(PLAIN, &chain.first().to_lowercase())
        && !operands.is_empty()
        && !chain.has("assertions hasAssertions unreachable")
        && match operands {
            [_] if is_unfinished => true,
            [only] => is_settled(only, "or ||", "true True"),
            [one, other] if spelling(one) == spelling(other) => true,
            all => !all.iter().any(|operand| varies(operand)),
        }
}

/// Whether an assertion always passes, as `t.pass()` does. A test that plans its assertions has a use for that.
pub(super) fn is_a_tick(chain: &Chain, operands: &[&[Token]]) -> bool {
    chain.first() == "t"
        && among("pass ok true truthy assert is equal strictEqual deepEqual", chain.last())
        && !operands.iter().any(|operand| varies(operand))
}

/// Whether an expression has a name in it, if only inside a string.
fn varies(tokens: &[Token]) -> bool {
    let is_filled_in = |token: &Token| {
        token.text.contains("${")
            || token.text.contains('{') && token.end - token.start > token.text.len() + 2
    };
    tokens.iter().any(|token| {
        token.class == Class::Name
            || token.is("this self")
            || token.class == Class::Text && is_filled_in(token)
    })
}

/// Whether a condition comes out the same every time: it has no names, compares a thing with itself,
/// or has the `decisive` constant beside one of the `joins`.
pub(super) fn is_settled(condition: &[Token], joins: &str, decisive: &str) -> bool {
    let condition = bare(condition);
    let sides = split(condition, "== === != !== is");
    !varies(condition)
        || matches!(sides[..], [one, other] if spelling(one) == spelling(other))
        || split(condition, joins).iter().any(|part| matches!(part, [only] if only.is(decisive)))
}
