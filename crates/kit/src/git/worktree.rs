//! Linked worktrees.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Reason, Repo, RepoPath, Result, operand};

static OWN_FOLDER_NAMES: AtomicBool = AtomicBool::new(false);
/// A folder that was renamed under the run, and its name before.
static FORMER_NAME: OnceLock<(PathBuf, String)> = OnceLock::new();
/// The reason for which a worktree is locked until all its files are there.
const UNFINISHED: &str = "workhorse is checking it out";

/// Where commits are safe once a worktree and its branch are gone.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Keepers<'a> {
    /// In the history of one of these revisions.
    pub revisions: &'a [&'a str],
    /// On any branch of a remote, as last fetched or pushed.
    pub remotes: bool,
}

impl<'a> Keepers<'a> {
    /// These revisions alone.
    pub const fn new(revisions: &'a [&'a str]) -> Self {
        Self { revisions, remotes: false }
    }
}

/// What would be lost with a worktree. It displays as the reason to keep it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant and fields mean")]
#[non_exhaustive]
pub enum Unsaved {
    #[error("it has uncommitted changes")]
    Changes,
    #[error("git does not know it as a worktree")]
    Unknown,
    #[error("`{0}` has commits that are nowhere else")]
    Commits(String),
}

/// One working tree of a repository, as git has it registered.
struct Worktree {
    /// Its top folder.
    path: PathBuf,
    /// The branch it has checked out; `None` when detached.
    branch: Option<String>,
}

impl Repo {
    /// Every working tree of this repository, the main one first.
    fn worktrees(&self) -> Result<Vec<Worktree>> {
        let mut trees: Vec<Worktree> = vec![];
        for line in self.git("worktree").args(["list", "--porcelain"]).run()?.split(|&byte| byte == b'\n') {
            if let Some(path) = line.strip_prefix(b"worktree ") {
                trees.push(Worktree { path: RepoPath::from_bytes(path).to_path_buf(), branch: None });
            } else if let (Some(name), Some(tree)) =
                (line.strip_prefix(b"branch refs/heads/"), trees.last_mut())
            {
                tree.branch = Some(String::from_utf8_lossy(name).into());
            }
        }
        Ok(trees)
    }

    /// The working tree, this one included, that has `branch` checked out.
    pub fn branch_owner(&self, branch: &str) -> Result<Option<PathBuf>> {
        let holder = self.worktrees()?.into_iter().find(|tree| tree.branch.as_deref() == Some(branch));
        Ok(holder.map(|tree| tree.path))
    }

    /// Adds a worktree at `path`: on `branch`, which is cut at `at` if it is absent, or else detached at
    /// `at`. No other user can enter it. One that is already there is returned untouched, or linked again if it has
    /// lost its link, and one that was left half made is made again.
    pub fn add_worktree(&self, path: &Path, branch: Option<&str>, at: &str) -> Result<Repo> {
        let path = std::path::absolute(path)?;
        self.discard_half_made(&path)?;
        let is_filled = path.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        if let Some(entry) = self.registration(&path)?.filter(|_| is_filled && !path.join(".git").is_dir())
            && !Repo::find(&path).is_ok_and(|found| found.is_some_and(|found| found.git_dir == entry))
        {
            fs_err::write(
                path.join(".git"),
                [b"gitdir: ", entry.as_os_str().as_encoded_bytes(), b"\n"].concat(),
            )?;
        }
        if !self.has_worktree(&path)? {
            // A folder that was deleted by hand is still registered, and would block its own return.
            self.unregister(&path)?;
            let add = self.git("worktree").args(["add", "--quiet", "--lock", "--reason", UNFINISHED]);
            let added = match branch.map(operand).transpose()? {
                Some(branch) if self.has_branch(branch)? => add.arg(&path).arg(branch),
                Some(branch) => add.args(["--no-track", "-b", branch]).arg(&path).arg(&*self.require(at)?),
                None => add.arg("--detach").arg(&path).arg(&*self.require(at)?),
            };
            make_private(&path)?;
            added.run().inspect_err(|_| drop(fs_err::remove_dir(&path)))?;
            self.registration(&path)?.map(|entry| fs_err::remove_file(entry.join("locked"))).transpose()?;
        }
        // Its git folder lies in this repository's, and so has the same owner.
        let added = Repo::open(&path).or_else(|_| Repo::trusted(&path))?;
        Ok(Repo { config: [&self.config[..], &added.config].concat(), base: self.base.clone(), ..added })
    }

