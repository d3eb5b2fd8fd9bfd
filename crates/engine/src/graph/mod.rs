//! The graph of a workflow, as its code declares it.

mod draw;
mod outline;

use std::collections::BTreeSet;

pub use self::draw::{dot, mermaid};
pub use self::outline::{Outline, outline};
use crate::Registry;
use crate::declared::{FlowInfo, NodeInfo, StateInfo, TurnInfo};

/// What is wrong with the workflow's graphs: a flow that cannot finish, a state that nothing reaches.
pub fn findings(registry: &Registry) -> Vec<String> {
    let mut findings = Vec::new();
    for flow in flows(registry) {
        let reachable = reachable(flow);
        if !flow.states.iter().any(|state| state.finishes && reachable.contains(state.name)) {
            findings.push(format!("no state of `{}` can finish", flow.name));
        }
        let lost = flow.states.iter().filter(|state| !reachable.contains(state.name));
        findings.extend(
            lost.map(|state| format!("nothing leads to the state `{}` of `{}`", state.name, flow.name)),
        );
    }
    findings
}

/// The flows that can be run, then those that they hand off to.
fn flows(registry: &Registry) -> Vec<&'static FlowInfo> {
    let mut flows: Vec<&FlowInfo> = Vec::new();
    let mut queue: std::collections::VecDeque<_> = registry.entries.iter().map(|entry| entry.info).collect();
    while let Some(flow) = queue.pop_front() {
        if !flows.iter().any(|seen| seen.name == flow.name) {
            flows.push(flow);
            queue.extend(flow.states.iter().flat_map(|state| Calls::of(flow, state).flows));
        }
    }
    flows
}

fn reachable(flow: &FlowInfo) -> BTreeSet<&'static str> {
    let (mut seen, mut queue) = (BTreeSet::new(), vec!["start"]);
    // A stored run may begin at one of these.
    queue.extend(flow.states.iter().filter(|state| !state.replaces.is_empty()).map(|state| state.name));
    while let Some(name) = queue.pop() {
        if seen.insert(name) {
            queue.extend(flow.state(name).iter().flat_map(|state| state.edges).map(|(target, _)| *target));
        }
    }
    seen
}

/// What a state calls.
#[derive(Default)]
struct Calls {
    nodes: Vec<&'static str>,
    prompts: Vec<&'static str>,
    flows: Vec<&'static FlowInfo>,
}

impl Calls {
    fn of(flow: &FlowInfo, state: &StateInfo) -> Self {
        // Of several declarations with one name, the state means the one nearest to its own module.
        let nearness = |module| flow.nearness(module);
        let prompt = |name: &str| {
            let turns = inventory::iter::<TurnInfo>().filter(|turn| turn.name == name);
            turns.max_by_key(|turn| nearness(turn.module)).map(|turn| turn.prompt)
        };
        let mut calls = Self::default();
        for &name in state.mentions.iter().filter(|name| **name != flow.name) {
            calls
                .nodes
                .extend(inventory::iter::<NodeInfo>().find(|node| node.name == name).map(|node| node.name));
            calls.prompts.extend(prompt(name));
            let flows = inventory::iter::<FlowInfo>().filter(|flow| flow.name == name);
            calls.flows.extend(flows.max_by_key(|flow| nearness(flow.module)));
        }
        let variants = state.variants.iter().filter(|name| !state.mentions.contains(name));
        calls.prompts.extend(variants.filter_map(|name| prompt(name)));
        calls
    }
}
