//! Each kind of retry, on a virtual clock.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;
use workhorse_agents::{Agents, Class, Clock, Launcher, Outcome, Settings};
use workhorse_engine::agent::{Agent, Session, Task, Usage};

use crate::recorder::{BRIEF, GOOD, TestRecorder};
use crate::virtual_time::{START, VirtualClock, at_once, failed, launcher, said};

/// One launch, as the CLI saw it.
#[derive(Debug, Clone)]
struct Seen {
    cli: &'static str,
    second: u64,
    prompt: String,
    session: Option<String>,
    had_schema: bool,
}

struct Rig {
    clock: Rc<VirtualClock>,
    seen: Rc<RefCell<Vec<Seen>>>,
    recorder: TestRecorder,
    task: Task,
}

impl Rig {
    fn new() -> Self {
        let recorder = TestRecorder::default();
        Self { clock: VirtualClock::new(), seen: Rc::default(), task: recorder.task(), recorder }
    }

    /// A CLI whose launches end as `outcomes` say; the last repeats. Conversations are named after their launch.
    fn cli(&self, cli: &'static str, outcomes: impl Into<Vec<Outcome>>) -> Box<dyn Launcher> {
        let (clock, seen, outcomes) = (self.clock.clone(), self.seen.clone(), outcomes.into());
        launcher(cli, move |request, _| {
            let mut seen = seen.borrow_mut();
            let mut outcome =
                outcomes[seen.iter().filter(|s| s.cli == cli).count().min(outcomes.len() - 1)].clone();
            let session = request.session.map(|session| session.id.clone());
            outcome.session = session.clone().or(Some(format!("s{}", seen.len())));
            let (second, had_schema) = (clock.elapsed().as_secs(), request.schema.is_some());
            seen.push(Seen { cli, second, prompt: request.prompt.into(), session, had_schema });
            Ok(outcome)
        })
    }

    fn agents(&self, first: Box<dyn Launcher>, fallbacks: Vec<Box<dyn Launcher>>) -> Agents {
        Agents::with_parts(Settings::new(""), first, fallbacks, self.clock.clone())
    }

    fn answer(&self, outcomes: impl Into<Vec<Outcome>>) -> Result<Value> {
        at_once(self.agents(self.cli("claude", outcomes), Vec::new()).answer(&self.task, &self.recorder))
    }

    fn each<T>(&self, part: impl Fn(&Seen) -> T) -> Vec<T> {
        self.seen.borrow().iter().map(part).collect()
    }

    fn sessions(&self) -> Vec<String> {
        self.each(|seen| seen.session.clone().unwrap_or_else(|| "new".into()))
    }
}

fn midway(class: Class) -> Outcome {
    Outcome { acted: true, ..failed(class) }
}

fn cap_for(hours: u64) -> Outcome {
    failed(Class::Cap(Some(START + Duration::from_hours(hours))))
}

#[test]
fn an_outage_of_twenty_hours_is_outlasted_with_the_same_prompt() {
    let rig = Rig::new();
    rig.answer([vec![failed(Class::Transient); 46], vec![said(GOOD)]].concat()).unwrap();
    assert_eq!(rig.each(|seen| seen.second)[..4], [0, 15, 45, 105]);
    assert!(rig.clock.elapsed() > Duration::from_hours(20));
    assert!(
        rig.each(|seen| seen.prompt == rig.task.prompt() && seen.session.is_none()).iter().all(|same| *same)
    );
}

#[test]
fn spent_retries_stop_the_run_and_a_resume_renews_them() {
    let rig = Rig::new();
    for resumes in 1..=2 {
        let error = rig.answer([failed(Class::Transient)]).unwrap_err().to_string();
        assert!(error.contains("after 60 retries over 27h 1m 45s"), "{error}");
        assert_eq!(rig.seen.borrow().len(), 61 * resumes);
    }
}

#[test]
fn a_crash_does_not_renew_the_retries() {
    let rig = Rig::new();
    rig.recorder.dies_after.set(Some(59));
    assert_eq!(rig.answer([failed(Class::Transient)]).unwrap_err().to_string(), "crashed");
    rig.answer([failed(Class::Transient)]).unwrap_err();
    assert_eq!(rig.seen.borrow().len(), 61);
}

