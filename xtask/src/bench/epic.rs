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
        epic.git().args(["add", "--all"]).run()?;
        epic.git().args(["commit", "--quiet", "--message=Plan"]).run()?;
        Ok(epic)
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

    /// With no settings of the developer's, the run cannot be pointed at a real repository.
    pub(super) fn coder(&self, program: &Path, script: &Path) -> Result<Command> {
        let mut run = self.command(program);
        run.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        run.env("HOME", self.scratch()).stderr(std::fs::File::create(self.scratch().join("log"))?);
        run.args(["run", "--cli", "script", "--script"]).arg(script);
        Ok(run)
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
