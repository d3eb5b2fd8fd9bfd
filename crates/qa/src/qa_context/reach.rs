//! Which nodes a change reaches, why, and which of them need evidence.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::book::{Claims, Union};
use super::{Change, ChangedFile, Finding, Reason, Severity, SourceRoot};
use crate::text::pattern;

/// A symbol cited by this many nodes says nothing about any one of them.
const WIDELY_CITED: usize = 3;

/// A field of a reached node, the field of the nodes that the same value reaches, and the reason they get.
const PAIRINGS: [(&str, &str, &str); 9] = [
    ("emits", "consumes", "event-consumer"),
    ("consumes", "emits", "event-producer"),
    ("consistency", "consistency", "consistency"),
    ("consistency rule", "consistency rule", "consistency-rule"),
    ("consistency group", "consistency group", "consistency-group"),
    ("persistence", "persistence", "persistence"),
    ("event", "event", "event"),
    ("concurrency", "concurrency", "concurrency"),
    ("idempotency", "idempotency", "idempotency"),
];

pub(super) struct Reach<'a> {
    book: &'a Union,
    reasons: BTreeMap<&'a str, BTreeSet<Reason>>,
    /// The nodes that cite a changed symbol.
    cite_a_change: BTreeSet<&'a str>,
    /// The nodes that a change points at and few others.
    singled_out: BTreeSet<&'a str>,
}

/// A node, and the symbol that it cites in some file.
type Citation<'a> = (&'a str, Option<&'a str>);

impl<'a> Reach<'a> {
    /// The nodes that own the changed files. A file that nothing owns is a finding.
    pub(super) fn direct(
        book: &'a Union,
        changes: &[ChangedFile],
        roots: &[SourceRoot],
        findings: &mut Vec<Finding>,
    ) -> Self {
        let mut reach = Self {
            book,
            reasons: BTreeMap::new(),
            cite_a_change: BTreeSet::new(),
            singled_out: BTreeSet::new(),
        };
        let mut citations: HashMap<&str, Vec<Citation>> = HashMap::new();
        for node in book.nodes() {
            for cited in &node.code {
                citations
                    .entry(cited.path.trim_start_matches("./"))
                    .or_default()
                    .push((&node.id, cited.symbol.as_deref()));
            }
        }

        let mut surfaces = HashMap::new();
        for file in changes {
            let paths: BTreeSet<_> = file.base_path.iter().chain(&file.head_path).collect();
            let citing: Vec<_> = paths
                .into_iter()
                .filter_map(|path| citations.get(path.as_str()))
                .flatten()
                .copied()
                .collect();
            if !citing.is_empty() {
                reach.add_citing(file, &citing);
                continue;
            }
            let holding = roots.iter().filter(|root| Path::new(&file.path).starts_with(&root.path));
            let surface =
                holding.max_by_key(|root| root.path.components().count()).map(|root| root.surface.as_str());
            // One file is reason enough for a whole surface; listing each would swamp the QA context.
            let owned = surface.is_some_and(|surface| {
                *surfaces.entry(surface).or_insert_with(|| reach.add_surface(surface, &file.path))
            });
            if !owned && file.status != Change::Deleted {
                let message = "no page owns this changed file; cite it in the `code:` field of the node that it implements";
                findings.push(Finding {
                    path: Some(file.path.clone()),
                    ..Finding::new("unmapped-change", Severity::Error, message)
                });
            }
        }
        reach
    }

