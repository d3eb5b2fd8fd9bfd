//! The graph as data, for those who draw it themselves.

use super::flows;
use crate::Registry;

/// One state, as its code declares it.
#[derive(Debug, Clone)]
pub struct Outline {
    /// Its flow's type name.
    pub flow: &'static str,
    /// Its own name.
    pub state: &'static str,
    /// The states that it can go to.
    pub targets: Vec<&'static str>,
    /// Whether it can end its flow.
    pub finishes: bool,
}

/// Every state of the workflow, flow by flow.
pub fn outline(registry: &Registry) -> Vec<Outline> {
    let states =
        flows(registry).into_iter().flat_map(|flow| flow.states.iter().map(move |state| (flow, state)));
    let outlines = states.map(|(flow, state)| Outline {
        flow: flow.name,
        state: state.name,
        targets: state.edges.iter().map(|(target, _)| *target).collect(),
        finishes: state.finishes,
    });
    outlines.collect()
}
