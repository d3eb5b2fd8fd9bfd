//! Where everything in a book lives.
//!
//! Deriving a path reads the config and at most lists the epics root; the target need not exist.

use std::path::{Component, Path, PathBuf};

use crate::config::{Config, Profile, TEMPLATES};
use crate::error::refuse;
use crate::{Error, Result};

pub(crate) const EPIC_FILE: &str = "epic.md";
pub(crate) const STORY_FILE: &str = "story.md";

/// The locations of one repository's book. Every path returned is absolute; see [`Paths::relative`].
#[derive(Debug, Clone)]
pub struct Paths {
    root: PathBuf,
    name: Option<String>,
    profile: Option<Profile>,
    declared: bool,
    epics: PathBuf,
    features: PathBuf,
    knowledge: PathBuf,
    specs: PathBuf,
    backlog: PathBuf,
}

impl Paths {
    /// Finds the root, from `start` upward, and reads its config.
    pub fn discover(start: impl AsRef<Path>) -> Result<Self> {
        let start = fs_err::canonicalize(start.as_ref())?;
        let is_root = |dir: &&Path| {
            dir.join("docs").is_dir()
                || [".git", "ostler.yml", "agents.yml"].iter().any(|mark| dir.join(mark).exists())
        };
        let root = start.ancestors().find(is_root).unwrap_or(&start).to_owned();
        let config = Config::read(&root)?;
        let folder = |key| Ok::<_, Error>(located(&root, config.doc_root(key)?.as_ref()));
        Ok(Self {
            name: config.name(),
            profile: config.profile(),
            declared: config.is_declared(),
            epics: folder("epics")?,
            features: folder("features")?,
            knowledge: folder("knowledge")?,
            specs: folder("specs")?,
            backlog: located(&root, "docs/backlog.md".as_ref()),
            root,
        })
    }

    /// Moves the epics root. A relative path starts at the root; an empty one changes nothing.
    pub fn with_epics_root(self, folder: impl AsRef<Path>) -> Self {
        Self { epics: self.moved(&self.epics, folder.as_ref()), ..self }
    }

    /// Moves the features root, as [`Paths::with_epics_root`] does.
    pub fn with_features_root(self, folder: impl AsRef<Path>) -> Self {
        Self { features: self.moved(&self.features, folder.as_ref()), ..self }
    }

    /// Moves the backlog, as [`Paths::with_epics_root`] does.
    pub fn with_backlog(self, file: impl AsRef<Path>) -> Self {
        Self { backlog: self.moved(&self.backlog, file.as_ref()), ..self }
    }

    fn moved(&self, from: &Path, to: &Path) -> PathBuf {
        if to.as_os_str().is_empty() { from.to_owned() } else { located(&self.root, to) }
    }

    /// The folder that all relative paths start from.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// `path` as seen from the root. A path outside it is given whole.
    pub fn relative(&self, path: impl AsRef<Path>) -> String {
        let path = path.as_ref();
        path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().into_owned()
    }

    /// A path or a node's id from the root, as the book knows it even if it leads through a link.
    pub fn real(&self, path: &str) -> String {
        self.relative(located(&self.root, path.as_ref()))
    }

    /// The organization's name: as configured, else the root folder's.
    pub fn org(&self) -> String {
        self.name.clone().unwrap_or_else(|| file_name(&self.root))
    }

    /// As configured, else `Full` once there is an epics root.
    pub fn profile(&self) -> Profile {
        self.profile.unwrap_or_else(|| if self.epics.is_dir() { Profile::Full } else { Profile::Exploration })
    }

    /// Whether the repository keeps a book at all.
    pub fn has_book(&self) -> bool {
        self.declared
            || ["ostler.yml", "ostler.yaml", TEMPLATES].iter().any(|file| self.root.join(file).is_file())
            || [&self.features, &self.epics, &self.knowledge].iter().any(|folder| folder.is_dir())
    }

    /// The epics, features, knowledge and specs roots.
    pub fn doc_roots(&self) -> [&Path; 4] {
        [&self.epics, &self.features, &self.knowledge, &self.specs]
    }

    /// The folder of epics.
    pub fn epics_root(&self) -> &Path {
        &self.epics
    }

    /// The folder of feature pages, for all services.
    pub fn features_root(&self) -> &Path {
        &self.features
    }

    /// The folder of knowledge records.
    pub fn knowledge_root(&self) -> &Path {
        &self.knowledge
    }

    /// The folder that holds one spec folder per story.
    pub fn specs_root(&self) -> &Path {
        &self.specs
    }

    /// Every epic's folder, sorted by name.
    pub fn epic_dirs(&self) -> Vec<PathBuf> {
        let mut dirs = children(&self.epics);
        dirs.retain(|dir| dir.join(EPIC_FILE).is_file());
        dirs
    }

    /// The folder that an epic's name or bare slug resolves to. A numbered name is never matched by its bare slug.
    pub fn epic_dir(&self, name: &str) -> Result<PathBuf> {
        let name = checked_name(name)?;
        let as_given = self.epics.join(name);
        if epic_number(name).is_some() || as_given.join(EPIC_FILE).is_file() {
            return Ok(as_given);
        }
        let matches = |dir: &PathBuf| bare_slug(&file_name(dir)) == name && dir.join(EPIC_FILE).is_file();
        Ok(children(&self.epics).into_iter().find(matches).unwrap_or(as_given))
    }

