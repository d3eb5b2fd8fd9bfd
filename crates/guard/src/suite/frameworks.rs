//! What the usual test frameworks of each language call a test, an assertion and a skip.

use std::path::Path;

use ostler::symbols::{Language, is_test_path};

use super::tokens::{Chain, Class, Token, is_at, names, pieces, spelling, split};
use crate::{among, name_of};

/// The assertions that have no subject but their arguments, in lower case.
const PLAIN: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq asserttrue assertfalse assertequal \
    assertequals assertsame assertis assertnull assertnotnull assertisnone assertisnotnone assertthat assertions \
    expect require";
const SCRIPT_ROOTS: &str = "it test specify describe suite context this t ctx";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Go,
    Python,
    Script,
    Rust,
    Java,
    Php,
}

/// Something that keeps a test from running, or from failing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Marker {
    pub(super) text: String,
    /// A new test may have it, as with a build tag. An old one may not gain it.
    pub(super) suits_a_new_test: bool,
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
                Self::Go => among("require Expect So", chain.first()),
                Self::Python => chain.has("raises warns") || chain.first() == "expect",
                Self::Script => {
                    chain.has("expect should")
                        || (chain.first() == "t" && !chain.has("test log plan end teardown mock skip"))
                }
                Self::Rust => chain.has("unwrap_err expect_err"),
                Self::Java => {
                    chain.has("andExpect") || chain.first().starts_with("verify") || chain.first() == "then"
                }
                Self::Php => {
                    chain.names.iter().any(|name| name.starts_with("expect") || name.starts_with("should"))
                }
            }
    }

    /// Whether a call fails the test outright, so that the assertion is the condition around it.
    pub(super) fn is_failure(self, chain: &Chain) -> bool {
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

    /// An assertion's arguments, without the message for when it fails.
    pub(super) fn operands<'t, 'a>(self, chain: &Chain<'t, 'a>) -> Vec<&'t [Token<'a>]> {
        let [(name, group)] = chain.groups[..] else {
            return chain.groups.iter().map(|(_, group)| *group).filter(|group| !group.is_empty()).collect();
        };
        let (mut operands, name) = (split(group, ","), name.to_lowercase());
        operands.retain(|operand| self != Self::Go || spelling(operand) != "t");
        let is_unary = ["assert", "ok", "true", "false", "null", "none", "nil", "error", "empty"];
        let wanted = if is_unary.iter().any(|ending| name.ends_with(ending)) { 1 } else { 2 };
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

    /// The marker that the token at `at` is the name of.
    pub(super) fn marker(self, tokens: &[Token], at: usize) -> Option<Marker> {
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
                let is_option = after(1, ":") && !after(2, "false") && before(1, "{") && before(2, ",");
                token.is("skip only todo fixme fail fails failing skipIf runIf")
                    && before(1, ".")
                    && (before(2, SCRIPT_ROOTS) || before(2, "concurrent serial"))
                    && !(token.is("fail") && before(2, "t this"))
                    || token.is("xit xtest xspecify xdescribe xcontext fit fdescribe")
                        && !before(1, ".")
                        && (is_titled || after(2, "each"))
                    || token.is("skip only todo") && is_option && before(4, "(") && before(5, SCRIPT_ROOTS)
            }
            Self::Rust => {
                token.is("ignore")
                    && (before(1, "[") && before(2, "#")
                        || before(1, ",") && after(1, ") =") && is_in_attribute(tokens, at))
            }
            Self::Java => {
                (starts(&["Disabled", "Enabled"]) || token.is("Ignore")) && before(1, "@ .") && !after(1, ".")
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
            Marker { text, suits_a_new_test: is_condition }
        })
    }

    /// What keeps a whole file out of a build.
    pub(super) fn build_constraints(self, path: &Path, source: &str) -> Vec<Marker> {
        if self != Self::Go {
            return Vec::new();
        }
        let head = source.lines().take_while(|line| !line.starts_with("package ")).map(str::trim);
        let tags = head.filter(|line| line.starts_with("//go:build") || line.starts_with("// +build"));
        let system = name_of(path)
            .rsplit('_')
            .nth(1)
            .filter(|word| among("windows darwin plan9 js wasm android ios", word));
        tags.chain(system).map(|text| Marker { text: text.into(), suits_a_new_test: true }).collect()
    }
}

fn is_in_attribute(tokens: &[Token], at: usize) -> bool {
    let opened = tokens[..at].iter().rposition(|token| token.is("[ ] ; {"));
    is_at(tokens, opened, "[") && is_at(tokens, opened.and_then(|at| at.checked_sub(1)), "#")
}

/// Whether a name is one that people give to a helper that asserts.
pub(super) fn sounds_like_a_check(name: &str) -> bool {
    ["check", "verify", "expect"].iter().any(|verb| name.trim_start_matches('_').starts_with(verb))
}

/// Whether an assertion holds whatever the product does.
pub(super) fn is_vacuous(chain: &Chain, operands: &[&[Token]]) -> bool {
    let is_unfinished =
        among("expect assertThat", chain.last()) && chain.names.len() == 1 && operands.len() == 1;
    among(PLAIN, &chain.first().to_lowercase())
        && match operands {
            [_] if is_unfinished => true,
            [only] => is_settled(only, "or ||", "true True"),
            [one, other] if spelling(one) == spelling(other) => true,
            all => all.iter().all(|operand| names(operand).next().is_none()),
        }
}

/// Whether a condition comes out the same every time: it has no names, compares a thing with itself,
/// or has the `decisive` constant beside one of the `joins`.
pub(super) fn is_settled(mut condition: &[Token], joins: &str, decisive: &str) -> bool {
    while let [open, inner @ .., _] = condition
        && open.is("(")
        && pieces(condition).count() == 1
    {
        condition = inner;
    }
    let sides = split(condition, "== === != !== is");
    names(condition).next().is_none()
        || matches!(sides[..], [one, other] if spelling(one) == spelling(other))
        || split(condition, joins).iter().any(|part| matches!(part, [only] if only.is(decisive)))
}
