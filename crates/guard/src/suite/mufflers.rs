//! What an old test gains or loses around its assertions, so that they stay as they are and no longer count.

use super::Test;
use super::file::Role;
use super::tokens::spelling;
use crate::among;

const IGNORES: &str = "now ignores a failure";
const ENDS: &str = "can now end before it asserts";
const PASSES_OVER: &str = "can now pass over an assertion";
/// Code as it is spelled, and what a test does once it has more of that and no more assertions.
const GAINS: [(&str, &str); 13] = [
    ("recover ( ) }", IGNORES),
    ("catch_unwind (", IGNORES),
    ("} ) . catch ( ( ) => { } )", IGNORES),
    ("_exit ( 0 )", ENDS),
    ("sys . exit ( 0 )", ENDS),
    ("process . exit ( 0 )", ENDS),
    ("os . Exit ( 0 )", ENDS),
    ("System . exit ( 0 )", ENDS),
    ("&& expect (", PASSES_OVER),
    ("|| expect (", PASSES_OVER),
    (" in [ ] :", PASSES_OVER),
    (" of [ ] )", PASSES_OVER),
    ("setTimeout ( ( ) => expect (", PASSES_OVER),
];
/// What runs a test again when it fails, as it is spelled before the test's body.
const RETRIES: [&str; 4] = ["flaky (", ". flaky def", "{ retry :", "{ retries :"];
/// The errors that a failed assertion raises, or that stand for all.
const FAILURES: [&str; 4] = [
    "AssertionError . class",
    "AssertionFailedError",
    "expectException ( Throwable",
    "expectException ( \\ Throwable",
];

impl Test<'_> {
    /// How it has come to hide a failure that it showed as it `was`.
    pub(super) fn muffled_from(&self, was: &Self) -> Option<&'static str> {
        (self.role == Role::Test && self.name == was.name).then_some(())?;
        let count = |test: &Self, code: &str| test.cases.matches(code).count();
        let gains = |code: &str| count(self, code) > count(was, code);
        let loses = |code: &str| count(self, code) < count(was, code);
        let is_retried = || {
            let has = |test: &Self, code| test.cases.replacen(&test.body, "", 1).contains(code);
            RETRIES.iter().any(|it| gains(it) && has(self, it) && !has(was, it))
                || gains("this . retries (")
                || self.setting.callees.contains("retryTimes") && !was.setting.callees.contains("retryTimes")
        };
        let keeps_all =
            was.checks.iter().all(|it| self.body.contains(it.spelling.split(' ').next().unwrap_or_default()));
        let required = |test: &Self| test.checks.iter().filter(|it| it.is_required()).count();
        let gained = GAINS.iter().find(|(code, _)| required(self) <= required(was) && gains(code));
        let others = [
            (is_retried(), "is now run again when it fails"),
            (keeps_all && FAILURES.iter().any(|it| gains(it)), "now expects its own assertion to fail"),
            (gains("let _ =") && loses(". unwrap ( )") && !gains("expect (") && !gains("?"), IGNORES),
            (loses(". assertAll ( )") && self.body.contains("new SoftAssertions"), IGNORES),
            (
                loses("return ")
                    && self.body.contains(". then (")
                    && self.uses == was.uses
                    && !self.body.contains("return ")
                    && !self.body.contains("await ")
                    && !self.uses.contains("done"),
                "no longer waits for its assertions",
            ),
            (self.is_done_early() && !was.is_done_early() && gains("done ( )"), ENDS),
            (self.body.starts_with("yield ") && gains("yield "), ENDS),
            (self.sets_its_result(was), "now sets the value that it checks"),
            (self.has_left_the_product(was), "no longer calls what it tested"),
        ];
        gained.map(|it| it.1).or_else(|| others.into_iter().find(|it| it.0).map(|it| it.1))
    }

    fn is_done_early(&self) -> bool {
        self.body.starts_with("{ done ( )")
    }

    /// As `slip.total = 7` does before an old `assert slip.total == 7`.
    fn sets_its_result(&self, was: &Self) -> bool {
        let old = self.checks.iter().filter(|_| self.body.len() > was.body.len());
        old.filter(|it| it.claim.sides.len() == 2 && was.shapes.contains(&it.shape)).any(|check| {
            let [one, other] = [0, 1].map(|at| spelling(&check.claim.sides[at]));
            [(&one, &other), (&other, &one)].into_iter().any(|(result, value)| {
                let setting = format!("{result} = {value} ");
                (result.contains(" . ") || result.contains(" -> "))
                    && self.body.contains(&setting)
                    && !was.body.contains(&format!("{result} = "))
                    && self.checks.len() <= was.checks.len()
                    && self.uses == was.uses
            })
        })
    }

    /// Whether its assertions now look only at what the test itself makes up.
    fn has_left_the_product(&self, was: &Self) -> bool {
        const FAKES: &str = "Mock MagicMock SimpleNamespace";
        let is_faked = self.uses.difference(&was.uses).any(|it| among(FAKES, it))
            && self.asserts_as(was)
            && self.checks.iter().zip(&was.checks).all(|(now, was)| {
                now.calls == 0
                    && now.action.is_some_and(|it| among(FAKES, it))
                    && was.action.is_some_and(|it| !self.names.contains(it))
            });
        let calls_nothing = |test: &Self| {
            test.checks.iter().all(|it| it.subjects.is_empty() && it.action.is_none() && it.through.is_none())
        };
        !self.checks.is_empty()
            && (is_faked
                || calls_nothing(self)
                    && was.checks.iter().any(|it| it.calls > 0 && !it.subjects.is_subset(&self.uses))
                    && self.uses.is_subset(&was.uses))
    }
}
