//! Choosing nodes by what they are and where they hang.

use std::collections::HashSet;

use super::{Graph, Node, NodeType};

/// Conditions that a node must all meet. The default has none.
#[derive(Debug, Clone, Default)]
pub struct NodeFilter {
    /// Its surface.
    pub surface: Option<String>,
    /// Its type.
    pub node_type: Option<NodeType>,
    /// Part of its title, in any case.
    pub title: Option<String>,
    /// Fields that it has, each with part of one of its values, in any case; `""` matches even no value.
    pub fields: Vec<(String, String)>,
    /// The id of a node that it links to.
    pub links_to: Option<String>,
    /// The id of a node that encloses it.
    pub under: Option<String>,
    /// How many levels above it `under` may be.
    pub depth: Option<usize>,
    /// `type:title` steps, joined by `/` (descendant) or `>` (child), that end at it.
    pub path: Option<String>,
    /// That no node of the surface links to it. A link from another page to a section is one to its page too.
    pub orphans: bool,
}

impl Graph {
    /// The nodes that pass a filter, in the graph's order.
    pub fn select(&self, filter: &NodeFilter) -> Vec<&Node> {
        let on_surface =
            |node: &&Node| filter.surface.as_ref().is_none_or(|surface| node.surface == *surface);
        let mut linked = HashSet::new();
        for node in self.nodes.iter().filter(on_surface).filter(|_| filter.orphans) {
            for edge in &node.edges {
                let page = edge.to.split('#').next().filter(|page| *page != node.path);
                linked.extend(page.into_iter().chain([edge.to.as_str()]));
            }
        }
        let steps = filter.path.as_deref().map(Step::all_in);
        let has_field = |node: &Node, (label, part): &(String, String)| {
            let label = label.trim().to_lowercase();
            node.fields.has(&label)
                && (part.is_empty() || node.fields.values(&label).iter().any(|value| contains(value, part)))
        };
        let passes = |node: &&Node| {
            let mut above = self.ancestors(node).take(filter.depth.unwrap_or(usize::MAX));
            filter.node_type.is_none_or(|wanted| node.node_type == wanted)
                && filter.title.as_ref().is_none_or(|part| contains(&node.title, part))
                && filter.fields.iter().all(|field| has_field(node, field))
                && filter.links_to.as_ref().is_none_or(|id| node.edges.iter().any(|edge| edge.to == *id))
                && filter.under.as_ref().is_none_or(|id| above.any(|ancestor| ancestor.id == *id))
                && steps.as_ref().is_none_or(|steps| self.ends_at(steps, node))
                && !linked.contains(node.id.as_str())
        };
        self.nodes.iter().filter(on_surface).filter(passes).collect()
    }

    fn ends_at(&self, steps: &[Step], node: &Node) -> bool {
        let Some((last, before)) = steps.split_last() else { return true };
        last.matches(node)
            && before.last().is_none_or(|previous| {
                let reach = if previous.then_child { 1 } else { usize::MAX };
                self.ancestors(node).take(reach).any(|ancestor| self.ends_at(before, ancestor))
            })
    }
}

struct Step<'a> {
    node_type: &'a str,
    title: &'a str,
    /// Whether the next step must be a child of this one, not just a descendant.
    then_child: bool,
}

impl<'a> Step<'a> {
    fn all_in(path: &'a str) -> Vec<Self> {
        let steps = path.split_inclusive(['/', '>']).filter_map(|written| {
            let step = Some(written.trim_end_matches(['/', '>']).trim()).filter(|step| !step.is_empty())?;
            let (node_type, title) = step.split_once(':').unwrap_or(("", step));
            Some(Self {
                node_type: node_type.trim(),
                title: title.trim(),
                then_child: written.ends_with('>'),
            })
        });
        steps.collect()
    }

    fn matches(&self, node: &Node) -> bool {
        (self.node_type.is_empty() || node.node_type.name().eq_ignore_ascii_case(self.node_type))
            && contains(&node.title, self.title)
    }
}

fn contains(text: &str, part: &str) -> bool {
    text.to_lowercase().contains(&part.to_lowercase())
}
