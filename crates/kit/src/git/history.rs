//! Reading refs, commits and remotes.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::store::{EntryKind, damaged};
use super::{Error, Git, Repo, RepoPath, Result, Sha, operand};
use crate::known::Known;

/// A commit and what its message says.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CommitInfo {
    /// Its id.
    pub sha: Sha,
    /// Its whole message.
    pub message: String,
}

impl CommitInfo {
    /// The first line of the message.
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    /// The values of the trailers called `key`, in any case.
    pub fn trailers(&self, key: &str) -> Vec<String> {
        let Ok(trailers) = git2::message_trailers_strs(&self.message) else { return vec![] };
        let named = trailers.iter().filter(|(name, _)| name.eq_ignore_ascii_case(key));
        named.map(|(_, value)| value.to_owned()).collect()
    }
}

pub(crate) struct LineCounts {
    pub(crate) added: u64,
    pub(crate) removed: u64,
}

impl Repo {
    /// The commit that is checked out; `None` before the first one.
    pub fn head(&self) -> Result<Option<Sha>> {
        self.resolve("HEAD")
    }

    /// The commit that a revision names, if any.
    pub fn resolve(&self, rev: &str) -> Result<Option<Sha>> {
        self.stored().commit_id(rev)
    }

    /// The commit that a revision names; naming none is an error.
    pub fn require(&self, rev: &str) -> Result<Sha> {
        self.resolve(rev)?.ok_or_else(|| Error::UnknownRev { rev: rev.to_owned(), dir: self.root.clone() })
    }

    /// The commit that a revision names, with its message.
    pub(crate) fn commit_info(&self, rev: &str) -> Result<Option<CommitInfo>> {
        Ok(self.described(self.resolve(rev)?.as_slice())?.pop())
    }

    /// Of the `most` latest commits, those that are no merge, not the first, and not a bot's.
    pub(crate) fn commits_by_people(&self, most: usize) -> Result<Vec<CommitInfo>> {
        static BY_PEOPLE: Known<(PathBuf, Sha, usize), Vec<Sha>> = Known::new();
        let Some(head) = self.head()? else { return Ok(Vec::new()) };
        let ids: Result<_> = BY_PEOPLE.or_find((self.root.clone(), head.clone(), most), || {
            let log = self.git("rev-list").args(["--min-parents=1", "--max-parents=1", "--format=%an"]);
            let log = log.args([&format!("--max-count={most}"), &*head, "--"]).text()?;
            let lines: Vec<_> = log.lines().collect();
            let by_people = lines.windows(2).filter(|pair| !pair[1].ends_with("[bot]"));
            Ok(by_people.filter_map(|pair| pair[0].strip_prefix("commit ").map(Sha::new)).collect())
        });
        self.described(&ids?)
    }

    /// The head of a local branch, if there is such a branch. A tag of that name is not mistaken for it.
    pub fn branch_head(&self, branch: &str) -> Result<Option<Sha>> {
        self.resolve(&format!("refs/heads/{branch}"))
    }

    /// Whether a local branch exists.
    pub fn has_branch(&self, branch: &str) -> Result<bool> {
        Ok(self.branch_head(branch)?.is_some())
    }

    /// The branch that is checked out, even if it has no commit yet; `None` when detached.
    pub fn current_branch(&self) -> Result<Option<String>> {
        self.symbolic("HEAD", "refs/heads/")
    }

    /// The branch that `origin/HEAD` points to, if that is set.
    pub fn default_branch(&self) -> Result<Option<String>> {
        self.symbolic("refs/remotes/origin/HEAD", "refs/remotes/origin/")
    }

    /// The URL of `origin` as it was configured, before any `insteadOf` rule.
    pub fn origin_url(&self) -> Result<Option<String>> {
        self.setting("remote.origin.url")
    }

