//! All that the operator reads. Results go to stdout, and everything else to stderr.

mod board;
mod narrator;
mod screen;
mod stderr;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use workhorse_runs::words;

pub(crate) use self::board::set_activity;
pub(crate) use self::narrator::Narrator;
pub(crate) use self::stderr::{flush, hurry};

/// Prints a result, ending it with a newline. A reader that has seen enough, like `head`, is no error.
pub(crate) fn print(text: &str) -> Result<()> {
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    flush();
    let mut stdout = std::io::stdout().lock();
    match write!(stdout, "{text}{end}").and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

/// Tells the operator something about the run as a whole.
pub(crate) fn say(text: impl AsRef<str>) {
    tagged("workhorse", text.as_ref());
}

pub(crate) fn tagged(tag: &str, text: &str) {
    screen::write(&format!("[{tag}] {}", text.trim_end().replace('\n', "\n    ")));
}

/// Prints the error that ends the command, and gives its exit code.
pub(crate) fn report_error(error: &anyhow::Error) -> ExitCode {
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        let _ = usage.print();
        return ExitCode::from(if usage.use_stderr() { 2 } else { 0 });
    }
    screen::write(format!("error: {error:#}").trim_end());
    ExitCode::FAILURE
}

/// Makes a panic read as what it is to the operator: our bug, with nothing of theirs lost.
pub(crate) fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
        let what = panic.payload_as_str().unwrap_or("no message");
        // Not through `screen`, whose lock the thread may hold.
        let text = words::plain(&format!("error: this program has a bug{place}: {what}; please report it"));
        stderr::send(&format!("{text}\n"));
    }));
}
