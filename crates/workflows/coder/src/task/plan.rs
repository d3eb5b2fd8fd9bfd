//! Settling each task's branch, base and folder. Nothing is made yet.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_kit::clean::cache_dir;
use workhorse_kit::git::{Repo, Sha, folder_name};
use workhorse_kit::workspace::Workspace;

use super::job::Job;
use super::one::Destination;
use super::receipt::Receipt;
use crate::shared::branches::{docs_repo, on_origin};

pub(super) const PREFIX: &str = "task/";
const SLUG_WORDS: usize = 5;
const SLUG_BYTES: usize = 48;
const FILLERS: &str = "a an and be by can for i in is it of on please should so that the this to when with";

/// What the operator asked for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Order {
    pub(super) requests: Vec<String>,
    pub(super) continued: String,
    pub(super) on: String,
    pub(super) pr: bool,
    /// The issue that the one request is from.
    pub(super) issue: Option<u64>,
}

/// Whatever would stop a task at its end is refused here, before a turn is paid for.
pub(super) fn plan(at: &Paths, order: &Order) -> Result<Vec<Job>> {
    let (git, inside) = ready_repo(at)?;
    if !order.continued.is_empty() {
        ensure!(order.requests.len() < 2, "one branch takes one request at a time");
        return Ok(vec![continued(at, &git, order, inside)?]);
    }
    ensure!(
        !order.requests.is_empty(),
        "say what to do, as in `workhorse-coder task \"Reject a negative quantity\"`"
    );

    let named = Some(order.on.clone()).filter(|on| !on.is_empty());
    let base_branch = match named.map_or_else(|| git.base_branch(None), Ok)? {
        guessed if order.on.is_empty() && head_of(&git, &guessed).is_err() => {
            git.require("HEAD")?.short().into()
        }
        name => name,
    };
    let base = base_commit(at, &git, &base_branch, order.pr)?;
    if git.status()?.dirty.iter().any(|file| !file.new) {
        info!(
            "your uncommitted changes are not included in this task; it starts from `{base_branch}` at {}",
            base.short()
        );
    }
    let mut jobs: Vec<Job> = Vec::new();
    for request in &order.requests {
        let wanted = order.issue.map_or_else(|| PREFIX.into(), issue_prefix) + &slug(request);
        let is_taken = |name: &str| {
            Ok(jobs.iter().any(|job| job.branch == name)
                || (order.pr && Destination::of(at)?.fetch(name)?.is_some()))
        };
        let branch = free_name(&git, &wanted, is_taken)?;
        jobs.push(Job {
            request: Some(request.clone()),
            folder: new_folder(&branch)?,
            branch,
            head: None,
            base_branch: base_branch.clone(),
            base: base.clone(),
            start: base.clone(),
            inside: inside.clone(),
            earlier: None,
            issue: order.issue,
            review: None,
        });
    }
    Ok(jobs)
}

/// The repository, if it can be committed to, and where the run's `repo_dir` is in a copy of it.
pub(super) fn ready_repo(at: &Paths) -> Result<(Repo, PathBuf)> {
    let git = docs_repo(&Workspace::of(at)?)?.git;
    ensure!(git.head()?.is_some(), "a task starts from a commit, and this repository has none; commit first");
    ensure!(
        git.identity()?.is_some(),
        "git does not know who you are; run `git config --global user.name NAME`, and the same for user.email"
    );
    let name = folder_name(git.root()).unwrap_or_else(|| "repo".into());
    let inside = Path::new(&name).join(git.relative(&at.repo_dir)?).components().collect();
    Ok((git, inside))
}

/// How the names of an issue's branches start.
pub(super) fn issue_prefix(number: u64) -> String {
    format!("{PREFIX}{number}-")
}

fn continued(at: &Paths, git: &Repo, order: &Order, inside: PathBuf) -> Result<Job> {
    let branch = order.continued.clone();
    let head = git.branch_head(&branch)?;
    let head = head.with_context(|| {
        format!("there is no branch `{branch}`; `git branch --list 'task/*'` shows those of tasks")
    })?;
    if let Some(holder) = git.branch_owner(&branch)? {
        bail!(
            "`{branch}` is checked out in `{}`, and a task changes no checkout of yours; switch to another branch there",
            holder.display()
        );
    }
    let earlier = Receipt::latest(at, &branch);
    let base_branch = if order.on.is_empty() { base_branch_of(at, &branch)? } else { order.on.clone() };
    let latest = base_commit(at, git, &base_branch, order.pr)?;
    let fork = git.merge_base(&head, &latest)?;
    let fork = fork.with_context(|| {
        format!("`{branch}` shares no commit with `{base_branch}`; name its base with --on")
    })?;

    let (mut request, mut base, mut start) = (order.requests.first().cloned(), fork, head.clone());
    match &earlier {
        Some(unproved) if unproved.failure.is_some() => {
            // What it broke must not count as broken from the start, so the base stays where it was.
            let whole: Vec<_> = unproved.request.iter().cloned().chain(request).collect();
            request = (!whole.is_empty()).then(|| whole.join("\n\n"));
            if unproved.commit.as_ref() == Some(&head) && !git.has_pushed_between(&unproved.start, &head)? {
                start = unproved.start.clone();
            }
        }
        Some(proved) if proved.commit.as_ref() == Some(&head) => base = head.clone(),
        _ => {}
    }
    if request.is_none() {
        ensure!(!git.is_ancestor(&head, &latest)?, "`{base_branch}` has all of `{branch}` already");
        base = latest;
    }
    let (folder, issue) =
        (folder_after(earlier.as_ref(), &branch)?, earlier.as_ref().and_then(|it| it.issue));
    Ok(Job {
        request,
        branch,
        head: Some(head),
        base_branch,
        base,
        start,
        folder,
        inside,
        earlier,
        issue,
        review: None,
    })
}

