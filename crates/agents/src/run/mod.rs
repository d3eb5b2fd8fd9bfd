//! One attempt as a child process.

mod lines;
mod reading;
mod supervise;
mod transcript;

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use workhorse_engine::agent::{LocalBoxFuture, Task};
use workhorse_engine::doctor::Check;
use workhorse_process::{Error, Runner, find_program};

#[cfg(test)]
pub(crate) use self::reading::Stop;
pub(crate) use self::reading::{Reading, checked, tail};
pub(crate) use self::transcript::Transcript;
use crate::backend::{Backend, Invocation};
use crate::{Billing, Class, Failure, Kind, Launcher, Outcome, Request, Settings, Tuning, Watch};

/// The variable that marks an attempt's whole process tree.
pub(crate) const TURN_ID: &str = "WORKHORSE_TURN_ID";

/// A real agent CLI.
pub(crate) struct Cli {
    pub(crate) backend: &'static Backend,
    pub(crate) settings: Rc<Settings>,
}

impl Launcher for Cli {
    fn name(&self) -> &str {
        self.backend.name
    }

    fn kind(&self) -> Kind {
        Kind::Cli { compacts: self.backend.compacts }
    }

    fn billing(&self) -> Billing {
        self.backend.billing
    }

    fn describe(&self) -> String {
        (self.backend.permissions)(&self.settings).to_owned()
    }

    fn examine(&self) -> Check {
        let Backend { name, install, .. } = self.backend;
        let env = (self.settings.tuning)(name, None).env;
        let exec = self.settings.runner_of(name, &env).program(name, ".").arg("--version");
        let trouble = match exec.keep_last(4096).run(Duration::from_secs(30)) {
            Ok(output) if output.success() => {
                let printed = output.stdout.text();
                let version = printed.lines().map(str::trim).find(|line| !line.is_empty());
                let version = version.unwrap_or("of no known version");
                return Check::ready("agent", format!("{name}: {version}; its login was not tried"));
            }
            Ok(output) if output.timed_out() => {
                return Check::advice(
                    "agent",
                    format!("`{name} --version` hangs; start `{name}` to see why"),
                );
            }
            Ok(output) => format!("`{name} --version` {}: {}", output.exit, output.tail(300)),
            Err(error) => error.to_string(),
        };
        Check::blocked("agent", format!("{trouble}; install it again with `{install}`"))
    }

    fn launch<'a>(
        &'a self,
        request: &'a Request<'a>,
        watch: &'a dyn Watch,
    ) -> LocalBoxFuture<'a, Result<Outcome>> {
        Box::pin(async move {
            let invocation = (self.backend.invoke)(request, &self.settings)?;
            launch(self.backend.name, invocation, &self.settings, request, watch).await
        })
    }
}

/// Starts `program` in the agent's environment and sees it to its end.
pub(crate) async fn launch(
    program: &str,
    invocation: Invocation,
    settings: &Settings,
    request: &Request<'_>,
    watch: &dyn Watch,
) -> Result<Outcome> {
    let runner =
        for_turn(settings.runner_of(program, &request.tuning.env), request.task, invocation.stages_files);
    let exec = runner
        .writing(invocation.writes_launch_folder.then_some(&request.launch.folder))
        .program(program, &request.task.dir)
        .args(&invocation.args)
        .envs(invocation.env.iter().copied())
        .envs(&request.tuning.env)
        .env(workhorse_engine::Paths::REPO_VARIABLE, &request.task.repo_dir)
        .env("WORKHORSE_NODE_ID", &request.task.name)
        .marker(TURN_ID, &request.launch.id);
    let denials = exec.denials();
    let (child, pipes) = match exec.piped() {
        Ok(started) => started,
        Err(error) if may_be_updating(&error) => {
            let installed = is_installed(program.as_ref(), settings, request.tuning);
            return Ok(Err(Failure::new(Class::NoStart { installed }, &error.to_string())).into());
        }
        Err(error) => return Err(error.into()),
    };
    watch.started(child.identity())?;
    let transcript = Transcript::create(request.launch, &settings.limits);
    let mut reading = Reading::new(invocation.reader, transcript, (settings.zone)());
    reading.denials = denials;
    reading.facts.session = invocation.session;
    supervise::supervise(child, pipes, reading, request, watch).await
}

/// A turn in a worktree of its own, as in a lane, does not get the checkouts that the run started in.
fn for_turn(runner: Runner, task: &Task, stages_files: bool) -> Runner {
    let is_at_home = runner.checkouts().contains(&task.repo_dir);
    let of_run = runner.checkouts().iter().filter(|_| is_at_home);
    let git = task.dir.ancestors().map(|dir| dir.join(".git")).find(|git| stages_files && git.exists());
    let folders: Vec<_> =
        of_run.chain([&task.repo_dir, &task.dir]).chain(&task.extra_dirs).cloned().chain(git).collect();
    runner.with_checkouts(folders)
}

pub(crate) fn is_installed(program: &OsStr, settings: &Settings, tuning: &Tuning) -> bool {
    let path = tuning.env.get("PATH").map(OsStr::new).or_else(|| Some(settings.env.get(OsStr::new("PATH"))?));
    path.and_then(|path| find_program(program.to_str()?, path)).is_some()
}

/// A CLI that updates itself is for a moment absent, half written or open for writing.
fn may_be_updating(error: &Error) -> bool {
    const ENOEXEC: i32 = 8;
    match error {
        Error::NotFound { .. } => true,
        Error::Io { cause, .. } => {
            matches!(cause.kind(), ErrorKind::ExecutableFileBusy | ErrorKind::StaleNetworkFileHandle)
                || cause.raw_os_error() == Some(ENOEXEC)
        }
        _ => false,
    }
}
