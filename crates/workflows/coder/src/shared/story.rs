//! The story that a flow works on, and the guards around every turn on it.

use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_engine::{Ask, Turn};
use workhorse_kit::book::markdown::{Document, one_line};
use workhorse_kit::book::{self, Book, Criterion};
use workhorse_kit::qa::SpecDir;
use workhorse_kit::qa::receipt;
use workhorse_kit::workspace::Workspace;

use super::other_stories::Statuses;
use super::paths;
use super::status::{Status, set_status};

const CRITERIA: &str = "Acceptance Criteria";

/// The conversation of all the turns that write a story's plan, code, pages and proof. Its judges start fresh.
pub(crate) const WRITERS: &str = "writers";

/// A written story. Its paths lead from the repository's root, so that a run can move.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Story {
    pub(crate) slug: String,
    /// Its epic's folder name.
    pub(crate) epic: String,
    /// Its `# ` heading, else its slug.
    pub(crate) heading: String,
    pub(crate) file: PathBuf,
    pub(crate) spec_dir: PathBuf,
    pub(crate) docs_root: PathBuf,
    /// Every folder of the workspace.
    pub(crate) repo_dirs: Vec<PathBuf>,
}

/// The variables of every prompt about a story. They are absolute, since turns run in many folders.
#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct StoryVars {
    pub(crate) story_slug: String,
    pub(crate) story_path: PathBuf,
    pub(crate) spec_dir: PathBuf,
}

impl Story {
    /// Finds a story, in `epic` if one is named. An unwritten one, or one with no criteria, is refused,
    /// since an agent would invent its requirements.
    pub(crate) fn find(at: &Paths, slug: &str, epic: &str) -> Result<Self> {
        ensure!(!slug.trim().is_empty(), "name the story to work on with --param story=SLUG");
        let (book, workspace) = (paths::book(at)?, Workspace::of(at)?);
        let entry = book.story(slug, Some(epic)).map_err(|error| with_choices(&book, error))?;
        ensure!(entry.has_file, "the story `{slug}` has no file; write `{}` first", entry.path);
        ensure!(
            entry.is_authored(),
            "the story `{slug}` is not written yet; fill in these sections of `{}`: {}",
            entry.path,
            entry.unwritten_titles()
        );
        entry.require_clear_status()?;
        Self::of_entry(at, &book, &workspace, entry)
    }

    /// The story that the book has this entry for.
    pub(crate) fn of_entry(
        at: &Paths,
        book: &Book,
        workspace: &Workspace,
        entry: book::Story,
    ) -> Result<Self> {
        Ok(Self {
            heading: if entry.heading.is_empty() { entry.slug.clone() } else { entry.heading },
            file: at.portable(&book.paths().root().join(&entry.path)),
            spec_dir: at.portable(&book.paths().spec_dir(&entry.slug)?),
            docs_root: at.portable(book.paths().root()),
            repo_dirs: workspace.members().iter().map(|member| at.portable(&member.path)).collect(),
            slug: entry.slug,
            epic: entry.epic,
        })
    }

    /// The story of a dry run.
    pub(crate) fn stub() -> Self {
        Self {
            slug: "a-story".into(),
            epic: "an-epic".into(),
            heading: "A story".into(),
            file: "a-story.md".into(),
            spec_dir: "a-story".into(),
            docs_root: PathBuf::new(),
            repo_dirs: Vec::new(),
        }
    }

    /// The book, and the story as it now stands there.
    pub(crate) fn in_book(&self, at: &Paths) -> Result<(Book, book::Story)> {
        let book = paths::book(at)?;
        let entry = book.story(&self.slug, Some(&self.epic))?;
        Ok((book, entry))
    }

    /// The folders of its own documents.
    pub(crate) fn folders(&self, at: &Paths) -> impl Iterator<Item = PathBuf> {
        [self.spec_dir.as_path()].into_iter().chain(self.file.parent()).map(|folder| at.absolute(folder))
    }

