//! Builds the QA context from a diff and the two versions of the book.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use ostler::Book;
use ostler::graph::CodeRef;
use ostler::symbols::{Outline, has_generated_header};

use super::book::{Claims, Union};
use super::reach::Reach;
use super::{
    Change, ChangedFile, Finding, QaContext, Reached, Severity, VERSION, VerificationRef, criteria, owned,
    render,
};
use crate::diff::{Changes, FileDiff, Side, Version};
use crate::spec_dir::{QA_CONTEXT, VERIFICATION_INDEX, resolve};
use crate::{DiffError, SpecDir};

/// Which part of a change to map onto the book.
#[derive(Debug, Clone)]
pub struct Request {
    /// If there are any, only changes under them count.
    pub source_roots: Vec<SourceRoot>,
    /// The story whose criteria must be proved.
    pub story_file: Option<PathBuf>,
    /// The files that this change is made of, from the book's root. `None` stands for all that differ.
    pub only: Option<Vec<String>>,
    /// The stack manifest, from the book's root, which no page has to own.
    pub stack_manifest: String,
}

impl Default for Request {
    /// Everything that differs, with no story.
    fn default() -> Self {
        Self {
            source_roots: Vec::new(),
            story_file: None,
            only: None,
            stack_manifest: "qa-stack.yml".to_owned(),
        }
    }
}

/// The folder that holds a surface's code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceRoot {
    /// The surface: a folder under the features root.
    pub surface: String,
    /// Absolute, or from the book's root.
    pub path: PathBuf,
}

/// Why no QA context could be built. A QA context with error findings is not one of these.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// Git could not say what changed.
    #[error(transparent)]
    Diff(#[from] DiffError),
    /// The story could not be read.
    #[error("cannot read the story's criteria: {0}")]
    Story(String),
    /// The QA context could not be written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Builds the QA context and writes it into the spec folder, as JSON and as a page, beside the verification index.
///
/// The `changes` are those of the book's root. The QA context is usable if it has no [`errors`](QaContext::errors).
pub fn build(
    book: &Book,
    spec: &SpecDir,
    request: &Request,
    changes: &dyn Changes,
) -> Result<QaContext, BuildError> {
    let (roots, mut findings) = local_roots(book.paths().root(), &request.source_roots);
    let in_scope = |path: &str| {
        request.source_roots.is_empty() || roots.iter().any(|root| Path::new(path).starts_with(&root.path))
    };
    let needs_a_page = |path: &str| in_scope(path) && owned::by_a_page(path, book.paths(), spec, request);
    let diffs = changes.files(request.only.as_deref(), &needs_a_page)?;
    let changed_code: Vec<_> = diffs.iter().filter_map(changed_file).collect();

    let union = Union::read(book, changes)?;
    let mut reach = Reach::direct(&union, &changed_code, &roots, &mut findings);
    reach.close();
    let mut sources = Sources { changes, outlines: HashMap::new() };
    let mut grounded = BTreeSet::new();
    for (node, _) in reach.nodes() {
        if sources.check(node, &mut findings)? {
            grounded.insert(node.id.as_str());
        }
    }
    let required = reach.required(&grounded);

    let mut obligations: Vec<_> = reach
        .nodes()
        .flat_map(|(node, reasons)| node.obligations(&reasons, required.contains(node.id.as_str())))
        .collect();
    obligations.sort_by(|one, other| one.id.cmp(&other.id));
    let ids = |journeys: bool| {
        reach
            .nodes()
            .filter(|(node, _)| node.is_journey() == journeys)
            .map(|(node, _)| node.id.clone())
            .collect()
    };
    let qa_context = QaContext {
        version: VERSION,
        available: union.nodes().next().is_some(),
        base: changes.revision(Version::Base).to_owned(),
        head: changes.revision(Version::Head).to_owned(),
        changed_code,
        direct_nodes: reach
            .nodes()
            .map(|(node, reasons)| Reached { node: node.id.clone(), reasons })
            .collect(),
        contracts: ids(false),
        journeys: ids(true),
        journey_nodes: ids(true),
        verification_refs: reach.nodes().flat_map(|(node, _)| verifications(node, None)).collect(),
        health_findings: findings,
        acceptance_criteria: request
            .story_file
            .as_ref()
            .map(|story| criteria::read(book, story))
            .transpose()?
            .unwrap_or_default(),
        obligations,
    };

    let index: Vec<_> =
        union.nodes().flat_map(|node| verifications(node, Some(reach.has(&node.id)))).collect();
    spec.write_json(VERIFICATION_INDEX, &index)?;
    workhorse_files::replace(&spec.qa_context().with_extension("md"), render::page(&qa_context))?;
    spec.write_json(QA_CONTEXT, &qa_context)?;
    Ok(qa_context)
}

/// The roots inside the book's repository, made relative, and a warning for each of the others.
fn local_roots(top: &Path, roots: &[SourceRoot]) -> (Vec<SourceRoot>, Vec<Finding>) {
    let (mut local, mut warnings) = (Vec::new(), Vec::new());
    for root in roots {
        let folder = resolve(&top.join(&root.path));
        match folder.strip_prefix(top) {
            Ok(path) if folder == top || !folder.join(".git").exists() => {
                local.push(SourceRoot { surface: root.surface.clone(), path: path.to_owned() });
            }
            _ => warnings.push(Finding {
                path: Some(root.path.to_string_lossy().into_owned()),
                ..Finding::new(
                    "external-source-root",
                    Severity::Warning,
                    "it is in another repository, so its changes are not mapped",
                )
            }),
        }
    }
    (local, warnings)
}

/// `None` for a file that has no text on either side, or that says it is generated.
fn changed_file(diff: &FileDiff) -> Option<ChangedFile> {
    let (base, head) = (diff.base.as_ref(), diff.head.as_ref());
    let has_text = |side: &Side| side.text().is_some_and(|text| !text.trim().is_empty());
    if !base.into_iter().chain(head).any(has_text) || has_generated_header(&head.or(base)?.bytes) {
        return None;
    }
    let lines = |side: Option<&Side>| side.map(|side| side.lines.clone()).unwrap_or_default();
    Some(ChangedFile {
        path: diff.path().to_owned(),
        base_path: base.map(|side| side.path.clone()),
        head_path: head.map(|side| side.path.clone()),
        status: match (base, head) {
            (None, _) => Change::Added,
            (_, None) => Change::Deleted,
            (Some(base), Some(head)) if base.path != head.path => Change::Renamed,
            _ => Change::Modified,
        },
        base_lines: lines(base),
        head_lines: lines(head),
        base_symbols: base.and_then(changed_symbols).unwrap_or_default(),
        head_symbols: head.and_then(changed_symbols).unwrap_or_default(),
    })
}

fn changed_symbols(side: &Side) -> Option<Vec<String>> {
    let outline = Outline::of(&side.path, &side.text()?)?;
    let shipped = side.lines.iter().map(|&line| line as usize).filter(|&line| !outline.is_test_line(line));
    let names: BTreeSet<_> =
        shipped.filter_map(|line| outline.declaration_at(line)).map(|found| &found.name).collect();
    Some(names.into_iter().cloned().collect())
}

fn verifications(node: &Claims, impacted: Option<bool>) -> impl Iterator<Item = VerificationRef> {
    CodeRef::all_in(node.values("verify")).into_iter().map(move |test| VerificationRef {
        node: node.id.clone(),
        reference: test.to_string(),
        path: test.path,
        impacted,
    })
}

/// The cited files of both versions, each parsed once.
struct Sources<'a> {
    changes: &'a dyn Changes,
    outlines: HashMap<(Version, String), Source>,
}

