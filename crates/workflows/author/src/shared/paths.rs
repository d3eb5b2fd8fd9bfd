//! Every location that the workflow knows, each given from the repository's root.
//!
//! A `…Job` says where one piece of work lies. Its fields are variables of the prompts about that work.

use std::path::{Component, Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_files::resolved;
use workhorse_kit::book::{self, Book, Story};
use workhorse_kit::workspace::Settings;

use super::names::{slug, wide_slug};

pub(crate) const RUBRIC: &str = "docs/survey/rubric.md";
pub(crate) const SURVEY: &str = "docs/survey";
pub(crate) const PARITY_SURVEY: &str = "docs/survey/legacy-vs-new";
const MOCKUPS: &str = "docs/design";
const GATE: &str = "context.md";

/// The places of one run, resolved once. None is blank, which would send an agent searching other checkouts.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub backlog: String,
    pub epics_dir: String,
    pub features_dir: String,
    pub mockup_dir: String,
    pub surface_manifest: String,
    pub survey_dir: String,
}

impl Layout {
    /// An empty `backlog` or `epics_dir` means the configured one.
    pub(crate) fn resolve(at: &Paths, backlog: &str, epics_dir: &str) -> Result<Self> {
        let configured = book::paths::of(at)?;
        ensure!(
            configured.root() == fs_err::canonicalize(&at.repo_dir)?,
            "`{}` lies inside `{}`, whose plan an agent's `ostler` commands would edit; give that folder as `repo_dir`",
            at.repo_dir.display(),
            configured.root().display(),
        );
        let template = Settings::load(&at.repo_dir)?.template;
        let setting =
            |key: &str| template.get(key)?.as_str().filter(|it| !it.is_empty()).map(|it| given(at, it));

        let paths = (configured.clone())
            .with_backlog(given(at, backlog))
            .with_epics_root(given(at, epics_dir))
            .with_features_root(setting("features_dir").unwrap_or_default());
        let epics_dir = paths.relative(paths.epics_root());
        if paths.epics_root() != configured.epics_root() {
            warn!(
                "`epics_dir` is `{epics_dir}`, but an agent's `ostler` commands write to `{}`; \
                 set `organization.docRoots.epics` in ostler.yml to move both",
                configured.relative(configured.epics_root())
            );
        }
        let features_dir = paths.relative(paths.features_root());
        let surveyed =
            Some(SurveyDir::from(SURVEY).manifest()).filter(|file| at.repo_dir.join(file).is_file());
        let layout = Self {
            backlog: paths.relative(paths.backlog()),
            epics_dir,
            mockup_dir: setting("mockup_dir").unwrap_or_else(|| MOCKUPS.into()),
            surface_manifest: (setting("surface_manifest").or(surveyed))
                .unwrap_or_else(|| format!("{features_dir}/inventory.json")),
            features_dir,
            survey_dir: SURVEY.into(),
        };
        Book::at(paths)?;
        Ok(layout)
    }

    /// An empty `survey_dir` changes nothing.
    pub(crate) fn with_survey(self, at: &Paths, survey_dir: &str) -> Self {
        Self { survey_dir: given_or(at, survey_dir, &self.survey_dir), ..self }
    }

    pub(crate) fn book(&self, at: &Paths) -> Result<Book> {
        let paths = book::paths::of(at)?.with_backlog(&self.backlog).with_epics_root(&self.epics_dir);
        Ok(Book::at(paths.with_features_root(&self.features_dir))?)
    }

    /// Everywhere that planning writes, in full. An id registry left uncommitted would lose its prefix.
    pub(crate) fn written_places(&self, at: &Paths) -> Result<Vec<PathBuf>> {
        let paths = book::paths::of(at)?;
        let places = [&self.epics_dir, &self.backlog, &self.mockup_dir, &self.survey_dir];
        // Git knows a file behind a link only by where it really is.
        let places = places.into_iter().map(|place| resolved(&paths.root().join(place)));
        // The root itself holds everybody's work.
        Ok(places.filter(|place| place != paths.root()).chain([resolved(&paths.id_registry())]).collect())
    }

    /// The files without which the plan is not whole: the backlog, the queue, and its epics and their stories.
    pub(crate) fn plan_files(&self, at: &Paths) -> Result<Vec<PathBuf>> {
        let book = self.book(at)?;
        let paths = book.paths();
        let mut files = vec![paths.backlog().into(), paths.queue(), paths.id_registry()];
        for epic in book.epics_in_order().unwrap_or_default() {
            files.extend(paths.epic_file(&epic.name));
            files.extend(epic.entries.iter().flat_map(|story| paths.story_file(&epic.name, &story.slug)));
        }
        Ok(files.iter().map(|file| resolved(file)).collect())
    }
}

/// The documents that a plan is made from.
pub(crate) fn inputs(at: &Paths) -> Result<Vec<PathBuf>> {
    let paths = book::paths::of(at)?;
    Ok(paths.doc_roots().into_iter().chain([paths.backlog()]).map(resolved).collect())
}

