//! Where coder finds the book, and the names of the files that it adds to it.

use std::path::{Path, PathBuf};

use workhorse_engine::{Paths, Result};
use workhorse_kit::book::{self, Book};

/// The epic of the backlog's fixes. It is never queued.
pub(crate) const FIXES_EPIC: &str = "fixes";
/// The question file, in a story's folder.
pub(crate) const QUESTION_FILE: &str = "context.md";
/// The plan, in a story's spec folder.
pub(crate) const PLAN_FILE: &str = "plan.md";
/// The operator's note, in a story's spec folder.
pub(crate) const FEEDBACK_FILE: &str = "feedback.md";
/// What a QA run leaves, in a story's spec folder.
pub(crate) const QA_DIR: &str = "qa";
/// The files that a QA plan reads, in a story's spec folder.
pub(crate) const QA_INPUTS_DIR: &str = "qa-inputs";
/// The plans, notes and evidence of each finished story, in the run's folder.
pub(crate) const PAPER_DIR: &str = "stories";
/// QA's account of a story, in its spec folder.
pub(crate) const QA_REPORT: &str = "qa.md";
/// How the product is started, in the docs root, unless a param names another file.
pub(crate) const STACK_MANIFEST: &str = "qa-stack.yml";
/// The logs of failing CI jobs, in the run's folder.
pub(crate) const CI_LOGS: &str = "ci-logs";
/// The epics that were set aside, in the run's folder.
pub(crate) const SET_ASIDE_FILE: &str = "blocked-epics.txt";
/// The workspace file that names a lane's worktrees, in the lane's folder.
pub(crate) const LANE_WORKSPACE_FILE: &str = "lane.code-workspace";
/// What stops git's search for a repository, in the folder of a checkout's lanes.
pub(crate) const LANE_FENCE: &str = ".git";
/// The file by which checkouts take turns on the app stack, in that folder or in a worker's.
pub(crate) const STACK_LOCK: &str = "stack.lock";
const LANES_EXTENSION: &str = "lanes";

/// The folder in `parent` that holds the lanes of a checkout.
pub(crate) fn lanes_folder(parent: &Path, checkout: &Path) -> PathBuf {
    parent.join(checkout.file_name().unwrap_or_default()).with_added_extension(LANES_EXTENSION)
}

/// That folder, if `dir` is in a lane.
pub(crate) fn lanes_folder_above(dir: &Path) -> Option<&Path> {
    let is_named = |folder: &Path| folder.extension().is_some_and(|it| it == LANES_EXTENSION);
    dir.ancestors().skip(2).find(|folder| is_named(folder) && folder.join(LANE_FENCE).is_file())
}

/// The book under the run's docs root.
pub(crate) fn book(at: &Paths) -> Result<Book> {
    Ok(Book::at(book::paths::of(at)?)?.with_plain_lists())
}

/// Whether the repository keeps a feature book. One that does not is never made to.
pub(crate) fn has_pages(book: &Book) -> bool {
    book.paths().features_root().is_dir()
}

/// The folder of what QA has learnt across stories.
pub(crate) fn qa_notes(book: &Book) -> PathBuf {
    book.paths().specs_root().with_file_name("qa")
}

/// Every file and folder that holds documents rather than the product.
pub(crate) fn documents(book: &Book) -> Vec<PathBuf> {
    let paths = book.paths();
    let mut all = paths.doc_roots().map(PathBuf::from).to_vec();
    all.extend([paths.backlog().into(), paths.doctor_waivers(), paths.id_registry(), qa_notes(book)]);
    all
}

/// What records the plan and its progress, as opposed to what the product is.
pub(crate) fn planning(book: &Book) -> [PathBuf; 4] {
    let paths = book.paths();
    [paths.epics_root().into(), paths.specs_root().into(), paths.backlog().into(), paths.id_registry()]
}

/// What any story may add lines to, with no regard to what others add.
pub(crate) fn lists(book: &Book) -> [PathBuf; 2] {
    [book.paths().backlog().into(), qa_notes(book)]
}

/// The ledger of proposed improvements. Its checklist has the same name, as Markdown.
pub(crate) fn improvements(book: &Book) -> PathBuf {
    book.paths().backlog().with_file_name("workflow-improvements.json")
}

/// Proposals that wait for the ledger.
pub(crate) fn improvements_inbox(book: &Book) -> PathBuf {
    improvements(book).with_file_name(".dream-improvements.inbox.json")
}

/// A queue kept as a JSON list, for a book that has none of its own.
pub(crate) fn plain_queue(book: &Book) -> PathBuf {
    book.paths().queue().with_file_name("epics-todo.json")
}

/// The file of a question that only a person answers: in the epic's folder, if there is one.
pub(crate) fn question_file(at: &Paths, gate: &str, epic: &str) -> Result<PathBuf> {
    Ok(match book(at)?.paths().epic_dir(epic).ok().filter(|folder| folder.is_dir()) {
        Some(folder) => at.portable(&folder).join(format!("{gate}-context.md")),
        None => format!("{gate}-context.{epic}.md").into(),
    })
}

/// An epic's name without its number.
pub(crate) fn bare_slug(epic: &str) -> &str {
    book::paths::bare_slug(epic)
}

/// The branch that an epic is built on.
pub(crate) fn epic_branch(epic: &str) -> String {
    book::paths::epic_branch(epic)
}

/// The name of the epic in a folder.
pub(crate) fn epic_name(folder: &Path) -> String {
    book::paths::file_name(folder)
}
