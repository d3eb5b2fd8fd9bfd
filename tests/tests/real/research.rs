//! `workhorse-research` through the real `claude`, against the scripted model.

use workhorse_tests::json;
use workhorse_tests::model::{Model, Step};

#[test]
fn a_scaffolded_program_runs_to_its_verdict() {
    let model = Model::start();
    let sandbox = model.sandbox("claude");
    let (repo, base) = (sandbox.repo(), sandbox.repo().head());
    let scaffold = ["new-program", "--dir", "sums", "--code-root", "lab", "--set-default"];
    sandbox.command("workhorse-research").args(scaffold).run().success();

    let select = |gate| Step::reply(json!({"gate_id": gate, "program_killed": false}));
    let progress =
        |edit: &str| Step::run(format!("sed '{edit}' sums/PROGRESS.md > new && mv new sums/PROGRESS.md"));
    let flags =
        json!({"lookup_flag": false, "oracle_route_flag": false, "repair_flag": false, "leak_flag": false});
    let approval = json!({"status": "approved", "verdict": "PASS", "measured_in_full": true, "anti_shortcut_flags": flags});
    let build = Step::run("mkdir -p lab/experiments/G0 && echo 'expr 2 + 2' > lab/experiments/G0/run.sh");
    let measure = Step::run("sh lab/experiments/G0/run.sh > ../measured");
    model
        .on("# Select the next gate", [select(Some("G0")), select(None)])
        .on("# Build the experiment", [build, Step::reply(json!({"status": "ok"}))])
        .on("# Measure gate G0", [measure, Step::reply(approval)])
        .on("# Record PASS", [progress("s/NOT STARTED/PASS/"), Step::text("Recorded.")])
        .on("# Judge the program", [Step::reply(json!({"verdict": "banked"}))])
        .on(
            "# Record GOAL_BANKED",
            [progress("2s/^/## Program verdict: GOAL_BANKED/"), Step::text("Recorded.")],
        );

    sandbox.command("workhorse-research").run().success().stdout_has("banked a result");
    assert_eq!(repo.read("../measured"), "4\n");
    assert_eq!(repo.run_dir().asked().len(), 7);
    assert_eq!(repo.subjects_since(&base), ["sums: automated gate update"; 2]);
    assert!(repo.files_in("HEAD~").contains(&"lab/experiments/G0/run.sh".into()));
}
