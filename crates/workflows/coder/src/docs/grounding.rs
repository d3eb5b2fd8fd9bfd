//! The check that the book cites the changed code, and that this story left it sound.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_kit::book::doctor::Code;
use workhorse_kit::book::graph::{CodeRef, Graph, Node};
use workhorse_kit::book::{Book, markdown};
use workhorse_kit::findings::Findings;
use workhorse_kit::qa::qa_context::{Change, QaContext};
use workhorse_kit::workspace::{NamedRepo, Workspace};

use super::turns::RepoWork;
use crate::shared::changes::code_digest;
use crate::shared::paths;
use crate::shared::plan::Plan;
use crate::shared::work::{Extent, Work};

/// What a writer would otherwise have to search for.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Survey {
    pub(super) features_root: PathBuf,
    pub(super) changes: Vec<RepoWork>,
    pub(super) ungrounded: Vec<String>,
}

/// `None` if the repository keeps no book.
#[node(stub = Some(Survey::default()))]
pub(super) fn survey(at: &Paths, work: &Work) -> Result<Option<Survey>> {
    let book = paths::book(at)?;
    if !paths::has_pages(&book) {
        return Ok(None);
    }
    let workspace = Workspace::of(at)?;
    let (docs, mut changes, mut qa_context) = (workspace.docs_repo()?, Vec::new(), None);
    for repo in workspace.repos()? {
        let extent = work.extent(at, &repo)?;
        let changed: Vec<_> = extent.own.iter().map(ToString::to_string).collect();
        if !changed.is_empty() {
            changes.push(RepoWork {
                path: at.portable(repo.git.root()),
                base: extent.base.short().into(),
                changed,
            });
        }
        if docs.as_ref() == Some(&repo) {
            qa_context = local_qa_context(at, work, &repo, &extent)?;
        }
    }
    let ungrounded = qa_context
        .map(|qa_context| ungrounded(&reached_pages(&book, &qa_context), &qa_context))
        .unwrap_or_default();
    Ok(Some(Survey { features_root: at.portable(book.paths().features_root()), changes, ungrounded }))
}

/// `claimed` is whether the writer says that it documented something, and `code` the digest to keep.
#[node]
pub(super) fn check_grounding(
    at: &Paths,
    work: &Work,
    named: &BTreeSet<String>,
    claimed: bool,
    code: &str,
) -> Result<Findings> {
    let book = paths::book(at)?;
    let (qa_context, edits) = match Workspace::of(at)?.docs_repo()? {
        Some(repo) => {
            let extent = work.extent(at, &repo)?;
            (local_qa_context(at, work, &repo, &extent)?, Edits::of(&book, repo, &extent))
        }
        None => (None, Edits { book: &book, since: None, pages: BTreeSet::new() }),
    };
    let (graph, mut findings) = (book.graph(), Findings::default());
    if code_digest(&work.baseline).run(at)? != code {
        let undo = "a file outside the book was changed or added while documenting; put it back as it was";
        findings.add("code-changed", "the code", undo);
    }
    let named: BTreeSet<_> = named.iter().map(|id| book.paths().real(id)).collect();
    if claimed && !named.iter().any(|id| graph.node(id).is_some()) {
        let how = "`documented` must name a node that exists, by its page's path from the repository's root";
        findings.add("no-node", "nodes", how);
    }
    // The QA context's own errors are left out. These two checks find those that are the story's.
    for reference in qa_context.iter().flat_map(|qa_context| ungrounded(&graph, qa_context)) {
        findings.add("ungrounded", reference, "it changed, and no node's `code:` cites it");
    }

    let obligations = qa_context.iter().flat_map(|qa_context| &qa_context.obligations);
    let implicated = obligations.filter(|it| it.required).map(|it| it.node.as_str());
    // Naming a whole page claims only what was edited on it.
    let affected: BTreeSet<_> =
        implicated.chain(named.iter().map(String::as_str).filter(|id| id.contains('#'))).collect();
    for error in book.doctor_pages(&graph)? {
        // Code in another repository cannot be found from the book.
        let unknowable = qa_context.is_none()
            && matches!(error.code, Code::DanglingCodeRef | Code::MissingCodeSymbol | Code::MissingTest);
        if !error.is_error() || unknowable {
            continue;
        }
        let is_ours = match graph.node_at_line(&error.path, error.line) {
            Some(node) => affected.contains(node.id.as_str()) || edits.touch_node(&graph, node)?,
            None => edits.pages.contains(&error.path),
        };
        if is_ours {
            let place = format!("{}:{}", error.path, error.line);
            findings.add(error.code.as_str(), place, format!("{}. {}", error.message, error.suggestion));
        }
    }
    if let Some(repo) = Workspace::of(at)?.docs_repo()?.filter(|_| findings.is_empty()) {
        super::digests::renew(&book, &graph, &repo, &work.baseline)?;
    }
    Ok(findings)
}

