//! The ambient paths.

use std::path::{Path, PathBuf};

use crate::params::Params;

/// Where a run works. A node gets them by taking an `at: &Paths`; its callers leave that out.
///
/// ```
/// # use workhorse_engine::Paths;
/// let mut at = Paths::of_repo("/srv/shop");
/// at.docs_path = Some("handbook".into());
/// assert_eq!(at.portable(&at.absolute("TODO.md")).to_str(), Some("TODO.md"));
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Paths {
    /// The root of the repository, absolute.
    pub repo_dir: PathBuf,
    /// The docs root as the operator gave it, if that is not the repository's root.
    pub docs_path: Option<PathBuf>,
    /// The `.code-workspace` file as the operator gave it, if the run spans several repositories.
    pub workspace_file: Option<PathBuf>,
    /// The run's own directory, absolute. It does not exist yet while a top flow's `setup` runs.
    pub run_dir: PathBuf,
}

impl Paths {
    /// The variable in which an agent or a repository's own command is given `repo_dir`.
    pub const REPO_VARIABLE: &str = "AGENT_REPO_DIR";

    /// The params that set them.
    #[doc(hidden)]
    pub const PARAMS: [&str; 3] = ["repo_dir", "docs_path", "workspace_file"];

    /// Just a repository.
    pub fn of_repo(repo_dir: impl Into<PathBuf>) -> Self {
        Self { repo_dir: repo_dir.into(), ..Self::default() }
    }

    /// The paths that a run's params name. One that is empty is not set.
    #[doc(hidden)]
    pub fn from_params(params: &Params) -> Self {
        let path = |name: &str| params.get(name)?.as_str().filter(|path| !path.is_empty()).map(PathBuf::from);
        Self {
            docs_path: path("docs_path"),
            workspace_file: path("workspace_file"),
            ..Self::of_repo(path("repo_dir").unwrap_or_default())
        }
    }

    /// `path` as the journal should hold it: relative if it is inside the repository, so that the
    /// run can move with it.
    pub fn portable(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.repo_dir).unwrap_or(path).to_owned()
    }

    /// The way back from [`Self::portable`], tidy enough for a prompt.
    pub fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        self.repo_dir.join(path).components().collect()
    }

    /// These paths, with each one that `given` sets in its place.
    pub(crate) fn overridden_by(&self, given: Self) -> Self {
        let set = |path: &PathBuf| !path.as_os_str().is_empty();
        Self {
            repo_dir: if set(&given.repo_dir) {
                self.repo_dir.join(given.repo_dir)
            } else {
                self.repo_dir.clone()
            },
            docs_path: given.docs_path.filter(set).or_else(|| self.docs_path.clone()),
            workspace_file: given.workspace_file.filter(set).or_else(|| self.workspace_file.clone()),
            run_dir: self.run_dir.clone(),
        }
    }
}
