//! Flows within flows, one at a time and several at once.

use workhorse_engine::prelude::*;

use crate::bench::{Bench, Say, says, three};

#[flow]
struct Middle {
    name: String,
}

#[flow(output = String)]
impl Middle {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let head = cx.turn(Say { word: &self.name }).await?;
        done(format!("{head}({})", cx.flow(three(&self.name)).await?))
    }
}

#[flow]
#[derive(JsonSchema)]
pub(crate) struct Nested {}

#[flow(output = String)]
impl Nested {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let first = cx.flow(Middle::new("x".into())).await?;
        goto!(second { first })
    }

    async fn second(&mut self, cx: &mut Cx, first: String) -> Next<Self> {
        done(format!("{first} {}", cx.flow(Middle::new("y".into())).await?))
    }
}

pub(crate) const NESTED: &str = "x(x1 x2 x3) y(y1 y2 y3)";

#[test]
fn a_resume_goes_on_inside_a_sub_flow_at_any_depth() {
    let bench = Bench::new();
    bench.stop_at::<Nested>("x3");
    let inside = [("/middle", "start"), ("/middle/three", "rest")].map(|(a, b)| (a.into(), b.into()));
    assert_eq!(bench.position().sub_flows, inside);
    assert_eq!(bench.run::<Nested>(), NESTED);
    assert_eq!(bench.paid(), ["x", "x1", "x2", "x3", "y", "y1", "y2", "y3"]);
}

#[test]
fn a_second_entry_sees_no_file_of_the_first() {
    let bench = Bench::new();
    bench.stop_at::<Nested>("x3");
    assert_eq!(bench.view("middle/_flow/three/_flow/say/output.json")["value"], "x2");
    bench.stop_at::<Nested>("y");
    assert!(!bench.in_run("middle/_flow/three").exists() && !bench.in_run("middle/output.json").exists());
}

#[flow]
#[derive(JsonSchema)]
struct Lanes {
    keys: Vec<String>,
}

#[flow(output = String)]
impl Lanes {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        done(cx.each(2, self.keys.iter().map(|key| (key.clone(), three(key)))).await?.join(", "))
    }
}

#[test]
fn after_an_error_lanes_in_flight_finish_and_are_not_run_again() {
    let mut bench = Bench::new();
    bench.params["keys"] = ["p/q", "p q", "r"].into();
    bench.stop_at::<Lanes>("p q1");
    assert!(bench.paid().contains(&"p/q3".into()), "{:?}", bench.paid());

    assert_eq!(bench.run::<Lanes>(), "p/q1 p/q2 p/q3, p q1 p q2 p q3, r1 r2 r3");
    assert_eq!(bench.paid().len(), 9);
}

#[test]
fn two_lanes_cannot_share_a_key() {
    let mut bench = Bench::new();
    bench.params["keys"] = ["p", "p"].into();
    says(&bench.run::<Lanes>(), &["stopped:", "the same key"]);
    assert!(bench.paid().is_empty());
}

#[flow]
struct Journal {}

#[flow(output = String)]
impl Journal {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        done(cx.flow(three("j")).await?)
    }
}

#[flow]
#[derive(JsonSchema)]
struct Diarist {}

#[flow(output = String)]
impl Diarist {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        done(cx.flow(Journal::new()).await?)
    }
}

#[test]
fn a_sub_flow_may_be_named_like_one_of_the_runs_own_folders() {
    let bench = Bench::new();
    bench.stop_at::<Diarist>("j3");
    assert_eq!(bench.run::<Diarist>(), "j1 j2 j3");
    assert_eq!(bench.paid(), ["j1", "j2", "j3"]);
}