/// The QA context, if all the planned code is in the book's repository. It is kept out of the spec folder,
/// where it would replace the one that QA's evidence rests on.
fn local_qa_context(at: &Paths, work: &Work, docs: &NamedRepo, extent: &Extent) -> Result<Option<QaContext>> {
    let workspace = Workspace::of(at)?;
    for service in Plan::read(at, &work.story)?.services {
        if workspace.repo(&service.repo)?.as_ref() != Some(docs) {
            return Ok(None);
        }
    }
    work.qa_context_of(at, docs, extent, &at.run_dir.join("docs-packet")).map(Some)
}

/// Every page that cites a changed file is among these.
fn reached_pages(book: &Book, qa_context: &QaContext) -> Graph {
    let pages: BTreeSet<_> = qa_context.obligations.iter().map(|it| &it.source).collect();
    book.graph_of(pages.into_iter().filter_map(|page| Some((page.clone(), book.document(page).ok()??))))
}

/// Each changed symbol, or changed file without one, that no node cites.
fn ungrounded(graph: &Graph, qa_context: &QaContext) -> Vec<String> {
    let cited: Vec<CodeRef> = graph.nodes().iter().flat_map(Node::code_refs).collect();
    let mut missing = Vec::new();
    for file in qa_context.changed_code.iter().filter(|file| file.status != Change::Deleted) {
        let in_file: Vec<_> =
            cited.iter().filter(|it| it.path.trim_start_matches("./") == file.path).collect();
        let symbols: Vec<_> = file.head_symbols.iter().filter(|it| !is_built_in(&file.path, it)).collect();
        if symbols.is_empty() && in_file.is_empty() {
            missing.push(file.path.clone());
        }
        for symbol in symbols {
            let holds = |outer: &str| {
                symbol.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            if !in_file.iter().filter_map(|it| it.symbol.as_deref()).any(holds) {
                missing.push(format!("{}::{symbol}", file.path));
            }
        }
    }
    missing
}

/// In Rust, what `impl Trait for str` or `for T` holds goes by the name of that type, which no page is about.
fn is_built_in(path: &str, symbol: &str) -> bool {
    const TYPES: &str = "str String char bool Vec Option Result Box Path PathBuf f32 f64 \
        i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize T";
    let outer = symbol.split('.').next().unwrap_or_default();
    Path::new(path).extension().is_some_and(|it| it == "rs") && TYPES.split(' ').any(|it| it == outer)
}

/// What the story did to the feature pages.
struct Edits<'a> {
    book: &'a Book,
    /// The book's repository, and the commit that the story starts from.
    since: Option<(NamedRepo, String)>,
    /// From the book's root.
    pages: BTreeSet<String>,
}

impl<'a> Edits<'a> {
    fn of(book: &'a Book, repo: NamedRepo, extent: &Extent) -> Self {
        let files = extent.own.iter().map(|path| repo.git.root().join(path));
        let pages = files.filter(|file| file.starts_with(book.paths().features_root()));
        let pages = pages.map(|file| book.paths().relative(file)).collect();
        Self { book, pages, since: Some((repo, extent.base.to_string())) }
    }

    /// Whether the node's own lines, those above its first child, are not as they were.
    fn touch_node(&self, graph: &Graph, node: &Node) -> Result<bool> {
        let Some((repo, base)) = self.since.as_ref().filter(|_| self.pages.contains(&node.path)) else {
            return Ok(false);
        };
        let before = repo.git.file_at(base, self.book.paths().root().join(&node.path))?.unwrap_or_default();
        let Some(page) = self.book.document(&node.path)? else { return Ok(true) };
        let is_own = |line| graph.node_at_line(&node.path, line).is_some_and(|holder| holder.id == node.id);
        let lines =
            (1..).zip(page.text().lines()).skip_while(|(n, _)| !is_own(*n)).take_while(|(n, _)| is_own(*n));
        let now = lines.map(|(_, line)| line).collect::<Vec<_>>().join("\n");
        Ok(!markdown::one_line(&String::from_utf8_lossy(&before)).contains(&markdown::one_line(&now)))
    }
}
