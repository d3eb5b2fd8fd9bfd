//! Services that live as long as one run.

use std::time::{Duration, Instant};

use workhorse_process::{Child, Exit, Identity};

use super::context::{Context, Halt};
use super::record::Record;
use crate::host::pause;
use crate::plan::{Daemon, ReadyCheck};
use crate::text::{file_stem, log_tail, pattern};
use crate::{http, port};

const POLL: Duration = Duration::from_millis(250);
/// How long a daemon must outlive its readiness when it has no check, or one that passed before it was started.
const SETTLE: Duration = Duration::from_secs(2);

/// A daemon that became ready. Dropping it ends it.
pub(super) struct Running {
    name: String,
    child: Child,
    /// Nothing showed that it was this daemon that became ready.
    doubtful: bool,
}

pub(super) fn start(cx: &mut Context, daemon: &Daemon) -> Result<Running, Halt> {
    if let Some(port) = daemon.ready_check.as_ref().and_then(|check| held_port(cx, check)) {
        return Err(Halt::Blocked(format!(
            "daemon `{}` was not started: {}",
            daemon.name,
            port::refusal(port)
        )));
    }
    let doubtful =
        daemon.ready_check.as_ref().map_or(Ok(true), |check| probe(cx, check).map(|seen| seen.is_ok()))?;
    let log_file = format!("qa/daemon-{}.log", file_stem(&daemon.name));
    let child = cx.bash(&daemon.cmd, cx.spec.repo()).background(&cx.spec.join(&log_file))?;
    cx.ledger.log(&Record::DaemonStart {
        name: &daemon.name,
        pid: child.pid(),
        cmd: &daemon.cmd,
        log_file: &log_file,
    })?;

    let failed = |why: String| {
        let tail = log_tail(&cx.spec.join(&log_file), 15, |text| cx.ledger.redact(text));
        Halt::Fault(format!("daemon `{}` {why}. The end of `{log_file}`:\n{tail}", daemon.name))
    };
    let (began, mut ready_since) = (Instant::now(), None);
    loop {
        let seen = daemon.ready_check.as_ref().map_or(Ok(Ok(())), |check| probe(cx, check))?;
        let exit = child.exit()?;
        pause(Duration::ZERO)?;
        if let Some(exit) = exit.filter(|exit| !exit.success()) {
            return Err(failed(exit.to_string()));
        }
        match seen {
            Ok(())
                if !doubtful
                    || exit.is_some()
                    || ready_since.get_or_insert_with(Instant::now).elapsed() >= SETTLE =>
            {
                return Ok(Running { name: daemon.name.clone(), child, doubtful });
            }
            Ok(()) => {}
            Err(why) if began.elapsed() >= daemon.timeout => {
                return Err(failed(format!(
                    "was not ready within {} s ({why})",
                    daemon.timeout.as_secs_f64()
                )));
            }
            Err(_) => ready_since = None,
        }
        pause(POLL)?;
    }
}

/// A port that the check asks, and that a server holds already.
fn held_port(cx: &Context, check: &ReadyCheck) -> Option<u16> {
    match check {
        ReadyCheck::Url(url) => port::held(&cx.tokens.expand(url)),
        ReadyCheck::Command { cmd, .. } => {
            let address = pattern!(r"(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::| +(?:-p *)?)([0-9]+)");
            address
                .captures_iter(&cx.tokens.expand(cmd))
                .find_map(|at| port::held(&format!("http://{}:{}", &at[1], &at[2])))
        }
    }
}

/// Whether the check passes, and if not, what it saw.
fn probe(cx: &Context, check: &ReadyCheck) -> Result<Result<(), String>, Halt> {
    Ok(match check {
        ReadyCheck::Url(url) => match http::get(&cx.tokens.expand(url), Duration::from_secs(3)) {
            Ok(response) if response.status == 200 => Ok(()),
            Ok(response) => Err(format!("`{url}` answered {}, not 200", response.status)),
            Err(why) => Err(format!("`{url}` did not answer: {why}")),
        },
        ReadyCheck::Command { cmd, assert_contains, timeout } => {
            if let Some(why) = assert_contains.as_ref().and_then(|text| cx.tokens.emptied(text)) {
                return Ok(Err(why));
            }
            let output = cx.bash(cmd, cx.spec.repo()).run(*timeout)?;
            match assert_contains {
                _ if !output.success() => Err(format!("its check {}", output.exit)),
                Some(text) if !output.stdout.text().contains(&cx.tokens.expand(text)) => {
                    Err(format!("its check did not print `{text}`"))
                }
                _ => Ok(()),
            }
        }
    })
}

impl Running {
    pub(super) fn stop(self, cx: &mut Context) -> Result<(), Halt> {
        let failure = self.child.exit()?.filter(|exit| !exit.success() && !workhorse_process::is_stopping());
        self.child.end();
        cx.ledger.log(&Record::DaemonStop { name: &self.name, pid: Some(self.child.pid()) })?;
        let Some(exit) = failure else { return Ok(()) };
        let news = format!("daemon `{}` {exit} during the run; see its log under `qa/`", self.name);
        if self.doubtful && matches!(exit, Exit::Code(_)) {
            return Err(Halt::Fault(format!("{news}. Another server may have answered in its place")));
        }
        cx.notes.push(news);
        Ok(())
    }

    /// Lets it outlive this process, as a manual session needs.
    pub(super) fn detach(self) -> (String, Identity) {
        (self.name, self.child.detach())
    }
}
