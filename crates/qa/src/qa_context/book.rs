//! The feature book before and after the change, merged, so that deleting a claim does not escape it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use ostler::graph::{CodeRef, Graph};
use ostler::markdown::Document;
use ostler::{Book, NodeType};

use super::{Obligation, Reason};
use crate::DiffError;
use crate::diff::{Changes, Version};
use crate::text::means_none;

/// The fields whose values are obligations on a node of any type.
const ALWAYS_REQUIRED: [&str; 8] = [
    "consistency",
    "consistency rule",
    "consistency group",
    "persistence",
    "emits",
    "consumes",
    "concurrency",
    "idempotency",
];
const LOCATORS: [&str; 7] = ["selector", "role", "name", "keyboard", "route", "entry", "params"];

/// The claims of each page of the last book that was read. A story builds its QA context several times, and changes
/// few pages.
static LAST_READ: Mutex<BTreeMap<String, Page>> = Mutex::new(BTreeMap::new());

pub(super) struct Union(BTreeMap<String, Arc<Claims>>);

/// All that a page claims follows from its path, the features root and its two texts.
struct Page {
    features_root: String,
    texts: Texts,
    claims: Vec<Arc<Claims>>,
}

/// A page now and at the base. The second is left out if it is the same.
type Texts = [Option<Vec<u8>>; 2];

/// What either version of the book says of one node.
pub(super) struct Claims {
    pub id: String,
    pub surface: String,
    pub parents: BTreeSet<String>,
    /// For a flow: the nodes that its page links to.
    pub links: BTreeSet<String>,
    pub code: BTreeSet<CodeRef>,
    /// The part of `code` that the page still holds.
    pub code_now: BTreeSet<CodeRef>,
    node_type: NodeType,
    page: String,
    title: String,
    /// The present values first, so that an obligation's number matches the page.
    fields: BTreeMap<String, Vec<String>>,
}

impl Union {
    pub(super) fn read(book: &Book, changes: &dyn Changes) -> Result<Self, DiffError> {
        let features_root = book.paths().relative(book.paths().features_root());
        let read = |version| changes.read_under(version, &features_root, &|path| book.is_page(path));
        let present = read(Version::Head)?.into_iter().map(|(path, text)| (path, [Some(text), None]));
        let mut texts: BTreeMap<String, Texts> = present.collect();
        for (path, text) in read(Version::Base)? {
            let [now, was] = texts.entry(path).or_default();
            *was = Some(text).filter(|text| now.as_ref() != Some(text));
        }

        let mut pages = LAST_READ.lock().unwrap_or_else(PoisonError::into_inner);
        pages
            .retain(|path, page| page.features_root == features_root && texts.get(path) == Some(&page.texts));
        texts.retain(|path, _| !pages.contains_key(path));
        let mut claims = BTreeMap::new();
        for (side, version) in [Version::Head, Version::Base].into_iter().enumerate() {
            let documents = texts.iter().filter_map(|(path, texts)| {
                Some((path.clone(), Document::parse(String::from_utf8_lossy(texts[side].as_ref()?)).ok()?))
            });
            Self::absorb(&mut claims, &book.graph_of(documents), version);
        }
        for (path, texts) in texts {
            pages.insert(path, Page { features_root: features_root.clone(), texts, claims: Vec::new() });
        }
        for claims in claims.into_values() {
            if let Some(page) = pages.get_mut(&claims.page) {
                page.claims.push(Arc::new(claims));
            }
        }
        Ok(Self(pages.values().flat_map(|page| &page.claims).map(|it| (it.id.clone(), it.clone())).collect()))
    }

