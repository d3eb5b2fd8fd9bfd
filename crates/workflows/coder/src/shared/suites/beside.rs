//! Running checks side by side, where that saves time. One that fares worse there runs again alone.

use std::path::PathBuf;
use std::time::Duration;

use workhorse_engine::prelude::*;
use workhorse_kit::suite::{self, SuiteRun};
use workhorse_kit::workspace::CommandKind;

use super::{Check, OnBase, Suites};
use crate::shared::span::Span;

const LEAST_MILLIS: u64 = 1000;
/// A linter's failure is told only when the tests have ended, so they may take at most this many times as long.
const MOST_LINTS: u64 = 4;
/// Many a test runner uses every core by itself.
const MOST_SERVICES: usize = 2;

/// A check, with how it went on the base.
struct Job<'a> {
    /// Its place among the checks.
    at: usize,
    text: &'a str,
    dir: PathBuf,
    limit: Duration,
    base: &'a SuiteRun,
}

/// Jobs that run one after another.
type Queue<'a> = Vec<&'a Job<'a>>;

impl Suites<'_> {
    /// Runs linters beside tests, and one service's tests beside another's. Gives the run of each check that need
    /// not run again.
    pub(super) fn run_side_by_side(
        &self,
        span: &Span,
        checks: &[Check],
        base: &[Option<OnBase>],
    ) -> Result<Vec<Option<SuiteRun>>> {
        let wanted =
            checks.iter().zip(base).enumerate().filter(|(_, (it, base))| !it.is_left_out(base.as_ref()));
        let jobs = wanted.map(|(at, (check, base))| {
            let (base, dir) = (&base.as_ref()?.run, self.checkout.place(&check.dir()));
            Some(Job { at, text: &check.command.text, dir, limit: check.time_limit(Some(base)), base })
        });
        let jobs: Vec<_> = jobs.collect::<Option<_>>().unwrap_or_default();
        let (lints, tests): (Queue, Queue) =
            jobs.iter().partition(|it| checks[it.at].kind == CommandKind::Lint);
        let (mut queues, mut runs) = (queues_of(&tests), vec![None; checks.len()]);

        // A test that has only linters beside it has had its first run, whatever that shows.
        let only_test = if let [queue] = queues.as_slice() { queue.first().map(|it| it.at) } else { None };
        let longest = queues.iter().map(|queue| millis(queue)).max();
        let only_reads =
            |it: &&Job| it.base.is_green() && suite::only_reads(&self.checkout.runner(), it.text, &it.dir);
        if longest.is_some_and(|it| millis(&lints) >= LEAST_MILLIS.max(it / MOST_LINTS))
            && lints.iter().all(only_reads)
        {
            queues.push(lints);
        } else if queues.len() > 1 {
            for lint in lints {
                info!(activity = true, "running `{}`", lint.text);
                if !runs[lint.at].insert(self.run(&checks[lint.at], lint.limit)?).is_green() {
                    return Ok(runs);
                }
            }
        } else {
            return Ok(runs);
        }

        let mut is_repeated = false;
        for (job, mut run) in self.run_queues(&queues)? {
            run.output = self.checkout.in_users_terms(&run.output);
            let stands = only_test == Some(job.at) || run.is_green() && is_whole(job.base, &run);
            is_repeated |= !stands;
            runs[job.at] = stands.then_some(run);
        }
        // It may have met a file that another check made.
        if is_repeated {
            self.checkout.show(&span.work)?;
        }
        Ok(runs)
    }

    fn run_queues<'a>(&self, queues: &[Queue<'a>]) -> Result<Vec<(&'a Job<'a>, SuiteRun)>> {
        let named = |queue: &Queue| queue.iter().map(|it| it.text).collect::<Vec<_>>().join("` and `");
        info!(
            activity = true,
            "running `{}`",
            queues.iter().map(named).collect::<Vec<_>>().join("` beside `")
        );
        let runner = self.checkout.runner();
        let run = |job: &&'a Job<'a>| Ok((*job, suite::run(&runner, job.text, &job.dir, job.limit)?));
        std::thread::scope(|scope| {
            let mut threads = Vec::new();
            for queue in queues {
                let work = || queue.iter().map(run).collect::<Result<Vec<_>>>();
                threads.push(std::thread::Builder::new().spawn_scoped(scope, work)?);
            }
            let mut runs = Vec::new();
            for thread in threads {
                runs.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            Ok(runs)
        })
    }
}

/// The tests, shared out by their times on the base, if they passed there, are slow enough and have a folder each.
/// Otherwise the first alone.
fn queues_of<'a>(tests: &[&'a Job<'a>]) -> Vec<Queue<'a>> {
    let (mut queues, mut slowest_first) = (vec![Queue::new(); MOST_SERVICES], tests.to_vec());
    slowest_first.sort_by_key(|it| std::cmp::Reverse(it.base.millis));
    for test in slowest_first {
        queues.iter_mut().min_by_key(|queue| millis(queue)).into_iter().for_each(|queue| queue.push(test));
    }
    let is_apart =
        |one: &Job| tests.iter().all(|other| one.at == other.at || !one.dir.starts_with(&other.dir));
    if queues.iter().all(|queue| millis(queue) >= LEAST_MILLIS)
        && tests.iter().all(|it| it.base.is_green() && is_apart(it))
    {
        return queues;
    }
    tests.iter().take(1).map(|test| vec![*test]).collect()
}

/// A test may skip itself when its port is taken.
fn is_whole(base: &SuiteRun, run: &SuiteRun) -> bool {
    let comparison = suite::compare(base, run);
    comparison.lost.is_empty() && !comparison.unexplained
}

fn millis(queue: &[&Job]) -> u64 {
    queue.iter().map(|it| it.base.millis).sum()
}
