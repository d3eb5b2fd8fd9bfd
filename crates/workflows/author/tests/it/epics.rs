//! From the backlog to epics, and from an epic to its list of stories.

use serde_json::{Value, json};

use crate::agent::{answers, says};
use crate::stage::{BACKLOG, ONE_ITEM, TWO_EPICS, assert_has, with_backlog};

const GATE: &str = "_author-context.md";
const EPIC_GATE: &str = "0001-reports/context.md";

#[test]
fn a_backlog_becomes_a_committed_plan_and_prompts_name_the_real_paths() {
    with_backlog(TWO_EPICS, |stage| {
        let result = stage.plan();
        let (epic, story) =
            (["write-epic", "split-stories", "review-coverage"], ["write-story", "audit-story"]);
        assert_eq!(
            stage.asked(),
            [&["decompose-epics", "review-epics"][..], &epic, &story, &story, &epic, &story].concat()
        );
        assert_eq!(result["plan"]["epics"], json!([["0001-reports", 2], ["0002-accounts", 1]]));
        assert_eq!(result["pr_skip_reason"], "the repository has no `origin`");
        assert_eq!(stage.sh("git branch --show-current"), "author/test");
        assert_eq!(stage.subject(), "author: epic backlog authoring");
        assert!(stage.book().backlog().unwrap().is_empty());
        stage.assert_clean();

        for brief in stage.briefs("") {
            assert_has(&brief, &[stage.epics]);
            assert!(!brief.replace("```", "").contains("``"), "a blank in:\n{brief}");
            assert!(stage.epics == "docs/epics" || !brief.contains("docs/epics"), "{brief}");
        }
        assert_has(&stage.briefs("decompose-epics")[0], &[BACKLOG]);
        assert_has(&stage.briefs("write-story")[0], &[&stage.in_story("story.md"), stage.features]);
    });
}

#[test]
fn an_epic_of_scaffolds_is_picked_up_and_a_written_one_is_left_alone() {
    with_backlog(TWO_EPICS, |stage| {
        stage.on("write-story", |scene| if scene.earlier == 2 { Value::Null } else { scene.usual() });
        stage.stop(&json!({}));
        stage.sh("rm -r .agents/runs");
        stage.plan();
        assert_eq!([stage.count("write-epic"), stage.count("audit-story")], [3, 3]);
        stage.assert_clean();
    });
}

#[test]
fn a_bad_reply_never_advances_a_stage() {
    let bad = [
        ("review-epics", json!("")),
        ("review-epics", json!({"status": "needs_rework"})),
        ("review-coverage", json!({"notes": "fine"})),
        ("split-stories", says("standoff", "Nobody asked me.")),
        ("audit-story", json!({"notes": "fine"})),
        (
            "audit-story",
            json!({"findings": [{"id": "A", "kind": "journey", "target": "", "issue": "", "repair": ""}]}),
        ),
    ];
    with_backlog(ONE_ITEM, |stage| {
        for (prompt, reply) in &bad {
            stage.always(prompt, reply.clone()).stop(&json!({}));
            assert_eq!(stage.asked().last().unwrap(), prompt);
            stage.as_usual(prompt).sh("rm -r .agents/runs; git checkout -q .; git clean -qfd");
        }
        stage.always("decompose-epics", says("blocked", "Which?")).always("resolve-operator", json!({}));
        stage.stop(&json!({}));
        assert_eq!(stage.asked().last().unwrap(), "resolve-operator");
    });
}

#[test]
fn an_empty_queue_or_a_seedless_epic_is_sent_back_whatever_the_agent_claims() {
    with_backlog(ONE_ITEM, |stage| {
        stage
            .always("decompose-epics", says("complete", ""))
            .first("write-epic", |_| says("complete", ""))
            .plan();
        assert_eq!(
            stage.asked()[..5],
            ["decompose-epics", "rework-epics", "review-epics", "write-epic", "write-epic"]
        );
        assert_has(&stage.briefs("rework-epics")[0], &["empty-queue"]);
        assert_has(&stage.briefs("write-epic")[1], &["no-seeds"]);
    });
}

