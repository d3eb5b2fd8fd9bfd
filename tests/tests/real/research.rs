//! `workhorse-research` through the real `claude`, against the scripted model.

use workhorse_tests::json;
use workhorse_tests::model::{Model, Step};

#[test]
fn a_scaffolded_program_runs_to_its_verdict() {
    let model = Model::start();
    let sandbox = model.sandbox("claude");
    let repo = sandbox.repo();
    let scaffold = ["new-program", "--dir", "sums", "--code-root", "lab", "--set-default"];
    sandbox.command("workhorse-research").args(scaffold).run().success();

    for file in ["sums/README.md", "sums/G0_program.md"] {
        repo.write(file, repo.read(file).replace("TODO", "Exactly 4"));
    }

    let gate = json!({"gate": "G0", "seeds": [], "pass": ["sum == 4"], "measures_target": true});
    let flags =
        json!({"lookup_flag": false, "oracle_route_flag": false, "repair_flag": false, "leak_flag": false});
    let experiment = r#"printf '{"sum": %s}' $(expr 2 + 2) > "$METRICS""#;
    let build =
        format!("mkdir -p lab/experiments/G0 && cat > lab/experiments/G0/run.sh <<'END'\n{experiment}\nEND");
    let evidence = ["sum", "the data"]
        .map(|of| json!({"of": of, "file": "lab/experiments/G0/run.sh", "line": experiment}));
    model
        .on("# Restate the program", [Step::reply(json!({"target": ["sum == 4"], "gates": [gate]}))])
        .on("# Build the experiment", [Step::run(build), Step::reply(json!({"status": "ok"}))])
        .on(
            "# Judge the experiment",
            [Step::reply(json!({"status": "approved", "anti_shortcut_flags": flags, "evidence": evidence}))],
        )
        .on("# Judge the program", [Step::reply(json!({"verdict": "reached"}))]);

    sandbox.command("workhorse-research").run().success().stdout_has("G0 met the target `sum == 4`");
    assert_eq!(repo.run_dir().asked().len(), 4);
    assert!(repo.files_in("HEAD~2").contains(&"lab/experiments/G0/run.sh".into()));
}