/// A path that an operator or an agent gave: from the root if it lies inside the repository.
pub(crate) fn given(at: &Paths, path: &str) -> String {
    let path = at.portable(Path::new(path.trim()));
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.collect::<PathBuf>().to_string_lossy().into_owned()
}

/// As [`given`], with `default` for a blank.
pub(crate) fn given_or(at: &Paths, path: &str, default: &str) -> String {
    Some(given(at, path)).filter(|path| !path.is_empty()).unwrap_or_else(|| default.into())
}

/// The name of the epic whose own file is `file`, which need not exist any more.
pub(crate) fn epic_of_file(book: &Book, file: &Path) -> Option<String> {
    let root = resolved(book.paths().epics_root());
    let folder = file.parent().filter(|folder| folder.parent() == Some(&root))?;
    let name = folder.file_name()?.to_str()?;
    (book.paths().epic_file(name).ok()?.file_name() == file.file_name()).then(|| name.to_owned())
}

/// Where an epic keeps the backlog items that it took, word for word.
pub(crate) fn taken_items(epic_dir: &str) -> String {
    format!("{epic_dir}/from-backlog.md")
}

/// The plan as a whole.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct PlanJob {
    #[serde(flatten)]
    pub layout: Layout,
    pub context_path: String,
}

impl PlanJob {
    pub(crate) fn new(layout: Layout) -> Self {
        Self { context_path: format!("{}/_author-{GATE}", layout.epics_dir), layout }
    }

    /// The way up to the root from the folder that a new story gets.
    pub(crate) fn story_to_root(&self) -> String {
        "../".repeat(Path::new(&self.layout.epics_dir).components().count() + 3)
    }
}

/// One epic.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct EpicJob {
    #[serde(flatten)]
    pub layout: Layout,
    pub epic: String,
    pub epic_dir: String,
    pub context_path: String,
}

impl EpicJob {
    pub(crate) fn new(layout: &Layout, book: &Book, epic: &str) -> Result<Self> {
        let epic_dir = book.paths().relative(book.paths().epic_dir(epic)?);
        Ok(Self {
            layout: layout.clone(),
            epic: epic.into(),
            context_path: format!("{epic_dir}/{GATE}"),
            epic_dir,
        })
    }

    /// The run's note of which of the epic's stories need no mockup, in full.
    pub(crate) fn screenless(&self, at: &Paths) -> PathBuf {
        at.run_dir.join("no-new-screen").join(format!("{}.json", self.epic))
    }
}

/// One story.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct StoryJob {
    #[serde(flatten)]
    pub layout: Layout,
    pub epic: String,
    pub epic_dir: String,
    pub story_slug: String,
    pub story_path: String,
    pub story_dir: String,
    pub context_path: String,
    /// The way from the story's folder up to the root, with which its links begin.
    pub to_root: String,
    /// Empty if it has no mockup.
    pub mockup_path: String,
    /// It had been built before this run came to it.
    pub was_done: bool,
}

impl StoryJob {
    pub(crate) fn new(epic: &EpicJob, story: &Story) -> Self {
        let story_dir = story.dir().to_string_lossy().into_owned();
        Self {
            layout: epic.layout.clone(),
            epic: epic.epic.clone(),
            epic_dir: epic.epic_dir.clone(),
            story_slug: story.slug.clone(),
            story_path: story.path.clone(),
            context_path: format!("{story_dir}/{GATE}"),
            to_root: "../".repeat(story.dir().components().count()),
            mockup_path: String::new(),
            was_done: story.is_done(),
            story_dir,
        }
    }

    pub(crate) fn attempts(&self) -> String {
        format!("{}/attempts.md", self.story_dir)
    }

    pub(crate) fn audits(&self) -> String {
        format!("{}/audit.md", self.story_dir)
    }

    pub(crate) fn feedback(&self) -> PathBuf {
        Path::new(&self.story_dir).join("feedback.md")
    }
}

/// The folder of one survey.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct SurveyDir(String);

impl SurveyDir {
    pub(crate) fn rules(&self) -> String {
        self.file("units.yml")
    }

    pub(crate) fn inventory(&self) -> String {
        self.file("inventory.json")
    }

    pub(crate) fn records(&self) -> String {
        self.file("findings")
    }

    /// Two ids may have one record, which the makers of an inventory must rule out.
    pub(crate) fn record(&self, unit_id: &str) -> String {
        format!("{}/{}.md", self.records(), wide_slug(unit_id, "unit"))
    }

    /// Where a survey by 0.1.0 has the record.
    pub(crate) fn ascii_record(&self, unit_id: &str) -> String {
        format!("{}/{}.md", self.records(), slug(unit_id, "unit"))
    }

    pub(crate) fn partition(&self) -> String {
        self.file("partition.yaml")
    }

    pub(crate) fn manifest(&self) -> String {
        self.file("unit-manifest.json")
    }

    pub(crate) fn gate(&self) -> String {
        self.file("_survey-context.md")
    }

    fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.0)
    }
}

impl From<&str> for SurveyDir {
    fn from(folder: &str) -> Self {
        Self(folder.to_owned())
    }
}
