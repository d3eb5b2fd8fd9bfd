//! Running the linters beside the tests, where that saves time and cannot change a result.

use workhorse_engine::prelude::*;
use workhorse_kit::suite::{self, SuiteRun};
use workhorse_kit::workspace::CommandKind;

use super::{Check, OnBase, Suites};
use crate::shared::span::Span;

const LEAST_MILLIS: u64 = 1000;
/// A linter's failure is told only when the tests have ended, so they may take at most this many times as long.
const MOST_LINTS: u64 = 4;

impl Suites<'_> {
    /// Runs all linters beside the first test command, if they passed on the base, only read, and are slow enough.
    /// Gives the run of each check that need not run again.
    pub(super) fn lint_beside_tests(
        &self,
        span: &Span,
        checks: &[Check],
        base: &[Option<OnBase>],
    ) -> Result<Vec<Option<SuiteRun>>> {
        let known = checks.iter().zip(base).enumerate();
        let known = known.map(|(at, (check, base))| Some((at, check, &base.as_ref()?.run)));
        let known: Vec<_> = known.collect::<Option<_>>().unwrap_or_default();
        let (lints, tests): (Vec<_>, Vec<_>) =
            known.into_iter().partition(|it| it.1.kind == CommandKind::Lint);
        let Some(&(test_at, test, test_base)) = tests.first() else { return Ok(Vec::new()) };
        let (runner, millis) = (self.checkout.runner(), lints.iter().map(|it| it.2.millis).sum::<u64>());
        let dir = |check: &Check| self.checkout.place(&check.dir());
        if millis < LEAST_MILLIS.max(test_base.millis / MOST_LINTS)
            || !lints.iter().all(|(_, it, base)| {
                base.is_green() && suite::only_reads(&runner, &it.command.text, &dir(it))
            })
        {
            return Ok(Vec::new());
        }

        let jobs = lints.iter().map(|(_, it, base)| (&*it.command.text, dir(it), it.time_limit(Some(base))));
        let jobs: Vec<_> = jobs.collect();
        let names: Vec<_> = jobs.iter().map(|it| it.0).collect();
        info!(activity = true, "running `{}` beside `{}`", names.join("` and `"), test.command.text);
        let (linted, tested) = std::thread::scope(|scope| {
            let lint =
                || jobs.iter().map(|(text, dir, limit)| suite::run(&runner, text, dir, *limit)).collect();
            let linting = std::thread::Builder::new().spawn_scoped(scope, lint)?;
            let tested = self.run(test, test.time_limit(Some(test_base)));
            let linted: Result<Vec<_>, _> =
                linting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok::<_, workhorse_engine::Error>((linted?, tested?))
        })?;

        let mut runs = vec![None; checks.len()];
        runs[test_at] = Some(tested);
        for ((at, ..), mut run) in lints.iter().zip(linted) {
            run.output = self.checkout.in_users_terms(&run.output);
            runs[*at] = Some(run).filter(SuiteRun::is_green);
        }
        // A linter may have met a file that the tests made, so one that failed runs again on the commit alone.
        if lints.iter().any(|(at, ..)| runs[*at].is_none()) {
            self.checkout.show(&span.work)?;
        }
        Ok(runs)
    }
}
