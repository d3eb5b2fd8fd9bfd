//! The repos that a run spans, their settings, and where its documents live.

mod checkout;
mod command;
mod detect;
mod file;
mod project;
mod settings;
mod slips;

use std::path::{Path, PathBuf};

use workhorse_files::resolved;

pub use checkout::{Checkout, Prepared, SourceMode};
pub use command::{Command, CommandKind, Lookup, Source};
pub use file::{Folder, read_folders};
pub use project::{Project, Service};
pub use settings::{MergeMethod, ServiceCommands, Settings, WorkflowSettings, WorkspaceSettings};
pub use workhorse_files::PathKind;

use crate::git::{self, Repo};

/// One repo, or the folders of a `.code-workspace` file. It holds absolute paths, so a node resolves
/// it when it needs it and journals only names.
#[derive(Debug, Clone, PartialEq)]
pub struct Workspace {
    members: Vec<Member>,
    docs_root: PathBuf,
}

/// One folder of a workspace.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Member {
    /// What plans and journals call it.
    pub name: String,
    /// Where it is: absolute, with links resolved if it exists.
    pub path: PathBuf,
    /// Its `agents.yml`; the defaults if it has none.
    pub settings: Settings,
    /// The name of the user's own folder, which `lint.<key>` may use.
    folder_name: String,
}

/// A git repository under the name that baselines and journals know it by.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NamedRepo {
    /// The name of its workspace folder, or else its repo name.
    pub name: String,
    /// The repository.
    pub git: Repo,
}

/// Why a workspace cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A workspace file or `agents.yml` does not say what it must.
    #[error("`{}` is not usable: {reason}", file.display())]
    #[expect(missing_docs, reason = "the message says what the fields are")]
    Invalid { file: PathBuf, reason: String },
    /// A name that no folder has.
    #[error("the workspace has no repo `{name}`; its repos are: {}", known.join(", "))]
    #[expect(missing_docs, reason = "the message says what the fields are")]
    UnknownRepo { name: String, known: Vec<String> },
    /// A folder cannot be checked out as it is described.
    #[error("cannot check out `{name}`: {reason}")]
    #[expect(missing_docs, reason = "the message says what the fields are")]
    Checkout { name: String, reason: &'static str },
    /// Git refused, or a repository cannot be read.
    #[error(transparent)]
    Git(#[from] git::Error),
    /// A file could not be read.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Workspace {
    /// Resolves a run's ambient paths. `docs_path` and `workspace_file` are absolute or given from
    /// `repo_dir`; an empty one counts as not given.
    pub fn resolve(
        repo_dir: &Path,
        docs_path: Option<&Path>,
        workspace_file: Option<&Path>,
    ) -> Result<Self, Error> {
        let repo_dir = fs_err::canonicalize(repo_dir)?;
        let members = match workspace_file.filter(|file| !file.as_os_str().is_empty()) {
            Some(file) => read_folders(&repo_dir.join(file))?
                .into_iter()
                .map(|folder| Member::at(folder.name, folder.path))
                .collect::<Result<_, _>>()?,
            None => vec![Member::at(repo_name(&repo_dir), repo_dir.clone())?],
        };
        Ok(Self { members, docs_root: docs_root(&repo_dir, docs_path) })
    }

    /// The workspace of a run, for a node that takes the ambient paths.
    pub fn of(at: &workhorse_engine::Paths) -> Result<Self, Error> {
        Self::resolve(&at.repo_dir, at.docs_path.as_deref(), at.workspace_file.as_deref())
    }

    /// The folders, in file order. There is at least one.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The folder of that name, or else of that name in another case.
    pub fn member(&self, name: &str) -> Result<&Member, Error> {
        let exact = self.members.iter().find(|member| member.name == name);
        exact
            .or_else(|| self.members.iter().find(|member| member.name.eq_ignore_ascii_case(name)))
            .ok_or_else(|| Error::UnknownRepo {
                name: name.to_owned(),
                known: self.members.iter().map(|member| member.name.clone()).collect(),
            })
    }

    /// The folder under which the documents live.
    pub fn docs_root(&self) -> &Path {
        &self.docs_root
    }

    /// Every git repository of the run, once each: the folders' in file order, then the one that holds
    /// the docs root if it is none of those. A folder in no repository is left out.
    pub fn repos(&self) -> Result<Vec<NamedRepo>, Error> {
        let mut repos: Vec<NamedRepo> = vec![];
        for member in &self.members {
            if let Some(git) = Repo::find(&member.path)?
                && repos.iter().all(|known| known.git != git)
            {
                let git = git.with_base(member.settings.workspace.base_branch.as_deref());
                repos.push(NamedRepo { name: member.name.clone(), git });
            }
        }
        let docs_top = self.docs_root.ancestors().find(|folder| folder.join(".git").exists());
        if repos.iter().all(|known| Some(known.git.root()) != docs_top)
            && let Some(git) = self.docs_git()?
            && repos.iter().all(|known| known.git != git)
        {
            let NamedRepo { mut name, git } = NamedRepo::open(git.root())?;
            while self.members.iter().any(|member| member.name == name) {
                name.push_str("-docs");
            }
            repos.push(NamedRepo { name, git });
        }
        Ok(repos)
    }

    /// The one of [`repos`](Self::repos) that holds the docs root, if any does.
    pub fn docs_repo(&self) -> Result<Option<NamedRepo>, Error> {
        self.named(self.docs_git()?.as_ref())
    }

    /// The one of [`repos`](Self::repos) that has this name, or holds the folder of this name; `None` for
    /// a folder in no repository.
    pub fn repo(&self, name: &str) -> Result<Option<NamedRepo>, Error> {
        match self.repos()?.into_iter().find(|repo| repo.name == name) {
            Some(repo) => Ok(Some(repo)),
            None => self.named(Repo::find(&self.member(name)?.path)?.as_ref()),
        }
    }

    fn named(&self, git: Option<&Repo>) -> Result<Option<NamedRepo>, Error> {
        Ok(self.repos()?.into_iter().find(|repo| Some(&repo.git) == git))
    }

    /// The docs root may not have been made yet.
    fn docs_git(&self) -> git::Result<Option<Repo>> {
        self.docs_root.ancestors().find(|folder| folder.exists()).map_or(Ok(None), Repo::find)
    }
}

impl Member {
    fn at(name: String, path: PathBuf) -> Result<Self, Error> {
        Ok(Self { name, settings: Settings::load(&path)?, folder_name: folder_name(&path), path })
    }

    /// Its services and their commands.
    pub fn project(&self) -> Project<'_> {
        Project::new(self)
    }

    /// The same repository, checked out in another folder. It keeps its name and these settings, since
    /// `agents.yml` need not be committed.
    pub fn in_folder(&self, folder: impl Into<PathBuf>) -> Self {
        Self { path: folder.into(), ..self.clone() }
    }
}

