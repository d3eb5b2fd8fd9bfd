//! Receipts: what they say, and what voids a pass.

use serde_json::{Value, json};
use workhorse_engine::{Invocation, Paths, Printed};

use crate::stage::{SPEC, STORY, Stage, step};

const RECEIPT: &str = "docs/specs/count-words/qa-receipt.json";
const PLAN: &str = "docs/specs/count-words/qa-plan.yml";

fn committed_receipt(stage: &Stage) -> Value {
    serde_json::from_str(&stage.sh(&format!("git show HEAD:{RECEIPT}"))).expect("a receipt")
}

fn verify(stage: &Stage, args: &str) -> (Printed, Value) {
    let registry = workhorse_workflow_coder::registry();
    let command = registry.commands().iter().find(|it| it.name == "verify").expect("the command");
    let args = ["verify", "--json"].into_iter().chain(args.split_whitespace());
    let call = Invocation::new(args, stage.root(), Paths::of_repo(stage.root()));
    let printed = (command.run)(&call).expect("results");
    let row = serde_json::from_str::<Value>(&printed.text).expect("JSON")["stories"][0].take();
    if let Some(evidence) = row["evidence"].as_str() {
        fs_err::remove_dir_all(evidence).expect("the evidence is kept");
    }
    (printed, row)
}

fn hook(stage: &Stage, shell: &str) {
    stage.write(".git/hooks/pre-commit", &format!("#!/bin/sh\n{shell}\n"));
    stage.sh("chmod +x .git/hooks/pre-commit");
}

#[test]
fn the_demo_commits_the_stored_receipt() {
    let stage = Stage::new();
    stage.finish("default");
    let mut stored: Value = serde_json::from_str(include_str!("../fixtures/receipt-v1-tried.json")).unwrap();
    let written = committed_receipt(&stage);
    // These follow the sample's bytes.
    stored["code"]["digest"] = written["code"]["digest"].clone();
    stored["plan"]["qa-plan.yml"] = written["plan"]["qa-plan.yml"].clone();
    assert_eq!(written, stored);
}

#[test]
fn a_receipt_of_the_first_release_still_verifies() {
    let stage = Stage::new();
    stage.finish("default");
    let mut stored: Value = serde_json::from_str(include_str!("../fixtures/receipt-v1.json")).unwrap();
    stored["plan"] = committed_receipt(&stage)["plan"].take();
    stage.write(RECEIPT, &stored.to_string());
    assert_eq!(verify(&stage, "").1["status"], "passed");
}

#[test]
fn a_plan_whose_line_ends_git_changed_still_verifies() {
    let stage = Stage::new();
    stage.finish("default");
    stage.write(PLAN, &stage.read(PLAN).replace('\n', "\r\n"));
    assert_eq!(verify(&stage, "").1["status"], "passed");
}

