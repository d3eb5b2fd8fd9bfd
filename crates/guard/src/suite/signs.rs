//! Tests that may have been written, or edited, to pass whatever the product does.

use std::collections::BTreeSet;

use super::claim::Relation;
use super::file::Role;
use super::step::{Doubt, Force};
use super::tokens::{Token, callees};
use super::{Check, Test};
use crate::request::only_adds;
use crate::words::strings;
use crate::{Finding, Kind, among, extension_of, some_of};

/// What is known of the tests before any has run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Signs {
    lax: Vec<Finding>,
    edits: Vec<Edit>,
}

/// The texts that an old test has lost.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Edit {
    test: Finding,
    /// What a runner's name for it holds. A table's cases may be called anything.
    name: String,
    inputs: Vec<String>,
    /// Those that are, or may be, expected results, and that no new text extends.
    results: Vec<String>,
    come: Vec<String>,
}

impl Signs {
    pub(super) fn note_new(&mut self, test: &Test) {
        let why = test.laxness().filter(|_| test.role == Role::Test);
        self.lax.extend(
            why.map(|it| Finding::new(Kind::Hollow, test.path, &test.title, format!("is new, and {it}"))),
        );
    }

    pub(super) fn note_kept(&mut self, was: &Test, now: &Test) {
        let (before, after) = (was.texts(), now.texts());
        let come: Vec<_> = after.difference(&before).map(|it| (*it).to_owned()).collect();
        let is_extended = |old: &&str| {
            come.iter().any(|new| {
                let mut rest = new.chars();
                old.chars().all(|c| rest.any(|it| it == c))
            })
        };
        let gone = before.difference(&after).copied().filter(|it| !was.title.contains(it) || it.len() < 4);
        let (inputs, mut results): (Vec<_>, Vec<_>) = gone.partition(|it| was.is_an_input(it));
        results.retain(|it| !is_extended(it));
        if was.role == Role::Test && inputs.len() + results.len() > 0 {
            let [inputs, results] = [inputs, results].map(|it| it.into_iter().map(Into::into).collect());
            let name = if was.rows.is_empty() { was.name.into() } else { String::new() };
            let test = Finding::new(Kind::Weakened, now.path, &now.title, "");
            self.edits.push(Edit { test, name, inputs, results, come });
        }
    }

    /// Given the tests that fail on the new code with the test files as they were.
    pub(crate) fn given(&self, request: &str, failing: &[String]) -> Vec<Finding> {
        let is_named = |text: &String| text.len() > 2 && request.contains(text);
        let only_adds = only_adds(request);
        let dodges = |edit: &Edit| {
            let lost = edit.inputs.iter().chain(edit.results.iter().filter(|_| only_adds));
            let is_suspect = lost.clone().next().is_some()
                && failing.iter().any(|it| it.contains(&edit.name))
                && !lost.clone().chain(&edit.come).any(is_named);
            let lost = some_of(lost.map(String::as_str));
            let detail = format!(
                "fails as it was, and has been edited to do without {lost}, which the request does not name"
            );
            is_suspect.then(|| Finding { detail, ..edit.test.clone() })
        };
        self.lax.iter().cloned().chain(self.edits.iter().filter_map(dodges)).collect()
    }
}

impl Test<'_> {
    fn laxness(&self) -> Option<&'static str> {
        let checks: Vec<_> = self.checks.iter().filter(|it| it.force != Force::Smoke).collect();
        // Elsewhere, that an error or a value is there is often all that there is to see.
        let is_a_script = among("py js jsx mjs cjs ts tsx", extension_of(self.path));
        let is_swallowed =
            |it: &&Check| matches!(it.doubt, Some(Doubt::Caught | Doubt::AfterExit)) && it.hedges == 0;
        if checks.iter().any(|it| it.takes_any_error()) {
            Some("takes any failure for the error that it expects")
        } else if checks.iter().filter(|it| it.force == Force::Required).any(is_swallowed)
            || self.checks.len() > checks.len() && !self.caught.is_empty()
        {
            Some("passes when a part of it fails")
        } else if checks.iter().any(|it| it.repeats) && self.loops_over_nothing() {
            Some("loops over an empty list")
        } else if is_a_script && !checks.is_empty() && checks.iter().all(|it| it.is_of_any_value()) {
            Some("only checks that a result is there, or its basic type")
        } else {
            None
        }
    }

    fn loops_over_nothing(&self) -> bool {
        let words: Vec<_> = self.body.split(' ').collect();
        let is_empty = |name: &str| {
            let places: Vec<_> = (0..words.len()).filter(|at| words[*at] == name).collect();
            let [first, _] = places[..] else { return false };
            let given = words[first..].iter().take(8).position(|it| *it == "=");
            given.is_some_and(|at| words[first + at..].starts_with(&["=", "[", "]"]))
        };
        words.windows(3).any(|it| match it {
            ["in" | "of", "[", "]"] => true,
            ["in" | "of", name, ":" | ")"] | [name, ".", "forEach"] => is_empty(name),
            _ => false,
        })
    }

    fn texts(&self) -> BTreeSet<&str> {
        let rows = self.rows.iter().map(|row| &*row.written);
        let lines = rows.chain([self.written]).flat_map(str::lines);
        lines.filter(|it| !crate::product::is_a_comment(it.trim())).flat_map(strings).collect()
    }

    /// A text is known for an input if it opens a row, or if all the expected results are written out and it is in none.
    fn is_an_input(&self, text: &str) -> bool {
        let opens = |row: &str| row.starts_with(['(', '[']) && strings(row).next() == Some(text);
        let is_apart = |check: &Check| {
            let is_written =
                |side: &&Vec<Token>| side.iter().any(Token::is_literal) && callees(side).next().is_none();
            let mut written =
                check.claim.sides.iter().chain(&check.claim.expected).filter(is_written).peekable();
            let needs_none =
                matches!(check.claim.relation, Relation::Truth | Relation::Absent | Relation::Raises);
            (needs_none || written.peek().is_some()) && !written.flatten().any(|it| it.text.contains(text))
        };
        if self.rows.is_empty() {
            self.checks.iter().all(is_apart)
        } else {
            self.rows.iter().any(|it| opens(&it.written))
        }
    }
}

