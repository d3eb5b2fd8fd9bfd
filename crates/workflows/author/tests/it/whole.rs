//! A small backlog, planned in one turn.

use serde_json::json;

use crate::stage::{BACKLOG, TWO_EPICS, assert_has, with_backlog};

const ITEMS: [&str; 3] = ["export-csv", "export-pdf", "reset-password"];

#[test]
fn three_items_take_two_turns() {
    with_backlog(TWO_EPICS, |stage| {
        stage.on("decompose-epics", |scene| scene.plan_whole(&ITEMS, "People need it.")).plan();

        assert_eq!(stage.asked(), ["decompose-epics", "review-epics"]);
        assert_has(&stage.briefs("review-epics")[0], &[&stage.in_story("story.md")]);
        assert_has(&stage.briefs("decompose-epics")[0], &[&format!("(../../../../../{}/", stage.features)]);
        assert!(!stage.read(BACKLOG).contains("- ["));
        stage.assert_clean();
    });
}

#[test]
fn code_sends_back_an_open_decision_and_a_forgotten_item_before_the_review() {
    with_backlog("## Reports\n\n- Export CSV\n- Export PDF\n", |stage| {
        stage.on("decompose-epics", |scene| scene.plan_whole(&ITEMS[..1], "The format is TBD."));
        stage.on("rework-epics", |scene| scene.plan_whole(&ITEMS, "People need it.")).plan();

        assert_eq!(stage.asked(), ["decompose-epics", "rework-epics", "review-epics"]);
        assert_has(&stage.briefs("rework-epics")[0], &["leaves a decision open", "[export-pdf] Export PDF"]);
    });
}

#[test]
fn a_long_backlog_and_full_rigor_go_stage_by_stage() {
    let long = "## Reports\n\n- One\n- Two\n- Three\n- Four\n- Five\n- Six\n";
    for (backlog, params) in [(long, json!({})), (TWO_EPICS, json!({"rigor": "full"}))] {
        with_backlog(backlog, |stage| {
            stage.finish(&params);
            assert_has(&stage.briefs("decompose-epics")[0], &["Leave `## Seeds` and `## Stories` empty"]);
        });
    }
}
