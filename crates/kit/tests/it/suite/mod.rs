//! `kit::suite`, on output that real runners printed for small projects.

mod commands;
mod comparing;
mod formats;

use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use workhorse_kit::suite::{self, Outcome, SuiteRun};
use workhorse_process::Runner;

/// A folder to run commands in, with stand-ins for runners on its `PATH`.
struct Project {
    root: TempDir,
    runner: Runner,
}

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/suite/samples")
}

impl Project {
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        for folder in ["bin", "tree"] {
            fs_err::create_dir(root.path().join(folder)).unwrap();
        }
        let path = format!("{}:{}", root.path().join("bin").display(), std::env::var("PATH").unwrap());
        let runner = Runner::default().env("PATH", path).env("CALLS", root.path().join("calls"));
        Self { root, runner }
    }

    /// A project in which `program` prints a sample and exits with `code`.
    fn replaying(program: &str, sample: &str, code: u8) -> Self {
        let mut project = Self::new().also(program);
        project.runner = project.runner.env("SAMPLE", samples().join(sample)).env("CODE", code.to_string());
        project
    }

    /// Has one more program do the same.
    fn also(self, program: &str) -> Self {
        std::os::unix::fs::symlink(samples().join("replay.sh"), self.root.path().join("bin").join(program))
            .unwrap();
        self
    }

    fn dir(&self) -> PathBuf {
        self.root.path().join("tree")
    }

    fn write(&self, file: &str, text: &str) -> &Self {
        let file = self.dir().join(file);
        fs_err::create_dir_all(file.parent().unwrap()).unwrap();
        fs_err::write(file, text).unwrap();
        self
    }

    fn run(&self, command: &str) -> SuiteRun {
        suite::run(&self.runner, command, &self.dir(), Duration::from_mins(5)).unwrap()
    }

    /// The command lines that the stand-ins got.
    fn calls(&self) -> Vec<String> {
        fs_err::read_to_string(self.root.path().join("calls"))
            .unwrap()
            .lines()
            .map(|line| line.trim().into())
            .collect()
    }
}

/// Runs `command`, whose first word replays a sample.
fn replay(command: &str, sample: &str, code: u8) -> SuiteRun {
    Project::replaying(command.split(' ').next().unwrap(), sample, code).run(command)
}

/// Each test as `+ name`, `! name` or `- name`, for passed, failed and skipped.
fn listed(run: &SuiteRun) -> Vec<String> {
    let sign = |outcome| match outcome {
        Outcome::Passed => '+',
        Outcome::Failed => '!',
        Outcome::Skipped => '-',
    };
    run.tests.iter().map(|(name, outcome)| format!("{} {name}", sign(*outcome))).collect()
}

#[track_caller]
fn assert_unexplained(run: &SuiteRun, why: &str) {
    assert!(run.unexplained.as_ref().is_some_and(|it| it.contains(why)), "expected `{why}`: {run:#?}");
}
