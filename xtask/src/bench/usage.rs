//! What a child process cost, as the kernel counts it. Unlike wall time, that holds on a busy machine.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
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
    Ok((Usage::of(&ended.rusage)?, stdout))
}

/// Runs a server until it has shown the page whose address it prints first, and returns its cost and that page.
pub(super) fn measure_page(command: &mut Command) -> Result<(Usage, String)> {
    let mut child =
        command.stdout(Stdio::piped()).spawn().with_context(|| format!("cannot start {command:?}"))?;
    let page = child.stdout.take().context("no stdout").and_then(|stdout| {
        let address = BufReader::new(stdout).lines().next().context("it printed no address")??;
        let parts = address.strip_prefix("http://").and_then(|it| it.split_once('/'));
        let (host, path) = parts.with_context(|| format!("`{address}` is no address"))?;
        let (mut connection, mut page) = (TcpStream::connect(host)?, String::new());
        write!(connection, "GET /{path} HTTP/1.0\r\nHost: {host}\r\n\r\n")?;
        connection.read_to_string(&mut page)?;
        Ok(page)
    });
    child.kill()?;
    Ok((Usage::of(&child.wait4()?.rusage)?, page?))
}

/// The end of a command's log, for an error that outlives the file.
pub(super) fn last_lines(log: &Path) -> String {
    let log = fs_err::read_to_string(log).unwrap_or_default();
    let lines: Vec<_> = log.lines().collect();
    lines[lines.len().saturating_sub(20)..].join("\n")
}

impl Usage {
    fn of(used: &wait4::ResourceUsage) -> Result<Self> {
        let mebibytes = f64::from(u32::try_from(used.maxrss / 1024)?) / 1024.0;
        Ok(Self { cpu: used.utime + used.stime, mebibytes })
    }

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
