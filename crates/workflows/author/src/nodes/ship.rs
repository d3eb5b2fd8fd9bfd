//! The plan's branch, its commit and its pull request.

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::commit::Scope;
use workhorse_kit::forge::{Client, NewPull, Offline};
use workhorse_kit::git::{Claim, Commit, Owned, Repo, Sha};
use workhorse_kit::workspace::{NamedRepo, Settings};

use crate::shared::paths::{Layout, inputs};

const BULLET_LIMIT: usize = 72;

/// The branch that a run plans on.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Branch {
    pub name: String,
    pub base: String,
    /// The commit that the run began at, unless the repository had none.
    pub start: Option<Sha>,
}

/// Checks out the run's own branch. A folder outside git has none.
#[node]
pub(crate) fn claim_branch(at: &Paths) -> Result<Option<Branch>> {
    let Some(repo) = Repo::find(&at.repo_dir)? else { return Ok(None) };
    let name = format!("author/{}", at.run_dir.file_name().unwrap_or_default().display());
    let configured = Settings::load(&at.repo_dir)?.workspace.base_branch;
    let repo = repo.with_base(configured.as_deref());
    let base = repo.base_branch(Some(&name))?;
    if repo.head()?.is_none() {
        // There is nothing to branch from, so the plan becomes the first commit.
        return Ok(repo.current_branch()?.map(|name| Branch { base: name.clone(), name, start: None }));
    }
    let mut start = repo.require("HEAD")?;
    if let Ok(forge) = Client::connect(&at.repo_dir)?
        && repo.current_branch()?.as_ref() != Some(&name)
    {
        let theirs = repo.fetch(forge.remote(), &base)?;
        start = repo.pushed_start(&start, &base, theirs.as_ref(), &repo.those_inside(inputs(at)?))?;
    }
    let mut claim = Claim::new(&name, &base, Owned::ByName);
    claim.tip = &start;
    let _ = repo.claim(&claim)?.granted()?;
    Ok(Some(Branch { name, base, start: repo.head()? }))
}

/// Commits what the run has written, and the plan that it has built on, an earlier run's drafts included.
#[node]
pub(crate) fn commit_plan(at: &Paths, layout: &Layout, subject: &str) -> Result<Option<Commit>> {
    if Repo::find(&at.repo_dir)?.is_none() {
        return Ok(None);
    }
    let repo = NamedRepo::open(&at.repo_dir)?;
    let places = layout.written_places(at)?.into_iter();
    let (inside, outside): (Vec<_>, Vec<_>) = places.partition(|place| repo.git.relative(place).is_ok());
    for place in outside.iter().filter(|place| place.exists()) {
        warn!("`{}` is outside this repository, so it is not committed; commit it there", place.display());
    }
    let (users, plan) = (Baseline::of_the_user(&repo)?, repo.git.those_inside(layout.plan_files(at)?));
    Ok(Some(Scope::own_within(&users, inside).and_paths(plan).commit(&repo, subject)?.commit))
}

/// What became of the pull request.
#[derive(Serialize, Deserialize)]
#[serde(tag = "author_pr", rename_all = "snake_case")]
pub(crate) enum Pull {
    Opened { pr_url: String },
    Exists { pr_url: String },
    Skipped { pr_skip_reason: String },
}

impl Pull {
    pub(crate) fn skipped(reason: &(impl ToString + ?Sized)) -> Self {
        Self::Skipped { pr_skip_reason: reason.to_string() }
    }
}

/// Pushes the branch and gives it a pull request, which is never merged from here.
#[node(stub = Pull::skipped("this is a dry run"))]
pub(crate) fn open_pull(
    at: &Paths,
    layout: &Layout,
    branch: Option<Branch>,
    title: &str,
    body: &str,
) -> Result<Pull> {
    let Some(Branch { name, base, start }) = branch else { return Ok(Pull::skipped(&Offline::NoRepo)) };
    let forge = match Client::connect(&at.repo_dir)? {
        Ok(forge) => forge,
        Err(offline) => return Ok(Pull::skipped(&offline)),
    };
    if Repo::open(&at.repo_dir)?.is_ancestor(&name, &base)? {
        return Ok(Pull::skipped(&format!("`{base}` has all of the plan already")));
    }
    if let Some(start) = start {
        let repo = NamedRepo::open(&at.repo_dir)?;
        let plan = repo.git.those_inside(layout.plan_files(at)?);
        Baseline::of_the_user(&repo)?
            .measured_from(&repo, &start)?
            .require_no_accidental_commit(&repo, &plan)?;
    }
    forge.push(&name)?;
    let opened = forge.open(&NewPull::new(&name, &base, title).with_body(body))?;
    let pr_url = opened.pull.url;
    Ok(if opened.existed { Pull::Exists { pr_url } } else { Pull::Opened { pr_url } })
}

/// What the commit and the pull request are called.
pub(crate) struct Wording {
    pub subject: String,
    pub title: String,
}

impl Wording {
    pub(crate) fn of_backlog() -> Self {
        Self::about("epic backlog authoring")
    }

    pub(crate) fn of_survey() -> Self {
        Self::about("survey intake and epic backlog authoring")
    }

    pub(crate) fn of_story(epic: &str, bullet: &str) -> Self {
        let line: String =
            bullet.trim().lines().next().unwrap_or_default().chars().take(BULLET_LIMIT).collect();
        Self::about(&format!("{} — {}", epic.trim(), line.trim_end()))
    }

    /// The subject for a plan that failed its last check.
    pub(crate) fn incomplete(epic: &str) -> String {
        let epic = if epic.is_empty() { String::new() } else { format!(" ({epic})") };
        Self::about(&format!("INCOMPLETE — unwritten stories, do not merge{epic}")).subject
    }

    fn about(what: &str) -> Self {
        Self { subject: format!("author: {what}"), title: format!("Author: {what}") }
    }
}
