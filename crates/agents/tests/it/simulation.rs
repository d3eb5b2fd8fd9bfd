//! A queue of turns through a seeded week of caps, outages, hangs, garbage and crashes.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use jiff::Timestamp;
use workhorse_agents::{Agents, Class, Clock, Launcher, Outcome, Request, Settings, Watch};
use workhorse_engine::agent::{Agent, Usage};

use crate::recorder::TestRecorder;
use crate::virtual_time::{START, VirtualClock, at_once, failed, launcher, said};

const TURNS: usize = 400;
const WEEK: Duration = Duration::from_hours(7 * 24);
const PRICE: u64 = 100;

/// The providers, and what they have seen. It panics when the retry loop breaks a promise.
struct World {
    rng: Rng,
    clock: Rc<VirtualClock>,
    outage_ends: Timestamp,
    caps_end: BTreeMap<&'static str, Timestamp>,
    /// Each conversation's CLI, and the task whose words it holds.
    conversations: Vec<(&'static str, Option<String>)>,
    answered: BTreeSet<String>,
    billed: u64,
    met: BTreeSet<&'static str>,
}

impl World {
    fn launch(&mut self, cli: &'static str, request: &Request, watch: &dyn Watch) -> Result<Outcome> {
        let task = &request.task.brief;
        assert!(!self.answered.contains(task), "paid again for {task}");
        if let Some(refusal) = self.refusal(cli) {
            self.met.insert(refusal.name());
            return Ok(failed(refusal));
        }
        let id = match request.session {
            Some(_) if self.one_in(15) => return Ok(failed(Class::LostSession)),
            Some(session) => session.id.parse().unwrap(),
            None => self.conversations.len(),
        };
        self.conversations.extend((id == self.conversations.len()).then_some((cli, None)));
        assert_eq!(self.conversations[id].0, cli, "continued another CLI's conversation");
        // A crash here loses the prompt.
        watch.session(&id.to_string())?;

        let outcome = if request.compacting {
            self.conversations[id].1 = None;
            said("")
        } else {
            if request.prompt.contains(task) {
                self.conversations[id].1 = Some(task.clone());
            }
            assert_eq!(self.conversations[id].1.as_ref(), Some(task), "was not told its task");
            self.work(request)
        };
        self.met.insert(outcome.reply.as_ref().map_or_else(|failure| failure.class.name(), |_| "ok"));
        self.billed += PRICE;
        let usage = Usage { input_tokens: Some(PRICE), ..Usage::default() };
        let outcome = Outcome { session: Some(id.to_string()), usage, acted: true, ..outcome };
        if outcome.reply.is_ok() {
            watch.replied(Some(&outcome))?;
        }
        Ok(outcome)
    }

    fn refusal(&mut self, cli: &'static str) -> Option<Class> {
        let now = self.clock.now();
        let capped = self.caps_end.get(cli).is_some_and(|end| *end > now);
        if now >= self.outage_ends && self.one_in(200) {
            self.outage_ends = now + self.minutes(1..8 * 60);
        } else if !capped && self.one_in(100) {
            let end = now + self.minutes(30..30 * 60);
            self.caps_end.insert(cli, end);
        }
        let cap_end = self.caps_end.get(cli).copied().filter(|end| *end > now);
        match cap_end {
            _ if now < self.outage_ends => Some(Class::Transient),
            Some(end) => Some(Class::Cap((cli == "claude").then_some(end))),
            None => self.one_in(100).then_some(Class::NoStart { installed: false }),
        }
    }

    fn work(&mut self, request: &Request) -> Outcome {
        let (outcome, time) = match self.rng.u32(..100) {
            0..4 => (failed(Class::Silent), request.silence),
            4..5 => (failed(Class::Overtime), request.wall),
            5..8 => (failed(Class::Overflow), self.minutes(10..60)),
            8..14 => (failed(Class::Transient), self.minutes(1..20)),
            14..30 => {
                (said(["", "Done!", "{\"stat", "{\"status\": 1}"][self.rng.usize(..4)]), self.minutes(1..20))
            }
            _ => {
                self.answered.insert(request.task.brief.clone());
                (said(&format!("{{\"status\": \"{}\"}}", request.task.brief)), self.minutes(5..40))
            }
        };
        self.clock.pass(time);
        outcome
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    fn minutes(&mut self, range: std::ops::Range<u64>) -> Duration {
        Duration::from_mins(self.rng.u64(range))
    }
}

/// A new process: it remembers nothing but what the recorder has saved.
fn start(world: &Rc<RefCell<World>>, with_fallback: bool) -> Agents {
    let cli = |name| -> Box<dyn Launcher> {
        let world = world.clone();
        launcher(name, move |request, watch| world.borrow_mut().launch(name, request, watch))
    };
    let fallbacks = with_fallback.then(|| cli("codex")).into_iter().collect();
    Agents::with_parts(Settings::new(""), cli("claude"), fallbacks, world.borrow().clock.clone())
}

fn simulate(seed: u64) {
    let world = Rc::new(RefCell::new(World {
        rng: Rng::with_seed(seed),
        clock: VirtualClock::new(),
        outage_ends: START,
        caps_end: BTreeMap::new(),
        conversations: Vec::new(),
        answered: BTreeSet::new(),
        billed: 0,
        met: BTreeSet::new(),
    }));
    let (recorder, with_fallback) = (TestRecorder::default(), seed.is_multiple_of(2));
    let (mut agents, mut rng, mut crashes) = (start(&world, with_fallback), Rng::with_seed(!seed), 0);
    let mut chain = None;
    for turn in 0..TURNS {
        let mut task = recorder.task();
        (task.brief, task.session) = (format!("Story {turn}."), chain.filter(|_| rng.bool()));
        let reply = loop {
            recorder.dies_after.set(recorder.dies_after.get().or_else(|| Some(rng.u32(..40))));
            match at_once(agents.answer(&task, &recorder)) {
                Ok(reply) => break reply,
                Err(error) => assert_eq!(error.to_string(), "crashed", "seed {seed} needed an operator"),
            }
            (agents, crashes) = (start(&world, with_fallback), crashes + 1);
        };
        assert_eq!(reply["status"], task.brief);
        chain = recorder.closed.borrow_mut().last_mut().unwrap().session.take();
        recorder.progress.take();
    }

    let world = world.borrow();
    let counted: u64 = recorder.closed.borrow().iter().filter_map(|spent| spent.usage.input_tokens).sum();
    assert_eq!(counted, world.billed, "seed {seed}");
    assert!(world.clock.elapsed() > WEEK && crashes > 20, "seed {seed} was too easy");
    assert_eq!(
        Vec::from_iter(world.met.clone()),
        ["cap", "ok", "overflow", "timeout", "transient"],
        "seed {seed}"
    );
}

#[test]
fn the_queue_finishes_with_every_reply_paid_for_once() {
    (0..6).for_each(simulate);
}
