//! A throwaway repository with queued epics, whose stories a script can build.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::demo;
use crate::shell::{self, Run};

const EXAMPLE: &str = "examples/coder-queue";

pub(super) struct Epic(TempDir);

impl Epic {
    /// An example's repository as it is.
    pub(super) fn of_example(example: &str) -> Result<Self> {
        let epic = Self(tempfile::tempdir()?);
        demo::make_repo(&shell::root().join(example).join("repo"), &epic.repo())?;
        Ok(epic)
    }

    /// A repository with its history and remotes.
    pub(super) fn copy_of(repo: &Path) -> Result<Self> {
        let epic = Self(tempfile::tempdir()?);
        shell::command("cp").arg("-R").arg(repo).arg(epic.repo()).run()?;
        epic.git().args(["config", "user.name", "workhorse demo"]).run()?;
        epic.git().args(["config", "user.email", "demo@example.invalid"]).run()?;
        Ok(epic)
    }

    /// None of the stories depends on another.
    pub(super) fn plan(stories: u16, in_an_epic: u16) -> Result<Self> {
        let epic = Self::of_example(EXAMPLE)?;
        let stories: Vec<_> = (1..=stories).map(|number| format!("story-{number}")).collect();
        for (number, stories) in (1..).zip(stories.chunks(in_an_epic.into())) {
            epic.command("sh")
                .args(["plan.sh", &format!("{number:04}-part-{number}")])
                .args(stories)
                .run()?;
        }
        epic.commit_all()?;
        Ok(epic)
    }

    /// Packs the objects too, as a clone has them, and so that git starts no packing of its own later.
    pub(super) fn commit_all(&self) -> Result<()> {
        self.git().args(["add", "--all"]).run()?;
        self.git().args(["-c", "gc.auto=0", "commit", "--quiet", "--allow-empty", "--message=Plan"]).run()?;
        self.git().args(["repack", "-a", "-d", "-q"]).run()
    }

    pub(super) fn script() -> PathBuf {
        shell::root().join(EXAMPLE).join("script.yml")
    }

    /// The folder that holds the repository.
    pub(super) fn scratch(&self) -> &Path {
        self.0.path()
    }

    pub(super) fn git(&self) -> Command {
        self.command("git")
    }

    /// A run whose agent is a script.
    pub(super) fn scripted(&self, program: &Path, script: &Path) -> Result<Command> {
        let mut run = self.isolated(program)?;
        run.args(["run", "--cli", "script", "--script"]).arg(script);
        Ok(run)
    }

    /// With no settings of the developer's, it cannot be pointed at a real repository.
    pub(super) fn isolated(&self, program: impl AsRef<std::ffi::OsStr>) -> Result<Command> {
        let mut run = self.command(program);
        run.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        run.env("HOME", self.scratch()).stderr(std::fs::File::create(self.scratch().join("log"))?);
        Ok(run)
    }

    /// The last lines that the last isolated command wrote to stderr.
    pub(super) fn end_of_log(&self) -> String {
        super::usage::last_lines(&self.scratch().join("log"))
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = shell::command(program);
        command.current_dir(self.repo());
        command
    }

    pub(super) fn repo(&self) -> PathBuf {
        self.scratch().join("notes")
    }
}