    fn add_citing(&mut self, file: &ChangedFile, citing: &[Citation<'a>]) {
        let mut by_symbol = BTreeSet::new();
        for symbol in file.base_symbols.iter().chain(&file.head_symbols) {
            let nodes = nearest(symbol, citing);
            for node in &nodes {
                self.add(node, "changed-code", &format!("{}::{symbol}", file.path));
            }
            self.singled_out.extend(nodes.iter().filter(|_| nodes.len() < WIDELY_CITED));
            by_symbol.extend(nodes);
        }
        let owners: BTreeSet<_> = citing.iter().map(|(node, _)| *node).collect();
        for node in owners.difference(&by_symbol) {
            self.add(node, "file-owner", &file.path);
        }
        self.singled_out.extend(owners.iter().filter(|_| owners.len() == 1));
        self.cite_a_change.extend(by_symbol);
    }

    /// Tells whether the surface has any node.
    fn add_surface(&mut self, surface: &str, path: &str) -> bool {
        let nodes = self.book.nodes().filter(|node| node.surface == surface);
        nodes.map(|node| self.add(&node.id, "surface-owner", path)).count() > 0
    }

    /// Tells whether the node is newly reached.
    fn add(&mut self, id: &str, kind: &str, reference: &str) -> bool {
        let Some(node) = self.book.get(id) else { return false };
        let reasons = self.reasons.entry(&node.id).or_default();
        let is_new = reasons.is_empty();
        reasons.insert(Reason { kind: kind.to_owned(), reference: reference.to_owned() });
        is_new
    }

    /// Adds what the directly reached nodes are part of, and what depends on them.
    pub(super) fn close(&mut self) {
        for node in self.claims() {
            for parent in &node.parents {
                self.add(parent, "contains-impacted-node", &node.id);
            }
        }
        let mut grew = true;
        while std::mem::take(&mut grew) {
            for flow in self.book.nodes().filter(|node| node.is_journey()) {
                for target in &flow.links {
                    grew |= self.has(target) && self.add(&flow.id, "flow-links-contract", target);
                }
            }
        }
        for flow in self.claims() {
            for target in &flow.links {
                self.add(target, "flow-contract-closure", &flow.id);
            }
        }
        self.add_paired();
    }

    fn add_paired(&mut self) {
        let mut holders: HashMap<(&str, &str), Vec<&Claims>> = HashMap::new();
        for node in self.book.nodes() {
            for (_, key, _) in PAIRINGS {
                shared_values(node, key)
                    .for_each(|value| holders.entry((key, value)).or_default().push(node));
            }
        }
        let (mut pending, mut followed) = (self.claims(), HashSet::new());
        while let Some(node) = pending.pop() {
            for (own, theirs, kind) in PAIRINGS {
                for value in shared_values(node, own).filter(|value| followed.insert((own, *value))) {
                    let others = holders
                        .get(&(theirs, value))
                        .into_iter()
                        .flatten()
                        .filter(|other| other.id != node.id);
                    pending.extend(others.filter(|other| self.add(&other.id, kind, value)));
                }
            }
        }
    }

    fn claims(&self) -> Vec<&'a Claims> {
        self.reasons.keys().filter_map(|id| self.book.get(id)).collect()
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.reasons.contains_key(id)
    }

    /// Every reached node with its reasons, by id.
    pub(super) fn nodes(&self) -> impl Iterator<Item = (&'a Claims, Vec<Reason>)> {
        self.reasons
            .iter()
            .filter_map(|(id, reasons)| Some((self.book.get(id)?, reasons.iter().cloned().collect())))
    }

    /// The nodes that need evidence, given those whose `code:` resolves. The rest are context: a shared
    /// stylesheet must not oblige a whole app.
    pub(super) fn required(&self, grounded: &BTreeSet<&'a str>) -> BTreeSet<&'a str> {
        let specific = &self.singled_out & grounded;
        if specific.is_empty() { self.cite_a_change.clone() } else { specific }
    }
}

/// The nodes that cite `symbol`, or else those that cite the nearest declaration around it.
fn nearest<'a>(symbol: &str, citing: &[Citation<'a>]) -> BTreeSet<&'a str> {
    fn parts(symbol: &str) -> Vec<&str> {
        pattern!(r"[\w$]+").find_iter(symbol).map(|part| part.as_str()).collect()
    }
    let changed = parts(symbol);
    let cited: Vec<_> = citing.iter().filter_map(|(node, symbol)| Some((*node, parts((*symbol)?)))).collect();
    let citing = |scope: &[&str]| -> BTreeSet<_> {
        cited
            .iter()
            .filter(|(_, name)| !name.is_empty() && scope.ends_with(name))
            .map(|(node, _)| *node)
            .collect()
    };
    (1..=changed.len())
        .rev()
        .map(|depth| citing(&changed[..depth]))
        .find(|nodes| !nodes.is_empty())
        .unwrap_or_default()
}

/// The values of a field that can tie two nodes together. Both saying `none` ties nothing.
fn shared_values<'a>(node: &'a Claims, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let values = node.values(key).iter().map(|value| value.trim_matches(['`', ' ']));
    values.filter(|value| !crate::text::means_none(value))
}
