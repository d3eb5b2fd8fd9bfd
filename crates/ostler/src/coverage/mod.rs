//! How much of a source tree the feature book accounts for. It is computed, never asked of an agent.
//!
//! An [`Inventory`] lists the units of the source. [`Coverage`] joins them with the book's `code:`
//! references and its [`Waivers`], and its pages with their [`Digests`].

mod claims;
mod digests;
mod explained;
mod inventory;
mod operational;
mod reading;
mod waivers;

use std::collections::{HashMap, HashSet};
use std::path::Path;

pub use claims::Claim;
pub use digests::{Code, Digests, Stale};
pub use inventory::{Inventory, Unit, UnitKind};
pub use operational::{Operational, OperationalKind};
pub use reading::Reading;
use serde::{Deserialize, Serialize};
pub use waivers::{Waiver, Waivers};

use crate::graph::{Graph, Node};
use crate::{Error, Paths, Result};

/// The join of an inventory with a book.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    /// How many units are accounted for, the waived ones among them.
    pub covered: usize,
    /// How many units there are.
    pub total: usize,
    /// How many are covered by a waiver alone.
    pub waived: usize,
    /// How many distinct references the book makes.
    pub cited: usize,
    /// The units that nothing accounts for.
    pub missing: Vec<Unit>,
    /// Those of them that are cited, with too little said about them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unexplained: Vec<String>,
    /// The pages whose code has changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<Stale>,
    /// The folders of the books that await a second reader.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<String>,
    /// See [`Inventory::by_file`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_file: Vec<String>,
    /// Why the inventory cannot be trusted.
    pub errors: Vec<String>,
    /// The source that is outside the count; see [`Inventory::uncounted`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncounted: Vec<String>,
    /// The service whose pages were read, or `""` for all.
    pub surface: String,
    /// The inventory's source folder.
    pub source_root: String,
    /// What the inventory was told to leave out.
    pub excludes: Vec<String>,
}

impl Coverage {
    /// A unit is covered if a node of `surface` cites it exactly and explains it, or if it is waived. A file is
    /// also covered by all of its public symbols or, if it has none, by a private one. An empty `surface` means
    /// every page.
    pub fn of(paths: &Paths, inventory: &Inventory, graph: &Graph, surface: &str, waivers: &Waivers) -> Self {
        let nodes: Vec<_> =
            graph.nodes().iter().filter(|node| surface.is_empty() || node.surface == surface).collect();
        let cited: HashSet<String> =
            nodes.iter().copied().flat_map(Node::code_refs).map(|code| code.to_string()).collect();
        let references = explained::explained(graph, &nodes);
        let explained: HashSet<_> = references.iter().map(ToString::to_string).collect();
        let files: HashSet<_> = references.iter().map(|code| &code.path).collect();

        let mut all_symbols_explained = HashMap::new();
        for symbol in inventory.units.iter().filter(|unit| unit.kind == UnitKind::Symbol) {
            *all_symbols_explained.entry(&symbol.path).or_insert(true) &= explained.contains(&symbol.code);
        }
        let is_documented = |unit: &Unit| {
            explained.contains(&unit.code)
                || unit.kind == UnitKind::Module
                    && files.contains(&unit.path)
                    && all_symbols_explained.get(&unit.path) != Some(&false)
        };
        let undocumented = inventory.units.iter().filter(|unit| !is_documented(unit));
        let (waived, missing): (Vec<_>, Vec<_>) = undocumented.partition(|unit| waivers.covers(&unit.code));
        Self {
            covered: inventory.units.len() - missing.len(),
            total: inventory.units.len(),
            waived: waived.len(),
            cited: cited.len(),
            unexplained: missing
                .iter()
                .map(|unit| unit.code.clone())
                .filter(|code| cited.contains(code))
                .collect(),
            stale: Stale::all(paths, graph, surface),
            unread: Reading::all(paths, surface).iter().map(|(book, _)| paths.relative(book)).collect(),
            by_file: inventory.by_file.clone(),
            missing: missing.into_iter().cloned().collect(),
            errors: inventory.errors.clone(),
            uncounted: inventory.uncounted.clone(),
            surface: surface.to_owned(),
            source_root: inventory.source_root.clone(),
            excludes: inventory.excludes.clone(),
        }
    }

    /// Whether more units are waived than explained.
    pub fn rests_on_waivers(&self) -> bool {
        self.waived * 2 > self.total
    }

    /// Whether every unit is covered, at most half by a waiver, and no page is stale or awaits a reader. With an
    /// empty or faulty inventory it never is.
    pub fn is_complete(&self) -> bool {
        let is_covered = self.total > 0 && self.covered == self.total && !self.rests_on_waivers();
        self.errors.is_empty() && is_covered && self.stale.is_empty() && self.unread.is_empty()
    }
}

/// A JSON file, or `None` if there is no such file.
fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let text = workhorse_files::read_text_if_present(path, 256 * workhorse_files::MIB)?;
    text.map(|text| workhorse_files::json::from_str(&text).map_err(|why| unreadable(path, &why))).transpose()
}

fn unreadable(path: &Path, why: &dyn std::fmt::Display) -> Error {
    Error::Unreadable { path: path.display().to_string(), why: why.to_string() }
}
