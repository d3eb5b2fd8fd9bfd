//! This process's sandbox, from the environment and the user's config.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use workhorse_engine::Paths;
use workhorse_engine::doctor::Check;
use workhorse_engine::event::{Event, Wait};
use workhorse_kit::git::Repo;
use workhorse_process::{Allowed, Error, Runner, Sandbox};

use crate::App;
use crate::config::{Config, SandboxSwitch, Source};
use crate::environment::Environment;

const VARIABLE: &str = "WORKHORSE_SANDBOX";
const ON: &str =
    "on; commands may write their checkout and caches, cannot read your keys, and can reach the network";
const OFF: &str = "off; the agent and its code can read and change all that you can";

/// From now on the agent and the repository's commands run in the sandbox, unless the user has turned it off.
pub(super) fn install(
    app: &App,
    env: &Environment,
    source: &Source,
    config: &Config,
    at: &Paths,
) -> Result<()> {
    let Config { sandbox, sandbox_write, sandbox_read, sandbox_env, .. } = config;
    let is_set_off = *sandbox == Some(SandboxSwitch(false));
    if !env.flag(VARIABLE).unwrap_or(true) {
        return Ok(());
    }
    let is_widened = is_set_off || sandbox_write.len() + sandbox_read.len() + sandbox_env.len() > 0;
    if let Some(file) = source.files.iter().find(|file| is_widened && is_editable(env, file, &at.repo_dir)) {
        bail!(
            "the config `{}` is in the repository, where an agent could edit it, so it cannot widen the sandbox; \
             move it out, or remove its `sandbox` keys",
            env.shown(file)
        );
    }
    if is_set_off && env.flag(VARIABLE).is_none() {
        return Ok(());
    }

    let allowed = Allowed {
        write: absolute(env, "sandbox_write", sandbox_write)?,
        read: absolute(env, "sandbox_read", sandbox_read)?,
        variables: sandbox_env.clone(),
    };
    let sandbox = Sandbox::new(&env.vars, allowed, &workhorse_agents::belongings());
    // What is missing cannot be protected. A clean checkout will say so if the folder cannot be made.
    if let Ok(cache) = workhorse_kit::clean::cache_dir() {
        let _ = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&cache);
        sandbox.protect(env.absolute(cache));
    }
    sandbox.protect(at.repo_dir.join(".agents/runs"));
    let runs =
        at.run_dir.parent().filter(|runs| runs.parent().is_some_and(|it| it.starts_with(&at.repo_dir)));
    let workspace = at.workspace_file.iter().map(|file| at.repo_dir.join(file));
    let ours = [&at.run_dir, &env.program].into_iter().chain(&source.files).cloned();
    for path in ours.chain(workspace).chain(runs.map(Path::to_owned)) {
        sandbox.protect(path);
    }
    // A repository that cannot be read is reported by whatever works in it.
    let tracked = app.sealed.and_then(|name| Repo::find(&at.repo_dir).ok()??.tracked_named(name).ok());
    tracked.into_iter().flatten().for_each(|file| sandbox.seal(&*file));
    Sandbox::install(Some(Arc::new(sandbox)));
    Ok(())
}

fn is_editable(env: &Environment, file: &Path, repo_dir: &Path) -> bool {
    // No command is given a home folder to write, even if it is a repository.
    file.starts_with(repo_dir) && !env.path("HOME").is_some_and(|home| home.starts_with(repo_dir))
}

fn absolute(env: &Environment, key: &str, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let one = |given: &PathBuf| {
        let path = env.with_home(given);
        ensure!(
            path.is_absolute(),
            "the config's `{key}` has `{}`; start it with `/` or `~/`",
            given.display()
        );
        Ok(path)
    };
    paths.iter().map(one).collect()
}

/// Starts a command in the sandbox, to see that this system can make one.
pub(super) fn try_out() -> Result<()> {
    let Some(sandbox) = Sandbox::installed() else { return Ok(()) };
    let trial = Runner::default().within(Some(sandbox)).program("/bin/sh", "/").args(["-c", ":"]);
    let cause = match trial.keep_leftovers().run(Duration::from_mins(1)) {
        Ok(output) if output.success() => return Ok(()),
        Ok(output) => output.tail(300),
        Err(Error::NoSandbox { cause, .. }) => cause.to_string(),
        Err(error) => error.to_string(),
    };
    bail!(
        "this system gives no sandbox for the agent: {cause}; on Linux it needs user namespaces, which Ubuntu allows after \
         `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. To run without, \
         as you might in a container, set {VARIABLE}=off or put `sandbox = \"off\"` in the config"
    )
}

/// For the start banner.
pub(super) fn describe() -> &'static str {
    if Sandbox::installed().is_some() { ON } else { OFF }
}

pub(super) fn examine() -> Check {
    match try_out() {
        Ok(()) if Sandbox::installed().is_some() => Check::ready("sandbox", ON),
        Ok(()) => Check::advice("sandbox", OFF),
        Err(error) => Check::blocked("sandbox", error),
    }
}

/// Only a person answers a question.
pub(super) fn observe(event: &Event) {
    if let Event::Waiting(Wait::Operator { path, .. }) = event
        && let Some(sandbox) = Sandbox::installed()
    {
        sandbox.seal(path);
    }
}
