//! The last checks, and the commit.

use serde_json::json;

use crate::agent::answers;
use crate::stage::{BACKLOG, ONE_ITEM, Stage, TWO_EPICS, assert_has, with_backlog};

const GATE: &str = "_author-context.md";

/// Commits a first plan, and gives the backlog more to plan.
fn plan_earlier(stage: &Stage) {
    stage.plan();
    stage.write(BACKLOG, "## Search\n\n- Find orders\n");
}

#[test]
fn a_removal_blocks_until_an_answer_accepts_it() {
    with_backlog(TWO_EPICS, |stage| {
        plan_earlier(stage);
        stage.book().delete_story("export-pdf").unwrap();
        stage.book().remove_seed("reports", "export-pdf").unwrap();
        stage.book().delete_epic("accounts").unwrap();
        let (human, gate) = (json!({"operator_mode": "human"}), stage.in_epics(GATE));
        let keys = ["dropped-seed:0001-reports/export-pdf", "dropped-story:0001-reports/export-pdf"];
        assert_has(&stage.wait_in(&human, &gate), &[keys[0], keys[1], "dropped-epic:0002-accounts"]);

        stage.answer(&gate, "Fine.");
        assert_has(&stage.wait_in(&human, &gate), &["Block 2"]);
        stage.answer(
            &gate,
            &format!("- accept: {} not wanted\n* **Accept:** `{}` nor this", keys[0], keys[1]),
        );
        let text = stage.wait_in(&human, &gate);
        assert!(!text.split("Block 3").last().unwrap().contains("export-pdf"), "{text}");
        stage.answer(&gate, "- accept: dropped-epic:0002-accounts gone for good");
        stage.finish(&human);
        stage.assert_clean();
    });
}

#[test]
fn a_resolver_may_accept_a_removal_but_a_proposal_that_was_turned_down_does_not_count() {
    with_backlog(TWO_EPICS, |stage| {
        plan_earlier(stage);
        stage.book().delete_epic("accounts").unwrap();
        let line = "- accept: dropped-epic:0002-accounts merged into search";
        stage.on("resolve-operator", move |scene| match scene.earlier {
            0 => json!({"decision": "answered", "answer": line}),
            _ => answers(line),
        });
        stage.wait_in(&json!({}), &stage.in_epics(GATE));
        stage.answer(&stage.in_epics(GATE), "Look again.");
        stage.plan();
        assert_eq!(stage.count("resolve-operator"), 2);
    });
}

#[test]
fn a_broken_reference_is_fixed_and_the_books_own_errors_block_nothing() {
    with_backlog(ONE_ITEM, |stage| {
        plan_earlier(stage);
        stage.edit(&stage.in_epics("0001-reports/epic.md"), "depends on: (none)", "depends on: gone");
        stage.write(&format!("{}/bad.md", stage.features), "---\ntype: nonsense\n---\n");
        let key = "dangling-dependency:0001-reports/gone";
        stage.always("resolve-integrity", answers(&format!("- accept: {key} harmless")));
        assert_has(&stage.stop(&json!({})), &["only a person may accept"]);

        stage.on("resolve-integrity", |scene| {
            scene.edit(&scene.in_epics("0001-reports/epic.md"), "depends on: gone", "depends on: (none)");
            answers("Relinked.")
        });
        stage.plan();
        assert_has(&stage.briefs("resolve-integrity")[1], &[key]);
    });
}

#[test]
fn a_scaffold_left_at_the_close_is_committed_as_incomplete() {
    with_backlog(ONE_ITEM, |stage| {
        plan_earlier(stage);
        stage.edit(&stage.in_epics("0001-reports/epic.md"), "depends on: (none)", "depends on: late");
        stage.first("resolve-integrity", |scene| {
            scene.add_story("reports", "late", "export-csv");
            answers("Added it.")
        });
        stage.wait_in(&json!({}), &stage.in_epics(GATE));
        stage.answer(&stage.in_epics(GATE), "- accept: unwritten-story:0001-reports/late later");
        assert_has(&stage.fail(&json!({})), &["late/story.md", "Context, Acceptance Criteria"]);
        assert_eq!(stage.subject(), "author: INCOMPLETE — unwritten stories, do not merge");
    });
}

#[test]
fn other_peoples_edits_stay_out_of_the_commit() {
    with_backlog(ONE_ITEM, |stage| {
        stage.write("src/a.txt", "a").write("docs/guide.md", "a").commit();
        stage
            .write("src/a.txt", "b")
            .write("docs/guide.md", "b")
            .write("src/new.txt", "c")
            .sh("git add src/a.txt");
        stage.plan();
        assert_eq!(stage.sh("git status --porcelain"), " M docs/guide.md\nM  src/a.txt\n?? src/new.txt");
        assert_has(
            &stage.sh("git show --name-only HEAD"),
            &[".agents/ids.json", BACKLOG, &stage.in_story("story.md")],
        );
    });
}
