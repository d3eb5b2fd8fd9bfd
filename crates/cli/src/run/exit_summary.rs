//! What a process prints last: the run's status, and the next step.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;
use workhorse_engine::budget::Budget;
use workhorse_engine::history::History;
use workhorse_engine::run::{Ending, Position};
use workhorse_runs::{Summary, outcome, words};

use crate::console::{self, say};
use crate::environment::Environment;

pub(super) struct ExitSummary<'a> {
    pub(super) env: &'a Environment,
    pub(super) dir: &'a Path,
    pub(super) run: Position,
    /// The command that goes on with the run.
    pub(super) resume: String,
    pub(super) json: bool,
}

impl ExitSummary<'_> {
    pub(super) fn ended(&self, ending: Ending) -> Result<ExitCode> {
        let (tally, resume) = (self.tally(), &self.resume);
        self.tell_outcome();
        match ending {
            Ending::Done { result, summary, .. } => {
                say(format!("done {tally}"));
                console::print(&if self.json { result.to_string() } else { words::plain(&summary) })?;
                return Ok(ExitCode::SUCCESS);
            }
            Ending::Failed(failure) => {
                say(format!("failed {tally}: {failure}"));
                for artifact in &failure.artifacts {
                    say(format!("see {}", self.env.shown(&self.run.repo_dir.join(artifact))));
                }
                say(format!(
                    "the command that began it starts over; to try the failing step again, run:\n{resume}"
                ));
            }
            Ending::Stopped(error) => {
                say(format!("stopped {tally}: {error:#}"));
                say(format!("the work so far is kept; once that is fixed, go on with:\n{resume}"));
            }
        }
        Ok(ExitCode::FAILURE)
    }

    pub(super) fn interrupted(&self, by: &str) {
        self.tell_outcome();
        say(format!("interrupted by {by} {}", self.tally()));
        say(format!("the work so far is kept; go on with:\n{}", self.resume));
    }

    /// What is ready and what waits, as `status` says it.
    fn tell_outcome(&self) {
        let run = Summary::of(self.dir, &self.run, &History::read(self.dir, false));
        outcome(&run, &self.env.launch_dir).iter().for_each(say);
    }

    /// What the run has taken, such as `after 3m 07s (4 turns, $0.52)`.
    fn tally(&self) -> String {
        let time = words::between(self.run.started_at, Timestamp::now());
        match words::spent(self.run.launches, &self.run.used, Budget::default()) {
            Some(spent) => format!("after {time} ({spent})"),
            None => format!("after {time}"),
        }
    }
}
