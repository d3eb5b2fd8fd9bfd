//! The nodes that put the work in the clean checkout.

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::suite;
use workhorse_kit::workspace::Workspace;

use super::nodes::Replaced;
use crate::shared::span::Span;
use crate::shared::suites::{Flagged, Suites};

/// The work as it would be committed now.
#[node]
pub(super) fn draft_commits(
    at: &Paths,
    baseline: &Baseline,
    is_for_commit: bool,
    story: &str,
) -> Result<Span> {
    let nothing = Baseline::default();
    Span::draft(
        &Workspace::of(at)?.repos()?,
        baseline,
        if is_for_commit { baseline } else { &nothing },
        story,
    )
}

/// Those of these commands that do not pass on the work.
#[node]
pub(super) fn run_replaced_commands(at: &Paths, span: &Span, replaced: &[Replaced]) -> Result<Vec<Flagged>> {
    let workspace = Workspace::of(at)?;
    let suites = Suites::open(at, &workspace)?;
    let (checkout, mut red) = (&suites.checkout, Vec::new());
    for Replaced { check, if_red } in replaced {
        checkout.show(&span.work)?;
        let dir = checkout.place(&workhorse_files::resolved(&at.absolute(&check.dir)));
        let run = suite::run(&checkout.runner(), &check.command, &dir, suite::time_limit(None, None))?;
        let output = format!("{}\n(the command {})", checkout.in_users_terms(&run.output), run.end);
        red.extend((!run.is_green()).then(|| if_red.clone().with_output(output)));
    }
    Ok(red)
}