    /// Removes the worktree at `path` if [`Self::add_worktree`] was cut short there. The files that it lacks would
    /// read as deleted.
    pub fn discard_half_made(&self, path: &Path) -> Result<()> {
        if self.registration(path)?.is_some_and(|entry| is_unfinished(&entry)) {
            workhorse_files::remove(path)?;
            self.unregister(path)?;
        }
        Ok(())
    }

    /// Whether this is a worktree that [`Self::add_worktree`] has not finished.
    pub fn is_half_made(&self) -> bool {
        is_unfinished(&self.git_dir)
    }

    /// Where git keeps what it knows of the worktree at `path`, even if that folder is gone.
    fn registration(&self, path: &Path) -> Result<Option<PathBuf>> {
        let link = workhorse_files::resolved(path).join(".git");
        let names_it = |entry: &PathBuf| {
            let named = fs_err::read(entry.join("gitdir")).unwrap_or_default();
            workhorse_files::resolved(&entry.join(RepoPath::from_bytes(named.trim_ascii_end()))) == link
        };
        let entries = self.common_dir()?.join("worktrees").read_dir().into_iter().flatten().flatten();
        Ok(entries.map(|entry| entry.path()).find(names_it))
    }

    /// `git worktree prune` would also forget the user's worktrees that are out of sight.
    fn unregister(&self, path: &Path) -> Result<()> {
        Ok(self.registration(path)?.map_or(Ok(()), |entry| workhorse_files::remove(&entry))?)
    }

    /// What would be lost if the worktree at `path` were removed and `branch` deleted; `None` if that is safe.
    /// Ignored files and tools' by-products do not count.
    pub fn unsaved_in(&self, path: &Path, branch: &str, keepers: Keepers) -> Result<Option<Unsaved>> {
        let mut heads = vec![(Some(branch.to_owned()), self.branch_head(branch)?)];
        if self.has_worktree(path)? {
            let tree = Repo::open(path)?;
            if tree.holds_changes()? {
                return Ok(Some(Unsaved::Changes));
            }
            // The work may have moved on to another branch.
            heads.insert(0, (tree.current_branch()?, tree.head()?));
        } else if path.exists() {
            return Ok(Some(Unsaved::Unknown));
        }
        for (name, head) in heads.into_iter().filter_map(|(name, head)| Some((name, head?))) {
            if !self.is_kept(&head, keepers)? {
                return Ok(Some(Unsaved::Commits(name.unwrap_or_else(|| head.short().to_owned()))));
            }
        }
        Ok(None)
    }

    /// What would be lost with the worktree at `path` alone, if every branch stays.
    pub fn lost_with(&self, path: &Path) -> Result<Option<Unsaved>> {
        if !self.has_worktree(path)? {
            return Ok(path.exists().then_some(Unsaved::Unknown));
        }
        let tree = Repo::open(path)?;
        if tree.holds_changes()? {
            return Ok(Some(Unsaved::Changes));
        }
        let Some(head) = tree.head()? else { return Ok(None) };
        let beyond = ["--max-count=1", &head, "--not", "--branches", "--tags", "--remotes", "--"];
        let is_loose = !self.git("rev-list").args(beyond).run()?.is_empty();
        Ok(is_loose.then(|| Unsaved::Commits(head.short().to_owned())))
    }

    /// Removes the worktree at `path`, if there is one, with whatever it holds.
    pub fn discard_worktree(&self, path: &Path) -> Result<()> {
        if self.has_worktree(path)? {
            self.git("worktree").args(["remove", "--force"]).arg(fs_err::canonicalize(path)?).run()?;
        }
        Ok(())
    }

