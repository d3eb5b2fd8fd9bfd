//! The graph that the macros read from the states' bodies.

use workhorse_engine::prelude::*;
use workhorse_engine::{Command, graph};

use crate::bench::{Bench, Three, registry, says};
use crate::gates::Twice;

#[flow]
#[derive(JsonSchema)]
struct Endless {}

enum Size {
    Three,
}

#[flow(output = u32)]
impl Endless {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        Self::onward()
    }

    async fn spin(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(start)
    }

    async fn exit(&mut self, _: &mut Cx) -> Next<Self> {
        workhorse_engine::done(Size::Three as u32)
    }

    fn onward() -> Next<Self> {
        goto!(spin)
    }
}

#[test]
fn findings_name_what_cannot_finish_or_be_reached() {
    assert!(graph::findings(&registry::<Twice>()).is_empty());
    assert_eq!(
        graph::findings(&registry::<Twice>().flow::<Endless>("endless")),
        ["no state of `Endless` can finish", "nothing leads to the state `exit` of `Endless`"]
    );
}

#[test]
fn a_drawing_shows_calls_params_questions_and_sub_flows_but_no_alias() {
    let registry = registry::<Twice>().flow::<Three>("three");
    let dot = graph::dot(&registry, "test-bench");
    says(&dot, &["digraph \"test_bench\"", r"start\nprompts: say\nflows: Asking", r"rest\nnodes: trace"]);
    says(&dot, &[r#"Three_start -> Three_rest [label="from"]"#, r#"Asking_end [label="", style=dashed"#]);
    assert!(!dot.contains("remainder"));
    says(
        &graph::mermaid(&registry),
        &["Asking_start -.-> Asking_end", r#"Three_start -->|"from"| Three_rest"#],
    );
}

#[test]
fn a_variant_that_is_spelt_like_a_flow_is_no_call() {
    assert!(!graph::dot(&registry::<Endless>(), "test-bench").contains("Three"));
}

#[flow]
#[derive(JsonSchema)]
struct Keywords {
    #[param(default = 2)]
    r#type: u32,
}

enum Job {
    Say { times: u32 },
}

#[flow(output = u32)]
impl Keywords {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        let Job::Say { times } = Job::Say { times: self.r#type };
        goto!(r#loop { r#for: times })
    }

    async fn r#loop(&mut self, _: &mut Cx, r#for: u32) -> Next<Self> {
        done(r#for)
    }
}

#[test]
fn a_variant_with_fields_that_is_named_like_a_turn_shows_its_prompt() {
    says(&graph::dot(&registry::<Keywords>(), "test-bench"), &[r"start\nprompts: say"]);
}

#[test]
fn a_state_or_a_param_may_be_named_by_a_keyword() {
    assert_eq!(Bench::new().run::<Keywords>(), "2");
}

#[test]
fn a_subcommand_cannot_take_a_flows_name() {
    let command = Command::new("three", "", |_| Ok(String::new().into()));
    let registry = registry::<Twice>().flow::<Three>("three").command(command);
    says(&registry.validate().unwrap_err().to_string(), &["`three` names two"]);
}
