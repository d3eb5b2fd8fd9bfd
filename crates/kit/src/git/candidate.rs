//! Commits that are on no branch until they are proved.

use std::collections::HashSet;

use super::commit::{PATHS_PER_COMMAND, Scratch};
use super::{Dirty, Repo, RepoPath, Result, Sha};

/// Nobody sees it. It is fixed, so that the same files give the same draft.
const DRAFT_IDENTITY: &str = "workhorse <workhorse@localhost> 946684800 +0000";

impl Repo {
    /// A commit of HEAD with the changes to `files`, on no branch. No hook runs, and nothing is staged.
    pub(crate) fn draft(&self, files: &[Dirty]) -> Result<Sha> {
        let head = self.head()?;
        if let Some(head) = head.as_ref().filter(|_| files.is_empty()) {
            return Ok(head.clone());
        }
        let (tree, parent) =
            (self.tree_with(files)?, head.map(|it| format!("parent {it}\n")).unwrap_or_default());
        let text =
            format!("tree {tree}\n{parent}author {DRAFT_IDENTITY}\ncommitter {DRAFT_IDENTITY}\n\ndraft\n");
        self.stored().write_commit(&text)
    }

    /// Takes `commit`, which was just made, off the branch again. Its changes stay staged. A repository's first
    /// commit stays where it is.
    pub fn withdraw(&self, commit: &Sha) -> Result<()> {
        if let Some(parent) = self.resolve(&format!("{commit}^"))? {
            self.git("update-ref")
                .args(["-m", "workhorse: not proved yet", "HEAD", &parent, commit])
                .run()?;
        }
        Ok(())
    }

    /// Moves the branch to a commit that was [withdrawn](Self::withdraw), and touches no file. Gives `false`,
    /// and does nothing, if the branch has moved elsewhere since.
    pub fn advance(&self, commit: &Sha) -> Result<bool> {
        let (head, parent) = (self.head()?, self.resolve(&format!("{commit}^"))?);
        let Some(parent) = parent.filter(|parent| head.as_ref() == Some(parent)) else {
            return Ok(head.as_ref() == Some(commit));
        };
        self.require_no_operation("commit")?;
        // As a rule they are staged still, and to stage them has git look at every file.
        let unlike: HashSet<_> = self.staged_unlike(commit)?.into_iter().collect();
        let mut paths = self.paths_changed(Some(&parent), commit)?;
        paths.retain(|path| unlike.contains(path));
        self.stage_from(commit, &paths)?;
        self.git("update-ref").args(["-m", "workhorse: proved", "HEAD", commit, &parent]).run()?;
        Ok(true)
    }

    /// Takes out of HEAD's commit whatever a hook added to it outside `scope`, and gives those paths. Their
    /// changes stay in the working tree.
    pub fn confine_last_commit(&self, scope: &[RepoPath]) -> Result<Vec<RepoPath>> {
        let Some(parent) = self.resolve("HEAD^")? else { return Ok(Vec::new()) };
        let mut added = self.paths_changed(Some(&parent), "HEAD")?;
        added.retain(|path| !path.is_within(scope));
        if !added.is_empty() {
            self.amend_from(&parent, &added)?;
        }
        Ok(added)
    }

    /// If HEAD directly follows `commit`, makes the two one commit with that one's message. No hook runs, since
    /// the hooks have seen both. Gives the commit that stands in the place of `commit`, also when repeated.
    pub fn fold_into(&self, commit: &str) -> Result<Sha> {
        let (commit, head) = (self.require(commit)?, self.require("HEAD")?);
        let (Some(parent), before) = (self.resolve(&format!("{commit}^"))?, self.resolve("HEAD^")?) else {
            return Ok(commit);
        };
        if before.as_ref() != Some(&commit) {
            return Ok(if before == Some(parent) { head } else { commit });
        }
        let message = self.git("show").args(["-s", "--no-show-signature", "--format=%B", &commit]).text()?;
        let signs = self.git("config").args(["--type=bool", "--default=false", "commit.gpgSign"]).text()?;
        let folded = self.git("commit-tree").args((signs == "true").then_some("-S"));
        let folded =
            folded.args(["-p", &parent, &format!("{head}^{{tree}}")]).stdin(message + "\n").text()?;
        self.git("update-ref").args(["-m", "workhorse: folded", "HEAD", &folded, &head]).run()?;
        Ok(Sha::new(folded))
    }

    /// Has HEAD's commit and the index hold these paths as `commit` does. No hook runs.
    pub(crate) fn amend_from(&self, commit: &Sha, paths: &[RepoPath]) -> Result<()> {
        let scratch = Scratch::new(self, &[])?;
        for paths in paths.chunks(PATHS_PER_COMMAND) {
            scratch.lend(self.git("reset")).args(["--quiet", commit]).paths(paths).run()?;
        }
        let amend = scratch.lend(self.git("commit")).setting("core.hooksPath=/dev/null");
        amend.args(["--quiet", "--amend", "--no-edit", "--allow-empty"]).run()?;
        self.stage_from(commit, paths)
    }

    /// Moves the branch forward to a commit that it was reset from, and touches no file.
    pub(crate) fn undo_reset(&self, from: &Sha, to: &Sha) -> Result<()> {
        self.stage_from(to, &self.paths_changed(Some(from), to)?)?;
        self.git("update-ref").args(["-m", "workhorse: put back", "HEAD", to, from]).run().map(drop)
    }

    /// The paths that the index does not hold as a commit or a tree does.
    pub(super) fn staged_unlike(&self, tree: &Sha) -> Result<Vec<RepoPath>> {
        let options = ["--cached", "--name-only", "--no-renames", "--ignore-submodules=none", "-z"];
        self.git("diff-index").args(options).args([tree, "--"]).path_list()
    }

    /// Has the index hold these paths as `commit` does.
    pub(crate) fn stage_from(&self, commit: &Sha, paths: &[RepoPath]) -> Result<()> {
        let stage = |paths| self.git("reset").args(["--quiet", commit]).paths(paths).run();
        paths.chunks(PATHS_PER_COMMAND).try_for_each(|paths| stage(paths).map(drop))
    }
}
