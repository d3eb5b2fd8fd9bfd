//! Runs that release 0.1.0 was killed in resume with today's commands, and pay for no finished turn again.
//!
//! The turn that the kill cut short comes first in each list.

use workhorse_tests::stored::Stored;
use workhorse_tests::{Outcome, json};

const STORY_FILE: &str = "docs/epics/0001-counting/stories/count-words/story.md";

/// The turns of a story that needs no repair. A new step goes in its place here.
const STORY: &[&str] = &[
    "plan-story",
    "check-code-reuse",
    "implement-plan",
    "code-review",
    "code-reuse",
    "review-implementation",
    "document-story",
    "review-story-documentation",
    "plan-qa",
    "review-qa-plan",
    "qa-story",
    "audit-qa",
];

/// The turns of a backlog fix.
const FIX: &[&str] =
    &["plan-story", "implement-plan", "qa-fix-item", "document-story", "review-story-documentation"];

/// The turns from `first` on.
fn from(first: &str, turns: &[&'static str]) -> Vec<&'static str> {
    turns.iter().copied().skip_while(|turn| *turn != first).collect()
}

fn stored(case: &str) -> Stored {
    Stored::unpack("0.1.0", case)
}

#[track_caller]
fn finishes(run: &Stored, paying: &[&str]) -> Outcome {
    let outcome = run.command().run();
    outcome.success();
    assert_eq!(run.paid(), paying, "{outcome}");
    outcome
}

#[track_caller]
fn story_passes(run: &Stored, paying: &[&str]) {
    finishes(run, paying).stdout_has("`count-words` passed QA");
    let repo = run.sandbox.repo();
    assert_eq!(repo.subjects_since("main")[0], "feat(tally): count words");
    assert!(repo.read(STORY_FILE).contains("status: QA passed"));
    assert_eq!(repo.status(), [""; 0]);
    run.sandbox.sh("sh test.sh").run().success().stdout_has("ok: words is 3");
}

#[track_caller]
fn item_is_fixed(run: &Stored, paying: &[&str]) {
    finishes(run, paying).stdout_has("`usage-code` is fixed");
    let repo = run.sandbox.repo();
    assert!(!repo.read("docs/backlog.md").contains("usage-code"));
    assert_eq!(repo.status(), [""; 0]);
    run.sandbox.sh("sh tally.sh").run().exits(64);
}

#[test]
fn coder_in_dev() {
    story_passes(&stored("coder-dev"), &from("implement-plan", STORY));
}

#[test]
fn coder_in_a_lint_repair() {
    story_passes(&stored("coder-lint-repair"), &[vec!["fix-lint"], from("code-review", STORY)].concat());
}

#[test]
fn coder_in_its_last_lint_repair_gets_no_more() {
    let mut run = stored("coder-lint-repair");
    let in_vain = run.script.without("fix-lint");
    run.script = in_vain.step("fix-lint", "echo if >> tally.sh", json!({"status": "fixed"}));

    // The script has no answer for the resolver, which stops the run there.
    run.command().run().exits(1).stderr_has("no steps for the prompt `resolve-operator`");

    assert_eq!(run.paid(), ["fix-lint", "resolve-operator"]);
}

#[test]
fn coder_at_a_question() {
    let run = stored("coder-question");
    let (repo, file) = (run.sandbox.repo(), "docs/epics/0001-counting/stories/count-words/context.md");
    repo.write(file, repo.read(file).replacen("AWAITING_OPERATOR", "ANSWERED", 1) + "\nIt is not.\n");

    story_passes(&run, &[vec!["refine-plan"], from("check-code-reuse", STORY)].concat());

    assert!(repo.run_dir().turns()[0].prompt().contains("It is not."));
}

#[test]
fn coder_in_review() {
    story_passes(&stored("coder-review"), &from("review-implementation", STORY));
}

#[test]
fn coder_in_docs() {
    story_passes(&stored("coder-docs"), &from("review-story-documentation", STORY));
}

#[test]
fn coder_in_qa() {
    story_passes(&stored("coder-qa"), &from("qa-story", STORY));
}

#[test]
fn coder_between_pass_and_commit() {
    story_passes(&stored("coder-commit"), &[]);
}

#[test]
fn coder_in_the_check_of_a_fix() {
    item_is_fixed(&stored("coder-fix-check"), &from("qa-fix-item", FIX));
}

#[test]
fn coder_in_the_docs_of_a_fix() {
    item_is_fixed(&stored("coder-fix-docs"), &from("document-story", FIX));
}

#[test]
fn coder_in_two_lanes() {
    both_lanes_pass(&stored("coder-lanes"));
}

#[test]
fn a_lane_keeps_its_story_when_a_node_before_it_has_other_arguments() {
    let run = stored("coder-lanes");
    change_arguments_of(&run, "find_story");
    both_lanes_pass(&run);
}

#[test]
fn a_deleted_criterion_is_put_back_when_the_guards_node_has_other_arguments() {
    let run = stored("coder-dev");
    let (repo, criterion) = (run.sandbox.repo(), "- An empty file has `0` words.\n");
    assert!(repo.read(STORY_FILE).contains(criterion));
    repo.write(STORY_FILE, repo.read(STORY_FILE).replace(criterion, ""));
    change_arguments_of(&run, "read_story");

    story_passes(&run, &from("implement-plan", STORY));

    assert!(repo.read(STORY_FILE).contains(criterion));
}

/// Gives each stored call of a node another digest, as a new field in one of its arguments would.
fn change_arguments_of(run: &Stored, node: &str) {
    let (repo, call) = (run.sandbox.repo(), format!(r#""name":"{node}","digest":""#));
    let journal = repo.run_dir().root().join("journal/00000001.jsonl");
    assert!(repo.read(&journal).contains(&call));
    repo.write(&journal, repo.read(&journal).replace(&call, &format!("{call}0")));
}

#[track_caller]
fn both_lanes_pass(run: &Stored) {
    run.command().run().success().stdout_has("Stories passed: 2");

    let (mut paid, mut expected) = (run.paid(), from("review-implementation", STORY).repeat(2));
    // This repository keeps no feature book.
    expected.retain(|turn| !turn.contains("document"));
    paid.sort();
    expected.sort_unstable();
    assert_eq!(paid, expected);
    assert_eq!(run.sandbox.repo().git(["show", "feat/cart:notes/a.md", "feat/cart:notes/b.md"]), "a\nb");
    assert!(!run.sandbox.path("acme.lanes").exists());
}

#[test]
fn coder_in_a_join() {
    let run = stored("coder-join");

    finishes(&run, &["repair-join"]).stdout_has("Stories passed: 2");

    assert_eq!(run.sandbox.repo().git(["show", "feat/cart:notes/shared.md"]), "a\nb");
    assert!(!run.sandbox.path("acme.lanes").exists());
}

#[test]
fn coder_waiting_for_ci() {
    let run = stored("coder-ci");

    finishes(&run, &[]).stdout_has("acme: merged");

    assert_eq!(run.hosted().pulls().len(), 1);
    assert_eq!(run.hosted().git(&["show", "main:notes/a.md"]), "a");
}

#[test]
fn author() {
    let run = stored("author");

    let (story, epic) = (["write-story", "audit-story"], ["write-epic", "split-stories", "review-coverage"]);
    finishes(&run, &[&story[..], &epic, &story].concat());

    let story = run.sandbox.repo().read("docs/epics/0002-pipes/stories/read-stdin/story.md");
    assert!(story.contains("standard input is not read"), "{story}");
    assert_eq!(run.sandbox.repo().status(), [""; 0]);
}

#[test]
fn okf_builder() {
    let run = stored("okf-builder");

    finishes(&run, &["investigate", "investigate", "check-explanations"]);

    assert!(run.sandbox.repo().has("docs/features/pantry/flows/restock.md"));
    run.sandbox.command("workhorse-okf-builder").args(["ostler", "doctor"]).run().success();
}

#[test]
fn research() {
    let run = stored("research");

    // The experiment that was built only prints its numbers, so it takes a rework.
    finishes(&run, &["restate-marks", "rework-experiment", "gate-check", "lead-goal-review"]);

    assert!(run.sandbox.repo().read("research/two-choices/PROGRESS.md").contains("GOAL_REACHED"));
}

#[test]
fn hello_world() {
    finishes(&stored("hello-world"), &["greet"]).stdout_has("Hello, Ada");
}
