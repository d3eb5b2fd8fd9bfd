//! `control resume`: a stopped run, started again in the background.

use anyhow::{Result, ensure};
use serde_json::json;
use workhorse_engine::run::{Phase, Position};
use workhorse_process::Exec;
use workhorse_runs::private;

use super::{Subject, wait_until};
use crate::control::{self, Request};
use crate::run::Launch;

const TAIL_LINES: usize = 12;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Another agent CLI to go on with
    pub(super) cli: Option<String>,
    /// How long to wait for the run to come up
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    timeout: u32,
}

impl Args {
    pub(super) fn run(self, run: &Subject) -> Result<()> {
        let (name, Position { phase, pid, .. }) = (run.name(), run.position()?);
        ensure!(phase != Phase::Live, "{name} is running already, in process {pid}");
        ensure!(phase != Phase::Done, "{name} is done");
        let mut launch = Launch::read(&run.dir)?;
        if let Some(cli) = &self.cli {
            launch.set_cli(cli);
        }

        let log = run.dir.join("resume.log");
        private::create(&log)?;
        let earlier = usize::try_from(fs_err::metadata(&log)?.len())?;
        #[expect(clippy::disallowed_methods, reason = "our own executable")]
        let child =
            Exec::new(&launch.program).args(launch.resume_args()).dir(&launch.cwd).background(&log)?;
        let listens = || control::ask(&run.dir, &Request::Status).is_ok_and(|reply| reply.is_some());
        let settled = wait_until(self.timeout, || Ok(child.exit()?.is_some() || listens()));
        let (exit, pid) = (child.exit(), child.pid());
        child.detach();

        let shown = run.env.shown(&log);
        let news = match exit? {
            None if settled? => format!("{name} is running in process {pid}; its output goes to {shown}"),
            Some(exit) if exit.code() == 0 => format!("{name} ran to its end; its output is in {shown}"),
            exit => {
                let output = fs_err::read(&log)?;
                let output = String::from_utf8_lossy(output.get(earlier..).unwrap_or_default());
                let lines: Vec<&str> = output.lines().collect();
                let tail = lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n");
                let what = if exit.is_some() { "did not stay up" } else { "is not listening yet" };
                anyhow::bail!("{name} {what}; {shown} ends with:\n{tail}");
            }
        };
        run.tell(&json!({ "ok": true, "pid": pid, "log": log.to_string_lossy() }), &news)
    }
}
