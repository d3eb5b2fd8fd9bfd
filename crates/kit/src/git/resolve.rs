//! A merge that stays under way while its result is checked and its conflicts are resolved.

use std::collections::HashSet;
use std::path::Path;

use super::commit::{PATHS_PER_COMMAND, stage};
use super::{Dirty, Error, Hooks, Repo, RepoPath, Result, Sha};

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

    /// Commits all but tools' by-products and what is [held back](super::HeldBack), and with that concludes any
    /// merge. It is for a working tree in which nobody else works. With nothing to commit it does nothing.
    pub fn commit_everything(&self, message: &str, hooks: Hooks) -> Result<()> {
        let (mut dirty, theirs) = (self.status()?.dirty, self.merging()?);
        if dirty.is_empty() && theirs.is_none() {
            return Ok(());
        }
        // What the other side of a merge has committed is not ours to leave out.
        let merged = theirs.as_ref().map(|theirs| self.paths_changed(Some("HEAD"), theirs)).transpose()?;
        let merged: HashSet<_> = merged.into_iter().flatten().collect();
        let mut changed: Vec<_> =
            dirty.extract_if(.., |file| merged.contains(&file.path)).map(|file| file.path).collect();
        let sifted = self.sift(dirty)?;
        sifted.warn(self);
        changed.extend(sifted.files.into_iter().map(|file| file.path));

        let fit: HashSet<_> = changed.iter().collect();
        let staged = || self.git("diff").args(["--cached", "--name-only", "--no-renames", "-z"]).path_list();
        let unfit: Vec<_> = staged()?.into_iter().filter(|path| !fit.contains(path)).collect();
        for paths in unfit.chunks(PATHS_PER_COMMAND) {
            self.git("reset").arg("--quiet").paths(paths).run()?;
        }
        self.accept(changed.clone())?;
        if theirs.is_some() || !staged()?.is_empty() {
            let signed = self.signed(message)?;
            let commit = || {
                let commit = self.git("commit").args(["--quiet", "--cleanup=whitespace", "--file=-"]);
                commit.args((hooks == Hooks::Skip).then_some("--no-verify")).stdin(&*signed).run()
            };
            match commit() {
                Err(refusal) if hooks == Hooks::Run => {
                    let restage =
                        || self.accept(changed.clone()).and_then(|()| self.git("write-tree").text());
                    self.satisfy_hook(refusal, |hook| hook, || restage().map(Sha::new))
                        .map_err(Error::into_refusal)?;
                    commit()?
                }
                made => made?,
            };
        }
        Ok(())
    }

    /// The paths that differ from HEAD, apart from tools' by-products, and new files that no commit may hold.
    pub fn uncommitted(&self) -> Result<Vec<RepoPath>> {
        let files = self.sift_by_name(self.status()?.dirty)?.files;
        Ok(files.into_iter().map(|file| file.path).collect())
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
            flag: None,
            part: None,
            path,
        };
        stage(&paths.into_iter().map(as_it_is).collect::<Vec<_>>(), |action| self.git(action))
    }
}
