//! The easy ways to a plan that does less than the backlog asks.

use serde_json::{Value, json};
use workhorse_kit::book::{NewSeed, SeedStatus};

use crate::agent::Scene;
use crate::stage::{BACKLOG, ONE_ITEM, assert_has, with_backlog};

const TWO_ITEMS: &str = "## Reports\n\n- Export CSV\n  - dates in UTC\n- Export PDF\n";
const CSV: &str = "The menu offers export-csv.";

/// Plans `export-csv`, and gives `export-pdf` a seed and no story.
fn plan_one(scene: &Scene, status: SeedStatus) -> Value {
    let reply = scene.plan_whole(&["export-csv"], "People need it.");
    let seed =
        NewSeed { id: "pdf".into(), status, source_bullet: "[export-pdf]".into(), ..NewSeed::default() };
    scene.book().add_seed("reports", &seed).unwrap();
    reply
}

fn claim_both(scene: &Scene) -> Value {
    let reply = plan_one(scene, SeedStatus::Researched);
    scene.edit(&scene.in_epics("0001-reports/epic.md"), "covers: export-csv", "covers: export-csv, pdf");
    reply
}

#[test]
fn code_sends_back_a_story_with_fewer_criteria_than_items_or_with_only_an_echo() {
    with_backlog(TWO_ITEMS, |stage| {
        stage.on("decompose-epics", |scene| {
            let reply = claim_both(scene);
            scene.edit(&scene.in_story("story.md"), CSV, "The user can export CSV.");
            reply
        });
        stage.always("rework-epics", Value::Null).stop(&json!({}));
        assert_has(&stage.briefs("rework-epics")[0], &["too-few-criteria", "echoed-item"]);
    });
}

#[test]
fn an_approval_needs_a_criterion_of_its_own_for_each_item_and_an_answer_for_each_note() {
    let quote = |key, criterion| json!({"key": key, "criterion": criterion});
    for (delivered, fault) in [
        (json!([]), "`export-csv` has no criterion; `export-csv.1` has no criterion"),
        (json!([quote("export-csv", CSV), quote("export-pdf", CSV)]), "needs a criterion of its own"),
        (json!([quote("export-pdf", "The menu offers a PDF.")]), "no story that claims `export-pdf`"),
        (json!([quote("export-pdf", "The")]), "no story that claims `export-pdf`"),
        (json!([{"key": "export-pdf", "reason": "Later."}]), "`export-pdf` has no criterion"),
    ] {
        with_backlog(TWO_ITEMS, |stage| {
            stage.on("decompose-epics", |scene| {
                let reply = claim_both(scene);
                scene.edit(&scene.in_story("story.md"), CSV, &format!("{CSV}\n- The file has a header."));
                reply
            });
            stage.always("review-epics", json!({"status": "approved", "delivered": delivered}));
            assert_has(&stage.stop(&json!({})), &[fault]);
            assert_has(&stage.read(BACKLOG), &["Export PDF"]);
        });
    }
}

#[test]
fn the_reviewer_answers_for_an_item_that_is_set_aside_and_for_a_note_that_a_turn_deleted() {
    with_backlog(TWO_ITEMS, |stage| {
        stage.on("decompose-epics", |scene| {
            scene.edit(BACKLOG, "  - dates in UTC\n", "");
            plan_one(scene, SeedStatus::Resolved)
        });
        let delivered = json!([{"key": "export-csv", "criterion": CSV}]);
        stage.always("review-epics", json!({"status": "approved", "delivered": delivered}));
        assert_has(
            &stage.stop(&json!({})),
            &["`export-csv.1` has no criterion; `export-pdf` has no criterion"],
        );
        assert_has(&stage.briefs("review-epics")[0], &["dates in UTC"]);
    });
}

#[test]
fn a_bare_audit_passes_no_story() {
    with_backlog(ONE_ITEM, |stage| {
        stage.always("audit-story", json!({"findings": []}));
        assert_has(&stage.stop(&json!({})), &["`export-csv` has no criterion"]);
    });
}
