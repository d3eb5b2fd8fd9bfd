//! The QA context: what a change touched in the feature book, and so what QA must prove.

mod book;
mod build;
mod criteria;
mod owned;
mod reach;
mod render;
mod stand_in;

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use workhorse_files::{json, read_text_if_present};

pub use self::build::{BuildError, Request, SourceRoot, build};
pub use self::criteria::read as criteria;
pub use self::stand_in::stand_in;
pub use crate::diff::WORKTREE;
use crate::spec_dir::{GENERATED_LIMIT, QA_CONTEXT};
use crate::text::sha256;
use crate::{SpecDir, Validation};

const VERSION: u32 = 1;

/// The content of `qa-okf-context.json`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct QaContext {
    /// Always 1.
    pub version: u32,
    /// Whether the book has any nodes.
    pub available: bool,
    /// The revision the change starts from.
    pub base: String,
    /// The revision it ends at, or `WORKTREE`.
    pub head: String,
    /// The production files that changed.
    pub changed_code: Vec<ChangedFile>,
    /// Every node the change reaches, and why.
    pub direct_nodes: Vec<Reached>,
    /// The reached nodes that are not flows.
    pub contracts: Vec<String>,
    /// The reached flows.
    pub journeys: Vec<String>,
    /// The same as `journeys`.
    pub journey_nodes: Vec<String>,
    /// The tests that reached nodes name.
    pub verification_refs: Vec<VerificationRef>,
    /// What is wrong with the book's hold on this change.
    pub health_findings: Vec<Finding>,
    /// The story's criteria.
    pub acceptance_criteria: Vec<Criterion>,
    /// The book's claims about the reached nodes, sorted by id.
    pub obligations: Vec<Obligation>,
}

/// One changed file, with the lines and declarations touched on each side.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct ChangedFile {
    /// Its path now, or its last path if it was deleted.
    pub path: String,
    /// Its path before, unless it is new.
    pub base_path: Option<String>,
    /// Its path after, unless it was deleted.
    pub head_path: Option<String>,
    /// What happened to it.
    pub status: Change,
    /// The lines removed or replaced, from 1.
    pub base_lines: Vec<u32>,
    /// The lines added, from 1.
    pub head_lines: Vec<u32>,
    /// The innermost declaration around each of `base_lines`.
    pub base_symbols: Vec<String>,
    /// The innermost declaration around each of `head_lines`.
    pub head_symbols: Vec<String>,
}

/// What happened to a file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "git's own words")]
#[non_exhaustive]
pub enum Change {
    Added,
    #[default]
    Modified,
    Deleted,
    Renamed,
}

/// A node that the change reaches.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reached {
    /// The node's id.
    pub node: String,
    /// Every way it was reached.
    #[serde(default)]
    pub reasons: Vec<Reason>,
}

/// Why a node is reached.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reason {
    /// Such as `changed-code`, `file-owner`, or the key of a field that two nodes share.
    pub kind: String,
    /// The code reference, node or value behind it.
    #[serde(rename = "ref")]
    pub reference: String,
}

/// A test that a node's `verify:` field names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VerificationRef {
    /// The node's id.
    pub node: String,
    /// The reference as written.
    #[serde(rename = "ref")]
    pub reference: String,
    /// Its file.
    pub path: String,
    /// In the index of the whole book: whether the change reaches the node.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub impacted: Option<bool>,
}

/// A gap between the book and the change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// `unmapped-change`, `dangling-grounding`, `missing-verification` or `external-source-root`.
    pub kind: String,
    /// An error makes the QA context unusable.
    pub severity: Severity,
    /// What is wrong and what to do.
    #[serde(default)]
    pub message: String,
    /// The file it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The node it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    /// The reference it is about.
    #[serde(rename = "ref", default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let subject = self.node.as_deref().or(self.path.as_deref()).unwrap_or_default();
        write!(f, "{} at `{subject}`: {}", self.kind, self.message)
    }
}

