//! The result branch: claiming it, and committing and pushing the program's work to it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::commit::Scope;
use workhorse_kit::git::{Claim, Commit, MergedBy, Owned, Remote, Repo, RepoPath};
use workhorse_kit::workspace::NamedRepo;

use crate::paths::{CONFIG, FINDINGS, LEDGER, README, inside};
use crate::program::{Documents, Program, folder_name};

/// Where results go, and whose the checkout's uncommitted files were before the run.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Publisher {
    /// `None` outside git.
    branch: Option<String>,
    baseline: Baseline,
}

impl Publisher {
    /// Checks the branch out with all that it holds, here or on origin. `preflight` runs before a
    /// new one is cut, so that a mistyped program leaves no branch behind.
    pub(super) fn claim(root: &Path, branch: String, preflight: impl Fn() -> Result<()>) -> Result<Self> {
        let Some(repo) = open(root)? else {
            warn!("`{}` is not in a git repository, so no result will be committed", root.display());
            return Ok(Self::default());
        };
        let git = &repo.git;
        let exists = match git.origin_url()? {
            Some(_) => git.adopt_branch(Remote::ORIGIN, &branch)?,
            None => git.has_branch(&branch)?,
        };
        if !exists {
            preflight()?;
        }
        let head = git.head()?;
        if head.is_some() && git.origin_url()?.is_some() && git.current_branch()?.as_ref() != Some(&branch) {
            // An experiment may need any file, so no commit of the user's can be left out.
            let base = git.base_branch(Some(&branch))?;
            git.pushed_start(
                "HEAD",
                &base,
                git.fetch(Remote::ORIGIN, &base)?.as_ref(),
                &[RepoPath::default()],
            )?;
        }
        let mut claim = Claim::new(&branch, head.as_deref().unwrap_or("HEAD"), Owned::ByName);
        claim.merged_by = MergedBy::Ancestry;
        let claimed = git.claim(&claim);
        let _ = claimed.with_context(|| format!("cannot move to the result branch `{branch}`"))?.granted()?;
        Ok(Self { branch: Some(branch), baseline: Baseline::take(&[repo])? })
    }

    pub(crate) fn branch(&self) -> Option<&str> {
        self.branch.as_deref()
    }
}

/// Commits the program's documents and the run's own experiment code, and pushes the branch. `what` happened
/// since the last time.
#[node]
pub(crate) fn publish(
    at: &Paths,
    program: &Program,
    publisher: &Publisher,
    reported: &BTreeSet<PathBuf>,
    what: &str,
) -> Result<()> {
    let root = program.root(at);
    let (Some(branch), Some(repo)) = (publisher.branch(), open(&root)?) else {
        info!("nothing is published, since this is no git repository");
        return Ok(());
    };
    ensure!(
        repo.git.current_branch()?.as_deref() == Some(branch),
        "`{}` has left the result branch; run `git switch {branch}` there, then resume",
        root.display()
    );

    let subject = format!("{}: {what}", folder_name(&root, &program.program_dir));
    let (own, whole) = scope(at, program, reported)?;
    publisher.baseline.require_no_accidental_commit(
        &repo,
        &repo.git.those_inside(whole.iter().chain([&root.join(&program.code_root)])),
    )?;
    match Scope::own_within(&publisher.baseline, own).and_paths(whole).commit(&repo, &subject)?.commit {
        Commit::Made(sha) => info!("committed {} on `{branch}`", sha.short()),
        Commit::Already(_) | Commit::Nothing => info!("there is nothing new to commit"),
    }
    if repo.git.origin_url()?.is_some() && repo.git.head()?.is_some() {
        let pushed = repo.git.push(Remote::ORIGIN, branch);
        pushed.with_context(|| {
            format!("the result is committed on `{branch}`; make that pushable, then resume")
        })?;
    } else {
        info!("there is no `origin` to push to");
    }
    Ok(())
}

/// Where the run's own changes are committed, and the files that are whoever wrote them: the program's documents.
fn scope(
    at: &Paths,
    program: &Program,
    reported: &BTreeSet<PathBuf>,
) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let (root, documents) = (&program.root(at), Documents::read(at, program)?);
    let mut whole = vec![program.progress_path.clone()];
    let mut own = vec![program.code_root.clone(), program.program_dir.clone()];
    whole.extend([CONFIG, README, LEDGER, FINDINGS].map(|name| program.file(name)));
    for gate in documents.ladder().unwrap_or_default() {
        whole.extend(documents.of_gate(&gate)?);
    }
    // Outside the code root, a turn's word does not make somebody's unfinished file the experiment's.
    for file in
        reported.iter().filter_map(|file| inside(root, file).ok()).filter(|file| !root.join(file).is_dir())
    {
        let list = if Path::new(&file).starts_with(&program.code_root) { &mut whole } else { &mut own };
        list.push(file);
    }
    let absolute = |paths: Vec<String>| paths.into_iter().map(|path| root.join(path)).collect();
    Ok((absolute(own), absolute(whole)))
}

/// Under a fixed name, so that the baseline still applies if the checkout is renamed.
fn open(root: &Path) -> Result<Option<NamedRepo>> {
    let git = Repo::find(root)?.map(|git| git.with_identity("Research Agent", "research-agent@local"));
    Ok(git.map(|git| NamedRepo { name: "research".into(), git }))
}
