//! Bringing work that was [committed aside](Repo::commit_aside) back into the working tree.

use super::commit::PATHS_PER_COMMAND;
use super::{Repo, RepoPath, Result, Sha};

impl Repo {
    /// Makes the changes of `commit` in the working tree, merged with what HEAD has gained since its parent.
    /// Gives the paths that it leaves as they are: those that conflict, and those where something uncommitted
    /// is in the way. Nothing is staged.
    pub fn bring_back(&self, commit: &Sha) -> Result<Vec<RepoPath>> {
        let parent = self.require(&format!("{commit}^"))?;
        if !self.is_ancestor(&parent, "HEAD")? {
            return self.paths_changed(Some(&parent), commit);
        }
        let (tree, mut paths, mut left_out) = self.merged_with_head(&parent, commit)?;
        paths.retain(|path| !left_out.contains(path));

        let (dirty, ignored) = self.dirty_and_ignored()?;
        let (mut dirty, committed) =
            (self.with_flagged(dirty, &[])?, self.files_in(self.head()?.as_ref(), &paths)?);
        let meets = |one: &RepoPath, other: &RepoPath| one.starts_with(&**other) || other.starts_with(&**one);
        let (mut taken, mut free) = (Vec::new(), Vec::new());
        for (path, committed) in paths.into_iter().zip(committed) {
            let is_taken = dirty.iter().any(|file| meets(&file.path, &path))
                || ignored.iter().any(|other| other.starts_with(&*path))
                || (committed.is_none() && self.root.join(&path).is_file());
            if is_taken { taken.push(path) } else { free.push(path) }
        }
        // An earlier try may have got as far as these.
        dirty.retain(|file| taken.contains(&file.path));
        let unlike = self.paths_changed(Some(&self.tree_with(&dirty)?), &tree)?;
        left_out.extend(taken.into_iter().filter(|path| unlike.contains(path)));

        for paths in free.chunks(PATHS_PER_COMMAND) {
            self.git("restore").args([&format!("--source={tree}"), "--worktree"]).paths(paths).run()?;
        }
        Ok(left_out)
    }

    /// A tree, the paths to take from it, and those that conflict.
    fn merged_with_head(&self, parent: &Sha, commit: &Sha) -> Result<(String, Vec<RepoPath>, Vec<RepoPath>)> {
        let merge = self.git("merge-tree").args(["--write-tree", "--name-only", "--no-messages", "-z"]);
        let merged = merge.args(["HEAD", commit]).attempt()?.stdout.bytes;
        let mut fields = merged.split(|&byte| byte == 0).filter(|field| !field.is_empty());
        if let Some(tree) = fields.next().map(|tree| String::from_utf8_lossy(tree).into_owned()) {
            let paths = self.paths_changed(Some("HEAD"), &tree)?;
            return Ok((tree, paths, fields.map(RepoPath::from_bytes).collect()));
        }
        // Git before 2.38 cannot merge in memory, so there a file that both sides have changed conflicts.
        let (paths, mut both) =
            (self.paths_changed(Some(parent), commit)?, self.paths_changed(Some(parent), "HEAD")?);
        both.retain(|path| paths.contains(path));
        Ok((commit.to_string(), paths, both))
    }
}