    /// Whether a commit is in the history of one of the keepers.
    pub fn is_kept(&self, commit: &str, keepers: Keepers) -> Result<bool> {
        let known = keepers.revisions.iter().filter_map(|rev| self.resolve(rev).transpose());
        let beyond = self.git("rev-list").args(["--max-count=1", &self.require(commit)?, "--not"]);
        let beyond = beyond.args(known.collect::<Result<Vec<_>>>()?.iter().map(|sha| &**sha));
        Ok(beyond.args(keepers.remotes.then_some("--remotes")).arg("--").run()?.is_empty())
    }

    /// Removes the worktree at `path`, if there is one. It is refused while it holds uncommitted work.
    pub fn remove_worktree(&self, path: &Path) -> Result<()> {
        self.discard_half_made(path)?;
        if self.has_worktree(path)? {
            let tree = Repo::open(path)?;
            // Git would refuse for by-products too. It knows best whether a submodule can go.
            let only_by_products = !tree.holds_changes()? && !tree.root.join(".gitmodules").exists();
            self.git("worktree")
                .arg("remove")
                .args(only_by_products.then_some("--force"))
                .arg(tree.root)
                .run()?;
        }
        self.unregister(path)
    }

    fn holds_changes(&self) -> Result<bool> {
        let status = self.status()?;
        let sifted = self.sift_by_name(status.dirty)?;
        let has_loose_file =
            sifted.held.iter().any(|held| matches!(held.reason, Reason::EnvFile | Reason::TooLarge));
        Ok(!status.nested_repos.is_empty() || !sifted.files.is_empty() || has_loose_file)
    }

    fn has_worktree(&self, path: &Path) -> Result<bool> {
        let Ok(path) = path.canonicalize() else { return Ok(false) };
        Ok(path.join(".git").exists() && self.worktrees()?.iter().any(|tree| tree.path == path))
    }
}

fn is_unfinished(git_dir: &Path) -> bool {
    fs_err::read_to_string(git_dir.join("locked")).is_ok_and(|reason| reason.trim() == UNFINISHED)
}

/// The name of a folder. The top of a linked worktree has the name of its repository's own folder.
pub fn folder_name(dir: &Path) -> Option<String> {
    let home = (!OWN_FOLDER_NAMES.load(Ordering::Relaxed)).then(|| home_of(dir)).flatten();
    let name = |path: &Path| match FORMER_NAME.get() {
        Some((renamed, former)) if renamed == path => Some(former.clone()),
        _ => Some(path.file_name()?.to_string_lossy().into_owned()),
    };
    let Some(home) = home else { return name(dir) };
    match name(&home)? {
        // Such as `.git`, or the `.bare` of a repository that has only linked worktrees.
        hidden if hidden.starts_with('.') => name(home.parent()?),
        bare => Some(bare.strip_suffix(".git").unwrap_or(&bare).to_owned()),
    }
}

/// For the process that resumes a stored run which knows its repository by a worktree's folder.
pub fn name_worktrees_by_their_own_folders() {
    OWN_FOLDER_NAMES.store(true, Ordering::Relaxed);
}

/// For the process that resumes a run whose repository has moved from `was` to `now`. The run's journal and its
/// plans know the repository by its folder's name.
pub fn keep_former_name(now: &Path, was: &Path) {
    if let Some(name) = was.file_name() {
        let _ = FORMER_NAME.set((now.to_owned(), name.to_string_lossy().into_owned()));
    }
}

/// The git folder that a linked worktree at `dir` shares with the others.
fn home_of(dir: &Path) -> Option<PathBuf> {
    let repo = dir.join(".git").is_file().then(|| Repo::find(dir).ok()).flatten().flatten()?;
    let shared = fs_err::read(repo.git_dir.join("commondir")).ok()?;
    repo.git_dir.join(RepoPath::from_bytes(shared.trim_ascii_end())).canonicalize().ok()
}

/// Makes the folder for a copy of a repository. A folder that holds something is left for git to refuse.
pub(super) fn make_private(dir: &Path) -> Result<()> {
    fs_err::create_dir_all(dir)?;
    if fs_err::read_dir(dir)?.next().is_none() {
        fs_err::set_permissions(dir, std::fs::Permissions::from_mode(0o700))?;
    }
    Ok(())
}
