//! How a user gets from one screen to another.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::{Graph, Node, NodeKind, NodeType, is_none};
use crate::markdown::Document;

/// The screens of a book, or of one surface, and the ways between them.
#[derive(Debug)]
pub struct Navigation<'a> {
    screens: Vec<&'a Node>,
    /// By the screen they leave, `leads-to` first.
    ways: HashMap<&'a str, Vec<Way<'a>>>,
}

#[derive(Debug)]
struct Way<'a> {
    from: &'a str,
    to: &'a Node,
    node: &'a str,
    label: &'a str,
    flow: Option<&'a str>,
}

/// One step of a route.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hop {
    /// The screen it leaves.
    pub from: String,
    /// The screen it arrives at.
    pub to: String,
    /// Where the book says so.
    pub kind: HopKind,
    /// What to do to `node`: `activate` for `leads-to`, `interact` for a flow step.
    pub action: String,
    /// The node to act on.
    pub node: String,
    /// What that node is called.
    pub label: String,
    /// The flow that the step is from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    /// What the destination needs.
    pub preconditions: Preconditions,
}

/// Where a hop is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum HopKind {
    /// In a node's `leads-to` field.
    LeadsTo,
    /// In two successive steps of a flow.
    FlowStep,
}

/// What a screen needs before it can show.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preconditions {
    /// Whether the screen has both `requires` and `params`, if only to say `none`.
    pub declared: bool,
    /// Its `requires`.
    pub guards: Vec<Guard>,
    /// Its `params`.
    pub params: Vec<Param>,
}

/// One value of `requires`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Guard {
    /// As written.
    pub text: String,
    /// The target of its first link, as written, or `""`.
    pub node: String,
}

/// One value of `params`: `name: text`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Param {
    /// What precedes the colon.
    pub name: String,
    /// What follows it.
    pub text: String,
    /// The target of its first link, as written, or `""`.
    pub from: String,
}

impl Graph {
    /// The ways between the screens of one surface, or of all.
    pub fn navigation(&self, surface: Option<&str>) -> Navigation<'_> {
        self.navigation_among(self.nodes.iter().filter(|node| surface.is_none_or(|it| node.surface == it)))
    }

    /// Each surface, with the ways between its own screens.
    pub(crate) fn navigations(&self) -> impl Iterator<Item = (&str, Navigation<'_>)> {
        let surfaces = self.nodes.chunk_by(|a, b| a.surface == b.surface);
        surfaces.map(|nodes| (nodes[0].surface.as_str(), self.navigation_among(nodes.iter())))
    }

    fn navigation_among<'a>(&'a self, nodes: impl Iterator<Item = &'a Node> + Clone) -> Navigation<'a> {
        let is_screen = |node: &&Node| node.kind == NodeKind::File && node.node_type == NodeType::Screen;
        let screens: Vec<_> = nodes.clone().filter(is_screen).collect();
        let screen_at: HashMap<_, _> = screens.iter().map(|&screen| (screen.path.as_str(), screen)).collect();

        let mut found = Vec::new();
        for node in screens.iter().flat_map(|screen| self.nodes_on(&screen.path)) {
            let destinations = node.edges_in("leads-to").filter_map(|edge| screen_at.get(edge.page()));
            found.extend(destinations.map(|to| Way {
                from: &node.path,
                to,
                node: &node.id,
                label: &node.title,
                flow: None,
            }));
        }
        for flow in nodes.filter(|node| node.node_type == NodeType::Flow) {
            let stops: Vec<_> = flow
                .edges_in("steps")
                .filter_map(|edge| Some((edge, *screen_at.get(edge.page())?)))
                .collect();
            found.extend(stops.array_windows().map(|&[(edge, from), (_, to)]| Way {
                from: &from.path,
                to,
                node: &edge.to,
                label: &edge.text,
                flow: Some(&flow.id),
            }));
        }
        let mut ways = HashMap::<_, Vec<_>>::new();
        for way in found.into_iter().filter(|way| way.from != way.to.path) {
            ways.entry(way.from).or_default().push(way);
        }
        Navigation { screens, ways }
    }
}

