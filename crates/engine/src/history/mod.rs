//! All that a run has done, for those who look back at it.
//!
//! The journal forgets what a resume does not need, so this comes from a view, `history.jsonl`. A crash can
//! cost it its last lines, and nothing may be decided by it.

mod entry;
mod launch;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;

use jiff::Timestamp;

pub use self::entry::Awaited;
use self::entry::{Entry, FILE, Line};
pub(crate) use self::launch::ACTION;
pub use self::launch::{Bill, Launch};

/// What a run has done. Each list is in the order in which its things began.
#[derive(Debug, Default)]
pub struct History {
    /// The time of each process that has driven the run.
    pub processes: Vec<Span>,
    /// Every stay in a state.
    pub visits: Vec<Visit>,
    /// Every start of the agent.
    pub launches: Vec<Launch>,
    /// Every wait.
    pub waits: Vec<Pause>,
    /// The closing summary, once the run is done.
    pub summary: Option<String>,
    /// How many lines could not be read.
    pub damaged_lines: usize,
}

/// A stretch of time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    /// When it began.
    pub start: Timestamp,
    /// When it ended, or else when its process was last heard of.
    pub end: Timestamp,
    /// Whether it was still going on at the last line.
    pub is_open: bool,
}

/// One stay of a flow in a state.
#[derive(Debug)]
pub struct Visit {
    /// The flow's place in the run, as [`Observer`](crate::event::Observer) describes it.
    pub scope: String,
    /// The flow's type name.
    pub flow: String,
    /// The state's name.
    pub state: String,
    /// How the flow got there.
    pub arrival: Arrival,
    /// The label `work_id`.
    pub work_id: Option<String>,
    /// The label `progress`.
    pub progress: Option<String>,
    /// When.
    pub span: Span,
}

/// How a flow got to a state.
#[derive(Debug, PartialEq, Eq)]
pub enum Arrival {
    /// It began there, or was put there.
    Entered,
    /// By a transition from this state.
    From(String),
    /// An earlier process had left it there.
    Resumed,
}

/// One wait.
#[derive(Debug)]
pub struct Pause {
    /// The index of the visit that waited.
    pub visit: Option<usize>,
    /// What for.
    pub awaited: Awaited,
    /// When.
    pub span: Span,
}

impl History {
    /// Reads whatever a run directory has of it. `is_live` lets all that is still going on last until now.
    pub fn read(run_dir: &Path, is_live: bool) -> Self {
        let mut reader = Reader::default();
        let file = std::fs::File::open(run_dir.join(FILE));
        for line in file.into_iter().flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok))
        {
            match serde_json::from_slice(&line) {
                Ok(line) => reader.take(line),
                Err(_) => reader.history.damaged_lines += 1,
            }
        }
        let end = if is_live { Timestamp::now() } else { reader.last_heard };
        reader.history.open_spans().for_each(|span| span.end = end.max(span.start));
        reader.history
    }

    fn open_spans(&mut self) -> impl Iterator<Item = &mut Span> {
        let visits = self.visits.iter_mut().map(|visit| &mut visit.span);
        let launches = self.launches.iter_mut().filter_map(|launch| launch.span.as_mut());
        let waits = self.waits.iter_mut().map(|wait| &mut wait.span);
        self.processes.iter_mut().chain(visits).chain(launches).chain(waits).filter(|span| span.is_open)
    }
}

impl Span {
    /// How long it took.
    pub fn length(&self) -> std::time::Duration {
        self.end.duration_since(self.start).try_into().unwrap_or_default()
    }

    fn close(&mut self, at: Timestamp) {
        if self.is_open {
            (self.end, self.is_open) = (at.max(self.start), false);
        }
    }
}

#[derive(Default)]
struct Reader {
    history: History,
    flows: BTreeMap<String, Latest>,
    last_heard: Timestamp,
}

/// The indices of a flow's latest things.
#[derive(Default)]
struct Latest {
    visit: Option<usize>,
    launch: Option<usize>,
    wait: Option<usize>,
}

impl Reader {
    fn take(&mut self, Line { at, scope, entry }: Line) {
        let last_heard = std::mem::replace(&mut self.last_heard, at);
        let (history, latest) = (&mut self.history, self.flows.entry(scope.clone()).or_default());
        let span = Span { start: at, end: at, is_open: true };
        match entry {
            Entry::Process { .. } => {
                history.open_spans().for_each(|span| span.close(last_heard));
                history.processes.push(span);
            }
            Entry::State { flow, state, mut labels } => {
                let arrival = match latest.visit.map(|index| &history.visits[index]) {
                    Some(before) if before.span.is_open => Arrival::From(before.state.clone()),
                    Some(before) if before.state == state => Arrival::Resumed,
                    // A sub-flow is left by an error too, and then taken up where it was.
                    None if state != "start" => Arrival::Resumed,
                    Some(_) | None => Arrival::Entered,
                };
                latest.close(history, at);
                latest.visit = Some(history.visits.len());
                let (work_id, progress) = (labels.remove("work_id"), labels.remove("progress"));
                history.visits.push(Visit { scope, flow, state, arrival, work_id, progress, span });
            }
            Entry::Left => {
                latest.close(history, at);
                self.flows.remove(&scope);
            }
            Entry::Launched { turn, cli, model } => {
                // A reply by hand is awaited again, in the same folder, after a resume.
                if let Some(same) = latest.launch(history).filter(|launch| launch.folder == turn) {
                    (same.visit, same.span) = (latest.visit, Some(span));
                } else {
                    latest.launch = Some(history.launches.len());
                    let (visit, span, cli) = (latest.visit, Some(span), Some(cli));
                    history.launches.push(Launch {
                        folder: turn,
                        visit,
                        span,
                        cli,
                        model,
                        ..Launch::default()
                    });
                }
            }
            Entry::Finished { failure } => {
                if let Some(launch) = latest.launch(history) {
                    launch.span.iter_mut().for_each(|span| span.close(at));
                    (launch.is_finished, launch.trouble) = (true, failure);
                }
            }
            Entry::Recovery { why } => {
                if let Some(launch) = latest.launch(history) {
                    launch.trouble = Some(why);
                }
            }
            Entry::Waiting(awaited) => {
                latest.end_wait(history, at);
                latest.wait = Some(history.waits.len());
                history.waits.push(Pause { visit: latest.visit, awaited, span });
            }
            Entry::WaitOver => latest.end_wait(history, at),
            Entry::Done { summary } => history.summary = Some(summary),
            Entry::Unknown => {}
        }
    }
}

impl Latest {
    fn launch<'a>(&self, history: &'a mut History) -> Option<&'a mut Launch> {
        history.launches.get_mut(self.launch?)
    }

    fn end_wait(&self, history: &mut History, at: Timestamp) {
        self.wait.into_iter().for_each(|index| history.waits[index].span.close(at));
    }

    fn close(&self, history: &mut History, at: Timestamp) {
        self.end_wait(history, at);
        self.launch(history).into_iter().flat_map(|launch| &mut launch.span).for_each(|span| span.close(at));
        self.visit.into_iter().for_each(|index| history.visits[index].span.close(at));
    }
}

#[cfg(test)]
mod tests;
