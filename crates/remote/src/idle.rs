//! Telling when a run does nothing but wait, so that its worker can be let go.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use workhorse_engine::event::{CallKind, Event, TurnEvent, Wait};

/// A shorter wait is not worth a move to another worker.
const WORTH_LEAVING: SignedDuration = SignedDuration::from_mins(1);

/// What each flow of a run is at, by scope.
#[derive(Default)]
pub struct IdleDetector {
    in_call: BTreeSet<String>,
    waits: BTreeMap<String, Wait>,
    /// Whether anything has happened since the last look, which may have woken a flow that has yet to say so.
    has_news: bool,
}

/// What a run waits for.
#[derive(Debug, Default, PartialEq)]
pub struct Idle {
    /// The open question in each file.
    pub gates: BTreeMap<PathBuf, String>,
    /// The first time at which something goes on unasked.
    pub until: Option<Timestamp>,
}

impl IdleDetector {
    /// Takes in one of the run's events.
    pub fn note(&mut self, scope: &str, event: &Event) {
        self.has_news = true;
        match event {
            Event::Began(CallKind::Node | CallKind::Turn, _) => drop(self.in_call.insert(scope.into())),
            Event::Ended(..) => {
                self.in_call.remove(scope);
                self.waits.remove(scope);
            }
            Event::Waiting(wait) | Event::Turn(TurnEvent::Waiting(wait)) => {
                self.waits.insert(scope.into(), wait.clone());
            }
            Event::WaitOver | Event::Turn(TurnEvent::WaitOver) => drop(self.waits.remove(scope)),
            _ => {}
        }
    }

    /// What the run waits for, if that is all that it does and will be for a while.
    pub fn idle(&mut self) -> Option<Idle> {
        let is_at_work = self.in_call.iter().any(|scope| !self.waits.contains_key(scope));
        if std::mem::take(&mut self.has_news) || is_at_work || self.waits.is_empty() {
            return None;
        }
        let mut idle = Idle::default();
        for wait in self.waits.values() {
            let (gate, time) = match wait {
                Wait::Operator { path, question } => (Some((path, question)), None),
                Wait::Budget { path, question, until, .. } => (Some((path, question)), *until),
                Wait::Cap(time) | Wait::Retry(time) | Wait::Reframe(time) | Wait::Timer(time) => {
                    (None, Some(*time))
                }
                // Its reply is written on this machine.
                Wait::Reply(_) => return None,
            };
            idle.gates.extend(gate.map(|(path, question)| (path.clone(), question.clone())));
            idle.until = idle.until.into_iter().chain(time).min();
        }
        idle.until.is_none_or(|until| Timestamp::now().duration_until(until) > WORTH_LEAVING).then_some(idle)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(events: &[(&str, Event)]) -> Option<Idle> {
        let mut detector = IdleDetector::default();
        for (scope, event) in events {
            detector.note(scope, event);
        }
        assert_eq!(detector.idle(), None, "the first look follows too closely");
        detector.idle()
    }

    #[test]
    fn a_run_is_left_only_when_every_flow_waits_long() {
        let gate = ("/a", Event::Waiting(Wait::Operator { path: "a.md".into(), question: "Why?".into() }));
        let turn = ("/b", Event::Began(CallKind::Turn, "plan".into()));
        let capped = |time| ("/b", Event::Turn(TurnEvent::Waiting(Wait::Cap(time))));

        assert_eq!(after(&[gate.clone(), turn.clone()]), None);
        assert_eq!(after(&[gate.clone(), turn.clone(), capped(Timestamp::now())]), None);
        assert_eq!(after(&[gate.clone(), ("/a", Event::WaitOver)]), None);
        let both = Idle { gates: [("a.md".into(), "Why?".into())].into(), until: Some(Timestamp::MAX) };
        assert_eq!(after(&[gate, turn, capped(Timestamp::MAX)]), Some(both));
    }
}
