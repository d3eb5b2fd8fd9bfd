//! What every command shares: the book, the output, and how an ending becomes an exit code.

use std::cell::OnceCell;
use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use ostler::{Book, Handles, Paths, Written};
use serde::Serialize;

/// How a command ends. An `Err` exits 1, or 2 if it is [`Unusable`].
pub(crate) type Outcome = Result<ExitCode>;

/// Success.
pub(crate) const DONE: Outcome = Ok(ExitCode::SUCCESS);

/// The exit code of a check that has printed its result.
pub(crate) fn verdict(passed: bool) -> ExitCode {
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Bad usage, or input that a command cannot start on.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Unusable(pub(crate) String);

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Globals {
    /// Look for the book from this folder upward, not from the current one
    #[arg(short = 'C', long = "chdir", value_name = "DIR", global = true)]
    start: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Show ids as short handles (the default for text)
    #[arg(long, global = true, conflicts_with = "full_ids")]
    handles: bool,
    /// Show ids in full (the default for JSON)
    #[arg(long, global = true)]
    full_ids: bool,
}

pub(crate) struct Context {
    globals: Globals,
    book: OnceCell<Book>,
    handles: OnceCell<Handles>,
}

impl Context {
    pub(crate) fn new(globals: Globals) -> Self {
        Self { globals, book: OnceCell::new(), handles: OnceCell::new() }
    }

    /// Whether `--json` was given.
    pub(crate) fn wants_json(&self) -> bool {
        self.globals.json
    }

    /// The book's locations, for a command that reads none of its documents.
    pub(crate) fn paths(&self) -> Result<Paths> {
        let start = self.globals.start.clone().unwrap_or_else(|| ".".into());
        Paths::discover(start).map_err(|error| Unusable(error.to_string()).into())
    }

    pub(crate) fn book(&self) -> Result<&Book> {
        if let Some(book) = self.book.get() {
            return Ok(book);
        }
        let book = Book::at(self.paths()?)?;
        Ok(self.book.get_or_init(|| book))
    }

    /// Prints a line, with handles for ids where they are wanted.
    pub(crate) fn say(&self, text: impl Display) -> Result<()> {
        let text = format!("{text}\n");
        let wanted = self.globals.handles || !(self.globals.json || self.globals.full_ids);
        match self.book.get().filter(|_| wanted && Handles::could_shorten(&text)) {
            Some(book) => print(&self.handles.get_or_init(|| book.handles()).shorten(&text)),
            None => print(&text),
        }
    }

    pub(crate) fn say_json(&self, value: &impl Serialize) -> Result<()> {
        self.say(serde_json::to_string_pretty(value)?)
    }

    /// Prints `value` under `--json`, and otherwise the lines that `text` gives, or `(none)`.
    pub(crate) fn report(&self, value: &impl Serialize, text: impl FnOnce() -> Vec<String>) -> Result<()> {
        if self.wants_json() {
            return self.say_json(value);
        }
        let lines = text();
        if lines.is_empty() { self.say("(none)") } else { self.say(lines.join("\n")) }
    }

    /// Prints a list, or a value that may be absent, one row to a line.
    pub(crate) fn rows(&self, rows: &impl Serialize) -> Outcome {
        let line = |row: &serde_json::Value| row.as_str().map_or_else(|| row.to_string(), str::to_owned);
        let rows = serde_json::to_value(rows)?;
        self.report(&rows, || match &rows {
            serde_json::Value::Null => Vec::new(),
            serde_json::Value::Array(rows) => rows.iter().map(line).collect(),
            one => vec![line(one)],
        })?;
        DONE
    }

    /// Prints what a writer did.
    pub(crate) fn wrote(&self, written: &Written) -> Outcome {
        self.writer_line(true, written)?;
        DONE
    }

    fn writer_line(&self, ok: bool, written: &Written) -> Result<()> {
        let Written { id, name, message } = written;
        self.report(&serde_json::json!({ "ok": ok, "id": id, "name": name, "message": message }), || {
            vec![message.clone()]
        })
    }

    /// Reports a failure. A refusal is a result, so it goes to stdout; the rest goes to stderr.
    pub(crate) fn exit_code(&self, outcome: Outcome) -> ExitCode {
        outcome.unwrap_or_else(|error| {
            let of_book = error.downcast_ref();
            if error.is::<Unusable>()
                || matches!(
                    of_book,
                    Some(ostler::Error::Config { .. } | ostler::Error::UnsupportedFormat { .. })
                )
            {
                complain("error", &format!("{error:#}"));
                return ExitCode::from(2);
            }
            if self.writer_line(false, &format!("error: {error:#}").into()).is_err() {
                complain("error", &format!("{error:#}"));
            }
            ExitCode::FAILURE
        })
    }
}

/// Writes to stdout exactly. A reader that has seen enough, such as `head`, is no failure.
pub(crate) fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Says on stderr that a result leaves something out.
pub(crate) fn warn(message: &dyn Display) {
    complain("warning", message);
}

fn complain(level: &str, message: &dyn Display) {
    drop(writeln!(std::io::stderr(), "{level}: {message}"));
}
