use workhorse_engine::testing::Gallery;

use super::snapshot;
use crate::shared::service_checks::CheckCommand;
use crate::shared::trial::Criterion;
use crate::task::make::brief::{Briefing, Guide, UnderReview};
use crate::task::make::turns::{TaskBuild, TaskRespond, TaskReview, Wanted};

pub(super) fn render(gallery: &mut Gallery) {
    let wanted = || Wanted {
        request: "Include tax in the total.\nRound it to cents.".into(),
        earlier_requests: vec!["Show the cart's total".into()],
        answers: vec!["Asked \"Which rate?\", they answered: 20%".into()],
        kept: vec![Criterion { text: "The total is shown.".into(), proof: "sh test.sh total".into() }],
        dir: "/tasks/work/acme".into(),
    };
    let checks =
        vec![CheckCommand { failing: vec!["old".into()], ..CheckCommand::new("make test", "".into()) }];
    let guide = Guide { path: "AGENTS.md".into(), text: "```text\nKeep money in cents.\n```".into() };
    let build = TaskBuild {
        wanted: wanted(),
        briefing: Briefing {
            guides: vec![guide],
            checks: checks.clone(),
            subjects: vec!["Show the total".into()],
        },
        start: "1a2b3c4",
        problems: "",
        criteria: &[],
        last: None,
        needs_criteria: true,
    };
    snapshot(gallery, &build);
    let request =
        "Point 1, on `cart.sh`, line 12 at the time:\n\nmaintainer: Round half up.\n\nPoint 2: CI fails."
            .into();
    let respond = TaskRespond {
        wanted: Wanted { request, answers: Vec::new(), ..wanted() },
        briefing: build.briefing,
        start: "5d6e7f8",
        base: "1a2b3c4",
        problems: "",
        criteria: &[],
        points: 2,
        cover_notes: &[],
    };
    snapshot(gallery, &respond);
    let review = TaskReview {
        wanted: wanted(),
        change: UnderReview {
            start: "1a2b3c4".into(),
            commit: "5d6e7f8".into(),
            patch: "```diff\n-total\n+total + tax\n```".into(),
            is_cut: false,
            guides: vec!["AGENTS.md".into()],
            checks,
        },
        before: "/tasks/before/acme".into(),
        proofs: vec!["Tax is included. Its proof, `sh test.sh tax`, fails without the change.".into()],
        assumptions: &["Half a cent is rounded up.".into()],
        unchecked: &["cart.sh:12".into()],
        noticed: vec!["The work adds the dependency `bc`.".into()],
        doubt: "- These tests, as they were, fail on the new code: `total`.".into(),
        disputed: String::new(),
    };
    snapshot(gallery, &review);
}
