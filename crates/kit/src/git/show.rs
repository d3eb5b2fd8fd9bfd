//! Commits as text for a person or an agent.

use super::{Repo, Result, Sha};

impl Repo {
    /// The patch from one commit to another.
    pub fn patch_between(&self, from: &Sha, to: &Sha) -> Result<String> {
        self.shown(&["-p"], from, to)
    }

    /// Its `git diff --stat`, with at most `files` lines and the totals.
    pub fn stat_between(&self, from: &Sha, to: &Sha, files: usize) -> Result<String> {
        self.shown(&[&format!("--stat=100,70,{files}"), "--stat-graph-width=20"], from, to)
    }

    /// The subjects of the last commits up to `until`, newest first and without merges.
    pub fn subjects(&self, until: &Sha, count: usize) -> Result<Vec<String>> {
        let list =
            self.git("rev-list").args(["--no-merges", &format!("--max-count={count}"), until]).text()?;
        let commits = list.lines().filter_map(|commit| self.commit_info(commit).transpose());
        commits.map(|commit| Ok(commit?.subject().to_owned())).collect()
    }

    /// The remote that work is pushed to: `origin`, or else the only one.
    pub fn main_remote(&self) -> Result<Option<String>> {
        let names = self.git("remote").text()?;
        let only = names.lines().next().filter(|_| names.lines().count() == 1);
        Ok(names.lines().find(|name| *name == "origin").or(only).map(str::to_owned))
    }

    fn shown(&self, how: &[&str], from: &Sha, to: &Sha) -> Result<String> {
        let diff = self.git("diff-tree").setting("core.quotePath=false").args(["-r", "-M"]).args(how);
        Ok(String::from_utf8_lossy(&diff.args([&**from, &**to]).run()?).trim_end().into())
    }
}