/// The earlier run's folder if that is free: an agent CLI may keep its conversations by the folder that they were held in.
pub(super) fn folder_after(earlier: Option<&Receipt>, branch: &str) -> Result<PathBuf> {
    let is_free = |it: &PathBuf| !it.exists() && tasks_folder().is_ok_and(|all| it.parent() == Some(&all));
    earlier.map(|it| it.folder.clone()).filter(is_free).map_or_else(|| new_folder(branch), Ok)
}

/// The branch that a task's was built on, as far as that is known.
pub(super) fn base_branch_of(at: &Paths, branch: &str) -> Result<String> {
    match Receipt::latest(at, branch) {
        Some(receipt) => Ok(receipt.base_branch),
        None => Ok(docs_repo(&Workspace::of(at)?)?.git.base_branch(Some(branch))?),
    }
}

/// Work that will be pushed starts from the base as the remote has it, so that it carries no commit of the user's.
fn base_commit(at: &Paths, git: &Repo, base: &str, will_be_pushed: bool) -> Result<Sha> {
    if !will_be_pushed {
        return head_of(git, base);
    }
    let theirs = Destination::of(at)?.fetch(base)?;
    let theirs = theirs.with_context(|| {
        format!("the remote has no branch `{base}` to merge into; push it, or name another with --on")
    })?;
    if git.branch_head(base)?.map_or(Ok(false), |ours| git.is_ancestor(&ours, &theirs).map(|is| !is))? {
        warn!("`{base}` has commits that you have not pushed. The task starts without them");
    }
    Ok(theirs)
}

fn head_of(git: &Repo, base: &str) -> Result<Sha> {
    let found = git.branch_head(base)?.or(git.resolve(base)?).or(git.resolve(&on_origin(base))?);
    found.with_context(|| format!("there is no branch `{base}` to build on; check --on"))
}

/// `wanted`, or that with the first number that makes it new here and on `origin`.
pub(super) fn free_name(git: &Repo, wanted: &str, is_taken: impl Fn(&str) -> Result<bool>) -> Result<String> {
    ensure!(
        !git.has_branch(PREFIX.trim_end_matches('/'))?,
        "your branch `task` is in the way of `{wanted}`; rename it"
    );
    for name in numbered(wanted) {
        if !git.has_branch(&name)? && git.resolve(&on_origin(&name))?.is_none() && !is_taken(&name)? {
            return Ok(name);
        }
    }
    bail!("every name like `{wanted}` is taken")
}

/// `name`, `name-2`, `name-3` and so on.
pub(super) fn numbered(name: &str) -> impl Iterator<Item = String> {
    std::iter::once(name.to_owned()).chain((2..10_000).map(move |number| format!("{name}-{number}")))
}

/// They cannot lie in the repository, where tools would find its dependencies and settings above them.
fn tasks_folder() -> Result<PathBuf> {
    let folder = cache_dir()?.join("tasks");
    let made = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder);
    made.with_context(|| {
        format!("cannot make `{}`; set WORKHORSE_CACHE_DIR to a folder of yours", folder.display())
    })?;
    Ok(fs_err::canonicalize(folder)?)
}

fn new_folder(branch: &str) -> Result<PathBuf> {
    let name = branch.rsplit('/').next().unwrap_or(branch);
    Ok(tasks_folder()?.join(format!("{name}-{:x}", jiff::Timestamp::now().as_microsecond())))
}

/// The first words that mean something.
fn slug(request: &str) -> String {
    let line =
        request.lines().find(|line| line.contains(char::is_alphanumeric)).unwrap_or_default().to_lowercase();
    let line = line.replace(['\'', '’'], "");
    let words = line.split(|c: char| !c.is_alphanumeric() && c != '_').map(|word| word.trim_matches('_'));
    let words = words.filter(|word| !word.is_empty() && FILLERS.split(' ').all(|filler| filler != *word));
    let mut slug = words.take(SLUG_WORDS).collect::<Vec<_>>().join("-").replace('_', "-");
    slug.truncate(slug.floor_char_boundary(SLUG_BYTES));
    Some(slug.trim_end_matches('-')).filter(|slug| !slug.is_empty()).unwrap_or("request").to_owned()
}

#[cfg(test)]
mod tests {
    use super::slug;

    #[test]
    fn a_slug_is_short_and_fit_for_a_branch() {
        assert_eq!(slug("Shout the greeting"), "shout-greeting");
        assert_eq!(
            slug("\n# Don't crash in `a..b`.lock when it's empty, ever\nMore"),
            "dont-crash-b-lock-its"
        );
        assert_eq!(slug("Add to_sentence and __all__"), "add-to-sentence-all");
        assert_eq!(slug("?!"), "request");
        assert_eq!(slug(&"修".repeat(40)), "修".repeat(16));
    }
}
