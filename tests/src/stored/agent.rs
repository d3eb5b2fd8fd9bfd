//! All that the agent answers in the stored runs, before the kill and after it.
//!
//! Each script is a demo's, so a new prompt that the demo answers needs nothing here.

use serde_json::json;

use crate::Script;

/// The demo's story.
pub(super) fn story() -> Script {
    Script::of_demo("coder")
}

/// The planner has a question.
pub(super) fn question() -> Script {
    let plan = "mkdir -p docs/specs/count-words; echo '# Plan' > docs/specs/count-words/plan.md";
    story()
        .without("plan-story")
        .reply("plan-story", json!({"status": "blocked", "summary": "Is a hyphen a word break?"}))
        .step("refine-plan", plan, json!({"status": "done"}))
}

/// The work fails the lint command, and only the second repair fixes that.
pub(super) fn lint() -> Script {
    let fix = "grep -vx if tally.sh > ~/../fixed; cp ~/../fixed tally.sh";
    story().also("implement-plan", "echo if >> tally.sh").reply("fix-lint", json!({"status": "fixed"})).step(
        "fix-lint",
        fix,
        json!({"status": "fixed"}),
    )
}

/// The backlog item `usage-code`.
pub(super) fn fix() -> Script {
    let plan = "mkdir -p docs/specs/usage-code; echo '# Plan' > docs/specs/usage-code/plan.md";
    let work = "git show HEAD:tally.sh | sed 's/exit 2/exit 64/' > tally.sh";
    story()
        .without("plan-story")
        .step("plan-story", plan, json!({"status": "done"}))
        .without("implement-plan")
        .step("implement-plan", work, json!({"status": "done"}))
        .reply("qa-fix-item", json!({"status": "passed"}))
        .without("document-story")
        .reply("document-story", json!({"status": "not_required", "notes": "No page gives the exit code."}))
}

/// Any story of the demo's queue.
pub(super) fn queue() -> Script {
    Script::of_demo("coder-queue")
}

/// The stories `a` and `b` write the same file.
pub(super) fn conflict() -> Script {
    queue().also("implement-plan", r#"echo "$story" > notes/shared.md"#).step(
        "repair-join",
        r"printf 'a\nb\n' > notes/shared.md",
        json!({"status": "fixed"}),
    )
}
