//! Which screens a browser has been seen to render. A turn's report counts only once the workflow's own scan agrees with it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text_if_present};
use workhorse_kit::book::NodeType;
use workhorse_kit::book::graph::{CodeRef, Edge, Graph, Node};
use workhorse_kit::qa::browser::{self, Page};
use workhorse_kit::qa::vet::{Report, manifest, reports_of};

use crate::shared::item::{Item, Kind};
use crate::shared::paths::{List, Scope, open_book};
use crate::shared::worklist::Worklist;

/// The state of a book's screens.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Screens {
    pub(super) screen_count: usize,
    pub(super) unconfirmed_count: usize,
    pub(super) unconfirmed: Vec<String>,
    /// The components that a report lists as missing, each with its page and state.
    pub(super) not_rendered: Vec<String>,
}

#[node(stub = Screens { screen_count: 1, ..Screens::default() })]
pub(super) fn survey_screens(at: &Paths, scope: &Scope) -> Result<Screens> {
    let (evidence, mut screens) = (Evidence::read(at, scope)?, Screens::default());
    for screen in evidence.pages(NodeType::Screen) {
        let reports = if evidence.confirms(screen) { evidence.reports(screen) } else { Vec::new() };
        screens.screen_count += 1;
        screens.unconfirmed.extend(reports.is_empty().then(|| screen.id.clone()));
        for Report { request, missing, .. } in reports {
            let describe = |name| format!("`{name}` on {}, in the state `{}`", screen.id, request.state);
            screens.not_rendered.extend(missing.iter().map(|entry| describe(entry.label())));
        }
    }
    Ok(Screens { unconfirmed_count: screens.unconfirmed.len(), ..screens })
}

/// Queues whatever lacks evidence: journeys first, since they make the state that some screens need.
#[node]
pub(super) fn queue_unconfirmed(at: &Paths, scope: &Scope) -> Result<()> {
    scope.make_scratch(at)?;
    fs_err::create_dir_all(scope.locate(at, &scope.screenshots))?;
    let evidence = Evidence::read(at, scope)?;
    let pages = evidence.pages(NodeType::Flow).chain(evidence.pages(NodeType::Screen));
    let mut worklist = Worklist::load(at, scope, List::Walk)?;
    worklist.demand(pages.filter(|page| !evidence.confirms(page)).map(item_for))?;
    worklist.save()
}

/// Whether an item has all the evidence that its turn would bring.
#[node]
pub(super) fn is_confirmed(at: &Paths, scope: &Scope, item: &Item) -> Result<bool> {
    let evidence = Evidence::read(at, scope)?;
    let pages = evidence.pages(NodeType::Flow).chain(evidence.pages(NodeType::Screen));
    let pages: Vec<_> = pages.filter(|page| item_for(page).key() == item.key()).collect();
    Ok(!pages.is_empty() && pages.into_iter().all(|page| evidence.confirms(page)))
}

/// Looks in the browser for each screen that has a report and is not confirmed yet: first at what the tab shows, then
/// at the screen's route. Gives those where it finds every control that one of the reports says it found.
#[node]
pub(super) fn scan_screens(at: &Paths, scope: &Scope, entry_url: &str, cdp_url: &str) -> Result<Vec<String>> {
    let evidence = Evidence::read(at, scope)?;
    let mut claimed: Vec<_> = evidence.pages(NodeType::Screen).collect();
    claimed.retain(|screen| !evidence.confirms(screen) && !evidence.reports(screen).is_empty());
    let (origin, mut seen) = (entry_url.split('/').take(3).collect::<Vec<_>>().join("/"), Vec::new());
    let mut scan = |screen: &Node, route: Option<&str>| {
        let shown = Page::attach(cdp_url).and_then(|mut tab| {
            route.map(|route| tab.goto(&format!("{origin}{route}"))).transpose()?;
            Ok(tab.url()?.starts_with(&format!("{origin}/")) && evidence.is_shown(screen, &mut tab)?)
        });
        match shown {
            Err(browser::Error::Interrupted(interrupted)) => bail!(interrupted),
            Err(error) => warn!("{} could not be scanned: {error}", screen.id),
            Ok(true) => seen.push(screen.id.clone()),
            Ok(false) => {}
        }
        Ok(seen.contains(&screen.id))
    };
    let mut elsewhere = Vec::new();
    for screen in claimed {
        if !scan(screen, None)? {
            elsewhere.push(screen);
        }
    }
    for screen in elsewhere {
        let route = screen.fields.first("route").split('`').find(|part| !part.is_empty()).unwrap_or_default();
        if route.starts_with('/') && !route.contains([':', '{', '<', '[', '*', ' ']) {
            scan(screen, Some(route))?;
        }
    }
    Ok(seen)
}

