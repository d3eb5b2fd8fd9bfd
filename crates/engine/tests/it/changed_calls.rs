//! A run that stopped in a state whose calls a later build has changed.

use workhorse_engine::prelude::*;

use crate::bench::{Bench, Say, says, three, trace};

/// One build of a program with one state.
macro_rules! build {
    ($build:ident, $(#[$attribute:meta])* |$cx:ident| $calls:expr) => {
        mod $build {
            use super::*;

            #[flow]
            #[derive(JsonSchema)]
            pub(super) struct Top {}

            #[flow(output = String)]
            impl Top {
                $(#[$attribute])*
                async fn start(&mut self, $cx: &mut Cx) -> Next<Self> {
                    done($calls)
                }
            }
        }
    };
}

/// What the file `work` holds.
#[node]
fn snapshot(at: &Paths, label: &str) -> Result<String> {
    trace(label).run(at)?;
    Ok(fs_err::read_to_string(at.repo_dir.join("work")).unwrap_or_default())
}

#[turn(prompt = "say", reply = String)]
struct SayLoudly<'a> {
    word: &'a str,
    is_loud: bool,
}

async fn paid_work(cx: &mut Cx) -> Result<String> {
    cx.turn(Say { word: "one" }).await?;
    cx.flow(three("a")).await?;
    cx.turn(Say { word: "end" }).await
}

build!(first, |cx| {
    let before = cx.node(snapshot("first")).await?;
    paid_work(cx).await?;
    before
});
build!(changed, |cx| {
    let before = cx.node(snapshot("changed")).await?;
    paid_work(cx).await?;
    before
});
build!(added, |cx| {
    cx.node(trace("added")).await?;
    let before = cx.node(snapshot("first")).await?;
    paid_work(cx).await?;
    before
});
build!(removed, |cx| paid_work(cx).await?);
build!(moved_after, |cx| {
    paid_work(cx).await?;
    cx.node(snapshot("first")).await?
});
build!(new_variable, |cx| {
    cx.turn(SayLoudly { word: "one", is_loud: true }).await?;
    cx.flow(three("a")).await?;
    cx.turn(SayLoudly { word: "end", is_loud: true }).await?
});
build!(no_sub_flow, |cx| cx.turn(Say { word: "one" }).await?);
build!(new_sub_flow, |cx| cx.flow(three("b")).await? + &paid_work(cx).await?);
build!(
    discarding,
    #[discards("three")]
    |cx| cx.turn(Say { word: "one" }).await? + &cx.turn(Say { word: "end" }).await?
);

const ONCE: [&str; 5] = ["one", "a1", "a2", "a3", "end"];

/// A run of the first build, stopped at `word` after its agent changed the work.
fn stopped_at(word: &str) -> Bench {
    let bench = Bench::new();
    bench.write("work", "before");
    bench.stop_at::<first::Top>(word);
    bench.write("work", "after");
    bench
}

#[test]
fn a_node_with_other_arguments_keeps_what_it_saw_before_the_turns() {
    for word in ["a3", "end"] {
        let bench = stopped_at(word);
        assert_eq!(bench.run::<changed::Top>(), "before");
        assert_eq!(bench.paid(), ONCE);
    }
}

#[test]
fn an_added_node_runs_once_over_several_resumes_and_costs_no_turn() {
    let bench = stopped_at("a2");
    bench.stop_at::<added::Top>("a3");
    bench.stop_at::<added::Top>("end");
    assert_eq!(bench.run::<added::Top>(), "before");
    assert_eq!(bench.paid(), ONCE);
    assert_eq!(bench.read("trace"), "first\na\nadded\n");
}

#[test]
fn a_removed_node_costs_no_turn() {
    let bench = stopped_at("a3");
    bench.stop_at::<removed::Top>("end");
    assert_eq!(bench.run::<removed::Top>(), "end");
    assert_eq!(bench.paid(), ONCE);
}

#[test]
fn a_node_that_now_comes_after_a_turn_sees_its_work() {
    assert_eq!(stopped_at("a3").run::<moved_after::Top>(), "after");
}

#[test]
fn a_finished_turn_stands_when_its_prompt_gains_a_variable() {
    let bench = stopped_at("a3");
    assert_eq!(bench.run::<new_variable::Top>(), "end");
    assert_eq!(bench.paid(), ONCE);
}

#[test]
fn a_state_that_ends_without_its_sub_flow_in_flight_stops_the_run() {
    let bench = stopped_at("a3");
    says(
        &bench.run::<no_sub_flow::Top>(),
        &["stopped:", "the unfinished sub-flow `three`", "control rewind"],
    );
    assert_eq!(bench.run::<first::Top>(), "before");
    assert_eq!(bench.paid(), ONCE);
}

#[test]
fn a_sub_flow_that_is_added_before_a_finished_turn_stops_the_run() {
    let bench = stopped_at("a3");
    says(&bench.run::<new_sub_flow::Top>(), &["stopped:", "the finished turn `say`"]);
    assert_eq!(bench.paid(), ["one", "a1", "a2"]);
}

#[test]
fn a_state_may_declare_that_it_drops_a_sub_flow() {
    let bench = stopped_at("a3");
    assert_eq!(bench.run::<discarding::Top>(), "oneend");
    assert_eq!(bench.paid(), ["one", "a1", "a2", "end"]);
}

#[node(volatile)]
fn address(at: &Paths) -> Result<String> {
    Ok(fs_err::read_to_string(at.repo_dir.join("work"))?)
}

build!(serving, |cx| {
    let address = cx.node(address()).await?;
    cx.turn(Say { word: &address }).await?;
    cx.flow(three(&address)).await?
});

#[test]
fn a_volatile_nodes_new_result_restarts_a_sub_flow_and_no_finished_turn() {
    let bench = Bench::new();
    bench.write("work", "x");
    bench.stop_at::<serving::Top>("x2");
    bench.write("work", "y");
    assert_eq!(bench.run::<serving::Top>(), "y1 y2 y3");
    assert_eq!(bench.paid(), ["x", "x1", "y1", "y2", "y3"]);
}

#[test]
fn a_volatile_node_may_go_back_to_its_first_result() {
    let bench = Bench::new();
    for address in ["x", "y"] {
        bench.write("work", address);
        bench.stop_at::<serving::Top>(&format!("{address}2"));
    }
    bench.write("work", "x");
    assert_eq!(bench.run::<serving::Top>(), "x1 x2 x3");
}

#[node]
fn broken() -> Result<()> {
    bail!("it is broken")
}

build!(forgiving, |cx| {
    ensure!(cx.node(broken()).await.is_err());
    paid_work(cx).await?
});

#[test]
fn turns_after_an_error_that_the_state_went_on_from_are_kept() {
    let bench = Bench::new();
    bench.stop_at::<forgiving::Top>("a3");
    assert_eq!(bench.run::<forgiving::Top>(), "end");
    assert_eq!(bench.paid(), ONCE);
}
