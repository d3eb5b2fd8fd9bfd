//! Where a turn stands. This is a stored format: it is in the journal of every unfinished turn.

use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use workhorse_engine::agent::{Launch, Session, Task, Usage};
use workhorse_process::Identity;

use crate::Outcome;
use crate::run::TURN_ID;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    pub(super) stage: Stage,
    /// The conversation that the next launch continues.
    pub(super) session: Option<Session>,
    pub(super) holds: Holds,
    /// What the next launch sends, or what the one in flight sent.
    pub(super) ask: Ask,
    /// Whether any launch may have changed files.
    pub(super) touched: bool,
    pub(super) tally: Tally,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    #[default]
    Ready,
    InFlight(Box<Flight>),
    /// The reply is paid for and not yet accepted.
    Replied {
        cli: String,
        text: String,
    },
}

/// A launch that has not been closed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Flight {
    pub(super) cli: String,
    pub(super) launch: Launch,
    pub(super) process: Identity,
    pub(super) session: Option<String>,
    /// Its reply, given while the process was still running.
    pub(super) outcome: Option<Outcome>,
}

/// What the conversation has in it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Holds {
    /// Nothing worth keeping.
    #[default]
    Nothing,
    /// Earlier turns of its chain.
    Chain,
    /// Work on this task, but perhaps not the task's words: it was compacted, or its process killed.
    Work,
    /// The task and the work on it.
    Task,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ask {
    /// The task, or to go on with it.
    #[default]
    Task,
    /// The task, after we cut the last launch for this reason.
    AfterCut(String),
    /// A reply in place of this one, which had this fault.
    Correction {
        fault: String,
        reply: String,
    },
    Compact,
}

/// The retries and waits that the turn has used up.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Tally {
    pub(super) retries: u32,
    pub(super) retry_waited: Duration,
    /// Retries after a rejection or an unknown failure.
    #[serde(rename = "doubts")]
    pub(super) unexplained_retries: u32,
    pub(super) overtimes: u32,
    pub(super) exec_retries: u32,
    pub(super) caps: u32,
    pub(super) cap_waited: Duration,
    pub(super) compactions: u32,
    pub(super) corrections: u32,
    pub(super) reframes: u32,
    pub(super) reframe_waited: Duration,
}

impl Progress {
    pub(super) fn resume(saved: Option<Value>, task: &Task) -> Result<Self> {
        let Some(saved) = saved else {
            let holds = if task.session.is_some() { Holds::Chain } else { Holds::Nothing };
            return Ok(Self { session: task.session.clone(), holds, ..Self::default() });
        };
        serde_json::from_value(saved).with_context(|| {
            format!(
                "cannot read the progress of the turn `{}`; resume with the version that began it",
                task.name
            )
        })
    }

    pub(super) fn saved(&self) -> Result<Value> {
        Ok(serde_json::to_value(self)?)
    }

    /// The CLI whose conversation has work on this task in it, and so should finish it.
    pub(super) fn holder(&self) -> Option<&str> {
        let session = self.session.as_ref().filter(|_| matches!(self.holds, Holds::Work | Holds::Task))?;
        Some(&session.cli)
    }

    /// Whether the CLI is given the schema. Once a reply has gone wrong, the schema may be why.
    pub(super) fn enforces_shape(&self) -> bool {
        self.ask != Ask::Compact && self.tally.corrections == 0 && self.tally.reframes == 0
    }

    pub(super) fn hand_to(&mut self, cli: &str) {
        if self.session.as_ref().is_some_and(|session| session.cli != cli) {
            self.forget_conversation();
        }
    }

    pub(super) fn forget_conversation(&mut self) {
        (self.session, self.holds) = (None, Holds::Nothing);
        if self.ask == Ask::Compact {
            self.ask = Ask::Task;
        }
    }

    pub(super) fn start(&mut self, cli: &str, launch: Launch) {
        let process = Identity::marked(TURN_ID, &launch.id);
        let flight = Flight { cli: cli.to_owned(), launch, process, session: None, outcome: None };
        self.stage = Stage::InFlight(Box::new(flight));
    }

