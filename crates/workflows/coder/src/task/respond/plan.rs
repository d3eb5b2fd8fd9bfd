//! The task that a review amounts to. It is built on a branch of its own, so the pull request's may be checked out.

use workhorse_engine::prelude::*;
use workhorse_kit::forge::{Client, FailedRun, Point, Pull};

use crate::shared::paths::CI_LOGS;
use crate::shared::text::{bullets, fenced};
use crate::task::host::host;
use crate::task::job::{Job, Points};
use crate::task::plan::{PREFIX, folder_after, free_name, ready_repo};
use crate::task::receipt::Receipt;

/// How many lines of the diff are shown, down to the one that a thread is on.
const HUNK_LINES: usize = 8;

/// Red CI is the last point.
#[node(stub = Job::stub())]
pub(super) fn plan_response(at: &Paths, pull: &Pull, points: &[Point], red: &[FailedRun]) -> Result<Job> {
    let ((git, inside), hosted) = (ready_repo(at)?, host(at)?);
    let fetch =
        |branch: &str| hosted.fetch(branch)?.with_context(|| format!("the host has no branch `{branch}`"));
    let (start, latest) = (fetch(&pull.branch)?, fetch(&pull.base)?);
    // Held against the base, commits that people added are proved too.
    let base = git.merge_base(&start, &latest)?.with_context(|| {
        format!(
            "`{}` shares no commit with `{}`; in a shallow clone, run `git fetch --unshallow`",
            pull.branch, pull.base
        )
    })?;
    let mut earlier = Receipt::latest(at, &pull.branch).filter(|it| it.failure.is_none());
    if let Some(commit) = earlier.as_ref().and_then(|it| it.commit.clone())
        && !git.is_ancestor(&commit, &start)?
    {
        earlier = None;
    }

    let mut parts: Vec<_> = (1..).zip(points).map(|(number, point)| described(number, point)).collect();
    if !red.is_empty() {
        parts.push(format!("Point {}: CI fails.\n\n{}", parts.len() + 1, failures(at, &hosted.forge, red)?));
    }
    let cover_notes =
        (1..).zip(points).filter(|(_, it)| it.is_cover_note).map(|(number, _)| number).collect();
    let logs = Some(at.run_dir.join(CI_LOGS)).filter(|logs| logs.is_dir());
    let branch =
        free_name(&git, &format!("{PREFIX}review-{}-{}", pull.number, start.short()), |_| Ok(false))?;
    Ok(Job {
        request: Some(parts.join("\n\n")),
        folder: folder_after(earlier.as_ref(), &branch)?,
        branch,
        head: None,
        base_branch: pull.base.clone(),
        base,
        start,
        inside,
        issue: earlier.as_ref().and_then(|it| it.issue),
        earlier,
        review: Some(Points { count: parts.len(), cover_notes, logs }),
    })
}

fn described(number: usize, Point { place, text, is_cover_note, .. }: &Point) -> String {
    if *is_cover_note {
        return format!(
            "Point {number}, a review's cover note. Leave it out of `replies` unless it asks for something that no \
             other point does:\n\n{text}"
        );
    }
    let Some(place) = place else {
        return format!("Point {number}, on the pull request as a whole:\n\n{text}");
    };
    let side = if place.is_removed { "removed line" } else { "line" };
    let line = place.line.map(|line| format!(", {side} {line} at the time")).unwrap_or_default();
    let hunk: Vec<_> = place.hunk.lines().collect();
    let hunk = fenced("diff", &hunk[hunk.len().saturating_sub(HUNK_LINES)..].join("\n"));
    format!("Point {number}, on `{}`{line}:\n\n{hunk}\n\n{text}", place.path)
}

fn failures(at: &Paths, forge: &Client, red: &[FailedRun]) -> Result<String> {
    let mut lines = Vec::new();
    for run in red {
        let folder = at.run_dir.join(CI_LOGS).join(run.id.to_string());
        let logs = forge.download_logs(run, &folder)?.into_iter().filter_map(|log| {
            Some(format!(" The log of `{}` is `{}`.", log.job, folder.join(log.file?).display()))
        });
        let logs: String = logs.collect();
        lines.push(format!("{run}.{}", if logs.is_empty() { " It has no log." } else { &logs }));
    }
    Ok(bullets(lines))
}
