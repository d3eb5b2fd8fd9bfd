//! How this process was started, and how to start the one that goes on from it.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err::os::unix::fs::OpenOptionsExt;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use workhorse_files::json;

use super::Args;
use crate::console::words::command_line;
use crate::environment::Environment;

const FILE: &str = "launch.json";

/// `launch.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Launch {
    argv: Vec<String>,
    /// The program, `run`, then options, each with one value.
    resume_argv: Vec<String>,
    pub(crate) cwd: PathBuf,
    pub(crate) program: PathBuf,
    pid: u32,
    started_at: Timestamp,
    resume_generation: u32,
    container: bool,
}

impl Launch {
    pub(super) fn new(env: &Environment, args: &Args, run_dir: &Path, generation: u32) -> Self {
        let text = |path: &Path| env.absolute(path).to_string_lossy().into_owned();
        let options = [
            ("--resume-run", Some(text(run_dir))),
            ("--cli", args.cli.clone()),
            ("--script", args.script.as_deref().map(text)),
            ("--config", args.config.as_deref().map(text)),
            ("--context-file", args.context_file.as_deref().map(text)),
        ];
        let options = options.into_iter().filter_map(|(option, value)| Some([option.to_owned(), value?]));
        Self {
            argv: env.args.iter().map(|arg| arg.to_string_lossy().into_owned()).collect(),
            resume_argv: [text(&env.program), "run".into()].into_iter().chain(options.flatten()).collect(),
            cwd: env.launch_dir.clone(),
            program: env.program.clone(),
            pid: std::process::id(),
            started_at: Timestamp::now(),
            resume_generation: generation,
            container: ["/.dockerenv", "/run/.containerenv"].iter().any(|marker| Path::new(marker).exists()),
        }
    }

    pub(crate) fn save(&self, run_dir: &Path) -> Result<()> {
        let write = || {
            let path = run_dir.join(FILE);
            // The replacement takes the mode of the file that it replaces.
            fs_err::OpenOptions::new().append(true).create(true).mode(0o600).open(&path)?.flush()?;
            workhorse_files::replace_unsynced(&path, json::to_string(self)?)
        };
        write().context("`control resume` will not be able to restart this run")
    }

    /// What to give [`program`](Self::program) to go on with the run.
    pub(crate) fn resume_args(&self) -> &[String] {
        self.resume_argv.get(1..).unwrap_or_default()
    }

    /// The same, as a line to paste.
    pub(crate) fn resume_command(&self, command: &str) -> String {
        command_line(std::iter::once(command).chain(self.resume_args().iter().map(String::as_str)))
    }
}