#[test]
fn work_that_an_outage_interrupted_is_continued_and_not_restated() {
    let rig = Rig::new();
    rig.answer([midway(Class::Transient), failed(Class::Transient), said(GOOD)]).unwrap();
    assert_eq!(rig.sessions(), ["new", "s0", "s0"]);
    assert_eq!(rig.each(|seen| seen.prompt.contains(BRIEF)), [true, false, false]);
}

#[test]
fn a_cap_is_slept_through_with_probes_and_spends_no_retry() {
    let rig = Rig::new();
    rig.answer([cap_for(5), cap_for(5), cap_for(5), cap_for(0), failed(Class::Cap(None)), said(GOOD)])
        .unwrap();
    assert_eq!(rig.each(|seen| seen.second), [0, 7200, 14_400, 18_120, 18_240, 18_840]);
    assert_eq!(rig.recorder.recoveries(), ["cap_wait"; 5]);
}

#[test]
fn a_cap_that_never_lifts_stops_the_run_after_eight_days() {
    let rig = Rig::new();
    assert!(rig.answer([cap_for(24 * 365)]).unwrap_err().to_string().contains("another CLI"));
    assert_eq!(rig.clock.elapsed().as_secs(), 691_320);
}

#[test]
fn no_wait_passes_the_deadline() {
    let mut rig = Rig::new();
    rig.task.deadline = Some(START + Duration::from_mins(20));
    assert!(rig.answer([cap_for(1)]).unwrap_err().to_string().contains("WORKHORSE_MAX_RUNTIME_S"));
    assert_eq!(Some(rig.clock.now()), rig.task.deadline);
}

#[test]
fn a_cap_that_one_turn_meets_holds_another_until_the_reset() {
    let rig = Rig::new();
    let agents = rig.agents(rig.cli("claude", [cap_for(1), said(GOOD)]), Vec::new());
    // Its deadline takes the first turn out of the way while the cap still holds.
    let mut first = rig.recorder.task();
    first.deadline = Some(START + Duration::from_mins(1));
    at_once(agents.answer(&first, &rig.recorder)).unwrap_err();
    at_once(agents.answer(&rig.task, &TestRecorder::default())).unwrap();
    assert_eq!(rig.each(|seen| seen.second), [0, 3720]);
}

#[test]
fn a_fallback_takes_over_at_a_cap_and_hands_back_after_the_reset() {
    let rig = Rig::new();
    let claude = rig.cli("claude", [Outcome { acted: true, ..cap_for(1) }, said(GOOD)]);
    let agents = rig.agents(claude, vec![rig.cli("codex", [said(GOOD)])]);
    for _turn in 0..3 {
        at_once(agents.answer(&rig.task, &rig.recorder)).unwrap();
        rig.recorder.progress.take();
        rig.clock.pass(Duration::from_mins(40));
    }
    assert_eq!(
        rig.each(|seen| (seen.cli, seen.second)),
        [("claude", 0), ("codex", 0), ("codex", 2400), ("claude", 4800)]
    );
    let taken_over = &rig.seen.borrow()[1];
    assert!(taken_over.session.is_none() && taken_over.prompt.contains(BRIEF));
    assert!(taken_over.prompt.contains("An earlier attempt"));
}

#[test]
fn when_all_are_capped_the_first_to_reset_is_waited_for() {
    let rig = Rig::new();
    let agents =
        rig.agents(rig.cli("claude", [cap_for(30)]), vec![rig.cli("codex", [cap_for(1), said(GOOD)])]);
    at_once(agents.answer(&rig.task, &rig.recorder)).unwrap();
    assert_eq!(rig.each(|seen| (seen.cli, seen.second)), [("claude", 0), ("codex", 0), ("codex", 3720)]);
}