    /// A remote's push URL, if it has one, then its fetch URL.
    pub fn remote_urls(&self, remote: &str) -> Result<Vec<String>> {
        let url = |kind| self.setting(&format!("remote.{remote}.{kind}")).transpose();
        ["pushurl", "url"].into_iter().filter_map(url).collect()
    }

    /// The nearest common ancestor of two revisions; `None` if either is unknown or they share none.
    pub fn merge_base(&self, one: &str, other: &str) -> Result<Option<Sha>> {
        let (Some(one), Some(other)) = (self.resolve(one)?, self.resolve(other)?) else { return Ok(None) };
        if one == other {
            return Ok(Some(one));
        }
        Ok(self.git("merge-base").args([&*one, &*other]).answer()?.map(Sha::new))
    }

    /// Whether `descendant` is, or builds on, `ancestor`. False if either is unknown.
    pub fn is_ancestor(&self, ancestor: &str, descendant: &str) -> Result<bool> {
        let base = self.merge_base(ancestor, descendant)?;
        Ok(base.is_some() && base == self.resolve(ancestor)?)
    }

    /// How many commits `branch` has that `origin/<base>` lacks; `None`, not 0, if either is unknown.
    pub(super) fn commits_ahead(&self, branch: &str, base: &str) -> Result<Option<usize>> {
        let (Some(ours), Some(theirs)) =
            (self.resolve(branch)?, self.resolve(&format!("refs/remotes/origin/{base}"))?)
        else {
            return Ok(None);
        };
        Ok(Some(ids(self.rev_list(&[theirs], &ours))?.len()))
    }

    /// The commits of `since..until` that carry the trailer `key: value`, newest first. With no `since`, all
    /// of `until`'s history is searched.
    pub fn commits_with_trailer(
        &self,
        since: Option<&str>,
        until: &str,
        key: &str,
        value: &str,
    ) -> Result<Vec<CommitInfo>> {
        let since = since.map(|rev| self.require(rev)).transpose()?;
        self.with_trailer(since.as_slice(), until, key, value)
    }

