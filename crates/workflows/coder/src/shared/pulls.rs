//! A repository on its code host: proposing a branch there, and keeping the two in step.

use workhorse_engine::exhibit::Exhibit;
use workhorse_engine::prelude::*;
use workhorse_kit::forge::{Client, NewPull, Offline, Opened, Pull};
use workhorse_kit::git::{MergedBy, Sha};
use workhorse_kit::workspace::{NamedRepo, Workspace};

use super::branches::named_repo;

/// A repository of the run that is not offline.
pub(crate) struct Hosted {
    pub(crate) repo: NamedRepo,
    pub(crate) forge: Client,
}

/// What came of proposing a branch.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Proposed {
    /// The base has all that the branch has.
    NothingNew,
    Offline(Offline),
    Open(Opened),
    /// This pull request has been merged with all of it.
    Merged(Pull),
}

impl Hosted {
    /// Sends no request.
    pub(crate) fn connect(at: &Paths, name: &str) -> Result<Result<Self, Offline>> {
        let workspace = Workspace::of(at)?;
        let Some(repo) = workspace.repo(name)? else { return Ok(Err(Offline::NoRepo)) };
        let settings_dir = workspace.member(&repo.name).map_or(repo.git.root(), |member| &member.path);
        Ok(Client::connect(settings_dir)?.map(|forge| Self { repo, forge }))
    }

    /// For a repository that was online earlier in the run. A token that has gone since is no reason
    /// to skip a check.
    pub(crate) fn require(at: &Paths, name: &str) -> Result<Self> {
        Self::connect(at, name)?.with_context(|| format!("`{name}` has a pull request, and is offline now"))
    }

    /// Brings `origin/<branch>` up to date, and gives its head.
    pub(crate) fn fetch(&self, branch: &str) -> Result<Option<Sha>> {
        Ok(self.repo.git.fetch(self.forge.remote(), branch)?)
    }

    /// Checks the branch out with whatever others have pushed on top of it. Gives its head. If the two
    /// have diverged it stays as it is, and the next push is refused.
    pub(crate) fn catch_up(&self, branch: &str) -> Result<Sha> {
        let git = &self.repo.git;
        git.adopt_branch(self.forge.remote(), branch)?;
        git.switch(branch)?;
        if let Some(theirs) = self.fetch(branch)?
            && git.is_ancestor("HEAD", &theirs)?
        {
            let _fast_forward = git.merge(&theirs)?;
        }
        Ok(git.require("HEAD")?)
    }

    fn propose(&self, new: &NewPull) -> Result<Proposed> {
        let (git, NewPull { branch, base, .. }) = (&self.repo.git, *new);
        self.fetch(base)?.with_context(|| {
            format!("`{}` has no branch `{base}` to merge into; push that branch", self.forge.slug())
        })?;
        let head = self.catch_up(branch)?;
        if let Some(pull) = self.forge.find_merged(branch)?
            && self.forge.includes(&pull, &head)?
        {
            return Ok(Proposed::Merged(pull));
        }
        if git.is_merged(branch, base, MergedBy::AncestryOrContent)? {
            return Ok(Proposed::NothingNew);
        }
        self.forge.push(branch)?;
        Ok(Proposed::Open(self.forge.open(new)?))
    }

    /// Comments on the pull request with this number, or else on the branch's open one.
    fn comment(&self, branch: &str, number: Option<u64>, text: &str) -> Result<()> {
        let branch = if branch.is_empty() { self.repo.git.current_branch()? } else { Some(branch.into()) };
        let number = match (number, branch) {
            (None, Some(branch)) => self.forge.find_open(&branch)?.map(|pull| pull.number),
            _ => number,
        };
        Ok(number.map_or(Ok(()), |number| self.forge.comment(number, text))?)
    }
}

/// Pushes a branch and sees that it has a pull request.
pub(crate) fn propose(at: &Paths, repo: &str, new: &NewPull) -> Result<Proposed> {
    match Hosted::connect(at, repo)? {
        Ok(hosted) => hosted.propose(new).inspect(|proposed| {
            if let Proposed::Open(opened) = proposed {
                Exhibit::proposed(at, new.branch, &opened.pull.url);
            }
        }),
        Err(offline) => {
            let git = named_repo(at, repo)?.git;
            if git.is_merged(new.branch, new.base, MergedBy::Ancestry)? {
                return Ok(Proposed::NothingNew);
            }
            info!("`{}` is not pushed from `{repo}`: {offline}", new.branch);
            Ok(Proposed::Offline(offline))
        }
    }
}

/// Comments on an open pull request, if there is one. An empty `branch` is the one checked out. The
/// run's own records say the same, so a comment that cannot be made holds nothing up.
#[node]
pub(crate) fn comment(at: &Paths, repo: &str, branch: &str, number: Option<u64>, text: &str) -> Result<()> {
    if let Ok(hosted) = Hosted::connect(at, repo)?
        && let Err(error) = hosted.comment(branch, number, text)
    {
        warn!("cannot comment on the pull request of `{repo}`: {error:#}");
    }
    Ok(())
}

/// The repositories that have the branch checked out, the book's last: its merge says that the work is done.
#[node]
pub(crate) fn repos_on(at: &Paths, branch: &str) -> Result<Vec<String>> {
    let workspace = Workspace::of(at)?;
    let (docs, mut on_it) = (workspace.docs_repo()?, Vec::new());
    for repo in workspace.repos()? {
        if repo.git.current_branch()?.as_deref() == Some(branch) {
            on_it.push(repo);
        }
    }
    on_it.sort_by_key(|repo| Some(repo) == docs.as_ref());
    Ok(on_it.into_iter().map(|repo| repo.name).collect())
}
