//! `inbox`: the messages in a run's `inbox.jsonl`.

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::{Map, Value, json};
use workhorse_files::{MIB, json, read_text_if_present, replace};
use workhorse_runs::words;

use super::Which;
use crate::App;
use crate::console::{self, say};
use crate::environment::Environment;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    verb: Verb,
    #[command(flatten)]
    which: Which,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Print the messages that have no reply
    Read {
        /// Print those with a reply too
        #[arg(long)]
        all: bool,
    },
    /// Reply to a message
    Reply {
        /// The message's id
        id: String,
        /// The reply
        #[arg(allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
        text: String,
    },
}

impl Args {
    pub(super) fn run(self, app: &App, env: &Environment) -> Result<()> {
        let path = self.which.find(app, env)?.join("inbox.jsonl");
        let inbox = read_text_if_present(&path, 64 * MIB)?.unwrap_or_default();
        match self.verb {
            Verb::Read { all } => {
                let messages =
                    inbox.lines().filter_map(Message::parse).filter(|m| all || m.text("reply").is_empty());
                let shown: Vec<String> = messages.map(|message| message.shown()).collect();
                if shown.is_empty() {
                    say(if all { "the inbox is empty" } else { "no message waits for a reply" });
                }
                console::print(&words::plain(&shown.join("\n\n")))
            }
            Verb::Reply { id, text } => {
                // Other lines stay as they are, even those that do not parse.
                let mut lines: Vec<String> = inbox.lines().map(str::to_owned).collect();
                let found = lines.iter_mut().find_map(|line| {
                    Some((Message::parse(line).filter(|message| message.text("id") == id)?, line))
                });
                let (Message(mut fields), line) = found
                    .with_context(|| format!("the inbox has no message `{id}`; see `inbox read --all`"))?;
                fields
                    .extend([("reply".into(), json!(text)), ("replied_at".into(), json!(Timestamp::now()))]);
                *line = Value::Object(fields).to_string();
                replace(&path, lines.join("\n") + "\n")?;
                console::print(&format!("Your reply to `{id}` is saved."))
            }
        }
    }
}

/// Other tools write messages too, with keys of their own.
struct Message(Map<String, Value>);

impl Message {
    fn parse(line: &str) -> Option<Self> {
        json::from_str(line).ok().map(Self)
    }

    fn text(&self, key: &str) -> String {
        match self.0.get(key) {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => text.clone(),
            Some(other) => other.to_string(),
        }
    }

    fn shown(&self) -> String {
        let reply =
            Some(self.text("reply")).filter(|reply| !reply.is_empty()).map(|reply| format!("reply: {reply}"));
        let head = words::joined([Some(self.text("id")), Some(self.text("at"))], " at ");
        words::joined([Some(head), Some(self.text("body")), reply], "\n").replace('\n', "\n  ")
    }
}
