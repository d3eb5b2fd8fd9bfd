//! Git, through one handle: [`Repo`]. No other code runs `git` or links libgit2.
//!
//! Refs and objects are read in process. Whatever walks history, looks at the working tree, or changes a
//! tree, a ref or a remote runs the `git` command, so the user's hooks, signing, filters and config apply.
//!
//! Absent (`None`), nothing to do ([`Commit::Nothing`]) and refused ([`Error::Refused`]) are never confused.

mod base;
mod blobs;
mod branch;
mod bring_back;
mod candidate;
mod claim;
mod command;
mod commit;
#[cfg(feature = "qa")]
mod compare;
mod graft;
mod handle;
mod held;
mod history;
mod hooks;
mod listing;
mod look;
mod mirror;
mod names;
mod patch;
mod remote;
mod resolve;
mod rewrite;
mod secrets;
mod shelter;
mod show;
mod since;
mod snapshot;
mod status;
mod store;
mod unpushed;
mod unseen;
mod worktree;

use std::path::{Path, PathBuf};

pub use branch::Merge;
pub use claim::{Claim, Claimed, MergedBy, Owned, Refusal};
pub use commit::{Commit, Hooks};
#[cfg(feature = "qa")]
#[doc(hidden)]
pub use compare::Comparison;
pub use held::{HeldBack, Reason};
pub use history::CommitInfo;
pub use hooks::Objection;
pub use names::{RepoPath, Sha};
pub use patch::{Hunk, hunks, patch};
pub use remote::{CloneOptions, Remote, Synced};
#[doc(hidden)]
pub use snapshot::{Blob, Contents, Refs, Swap, Work};
pub use status::{Dirty, Status};
pub use worktree::{Keepers, Unsaved, folder_name};
#[doc(hidden)]
pub use worktree::{keep_former_name, name_worktrees_by_their_own_folders};

pub(crate) use blobs::{Blobs, Mode, Text, merged, with_conflicts};
use command::Git;
pub(crate) use held::{Sifted, is_cache};
pub(crate) use listing::Listing;
pub(crate) use mirror::Mirror;
pub(crate) use remote::local_path;
pub(crate) use secrets::is_env_file;
pub(crate) use shelter::shelter;

/// A git working tree: a clone or a linked worktree. Each answer is as of the call, so it never goes stale.
#[derive(Debug, Clone)]
pub struct Repo {
    root: PathBuf,
    git_dir: PathBuf,
    /// `key=value` settings given to each command and written nowhere.
    config: Vec<String>,
    /// The base branch, if the user has named one.
    base: Option<String>,
    /// What ran here may have written the config, which can name a program for git to start.
    is_confined: bool,
}

/// Two handles are equal if they are of one working tree.
impl PartialEq for Repo {
    fn eq(&self, other: &Self) -> bool {
        self.root == other.root
    }
}

impl Eq for Repo {}

/// Why a git operation did not happen.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no working tree at or above the folder.
    #[error("`{}` is not in a git repository; run `git init` there, or name another folder", .0.display())]
    NotARepo(PathBuf),
    /// There is a repository, but it cannot be read.
    #[error("cannot open the git repository at `{}`: {reason}", dir.display())]
    Unreadable {
        /// Where the search started.
        dir: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// Git, a hook or a remote said no.
    #[error("`git {action}` was refused in `{}`:\n{message}", dir.display())]
    Refused {
        /// The subcommand.
        action: String,
        /// Where it ran.
        dir: PathBuf,
        /// Git's own words.
        message: String,
    },
    /// The `pre-commit` hook finds fault with the files. A change to them may satisfy it.
    #[error(transparent)]
    Objection(#[from] Objection),
    /// A ref or URL that git would take for an option.
    #[error("`{0}` cannot be used as a git ref or URL: it is empty or starts with `-`")]
    BadName(String),
    /// A revision that names no commit.
    #[error("`{rev}` names no commit in `{}`", dir.display())]
    UnknownRev {
        /// The revision asked for.
        rev: String,
        /// The repository.
        dir: PathBuf,
    },
    /// A path that leads out of the working tree.
    #[error("`{}` lies outside the repository `{}`", path.display(), dir.display())]
    Outside {
        /// The path given.
        path: PathBuf,
        /// The repository.
        dir: PathBuf,
    },
    /// Going on would lose or publish somebody's work. The message says how they can settle that.
    #[error("{0}")]
    UsersWork(String),
    /// The object database could not be read.
    #[error("cannot read git history: {0}")]
    Read(String),
    /// The `git` command could not be run.
    #[error(transparent)]
    Process(#[from] workhorse_process::Error),
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    /// For a caller that repairs nothing, an objection is a refusal like any other.
    pub(crate) fn into_refusal(self) -> Self {
        match self {
            Self::Objection(Objection { dir, output, .. }) => {
                Self::Refused { action: "commit".into(), dir, message: output }
            }
            other => other,
        }
    }
}

#[doc(hidden)]
impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::Read(error.message().to_owned())
    }
}

