//! The lines of `history.jsonl`. These types are stored: add to them, and change nothing.

use std::collections::BTreeMap;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::event::{Event, TurnEvent, Wait};
use crate::store::views::Views;

pub(super) const FILE: &str = "history.jsonl";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Line {
    pub(super) at: Timestamp,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) scope: String,
    #[serde(flatten)]
    pub(super) entry: Entry,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(super) enum Entry {
    /// A process took up the run, and writes this version of the format.
    Process {
        version: u32,
    },
    State {
        flow: String,
        state: String,
        labels: BTreeMap<String, String>,
    },
    Left,
    /// `turn` is the name of a folder in `turns/`.
    Launched {
        turn: String,
        cli: String,
        model: Option<String>,
    },
    Finished {
        failure: Option<String>,
    },
    Recovery {
        why: String,
    },
    Waiting(Awaited),
    WaitOver,
    Done {
        summary: String,
    },
    /// Something that a later program records.
    #[serde(other)]
    Unknown,
}

/// What a flow waits for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "for", rename_all = "snake_case")]
pub enum Awaited {
    /// An operator's answer.
    Answer {
        /// What they were asked.
        question: String,
    },
    /// A reply written by hand.
    Reply {
        /// The file that it belongs in.
        file: PathBuf,
    },
    /// The reset of a usage cap.
    Cap {
        /// When that is due.
        until: Timestamp,
    },
    /// Another try at a turn.
    Retry {
        /// When that is due.
        until: Timestamp,
    },
    /// The end of a pause that the flow asked for.
    Timer {
        /// When that is due.
        until: Timestamp,
    },
}

impl Entry {
    fn of(event: &Event) -> Option<Self> {
        Some(match event {
            Event::State { flow, state, labels, .. } => Self::State {
                flow: (*flow).to_owned(),
                state: state.clone(),
                labels: labels.iter().map(|(name, value)| ((*name).to_owned(), value.clone())).collect(),
            },
            Event::Left => Self::Left,
            Event::Turn(TurnEvent::Launched { cli, model, prompt, .. }) => Self::Launched {
                turn: prompt.parent()?.file_name()?.to_string_lossy().into_owned(),
                cli: cli.clone(),
                model: model.clone(),
            },
            Event::Turn(TurnEvent::Finished { failure, .. }) => {
                Self::Finished { failure: failure.map(str::to_owned) }
            }
            Event::Turn(TurnEvent::Recovery(_, why)) => Self::Recovery { why: why.clone() },
            Event::Waiting(wait) | Event::Turn(TurnEvent::Waiting(wait)) => Self::Waiting(wait.into()),
            Event::WaitOver | Event::Turn(TurnEvent::WaitOver) => Self::WaitOver,
            _ => return None,
        })
    }
}

impl From<&Wait> for Awaited {
    fn from(wait: &Wait) -> Self {
        match wait.clone() {
            Wait::Operator { question, .. } | Wait::Budget { question, .. } => Self::Answer { question },
            Wait::Reply(file) => Self::Reply { file },
            Wait::Cap(until) => Self::Cap { until },
            Wait::Retry(until) | Wait::Reframe(until) => Self::Retry { until },
            Wait::Timer(until) => Self::Timer { until },
        }
    }
}

/// The writing side of the history.
impl Views {
    pub(crate) fn process_began(&self) {
        let path = self.dir("").join(FILE);
        if ends_in_mid_line(&path).unwrap_or(false) {
            self.append(path, "\n".into());
        }
        self.add("", Entry::Process { version: VERSION });
    }

    pub(crate) fn happened(&self, scope: &str, event: &Event) {
        if let Some(entry) = Entry::of(event) {
            self.add(scope, entry);
        }
    }

    pub(crate) fn concluded(&self, summary: &str) {
        self.add("", Entry::Done { summary: summary.to_owned() });
    }

    fn add(&self, scope: &str, entry: Entry) {
        if let Ok(line) = serde_json::to_string(&Line { at: Timestamp::now(), scope: scope.into(), entry }) {
            self.append(self.dir("").join(FILE), line + "\n");
        }
    }
}

fn ends_in_mid_line(path: &Path) -> std::io::Result<bool> {
    let (file, mut last) = (std::fs::File::open(path)?, [0]);
    file.read_exact_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
    Ok(last != *b"\n")
}
