//! One run of a command, and of the shell text that is its floor.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::bench::epic::Epic;
use crate::bench::peers::time;
use crate::bench::usage::{Usage, measure};

/// The costs of the commands that have run on one input.
pub(super) struct Trial {
    programs: PathBuf,
    pub(super) costs: Vec<Cost>,
}

pub(super) struct Cost {
    pub(super) command: &'static str,
    pub(super) usage: Usage,
    wall: Duration,
    /// Those of the scripted agent are among them.
    git_calls: usize,
    floor: Duration,
}

/// What is to be measured.
pub(super) struct Call<'a> {
    pub(super) name: &'static str,
    pub(super) command: &'a mut Command,
    /// What its stdout holds if it has done the job.
    pub(super) prints: &'a str,
    /// Shell text for the work that the job cannot avoid. It runs in the repository afterwards.
    pub(super) floor: &'a str,
}

impl Trial {
    pub(super) fn new(programs: &Path) -> Self {
        Self { programs: programs.to_owned(), costs: Vec::new() }
    }

    pub(super) fn programs(&self) -> &Path {
        &self.programs
    }

    pub(super) fn program(&self, workflow: &str) -> PathBuf {
        self.programs.join(crate::commands::name(workflow))
    }

    pub(super) fn measure(&mut self, sample: &Epic, call: Call) -> Result<()> {
        self.measure_by(measure, sample, call)
    }

    pub(super) fn measure_by(
        &mut self,
        run: fn(&mut Command) -> Result<(Usage, String)>,
        sample: &Epic,
        call: Call,
    ) -> Result<()> {
        let Call { name, command, prints, floor } = call;
        // Directly in the temporary folder, where git can write it from inside the sandbox.
        let trace = tempfile::NamedTempFile::new()?;
        let began = Instant::now();
        let ran = run(command.env("GIT_TRACE2", trace.path()).env("GIT_TRACE2_BRIEF", "1"));
        let wall = began.elapsed();
        let (usage, stdout) = ran.with_context(|| format!("{name} failed:\n{}", sample.end_of_log()))?;
        ensure!(stdout.contains(prints), "{name} did not print `{prints}`:\n{stdout:.2000}");
        let trace = fs_err::read(trace.path())?;
        let git_calls = trace.split(|&byte| byte == b'\n').filter(|line| line.starts_with(b"start ")).count();
        let floor = measure(sample.isolated("sh")?.args(["-ec", floor]))?.0.cpu;
        self.costs.push(Cost { command: name, usage, wall, git_calls, floor });
        Ok(())
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { usage: Usage { cpu, mebibytes }, wall, git_calls, floor, .. } = *self;
        let (ratio, idle) = (cpu.div_duration_f64(floor), wall.saturating_sub(cpu).div_duration_f64(wall));
        write!(f, "{} | {} | {ratio:.1}x | ", time(cpu), time(floor))?;
        write!(f, "{:.0}% | {git_calls} | {mebibytes:.0} MiB", idle * 100.0)
    }
}
