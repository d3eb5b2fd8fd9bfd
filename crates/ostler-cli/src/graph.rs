//! Reading the feature book: `graph`, `reach` and `locators`.

use std::path::Path;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use ostler::NodeType;
use ostler::graph::{self, Hop, Navigation, Node, NodeFilter, Page, Preconditions, Strategy};
use serde_json::{Map, Value, json};

use crate::context::{Context, DONE, Outcome, verdict};
use crate::rows::{Catalog, parse_node_type};

#[derive(Subcommand)]
pub(crate) enum Graph {
    /// List the nodes that pass every filter
    #[command(name = "graph")]
    Select(Box<Select>),
    /// Find the route between screens; exit 1 if there is none
    Reach {
        /// The screen to get to [default: every screen]
        target: Option<String>,
        /// The screen to start from, by id or file stem
        #[arg(long, value_name = "ID")]
        from: String,
        /// Stay within this surface
        #[arg(long)]
        surface: Option<String>,
    },
    /// Print a browser locator for each control; exit 1 if one is missing or ambiguous
    Locators {
        /// One page, by id or file stem
        screen: Option<String>,
        /// Only this surface
        #[arg(long)]
        surface: Option<String>,
    },
}

#[derive(Args)]
pub(crate) struct Select {
    /// In this surface
    #[arg(long)]
    surface: Option<String>,
    /// Of this type
    #[arg(long = "type", value_name = "TYPE", value_parser = parse_node_type)]
    node_type: Option<NodeType>,
    /// With this in its title, in any case
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// With this field
    #[arg(long, value_name = "KEY")]
    has_bullet: Vec<String>,
    /// With TEXT in a value of this field, in any case
    #[arg(long, value_name = "KEY=TEXT")]
    bullet: Vec<String>,
    /// With a link to this node
    #[arg(long, value_name = "ID")]
    links_to: Option<String>,
    /// Inside this node
    #[arg(long, value_name = "ID")]
    under: Option<String>,
    /// At most this many levels inside it
    #[arg(long, value_name = "N", requires = "under")]
    depth: Option<usize>,
    /// At the end of these TYPE:TITLE steps, joined by / (descendant) or > (child)
    #[arg(long, value_name = "EXPR")]
    path: Option<String>,
    /// That nothing in the surface links to; a link from another page to a section counts for its page
    #[arg(long)]
    orphans: bool,
    /// Print an indented outline (the default)
    #[arg(long, conflicts_with_all = ["ids", "json"])]
    tree: bool,
    /// Print only the ids
    #[arg(long, conflicts_with = "json")]
    ids: bool,
}

impl Graph {
    pub(crate) fn run(self, cx: &Context) -> Outcome {
        let catalog = Catalog::of(cx.book()?);
        let graph = catalog.graph();
        match self {
            Self::Select(select) => select.run(cx, graph),
            Self::Reach { target, from, surface } => {
                let navigation = graph.navigation(surface.as_deref());
                let start = screen(&navigation, &from)?;
                match target {
                    Some(target) => reach_one(cx, &navigation, start, screen(&navigation, &target)?),
                    None => reach_all(cx, &navigation, start, &surface.unwrap_or_default()),
                }
            }
            Self::Locators { screen, surface } => {
                let keep = |page: &Page| {
                    surface.as_ref().is_none_or(|it| page.surface == *it)
                        && screen.as_ref().is_none_or(|it| is_called(&page.path, it))
                };
                if let Some(screen) = screen.as_ref().filter(|_| !graph.pages().iter().any(keep)) {
                    bail!("no page `{screen}`");
                }
                locators(cx, &graph.locators(keep))
            }
        }
    }
}

impl Select {
    fn run(self, cx: &Context, graph: &graph::Graph) -> Outcome {
        let Self {
            surface,
            node_type,
            title,
            has_bullet,
            bullet,
            links_to,
            under,
            depth,
            path,
            orphans,
            ids,
            tree: _,
        } = self;
        let fields =
            has_bullet.iter().chain(&bullet).map(|field| field.split_once('=').unwrap_or((field, "")));
        let fields = fields.map(|(key, text)| (key.to_owned(), text.to_owned())).collect();
        let nodes = graph.select(&NodeFilter {
            surface,
            node_type,
            title,
            fields,
            links_to,
            under,
            depth,
            path,
            orphans,
        });
        if !cx.wants_json() {
            let outline = |node: &Node| {
                format!(
                    "{}{} {}  {}",
                    "  ".repeat(graph.ancestors(node).count()),
                    node.node_type,
                    node.title,
                    node.id
                )
            };
            return cx.rows(
                &nodes
                    .iter()
                    .map(|node| if ids { node.id.clone() } else { outline(node) })
                    .collect::<Vec<_>>(),
            );
        }
        let (mut rows, mut edges) = (Vec::new(), Vec::new());
        for node in nodes {
            let mut line: Vec<_> = std::iter::once(node).chain(graph.ancestors(node)).collect();
            line.reverse();
            let mut row = json!(node);
            row["title_path"] = line.iter().map(|node| node.title.as_str()).collect();
            row["type_path"] = line.iter().map(|node| node.node_type.name()).collect();
            rows.push(row);
            for edge in &node.edges {
                let mut row = json!(edge);
                row["from"] = node.id.as_str().into();
                edges.push(row);
            }
        }
        cx.say_json(&json!({ "counts": { "nodes": rows.len() }, "nodes": rows, "edges": edges }))?;
        DONE
    }
}

