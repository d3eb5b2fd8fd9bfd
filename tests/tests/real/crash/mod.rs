//! Each workflow's demo, broken at a journal write and then started again with the same command.
//!
//! A seeded sample of the writes is tried. With `WORKHORSE_SOAK` set, as by `cargo xtask soak`, all are.
//! The sandbox has no browser, so okf-builder leaves out its walkthrough.

#![expect(clippy::unwrap_used, clippy::print_stdout, reason = "a failing test must say which write it broke")]

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use workhorse_tests::{Cmd, Sandbox, demo};

const SAMPLE: usize = 1;

#[test]
fn coder_survives() {
    survives("coder");
}

#[test]
fn task_survives() {
    survives("task");
}

#[test]
fn author_survives() {
    survives("author");
}

#[test]
fn okf_builder_survives() {
    survives("okf-builder");
}

#[test]
fn research_survives() {
    survives("research");
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fault {
    /// Killed just after the write.
    Whole,
    /// Killed halfway through it.
    Torn,
    /// The disk fills up halfway through it.
    Full,
}

fn survives(workflow: &'static str) {
    let calm = Trial::new(workflow);
    let shim = calm.sandbox.path("fault.so");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/real/crash/fault.c");
    assert!(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-o"])
            .arg(&shim)
            .arg(source)
            .status()
            .unwrap()
            .success()
    );
    calm.faulty(&shim, 0, Fault::Whole).run().success();
    let (writes, turns, work) = (calm.lines("writes"), calm.lines("turns"), calm.work());
    assert!(writes.len() > turns.len() && !turns.is_empty(), "the shim saw {writes:?}");

    for (at, fault) in faults(&writes) {
        let record = writes[at - 1].as_str();
        println!("{workflow}: write {at} of {} (`{record}`), {fault:?}", writes.len());
        let trial = Trial::new(workflow);
        let broken = trial.faulty(&shim, at, fault).run();
        if fault == Fault::Full {
            broken.exits(1).stderr_has("No space left").never_says("panic");
        } else {
            assert_eq!(broken.status.code(), None, "it was not killed");
        }
        // Once its end is recorded the run is over, and the same command would begin another.
        if (record, fault) != ("ended", Fault::Whole) {
            trial.command().run().success();
        }

        assert_eq!(trial.work(), work);
        assert!(trial.sandbox.processes().is_empty(), "{:?}", trial.sandbox.processes());
        let mut taken = trial.lines("turns");
        // Only a turn that was in flight, with its result not yet on disk, may be taken again.
        let in_flight = record == "progress" || (record == "closed" && fault != Fault::Whole);
        if in_flight && taken.len() == turns.len() + 1 {
            let again = taken.iter().zip(&turns).position(|(a, b)| a != b).unwrap_or(turns.len());
            assert_eq!(taken.remove(again), taken[again - 1]);
        }
        assert_eq!(taken, turns);
    }
}

/// The writes to break, counted from 1, each with its fault.
fn faults(writes: &[String]) -> Vec<(usize, Fault)> {
    let mut chosen = Vec::new();
    let mut seed = 0x2545_f491_usize;
    for fault in [Fault::Whole, Fault::Torn, Fault::Full] {
        if std::env::var_os("WORKHORSE_SOAK").is_some() && fault != Fault::Full {
            chosen.extend((1..=writes.len()).map(|at| (at, fault)));
            continue;
        }
        for _ in 0..SAMPLE {
            seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345) % (1 << 31);
            chosen.push((1 + (seed >> 8) % writes.len(), fault));
        }
    }
    // The write that makes a paid turn safe is always among them.
    chosen.extend(writes.iter().rposition(|record| record == "closed").map(|at| (at + 1, Fault::Whole)));
    chosen
}

/// One workflow's sample repository, and its script with each finished step logged.
struct Trial {
    workflow: &'static str,
    sandbox: Sandbox,
    base: String,
}

impl Trial {
    fn new(workflow: &'static str) -> Self {
        let sandbox = Sandbox::new();
        let base = sandbox.repo().add_sample(workflow);

        let script = fs_err::read_to_string(demo(workflow).join("script.yml")).unwrap();
        let mut script: Value = workhorse_files::yaml::from_str(&script).unwrap();
        for (prompt, steps) in script.as_object_mut().unwrap() {
            for step in steps.as_array_mut().unwrap() {
                let (run, log) = (step["run"].as_str().unwrap_or(":"), sandbox.path("turns"));
                step["run"] = format!("(\n{run}\n) && echo {prompt} >> '{}'", log.display()).into();
            }
        }
        sandbox.write("script.yml", script.to_string());
        Self { workflow, sandbox, base }
    }

    fn command(&self) -> Cmd<'_> {
        let command = match self.workflow {
            "task" => self.sandbox.command("workhorse-coder").args(["run", "task"]),
            workflow => self.sandbox.command(&format!("workhorse-{workflow}")).arg("run"),
        };
        let command = command
            .args(["--run-id", "trial", "--cli", "script", "--script"])
            .arg(self.sandbox.path("script.yml"));
        command.arg("--params-file").arg(demo(self.workflow).join("params.json"))
    }

    fn faulty(&self, shim: &Path, at: usize, fault: Fault) -> Cmd<'_> {
        let command = self.command().env("LD_PRELOAD", shim).env("FAULT_LOG", self.sandbox.path("writes"));
        command.env("FAULT_AT", at.to_string()).env("FAULT_KIND", format!("{fault:?}").to_lowercase())
    }

    fn lines(&self, log: &str) -> Vec<String> {
        fs_err::read_to_string(self.sandbox.path(log)).unwrap().lines().map(Into::into).collect()
    }

    /// The branch, each commit with its files and their line counts, and what is left uncommitted.
    /// File contents hold fresh ids and times, so they differ even between two calm runs.
    fn work(&self) -> (String, String, Vec<String>) {
        let repo = self.sandbox.repo();
        (
            repo.branch(),
            repo.git([
                "log",
                "--format=%s",
                "--numstat",
                "HEAD",
                "--branches=task/*",
                &format!("^{}", self.base),
            ]),
            repo.status(),
        )
    }
}