impl NamedRepo {
    /// The repository that holds `dir`, under its repo name.
    pub fn open(dir: &Path) -> git::Result<Self> {
        let git = Repo::open(dir)?;
        // Whoever needs the other settings reports a file that cannot be read.
        let base = Settings::load(git.root()).ok().and_then(|settings| settings.workspace.base_branch);
        let git = git.with_base(base.as_deref());
        Ok(Self { name: repo_name(git.root()), git })
    }
}

/// The docs root: `docs_path`, absolute or given from the repo root; without one, the repo root.
pub fn docs_root(repo_dir: &Path, docs_path: Option<&Path>) -> PathBuf {
    resolved(&repo_dir.join(docs_path.unwrap_or(Path::new(""))))
}

/// A repo's name: `repo.name` in its `agents.yml`, else its folder's, so `Acme_Web.v2` is `acme-web-v2`.
pub fn repo_name(repo_dir: &Path) -> String {
    [settings::declared_name(repo_dir), Some(folder_name(repo_dir))]
        .into_iter()
        .flatten()
        .map(|name| dashed(&name, |c| c.is_alphanumeric() || c == '/'))
        .find(|name| !name.is_empty())
        .unwrap_or_else(|| "repo".to_owned())
}

fn folder_name(repo_dir: &Path) -> String {
    git::folder_name(&resolved(repo_dir)).unwrap_or_default()
}

/// Lower-cases, and turns each inner run of characters that are not kept into one `-`.
pub(crate) fn dashed(text: &str, is_kept: impl Fn(char) -> bool) -> String {
    let text = text.to_lowercase();
    text.split(|c| !is_kept(c)).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}
