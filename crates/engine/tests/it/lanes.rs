//! Lanes that start as others end, ask questions of their own and take turns on a lock.

use std::rc::Rc;
use std::time::Duration;

use serde_json::Value;
use workhorse_engine::agent::{Agent, LocalBoxFuture, Task, TurnOptions, TurnRecorder};
use workhorse_engine::event::{TurnEvent, Wait};
use workhorse_engine::prelude::*;

use crate::bench::{Bench, Say, says, three, trace};

/// Works through its keys, two at a time.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Pool {
    keys: Vec<String>,
    #[param(default)]
    leaves_early: bool,
    #[memory]
    begun: usize,
    #[memory]
    ended: Vec<String>,
}

#[flow(output = String)]
impl Pool {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        for key in self.keys.iter().take(self.ended.len() + 2).skip(self.begun) {
            cx.spawn(key, &Errand::new(key.clone()))?;
            self.begun += 1;
        }
        goto!(collect)
    }

    async fn collect(&mut self, cx: &mut Cx) -> Next<Self> {
        let Some((key, said)) = cx.next_lane::<Errand>().await? else {
            self.ended.sort();
            return done(self.ended.join(", "));
        };
        cx.turn(Say { word: &format!("{key}-ended") }).await?;
        self.ended.push(said);
        if self.leaves_early { done(String::new()) } else { goto!(start) }
    }
}

/// One whose name begins with `ask` first waits for an answer, in a folder of its own and under the lock.
#[flow]
struct Errand {
    name: String,
}

#[flow(output = String)]
impl Errand {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        if self.name.starts_with("ask") {
            let _held = cx.lock("door").await;
            cx.flow_at(Paths::of_repo("elsewhere"), Ask::new()).await?;
        }
        goto!(work)
    }

    async fn work(&mut self, cx: &mut Cx) -> Next<Self> {
        let said = cx.flow(three(&self.name)).await?;
        let _held = cx.lock("door").await;
        cx.node(trace("in")).await?;
        cx.sleep(Duration::from_millis(20)).await?;
        cx.node(trace("out")).await?;
        done(said)
    }
}

#[flow]
struct Ask {}

#[flow]
impl Ask {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(end, after = Gate::ask("gate.md", "May I?"))
    }

    async fn end(&mut self, _: &mut Cx) -> Next<Self> {
        done(())
    }
}

fn pool(keys: &[&str]) -> Bench {
    let mut bench = Bench::new();
    bench.params["keys"] = keys.into();
    bench
}

pub(crate) fn sorted(mut words: Vec<String>) -> String {
    words.sort();
    words.join(" ")
}

#[test]
fn wherever_a_run_with_lanes_stops_a_resume_pays_for_nothing_twice() {
    let words = "a-ended a1 a2 a3 b-ended b1 b2 b3 c-ended c1 c2 c3";
    for word in words.split(' ') {
        let bench = pool(&["a", "b", "c"]);
        bench.stop_at::<Pool>(word);
        assert_eq!(bench.run::<Pool>(), "a1 a2 a3, b1 b2 b3, c1 c2 c3", "{word}");
        assert_eq!(sorted(bench.paid()), words, "{word}");
    }
}

#[test]
fn a_view_that_outlived_its_record_in_a_power_cut_ends_no_lane() {
    let bench = pool(&["ask", "b"]);
    bench.stop_at::<Pool>("b3");
    bench.edit_checkpoint(|view| {
        view["seq"] = (view["seq"].as_u64().unwrap() + 1).into();
        view["state"] = "start".into();
    });
    bench.write("elsewhere/gate.md", "STATUS: ANSWERED\n");
    assert_eq!(bench.run::<Pool>(), "ask1 ask2 ask3, b1 b2 b3");
    assert_eq!(sorted(bench.paid()), "ask-ended ask1 ask2 ask3 b-ended b1 b2 b3");
}

#[test]
fn lanes_take_turns_on_a_lock() {
    let bench = pool(&["a", "b", "c", "d"]);
    bench.run::<Pool>();
    let trace = bench.read("trace");
    let door: Vec<_> = trace.lines().filter(|line| ["in", "out"].contains(line)).collect();
    assert_eq!(door, ["in", "out"].repeat(4));
}

#[test]
fn a_lane_at_a_question_holds_up_neither_the_others_nor_their_error() {
    let bench = pool(&["ask", "b", "c", "d"]);
    bench.stop_at::<Pool>("d1");
    assert_eq!(sorted(bench.paid()), "b-ended b1 b2 b3 c-ended c1 c2 c3");
    assert_eq!(bench.position().waiting_on, [bench.repo.join("elsewhere/gate.md")]);

    bench.write("elsewhere/gate.md", "STATUS: ANSWERED\n");
    assert_eq!(bench.run::<Pool>(), "ask1 ask2 ask3, b1 b2 b3, c1 c2 c3, d1 d2 d3");
}

/// Holds a lock while one of its lanes asks a question, and wants it again after the answer.
#[flow]
#[derive(JsonSchema)]
struct Porter {}

#[flow(output = String)]
impl Porter {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        for key in ["ask", "b"] {
            cx.spawn(key, &Errand::new(key.into()))?;
        }
        let held = cx.lock("desk").await;
        cx.next_lane::<Errand>().await?;
        drop(held);
        fs_err::write(cx.paths().absolute("elsewhere/gate.md"), "STATUS: ANSWERED\n")?;
        cx.next_lane::<Errand>().await?;
        let is_free = tokio::time::timeout(Duration::ZERO, cx.lock("desk")).await.is_ok();
        done(format!("free: {is_free}"))
    }
}

#[test]
fn a_lane_at_a_question_leaves_the_locks_of_the_flow_that_started_it_alone() {
    assert_eq!(Bench::new().run::<Porter>(), "free: true");
}

#[test]
fn a_flow_cannot_end_and_leave_a_lane_behind() {
    let mut bench = pool(&["ask", "b"]);
    bench.params["leaves_early"] = true.into();
    says(&bench.run::<Pool>(), &["stopped:", "ended without the lane `ask`"]);
}

/// Lane `a` meets a cap that never ends, and lane `b` an error. Lane `c` then asks for a launch.
struct Troubled;

impl Agent for Troubled {
    fn cli(&self) -> workhorse_engine::agent::AgentCli {
        workhorse_engine::agent::AgentCli::default()
    }

    fn silence_timeout(&self, _: &TurnOptions) -> Duration {
        Duration::from_hours(1)
    }

    fn answer<'a>(
        &'a self,
        task: &'a Task,
        recorder: &'a dyn TurnRecorder,
    ) -> LocalBoxFuture<'a, Result<Value>> {
        Box::pin(async move {
            if task.brief.contains("a1") {
                recorder.report(TurnEvent::Waiting(Wait::Cap(jiff::Timestamp::MAX)));
                return std::future::pending().await;
            }
            ensure!(!task.brief.contains("b1"), "the agent is down");
            loop {
                recorder.admit().await?;
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        })
    }

    fn end_leftovers(&self, _: &Value) {}
}

#[test]
fn after_an_error_no_lane_sits_out_a_cap_or_launches_again() {
    for keys in [["a", "b"], ["c", "b"]] {
        let said = pool(&keys).run_with::<Pool>(|options| {
            options.agent = Rc::new(Troubled);
        });
        says(&said, &["stopped:", "the agent is down"]);
    }
}