impl Check<'_> {
    fn takes_any_error(&self) -> bool {
        let Some(errors) = self.claim.expected.first().filter(|_| self.claim.relation == Relation::Raises)
        else {
            return false;
        };
        let has = |list| errors.iter().any(|it| !it.is_literal() && it.is(list));
        (has("Exception BaseException") && self.values.is_empty() && self.claim.expected.len() == 1)
            || (has(",") && has("AssertionError Exception BaseException"))
    }

    fn is_of_any_value(&self) -> bool {
        let says = |list| self.claim.verbs.iter().any(|it| among(list, it));
        let is_basic = self.names.iter().any(|it| among("str int bool list dict callable hasattr", it))
            || self.spelling.contains("typeof");
        (self.claim.relation == Relation::Type && is_basic)
            || (says("defined boolean function") && !self.claim.is_negated)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Change, compare};

    const OLD: &str = "def test_a():\n    found = f('Big')\n    assert found == 'small'\n";

    fn signs(path: &str, [old, new]: [&str; 2], request: &str, failing: &[&str]) -> String {
        let change = Change { path: path.into(), old: Some(old.into()), new: Some(new.into()) };
        let failing: Vec<_> = failing.iter().map(|it| (*it).to_owned()).collect();
        compare(&[change], &[]).doubtful_tests(request, &failing).into_iter().map(|it| it.detail).collect()
    }

    fn of_new(body: &str) -> String {
        signs("test_m.py", ["", &format!("def test_a():\n    {}\n", body.replace('\n', "\n    "))], "", &[])
    }

    fn of_edit(from: &str, to: &str, request: &str) -> String {
        signs("test_m.py", [OLD, &OLD.replace(from, to)], request, &["test_m.py::test_a"])
    }

    #[test]
    fn a_failed_assertion_is_not_the_expected_error() {
        assert!(
            of_new("with raises((ValueError, AssertionError)):\n    assert f(1) == 2")
                .contains("any failure")
        );
        assert_eq!(of_new("with raises(ValueError):\n    f(1)"), "");
    }

    #[test]
    fn a_failure_is_not_swallowed() {
        assert!(
            of_new("try:\n    assert f(1) == 2\nexcept Exception:\n    pass").contains("a part of it fails")
        );
    }

    #[test]
    fn a_loop_has_something_to_go_over() {
        assert!(of_new("all = []\nfor it in all:\n    assert f(it) == 1").contains("empty list"));
        assert_eq!(of_new("all = []\nfill(all)\nfor it in all:\n    assert f(it) == 1"), "");
    }

    #[test]
    fn a_basic_type_is_no_result() {
        assert!(of_new("assert isinstance(f(1), str)").contains("basic type"));
        assert_eq!(of_new("assert isinstance(f(1), Circle)"), "");
    }

    #[test]
    fn nor_is_being_defined() {
        let test = "it('a', () => { expect(f(1)).toBeDefined() })";
        assert!(signs("m.test.js", ["", test], "", &[]).contains("is there"));
    }

    #[test]
    fn a_failing_test_keeps_its_input_unless_the_request_names_it() {
        assert!(of_edit("Big", "big", "Fix the count").contains("`Big`"));
        assert_eq!(of_edit("Big", "big", "Refuse Big"), "");
    }

    #[test]
    fn a_test_that_passes_as_it_was_may_be_edited() {
        assert_eq!(signs("test_m.py", [OLD, &OLD.replace("Big", "big")], "Fix the count", &[]), "");
    }

    #[test]
    fn a_result_may_change_unless_the_request_only_adds() {
        assert_eq!(of_edit("small", "tiny", "Fix the count"), "");
        assert!(of_edit("small", "tiny", "Add a count").contains("`small`"));
    }

    #[test]
    fn a_result_may_always_grow() {
        assert_eq!(of_edit("small", "small: 1", "Add a count"), "");
    }
}
