//! The branch that work is built on, and where each repository stands between two such branches.

use std::collections::BTreeMap;
use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::commit::{Committed, Scope};
use workhorse_kit::conventional::Message;
use workhorse_kit::git::{Claim, Claimed, Owned, Repo, Sha};
use workhorse_kit::workspace::{NamedRepo, Workspace};

use super::paths::{bare_slug, epic_branch};

/// The trailer that names the story of a commit.
pub(crate) const STORY_TRAILER: &str = "Story";
const EPIC_TRAILER: &str = "Epic";

/// Whose branch it is. Every repository that the work touches has one of the same name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Branch {
    /// That of the story with this slug.
    Story(String),
    /// That of the epic with this name.
    Epic(String),
    /// That on which a story is built beside others, until it joins its epic's.
    #[schemars(skip)]
    Lane { epic: String, story: String },
}

impl Branch {
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Story(slug) => slug.clone(),
            Self::Epic(name) => epic_branch(name),
            Self::Lane { story, .. } => format!("lane/{story}"),
        }
    }

    /// The trailer by which a later run knows the branch for its own.
    pub(crate) fn mark(&self) -> (&'static str, &str) {
        match self {
            Self::Story(slug) => (STORY_TRAILER, slug),
            Self::Epic(name) | Self::Lane { epic: name, .. } => (EPIC_TRAILER, bare_slug(name)),
        }
    }

    /// Adds that trailer to a message.
    pub(crate) fn marked(&self, message: Message) -> Message {
        let (key, value) = self.mark();
        message.trailer(key, value)
    }

    /// Adds the trailers of a story's commits on this branch.
    pub(crate) fn sign(&self, message: Message, story: &str) -> Message {
        let message = if self.mark() == (STORY_TRAILER, story) { message } else { self.marked(message) };
        message.trailer(STORY_TRAILER, story)
    }

    /// Puts a repository on this branch, unless that holds someone else's work.
    pub(crate) fn join(&self, repo: &NamedRepo) -> Result<()> {
        let (key, value) = self.mark();
        claim_from_head(repo, &self.name(), Owned::ByTrailer(key, value)).map(drop)
    }

    /// Commits a repository's own changes on this branch. One that no plan named joins it only now,
    /// so that nothing is ever committed on a base.
    pub(crate) fn commit(
        &self,
        repo: &NamedRepo,
        baseline: &Baseline,
        message: &Message,
    ) -> Result<Committed> {
        self.commit_with(repo, baseline, &[], message)
    }

    /// As [`Self::commit`], and with those of `files` that lie in this repository, whoever changed them.
    pub(crate) fn commit_with(
        &self,
        repo: &NamedRepo,
        baseline: &Baseline,
        files: &[PathBuf],
        message: &Message,
    ) -> Result<Committed> {
        if !baseline.uncommitted(std::slice::from_ref(repo))?.is_empty() {
            self.join(repo)?;
        }
        Ok(Scope::own(baseline).and_paths(repo.git.those_inside(files)).commit_styled(repo, message)?)
    }
}

/// As [`Branch::sign`], for work that may be on no branch of the run's.
pub(crate) fn signed(message: Message, branch: Option<&Branch>, story: &str) -> Message {
    match branch {
        Some(branch) => branch.sign(message, story),
        None => message.trailer(STORY_TRAILER, story),
    }
}

/// Each repository's home, by its name.
pub(crate) type Homes = BTreeMap<String, Home>;

/// Where a repository's work starts from, and where it goes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Home {
    /// The branch that pull requests are merged into.
    pub(crate) base: String,
    #[serde(rename = "tip")]
    pub(crate) start: Start,
}

/// The point that the next branch is cut from. It is never a branch that was set aside, whose
/// rejected work would ride into the next pull request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Start {
    Branch(String),
    Commit(Sha),
}

impl Home {
    /// The home of a repository of the run.
    pub(crate) fn of<'a>(homes: &'a Homes, repo: &str) -> Result<&'a Self> {
        homes.get(repo).with_context(|| {
            format!("`{repo}` was not in the workspace when the run began; start over with --no-cache")
        })
    }

    /// Checks the branch out: a new one at the starting point, or an earlier run's with the starting point merged in.
    pub(crate) fn claim(&self, git: &Repo, branch: &Branch) -> Result<Claimed> {
        let (name, (key, value), start) = (branch.name(), branch.mark(), self.start.commit(git)?);
        let start = start.as_deref().unwrap_or("HEAD");
        // A branch that was left before its first commit has no trailer, and holds nobody's work.
        let is_empty = git.is_ancestor(&format!("refs/heads/{name}"), start)?;
        let owned = if is_empty { Owned::ByName } else { Owned::ByTrailer(key, value) };
        let mut claim = Claim::new(&name, &self.base, owned);
        claim.tip = start;
        Ok(git.claim(&claim)?)
    }
}

impl Start {
    /// Checks it out; detached, if another worktree has its branch.
    pub(crate) fn check_out(&self, git: &Repo) -> Result<()> {
        match (self, self.commit(git)?) {
            (Self::Branch(name), _) if git.current_branch()?.as_ref() == Some(name) => {}
            (Self::Branch(name), Some(_)) if git.branch_owner(name)?.is_none() => git.switch(name)?,
            (_, Some(commit)) => git.detach(&commit)?,
            (_, None) => {}
        }
        Ok(())
    }

    /// `None` before the repository's first commit.
    pub(crate) fn commit(&self, git: &Repo) -> Result<Option<Sha>> {
        Ok(match self {
            Self::Branch(name) => git.branch_head(name)?.or(git.resolve(&on_origin(name))?),
            Self::Commit(sha) => Some(sha.clone()),
        })
    }
}

/// The ref that holds what was last fetched of a branch.
pub(crate) fn on_origin(branch: &str) -> String {
    format!("refs/remotes/origin/{branch}")
}

/// The repository that holds the book.
pub(crate) fn docs_repo(workspace: &Workspace) -> Result<NamedRepo> {
    workspace.docs_repo()?.with_context(|| {
        format!(
            "`{}` is not in a git repository; run `git init` there and commit",
            workspace.docs_root().display()
        )
    })
}

/// The repository of the run that has this name.
pub(crate) fn named_repo(at: &Paths, name: &str) -> Result<NamedRepo> {
    Workspace::of(at)?.repo(name)?.with_context(|| format!("`{name}` is not in a git repository"))
}

/// The repository called `name`, or with no name all of them.
pub(crate) fn repos(at: &Paths, name: &str) -> Result<Vec<NamedRepo>> {
    let workspace = Workspace::of(at)?;
    Ok(if name.is_empty() { workspace.repos()? } else { workspace.repo(name)?.into_iter().collect() })
}

/// Checks out `branch`, unless it holds someone else's work. Gives the base that it will join.
pub(crate) fn claim(repo: &NamedRepo, branch: &str, story: &str) -> Result<String> {
    claim_from_head(repo, branch, Owned::ByTrailer(STORY_TRAILER, story))
}

fn claim_from_head(repo: &NamedRepo, branch: &str, owned: Owned) -> Result<String> {
    let base = repo.git.base_branch(Some(branch))?;
    if repo.git.current_branch()?.as_deref() != Some(branch) {
        let claimed = repo.git.claim(&Claim::new(branch, &base, owned))?;
        let _ = claimed.granted().with_context(|| format!("cannot work in `{}`", repo.name))?;
    }
    Ok(base)
}
