//! The work that an installed command must do, with nothing of ours but that command.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use super::quietly;
use crate::shell::{self, Run};
use crate::{commands, demo};

pub(super) enum Job<'a> {
    /// The README's `workhorse-coder task`.
    Task,
    /// The demo of this workflow.
    Demo(&'a str),
}

pub(super) fn of(workflows: &[String]) -> impl Iterator<Item = Job<'_>> {
    let task = workflows.iter().any(|workflow| workflow == "coder").then_some(Job::Task);
    task.into_iter().chain(workflows.iter().map(|workflow| Job::Demo(workflow)))
}

impl Job<'_> {
    /// Does it in a new folder under `scratch`, with the commands in `prefix`. Says what it did.
    pub(super) fn run(&self, prefix: &Path, scratch: &Path) -> Result<String> {
        let (workflow, example) = match *self {
            Self::Task => ("coder", "task"),
            Self::Demo(workflow) => (workflow, workflow),
        };
        let (command, bin) = (commands::name(workflow), prefix.join("bin"));
        refuse_paths_of_the_checkout(&bin.join(&command))?;

        let (home, example) = (scratch.join(example), shell::root().join("examples").join(example));
        let repo = home.join("repo");
        fs_err::create_dir_all(&repo)?;
        let mut run = Command::new(command);
        run.current_dir(&repo).stdin(Stdio::null()).env_clear();
        run.env("PATH", path_without_rust(&bin)?).env("HOME", &home);
        run.envs(std::env::vars_os().filter(|(name, _)| name == "WORKHORSE_SANDBOX"));
        if !example.is_dir() {
            quietly(run.arg("--dry-run"))?;
            return Ok(format!("passed a dry run only, for want of a demo in examples/{workflow}"));
        }

        demo::make_repo(&example.join("repo"), &repo)?;
        for file in ["script.yml", "params.json"] {
            fs_err::copy(example.join(file), home.join(file))?;
        }
        match self {
            Self::Task => run_task(&mut run, &repo),
            Self::Demo(workflow) => run_demo(&mut run, &repo, workflow),
        }
    }
}

impl fmt::Display for Job<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Task => f.write_str("workhorse-coder task"),
            Self::Demo(workflow) => f.write_str(&commands::name(workflow)),
        }
    }
}

const SCRIPTED: [&str; 2] = ["--cli=script", "--script=../script.yml"];

fn run_task(command: &mut Command, repo: &Path) -> Result<String> {
    quietly(command.args(["task", "Let tally count words too"]).args(SCRIPTED))?;
    let log = ["log", "--format=%s", "--branches=task/*", "^main", "--", "tally.sh"];
    let subjects = shell::command("git").current_dir(repo).args(log).read()?;
    ensure!(subjects.lines().count() == 1, "it should have made one commit, and made these:\n{subjects}");
    Ok(format!("committed `{}`", subjects.trim_end()))
}

fn run_demo(command: &mut Command, repo: &Path, workflow: &str) -> Result<String> {
    quietly(command.args(["--run-id=installed", "--params-file=../params.json"]).args(SCRIPTED))?;
    // A run that finds nothing to do succeeds too, but takes no turn.
    let turns = fs_err::read_dir(repo.join(format!(".agents/runs/{workflow}-installed/turns")))?.count();
    ensure!(turns > 0, "it took no turn");
    Ok(format!("ran its demo to the end (turns: {turns})"))
}

/// `bin`, and then our own `PATH` less the folders with Rust. One that also holds git has to stay.
fn path_without_rust(bin: &Path) -> Result<OsString> {
    let mut folders = vec![bin.to_owned()];
    for folder in std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()) {
        let has = |program| folder.join(program).is_file();
        if has("cargo") || has("rustc") {
            if !has("git") {
                continue;
            }
            eprintln!("note: Rust stays on PATH, since {} also holds git", folder.display());
        }
        folders.push(folder);
    }
    Ok(std::env::join_paths(folders)?)
}

/// The checkout is still there during the test, so a command that read from it would work.
fn refuse_paths_of_the_checkout(program: &Path) -> Result<()> {
    let folders =
        ["crates", "prompts"].map(|folder| [OsString::from("-e"), shell::root().join(folder).into()]);
    let search =
        shell::command("grep").env("LC_ALL", "C").arg("-qF").args(folders.concat()).arg(program).status()?;
    ensure!(search.code() == Some(1), "it is missing, or holds a path into the checkout");
    Ok(())
}