enum Source {
    Absent,
    /// In a language that grounds any symbol.
    Opaque,
    Parsed(Outline),
}

impl Sources<'_> {
    /// Reports what is wrong with a reached node, and tells whether any of its `code:` references resolves.
    fn check(&mut self, node: &Claims, findings: &mut Vec<Finding>) -> Result<bool, DiffError> {
        let about = |kind, severity, message: &str| Finding {
            node: Some(node.id.clone()),
            ..Finding::new(kind, severity, message)
        };
        let mut any = false;
        for cited in &node.code {
            if self.declares(Version::Head, cited)? || self.declares(Version::Base, cited)? {
                any = true;
            // A reference that only the old page held has been fixed already.
            } else if node.code_now.contains(cited) {
                let message =
                    format!("`{cited}` exists neither before nor after the change; correct or remove it");
                findings.push(Finding {
                    reference: Some(cited.to_string()),
                    ..about("dangling-grounding", Severity::Error, &message)
                });
            }
        }
        if node.may_name_a_test() && CodeRef::all_in(node.values("verify")).is_empty() {
            findings.push(about(
                "missing-verification",
                Severity::Warning,
                "no `verify:` field names a test for it",
            ));
        }
        Ok(any)
    }

    fn declares(&mut self, version: Version, cited: &CodeRef) -> Result<bool, DiffError> {
        let key = (version, cited.path.clone());
        if !self.outlines.contains_key(&key) {
            let parse =
                |bytes| String::from_utf8(bytes).ok().and_then(|text| Outline::of(&cited.path, &text));
            let source = match self.changes.read(version, &cited.path)? {
                Some(bytes) => parse(bytes).map_or(Source::Opaque, Source::Parsed),
                None if is_link_to_file(&self.changes.root().join(&cited.path)) => Source::Opaque,
                None => Source::Absent,
            };
            self.outlines.insert(key.clone(), source);
        }
        Ok(match &self.outlines[&key] {
            Source::Absent => false,
            Source::Opaque => true,
            Source::Parsed(outline) => cited.symbol.as_ref().is_none_or(|symbol| outline.grounds(symbol)),
        })
    }
}

fn is_link_to_file(path: &Path) -> bool {
    path.is_symlink() && path.is_file()
}

impl Finding {
    pub(super) fn new(kind: &str, severity: Severity, message: &str) -> Self {
        Self {
            kind: kind.to_owned(),
            severity,
            message: message.to_owned(),
            path: None,
            node: None,
            reference: None,
        }
    }
}
