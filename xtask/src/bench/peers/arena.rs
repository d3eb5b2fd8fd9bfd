//! The programs that are compared, and a place where they can reach nothing of the developer's.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow};
use tempfile::TempDir;

use crate::bench::Programs;
use crate::bench::usage::last_lines;
use crate::shell;
use crate::{demo, tools};

/// Git, and what the sample's checks run.
const TOOLS: [&str; 8] = ["git", "sh", "bash", "make", "wc", "mktemp", "rm", "tr"];

/// The only agent on `PATH`. It counts its turns in a file that the sandbox lets it write, and is always blocked.
const STAND_IN: &str = r#"#!/bin/sh
echo >>"$HOME/.claude/turns"
while read -r _; do :; done
echo '{"type":"result","subtype":"success","is_error":false,"session_id":"stand-in","result":"{\"status\":\"blocked\",\"summary\":\"What is a word?\"}"}'
"#;

pub(super) struct Arena {
    pub(super) coder: PathBuf,
    pub(super) counter: PathBuf,
    pub(super) hello_world: PathBuf,
    pub(super) python_coder: PathBuf,
    pub(super) ralph: PathBuf,
    /// The interpreters that have these two installed.
    pub(super) langgraph: PathBuf,
    pub(super) dbos: PathBuf,
    scratch: TempDir,
}

/// A new sample repository, with a home of its own.
pub(super) struct Place {
    pub(super) repo: PathBuf,
    home: TempDir,
    path: PathBuf,
}

impl Arena {
    pub(super) fn prepare(programs: &Programs) -> Result<Self> {
        let built = programs.of(&["coder", "counter", "hello-world"])?;

        // The system's temporary folder may be in memory, where a sync costs nothing.
        let scratch = tempfile::Builder::new().prefix("bench").tempdir_in(shell::target_dir())?;
        let bin = scratch.path().join("bin");
        fs_err::create_dir(&bin)?;
        for tool in TOOLS {
            let found = shell::which(tool).with_context(|| format!("{tool} is not on PATH"))?;
            fs_err::os::unix::fs::symlink(found, bin.join(tool))?;
        }
        fs_err::write(bin.join("claude"), STAND_IN)?;
        fs_err::set_permissions(bin.join("claude"), std::fs::Permissions::from_mode(0o755))?;
        Ok(Self {
            coder: built.join("workhorse-coder"),
            counter: built.join("workhorse-counter"),
            hello_world: built.join("workhorse-hello-world"),
            python_coder: tools::PYTHON_CODER.install()?,
            ralph: tools::RALPH.install()?,
            langgraph: tools::LANGGRAPH.install()?,
            dbos: tools::DBOS.install()?,
            scratch,
        })
    }

    pub(super) fn place(&self) -> Result<Place> {
        let home = tempfile::tempdir_in(&self.scratch)?;
        fs_err::create_dir(home.path().join(".claude"))?;
        let repo = home.path().join("tally");
        demo::make_repo(&shell::root().join("examples/coder/repo"), &repo)?;
        Ok(Place { repo, home, path: self.scratch.path().join("bin") })
    }
}

impl Place {
    /// A program started in the repository, with no setting of the developer's and its stderr in a file.
    pub(super) fn command(&self, program: &Path) -> Result<Command> {
        let mut command = Command::new(program);
        command.current_dir(&self.repo).env_clear().env("PATH", &self.path).env("HOME", self.home.path());
        // Otherwise the Python workhorse looks for a telemetry collector.
        command.env("WORKHORSE_OTEL", "0");
        command.stdin(Stdio::null()).stderr(std::fs::File::create(self.log())?);
        Ok(command)
    }

    /// Adds the last command's stderr to an error, since the place does not outlive it.
    pub(super) fn explain(&self, error: &anyhow::Error) -> anyhow::Error {
        anyhow!("{error:#}\n{}", last_lines(&self.log()))
    }

    /// How many turns the stand-in agent has begun.
    pub(super) fn turns(&self) -> u64 {
        self.home.path().join(".claude/turns").metadata().map_or(0, |file| file.len())
    }

    fn log(&self) -> PathBuf {
        self.home.path().join("stderr")
    }
}