    /// Its spec folder, as QA works in it.
    pub(crate) fn spec(&self, at: &Paths) -> SpecDir {
        SpecDir::new(at.absolute(&self.docs_root), at.absolute(&self.spec_dir))
    }

    pub(crate) fn vars(&self, cx: &Cx) -> StoryVars {
        let root = &cx.paths().repo_dir;
        StoryVars {
            story_slug: self.slug.clone(),
            story_path: root.join(&self.file),
            spec_dir: root.join(&self.spec_dir),
        }
    }

    /// Takes a turn on this story, in the repository's root and with every workspace folder open to it.
    pub(crate) async fn turn<T: Turn>(&self, cx: &mut Cx, turn: T) -> Result<T::Reply> {
        self.turn_with(cx, turn, |ask| ask).await
    }

    /// As [`Self::turn`], for one of the story's writers, who works in `dir`.
    pub(crate) async fn write<T: Turn>(
        &self,
        cx: &mut Cx,
        turn: T,
        dir: impl AsRef<Path>,
    ) -> Result<T::Reply> {
        let dir = dir.as_ref();
        // An agent CLI finds a conversation only from the folder in which it began.
        let is_root = cx.paths().absolute(dir) == cx.paths().absolute("");
        let chain = if is_root { WRITERS.to_owned() } else { format!("{WRITERS} in {}", dir.display()) };
        self.turn_with(cx, turn, |ask| ask.in_dir(dir).chain(chain)).await
    }

    /// As [`Self::turn`], with settings of the caller's own.
    pub(crate) async fn turn_with<T: Turn>(
        &self,
        cx: &mut Cx,
        turn: T,
        settings: impl FnOnce(Ask<'_, T>) -> Ask<'_, T>,
    ) -> Result<T::Reply> {
        let before = cx.node(read_story(self)).await?;
        let reply = settings(cx.turn(turn).with_dirs(&self.repo_dirs).with_dirs([&self.docs_root])).await?;
        cx.node(guard_story(&before)).await?;
        Ok(reply)
    }
}

/// Adds to "not found" the stories that could have been meant.
fn with_choices(book: &Book, error: book::Error) -> workhorse_engine::Error {
    const LISTED: usize = 20;
    if !matches!(error, book::Error::NotFound { .. }) {
        return error.into();
    }
    let epics = book.epics();
    let open = epics.iter().flat_map(|epic| book.stories(epic)).filter(|story| !story.is_done());
    match open.take(LISTED).map(|story| format!("`{}`", story.slug)).collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => {
            anyhow!("{error}\nthis repository has no open story; `workhorse-author` writes them")
        }
        slugs => anyhow!("{error}\nopen stories: {slugs}"),
    }
}

#[node(stub = Story::stub())]
pub(crate) fn find_story(at: &Paths, slug: &str, epic: &str) -> Result<Story> {
    let story = Story::find(at, slug, epic)?;
    let (book, entry) = story.in_book(at)?;
    let (epic, page) = (book.epic(&entry.epic)?.unwrap_or_default(), book.story_document(&entry)?);
    for (line, why) in book.unread_dependencies(&epic, &entry, &page) {
        warn!("{}:{line}: {why}", entry.path);
    }
    Ok(story)
}

/// What no turn may take from a story.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Guarded {
    entry: book::Story,
    criteria: Vec<String>,
    /// Its receipt's file and text, if it has one yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    receipt: Option<(PathBuf, String)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    others: Option<Statuses>,
}

#[node]
fn read_story(at: &Paths, story: &Story) -> Result<Guarded> {
    let (book, entry) = story.in_book(at)?;
    let criteria = book.document(&entry.path)?.as_ref().map(criteria).unwrap_or_default();
    let file = story.spec_dir.join(receipt::FILE);
    let receipt = read_receipt(&at.absolute(&file)).map(|text| (file, text));
    Ok(Guarded { entry, criteria, receipt, others: Statuses::read(&book)? })
}