    /// The process that supervised the launch in flight died, so nobody knows how far it got.
    pub(super) fn interrupted(&mut self) {
        let Stage::InFlight(flight) = std::mem::take(&mut self.stage) else { return };
        self.touched = true;
        self.note_session(&flight.cli, flight.session.as_deref());
        let correcting = matches!(self.ask, Ask::Correction { .. }) && self.holds == Holds::Task;
        if self.session.is_some() && !correcting {
            self.holds = Holds::Work;
        }
    }

    /// Takes in a launch's outcome, and gives its conversation.
    pub(super) fn finished(&mut self, cli: &str, outcome: &Outcome) -> Option<Session> {
        self.stage = Stage::Ready;
        self.touched |= outcome.acted;
        self.note_session(cli, outcome.session.as_deref());
        let session = self.session.as_mut()?;
        session.used += outcome.usage;
        let session = session.clone();
        if outcome.acted || outcome.reply.is_ok() {
            self.holds = Holds::Task;
        } else if self.holds == Holds::Nothing {
            // Sixty retries in it would leave sixty copies of the prompt.
            self.session = None;
        }
        Some(session)
    }

    pub(super) fn replied(&mut self, cli: &str, text: String) {
        if self.ask == Ask::Compact {
            (self.ask, self.holds) = (Ask::Task, Holds::Work);
        } else {
            self.stage = Stage::Replied { cli: cli.to_owned(), text };
        }
    }

    fn note_session(&mut self, cli: &str, id: Option<&str>) {
        if let Some(id) = id
            && self.session.as_ref().is_none_or(|session| session.id != id)
        {
            self.session = Some(Session { cli: cli.to_owned(), id: id.to_owned(), used: Usage::default() });
        }
    }
}

impl Flight {
    pub(super) fn in_saved(progress: &Value) -> Option<Self> {
        Self::deserialize(&progress["stage"]["in_flight"]).ok()
    }

    /// Ends whatever of the launch is still running.
    pub(super) fn end(&self) {
        let ended = self.process.end();
        if ended > 0 {
            tracing::warn!("ended {ended} processes that an interrupted {} turn had left running", self.cli);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As the first release wrote it. Never change it: people's unfinished turns look like this.
    const STORED: &str = r#"{
        "stage": {"in_flight": {
            "cli": "claude",
            "launch": {"id": "9f", "folder": "/srv/turns/001-00002-plan", "closed_before": 1, "opened_at": "2030-01-01T00:00:00Z"},
            "process": {"pid": 41, "started": "77", "marker": {"name": "WORKHORSE_TURN_ID", "value": "9f"}},
            "session": "s1",
            "outcome": {"reply": {"Ok": "done"}, "session": "s1", "usage": {"total_cost_usd": 0.5}, "acted": true}
        }},
        "session": {"cli": "claude", "id": "s1", "used": {"input_tokens": 7}},
        "holds": "task",
        "ask": {"correction": {"fault": "no `status`", "reply": "{}"}},
        "touched": true,
        "tally": {"retries": 2, "retry_waited": {"secs": 30, "nanos": 0}, "corrections": 1}
    }"#;

    fn resumed(stored: &str) -> Progress {
        Progress::resume(Some(serde_json::from_str(stored).unwrap()), &Task::default()).unwrap()
    }

    #[test]
    fn progress_stored_in_format_1_keeps_its_paid_reply() {
        let progress = resumed(STORED);
        assert_eq!((progress.holder(), progress.touched, progress.tally.retries), (Some("claude"), true, 2));
        let Stage::InFlight(flight) = progress.stage else { panic!("{progress:?}") };
        assert_eq!((flight.process.pid(), flight.outcome.unwrap().reply), (Some(41), Ok("done".into())));

        let replied = resumed(r#"{"stage": {"replied": {"cli": "claude", "text": "done"}}}"#);
        assert!(matches!(replied.stage, Stage::Replied { text, .. } if text == "done"));
    }
}