#[test]
fn a_bad_reply_is_corrected_in_its_conversation_and_then_reframed_whole() {
    let rig = Rig::new();
    assert!(rig.answer([said("{}")]).unwrap_err().to_string().contains("it has no `status`"));
    assert_eq!(rig.sessions(), ["new", "s0", "s0", "new", "s3", "s3", "new", "s6", "s6", "new", "s9", "s9"]);
    for (launch, seen) in rig.seen.borrow().iter().enumerate() {
        assert_eq!(seen.prompt.contains(BRIEF), seen.session.is_none());
        assert_eq!(seen.prompt.contains("it has no `status`"), seen.session.is_some());
        assert_eq!((seen.second, seen.had_schema), ([0, 10, 30, 60][launch / 3], launch == 0));
    }
}

#[test]
fn a_turn_sets_its_own_counts() {
    let mut rig = Rig::new();
    (rig.task.options.retries, rig.task.options.reframes) = (Some(0), Some(1));
    rig.answer([said("")]).unwrap_err();
    assert_eq!(rig.recorder.recoveries(), ["reframe", "exhausted"]);
}

#[test]
fn an_overflow_is_compacted_twice_and_then_reframed() {
    let rig = Rig::new();
    let overflow = || midway(Class::Overflow);
    rig.answer([overflow(), said(""), overflow(), said(""), overflow(), said(GOOD)]).unwrap();
    assert_eq!(rig.sessions(), ["new", "s0", "s0", "s0", "s0", "new"]);
    assert_eq!(rig.each(|seen| seen.prompt == "/compact"), [false, true, false, true, false, false]);
    assert_eq!(rig.each(|seen| seen.prompt.contains(BRIEF)), [true, false, true, false, true, true]);

    let rig = Rig::new();
    at_once(
        rig.agents(rig.cli("codex", [overflow(), said(GOOD)]), Vec::new()).answer(&rig.task, &rig.recorder),
    )
    .unwrap();
    assert_eq!(rig.recorder.recoveries(), ["reframe"]);
}

#[test]
fn a_chain_continues_only_on_its_own_cli_and_a_lost_one_costs_nothing() {
    for (cli, sessions) in [("claude", vec!["old", "new"]), ("codex", vec!["new"])] {
        let mut rig = Rig::new();
        rig.task.session = Some(Session { cli: cli.into(), id: "old".into(), used: Usage::default() });
        rig.answer(&[failed(Class::LostSession), said(GOOD)][2 - sessions.len()..]).unwrap();
        assert_eq!(rig.sessions(), sessions);
        assert_eq!(rig.clock.elapsed(), Duration::ZERO);
    }
}

#[test]
fn what_no_retry_can_fix_stops_the_run() {
    for (class, launches, advice) in [
        (Class::Fatal, 1, "login"),
        (Class::Rejected, 4, "transcript"),
        (Class::Unknown, 4, "transcript"),
        (Class::Limit, 1, "max_budget_usd"),
        (Class::LostSession, 1, "login"),
        (Class::Overtime, 3, "AGENT_WALL_TIMEOUT_S"),
        (Class::NoStart { installed: false }, 6, "resume"),
        (Class::NoStart { installed: true }, 66, "60 retries"),
    ] {
        let rig = Rig::new();
        let error = rig.answer([failed(class)]).unwrap_err().to_string();
        assert!(error.contains("it went wrong") && error.contains(advice), "{error}");
        assert_eq!(rig.seen.borrow().len(), launches, "{class:?}");
    }
}

#[test]
fn a_conversation_that_keeps_failing_is_left_behind() {
    for (class, sessions) in
        [(Class::Rejected, ["old", "new", "new"]), (Class::Unknown, ["old", "old", "new"])]
    {
        let mut rig = Rig::new();
        rig.task.session = Some(Session { cli: "claude".into(), id: "old".into(), used: Usage::default() });
        rig.answer([midway(class), midway(class), said(GOOD)]).unwrap();
        assert_eq!(rig.sessions(), sessions);
        let last = &rig.each(|seen| seen.prompt.clone())[2];
        assert!(last.contains(BRIEF) && last.contains("An earlier attempt"), "{last}");
    }
}

#[test]
fn a_resume_after_rejections_starts_a_new_conversation() {
    let rig = Rig::new();
    rig.answer([midway(Class::Rejected)]).unwrap_err();
    rig.answer([said(GOOD)]).unwrap();
    assert_eq!(rig.sessions(), ["new"; 5]);
}
