//! The seam between the engine and whatever answers its prompts.
//!
//! The engine renders a [`Task`] and lends the [`Agent`] a [`TurnRecorder`]. The agent launches, supervises
//! and retries; the recorder keeps its progress in the journal and judges its replies.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
pub use futures_util::future::LocalBoxFuture;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::event::TurnEvent;
pub use crate::usage::Usage;

/// The error of a turn for which a scripted agent has no steps.
#[doc(hidden)]
#[derive(Debug, thiserror::Error)]
#[error("the script {} has no steps for the prompt `{prompt}`; add them and resume", script.display())]
pub struct Unscripted {
    pub script: PathBuf,
    pub prompt: String,
}

/// Answers prompts. A test's is a [`FnAgent`](crate::testing::FnAgent); do not implement this by hand.
// Several turns may be in flight at once, all on one thread.
pub trait Agent {
    /// The CLI that takes the next turn.
    #[doc(hidden)]
    fn cli(&self) -> AgentCli;

    /// How long such a turn may stay silent before it is cut, so that its prompt can say so.
    #[doc(hidden)]
    fn silence_timeout(&self, options: &TurnOptions) -> Duration;

    /// Works until [`TurnRecorder::accept`] takes a reply, and returns what that gave. An error stops the run.
    ///
    /// The future is dropped when the run is interrupted.
    #[doc(hidden)]
    fn answer<'a>(
        &'a self,
        task: &'a Task,
        recorder: &'a dyn TurnRecorder,
    ) -> LocalBoxFuture<'a, Result<Value>>;

    /// Ends whatever a dead process left running for an unfinished turn, given the progress it saved.
    #[doc(hidden)]
    fn end_leftovers(&self, progress: &Value);

    /// Fails, saying what to do, if a launch might have no known cost. Asked only under a money budget.
    #[doc(hidden)]
    fn check_costs(&self) -> Result<()> {
        Ok(())
    }
}

/// What prompts need to know of an agent CLI.
#[derive(Debug, Clone, Default)]
pub struct AgentCli {
    /// Its name.
    pub name: String,
    /// How it finds and loads skills.
    pub skills: SkillRules,
}

/// Where one CLI looks for skills and saved prompts, and how a prompt makes it load a skill.
#[derive(Debug, Clone, Copy, Default)]
pub struct SkillRules {
    /// The folders of skills in a repository, its own first.
    pub folders: &'static [&'static str],
    /// The folders of saved prompts there.
    pub prompt_folders: &'static [&'static str],
    /// The folders of skills in the user's home.
    pub folders_at_home: &'static [&'static str],
    /// The folders of saved prompts there.
    pub prompt_folders_at_home: &'static [&'static str],
    /// Whether it also looks in a turn's other directories.
    pub reads_extra_dirs: bool,
    /// What goes before a skill's name to load it. With none, the agent is told to read the file.
    pub load_prefix: Option<char>,
}

/// One prompt, ready to send.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Task {
    /// The prompt's name, such as `plan-story`.
    pub name: String,
    /// The rendered prompt.
    pub brief: String,
    /// What the reply must be. `None` asks for plain text.
    #[doc(hidden)]
    pub shape: Option<ReplyShape>,
    /// The root of the flow's repository, which in a lane is not the run's.
    pub repo_dir: PathBuf,
    /// The absolute working directory.
    pub dir: PathBuf,
    /// Other absolute directories that the agent may use.
    pub extra_dirs: Vec<PathBuf>,
    /// The conversation to continue, when the turn belongs to a chain that has one.
    #[doc(hidden)]
    pub session: Option<Session>,
    /// The turn's own settings.
    pub options: TurnOptions,
    /// When the run must stop; no wait may go past it.
    #[doc(hidden)]
    pub deadline: Option<Timestamp>,
}