    /// The exact bytes of a file at a revision; `None` if either is absent.
    pub fn file_at(&self, rev: &str, path: impl AsRef<Path>) -> Result<Option<Vec<u8>>> {
        let store = self.stored();
        let Some(tree) = store.tree_id(rev)? else { return Ok(None) };
        match store.entry(&tree, &self.relative(path)?)? {
            Some(entry) if matches!(entry.kind, EntryKind::File | EntryKind::Link) => {
                store.read(&entry.id)?.ok_or_else(|| damaged(&entry.id)).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Stores files of the working tree as blobs, byte for byte, and gives their ids.
    pub(crate) fn store_blobs(&self, paths: &[RepoPath]) -> Result<Vec<Sha>> {
        self.hashes(&["-w", "--no-filters"], paths)
    }

    /// The id that `git hash-object` gives each of these files of the working tree.
    pub(super) fn hashes(&self, options: &[&str], paths: &[RepoPath]) -> Result<Vec<Sha>> {
        let mut all = Vec::new();
        for paths in paths.chunks(super::commit::PATHS_PER_COMMAND) {
            let hash = self.git("hash-object").args(options).arg("--").args(paths.iter().map(|path| &**path));
            all.extend(hash.text()?.lines().map(Sha::new));
        }
        Ok(all)
    }

    /// A blob's bytes, if this repository has it.
    pub(crate) fn blob(&self, id: &Sha) -> Result<Option<Vec<u8>>> {
        self.stored().read(id)
    }

    /// Whether a revision has a file at or under `path`.
    pub fn has_files_at(&self, rev: &str, path: impl AsRef<Path>) -> Result<bool> {
        let store = self.stored();
        let tree = store.tree_id(rev)?.map_or_else(|| self.require(rev), Ok)?;
        Ok(match store.entry(&tree, &self.relative(path)?)? {
            Some(entry) if entry.kind == EntryKind::Folder => !store.folder(&entry.id)?.is_empty(),
            entry => entry.is_some(),
        })
    }

    /// The files at or under `folder` in a revision.
    pub fn files_at(&self, rev: &str, folder: impl AsRef<Path>) -> Result<Vec<RepoPath>> {
        if !self.has_files_at(rev, &folder)? {
            return Ok(Vec::new());
        }
        let list = self.git("ls-tree").args(["-r", "-z", "--name-only", operand(rev)?]);
        list.paths(&[self.relative(folder)?]).path_list()
    }

    /// How many lines each text file has gained and lost between two revisions.
    pub(crate) fn lines_changed(&self, from: &Sha, to: &Sha) -> Result<Vec<(RepoPath, LineCounts)>> {
        let diff =
            self.git("diff-tree").args(["-r", "-z", "--numstat", "--no-renames", from, to, "--"]).run()?;
        let counted = |record: &[u8]| {
            let mut fields = record.splitn(3, |&byte| byte == b'\t');
            let mut count = || str::from_utf8(fields.next()?).ok()?.parse().ok();
            let counts = LineCounts { added: count()?, removed: count()? };
            Some((RepoPath::from_bytes(fields.next()?), counts))
        };
        Ok(diff.split(|&byte| byte == 0).filter_map(counted).collect())
    }

    /// The tree with nothing in it, which every repository knows.
    pub(super) fn empty_tree(&self) -> Result<Sha> {
        Ok(Sha::new(self.git("hash-object").args(["-t", "tree", "--stdin"]).text()?))
    }

    pub(super) fn or_empty_tree(&self, rev: Option<&str>) -> Result<String> {
        Ok(match rev {
            Some(rev) => operand(rev)?.to_owned(),
            None => self.empty_tree()?.to_string(),
        })
    }

    /// Whether `base` has had exactly the tree of `branch` since the two parted, as after a squash merge.
    pub(super) fn holds_content(&self, base: &Sha, branch: &Sha) -> Result<bool> {
        let mut since = ids(self.rev_list(std::slice::from_ref(branch), base))?;
        since.push(base.clone());
        let store = self.stored();
        let wanted = store.tree_of(branch)?;
        Ok(store.commits(&since)?.iter().any(|(tree, _)| *tree == wanted))
    }

    pub(super) fn with_trailer(
        &self,
        since: &[Sha],
        until: &str,
        key: &str,
        value: &str,
    ) -> Result<Vec<CommitInfo>> {
        let until = self.require(until)?;
        if since.contains(&until) {
            return Ok(Vec::new());
        }
        // Git's search spares us reading each commit of a long branch a second time.
        let search = self.rev_list(since, &until).args(["--fixed-strings", "--grep", value]);
        let mut commits = self.described(&ids(search)?)?;
        commits.retain(|commit| commit.trailers(key).iter().any(|found| found == value));
        Ok(commits)
    }

    fn described(&self, commits: &[Sha]) -> Result<Vec<CommitInfo>> {
        let read = commits.iter().zip(self.stored().commits(commits)?);
        Ok(read.map(|(sha, (_, message))| CommitInfo { sha: sha.clone(), message }).collect())
    }

    /// Git follows the parents, since libgit2 runs past the end of a shallow clone in a linked worktree.
    fn rev_list(&self, since: &[Sha], until: &Sha) -> Git {
        self.git("rev-list").args(["--date-order", until]).args(since.iter().map(|sha| format!("^{sha}")))
    }

    fn symbolic(&self, name: &str, prefix: &str) -> Result<Option<String>> {
        Ok(self.stored().target_of(name)?.and_then(|target| target.strip_prefix(prefix).map(str::to_owned)))
    }

    fn setting(&self, key: &str) -> Result<Option<String>> {
        self.git("config").args(["--get", key]).answer()
    }
}

fn ids(list: Git) -> Result<Vec<Sha>> {
    Ok(list.arg("--").text()?.lines().map(Sha::new).collect())
}