/// The result of a git operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Repo {
    /// The repository that holds `dir`.
    pub fn open(dir: &Path) -> Result<Self> {
        Self::find(dir)?.ok_or_else(|| Error::NotARepo(dir.to_owned()))
    }

    /// The repository that holds `dir`, or `None` if the folder is missing or in none.
    pub fn find(dir: &Path) -> Result<Option<Self>> {
        match git2::Repository::discover(dir) {
            Ok(found) => found.workdir().map(|root| Self::at(root, found.path())).transpose(),
            Err(error) if error.code() == git2::ErrorCode::NotFound => Ok(None),
            Err(error) if error.code() == git2::ErrorCode::Owner => {
                let reason = format!("{}; list it under `safe.directory` in git's config", error.message());
                Err(Error::Unreadable { dir: dir.to_owned(), reason })
            }
            // It is in a format that only git itself reads.
            Err(_) => Self::located_by_git(dir),
        }
    }

    fn located_by_git(dir: &Path) -> Result<Option<Self>> {
        let folder = if dir.is_dir() { dir } else { dir.parent().unwrap_or(dir) };
        let ask = |question| match Git::new(folder, &[], "rev-parse").arg(question).run() {
            Ok(answer) => Ok(RepoPath::from_bytes(answer.trim_ascii_end())),
            Err(Error::Refused { message, .. }) => {
                Err(Error::Unreadable { dir: dir.to_owned(), reason: message })
            }
            Err(other) => Err(other),
        };
        match ask("--show-toplevel") {
            Ok(root) => Self::at(&root, &ask("--absolute-git-dir")?).map(Some),
            Err(_) if ask("--is-bare-repository").is_ok() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The repository whose top folder is `root`, even if another user owns it, as with a bind mount.
    pub(crate) fn trusted(root: &Path) -> Result<Self> {
        let root = fs_err::canonicalize(root)?;
        let config = vec![format!("safe.directory={}", root.display())];
        let git_dir = Git::new(&root, &config, "rev-parse").arg("--absolute-git-dir").run()?;
        Ok(Self { config, ..Self::at(&root, &RepoPath::from_bytes(git_dir.trim_ascii_end()))? })
    }

    /// Makes `dir` a repository of its own, even inside another. An existing one is left as it is.
    pub fn init(dir: &Path) -> Result<Self> {
        if !dir.join(".git").exists() {
            fs_err::create_dir_all(dir)?;
            Git::new(dir, &[], "init").usual_format().args(["--quiet", "--initial-branch=main"]).run()?;
        }
        Self::open(dir)
    }

    /// Commits made through the returned handle are by this author.
    pub fn with_identity(mut self, name: &str, email: &str) -> Self {
        self.config.extend([format!("user.name={name}"), format!("user.email={email}")]);
        self
    }

    /// Who a commit would be by, as `Name <address>`; `None` if git would refuse it for want of one.
    pub fn identity(&self) -> Result<Option<String>> {
        Ok(self.ident("GIT_COMMITTER_IDENT")?.and(self.ident("GIT_AUTHOR_IDENT")?))
    }

    /// Who signs a commit off.
    pub(crate) fn committer(&self) -> Result<Option<String>> {
        self.ident("GIT_COMMITTER_IDENT")
    }

    fn ident(&self, role: &str) -> Result<Option<String>> {
        let output = self.git("var").arg(role).attempt()?;
        Ok(output.stdout.text().rsplit_once('>').map(|(who, _)| format!("{who}>")))
    }

    /// The top folder of the working tree, with links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder where git keeps what belongs to this working tree alone.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    fn at(root: &Path, git_dir: &Path) -> Result<Self> {
        Ok(Self {
            root: fs_err::canonicalize(root)?,
            git_dir: fs_err::canonicalize(git_dir)?,
            config: vec![],
            base: None,
            is_confined: false,
        })
    }

    fn is_sparse(&self) -> bool {
        self.git_dir.join("info/sparse-checkout").exists()
    }

    fn git(&self, action: &str) -> Git {
        let git = Git::new(&self.root, &self.config, action);
        if self.is_confined { git.confined(|runner| runner.writing([&self.root])) } else { git }
    }

    /// A refusal that git would not make itself, but should.
    fn refusal(&self, action: &str, message: String) -> Error {
        Error::Refused { action: action.to_owned(), dir: self.root.clone(), message }
    }
}

/// Lets a ref or URL through to a command line only if git cannot take it for an option.
fn operand(name: &str) -> Result<&str> {
    if name.is_empty() || name.starts_with('-') { Err(Error::BadName(name.to_owned())) } else { Ok(name) }
}