    /// An epic's `epic.md`.
    pub fn epic_file(&self, name: &str) -> Result<PathBuf> {
        Ok(self.epic_dir(name)?.join(EPIC_FILE))
    }

    /// A story's folder.
    pub fn story_dir(&self, epic: &str, slug: &str) -> Result<PathBuf> {
        story_dir_under(&self.epic_dir(epic)?, slug)
    }

    /// A story's `story.md`.
    pub fn story_file(&self, epic: &str, slug: &str) -> Result<PathBuf> {
        Ok(self.story_dir(epic, slug)?.join(STORY_FILE))
    }

    /// A story's spec folder.
    pub fn spec_dir(&self, slug: &str) -> Result<PathBuf> {
        Ok(self.specs.join(checked_name(slug)?))
    }

    /// One service's feature book; the whole features root if `service` is empty.
    pub fn feature_book(&self, service: &str) -> Result<PathBuf> {
        Ok(if service.is_empty() {
            self.features.clone()
        } else {
            self.features.join(checked_name(service)?)
        })
    }

    /// The queue of epics.
    pub fn queue(&self) -> PathBuf {
        self.epics.join("index.md")
    }

    /// The backlog.
    pub fn backlog(&self) -> &Path {
        &self.backlog
    }

    /// The list of accepted `doctor` errors.
    pub fn doctor_waivers(&self) -> PathBuf {
        self.root.join("docs/doctor-waivers.json")
    }

    /// The registry of the id prefix and of what is frozen.
    pub fn id_registry(&self) -> PathBuf {
        self.root.join(".agents/ids.json")
    }
}

/// A story's folder inside its epic's.
pub(crate) fn story_dir_under(epic_dir: &Path, slug: &str) -> Result<PathBuf> {
    Ok(epic_dir.join("stories").join(checked_name(slug)?))
}

/// The coverage waivers of a feature book.
pub fn waivers_path_under(book: &Path) -> PathBuf {
    book.join("coverage-waivers.json")
}

/// The screenshots folder of a feature book.
pub fn screenshots_dir_under(book: &Path) -> PathBuf {
    book.join("gui/screenshots")
}

/// The branch that an epic is built on. A story's branch is its slug.
pub fn epic_branch(name: &str) -> String {
    format!("feat/{}", bare_slug(name))
}

/// An epic's name without its number: `0001-cart` gives `cart`, and `3d-view` itself.
pub fn bare_slug(name: &str) -> &str {
    let name = name.trim();
    epic_number(name).map_or(name, |digits| &name[digits.len() + 1..])
}

/// The digits that lead a numbered name.
pub(crate) fn epic_number(name: &str) -> Option<&str> {
    let (digits, slug) = name.split_once('-')?;
    (digits.len() >= 4 && digits.bytes().all(|byte| byte.is_ascii_digit()) && !slug.is_empty())
        .then_some(digits)
}

/// The trimmed name, if it can only ever mean one entry of the folder it is joined to.
pub fn checked_name(name: &str) -> Result<&str> {
    let name = name.trim();
    if matches!(name, "" | "." | "..") || name.contains(|c: char| matches!(c, '/' | '\\') || c.is_control()) {
        refuse!("{name:?} cannot be used as a name: it must be one word such as `convert-mass`, not a path");
    }
    Ok(name)
}

/// Whether a file name is one that is never a document.
pub(crate) fn is_reserved(name: &str) -> bool {
    matches!(name, "index.md" | "log.md")
}

pub(crate) fn is_document(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "md") && !is_reserved(&file_name(path))
}

/// The documents at any depth under `folder`, in path order.
pub(crate) fn documents_under(folder: &Path) -> Vec<PathBuf> {
    files_under(folder).filter(|path| is_document(path)).collect()
}

pub(crate) fn files_under(folder: &Path) -> impl Iterator<Item = PathBuf> {
    walkdir::WalkDir::new(folder)
        .min_depth(1)
        .follow_links(true)
        .sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()))
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path)
}

/// What is directly in `folder`, sorted by name; nothing if it is no folder.
pub(crate) fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

/// The last part of a path, such as an epic folder's name.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) fn file_stem(path: impl AsRef<Path>) -> String {
    path.as_ref().file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Resolves `.` and `..` without asking the file system.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut clean = PathBuf::with_capacity(path.as_os_str().len());
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if clean.file_name().is_some() => drop(clean.pop()),
            other => clean.push(other),
        }
    }
    clean
}

/// Where a part of the book really is. A link that stays under the root is followed, since git knows the files
/// behind it by their real path alone.
fn located(root: &Path, given: &Path) -> PathBuf {
    let named = normalize(&root.join(given));
    Some(workhorse_files::resolved(&named)).filter(|real| real.starts_with(root)).unwrap_or(named)
}

/// `target` as seen from the folder of the file `from`, both being relative to the root.
pub(crate) fn beside(from: &str, target: &str) -> String {
    normalize(&Path::new(from).with_file_name("").join(target)).to_string_lossy().into_owned()
}

/// `folder/relative`, unless that would leave the folder.
pub(crate) fn inside(folder: &Path, relative: &str) -> Option<PathBuf> {
    Some(normalize(&folder.join(relative))).filter(|path| path.starts_with(normalize(folder)))
}