impl<'a> Navigation<'a> {
    /// The screens, in path order.
    pub fn screens(&self) -> &[&'a Node] {
        &self.screens
    }

    /// How many ways there are between them.
    pub fn edge_count(&self) -> usize {
        self.ways.values().map(Vec::len).sum()
    }

    /// The route with the fewest hops between two screens.
    pub fn route(&self, from: &str, to: &str) -> Option<Vec<Hop>> {
        trace_back(&self.explore([from]), to)
    }

    /// Each screen, with the shortest route to it from `start` if there is one.
    pub fn routes_from(&self, start: &str) -> Vec<(&'a Node, Option<Vec<Hop>>)> {
        let arrivals = self.explore([start]);
        self.screens.iter().map(|&screen| (screen, trace_back(&arrivals, &screen.id))).collect()
    }

    /// The screens that no route leads to from an entry point; `None` if there is no entry point.
    pub fn unreachable(&self) -> Option<Vec<&'a Node>> {
        let entries = self.screens.iter().filter(|screen| screen.fields.has("entry"));
        let arrivals = self.explore(entries.map(|screen| screen.id.as_str()));
        let lost = self.screens.iter().copied().filter(|screen| !arrivals.contains_key(screen.id.as_str()));
        (!arrivals.is_empty()).then(|| lost.collect())
    }

    /// Breadth first: each screen reached, with the way that first arrived at it.
    fn explore<'s>(
        &'s self,
        starts: impl IntoIterator<Item = &'s str>,
    ) -> HashMap<&'s str, Option<&'s Way<'s>>> {
        let mut queue: VecDeque<_> = starts.into_iter().collect();
        let mut arrivals: HashMap<_, _> = queue.iter().map(|&start| (start, None)).collect();
        while let Some(screen) = queue.pop_front() {
            for way in self.ways.get(screen).into_iter().flatten() {
                if let Entry::Vacant(unseen) = arrivals.entry(&way.to.id) {
                    unseen.insert(Some(way));
                    queue.push_back(&way.to.id);
                }
            }
        }
        arrivals
    }
}

fn trace_back(arrivals: &HashMap<&str, Option<&Way>>, to: &str) -> Option<Vec<Hop>> {
    let mut hops: Vec<_> =
        std::iter::successors(*arrivals.get(to)?, |way| *arrivals.get(way.from)?).map(Way::hop).collect();
    hops.reverse();
    Some(hops)
}

impl Way<'_> {
    fn hop(&self) -> Hop {
        let (kind, action) = if self.flow.is_some() {
            (HopKind::FlowStep, "interact")
        } else {
            (HopKind::LeadsTo, "activate")
        };
        Hop {
            from: self.from.to_owned(),
            to: self.to.id.clone(),
            kind,
            action: action.to_owned(),
            node: self.node.to_owned(),
            label: self.label.to_owned(),
            flow: self.flow.map(str::to_owned),
            preconditions: Preconditions::of(self.to),
        }
    }
}

impl Preconditions {
    /// What a screen's fields say.
    pub fn of(screen: &Node) -> Self {
        let stated = |field| {
            let values = screen.fields.values(field).iter();
            values.filter(|value| !is_none(value.split(['—', ':', '(']).next().unwrap_or_default()))
        };
        let param = |value: &String| {
            let (name, text) = value.split_once(':').unwrap_or((value, ""));
            Param { name: name.trim().to_owned(), text: text.trim().to_owned(), from: first_link(value) }
        };
        Self {
            declared: screen.fields.has("requires") && screen.fields.has("params"),
            guards: stated("requires")
                .map(|text| Guard { text: text.clone(), node: first_link(text) })
                .collect(),
            params: stated("params").map(param).collect(),
        }
    }
}

fn first_link(value: &str) -> String {
    Document::parse(value)
        .ok()
        .and_then(|parsed| Some(parsed.links().first()?.href.clone()))
        .unwrap_or_default()
}
