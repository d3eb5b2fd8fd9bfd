//! What differs between the CLIs: their arguments, and how their output is read.
//!
//! To add one, write a file like these and list it in [`BACKENDS`].

mod aider;
mod belongings;
mod claude;
mod codex;
mod copilot;
mod gemini;
mod json;
mod opencode;
mod schema;
#[cfg(test)]
mod tests;

use std::ffi::{OsStr, OsString};

use anyhow::Result;
use workhorse_engine::agent::{SkillRules, Usage};
use workhorse_process::{Belongings, Exit};

use crate::failure::one_line;
use crate::{Billing, Class, Failure, Request, Settings};

pub(crate) const BACKENDS: &[Backend] =
    &[claude::BACKEND, codex::BACKEND, opencode::BACKEND, gemini::BACKEND, copilot::BACKEND, aider::BACKEND];

/// What each CLI keeps for itself.
pub fn belongings() -> Vec<Belongings> {
    BACKENDS.iter().map(|backend| backend.belongings).collect()
}

/// The longest reply that is taken, in bytes.
pub(crate) const REPLY_LIMIT: usize = 8 << 20;

const CLAUDE_SKILLS: &str = ".claude/skills";
const SHARED_SKILLS: &str = ".agents/skills";

/// For an agent with no rules of its own: it is told to read a skill's file, in either of the usual folders.
pub(crate) const PLAIN_SKILLS: SkillRules = SkillRules {
    folders: &[CLAUDE_SKILLS, SHARED_SKILLS],
    prompt_folders: &[],
    folders_at_home: &[CLAUDE_SKILLS, SHARED_SKILLS],
    prompt_folders_at_home: &[],
    reads_extra_dirs: false,
    load_prefix: None,
};

/// One agent CLI.
pub(crate) struct Backend {
    /// Also the name of its program.
    pub(crate) name: &'static str,
    /// The command that installs it.
    pub(crate) install: &'static str,
    /// Whether the prompt `/compact` shrinks a conversation.
    pub(crate) compacts: bool,
    pub(crate) billing: Billing,
    pub(crate) skills: SkillRules,
    pub(crate) belongings: Belongings,
    /// What it is allowed to do, for the start banner.
    pub(crate) permissions: fn(&Settings) -> &'static str,
    pub(crate) invoke: fn(&Request, &Settings) -> Result<Invocation>,
}

/// How to start a CLI for one request. The prompt always goes to its stdin.
pub(crate) struct Invocation {
    pub(crate) args: Vec<OsString>,
    pub(crate) env: &'static [(&'static str, &'static str)],
    /// The conversation's id, for a CLI that lets us choose it.
    pub(crate) session: Option<String>,
    /// Whether the arguments name a file for it to write in the launch's folder.
    pub(crate) writes_launch_folder: bool,
    /// Whether it leaves a new file empty unless it can `git add` it.
    pub(crate) stages_files: bool,
    pub(crate) reader: Box<dyn Reader>,
}

impl Invocation {
    pub(crate) fn new(reader: impl Reader + 'static) -> Self {
        Self {
            args: Vec::new(),
            env: &[],
            session: None,
            writes_launch_folder: false,
            stages_files: false,
            reader: Box::new(reader),
        }
    }

    pub(crate) fn args(&mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> &mut Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Adds `flag value` for each value: none, one or several.
    fn option(&mut self, flag: &str, values: impl IntoIterator<Item = impl AsRef<OsStr>>) -> &mut Self {
        for value in values {
            self.args([flag.as_ref(), value.as_ref()]);
        }
        self
    }
}

/// Reads one launch's stdout. Replies and tool output must never decide a class.
pub(crate) trait Reader {
    fn line(&mut self, line: &str, facts: &mut Facts);

    /// The reply or the failure; `None` if the output does not say.
    fn verdict(&self, ending: &Ending) -> Option<Result<String, Failure>>;

    /// The last error on the way, which counts only when there is no verdict.
    fn last_error(&self) -> Option<Failure> {
        None
    }

    /// What the launch used, for a CLI that does not say so in its stream.
    fn usage(&self) -> Option<Usage> {
        None
    }
}

/// What is known besides stdout when a verdict is asked for.
pub(crate) struct Ending<'a> {
    /// `None` if the process has not exited by itself.
    pub(crate) exit: Option<Exit>,
    /// The end of its diagnostics.
    pub(crate) stderr: &'a str,
}

impl Ending<'_> {
    /// A failure of `class` if the process exited after saying `phrase`, quoting that line.
    fn refusal(&self, phrase: &str, class: Class) -> Option<Result<String, Failure>> {
        let line = self.exit.and(self.stderr.lines().rfind(|line| line.contains(phrase)))?;
        Some(Err(Failure::new(class, line)))
    }
}

/// What every reader finds out along the way.
#[derive(Default)]
pub(crate) struct Facts {
    pub(crate) session: Option<String>,
    pub(crate) usage: Usage,
    pub(crate) acted: bool,
    /// Those not yet reported.
    pub(crate) actions: Vec<String>,
    /// The line just read was no event, so it counts as diagnostics.
    pub(crate) stray: bool,
    last_events: u32,
    working: bool,
}

impl Facts {
    /// A number for the last event if the stream rests on one, so that only the exit is awaited.
    pub(crate) fn settled(&self) -> Option<u32> {
        (self.last_events > 0 && !self.working).then_some(self.last_events)
    }

    fn settle(&mut self) {
        self.last_events = self.last_events.saturating_add(1);
        self.working = false;
    }

    fn back_to_work(&mut self) {
        self.working = true;
    }

    /// Takes the first plausible id. It becomes an argument, so it must not look like a flag.
    fn name_session(&mut self, id: &str) {
        let plain =
            id.len() <= 128 && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if self.session.is_none() && plain && id.starts_with(char::is_alphanumeric) {
            self.session = Some(id.to_owned());
        }
    }

    fn act(&mut self, tool: &str, subject: &str) {
        self.acted = true;
        let subject = &subject[..subject.floor_char_boundary(4096)];
        self.actions.push(one_line(&format!("{tool} {subject}"), 200));
    }
}

/// Adds to a reply that comes in pieces. It grows just past the limit, where it is refused.
pub(crate) fn append_reply(reply: &mut String, piece: &str) {
    let room = (REPLY_LIMIT + 1).saturating_sub(reply.len());
    reply.push_str(&piece[..piece.ceil_char_boundary(room)]);
}

/// This launch's share of a conversation's running total.
fn share(total: Usage, before: Usage) -> Usage {
    // A total that went down has started again from nothing.
    let less = |total: Option<u64>, before: Option<u64>| {
        total.map(|n| n.checked_sub(before.unwrap_or(0)).unwrap_or(n))
    };
    Usage {
        input_tokens: less(total.input_tokens, before.input_tokens),
        output_tokens: less(total.output_tokens, before.output_tokens),
        cache_read_input_tokens: less(total.cache_read_input_tokens, before.cache_read_input_tokens),
        cache_creation_input_tokens: less(
            total.cache_creation_input_tokens,
            before.cache_creation_input_tokens,
        ),
        reasoning_output_tokens: less(total.reasoning_output_tokens, before.reasoning_output_tokens),
        total_cost_usd: None,
    }
}

const UNSUPERVISED: &str = "with all permission checks off";
