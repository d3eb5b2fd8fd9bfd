//! One turn's worth of work.

use std::fmt;

use workhorse_engine::prelude::*;

/// Something to document, walk or repair.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Item {
    pub(crate) kind: Kind,
    pub(crate) target: String,
    #[serde(default)]
    pub(crate) context: String,
}

// The skipped kinds are the workflow's own, and are not offered to the agent. They keep their doc comments:
// without any they leave an empty `enum` in the schema, which agent CLIs refuse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    /// An entry point: a command-line program, a server or a screen.
    Surface,
    /// One family of routes, commands or screens of a surface too large for one turn.
    SurfaceSlice,
    /// One command, endpoint or control whose behaviour needs a turn of its own.
    Element,
    /// A module, or a few related files, behind a surface.
    Layer,
    /// A domain idea, an interface with its implementations, or a library module.
    Concept,
    /// A file, message or configuration format.
    Format,
    /// How to bring the service up and drive it in one way.
    Runbook,
    /// One place where the service runs.
    Environment,
    /// One tier of tests.
    Harness,
    /// A user's path through several steps to an outcome.
    Journey,
    /// A screen to confirm in a browser.
    #[schemars(skip)]
    Screen,
    /// Findings that an edit to the page fixes.
    #[schemars(skip)]
    Fixup,
    /// Findings that need a value from the source.
    #[schemars(skip)]
    Backfill,
    /// A page whose code has changed.
    #[schemars(skip)]
    Refresh,
}

/// Work that a turn came upon.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Discovery<K = Kind> {
    pub(crate) kind: K,
    /// Its name. Kind and target identify an item, so spell a known one as it was spelt before.
    pub(crate) target: String,
    /// All that its turn will be told: the files to read, the page it belongs on, what is missing.
    #[serde(default)]
    pub(crate) context: String,
    /// True to have an item done again because its page is still a stub.
    #[serde(default)]
    pub(crate) requeue: bool,
}

impl Item {
    /// What two mentions of the same work have in common.
    pub(crate) fn key(&self) -> (Kind, String) {
        (self.kind, self.target.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// The one page that its turn writes, if it has one of its own. The others add to pages that they share.
    pub(crate) fn own_page(&self) -> Option<String> {
        let name = self.target.split_once(':').map_or(&*self.target, |(_, name)| name);
        let file = std::path::Path::new(name.split('#').next().unwrap_or(name)).file_stem()?;
        match self.kind {
            Kind::Concept
            | Kind::Format
            | Kind::Environment
            | Kind::Harness
            | Kind::Fixup
            | Kind::Backfill
            | Kind::Refresh => Some(file.to_string_lossy().to_lowercase()),
            Kind::Surface
            | Kind::SurfaceSlice
            | Kind::Element
            | Kind::Layer
            | Kind::Runbook
            | Kind::Journey
            | Kind::Screen => None,
        }
    }
}

impl Kind {
    pub(crate) fn is_repair(self) -> bool {
        matches!(self, Self::Fixup | Self::Backfill)
    }
}

impl Discovery {
    pub(crate) fn item(&self) -> Item {
        Item { kind: self.kind, target: self.target.trim().to_owned(), context: self.context.clone() }
    }
}

impl<K> Discovery<K> {
    /// Turns down a reply whose discoveries cannot be queued.
    pub(crate) fn check_all(discovered: &[Self]) -> Result<(), String> {
        if discovered.iter().any(|found| found.target.trim().is_empty()) {
            return Err("give every entry of `discovered` a `target`".into());
        }
        Ok(())
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", serde_json::json!(self.kind).as_str().unwrap_or_default(), self.target)
    }
}
