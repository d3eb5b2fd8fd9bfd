//! Tells old failures from new ones.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{End, Outcome, SuiteRun};

/// How a run of the work differs from the run of the same command on the base.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// What fails in both.
    pub already_failing: Vec<String>,
    /// What fails now, and did not fail on the base.
    pub newly_failing: Vec<String>,
    /// What passed on the base, and now is skipped or does not run. It is empty unless both runs list
    /// their passing tests and the later one is explained.
    pub lost: Vec<String>,
    /// Whether more may be wrong than these lists say: the later run is not
    /// [explained](SuiteRun::is_explained), or it exits with 0 and no longer reports any test.
    pub unexplained: bool,
}

/// Compares two runs of one command.
pub fn compare(base: &SuiteRun, now: &SuiteRun) -> Comparison {
    let failed = now.named(Outcome::Failed).map(str::to_owned);
    let (already_failing, newly_failing): (_, Vec<_>) =
        failed.partition(|name| base.tests.get(name) == Some(&Outcome::Failed));
    let can_tell = base.lists_passing && now.lists_passing && now.is_explained();
    // A test whose fixture or subtest fails has that in brackets after its name, and is not lost.
    let failed_in_part: HashSet<_> =
        newly_failing.iter().filter_map(|name| Some(name.split_once(" (")?.0)).collect();
    let is_lost = |name: &&str| {
        can_tell
            && matches!(now.tests.get(*name), None | Some(Outcome::Skipped))
            && !failed_in_part.contains(name)
    };
    let lost: Vec<_> = base.named(Outcome::Passed).filter(is_lost).map(str::to_owned).collect();
    let has_tests = |run: &SuiteRun| run.ran.is_some_and(|count| count > 0);
    let fell_silent = now.end == End::Passed && has_tests(base) && !has_tests(now) && lost.is_empty();
    Comparison { already_failing, newly_failing, lost, unexplained: !now.is_explained() || fell_silent }
}
