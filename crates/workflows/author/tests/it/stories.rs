//! Writing, checking and auditing one story.

use serde_json::{Value, json};

use crate::agent::{Scene, answers, says};
use crate::stage::{BACKLOG, ONE_ITEM, Stage, TWO_EPICS, assert_has, with_backlog};

fn defect(issue: &str) -> Value {
    json!({"findings": [{"id": "A1", "kind": "journey", "target": "Context", "issue": issue, "repair": "Add it."}]})
}

fn add_page(stage: &Stage) {
    let page = "---\ntype: concept\nslug: report\ntitle: Report\n---\n# Report\n\n## Columns\n\nSome.\n";
    stage.write(&format!("{}/web/report.md", stage.features), page).commit();
}

/// A split that leaves every story to the designer.
fn with_screens(scene: &Scene) -> Value {
    scene.usual();
    says("complete", "")
}

#[test]
fn a_story_that_keeps_blocking_is_parked_and_the_rest_go_on() {
    let five =
        "## Reports\n\n- Export CSV\n- Two\n- Three\n- Four\n- Five\n\n## Accounts\n\n- Reset password\n";
    with_backlog(five, |stage| {
        let gate = stage.in_story("context.md");
        stage.on("write-story", |scene| match scene.subject() {
            "export-csv" => says("blocked", "Which columns?"),
            _ => scene.usual(),
        });
        stage.always("resolve-operator", answers("All of them."));
        assert_has(&stage.wait_in(&json!({}), &gate), &["Block 3", "Which columns?"]);
        assert_eq!(stage.count("audit-story"), 5);
        assert_has(&stage.read(BACKLOG), &["[export-csv]", "[five]"]);

        stage.answer(&gate, "Only the total.");
        assert_has(&stage.wait_in(&json!({}), &gate), &["Block 4"]);
        stage.as_usual("write-story").answer(&gate, "Really.");
        stage.plan();
        assert_eq!(["resolve-operator", "write-epic", "audit-story"].map(|it| stage.count(it)), [2, 2, 6]);
        assert!(stage.book().backlog().unwrap().is_empty());
        stage.assert_clean();
    });
}

#[test]
fn a_parked_story_that_is_answered_goes_before_one_that_is_not() {
    with_backlog(TWO_EPICS, |stage| {
        stage.on("write-story", |scene| {
            if scene.earlier == 2 {
                scene.answer(&scene.in_epics("0001-reports/stories/export-pdf/context.md"), "A4.");
            }
            if scene.earlier < 2 { says("blocked", "Which?") } else { scene.usual() }
        });
        stage.wait_in(&json!({}), &stage.in_story("context.md"));
        assert!(stage.story("export-pdf").is_authored());
    });
}

#[test]
fn a_blocked_rework_goes_to_the_operator_with_no_audit() {
    with_backlog(ONE_ITEM, |stage| {
        stage
            .always("write-story", says("written", ""))
            .always("rework-story", says("blocked", "Is it in scope?"));
        assert_has(&stage.wait_in(&json!({}), &stage.in_story("context.md")), &["Is it in scope?"]);
        assert_has(&stage.briefs("rework-story")[0], &["`Context` is missing or empty"]);
        assert_eq!([stage.count("rework-story"), stage.count("audit-story")], [1, 0]);
    });
}

#[test]
fn a_second_failed_audit_goes_to_the_operator_and_the_ledger_keeps_counting() {
    with_backlog(ONE_ITEM, |stage| {
        let gate = stage.in_story("context.md");
        stage.on("audit-story", |it| {
            if it.earlier < 3 { defect(&format!("Gap {}.", it.earlier)) } else { it.usual() }
        });
        stage.first("rework-story", |_| Value::Null).stop(&json!({}));
        assert_has(&stage.wait_in(&json!({}), &gate), &["Gap 1."]);
        assert_has(&stage.briefs("audit-story")[1], &["Gap 0."]);

        stage.answer(&gate, "Cover it.");
        stage.plan();
        assert!(!stage.briefs("audit-story")[2].contains("Gap"));
        let failed = |gap| format!("Failed:\n- A1 (journey), at Context: Gap {gap}. Repair: Add it.\n");
        let ledger =
            format!("# Attempts ledger\n\n## Attempt 0\n\n{}\n## Attempt 1\n\n{}", failed(0), failed(2));
        assert_eq!(stage.read(&stage.in_story("attempts.md")), ledger);
        assert_has(&stage.briefs("rework-story")[2], &[&ledger]);
        assert_eq!(stage.read(&stage.in_story("audit.md")).matches("## Independent Story Audit").count(), 4);
    });
}

