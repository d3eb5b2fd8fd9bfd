//! What a workflow's own subcommand shares with a run: its tools on `PATH`, the sandbox, and no child left after a signal.

use std::process::ExitCode;

use anyhow::Result;
use tokio::sync::mpsc::unbounded_channel;
use tracing::warn;
use workhorse_engine::Paths;

use super::children::Children;
use super::{Interruption, signals};
use crate::App;
use crate::config::Source;
use crate::console::say;
use crate::environment::Environment;

/// Does `work`, whose exit code gives way to that of a signal.
pub(crate) fn outside_a_run(
    app: &App,
    env: &Environment,
    at: &Paths,
    work: impl FnOnce() -> Result<ExitCode>,
) -> Result<ExitCode> {
    let (folder, source) = (tempfile::tempdir()?, Source::find(env, None));
    let config = source.read().inspect_err(|error| warn!("{error:#}")).unwrap_or_default();
    let children = Children::new(app, env, &at.repo_dir, folder.path(), &source, &config);
    if let Err(error) = children.and_then(|children| children.install()) {
        warn!("{error:#}");
    }
    super::sandbox::install(app, env, &source, &config, at)?;

    let (interrupt, mut interruptions) = unbounded_channel();
    signals::forward(interrupt)?;
    let stopper = std::thread::Builder::new()
        .name("stopper".into())
        .spawn(move || interruptions.blocking_recv().inspect(|_| workhorse_process::end_all()))?;
    let done = work();
    if workhorse_process::is_stopping()
        && let Ok(Some(Interruption::Stop { by, code })) = stopper.join()
    {
        say(format!("interrupted by {by}"));
        return Ok(signals::exit_code(code));
    }
    done
}
