//! A merge that stays under way while its result is checked and its conflicts are resolved.

use std::path::Path;

use super::commit::stage;
use super::{Dirty, Hooks, Repo, RepoPath, Result, Sha};
use crate::baseline::is_by_product;

impl Repo {
    /// The other side of the merge that is under way, if one is.
    pub fn merging(&self) -> Result<Option<Sha>> {
        let heads = workhorse_files::read_text_if_present(&self.git_dir.join("MERGE_HEAD"), 4096)?;
        Ok(heads.and_then(|heads| heads.lines().next().map(Sha::new)))
    }

    /// Merges a commit into the working tree and commits nothing. A conflict is no error: see
    /// [`unresolved`](Self::unresolved).
    pub fn begin_merge(&self, theirs: &Sha) -> Result<()> {
        self.require_no_operation("merge")?;
        let options = ["--no-ff", "--no-commit", "--no-autostash", "--no-verify-signatures", theirs];
        match self.moving("merge").args(options).run() {
            Err(refusal) if self.merging()?.is_none() => Err(refusal),
            _ => Ok(()),
        }
    }

    /// The paths of the merge under way that nobody has accepted yet, or that still hold its markers.
    pub fn unresolved(&self) -> Result<Vec<RepoPath>> {
        let mut paths = [self.unmerged()?, self.marked()?].concat();
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// Accepts each conflicted path as it now is in the working tree, unless it still holds markers.
    pub fn accept_resolutions(&self) -> Result<()> {
        let (mut paths, marked) = (self.unmerged()?, self.marked()?);
        paths.retain(|path| !marked.contains(path));
        self.accept(paths)
    }

    /// Resolves a conflict in a list by keeping the lines of both sides. A file that one side has deleted,
    /// or that is not text, stays as it is.
    pub fn keep_both_sides(&self, path: &RepoPath) -> Result<()> {
        let Some(theirs) = self.merging()? else { return Ok(()) };
        let base = self.merge_base("HEAD", &theirs)?.map(|base| self.file_at(&base, path)).transpose()?;
        let (Some(ours), Some(theirs)) = (self.file_at("HEAD", path)?, self.file_at(&theirs, path)?) else {
            return Ok(());
        };
        let folder = tempfile::tempdir_in(&self.git_dir)?;
        let sides = [("ours", ours), ("base", base.flatten().unwrap_or_default()), ("theirs", theirs)];
        for (name, content) in &sides {
            fs_err::write(folder.path().join(name), content)?;
        }
        // Any other style keeps twice the lines that both sides added, such as a new heading.
        let plain = Self {
            config: [&self.config[..], &["merge.conflictStyle=merge".into()]].concat(),
            ..self.clone()
        };
        let files = sides.map(|(name, _)| folder.path().join(name));
        let union = plain.git("merge-file").args(["--union", "--stdout"]).args(files).attempt()?;
        if union.success() {
            workhorse_files::replace(&self.root.join(path), union.stdout.bytes)?;
            self.accept(vec![path.clone()])?;
        }
        Ok(())
    }

    /// Makes a file what it is in a revision, or removes it if that has none. That resolves any conflict.
    pub fn take_from(&self, rev: &str, path: &RepoPath) -> Result<()> {
        let paths = std::slice::from_ref(path);
        let command = match self.file_at(rev, path)? {
            Some(_) => self.git("checkout").args(["--quiet", &self.require(rev)?]),
            None => self.git("rm").args(["--quiet", "--force", "--ignore-unmatch"]),
        };
        command.paths(paths).run().map(drop)
    }

    /// Commits all but tools' by-products, and with that concludes any merge. It is for a working tree in
    /// which nobody else works. With nothing to commit it does nothing.
    pub fn commit_everything(&self, message: &str, hooks: Hooks) -> Result<()> {
        let changed = self.uncommitted()?;
        let is_merging = self.merging()?.is_some();
        if changed.is_empty() && !is_merging {
            return Ok(());
        }
        self.accept(changed)?;
        if is_merging || !self.uncommitted()?.is_empty() {
            let commit = self.git("commit").args(["--quiet", "--cleanup=whitespace", "--file=-"]);
            commit
                .args((hooks == Hooks::Skip).then_some("--no-verify"))
                .stdin(self.signed(message)?)
                .run()?;
        }
        Ok(())
    }

    /// The paths that differ from HEAD, apart from tools' by-products.
    pub fn uncommitted(&self) -> Result<Vec<RepoPath>> {
        let files = self.status()?.dirty.into_iter().filter(|file| !is_by_product(file));
        Ok(files.map(|file| file.path).collect())
    }

    /// Moves HEAD on to a commit that builds on it. Uncommitted work is carried along, or git refuses.
    pub fn fast_forward(&self, to: &Sha) -> Result<()> {
        if self.head()?.as_ref() != Some(to) {
            self.moving("merge").args(["--ff-only", "--no-autostash", "--no-verify-signatures", to]).run()?;
        }
        Ok(())
    }

    pub(super) fn unmerged(&self) -> Result<Vec<RepoPath>> {
        self.git("diff").args(["--name-only", "--diff-filter=U", "-z"]).path_list()
    }

    /// A marker of ours names the commit that is merged, so no file holds one by chance.
    fn marked(&self) -> Result<Vec<RepoPath>> {
        let Some(theirs) = self.merging()? else { return Ok(Vec::new()) };
        let marker = format!(">>>>>>> {theirs}");
        let holds_marker = |path: &Path| {
            let text = workhorse_files::read_text(&self.root.join(path), 64 * workhorse_files::MIB);
            text.is_ok_and(|text| text.lines().any(|line| line.starts_with(&marker)))
        };
        Ok(self.uncommitted()?.into_iter().filter(|path| holds_marker(path)).collect())
    }

    /// Stages files as they are, or as gone.
    fn accept(&self, paths: Vec<RepoPath>) -> Result<()> {
        let as_it_is = |path: RepoPath| Dirty {
            gone: self.root.join(&path).symlink_metadata().is_err(),
            new: false,
            path,
        };
        stage(&paths.into_iter().map(as_it_is).collect::<Vec<_>>(), |action| self.git(action))
    }
}