fn is_called(path: &str, name: &str) -> bool {
    path == name || Path::new(path).file_stem().is_some_and(|stem| stem == name)
}

fn screen<'a>(navigation: &Navigation<'a>, name: &str) -> Result<&'a str> {
    let ids: Vec<_> = navigation
        .screens()
        .iter()
        .map(|screen| screen.id.as_str())
        .filter(|id| is_called(id, name))
        .collect();
    match ids[..] {
        [one] => Ok(one),
        [] => bail!("no screen `{name}`; `ostler list --type screen` names them"),
        _ => bail!("`{name}` could be any of {}", ids.join(", ")),
    }
}

fn reach_one(cx: &Context, navigation: &Navigation, start: &str, target: &str) -> Outcome {
    let route = navigation.route(start, target);
    cx.report(&json!({ "start": start, "target": target, "route": route }), || match &route {
        Some(hops) => {
            std::iter::once(format!("start at {start}")).chain(hops.iter().flat_map(hop_text)).collect()
        }
        None => vec![format!("no route leads from {start} to {target}")],
    })?;
    Ok(verdict(route.is_some()))
}

fn hop_text(hop: &Hop) -> Vec<String> {
    let Preconditions { guards, params, .. } = &hop.preconditions;
    let mut lines = vec![format!("{} `{}` ({}) to reach {}", hop.action, hop.label, hop.node, hop.to)];
    lines.extend(guards.iter().map(|guard| format!("  requires: {}", guard.text)));
    lines.extend(params.iter().map(|param| format!("  param {}: {}", param.name, param.text)));
    lines
}

fn reach_all(cx: &Context, navigation: &Navigation, start: &str, surface: &str) -> Outcome {
    let (mut routes, mut unreachable, mut undeclared) = (Map::new(), Vec::new(), Vec::new());
    for (screen, route) in navigation.routes_from(start) {
        match route {
            Some(hops) => drop(routes.insert(screen.id.clone(), json!(hops))),
            None => unreachable.push(&screen.id),
        }
        undeclared.extend((!Preconditions::of(screen).declared).then_some(&screen.id));
    }
    let screens = navigation.screens().len();
    let counts = json!({
        "screens": screens, "reachable": routes.len(), "unreachable": unreachable.len(),
        "undeclared": undeclared.len(), "nav_edges": navigation.edge_count(),
    });
    let report = json!({
        "start": start, "surface": surface, "counts": counts, "routes": routes, "unreachable": unreachable,
        "undeclared": undeclared,
    });
    cx.report(&report, || {
        let mut lines = vec![format!("{} of {screens} screens can be reached from {start}", routes.len())];
        lines.extend(unreachable.iter().map(|id| format!("unreachable: {id}")));
        lines.extend(undeclared.iter().map(|id| format!("lacks `requires` or `params`: {id}")));
        lines
    })?;
    Ok(verdict(unreachable.is_empty()))
}

fn locators(cx: &Context, found: &graph::Locators) -> Outcome {
    let all = || found.screens.iter().flat_map(|screen| &screen.locators);
    let by = |strategy| all().filter(move |locator| locator.strategy == strategy);
    let mut defects: Vec<_> = by(Strategy::None).map(|it| format!("unlocatable: {}", it.node)).collect();
    defects.extend(found.collisions.iter().map(|it| format!("ambiguous: {}", it.nodes.join(", "))));
    defects.extend(found.unnamed.iter().map(|it| format!("unnamed {}: {}", it.role, it.node)));
    defects.extend(found.invalid_roles.iter().map(|it| format!("invalid role `{}`: {}", it.role, it.node)));

    let mut report: Value = json!(found);
    report["counts"] = json!({
        "locators": all().count(), "by_role": by(Strategy::Role).count(), "by_css": by(Strategy::Css).count(),
        "unlocatable": by(Strategy::None).count(),
    });
    cx.report(&report, || {
        let usable =
            all().filter(|it| it.strategy != Strategy::None).map(|it| format!("{}  {}", it.node, it.locator));
        usable.chain(defects.iter().cloned()).collect()
    })?;
    Ok(verdict(defects.is_empty()))
}