#[test]
fn open_decisions_fail_with_their_lines() {
    with_backlog(ONE_ITEM, |stage| {
        stage.on("write-story", |it| {
            it.tell("TODO: pick one\nAdd a todo to `epics-todo.json`.\nWe decide whether.\n### TBD")
        });
        stage.plan();
        let attempts = stage.read(&stage.in_story("attempts.md"));
        assert_has(&attempts, &["story.md:11`: \"TODO\"", "story.md:13`: \"decide whether\""]);
        assert_eq!(attempts.matches("open-decision").count(), 2);
    });
}

#[test]
fn a_writer_cannot_mark_its_story_done() {
    with_backlog(ONE_ITEM, |stage| {
        stage.on("write-story", |scene| {
            scene.book().set_status(&scene.story("export-csv"), "Done").unwrap();
            scene.usual()
        });
        assert_has(&stage.wait_in(&json!({}), &stage.in_story("context.md")), &["marked-done"]);
    });
}

#[test]
fn with_a_book_a_story_must_cite_what_exists() {
    with_backlog(ONE_ITEM, |stage| {
        add_page(stage);
        stage.on("rework-story", |scene| {
            let anchor = ["colums", "columns"][scene.earlier];
            let example = scene.task.brief.split("`[title](").nth(1).unwrap();
            scene.tell(&format!(
                "See [it]({}web/report.md#{anchor}).",
                example.split("page.md").next().unwrap()
            ))
        });
        stage.plan();
        let briefs = stage.briefs("rework-story");
        assert_has(&briefs[0], &["(ungrounded)"]);
        assert_has(&briefs[1], &["no heading with the anchor `colums`"]);
        assert_eq!(briefs.len(), 2);
    });
}

#[test]
fn a_new_screen_may_cite_only_its_mockup() {
    with_backlog(ONE_ITEM, |stage| {
        add_page(stage);
        stage.on("split-stories", with_screens).on("design-mockup", |scene| {
            scene.write("docs/design/local/export.html", "<p>Export</p>");
            json!({"status": "created", "surface": "export", "mockup": "./docs/design/local/export.html"})
        });
        stage.on("write-story", |scene| {
            let link = scene.task.brief.split("[its mockup]").nth(1).unwrap().split(':').next().unwrap();
            scene.tell(&format!("See [the mockup]{link}."))
        });
        stage.plan();
        assert_eq!(stage.count("rework-story"), 0);
        stage.assert_clean();
    });
}

#[test]
fn a_mockup_that_failed_or_is_no_file_holds_nothing_up() {
    with_backlog(TWO_EPICS, |stage| {
        stage.first("split-stories", with_screens).on("design-mockup", |scene| match scene.earlier {
            0 => says("failed", ""),
            _ => json!({"status": "created", "mockup": "nowhere.html"}),
        });
        stage.plan();
        assert_eq!([stage.count("design-mockup"), stage.count("audit-story")], [2, 3]);
        assert!(stage.briefs("write-story").iter().all(|brief| !brief.contains("mockup")));
    });
}

#[test]
fn a_feedback_note_buys_one_rework_and_a_fresh_audit() {
    with_backlog(ONE_ITEM, |stage| {
        stage.on("audit-story", |scene| {
            if scene.earlier == 0 {
                scene.write(&scene.in_story("feedback.md"), "Use semicolons.\n");
            }
            if scene.earlier % 2 == 0 { defect("A gap.") } else { scene.usual() }
        });
        stage.plan();
        let notes: Vec<_> =
            stage.briefs("rework-story").iter().map(|it| it.contains("Use semicolons.")).collect();
        assert_eq!(notes, [false, true, false]);
        assert!(!stage.briefs("audit-story")[2].contains("A gap."));
        assert_has(&stage.read(&stage.in_story("feedback.md")), &["STATUS: CONSUMED"]);
    });
}