#[node]
pub(super) fn record_seen(at: &Paths, scope: &Scope, screens: &[String]) -> Result<()> {
    let mut seen = read_seen(at, scope)?;
    seen.extend(screens.iter().cloned());
    if screens.is_empty() { Ok(()) } else { scope.save(at, &scope.screens_seen(), &seen) }
}

fn read_seen(at: &Paths, scope: &Scope) -> Result<BTreeSet<String>> {
    let file = scope.locate(at, scope.screens_seen());
    let Some(text) = read_text_if_present(&file, 16 * MIB)? else { return Ok(BTreeSet::new()) };
    json::from_str(&text).with_context(|| format!("cannot read `{}`; delete it", file.display()))
}

fn item_for(page: &Node) -> Item {
    let context = format!("`{}` is its page.", page.path);
    if page.node_type == NodeType::Flow {
        let stem = Path::new(&page.path).file_stem().unwrap_or_default();
        Item { kind: Kind::Journey, target: format!("flow:{}", stem.display()), context }
    } else {
        Item { kind: Kind::Screen, target: page.id.clone(), context }
    }
}

struct Evidence<'a> {
    graph: Graph,
    scope: &'a Scope,
    root: PathBuf,
    seen: BTreeSet<String>,
}

impl<'a> Evidence<'a> {
    fn read(at: &Paths, scope: &'a Scope) -> Result<Self> {
        Ok(Self {
            graph: open_book(at)?.graph(),
            scope,
            root: scope.locate(at, ""),
            seen: read_seen(at, scope)?,
        })
    }

    fn pages(&self, of_type: NodeType) -> impl Iterator<Item = &Node> {
        self.graph.files_of(of_type).filter(|page| self.scope.holds(&page.path))
    }

    /// A screen is confirmed by a report and a scan, and a flow once every screen that it links to is.
    fn confirms(&self, page: &Node) -> bool {
        if page.node_type == NodeType::Screen {
            return self.seen.contains(&page.id) && !self.reports(page).is_empty();
        }
        let edges = self.graph.nodes_on(&page.path).iter().flat_map(|node| &node.edges);
        let linked: BTreeSet<_> = edges.map(Edge::page).collect();
        let mut screens = self.pages(NodeType::Screen).filter(|screen| linked.contains(screen.path.as_str()));
        screens.all(|screen| self.confirms(screen))
    }

    fn is_shown(&self, screen: &Node, tab: &mut Page) -> Result<bool, browser::Error> {
        let nodes = self.graph.nodes_on(&screen.path).iter();
        let controls: Vec<_> =
            nodes.filter(|it| matches!(it.node_type, NodeType::Component | NodeType::Interaction)).collect();
        let expected = manifest(tab, &controls, &[])?;
        let is_there =
            |name: &String| expected.iter().any(|it| it.name.as_ref() == Some(name) && it.bbox.width > 0.0);
        let route = screen.fields.first("route").trim_matches('`');
        let is_at_its_route = !route.is_empty() && tab.url()?.ends_with(route);
        Ok(self.reports(screen).iter().any(|report| {
            let mut found = report.matched.iter().filter_map(|it| it.dom.name.as_ref()).peekable();
            // A screen may have nothing but text.
            let is_known = found.peek().is_some()
                || controls.is_empty() && !report.matched.is_empty() && is_at_its_route;
            is_known && found.all(is_there)
        }))
    }

    /// The reports that the `vet:` fields of a screen's page lead to, as links or as paths from the root.
    fn reports(&self, screen: &Node) -> Vec<Report> {
        let mut indexes = BTreeSet::new();
        for node in self.graph.nodes_on(&screen.path) {
            indexes.extend(node.edges_in("vet").map(|edge| edge.page().to_owned()));
            indexes.extend(CodeRef::all_in(node.fields.values("vet")).into_iter().map(|file| file.path));
        }
        indexes.into_iter().flat_map(|index| reports_of(&self.root.join(index))).collect()
    }
}
