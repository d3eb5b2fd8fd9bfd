//! What the run is doing right now, as the footer of a terminal shows it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use workhorse_engine::Labels;
use workhorse_engine::agent::Usage;
use workhorse_engine::event::{CallKind, Event, TurnEvent, Wait, is_below};
use workhorse_runs::words::{self, clock, cost, in_lane, joined, span, stage};

use super::screen;

const REFRESH: Duration = Duration::from_millis(250);
const MOST_LANES: usize = 12;

static BOARD: LazyLock<Mutex<Board>> = LazyLock::new(Mutex::default);

/// A static, since log lines come from any thread and have no other way here.
pub(super) fn board() -> MutexGuard<'static, Board> {
    BOARD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Tells whether the footer shows it.
pub(crate) fn set_activity(line: &str) -> bool {
    let mut board = board();
    board.log(line);
    board.shown_since.is_some()
}

/// Draws the board until [`hide`].
pub(super) fn show() {
    board().shown_since = Some(Instant::now());
    let draw = || {
        loop {
            std::thread::sleep(REFRESH);
            let board = board();
            let Some(since) = board.shown_since else { break };
            screen::set_footer(&board.lines(since));
        }
    };
    // Without the thread there is merely no footer.
    let _ = std::thread::Builder::new().name("footer".into()).spawn(draw);
}

pub(super) fn hide() {
    board().shown_since = None;
    screen::set_footer(&[]);
}

#[derive(Default)]
pub(super) struct Board {
    lanes: BTreeMap<String, Lane>,
    logged: Option<Logged>,
    used: Usage,
    shown_since: Option<Instant>,
}

/// An activity that a node logged. It does not say which, so it lasts while any that was running still is.
struct Logged {
    activity: String,
    scopes: BTreeSet<String>,
}

/// One flow in progress.
#[derive(Default)]
struct Lane {
    state: String,
    labels: Labels,
    /// The node or turn in flight, and since when.
    call: Option<(String, Instant)>,
    is_in_node: bool,
    /// The turn's last action, or what the flow waits for.
    detail: String,
    /// What the state has said that it does.
    activity: Option<String>,
}

impl Board {
    /// The name of the node or turn that a flow has in flight, and since when.
    pub(super) fn call(&self, scope: &str) -> Option<(String, Instant)> {
        self.lanes.get(scope)?.call.clone()
    }

    fn lane(&mut self, scope: &str) -> &mut Lane {
        self.lanes.entry(scope.to_owned()).or_default()
    }

    fn log(&mut self, activity: &str) {
        let scopes = self.lanes.iter().filter(|(_, lane)| lane.is_in_node).map(|(scope, _)| scope.clone());
        self.logged = Some(Logged { activity: activity.to_owned(), scopes: scopes.collect() });
    }

    pub(super) fn apply(&mut self, scope: &str, event: &Event) {
        if matches!(event, Event::State { .. } | Event::Ended(CallKind::Node, ..) | Event::Left) {
            self.logged.take_if(|logged| {
                logged.scopes.remove(scope);
                logged.scopes.is_empty()
            });
        }
        match event {
            Event::State { state, labels, .. } => {
                *self.lane(scope) = Lane { state: state.clone(), labels: labels.clone(), ..Lane::default() };
            }
            Event::Began(kind @ (CallKind::Node | CallKind::Turn), name) => {
                let lane = self.lane(scope);
                (lane.call, lane.is_in_node) =
                    (Some((name.clone(), Instant::now())), *kind == CallKind::Node);
            }
            Event::Ended(CallKind::Node | CallKind::Turn, ..) => {
                let lane = self.lane(scope);
                (lane.call, lane.is_in_node, lane.detail) = (None, false, String::new());
            }
            Event::Turn(TurnEvent::Action(action)) => action.clone_into(&mut self.lane(scope).detail),
            Event::Waiting(wait) | Event::Turn(TurnEvent::Waiting(wait)) => {
                self.lane(scope).detail = waiting(wait);
            }
            Event::WaitOver | Event::Turn(TurnEvent::WaitOver) => self.lane(scope).detail.clear(),
            Event::Activity(line) => self.lane(scope).activity = Some(line.clone()),
            Event::Left => drop(self.lanes.remove(scope)),
            Event::Used(used) => self.used = *used,
            _ => {}
        }
    }

