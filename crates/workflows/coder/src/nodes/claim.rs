//! Finding where each repository stands, and putting the workspace on a branch.

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::one_line;
use workhorse_kit::git::{Claimed, Refusal};
use workhorse_kit::workspace::{NamedRepo, Settings, Workspace};

use crate::shared::branches::{Branch, Home, Homes, Start, docs_repo};
use crate::shared::paths::{self, epic_branch, epic_name};
use crate::shared::pulls::Hosted;
use crate::shared::queue;

/// Each repository's base and starting point. `story` is the branch of story mode.
///
/// The starting point is HEAD, unless that is the branch of an epic that has yet to be finished or, where there
/// is a code host to merge it, shipped.
#[node]
pub(crate) fn find_homes(at: &Paths, story: Option<String>) -> Result<Homes> {
    let (workspace, book) = (Workspace::of(at)?, paths::book(at)?);
    let (queued, known) = match story {
        Some(_) => Default::default(),
        None => (queue::queued(&book)?, book.paths().epic_dirs()),
    };
    let mut homes = Homes::new();
    for repo in workspace.repos()? {
        let base = repo.git.base_branch(story.as_deref())?;
        let start = match repo.git.current_branch()? {
            None => Start::Commit(repo.git.require("HEAD")?),
            Some(here) if queued.iter().any(|epic| epic_branch(epic) == here) => Start::Branch(base.clone()),
            Some(here)
                if known.iter().any(|folder| epic_branch(&epic_name(folder)) == here)
                    && Hosted::connect(at, &repo.name)?.is_ok() =>
            {
                Start::Branch(base.clone())
            }
            Some(here) => Start::Branch(here),
        };
        homes.insert(repo.name, Home { base, start });
    }
    Ok(homes)
}

/// Leaves the branch of a finished epic that is not shipped: only the base still has it queued.
#[node]
pub(crate) fn find_queue(at: &Paths, homes: &Homes) -> Result<()> {
    let docs = docs_repo(&Workspace::of(at)?)?;
    let here = docs.git.current_branch()?;
    if queue::queued(&paths::book(at)?)?.iter().any(|epic| Some(epic_branch(epic)) == here) {
        return Ok(());
    }
    Home::of(homes, &docs.name)?.start.check_out(&docs.git)
}

/// Puts the book's repository on the branch, or says why it cannot be had.
///
/// The others take it up now only if an earlier run left it there. The rest wait at their starting points until
/// a plan names them, so a story's baseline holds whenever they join.
#[node(stub = None)]
pub(crate) fn claim_branch(at: &Paths, branch: &Branch, homes: &Homes) -> Result<Option<Refusal>> {
    let workspace = Workspace::of(at)?;
    let docs = docs_repo(&workspace)?;
    adopt(at, &docs, branch)?;
    if let Claimed::Refused(refusal) = claim(at, &docs, &pushed_home(at, &docs, homes, branch)?, branch)? {
        return Ok(Some(refusal));
    }
    for repo in workspace.repos()?.into_iter().filter(|repo| *repo != docs) {
        let home = &pushed_home(at, &repo, homes, branch)?;
        let claimed = adopt(at, &repo, branch)?.then(|| claim(at, &repo, home, branch));
        match claimed.transpose()? {
            Some(Claimed::Cut | Claimed::Continued) => {}
            // A stranger's branch is in the way only once a plan names this repository.
            None | Some(Claimed::Refused(Refusal::Foreign { .. })) => home.start.check_out(&repo.git)?,
            Some(Claimed::Refused(refusal)) => bail!("cannot work in `{}`: {refusal}", repo.name),
        }
    }
    Ok(None)
}

/// As [`claim_branch`], for an epic that this run has left. If the starting point cannot be merged in, it goes on without,
/// as it would have had it never been left, and this gives a note of that.
#[node(stub = Ok(None))]
pub(crate) fn reclaim_branch(
    at: &Paths,
    branch: &Branch,
    homes: &Homes,
) -> Result<Result<Option<String>, Refusal>> {
    let why = match claim_branch(branch, homes).run(at) {
        Ok(None) => return Ok(Ok(None)),
        Ok(Some(refusal)) => refusal.to_string(),
        Err(error) => format!("{error:#}"),
    };
    let (name, mut own) = (branch.name(), homes.clone());
    for repo in Workspace::of(at)?.repos()? {
        if let Some(home) = own.get_mut(&repo.name)
            && repo.git.has_branch(&name)?
        {
            home.start = Start::Branch(name.clone());
        }
    }
    let note = format!("`{name}` lacks what was finished while it waited: {}", one_line(&why));
    Ok(claim_branch(branch, &own).run(at)?.map_or(Ok(Some(note)), Err))
}

/// A repository's home. Where the branch will be pushed, the starting point leaves out what the remote's base lacks.
fn pushed_home(at: &Paths, repo: &NamedRepo, homes: &Homes, branch: &Branch) -> Result<Home> {
    let home = Home::of(homes, &repo.name)?.clone();
    let (Ok(hosted), Some(start)) = (Hosted::connect(at, &repo.name)?, home.start.commit(&repo.git)?) else {
        return Ok(home);
    };
    if home.start == Start::Branch(branch.name()) {
        return Ok(home);
    }
    // With no base there, nothing is pushed.
    let Some(theirs) = hosted.fetch(&home.base)? else { return Ok(home) };
    let mut needed = paths::documents(&paths::book(at)?);
    needed.push(repo.git.root().join(Settings::FILE));
    let pushed = repo.git.pushed_start(&start, &home.base, Some(&theirs), &repo.git.those_inside(needed))?;
    Ok(if pushed == start { home } else { Home { start: Start::Commit(pushed), ..home } })
}

/// Takes up a branch that a run in another checkout has pushed. Says whether it now exists here.
fn adopt(at: &Paths, repo: &NamedRepo, branch: &Branch) -> Result<bool> {
    Ok(match Hosted::connect(at, &repo.name)? {
        Ok(hosted) => repo.git.adopt_branch(hosted.forge.remote(), &branch.name())?,
        Err(_) => repo.git.has_branch(&branch.name())?,
    })
}

/// A branch that is cut afresh must be one that can be pushed, or the epic would be paid for in vain.
fn claim(at: &Paths, repo: &NamedRepo, home: &Home, branch: &Branch) -> Result<Claimed> {
    let (claimed, name) = (home.claim(&repo.git, branch)?, branch.name());
    if claimed == Claimed::Cut
        && let Ok(hosted) = Hosted::connect(at, &repo.name)?
        && let Some(theirs) = hosted.fetch(&name)?
    {
        ensure!(
            repo.git.is_ancestor(&theirs, "HEAD")?,
            "`{name}` of `{}` starts afresh here, and the host's has other commits, so its push would be \
             refused; if those were merged, delete the branch on the host, and if not, merge `origin/{name}` here",
            repo.name
        );
    }
    Ok(claimed)
}

/// As [`claim_branch`], but a refusal stops the run, and a resume asks again.
#[node]
pub(crate) fn require_branch(at: &Paths, branch: &Branch, homes: &Homes) -> Result<()> {
    claim_branch(branch, homes).run(at)?.map_or(Ok(()), |refusal| Err(refusal.into()))
}
