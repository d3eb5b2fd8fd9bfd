//! What each page's code was when the page was last true of it.
//!
//! The digests of `concepts/cart.md` are in `concepts/.digests/cart.json`. So no page is rewritten for them, and work
//! on two pages merges cleanly.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use workhorse_files::{json, read_text, remove, replace, resolved};

use crate::graph::{CodeRef, Graph, Node};
use crate::markdown::SIZE_LIMIT;
use crate::symbols::Source;
use crate::{Paths, Result};

/// A page whose code has changed since it was written.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stale {
    /// The page, from the root.
    pub page: String,
    /// Its references to the code that changed.
    pub code: Vec<String>,
}

type ReadFile<'a> = Box<dyn Fn(&str) -> Option<String> + 'a>;

/// One version of the source: the working tree's, or an earlier one.
pub struct Code<'a> {
    read: ReadFile<'a>,
    sources: HashMap<String, Option<Source>>,
}

impl<'a> Code<'a> {
    /// The files as they are now. Their lines reach prompts, so none is read that really lies outside the root.
    pub fn now(paths: &'a Paths) -> Self {
        Self::from(|path| {
            let file = resolved(&paths.root().join(path));
            (file.starts_with(paths.root()) && file.is_file()).then(|| read_text(&file, SIZE_LIMIT).ok())?
        })
    }

    /// The files as `read` gives them, by their paths from the root.
    pub fn from(read: impl Fn(&str) -> Option<String> + 'a) -> Self {
        Self { read: Box::new(read), sources: HashMap::new() }
    }

    /// `None` if there is no such text file.
    pub fn digest(&mut self, code: &CodeRef) -> Option<String> {
        Some(self.source(&code.path)?.digest(code.symbol.as_deref()))
    }

    pub(super) fn source(&mut self, path: &str) -> Option<&Source> {
        let parse = || Some(Source::new(path, &(self.read)(path)?));
        self.sources.entry(path.to_owned()).or_insert_with(parse).as_ref()
    }
}

/// The digests of one page.
#[derive(Debug)]
pub struct Digests {
    file: PathBuf,
    cited: BTreeSet<CodeRef>,
    /// `None` if the file is damaged, as by a merge. Then none of the page is known to be current.
    recorded: Option<BTreeMap<String, String>>,
}

impl Digests {
    /// Those of the page at this path from the root.
    pub fn of(paths: &Paths, graph: &Graph, page: &str) -> Self {
        let file = Self::file(&paths.root().join(page));
        let recorded = super::read_json(&file).ok().map(Option::unwrap_or_default);
        Self { cited: graph.nodes_on(page).iter().flat_map(Node::code_refs).collect(), file, recorded }
    }

    /// Where a page's digests are kept.
    pub fn file(page: &Path) -> PathBuf {
        page.with_file_name(".digests").join(page.with_extension("json").file_name().unwrap_or_default())
    }

    /// Whether the page has any yet.
    pub fn exist(&self) -> bool {
        self.file.exists()
    }

    /// The references whose code differs from what was recorded. One with no digest yet is not among them.
    pub fn changed(&self, now: &mut Code) -> Vec<String> {
        let is_changed = |code: &&CodeRef| match self.recorded.as_ref().map(|all| all.get(&code.to_string()))
        {
            None => true,
            Some(None) => false,
            Some(Some(digest)) => now.digest(code).as_ref() != Some(digest),
        };
        self.cited.iter().filter(is_changed).map(ToString::to_string).collect()
    }

    /// Records the digest that `choose` gives for each reference, which is told the present one.
    pub fn update(self, mut choose: impl FnMut(&CodeRef, Option<&String>) -> Option<String>) -> Result<()> {
        let Some(recorded) = &self.recorded else { return Ok(()) };
        let chosen =
            |code: &CodeRef| Some((code.to_string(), choose(code, recorded.get(&code.to_string()))?));
        let digests: BTreeMap<_, _> = self.cited.iter().filter_map(chosen).collect();
        if digests.is_empty() {
            remove(&self.file)?;
        } else if digests != *recorded {
            replace(&self.file, json::to_string(&digests).map_err(std::io::Error::from)?)?;
        }
        Ok(())
    }

    /// Records that the page is true of the code as it is now.
    pub fn renew(mut self, now: &mut Code) -> Result<()> {
        self.recorded = Some(BTreeMap::new());
        self.update(|code, _| now.digest(code))
    }
}

impl Stale {
    /// The stale pages of a service, or with `""` of all.
    pub fn all(paths: &Paths, graph: &Graph, surface: &str) -> Vec<Self> {
        let mut now = Code::now(paths);
        let pages = graph.pages().iter().filter(|page| surface.is_empty() || page.surface == surface);
        let all = pages.map(|page| Self {
            code: Digests::of(paths, graph, &page.path).changed(&mut now),
            page: page.path.clone(),
        });
        all.filter(|stale| !stale.code.is_empty()).collect()
    }
}

impl std::fmt::Display for Stale {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} ({})", self.page, self.code.join(", "))
    }
}