    fn lines(&self, since: Instant) -> Vec<String> {
        let is_innermost = |scope: &str| !self.lanes.keys().any(|other| is_below(other, scope));
        // A flow can work beside its own lanes.
        let at_work = self.lanes.iter().filter(|(scope, lane)| lane.call.is_some() || is_innermost(scope));
        let mut lines: Vec<String> = at_work.map(|(scope, lane)| lane.line(scope)).collect();
        if lines.len() > MOST_LANES {
            let more = format!("  and {} more", lines.len() - MOST_LANES);
            lines.splice(MOST_LANES.., [more]);
        }
        // The flow that starts the lanes knows how far they have come together.
        let starter = self.lanes.keys().find_map(|scope| self.lanes.get(in_lane(scope)?.0));
        let whole = starter.and_then(|starter| work(&starter.labels));
        let so_far = cost(&self.used).map(|cost| format!("{cost} so far"));
        let elapsed = format!("  running for {}", span(since.elapsed()));
        let logged = self.logged.as_ref().map(|logged| logged.activity.clone());
        let activity = logged.or_else(|| self.lanes.values().rev().find_map(|lane| lane.activity.clone()));
        lines.push(joined([Some(elapsed), whole, so_far, activity], " · "));
        lines
    }
}

impl Lane {
    fn line(&self, scope: &str) -> String {
        let call = self.call.as_ref().map(|(name, since)| format!("{name} {}", span(since.elapsed())));
        let (work, stage) = place(scope, &self.state, &self.labels);
        let parts = [work, Some(stage), call, Some(self.detail.clone())];
        format!("▸ {}", joined(parts, " · "))
    }
}

/// What a flow works on, and its stage. A lane's stage is given from the lane down, and its work without the
/// progress that it was started at.
pub(super) fn place(scope: &str, state: &str, labels: &Labels) -> (Option<String>, String) {
    match in_lane(scope) {
        Some((_, key, below)) => {
            (Some(labels.get("work_id").map_or(key, String::as_str).into()), stage(below, state))
        }
        None => (work(labels), stage(scope, state)),
    }
}

fn work(labels: &Labels) -> Option<String> {
    words::work(labels.get("work_id"), labels.get("progress"))
}

pub(super) fn waiting(wait: &Wait) -> String {
    match wait {
        Wait::Operator { .. } => "waiting for your answer".into(),
        Wait::Budget { .. } => "at its budget; waiting for your answer".into(),
        Wait::Reply(_) => "waiting for your reply".into(),
        Wait::Cap(until) => format!("at a usage cap; trying again {}", clock(*until)),
        Wait::Retry(until) | Wait::Reframe(until) => format!("trying again {}", clock(*until)),
        Wait::Timer(until) => format!("waiting until {}", clock(*until)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state(name: &str) -> Event {
        Event::State { flow: "", state: name.into(), seq: 0, labels: Labels::new(), because: None }
    }

    fn shows(board: &Board, text: &str) -> bool {
        board.lines(Instant::now()).concat().contains(text)
    }

    #[test]
    fn a_states_activity_ends_with_that_state() {
        let mut board = Board::default();
        board.apply("", &state("poll"));
        board.apply("", &Event::Activity("waiting for CI".into()));
        board.apply("/sub", &state("start"));
        board.apply("/sub", &Event::Left);
        assert!(shows(&board, "waiting for CI"));
        board.apply("", &state("merge"));
        assert!(!shows(&board, "waiting for CI"));
    }

    #[test]
    fn a_nodes_activity_ends_with_that_node_whatever_other_lanes_do() {
        let mut board = Board::default();
        board.apply("/lane@a", &Event::Began(CallKind::Node, "run_gates".into()));
        board.apply("/lane@b", &Event::Began(CallKind::Turn, "plan".into()));
        board.log("running `make test`");
        board.apply("/lane@c", &state("start"));
        assert!(shows(&board, "make test"));
        board.apply("/lane@a", &Event::Ended(CallKind::Node, "run_gates".into(), None));
        assert!(!shows(&board, "make test"));
    }

    #[test]
    fn each_lane_has_one_line_and_their_progress_is_shown_once() {
        let mut board = Board::default();
        let mut enter = |scope: &str, state: &str, work: &str, progress: &str| {
            let labels = [("work_id", work.to_owned()), ("progress", progress.to_owned())].into();
            board
                .apply(scope, &Event::State { flow: "", state: state.into(), seq: 0, labels, because: None });
        };
        enter("/lanes", "wait", "cart", "2/5");
        enter("/lanes/lane@add", "build", "add", "0/5");
        enter("/lanes/lane@add/build/dev", "plan", "add", "0/5");
        enter("/lanes/lane@pay/join", "gate", "pay", "1/5");
        let wait = Wait::Operator { path: "context.md".into(), question: String::new() };
        board.apply("/lanes/lane@pay/join", &Event::Waiting(wait));

        let lines = board.lines(Instant::now());
        assert_eq!(lines[..2], ["▸ add · build/dev/plan", "▸ pay · join/gate · waiting for your answer"]);
        assert!(lines.len() == 3 && lines[2].ends_with("cart (2/5)"), "{lines:?}");
    }
}
