//! The transition budget and the deadline. Both stop a run and lose nothing.

use std::time::Duration;

use workhorse_engine::prelude::*;
use workhorse_engine::run::{Ending, Paused, Run};

use crate::bench::{Bench, Three, registry, says};

#[flow]
#[derive(JsonSchema)]
struct Queue {
    rounds_per_item: u32,
}

#[flow(output = u32, transitions = 5, progress("item"))]
impl Queue {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(work { item: 0, round: 1 })
    }

    async fn work(&mut self, _: &mut Cx, item: u32, round: u32) -> Next<Self> {
        match item {
            50 => done(item),
            _ if round == self.rounds_per_item => goto!(work { item: item + 1, round: 1 }),
            _ => goto!(work { item, round: round + 1 }),
        }
    }
}

#[test]
fn progress_refills_the_transition_budget() {
    let mut bench = Bench::new();
    bench.params["rounds_per_item"] = 4.into();
    assert_eq!(bench.run::<Queue>(), "50");
}

#[test]
fn a_loop_spends_the_budget_and_the_next_process_gets_another() {
    let mut bench = Bench::new();
    bench.params["rounds_per_item"] = 1000.into();
    says(&bench.run::<Queue>(), &["stopped:", "5 transitions without progress", "`work`"]);
    assert_eq!(bench.position().params["round"], 7);
    bench.run::<Queue>();
    assert_eq!(bench.position().params["round"], 13);
}

#[test]
fn the_deadline_counts_from_the_first_start() {
    let bench = Bench::new();
    bench.stop_at::<Three>("a2");
    let age = jiff::Timestamp::now().duration_since(bench.position().started_at).unsigned_abs();
    let late = bench.run_with::<Three>(|run| run.limits.max_runtime = Some(age));
    says(&late, &["stopped:", "past its time limit"]);
    assert_eq!(bench.view("checkpoint.json")["params"]["from"], 2);
    assert_eq!(bench.run::<Three>(), "a1 a2 a3");
}

#[flow]
#[derive(JsonSchema)]
struct Waiting {}

#[flow(output = bool)]
impl Waiting {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(end, after = Gate::ask("GATE.md", "Go on?"))
    }

    async fn end(&mut self, _: &mut Cx) -> Next<Self> {
        done(true)
    }
}

#[test]
fn the_deadline_ends_a_wait() {
    let bench = Bench::new();
    let late = bench.run_with::<Waiting>(|run| run.limits.max_runtime = Some(Duration::from_millis(300)));
    says(&late, &["stopped:", "past its time limit"]);
}

#[tokio::test]
async fn a_pause_starts_no_further_state() {
    let bench = Bench::new();
    let run = Run::open(&registry::<Three>(), bench.options()).unwrap();
    run.pause_at_boundary();
    assert!(matches!(run.drive().await, Ending::Stopped(error) if error.is::<Paused>()));
    assert!(bench.paid().is_empty());
}
