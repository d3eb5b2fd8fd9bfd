//! A run's event logs, boiled down to where it looped and where its time went.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde_json::Value;
use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text};
use workhorse_kit::workspace::docs_root;

const EVENTS: &str = "events.jsonl";
const LOOPS: usize = 30;
const SLOWEST: usize = 10;
const TAIL: usize = 30;

/// A step's name leads through the sub-flows that it ran in, as in `dev/implement-plan`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Digest {
    /// The directory's name and the time of the start, since a command uses one directory again and again.
    pub(super) run_id: String,
    total_node_visits: usize,
    wall_time_seconds: i64,
    /// How often each prompt was sent. Unlike the event logs, this covers every entry to a sub-flow.
    turns: BTreeMap<String, usize>,
    /// The states that were entered more than once, most often first.
    loops: Vec<Loop>,
    slow_nodes: Vec<Slow>,
    /// The last states and turns.
    path_tail: Vec<String>,
    /// Why it stopped, each time that it did.
    stops: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Loop {
    step: String,
    visits: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Slow {
    step: String,
    seconds: i64,
}

#[derive(Deserialize)]
struct Event {
    ts: Timestamp,
    node: String,
    phase: Phase,
    prompt: Option<IgnoredAny>,
    blueprint: Option<IgnoredAny>,
    flow: Option<IgnoredAny>,
    error: Option<String>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    Enter,
    Done,
    #[serde(other)]
    Other,
}

impl Event {
    fn is_work(&self) -> bool {
        self.prompt.is_some() || self.blueprint.is_some()
    }

    fn is_state(&self) -> bool {
        !self.is_work() && self.flow.is_none()
    }
}

/// The run that `given` names, else the newest beside this one that is neither a dream nor a dry run.
pub(super) fn find_run(at: &Paths, given: &str) -> Result<Option<PathBuf>> {
    if !given.is_empty() {
        let dir = docs_root(&at.repo_dir, at.docs_path.as_deref()).join(given);
        ensure!(
            !events_of(&dir, "")?.is_empty(),
            "`{}` has no events to read; `run_dir` must name one run's directory, such as one in `.agents/runs`",
            dir.display()
        );
        return Ok(Some(dir));
    }
    let is_work = |dir: &PathBuf| {
        let checkpoint = read_text(&dir.join("checkpoint.json"), 64 * MIB).unwrap_or_default();
        let checkpoint: Value = json::from_str(&checkpoint).unwrap_or_default();
        *dir != at.run_dir && checkpoint["flow"] != "Dream" && checkpoint["run_id"] != "dry-run"
    };
    let runs = folders(at.run_dir.parent().unwrap_or(&at.run_dir)).filter(is_work);
    let dated = runs.filter_map(|dir| Some((dir.join(EVENTS).metadata().ok()?.modified().ok()?, dir)));
    Ok(dated.max().map(|(_, dir)| dir))
}

#[node]
pub(super) fn digest_run(at: &Paths, dir: &Path) -> Result<Digest> {
    let dir = at.absolute(dir);
    let mut events = events_of(&dir, "")?;
    events.sort_by_key(|event| event.ts);
    let (Some(first), Some(last)) = (events.first(), events.last()) else {
        bail!("`{}` has no events to read; name another run with --param run_dir=DIR", dir.display());
    };

    let entered = || events.iter().filter(|event| event.phase == Phase::Enter);
    let visits = tally(entered().filter(|event| event.is_state()).map(|event| event.node.clone()));
    let mut loops: Vec<_> = visits
        .into_iter()
        .filter(|(_, visits)| *visits > 1)
        .map(|(step, visits)| Loop { step, visits })
        .collect();
    loops.sort_by_key(|it| Reverse(it.visits));
    loops.truncate(LOOPS);

    let path = entered().filter(|event| event.is_state() || event.prompt.is_some());
    let prompt_of = |turn: PathBuf| Some(turn.file_name()?.to_str()?.splitn(3, '-').nth(2)?.to_owned());
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    Ok(Digest {
        run_id: format!("{name}@{:.0}", first.ts),
        total_node_visits: entered().count(),
        wall_time_seconds: last.ts.duration_since(first.ts).as_secs(),
        turns: tally(folders(&dir.join("turns")).filter_map(prompt_of)),
        loops,
        slow_nodes: slowest(&events),
        path_tail: tail(path.map(|event| &event.node)),
        stops: tail(events.iter().filter_map(|event| event.error.as_ref())),
    })
}

/// The nodes and turns that took longest, over all their visits.
fn slowest(events: &[Event]) -> Vec<Slow> {
    let (mut began, mut spent) = (BTreeMap::new(), BTreeMap::<&String, i64>::new());
    for event in events {
        if event.phase == Phase::Enter && event.is_work() {
            began.insert(&event.node, event.ts);
        } else if event.phase == Phase::Done
            && let Some(start) = began.remove(&event.node)
        {
            *spent.entry(&event.node).or_default() += event.ts.duration_since(start).as_secs();
        }
    }
    let mut slow: Vec<_> =
        spent.into_iter().map(|(step, seconds)| Slow { step: step.clone(), seconds }).collect();
    slow.sort_by_key(|it| Reverse(it.seconds));
    slow.into_iter().filter(|it| it.seconds > 0).take(SLOWEST).collect()
}

/// The readable events of a flow and of its sub-flows, each named from `scope`.
fn events_of(dir: &Path, scope: &str) -> Result<Vec<Event>> {
    let (log, mut events) = (dir.join(EVENTS), Vec::new());
    if !log.is_file() {
        return Ok(events);
    }
    for line in BufReader::new(fs_err::File::open(log)?).split(b'\n') {
        if let Ok(event) = serde_json::from_slice::<Event>(&line?) {
            events.push(Event { node: format!("{scope}{}", event.node), ..event });
        }
    }
    for call in folders(dir) {
        let name = call.file_name().unwrap_or_default().to_string_lossy();
        events.extend(events_of(&call.join("_flow"), &format!("{scope}{name}/"))?);
    }
    Ok(events)
}

/// The folders in `dir`, without links; none if it cannot be listed.
fn folders(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path())
}

fn tally(names: impl Iterator<Item = String>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for name in names {
        *counts.entry(name).or_default() += 1;
    }
    counts
}

fn tail<'a>(all: impl DoubleEndedIterator<Item = &'a String>) -> Vec<String> {
    let mut last: Vec<_> = all.rev().take(TAIL).cloned().collect();
    last.reverse();
    last
}