#[test]
fn verify_passes_nothing_that_is_not_what_passed() {
    let stage = Stage::new();
    stage.finish("default");
    let edit = |file: &str, how: &str| format!("sed '{how}' {file} > ../new; mv ../new {file}");
    let cases = [
        (edit(PLAN, r"s/\[3\]/[/"), "`qa-plan.yml` has changed"),
        (format!("rm {PLAN}"), "`qa-plan.yml` is not in the spec folder"),
        (format!("rm {RECEIPT}"), "has no `qa-receipt.json`"),
        (format!("rm {PLAN} {RECEIPT}"), "has no `qa-receipt.json`"),
        (format!("echo '{{' > {RECEIPT}"), "is malformed"),
        (edit(RECEIPT, r#"s/"version": 1/"version": 2/"#), "has version 2"),
        (edit(RECEIPT, r#"s/"qa-plan.yml"/"..\/..\/..\/README.md"/"#), "does not name `qa-plan.yml`"),
        (edit(RECEIPT, r#"s/"story": "count/"story": "other/"#), "is that of `other-words`"),
        (edit(RECEIPT, r#"s/"empty-file"/"invented"/"#), "other assertions"),
        (edit(RECEIPT, r#"s/"stack": null/"stack": "gone.yml"/"#), "`gone.yml` is missing"),
        (edit(STORY, "s/empty/huge/"), "acceptance criteria are not those"),
        (format!("rm -r {SPEC}"), "has neither its plan nor its receipt"),
    ];
    for (change, says) in cases {
        stage.sh(&change);
        let (printed, row) = verify(&stage, "");
        assert!(!printed.success && row["status"] == "unverified", "{change}: {row}");
        assert!(printed.text.contains(says), "{change}: {row}");
        stage.sh("git checkout -q .");
    }

    for change in [
        edit(STORY, "s/QA passed/Blocked/"),
        format!("git checkout -q .; rm -r {SPEC}; {}", edit(STORY, "s/QA passed/Done/")),
    ] {
        stage.sh(&change);
        let (printed, row) = verify(&stage, "");
        assert!(printed.success && row["status"] == "skipped", "{change}: {row}");
    }
    assert!(!verify(&stage, "count-words").0.success);
    stage.sh("git checkout -q .");

    stage.sh("sed 's/-w/-c/' tally.sh > ../new; mv ../new tally.sh");
    assert_eq!(verify(&stage, "count-words --reissue").1["status"], "regressed");
    assert_eq!(stage.sh("git status --porcelain"), " M tally.sh");
    stage.sh(&edit(PLAN, r"s/\[3\]/[14]/"));
    assert_eq!(verify(&stage, "count-words --reissue").1["status"], "reissued");
    stage.sh("git commit -qam 'Count bytes'");
    assert_eq!(verify(&stage, "").1["same_code"], true);
    assert_eq!(committed_receipt(&stage)["occasion"], "reissue");
}

#[test]
fn a_plan_that_a_person_wrote_is_committed_and_their_other_work_is_not() {
    let stage = Stage::new();
    stage.sh(&format!("mkdir -p {SPEC}/qa-inputs; {}", stage.usual("plan-qa", "").run));
    stage.sh(&format!("echo 'inputs: {{seed: qa-inputs/seed}}' >> {PLAN}; echo 1 > {SPEC}/qa-inputs/seed"));
    stage.sh("echo mine >> README.md");
    stage.finish("default");
    assert_eq!(stage.times("plan-qa"), 0);
    assert_eq!(stage.sh("git status --porcelain"), " M README.md");
    assert_eq!(committed_receipt(&stage)["code"]["uncommitted_files"], 0);

    assert_eq!(verify(&stage, "").1["same_code"], false);
    stage.sh("git checkout -q .");
    assert_eq!(verify(&stage, "").1["same_code"], true);
    stage.sh("echo 'touch cache' >> tally.sh");
    assert_eq!(verify(&stage, "").1["touched"], json!(["cache"]));
    stage.sh(&format!("echo 2 > {SPEC}/qa-inputs/seed"));
    assert!(verify(&stage, "").0.text.contains("`qa-inputs/seed` has changed"));
}

#[test]
fn an_edit_while_the_commit_is_refused_meets_the_checks() {
    let stage = Stage::new();
    hook(&stage, "exit 127");
    stage.stop("default");
    stage.sh("rm .git/hooks/pre-commit; echo 'exit 1' >> test.sh");
    let fix = "sed '$d' test.sh > ../new; mv ../new test.sh; echo '# fixed' >> test.sh";
    stage.on("apply-qa-fixes", [step(fix, json!({"status": "passed"}))]);
    stage.finish("default");
    assert!(stage.times("audit-qa") > 1 && stage.sh("git show HEAD:test.sh").ends_with("# fixed"));
    assert_eq!(verify(&stage, "").1["same_code"], true);
}

#[test]
fn a_hook_that_formats_the_code_costs_a_run_of_the_plan_and_no_turn() {
    let stage = Stage::new();
    hook(&stage, "grep -q formatted tally.sh || { echo '# formatted' >> tally.sh; git add tally.sh; }");
    stage.finish("default");
    assert_eq!((stage.times("audit-qa"), stage.sh("git status --porcelain")), (1, String::new()));
    assert_eq!(committed_receipt(&stage)["occasion"], "tooling");
    assert_eq!(verify(&stage, "").1["same_code"], true);
}

#[test]
fn a_suite_that_changes_the_code_has_the_plan_run_again() {
    let suite = |shell: &str| {
        let stage = Stage::new();
        stage.write("suite.sh", shell);
        stage.sh("echo '    regression: sh suite.sh' >> agents.yml; git add -A; git commit -qm suite");
        let service =
            json!({"repo": "tally", "path": ".", "type": "cli", "skills": [], "plan_file": "plan.md"});
        let context = format!("echo '{}' > $SPEC/plan-context.json", json!({"services": [service]}));
        stage.on("plan-story", [stage.usual("plan-story", &context)]);
        stage
    };
    let stage = suite("echo $$ > suite.log");
    stage.finish("default");
    assert_eq!((stage.times("audit-qa"), &committed_receipt(&stage)["occasion"]), (1, &json!("tooling")));

    let stage = suite("echo 'case $2 in *three.txt) echo more ;; esac' >> tally.sh");
    stage.on("apply-qa-fixes", [step("exit 1", json!({}))]);
    stage.stop("default");
    assert!(stage.tasks("apply-qa-fixes")[0].brief.contains("not on the commit"));
    assert_eq!(stage.sh("git log --oneline main.."), "");
}

#[test]
fn a_story_that_writes_no_test_says_so_in_its_receipt() {
    let stage = Stage::new();
    stage.on("implement-plan", [stage.usual("implement-plan", "git checkout test.sh")]).finish("default");
    let tried = committed_receipt(&stage)["new_tests"][0].take();
    assert!(tried["without_change"] == "unknown" && tried.to_string().contains("changed no test"), "{tried}");
}

#[test]
fn what_a_hook_adds_to_the_status_commit_stays_out_of_it() {
    let stage = Stage::new();
    hook(&stage, "echo x >> README.md; git add README.md");
    stage.finish("default");
    assert_eq!(stage.sh("git show --format= --name-only HEAD"), format!("{STORY}\n{RECEIPT}"));
    assert_eq!(stage.sh("git status --porcelain"), " M README.md");
}

#[test]
fn tests_inside_a_new_module_are_not_said_to_pass_without_it() {
    let stage = Stage::new();
    let module = "git checkout test.sh; mkdir mocks; printf '#[cfg(test)]\nmod tests {}\n' > mocks/lib.rs";
    stage.on("implement-plan", [stage.usual("implement-plan", module)]).finish("default");
    assert_eq!(committed_receipt(&stage)["new_tests"][0]["why"], "they are inside a new file of the code");
}

#[test]
fn a_plan_whose_program_is_missing_is_unverified() {
    let stage = Stage::new();
    let plan = stage.usual("plan-qa", "sed -i.old 's|cmd: touch|cmd: sh -c $(cat tool) \\|\\| exit; touch|' $SPEC/qa-plan.yml; rm $SPEC/*.old");
    stage.sh("echo true > tool; git add tool; git commit -qm tool");
    stage.on("plan-qa", [plan]).finish("default");
    for (tool, status) in [("no-such-program", "unverified"), ("false", "regressed")] {
        stage.write("tool", tool);
        assert_eq!(verify(&stage, "").1["status"], status);
    }
}
