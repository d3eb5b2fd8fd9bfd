use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_files::{MIB, read_text_if_present, replace};
use workhorse_kit::git::{Comparison, HeldBack};
use workhorse_kit::qa::{hygiene, qa_context, run};
use workhorse_kit::workspace::Workspace;

use super::case::Case;
use super::trail::{Check, Trail};
use crate::shared::paths::QA_REPORT;
use crate::shared::status::Spent;
use crate::shared::text::{bullets, fenced};

/// Removes what an earlier QA of the story left, on disk and running.
#[node]
pub(super) fn clear_evidence(at: &Paths, case: &Case) -> Result<()> {
    let spec = case.spec(at);
    run::end_leftovers(&spec);
    Ok(spec.wipe()?)
}

/// Builds the QA context, and gives what makes it unusable.
#[node]
pub(super) fn build_packet(at: &Paths, case: &Case) -> Result<Option<String>> {
    let spec = case.spec(at);
    let mut problems: Vec<_> =
        case.work.qa_context(at, spec.dir())?.errors().map(ToString::to_string).collect();
    problems.extend(qa_context::validate(&spec).problems);
    Ok((!problems.is_empty()).then(|| bullets(problems)))
}

/// Moves stray screenshots out of the way, and gives the placeholders that the story's code holds, and
/// the work that cannot be committed.
#[node]
pub(super) fn check_hygiene(at: &Paths, case: &Case) -> Result<Option<String>> {
    let (mut found, mut held, evidence) = (Vec::new(), Vec::new(), case.spec(at).qa());
    for repo in Workspace::of(at)?.repos()? {
        let work = case.work.baseline.held_back(&repo)?.into_iter().filter(HeldBack::is_work);
        let work = work.filter(|it| !repo.git.root().join(&it.path).starts_with(&evidence));
        held.extend(work.map(|it| format!("in {}, {it}", repo.name)));
        let extent = case.work.extent(at, &repo)?;
        let own: Vec<_> = extent.own.iter().map(ToString::to_string).collect();
        let changes = Comparison::open(repo.git.root(), &extent.base, qa_context::WORKTREE)?;
        for image in hygiene::move_stray_images(&changes, &case.spec(at), &own) {
            info!("moved the stray image `{image}` to the story's evidence");
        }
        let placeholders = hygiene::placeholders(&changes, &own)?;
        found.extend(placeholders.iter().map(|placeholder| format!("in {}, {placeholder}", repo.name)));
    }
    let lists =
        [("These new lines stand in for the real thing:", found), ("This work cannot be committed:", held)];
    let lists = lists.into_iter().filter(|(_, lines)| !lines.is_empty());
    Ok(lists
        .map(|(title, lines)| format!("{title}\n\n{}", bullets(lines)))
        .reduce(|one, other| one + "\n\n" + &other))
}

/// Adds to `qa.md` why QA gave up, and gives that file.
#[node]
pub(super) fn record_give_up(
    at: &Paths,
    case: &Case,
    spent: Spent,
    notes: &str,
    trail: &Trail,
) -> Result<PathBuf> {
    let mut parts = vec![format!("## QA gave up after {spent} attempts"), fenced("text", notes)];
    for (check, said) in trail.diagnostics.iter().filter(|(_, said)| *said != notes) {
        let said = if *check == Check::Review { &trail.refusals.join("\n\n") } else { said };
        parts.extend([format!("### {check}"), fenced("text", said)]);
    }
    let record = parts.join("\n\n");

    let file = case.story().spec_dir.join(QA_REPORT);
    let earlier = read_text_if_present(&at.absolute(&file), 16 * MIB)?;
    let earlier =
        earlier.unwrap_or_else(|| format!("---\ntype: spec.qa\n---\n# QA of {}", case.story().slug));
    if !earlier.trim_end().ends_with(&record) {
        replace(&at.absolute(&file), format!("{}\n\n{record}\n", earlier.trim_end()))?;
    }
    Ok(file)
}
