//! What a resume serves from the journal, and what it runs again.

use std::cell::Cell;
use std::time::Duration;

use workhorse_engine::prelude::*;

use crate::bench::{Bench, Say, Three, says, trace};

#[test]
fn a_resume_repeats_no_finished_call_and_counts_no_memory_twice() {
    let bench = Bench::new();
    bench.stop_at::<Three>("a3");
    assert_eq!(bench.run::<Three>(), "a1 a2 a3");
    assert_eq!(bench.paid(), ["a1", "a2", "a3"]);
    assert_eq!(bench.read("trace"), "a\n");
}

thread_local!(static MIDDLE: Cell<&'static str> = const { Cell::new("old") });

/// Breaks the rule that a state decides from journaled results alone.
#[flow]
#[derive(JsonSchema)]
struct Diverging {}

#[flow(output = String)]
impl Diverging {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let mut said = Vec::new();
        for word in ["first", MIDDLE.get(), "third", "last"] {
            said.push(cx.turn(Say { word }).await?);
        }
        done(said.join(" "))
    }
}

#[test]
fn a_state_that_asks_for_other_turns_than_before_stops_and_loses_none() {
    let bench = Bench::new();
    bench.stop_at::<Diverging>("last");
    MIDDLE.set("new");
    says(
        &bench.run::<Diverging>(),
        &["stopped:", "the finished turn `say`", "not journaled", "control rewind"],
    );
    MIDDLE.set("old");
    assert_eq!(bench.run::<Diverging>(), "first old third last");
    assert_eq!(bench.paid(), ["first", "old", "third", "last"]);
}

#[flow]
#[derive(JsonSchema)]
struct Rounds {}

#[flow(output = u32)]
impl Rounds {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(round { number: 1 })
    }

    async fn round(&mut self, cx: &mut Cx, number: u32) -> Next<Self> {
        if number == 3 {
            cx.reset_chain("talk")?;
        }
        cx.turn(Say { word: "again" }).chain("talk").await?;
        cx.turn(Say { word: &number.to_string() }).await?;
        if number == 3 { done(number) } else { goto!(round { number: number + 1 }) }
    }
}

#[test]
fn each_visit_starts_empty_and_a_chain_lasts_over_resumes_until_it_is_reset() {
    let bench = Bench::new();
    bench.stop_at::<Rounds>("1");
    assert_eq!(bench.run::<Rounds>(), "3");
    assert_eq!(bench.paid(), ["again", "1", "again", "2", "again", "3"]);
    let continued: Vec<bool> = bench.tasks().iter().map(|task| task.session.is_some()).collect();
    assert_eq!(continued, [false, false, true, false, false, false]);
}

#[flow]
struct Speaker {
    word: String,
}

#[flow(output = String)]
impl Speaker {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        done(cx.turn(Say { word: &self.word }).chain("talk").await?)
    }
}

#[flow]
#[derive(JsonSchema)]
struct Panel {}

#[flow(output = String)]
impl Panel {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        cx.flow(Speaker::new("alone".into())).await?;
        cx.share_chain("talk")?;
        cx.flow(Speaker::new("first".into())).await?;
        cx.flow(Speaker::new("second".into())).await?;
        cx.each(1, [("a".to_owned(), Speaker::new("beside".into()))]).await?;
        cx.share_chain("talk")?;
        done(cx.flow(Speaker::new("anew".into())).await?)
    }
}

#[test]
fn a_shared_chain_passes_from_one_sub_flow_to_the_next_and_to_none_that_run_at_once() {
    let bench = Bench::new();
    bench.stop_at::<Panel>("second");
    assert_eq!(bench.run::<Panel>(), "anew");
    let tasks = bench.tasks();
    let continued: Vec<bool> = tasks.iter().map(|task| task.session.is_some()).collect();
    assert_eq!(continued, [false, false, true, false, false]);
}

#[flow]
#[derive(JsonSchema)]
struct Timed {}

#[flow(output = String)]
impl Timed {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let now = cx.now()?;
        cx.sleep(Duration::from_millis(20)).await?;
        ensure!(jiff::Timestamp::now() >= now + Duration::from_millis(20), "it woke early");
        cx.turn(Say { word: &now.to_string() }).await?;
        done(cx.turn(Say { word: "end" }).await?)
    }
}

#[test]
fn a_resume_sees_the_same_time() {
    let bench = Bench::new();
    bench.stop_at::<Timed>("end");
    assert_eq!(bench.run::<Timed>(), "end");
    assert_eq!(bench.paid().len(), 2);
}

#[flow]
#[derive(JsonSchema)]
struct Thawing {
    #[param(default)]
    count: u32,
}

#[flow(output = u32)]
impl Thawing {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        self.count += 1;
        goto!(end)
    }

    async fn end(&mut self, _: &mut Cx) -> Next<Self> {
        done(self.count)
    }
}

#[test]
fn a_state_that_changes_a_param_stops_the_run() {
    says(&Bench::new().run::<Thawing>(), &["stopped:", "`start` changed the param `count`", "#[memory]"]);
}

#[node(aliases("former_name"))]
fn measure(at: &Paths) -> Result<u32> {
    trace("measured").run(at).map(|()| 7)
}

#[flow]
#[derive(JsonSchema)]
struct Upgraded {}

#[flow(output = u32)]
impl Upgraded {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        cx.node(measure()).await?;
        cx.turn(Say { word: "one" }).await?;
        cx.turn(Say { word: "end" }).await?;
        done(cx.output("measure")?)
    }
}

/// Finishes a run whose journal an earlier release wrote differently, and gives its ending and the node's trace.
fn after_upgrade(now: &str, earlier: &str) -> (String, String) {
    let bench = Bench::new();
    bench.stop_at::<Upgraded>("end");
    let path = bench.in_run("journal/00000001.jsonl");
    says(&bench.read(&path), &[now]);
    bench.write(&path, bench.read(&path).replace(now, earlier));
    (bench.run::<Upgraded>(), bench.read("trace"))
}

#[test]
fn a_renamed_node_is_served_under_its_alias() {
    assert_eq!(after_upgrade(r#""measure""#, r#""former_name""#), ("7".into(), "measured\n".into()));
}

#[test]
fn a_stored_result_of_another_type_is_not_worked_out_again_after_a_turn() {
    let (ending, trace) = after_upgrade(r#""result":7"#, r#""result":"seven""#);
    says(&ending, &["stopped:", "`measure` no longer fits its type"]);
    assert_eq!(trace, "measured\n");
}

#[test]
fn a_node_before_a_turn_is_not_run_again_for_another_digest() {
    let no_arguments = "bf21a9e8fbc5a3846fb05b4fa0859e0917b2202f";
    assert_eq!(after_upgrade(no_arguments, "another"), ("7".into(), "measured\n".into()));
}