    fn absorb(all: &mut BTreeMap<String, Claims>, graph: &Graph, version: Version) {
        for node in graph.nodes() {
            let claims = all.entry(node.id.clone()).or_insert_with(|| Claims {
                id: node.id.clone(),
                surface: node.surface.clone(),
                parents: BTreeSet::new(),
                links: BTreeSet::new(),
                code: BTreeSet::new(),
                code_now: BTreeSet::new(),
                node_type: node.node_type,
                page: node.path.clone(),
                title: node.title.clone(),
                fields: BTreeMap::new(),
            });
            claims.parents.extend(graph.ancestors(node).map(|parent| parent.id.clone()));
            if node.node_type == NodeType::Flow {
                let edges = graph.nodes_on(&node.path).iter().flat_map(|part| &part.edges);
                claims.links.extend(edges.map(|edge| edge.to.clone()).filter(|to| *to != node.id));
            }
            claims.code.extend(node.code_refs());
            if version == Version::Head {
                claims.code_now.extend(node.code_refs());
            }
            for (key, values) in node.fields.iter() {
                let merged = claims.fields.entry(key.to_owned()).or_default();
                let new: Vec<_> = values.iter().filter(|value| !merged.contains(value)).cloned().collect();
                merged.extend(new);
            }
        }
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = &Claims> {
        self.0.values().map(Arc::as_ref)
    }

    pub(super) fn get(&self, id: &str) -> Option<&Claims> {
        self.0.get(id).map(Arc::as_ref)
    }
}

impl Claims {
    pub(super) fn values(&self, key: &str) -> &[String] {
        self.fields.get(key).map_or(&[], Vec::as_slice)
    }

    pub(super) fn may_name_a_test(&self) -> bool {
        self.node_type.fields().any(|field| field.name == "verify")
    }

    pub(super) fn is_journey(&self) -> bool {
        self.node_type == NodeType::Flow
    }

    pub(super) fn obligations(&self, reasons: &[Reason], required: bool) -> Vec<Obligation> {
        let locators = LOCATORS.into_iter().map(|key| (key.to_owned(), self.values(key).to_vec()));
        let locators: BTreeMap<_, _> = locators.filter(|(_, values)| !values.is_empty()).collect();
        let obligation = |suffix: &str, kind: &str, requirement: &str| Obligation {
            id: format!("okf:{}:{suffix}", self.id),
            kind: kind.to_owned(),
            node: self.id.clone(),
            source: self.page.clone(),
            requirement: requirement.to_owned(),
            required,
            evidence_required: if required { "live" } else { "context" }.to_owned(),
            reasons: reasons.to_vec(),
            locators: locators.clone(),
        };

        let (suffix, kind) =
            if self.is_journey() { ("end-state", "journey") } else { ("contract", "contract") };
        let mut all = vec![obligation(suffix, kind, &self.title)];
        for key in ALWAYS_REQUIRED.iter().chain(required_by(self.node_type)) {
            let kind = key.replace(' ', "-");
            // `name: none` fills a required field and promises nothing, where `auth: none` does.
            let is_claim = |value: &str| !(LOCATORS.contains(key) && means_none(value.trim_matches('`')));
            let claims = (1..).zip(self.values(key)).filter(|(_, value)| is_claim(value));
            all.extend(claims.map(|(n, value)| obligation(&format!("{kind}:{n}"), &kind, value)));
        }
        all
    }
}

fn required_by(node_type: NodeType) -> &'static [&'static str] {
    match node_type {
        NodeType::Flow => &["start", "end"],
        NodeType::Component => &["role", "name", "keyboard", "states"],
        NodeType::Command => &["does"],
        NodeType::Endpoint => &["does", "status", "statuses", "error", "errors", "auth", "authorization"],
        NodeType::Invocation => {
            &["does", "status", "statuses", "error", "errors", "auth", "authorization", "when"]
        }
        NodeType::Interaction => &["when", "does", "keyboard"],
        NodeType::Method => &["returns", "raises"],
        NodeType::Field => &["required", "default", "semantics"],
        NodeType::Screen
        | NodeType::Cli
        | NodeType::Server
        | NodeType::Concept
        | NodeType::Format
        | NodeType::Runbook
        | NodeType::Environment
        | NodeType::Step
        | NodeType::Untyped => &[],
    }
}
