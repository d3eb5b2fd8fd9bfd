//! Single files as git objects: in a store of a run's own, and on their way into a commit.

use std::path::Path;

use git2::{MergeFileInput, MergeFileOptions, MergeFileResult, Oid, RepositoryInitOptions};
use serde::{Deserialize, Serialize};

use super::command::Git;
use super::store::EntryKind;
use super::{Repo, RepoPath, Result, Sha};

/// What kind of file git takes a path for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    File,
    Executable,
    Link,
}

/// A file's content as a working tree has it, before any filter. A link's is where it points.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Text {
    pub(crate) mode: Mode,
    pub(crate) bytes: Vec<u8>,
}

/// A bare repository that holds only blobs. Nothing collects its garbage, and it has no remote.
pub(crate) struct Blobs(git2::Repository);

impl Blobs {
    /// Makes it first if need be.
    pub(crate) fn open(dir: &Path) -> Result<Self> {
        let mut options = RepositoryInitOptions::new();
        Ok(Self(git2::Repository::init_opts(dir, options.bare(true).external_template(false))?))
    }

    pub(crate) fn put(&self, bytes: &[u8]) -> Result<Sha> {
        let stored = self.0.blob(bytes).map_err(|error| {
            let store = self.0.path().display();
            std::io::Error::other(format!("cannot write in `{store}`: {}", error.message()))
        });
        Ok(Sha::new(stored?))
    }

    /// `None` for one that a power cut has cost.
    pub(crate) fn get(&self, id: &Sha) -> Option<Vec<u8>> {
        Some(self.0.find_blob(Oid::from_str(id).ok()?).ok()?.content().to_vec())
    }
}

/// `base` with the changes of both sides. `None` if those meet, or if one of the three is not text.
pub(crate) fn merged(base: &[u8], one: &[u8], other: &[u8]) -> Option<Vec<u8>> {
    merge_file(base, one, other).filter(MergeFileResult::is_automergeable).map(|it| it.content().to_vec())
}

/// The same for the user's changes and an agent's, with git's markers where they meet.
pub(crate) fn with_conflicts(base: &[u8], users: &[u8], agents: &[u8]) -> Option<Vec<u8>> {
    let is_text = [base, users, agents].iter().all(|bytes| !bytes.contains(&0));
    merge_file(base, users, agents).filter(|_| is_text).map(|it| it.content().to_vec())
}

fn merge_file(base: &[u8], one: &[u8], other: &[u8]) -> Option<MergeFileResult> {
    let [base, one, other] = [base, one, other].map(|bytes| {
        let mut input = MergeFileInput::new();
        input.content(bytes);
        input
    });
    let mut options = MergeFileOptions::new();
    git2::merge_file(&base, &one, &other, Some(options.our_label("yours").their_label("the agent's"))).ok()
}

impl Repo {
    /// The file that `commit` has at each of `paths`, if it has one.
    pub(crate) fn files_in<'a>(
        &self,
        commit: Option<&Sha>,
        paths: impl IntoIterator<Item = &'a RepoPath>,
    ) -> Result<Vec<Option<(Mode, Sha)>>> {
        let mut paths = paths.into_iter().peekable();
        if paths.peek().is_none() {
            return Ok(Vec::new());
        }
        let store = self.stored();
        let tree = commit.map(|commit| store.tree_of(commit)).transpose()?;
        let file = |path: &RepoPath| {
            let entry = tree.as_ref().map(|tree| store.entry(tree, path)).transpose()?.flatten();
            Ok(entry.and_then(|entry| match entry.kind {
                EntryKind::File if entry.is_executable => Some((Mode::Executable, entry.id)),
                EntryKind::File => Some((Mode::File, entry.id)),
                EntryKind::Link => Some((Mode::Link, entry.id)),
                EntryKind::Folder | EntryKind::Submodule => None,
            }))
        };
        paths.map(file).collect()
    }

    /// A blob as a checkout at `path` would write it. What Git LFS holds stays a pointer.
    pub(crate) fn checked_out(&self, id: &Sha, path: &RepoPath) -> Result<Vec<u8>> {
        let show = self.git("cat-file").env("GIT_LFS_SKIP_SMUDGE", "1");
        show.args(["--filters", "--path"]).arg(&**path).arg(&**id).run()
    }

    /// Those of `paths` that the index does not hold as the working tree does.
    pub(crate) fn unstaged(&self, paths: &[RepoPath]) -> Result<Vec<RepoPath>> {
        let list =
            |paths| self.git("ls-files").args(["-z", "--modified", "--others"]).paths(paths).path_list();
        Ok(paths.chunks(super::commit::PATHS_PER_COMMAND).map(list).collect::<Result<Vec<_>>>()?.concat())
    }
}

/// Has an index hold `text` at `path`, whatever the working tree has there.
pub(super) fn stage_text(path: &RepoPath, text: &Text, git: impl Fn(&str) -> Git) -> Result<()> {
    let store = git("hash-object").args(["-w", "--stdin"]).stdin(&*text.bytes);
    let (mode, store) = match text.mode {
        Mode::File => ("100644", store.arg("--path").arg(&**path)),
        Mode::Executable => ("100755", store.arg("--path").arg(&**path)),
        Mode::Link => ("120000", store),
    };
    git("update-index").args(["--add", "--cacheinfo", mode, &store.text()?]).arg(&**path).run().map(drop)
}
