//! A failure is a verdict and starts over; any other error stops the run where it is.

use workhorse_engine::prelude::*;

use crate::bench::{Bench, Say, exists, says};

#[flow]
struct Inspect {}

#[flow(output = String)]
impl Inspect {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        cx.turn(Say { word: "prepare" }).await?;
        goto!(judge)
    }

    async fn judge(&mut self, cx: &mut Cx) -> Next<Self> {
        if !cx.node(exists("fixed")).await? {
            return Err(Failure::new("it is broken").class("broken").artifact("report.md").into());
        }
        done("sound".into())
    }
}

#[flow]
#[derive(JsonSchema)]
struct Caller {}

#[flow(output = String)]
impl Caller {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        cx.turn(Say { word: "call" }).await?;
        done(cx.flow(Inspect::new()).await?)
    }
}

#[test]
fn a_failure_passes_up_and_leaves_a_message() {
    let bench = Bench::new();
    assert_eq!(bench.run::<Caller>(), "failed: it is broken");
    assert_eq!(bench.view("run.json")["terminal"], "fail");
    let message = bench.view("inbox.jsonl");
    assert_eq!(
        [&message["class"], &message["state"], &message["paths"][0]],
        ["broken", "judge", "report.md"]
    );
}

#[test]
fn resuming_a_failed_run_enters_only_the_failing_state_afresh() {
    let bench = Bench::new();
    bench.run::<Caller>();
    bench.write("fixed", "");
    assert_eq!(bench.resume::<Caller>(), "sound");
    assert_eq!(bench.paid(), ["call", "prepare"]);
}

#[test]
fn a_plain_run_starts_a_failed_one_over_with_its_files_set_aside() {
    let bench = Bench::new();
    bench.run::<Caller>();
    bench.stop_at::<Caller>("call");
    assert!(bench.in_run(".previous/inspect").is_dir() && !bench.in_run("inspect").exists());
}

#[flow]
#[derive(JsonSchema)]
struct Handler {
    #[param(default)]
    pass_on: bool,
}

#[flow(output = String)]
impl Handler {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        match cx.try_flow(Inspect::new()).await? {
            Ok(verdict) => done(verdict),
            Err(failure) if self.pass_on => Err(failure.into()),
            Err(failure) => done(cx.turn(Say { word: &failure.class }).await?),
        }
    }
}

#[test]
fn a_caller_may_take_a_failure_but_not_a_stop() {
    let bench = Bench::new();
    bench.stop_at::<Handler>("prepare");
    bench.stop_at::<Handler>("broken");
    bench.write("fixed", "");
    assert_eq!(bench.run::<Handler>(), "broken");
    assert_eq!(bench.paid(), ["prepare", "broken"]);
}

#[test]
fn a_failure_that_was_taken_and_passed_on_can_be_resumed() {
    let mut bench = Bench::new();
    bench.params["pass_on"] = true.into();
    assert_eq!(bench.run::<Handler>(), "failed: it is broken");
    bench.write("fixed", "");
    assert_eq!(bench.resume::<Handler>(), "sound");
}

#[node]
fn buggy(at: &Paths) -> Result<()> {
    assert!(at.repo_dir.join("node fixed").exists(), "in the node");
    Ok(())
}

#[flow]
#[derive(JsonSchema)]
struct Panicking {}

#[flow(output = String)]
impl Panicking {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let word = cx.turn(Say { word: "paid" }).await?;
        cx.node(buggy()).await?;
        assert!(cx.paths().repo_dir.join("state fixed").exists(), "in the state");
        done(word)
    }
}

#[test]
fn a_panic_only_stops_the_run() {
    let bench = Bench::new();
    says(&bench.run::<Panicking>(), &["stopped:", "the node `buggy` has a bug: in the node"]);
    bench.write("node fixed", "");
    says(&bench.run::<Panicking>(), &["stopped:", "has a bug: in the state"]);
    assert!(bench.view("run.json")["terminal"].is_null());
    bench.write("state fixed", "");
    assert_eq!(bench.run::<Panicking>(), "paid");
    assert_eq!(bench.paid(), ["paid"]);
}
