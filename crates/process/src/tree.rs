//! Finding and ending a process with all its descendants.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant, SystemTime};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde::{Deserialize, Serialize};

use crate::os::{self, Process};

/// How long a process has between SIGTERM and SIGKILL.
pub const GRACE: Duration = Duration::from_secs(5);
/// A process stuck in the kernel survives SIGKILL; it is given up on after this long.
const KILL_PATIENCE: Duration = Duration::from_secs(5);

/// Names a process tree in a way that can be stored: a pid that has since passed to another
/// process is recognised by its start time and left alone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pid: Option<u32>,
    started: Option<String>,
    marker: Marker,
    /// The process is our own unreaped child, so the pid is certainly its own. It started after this time.
    #[serde(skip)]
    held: Option<SystemTime>,
}

impl Identity {
    /// The processes that have `name=unique_value` in their environment, and their descendants.
    pub fn marked(name: &str, unique_value: &str) -> Self {
        Self { pid: None, started: None, marker: Marker::new(name, unique_value), held: None }
    }

    /// The first process's id, if known.
    pub fn pid(&self) -> Option<u32> {
        self.pid
    }

    /// Whether any process of the tree is running.
    pub fn is_running(&self) -> bool {
        !Search::new(std::slice::from_ref(self)).running().is_empty()
    }

    /// Ends the tree: SIGTERM, then SIGKILL after five seconds. Returns how many processes it found.
    pub fn end(&self) -> usize {
        let found = end(std::slice::from_ref(self), GRACE);
        crate::child::forget(self);
        found
    }

    pub(crate) fn held(pid: u32, marker: Marker, launch: SystemTime) -> Self {
        Self { pid: Some(pid), started: None, marker, held: Some(launch) }
    }

    pub(crate) fn storable(&self) -> Self {
        Self { started: self.pid.and_then(os::started), held: None, ..self.clone() }
    }

    fn is_root(&self, process: &Process) -> bool {
        self.pid == Some(process.pid)
            && (self.held.is_some() || self.started.as_ref() == Some(&process.started))
    }
}

/// A variable that a whole tree inherits.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Marker {
    pub(crate) name: String,
    pub(crate) value: String,
}

impl Marker {
    pub(crate) fn new(name: &str, value: &str) -> Self {
        Self { name: name.to_owned(), value: value.to_owned() }
    }

    /// The unique part is in the name, so a tree within a tree keeps the outer marker too.
    pub(crate) fn fresh() -> Self {
        Self::new(&format!("WORKHORSE_TREE_{:016X}", RandomState::new().hash_one(std::process::id())), "1")
    }
}

/// Ends the trees and returns how many processes were signalled.
pub(crate) fn end(trees: &[Identity], grace: Duration) -> usize {
    let began = Instant::now();
    let mut search = Search::new(trees);
    let mut signalled = HashSet::new();
    let mut pause = Duration::from_millis(2);
    let mut killed_since = None;
    loop {
        let running = search.running();
        if running.is_empty() || killed_since.is_some_and(|at: Instant| at.elapsed() > KILL_PATIENCE) {
            break;
        }
        let kill = began.elapsed() >= grace;
        if kill {
            killed_since.get_or_insert_with(Instant::now);
        }
        for pid in running {
            // Failure means that the process has just gone, or is not ours to signal.
            let first_time = signalled.insert(pid);
            if kill {
                let _ = kill_process(pid, Signal::KILL);
            } else if first_time {
                let _ = kill_process(pid, Signal::TERM);
                let _ = kill_process(pid, Signal::CONT);
            }
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(100));
    }
    if search.blind {
        for group in trees.iter().filter(|tree| tree.held.is_some()).filter_map(|tree| to_pid(tree.pid?)) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
    signalled.len()
}

/// Remembers the members it has seen, since ending a parent hides where its children came from.
struct Search<'a> {
    trees: &'a [Identity],
    markers: Vec<String>,
    seen: HashSet<(u32, String)>,
    /// The process table could not be read.
    blind: bool,
}

impl<'a> Search<'a> {
    fn new(trees: &'a [Identity]) -> Self {
        let markers = trees.iter().map(|tree| format!("{}={}", tree.marker.name, tree.marker.value));
        Self { trees, markers: markers.collect(), seen: HashSet::new(), blind: false }
    }

    fn running(&mut self) -> Vec<Pid> {
        if self.trees.is_empty() {
            return Vec::new();
        }
        // A descendant is younger than its root. If a root is missing, the clock cannot be trusted to tell.
        let mut table = os::processes(&self.markers, self.trees.iter().map(|tree| tree.held).min().flatten());
        let is_missing = |tree: &Identity| tree.held.is_some() && !table.iter().any(|it| tree.is_root(it));
        if self.trees.iter().any(is_missing) {
            table = os::processes(&self.markers, None);
        }
        self.blind = table.is_empty();
        let (mut members, mut others): (Vec<_>, Vec<_>) = without_ourselves(table).partition(|process| {
            process.marked
                || self.trees.iter().any(|tree| tree.is_root(process))
                || self.seen.contains(&(process.pid, process.started.clone()))
        });
        // A root leads a session, and a group cannot span sessions, so a member's group holds no stranger.
        let mut next = 0;
        while let Some(&Process { pid, group, .. }) = members.get(next) {
            members.extend(others.extract_if(.., |other| other.parent == pid || other.group == group));
            next += 1;
        }
        self.seen.extend(members.iter().map(|process| (process.pid, process.started.clone())));
        members.iter().filter(|process| !process.zombie).filter_map(|process| to_pid(process.pid)).collect()
    }
}

/// A resume started from an agent's shell inherits that agent's marker, and must not end itself.
fn without_ourselves(table: Vec<Process>) -> impl Iterator<Item = Process> {
    let mut spared = HashSet::new();
    let mut pid = std::process::id();
    while let Some(process) = table.iter().find(|process| process.pid == pid)
        && spared.insert(pid)
    {
        pid = process.parent;
    }
    let our_group = rustix::process::getpgrp().as_raw_pid().unsigned_abs();
    table.into_iter().filter(move |process| process.group != our_group && !spared.contains(&process.pid))
}

fn to_pid(pid: u32) -> Option<Pid> {
    Pid::from_raw(pid.try_into().ok()?)
}
