//! What a child process cost, as the kernel counts it. Unlike wall time, that holds on a busy machine.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

/// The cost of one run.
#[derive(Clone, Copy)]
pub(super) struct Usage {
    /// User and system time.
    pub(super) cpu: Duration,
    /// Peak resident memory.
    pub(super) mebibytes: f64,
}

/// Runs a command that must succeed, and returns its cost and its stdout.
pub(super) fn measure(command: &mut Command) -> Result<(Usage, String)> {
    let mut child =
        command.stdout(Stdio::piped()).spawn().with_context(|| format!("cannot start {command:?}"))?;
    let mut stdout = String::new();
    child.stdout.take().context("no stdout")?.read_to_string(&mut stdout)?;
    let ended = child.wait4()?;
    ensure!(ended.status.success(), "{command:?} failed ({}):\n{stdout:.2000}", ended.status);
    let mebibytes = f64::from(u32::try_from(ended.rusage.maxrss / 1024)?) / 1024.0;
    Ok((Usage { cpu: ended.rusage.utime + ended.rusage.stime, mebibytes }, stdout))
}

/// The end of a command's log, for an error that outlives the file.
pub(super) fn last_lines(log: &Path) -> String {
    let log = fs_err::read_to_string(log).unwrap_or_default();
    let lines: Vec<_> = log.lines().collect();
    lines[lines.len().saturating_sub(20)..].join("\n")
}

impl Usage {
    /// The run with the median CPU time.
    pub(super) fn median(mut runs: Vec<Self>) -> Self {
        runs.sort_by_key(|run| run.cpu);
        runs[runs.len() / 2]
    }
}

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:.1} ms, {:.0} MiB", self.cpu.as_secs_f64() * 1000.0, self.mebibytes)
    }
}