impl Task {
    /// The text of a first launch: the brief, then how to reply.
    pub fn prompt(&self) -> String {
        match &self.shape {
            Some(shape) => format!("{}\n\n{}", self.brief.trim_end(), shape.instructions),
            None => self.brief.clone(),
        }
    }
}

/// A reply type, described three ways.
#[derive(Debug, Clone, Default)]
pub struct ReplyShape {
    /// A Markdown section that asks for the reply and explains each key.
    pub instructions: String,
    /// One line of JSON with placeholders, for asking again more plainly.
    pub skeleton: String,
    /// The JSON Schema, with no references.
    pub schema: Value,
}

/// What a turn may set for itself. `None` leaves it to the operator's settings.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct TurnOptions {
    /// The power tier, which the operator's config maps to a model.
    pub power: Option<&'static str>,
    /// The silence timeout.
    pub timeout: Option<Duration>,
    /// How often a bad reply is asked for again in the same conversation.
    pub retries: Option<u32>,
    /// How often the whole task is put again in a new conversation.
    pub reframes: Option<u32>,
}

/// A conversation held by one CLI.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Session {
    /// The CLI that holds it. No other can continue it.
    pub cli: String,
    /// The CLI's own id for it.
    pub id: String,
    /// Everything it has used so far, for CLIs that report running totals.
    #[serde(default)]
    pub used: Usage,
}

/// What the engine lends an agent for one turn.
///
/// *Progress* is any JSON that the agent needs to pick the turn up after a crash: the launch in
/// flight, its process and conversation, retries spent, a reply not yet accepted.
pub trait TurnRecorder {
    /// The progress last saved for this very turn, by this process or an earlier one.
    fn progress(&self) -> Option<Value>;

    /// Saves progress. It is on disk when this returns.
    fn save(&self, progress: Value) -> Result<()>;

    /// Returns once the budgets allow another launch. Call it before each [`open`](Self::open), and await
    /// nothing in between.
    fn admit(&self) -> LocalBoxFuture<'_, Result<()>>;

    /// Makes the folder for one launch and writes `prompt` to its `prompt.md`.
    fn open(&self, prompt: &str) -> Result<Launch>;

    /// Records that a launch is over, what it used and the new progress, in one journal write.
    ///
    /// Call it the moment the CLI gives its result, with the reply in `progress`: from then on a
    /// crash costs nothing. A launch that a crash cut short is never closed.
    fn close(&self, launch: &Launch, spent: Spent, progress: Value) -> Result<()>;

    /// Extracts the reply from the agent's text and checks it.
    fn accept(&self, text: &str) -> Result<Value, BadReply>;

    /// Tells whoever watches the run what the agent is doing.
    fn report(&self, event: TurnEvent);
}

/// One start of the agent's process.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    /// Unique across runs and machines. It marks the agent's processes.
    pub id: String,
    /// Its folder under the run's `turns/`, which holds `prompt.md`.
    pub folder: PathBuf,
    /// How many launches of this prompt the run had closed before.
    pub closed_before: u64,
    /// When it began, which decides the day that pays for it.
    #[serde(default)]
    pub opened_at: Timestamp,
}

impl Launch {
    /// Where this launch's transcript belongs. The folder may not exist yet.
    pub fn transcript(&self, session_id: &str) -> PathBuf {
        let name = self.folder.file_name().unwrap_or_default().to_string_lossy();
        let run_dir = self.folder.ancestors().nth(2).unwrap_or(&self.folder);
        run_dir
            .join("transcripts")
            .join(format!("{name}__{}.tee.jsonl", crate::file_names::file_name(session_id)))
    }
}

/// What a finished launch leaves behind.
#[derive(Debug, Clone, Default)]
pub struct Spent {
    /// Its conversation, if it got as far as having one.
    pub session: Option<Session>,
    /// This launch's own share.
    pub usage: Usage,
    /// It was turned away before a model did anything, as in an outage, and so is not a turn taken.
    pub free: bool,
}

/// Why a reply cannot be used, in words to quote to the agent.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadReply(pub String);
