//! What a pull request has that awaits a response.

use workhorse_engine::prelude::*;
use workhorse_kit::forge::{Ci, FailedRun, Point, Pull, PullState};
use workhorse_kit::git::Sha;

use crate::task::host::{host, is_outage};
use crate::task::plan::ready_repo;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Sight {
    Open(Box<Seen>),
    /// It is merged or closed, as these words say.
    Over(String),
    /// The host is down.
    Nothing,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Seen {
    pub(super) pull: Pull,
    pub(super) points: Vec<Point>,
    pub(super) ci: Ci,
}

/// The number of the pull request that a number, a URL or a branch names, if we can push to it.
pub(super) fn find(at: &Paths, name: &str) -> Result<u64> {
    ready_repo(at)?;
    let forge = host(at)?.forge;
    let slug = forge.slug();
    let Some(number) = forge.number_in(name) else {
        let pull = forge.find_open(name)?;
        return Ok(pull
            .with_context(|| format!("`{slug}` has no open pull request for `{name}`; give its number"))?
            .number);
    };
    let pull =
        forge.pull(number).with_context(|| format!("cannot read the pull request {number} of `{slug}`"))?;
    ensure!(
        pull.state != PullState::Open || forge.is_from_here(&pull)?,
        "{} is from a fork, and a response is pushed only to a branch of `{slug}`",
        pull.url
    );
    Ok(number)
}

/// A `watch` outlasts an outage.
#[node(stub = Sight::Over("This is a dry run.".into()))]
pub(super) fn look_at_review(at: &Paths, number: u64, watch: bool) -> Result<Sight> {
    match look(at, number) {
        Err(error) if watch && is_outage(&error) => {
            warn!("{error:#}");
            Ok(Sight::Nothing)
        }
        sight => sight,
    }
}

fn look(at: &Paths, number: u64) -> Result<Sight> {
    let hosted = host(at)?;
    let mut pull = hosted.forge.pull(number)?;
    match pull.state {
        PullState::Merged => return Ok(Sight::Over(format!("{} is merged.", pull.url))),
        PullState::Closed => return Ok(Sight::Over(format!("{} is closed.", pull.url))),
        PullState::Open => {}
    }
    // A pull request can lag behind a push.
    pull.head = hosted.repo.git.remote_head(hosted.forge.remote(), &pull.branch)?.unwrap_or(pull.head);
    let (points, ci) = (hosted.forge.points(number)?, hosted.forge.ci(&pull.head)?);
    Ok(Sight::Open(Box::new(Seen { pull, points, ci })))
}

/// Gives whether the host has agreed.
#[node]
pub(super) fn repeat_run(at: &Paths, head: &Sha, run: &FailedRun) -> Result<bool> {
    Ok(host(at)?.forge.run_again(head, run)?)
}

/// Whether one of them failed in a step, and so has something to show an agent.
#[node]
pub(super) fn has_a_log(at: &Paths, runs: &[FailedRun]) -> Result<bool> {
    let forge = host(at)?.forge;
    runs.iter().try_fold(false, |found, run| Ok(found || forge.has_started(run)?))
}
