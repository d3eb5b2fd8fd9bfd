//! A story's change, mapped onto the feature book.

use std::collections::BTreeSet;
use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::git::{Comparison, RepoPath, Sha};
use workhorse_kit::qa::SpecDir;
use workhorse_kit::qa::qa_context::{self, QaContext, Request, SourceRoot};
use workhorse_kit::workspace::{NamedRepo, Workspace};

use super::branches::{STORY_TRAILER, docs_repo};
use super::paths;
use super::plan::{Plan, Service};
use super::story::Story;

/// A story's work so far, as `docs` and `qa` measure it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Work {
    pub(crate) story: Story,
    pub(crate) baseline: Baseline,
    /// The stack manifest, from the docs root.
    pub(crate) manifest: String,
}

/// Where to look for a story's work in one repository.
pub(crate) struct Extent {
    /// The commit that it starts from.
    pub(crate) base: Sha,
    /// The paths that it changed, apart from those of the plan and its records.
    pub(crate) own: BTreeSet<RepoPath>,
}

impl Work {
    /// The work of a dry run.
    pub(crate) fn stub() -> Self {
        Self { story: Story::stub(), baseline: Baseline::default(), manifest: paths::STACK_MANIFEST.into() }
    }

    /// The own changes, and the story's earlier commits on this branch: what an attempt that was
    /// given up has committed is still to be documented and proved.
    pub(crate) fn extent(&self, at: &Paths, repo: &NamedRepo) -> Result<Extent> {
        let (git, book) = (&repo.git, paths::book(at)?);
        let roots = [book.paths().epics_root(), book.paths().specs_root()].into_iter();
        let planning = git.those_inside(roots.filter(|root| !book.paths().features_root().starts_with(root)));
        let mut own = BTreeSet::from_iter(self.baseline.own_paths_outside(repo, &planning)?);
        let Some(mut base) = self.baseline.diff_base(repo)? else {
            return Ok(Extent { base: git.trunk_base()?, own });
        };
        for commit in git.unmerged_with_trailer(&base, STORY_TRAILER, &self.story.slug)? {
            let Some(parent) = git.resolve(&format!("{}^", commit.sha))? else { continue };
            let changed = git.paths_changed(Some(&parent), &commit.sha)?;
            own.extend(changed.into_iter().filter(|path| !path.is_within(&planning)));
            if git.is_ancestor(&parent, &base)? {
                base = parent;
            }
        }
        Ok(Extent { base, own })
    }

    /// Builds the QA context, and writes it into `folder`.
    pub(crate) fn qa_context(&self, at: &Paths, folder: &Path) -> Result<QaContext> {
        let repo = docs_repo(&Workspace::of(at)?)?;
        self.qa_context_of(at, &repo, &self.extent(at, &repo)?, folder)
    }

    /// As [`Self::qa_context`], given the book's repository and the work's extent in it.
    pub(crate) fn qa_context_of(
        &self,
        at: &Paths,
        repo: &NamedRepo,
        extent: &Extent,
        folder: &Path,
    ) -> Result<QaContext> {
        let (book, plan, Extent { base, own }) = (paths::book(at)?, Plan::read(at, &self.story)?, extent);
        // A service's pages are in a folder named after its own, or else after its repo.
        let source_root = |service: &Service| {
            let folder = Path::new(&service.path).file_name().and_then(|name| name.to_str());
            let has_pages = |name: &&str| book.paths().feature_book(name).is_ok_and(|pages| pages.is_dir());
            SourceRoot {
                surface: folder.filter(has_pages).unwrap_or(&service.repo).to_owned(),
                path: at.absolute(service.repo_dir.join(&service.path)),
            }
        };
        // With no feature book, only the criteria must be proved.
        let mapped = own.iter().filter(|_| paths::has_pages(&book));
        let request = Request {
            source_roots: plan.services.iter().map(source_root).collect(),
            story_file: Some(at.absolute(&self.story.file)),
            only: Some(mapped.map(|path| book.paths().relative(repo.git.root().join(path))).collect()),
            stack_manifest: self.manifest.clone(),
        };
        let changes = Comparison::open(book.paths().root(), base, qa_context::WORKTREE)?;
        Ok(qa_context::build(&book, &SpecDir::new(book.paths().root(), folder), &request, &changes)?)
    }
}
