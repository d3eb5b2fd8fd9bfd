//! From a process's bytes to an [`Outcome`], with no I/O but the transcript.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use workhorse_process::{Denials, Exit, redact};

use super::lines::{Lines, Overlong};
use super::transcript::Transcript;
use crate::backend::{Ending, Facts, REPLY_LIMIT, Reader};
use crate::{Class, Failure, Outcome};

/// Room for the longest reply, which an event may hold twice, and small enough that a parsed line
/// keeps the process under 100 MiB.
const LINE_LIMIT: usize = 24 << 20;
const STDERR_LIMIT: usize = 64 << 10;

/// One launch's output, as far as it has been read.
pub(crate) struct Reading {
    pub(crate) facts: Facts,
    pub(super) transcript: Transcript,
    pub(super) denials: Denials,
    reader: Box<dyn Reader>,
    zone: TimeZone,
    stdout: Lines,
    stderr: Lines,
    /// The end of stderr and of any stray lines on stdout.
    diagnostics: String,
    skipped: bool,
}

/// Why the reading stopped.
#[derive(Clone)]
pub(crate) enum Stop {
    Exited(Exit),
    /// The last event is in, but the process has not exited.
    Settled,
    /// We cut it, for this reason.
    Cut(Failure),
}

impl Reading {
    pub(crate) fn new(reader: Box<dyn Reader>, transcript: Transcript, zone: TimeZone) -> Self {
        let (stdout, stderr) = (Lines::new(LINE_LIMIT), Lines::new(STDERR_LIMIT));
        let (facts, diagnostics) = (Facts::default(), String::new());
        Self {
            facts,
            transcript,
            denials: Denials::default(),
            reader,
            zone,
            stdout,
            stderr,
            diagnostics,
            skipped: false,
        }
    }

    /// Takes the next bytes of stdout; no bytes mark its end.
    pub(crate) fn stdout(&mut self, chunk: &[u8]) {
        let take = |line: Result<&str, Overlong>| {
            let Ok(line) = line else {
                tracing::warn!("skipped a line of agent output of more than {} MiB", LINE_LIMIT >> 20);
                self.skipped = true;
                return;
            };
            self.transcript.write(line);
            warn_of_denial(&mut self.denials, line);
            self.reader.line(line, &mut self.facts);
            if std::mem::take(&mut self.facts.stray) {
                keep(&mut self.diagnostics, line);
            }
        };
        if chunk.is_empty() { self.stdout.flush(take) } else { self.stdout.feed(chunk, take) }
    }

    /// Takes the next bytes of stderr; no bytes mark its end.
    pub(crate) fn stderr(&mut self, chunk: &[u8]) {
        let take = |line: Result<&str, Overlong>| {
            if let Ok(line) = line {
                self.transcript.write_stderr(line);
                warn_of_denial(&mut self.denials, line);
                keep(&mut self.diagnostics, line);
            }
        };
        if chunk.is_empty() { self.stderr.flush(take) } else { self.stderr.feed(chunk, take) }
    }

    pub(crate) fn outcome(&self, stop: &Stop, now: Timestamp) -> Outcome {
        let exit = if let Stop::Exited(exit) = stop { Some(*exit) } else { None };
        let verdict = self.reader.verdict(&Ending { exit, stderr: &self.diagnostics });
        let reply = verdict.unwrap_or_else(|| Err(self.unexplained(stop))).and_then(|text| checked(&text));
        let reply = reply.map_err(|failure| failure.with_reset(now, &self.zone));
        let usage = self.reader.usage().unwrap_or(self.facts.usage);
        Outcome { reply, session: self.facts.session.clone(), usage, acted: self.facts.acted }
    }

    /// The failure of a stream that has no last event.
    fn unexplained(&self, stop: &Stop) -> Failure {
        let said = tail(&self.diagnostics);
        let worded = Class::of_wording(&said);
        let killed = match stop {
            Stop::Cut(cut) => cut.clone(),
            Stop::Exited(Exit::Code(0)) if self.skipped => return too_long(),
            Stop::Exited(Exit::Code(0)) | Stop::Settled => {
                Failure::new(Class::Transient, &format!("its output ended before its result {said}"))
            }
            // A wrapper script reports SIGKILL and SIGTERM as these codes.
            Stop::Exited(exit @ (Exit::Signal(_) | Exit::TimedOut | Exit::Code(137 | 143))) => {
                Failure::new(Class::Transient, &format!("it {exit} {said}"))
            }
            Stop::Exited(exit @ Exit::Code(_)) => {
                return match (worded, self.reader.last_error()) {
                    (None, Some(last)) => last,
                    (class, _) => {
                        Failure::new(class.unwrap_or(Class::Unknown), &format!("it {exit}: {said}"))
                    }
                };
            }
        };
        // It might have recovered had it lived, so only what a plain retry cannot cure counts.
        let last =
            self.reader.last_error().filter(|last| matches!(last.class, Class::Cap(_) | Class::Overflow));
        let capped =
            worded.filter(|class| matches!(class, Class::Cap(_))).map(|class| Failure::new(class, &said));
        last.or(capped).unwrap_or(killed)
    }
}

/// A reply made fit to store: within the limit, and redacted.
pub(crate) fn checked(reply: &str) -> Result<String, Failure> {
    if reply.len() > REPLY_LIMIT { Err(too_long()) } else { Ok(redact(reply).into_owned()) }
}

/// The end of some diagnostics, where the cause is, less any stack trace.
pub(crate) fn tail(text: &str) -> String {
    let telling = text.lines().filter(|line| !line.trim_start().starts_with("at "));
    let text = telling.collect::<Vec<_>>().join("\n");
    let text = redact(&text);
    text[text.ceil_char_boundary(text.len().saturating_sub(900))..].to_owned()
}

fn too_long() -> Failure {
    Failure::new(Class::BadReply, &format!("the reply is longer than the limit of {} MiB", REPLY_LIMIT >> 20))
}

fn keep(diagnostics: &mut String, line: &str) {
    diagnostics.push_str(&line[..line.floor_char_boundary(STDERR_LIMIT)]);
    diagnostics.push('\n');
    if diagnostics.len() > 2 * STDERR_LIMIT {
        diagnostics.drain(..diagnostics.floor_char_boundary(diagnostics.len() - STDERR_LIMIT));
    }
}

/// Only the first of a launch, since an agent that is refused tends to try again.
fn warn_of_denial(denials: &mut Denials, line: &str) {
    if let Some(denial) = denials.explain(line) {
        tracing::warn!("{denial}");
        *denials = Denials::default();
    }
}