#[test]
fn with_a_human_operator_a_block_is_asked_once_and_its_history_kept() {
    with_backlog(ONE_ITEM, |stage| {
        let (human, gate) = (json!({"operator_mode": "human"}), stage.in_epics(GATE));
        stage.on("decompose-epics", |scene| says("blocked", &format!("Question {}?", scene.earlier)));
        let asked = stage.wait_in(&human, &gate);
        assert_eq!(stage.wait_in(&human, &gate), asked);
        assert_eq!(stage.asked(), ["decompose-epics"]);

        stage.answer(&gate, "The first.");
        assert_has(&stage.wait_in(&human, &gate), &["Question 0?", "The first.", "Question 1?"]);
        stage.as_usual("decompose-epics").answer(&gate, "The second.");
        stage.finish(&human);
        assert_has(&stage.briefs("decompose-epics")[2], &[&gate]);
        assert_eq!(stage.count("resolve-operator"), 0);
    });
}

#[test]
fn a_reviewer_that_never_approves_costs_a_bounded_number_of_turns() {
    for (review, status, repair, repairs, gate) in [
        ("review-epics", "needs_rework", "rework-epics", 9, GATE),
        ("review-coverage", "gaps", "split-stories", 12, EPIC_GATE),
    ] {
        with_backlog(ONE_ITEM, |stage| {
            stage.always(review, says(status, "Not good.")).always("resolve-operator", answers("Go on."));
            assert_has(&stage.wait_in(&json!({}), &stage.in_epics(gate)), &["Block 3", "Not good."]);
            assert_eq!(
                [review, repair, "resolve-operator"].map(|prompt| stage.count(prompt)),
                [12, repairs, 2]
            );
        });
    }
}

#[test]
fn a_standoff_shows_both_positions_and_leaves_no_notes_for_the_next_epic() {
    with_backlog(TWO_EPICS, |stage| {
        stage.first("review-coverage", |_| says("gaps", "Printing is missing."));
        stage.on("split-stories", |scene| {
            if scene.earlier == 1 { says("standoff", "Out of scope.") } else { scene.usual() }
        });
        let gate = stage.in_epics(EPIC_GATE);
        assert_has(
            &stage.wait_in(&json!({}), &gate),
            &["`coverage` stage", "Printing is missing.", "Out of scope."],
        );
        stage.answer(&gate, "No printing.");
        stage.plan();
        let last = stage.briefs("split-stories").pop().unwrap();
        assert!(last.contains("0002-accounts") && !last.contains("Printing"), "{last}");
    });
}

#[test]
fn a_cycle_is_named_before_any_review() {
    with_backlog(TWO_EPICS, |stage| {
        stage.on("split-stories", |scene| {
            let (reply, epic) = (scene.usual(), scene.in_epics("0001-reports/epic.md"));
            if scene.earlier == 0 {
                scene.edit(&epic, "depends on: (none)", "depends on: export-pdf");
                scene.edit(&epic, "depends on: (none)", "depends on: export-csv");
            } else if scene.earlier == 1 {
                scene.edit(&epic, "depends on: export-csv", "depends on: (none)");
            }
            reply
        });
        stage.plan();
        assert_has(&stage.briefs("split-stories")[1], &["`export-csv, export-pdf`", "dependency-cycle"]);
        assert_eq!(stage.count("review-coverage"), 2);
        assert_has(&stage.briefs("write-story")[0], &["`export-pdf`"]);
    });
}

#[test]
fn a_slug_that_another_epic_has_is_sent_back() {
    with_backlog(TWO_EPICS, |stage| {
        stage.on("split-stories", |scene| {
            if scene.earlier > 0 {
                scene.add_story("accounts", "export-csv", "reset-password");
            }
            scene.usual()
        });
        assert_has(
            &stage.wait_in(&json!({}), &stage.in_epics("0002-accounts/context.md")),
            &["duplicate-story"],
        );
    });
}
