//! Pushing a response, and replying.

use workhorse_engine::exhibit::Exhibit;
use workhorse_engine::prelude::*;
use workhorse_kit::forge::{Point, Pull, PullState};
use workhorse_kit::git::Sha;

use crate::task::host::host;
use crate::task::receipt::Receipt;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Sent {
    Pushed,
    /// Somebody has added commits, up to this one.
    Behind(Sha),
    /// It cannot go there, for this reason.
    Refused(String),
}

/// Pushes the proved `commit` of the local `branch`, which was built `onto` the pull request's head. Never by force.
#[node(stub = Sent::Pushed)]
pub(super) fn push_response(at: &Paths, pull: &Pull, branch: &str, commit: &Sha, onto: &Sha) -> Result<Sent> {
    let hosted = host(at)?;
    let git = &hosted.repo.git;
    let obstacle = || -> Result<Option<Sent>> {
        Ok(match hosted.fetch(&pull.branch)? {
            Some(theirs) if git.is_ancestor(commit, &theirs)? => Some(Sent::Pushed),
            _ if hosted.forge.pull(pull.number)?.state != PullState::Open => {
                Some(Sent::Refused("The pull request is no longer open.".into()))
            }
            Some(theirs) if theirs == *onto => None,
            Some(theirs) if git.is_ancestor(onto, &theirs)? => Some(Sent::Behind(theirs)),
            _ => Some(Sent::Refused(format!("`{}` was rewritten meanwhile.", pull.branch))),
        })
    };
    if let Some(sent) = obstacle()? {
        return Ok(sent);
    }
    ensure!(
        git.branch_head(branch)?.as_ref() == Some(commit),
        "`{branch}` has changed since it was proved; put it back at {commit}, and resume"
    );
    match hosted.forge.push_as(branch, &pull.branch) {
        Ok(_) => Ok(Sent::Pushed),
        Err(error) => obstacle()?.ok_or_else(|| error.into()),
    }
}

/// Makes the pushed work that of the pull request's own `receipt.branch`, and removes the branch that it was `built_on`.
/// Gives whether a local branch of that name is left behind.
#[node]
pub(super) fn adopt_response(at: &Paths, pull: &Pull, built_on: &str, receipt: &Receipt) -> Result<bool> {
    let (git, commit) = (host(at)?.repo.git, receipt.commit.as_ref().context("the response has no commit")?);
    Receipt { at: jiff::Timestamp::now(), ..receipt.clone() }.write(at, &format!("pull.{}", pull.number))?;
    Exhibit::proposed(at, built_on, &pull.url);
    Exhibit::moved(at, built_on, &pull.branch);
    if git.branch_head(built_on)?.as_ref() == Some(commit) && git.branch_owner(built_on)?.is_none() {
        git.delete_branch(built_on)?;
    }
    let Some(local) = git.branch_head(&pull.branch)? else { return Ok(false) };
    Ok(!(git.is_ancestor(&local, commit)? && git.move_branch(&pull.branch, Some(&local), commit)?))
}

/// With no point, it is a comment on the pull request.
#[node]
pub(super) fn post_reply(at: &Paths, number: u64, point: Option<Point>, text: &str) -> Result<()> {
    let forge = host(at)?.forge;
    Ok(point.map_or_else(|| forge.comment(number, text), |point| forge.reply(number, &point, text))?)
}
