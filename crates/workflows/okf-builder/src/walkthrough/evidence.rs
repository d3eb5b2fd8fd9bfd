//! Which screens a browser has been seen to render. Only files count, never a turn's word.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_kit::book::NodeType;
use workhorse_kit::book::graph::{CodeRef, Edge, Graph, Node};
use workhorse_kit::qa::vet::{Report, reports_of};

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
        let reports = evidence.reports(screen);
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
}

impl<'a> Evidence<'a> {
    fn read(at: &Paths, scope: &'a Scope) -> Result<Self> {
        Ok(Self { graph: open_book(at)?.graph(), scope, root: scope.locate(at, "") })
    }

    fn pages(&self, of_type: NodeType) -> impl Iterator<Item = &Node> {
        self.graph.files_of(of_type).filter(|page| self.scope.holds(&page.path))
    }

    /// A screen is confirmed by a report, and a flow once every screen that it links to is.
    fn confirms(&self, page: &Node) -> bool {
        if page.node_type == NodeType::Screen {
            return !self.reports(page).is_empty();
        }
        let edges = self.graph.nodes_on(&page.path).iter().flat_map(|node| &node.edges);
        let linked: BTreeSet<_> = edges.map(Edge::page).collect();
        let mut screens = self.pages(NodeType::Screen).filter(|screen| linked.contains(screen.path.as_str()));
        screens.all(|screen| self.confirms(screen))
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