/// How much a finding matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// No plan validates until it is fixed.
    Error,
    /// Worth knowing.
    Warning,
}

/// One acceptance criterion of the story.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Criterion {
    /// `ac:<n>`.
    pub id: String,
    /// Its text.
    #[serde(default)]
    pub requirement: String,
    /// `behavioral`, unless another tool wrote the QA context.
    #[serde(default = "behavioral")]
    pub kind: String,
    /// Whether the story has it in another form than a list item. Known only when read from the story.
    #[serde(skip)]
    pub is_unlisted: bool,
}

fn behavioral() -> String {
    "behavioral".to_owned()
}

/// One claim that the book makes about a reached node.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Obligation {
    /// `okf:<node>:contract`, `okf:<node>:end-state` or `okf:<node>:<key>:<n>`.
    pub id: String,
    /// `contract`, `journey` or the field's key.
    #[serde(default)]
    pub kind: String,
    /// The node's id.
    #[serde(default)]
    pub node: String,
    /// The node's page.
    #[serde(default)]
    pub source: String,
    /// The claim.
    #[serde(default)]
    pub requirement: String,
    /// Whether evidence is required. If not, the claim is only context.
    #[serde(default = "required")]
    pub required: bool,
    /// `live` when required, else `context`.
    #[serde(default)]
    pub evidence_required: String,
    /// Why the node is reached.
    #[serde(default)]
    pub reasons: Vec<Reason>,
    /// How the book says to find the node on screen: `role`, `name`, `route` and the like.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub locators: BTreeMap<String, Vec<String>>,
}

fn required() -> bool {
    true
}

impl QaContext {
    /// Reads the QA context and checks its version, its types and that its ids are unique.
    pub fn load(spec: &SpecDir) -> Result<Self, Vec<String>> {
        Self::load_with_digest(spec).map(|(qa_context, _)| qa_context)
    }

    pub(crate) fn load_with_digest(spec: &SpecDir) -> Result<(Self, String), Vec<String>> {
        let rebuild = |why: String| format!("{why}; build it with `ostler qa context`");
        let text = read_text_if_present(&spec.qa_context(), GENERATED_LIMIT)
            .map_err(|error| vec![error.to_string()])?
            .ok_or_else(|| {
                vec![rebuild(format!("the QA context `{}` is missing", spec.qa_context().display()))]
            })?;
        let qa_context: Self = json::from_str(&text).map_err(|error| {
            vec![rebuild(format!("the QA context `{QA_CONTEXT}` is malformed ({error})"))]
        })?;

        let mut problems = Vec::new();
        if qa_context.version != VERSION {
            problems
                .push(rebuild(format!("the QA context has version {}, not {VERSION}", qa_context.version)));
        }
        let mut seen = HashSet::new();
        for id in qa_context.ids().filter(|id| !seen.insert(*id)) {
            problems.push(format!(
                "the QA context holds the id `{id}` twice; give each its own heading or number"
            ));
        }
        if problems.is_empty() { Ok((qa_context, sha256(text))) } else { Err(problems) }
    }

    /// The findings that make the QA context unusable.
    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.health_findings.iter().filter(|finding| finding.severity == Severity::Error)
    }

    /// The ids that need evidence: every criterion, then every required obligation.
    pub fn required(&self) -> impl Iterator<Item = &str> {
        let required = self.obligations.iter().filter(|obligation| obligation.required);
        self.acceptance_criteria.iter().map(|c| c.id.as_str()).chain(required.map(|o| o.id.as_str()))
    }

    /// Every id that a scenario may cover.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        let criteria = self.acceptance_criteria.iter().map(|criterion| criterion.id.as_str());
        criteria.chain(self.obligations.iter().map(|obligation| obligation.id.as_str()))
    }
}

/// Checks the form of the QA context on disk. Its findings are not judged; see [`QaContext::errors`].
pub fn validate(spec: &SpecDir) -> Validation {
    QaContext::load(spec).err().unwrap_or_default().into()
}
