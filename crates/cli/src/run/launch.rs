//! How this process was started, and how to start the one that goes on from it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tracing::warn;
use workhorse_files::{MIB, json, read_text};
use workhorse_runs::private;
use workhorse_runs::words::command_line;

use super::Args;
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
            ("--cli", args.agent.cli.clone()),
            ("--script", args.agent.script.as_deref().map(text)),
            ("--config", args.agent.config.as_deref().map(text)),
            ("--context-file", args.agent.context_file.as_deref().map(text)),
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

    pub(crate) fn read(run_dir: &Path) -> Result<Self> {
        let read = || anyhow::Ok(json::from_str::<Self>(&read_text(&run_dir.join(FILE), 16 * MIB)?)?);
        let mut launch = read().context("cannot tell how the run was started; use `run --resume-run`")?;
        // The directory may have moved since.
        launch.remove("--resume-run");
        launch.resume_argv.extend(["--resume-run".into(), run_dir.to_string_lossy().into()]);
        Ok(launch)
    }

    /// The run itself does not need the file, so a failure is only a warning.
    pub(super) fn save(&self, run_dir: &Path) {
        let write = || anyhow::Ok(private::write(&run_dir.join(FILE), &json::to_string(self)?)?);
        write().unwrap_or_else(|error| warn!("`control resume` will not work for this run: {error:#}"));
    }

    /// The CLI that the next process is told to use.
    pub(super) fn cli(&self) -> Option<&str> {
        self.resume_argv.iter().skip_while(|word| *word != "--cli").nth(1).map(String::as_str)
    }

    pub(crate) fn set_cli(&mut self, cli: &str) {
        self.forget_cli();
        if cli != "script" {
            self.remove("--script");
        }
        self.resume_argv.extend(["--cli".into(), cli.into()]);
    }

    pub(super) fn forget_cli(&mut self) {
        self.remove("--cli");
    }

    fn remove(&mut self, option: &str) {
        if let Some(index) = self.resume_argv.windows(2).position(|pair| pair[0] == option) {
            self.resume_argv.drain(index..index + 2);
        }
    }

    /// What to give [`program`](Self::program) to go on with the run.
    pub(crate) fn resume_args(&self) -> &[String] {
        self.resume_argv.get(1..).unwrap_or_default()
    }

    /// The same, as a line to paste.
    pub(super) fn resume_command(&self, command: &str) -> String {
        command_line(std::iter::once(command).chain(self.resume_args().iter().map(String::as_str)))
    }
}