/// One that cannot be read proves nothing, so it counts as none.
fn read_receipt(file: &Path) -> Option<String> {
    workhorse_files::read_text(file, 16 * workhorse_files::MIB).ok()
}

/// Undoes a turn's change to a status, which could hide a story from the queue for good, and its
/// removal of a criterion or change to the receipt, which could buy a pass. Gives its new spec documents
/// their type.
#[node]
fn guard_story(at: &Paths, before: &Guarded) -> Result<()> {
    let (book, entry) = (paths::book(at)?, &before.entry);
    if let Some(claimed) = book.restore_status(entry)? {
        warn!(
            "the agent set the status of `{}` to \"{claimed}\"; it is \"{}\" again",
            entry.slug, entry.status
        );
    }
    before.others.iter().try_for_each(|others| others.restore(&book))?;
    if let Some(page) = book.document(&entry.path)? {
        restore_criteria(&book, entry, page, &before.criteria)?;
    }
    if let Some((file, text)) = &before.receipt
        && read_receipt(&at.absolute(file)).as_ref() != Some(text)
    {
        warn!("the agent changed the receipt of `{}`; that is undone", entry.slug);
        workhorse_files::replace(&at.absolute(file), text)?;
    }
    let untyped = book.stamp_specs(&entry.slug)?.untyped;
    ensure!(untyped.is_empty(), "{}", untyped.join("\n"));
    Ok(())
}

/// What is missing is added and nothing is overwritten, since a person may have been editing too.
fn restore_criteria(book: &Book, entry: &book::Story, mut page: Document, promised: &[String]) -> Result<()> {
    let kept = criteria(&page);
    for lost in promised.iter().filter(|criterion| !kept.contains(criterion)) {
        warn!("the agent removed or reworded a criterion of `{}`; it is back: {lost}", entry.slug);
        page = add_criterion(book, entry, &page, lost)?;
    }
    Ok(())
}

fn add_criterion(book: &Book, entry: &book::Story, page: &Document, text: &str) -> Result<Document> {
    let edit = match page.find_section(CRITERIA) {
        Some(section) => page.append_bullet(section, text),
        None => page.append(&format!("## {CRITERIA}\n\n- {text}")),
    };
    let page = Document::parse(page.edited([edit]))?;
    workhorse_files::replace(&book.paths().root().join(&entry.path), page.text())?;
    Ok(page)
}

/// Whether the story lacks this follow-up as a criterion.
#[node]
pub(crate) fn lacks_follow_up(at: &Paths, story: &Story, follow_up: &str) -> Result<bool> {
    let ((book, entry), wanted) = (story.in_book(at)?, as_criterion(follow_up)?);
    Ok(!criteria(&book.story_document(&entry)?).contains(&wanted))
}

/// Makes a follow-up one more criterion of the story, which is then open again.
#[node]
pub(crate) fn add_follow_up(at: &Paths, story: &Story, follow_up: &str) -> Result<()> {
    if lacks_follow_up(story, follow_up).run(at)? {
        set_status(story, &Status::NotStarted).run(at)?;
        let (book, entry) = story.in_book(at)?;
        add_criterion(&book, &entry, &book.story_document(&entry)?, &one_line(follow_up))?;
    }
    Ok(())
}

/// The words as they are read back from a story.
pub(crate) fn as_criterion(words: &str) -> Result<String> {
    let page = Document::parse(format!("## {CRITERIA}\n\n- {}\n", one_line(words)))?;
    criteria(&page).pop().context("the param `follow_up` must say what the story is to do as well")
}

/// Each criterion's words, ticked or not.
fn criteria(page: &Document) -> Vec<String> {
    Criterion::all_in(page).iter().flat_map(Criterion::unticked_parts).map(str::to_owned).collect()
}
