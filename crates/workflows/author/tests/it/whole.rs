//! A small backlog, planned in one turn.

use serde_json::json;
use workhorse_kit::book::{NewSeed, SeedStatus};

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

#[test]
fn an_item_that_a_turn_ticks_or_deletes_must_still_be_planned() {
    for edited in ["- [x] [export-pdf] Export PDF\n", ""] {
        with_backlog("## Reports\n\n- Export CSV\n- Export PDF\n", |stage| {
            stage.on("decompose-epics", move |scene| {
                scene.edit(BACKLOG, "- [export-pdf] Export PDF\n", edited);
                scene.plan_whole(&ITEMS[..1], "People need it.")
            });
            stage.on("rework-epics", |scene| {
                scene.plan_item("reports", "export-pdf", "Export PDF", "People need it.")
            });
            stage.plan();

            assert_has(&stage.briefs("rework-epics")[0], &["[export-pdf] Export PDF", "unplanned-item"]);
            assert!(stage.story("export-pdf").is_authored());
        });
    }
}

#[test]
fn an_item_with_no_story_stays_in_the_backlog_and_the_reviewer_sees_every_claim() {
    for status in [SeedStatus::Dropped, SeedStatus::Resolved, SeedStatus::Deferred] {
        with_backlog("## Reports\n\n- Export CSV\n- Export PDF\n- Fax\n", |stage| {
            stage.on("decompose-epics", move |scene| {
                let reply = scene.plan_whole(&ITEMS[..1], "People need it.");
                for (id, status) in [("export-pdf", SeedStatus::Researched), ("fax", status)] {
                    let source_bullet = format!("[{id}]");
                    let seed = NewSeed { id: id.into(), status, source_bullet, ..NewSeed::default() };
                    scene.book().add_seed("reports", &seed).unwrap();
                }
                let epic = scene.in_epics("0001-reports/epic.md");
                scene.edit(&epic, "covers: export-csv", "covers: export-csv, export-pdf");
                scene.edit(
                    &scene.in_story("story.md"),
                    "- The menu",
                    "- The menu offers export-pdf.\n- The menu",
                );
                reply
            });
            let result = stage.plan();

            let why = format!("no story, since its seed in `0001-reports` is {}", status.as_str());
            assert_eq!(stage.sh("git show HEAD:docs/backlog.md"), "## Reports\n\n- [fax] Fax");
            assert_eq!(result["plan"]["set_aside"], json!({"[fax] Fax": why}));
            let claims = "story.md`\n  - [export-csv] Export CSV\n  - [export-pdf]\n";
            assert_has(&stage.briefs("review-epics")[0], &[claims, &format!("- [fax] Fax ({why})")]);
        });
    }
}
