//! The seam between the retry loop and one attempt at a turn.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use workhorse_engine::agent::{Launch, LocalBoxFuture, Session, Task, Usage};
use workhorse_engine::doctor::Check;
use workhorse_engine::event::TurnEvent;
use workhorse_process::Identity;

use crate::price::has_tokens;
use crate::{Billing, Class, Failure, Tuning};

/// Makes one attempt at a turn: a CLI, or something that stands in for one.
pub trait Launcher {
    /// The name that `--cli` takes.
    fn name(&self) -> &str;

    /// What sort of agent it is.
    fn kind(&self) -> Kind;

    /// How it reports what it used.
    fn billing(&self) -> Billing {
        Billing::Cost
    }

    /// What it may do, or what it is, for the start banner.
    fn describe(&self) -> String;

    /// Whether it can start, found out at no cost.
    fn examine(&self) -> Check {
        Check::ready("agent", format!("{}, {}", self.name(), self.describe()))
    }

    /// Sends the prompt and waits for the outcome. Nothing that it started is left running.
    ///
    /// An error stops the run and leaves the launch open, as a crash would.
    fn launch<'a>(
        &'a self,
        request: &'a Request<'a>,
        watch: &'a dyn Watch,
    ) -> LocalBoxFuture<'a, Result<Outcome>>;
}

/// The differences between launchers that matter to the retry loop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A real CLI.
    Cli {
        /// Whether it can shrink a conversation on request.
        compacts: bool,
    },
    /// Replies come from a file.
    Script,
    /// A person writes the reply, so a launch outlives this process.
    Manual,
}

/// One attempt, fully decided.
#[non_exhaustive]
pub struct Request<'a> {
    /// The turn.
    pub task: &'a Task,
    /// The attempt's id and folder.
    pub launch: &'a Launch,
    /// The text to send.
    pub prompt: &'a str,
    /// The prompt only asks for the conversation to be compacted.
    pub compacting: bool,
    /// The conversation to continue.
    pub session: Option<&'a Session>,
    /// The reply's schema, for a CLI that can hold the model to it.
    pub schema: Option<&'a Value>,
    /// The model and its settings.
    pub tuning: &'a Tuning,
    /// How long it may print nothing.
    pub silence: Duration,
    /// How long it may take in all.
    pub wall: Duration,
}

/// How an attempt ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The agent's last words, not yet checked, or why there are none.
    pub reply: Result<String, Failure>,
    /// The conversation's id, if it got as far as having one.
    pub session: Option<String>,
    /// This attempt's own share.
    pub usage: Usage,
    /// Whether the agent used a tool, and so may have changed something.
    pub acted: bool,
}

impl Outcome {
    /// Whether the attempt was turned away before a model did anything.
    pub(crate) fn is_free(&self) -> bool {
        let turned_away = self.reply.as_ref().is_err_and(|failure| {
            matches!(
                failure.class,
                Class::Transient
                    | Class::Cap(_)
                    | Class::NoStart { .. }
                    | Class::LostSession
                    | Class::Rejected
                    | Class::Unknown
            )
        });
        let used = has_tokens(&self.usage) || self.usage.total_cost_usd.is_some_and(|usd| usd > 0.0);
        turned_away && !self.acted && !used
    }
}

impl From<Result<String, Failure>> for Outcome {
    fn from(reply: Result<String, Failure>) -> Self {
        Self { reply, session: None, usage: Usage::default(), acted: false }
    }
}

/// Hears from an attempt in flight. All but `report` are on disk when they return.
pub trait Watch {
    /// The process is running.
    fn started(&self, process: Identity) -> Result<()>;

    /// The conversation has this id.
    fn session(&self, id: &str) -> Result<()>;

    /// The reply is in, though the process may linger; `None` if the agent went back to work.
    fn replied(&self, outcome: Option<&Outcome>) -> Result<()>;

    /// News for whoever watches the run.
    fn report(&self, event: TurnEvent);
}
