//! The graph as Graphviz or Mermaid text.

use super::{Calls, flows, reachable};
use crate::Registry;
use crate::declared::{FlowInfo, StateInfo};

const LISTED: usize = 4;

/// The workflow as a Graphviz digraph with this id.
pub fn dot(registry: &Registry, id: &str) -> String {
    let id: String = id.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let mut lines = vec![
        format!("digraph \"{id}\" {{"),
        "  node [shape=box, style=\"rounded,filled\", fillcolor=white];".into(),
    ];
    for flow in flows(registry) {
        let name = flow.name;
        lines.push(format!("  subgraph cluster_{name} {{\n    label=\"{name}\";"));
        lines.push(format!(
            "    {name}_START [label=\"START\", shape=circle];\n    {name}_START -> {name}_start;"
        ));
        for state in flow.states {
            let (from, label) = (state.name, label(flow, state).join("\\n"));
            let fill =
                fill(flow, state).map(|colour| format!(", fillcolor=\"{colour}\"")).unwrap_or_default();
            lines.push(format!("    {name}_{from} [label=\"{label}\"{fill}];"));
            for &(to, gated) in state.edges {
                let style = if gated { ", style=dashed, color=orange" } else { "" };
                lines.push(format!(
                    "    {name}_{from} -> {name}_{to} [label=\"{}\"{style}];",
                    carried(flow, to)
                ));
            }
        }
        lines.push("  }".into());
    }
    lines.join("\n") + "\n}\n"
}

/// The workflow as a Mermaid flowchart.
pub fn mermaid(registry: &Registry) -> String {
    let mut lines = vec!["flowchart TD".to_owned()];
    for flow in flows(registry) {
        let name = flow.name;
        lines.push(format!("  subgraph {name}\n    {name}_START((START)) --> {name}_start"));
        for state in flow.states {
            let from = state.name;
            lines.push(format!("    {name}_{from}[\"{}\"]", label(flow, state).join("<br>")));
            lines.extend(
                fill(flow, state).map(|colour| format!("    style {name}_{from} fill:{colour},color:#000")),
            );
            for &(to, gated) in state.edges {
                let arrow = if gated { "-.->" } else { "-->" };
                let params = Some(carried(flow, to)).filter(|params| !params.is_empty());
                let params = params.map(|params| format!("|\"{params}\"|")).unwrap_or_default();
                lines.push(format!("    {name}_{from} {arrow}{params} {name}_{to}"));
            }
        }
        lines.push("  end".into());
    }
    lines.join("\n") + "\n"
}

fn label(flow: &FlowInfo, state: &StateInfo) -> Vec<String> {
    let Calls { nodes, prompts, flows } = Calls::of(flow, state);
    let kinds =
        [("nodes", nodes), ("prompts", prompts), ("flows", flows.iter().map(|flow| flow.name).collect())];
    let calls = kinds.into_iter().filter(|(_, names)| !names.is_empty()).map(|(kind, mut names)| {
        if names.len() > LISTED {
            names.truncate(LISTED);
            names.push("…");
        }
        format!("{kind}: {}", names.join(", "))
    });
    std::iter::once(state.name.to_owned()).chain(calls).collect()
}

/// Red if nothing leads to the state, green if it can finish.
fn fill(flow: &FlowInfo, state: &StateInfo) -> Option<&'static str> {
    if reachable(flow).contains(state.name) { state.finishes.then_some("#c8e6c9") } else { Some("#ffcdd2") }
}

fn carried(flow: &FlowInfo, to: &str) -> String {
    flow.state(to).map(|state| state.params.join(", ")).unwrap_or_default()
}
