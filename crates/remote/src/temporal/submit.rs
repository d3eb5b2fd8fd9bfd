//! Saving a run on the remote, and putting it in the queue.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use workhorse_runs::is_submitted;
use workhorse_runs::paths::shown;

use super::submission::{Submission, VERSION};
use super::{Server, runtime};
use crate::{Checked, Machine, SavedStatus};

/// Submits a run, to be followed in `dir`. Gives what to tell the operator.
pub fn submit(
    machine: &dyn Machine,
    run: &Checked,
    dir: &Path,
    server: Server,
    worker_timeout_s: u32,
) -> Result<String> {
    ensure!(
        is_submitted(dir) || !dir.join("journal").exists(),
        "`{}` holds a run of this machine's; choose another --run-id",
        shown(dir, machine.launch_dir())
    );
    let (runtime, name) = (runtime()?, run.name());
    let client = runtime.block_on(server.connect(machine))?;
    let earlier = run.save()?;
    let submission = Submission {
        version: VERSION,
        run: name.to_owned(),
        repo_dir: run.saved.repo.root().to_owned(),
        remote: run.saved.url.clone(),
        server,
        worker_timeout_s,
    };
    submission.write(dir)?;

    let start = || {
        runtime
            .block_on(submission.start(&client))
            .map_err(|error| anyhow!("{error:#}\nhint: the run is saved; submit it again to queue it"))
    };
    Ok(match earlier {
        Some(SavedStatus::Done { .. }) => format!("{name} is done; for a new run, give another --run-id"),
        Some(SavedStatus::Failed { .. }) => {
            format!(
                "{name} has failed; `control resume` tries its step again, and another --run-id starts over"
            )
        }
        _ if !start()? => format!("{name} is submitted already"),
        _ => format!("{name} is in the queue `{}`", submission.server.queue),
    })
}
