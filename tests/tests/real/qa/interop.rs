//! QA contexts, plans and evidence pass both ways between us and Python ostler 0.2.0.

use workhorse_tests::{Cmd, Sandbox, Value, fixture, json, real};

const SPEC: &str = "docs/specs/convert-length";
const STORY: &str = "docs/epics/0001-core-conversions/stories/convert-length/story.md";

/// Their command, then ours.
fn both<'a>(sandbox: &'a Sandbox) -> [impl Fn(&[&str]) -> Cmd<'a>; 2] {
    [true, false].map(|theirs| {
        move |args: &[&str]| {
            if theirs { sandbox.program("ostler") } else { sandbox.command("ostler") }
                .args(args)
                .arg("--json")
        }
    })
}

/// The sample repository, with a change to `convert`.
fn changed_sample() -> Sandbox {
    let sandbox = real::sandbox(&["ostler"]);
    let repo = sandbox.repo();
    repo.copy_from(fixture("books/planned"));
    // Python ostler does not take a module's variable for a declaration here.
    let page = "docs/features/unitconv/concepts/unit.md";
    repo.write(page, repo.read(page).replace(", `units.py::UNITS`", "")).commit("Add the sample");
    repo.write(
        "units.py",
        repo.read("units.py").replace("for symbol in (source, target)", "for symbol in [source, target]"),
    );
    sandbox
}

const CONTEXT: [&str; 10] =
    ["qa", "context", "--base", "HEAD", "--spec", SPEC, "--story-file", STORY, "--source-root", "unitconv=."];

fn write_plan(sandbox: &Sandbox, qa_context: &Value, expected: &str) -> String {
    let rows = ["acceptanceCriteria", "obligations"]
        .into_iter()
        .filter_map(|key| qa_context[key].as_array())
        .flatten();
    let covers: Vec<_> = rows.filter(|row| row["required"] != false).map(|row| &row["id"]).collect();
    let (file, covers) = (format!("{SPEC}/qa-plan.yml"), json!(covers));
    let plan = format!(
        r#"
version: 2
run_id: r1
story: convert-length
env: {{km: 3}}
inputs: {{units: qa-inputs/units.json}}
secrets: {{KEY: {{from_env: HOME}}}}
background: [{{name: idle, cmd: "touch up; sleep 600", ready_check: {{cmd: test -e up}}}}]
targets: {{cli: {{driver: command}}}}
scenarios:
  - id: convert
    target: cli
    mechanism: live
    objective: Lengths convert.
    covers: {covers}
    actions:
      - {{do: command, id: run, cmd: "echo $(({{{{env.km}}}} * 1000)) m", assert_contains: {expected}, out: qa/steps/run.txt}}
      - {{do: command, cmd: "echo {{{{secret.KEY}}}} >&2; cat {{{{input.units}}}}; echo 200", expect_http: 200, assert_count: 2, timeout_seconds: 50}}
"#
    );
    sandbox.repo().write(&file, plan).write(format!("{SPEC}/qa-inputs/units.json"), "[\"m\", \"km\"]\n");
    file
}

#[test]
fn both_map_a_change_to_the_same_nodes_and_obligations() {
    let sandbox = changed_sample();
    let [theirs, ours] = both(&sandbox).map(|ostler| ostler(&CONTEXT).run().success().json());
    for key in ["changedCode", "contracts", "journeys", "verificationRefs", "acceptanceCriteria"] {
        assert_eq!(ours[key], theirs[key], "{key}");
    }
    let claims = |qa_context: &Value| -> Vec<_> {
        let all = qa_context["obligations"].as_array().into_iter().flatten();
        all.map(|claim| ["id", "kind", "node", "source", "requirement"].map(|key| claim[key].clone()))
            .collect()
    };
    assert_eq!(claims(&ours), claims(&theirs));
    sandbox.program("ostler").args(["qa", "context-validate", "--spec", SPEC]).run().success();
}

#[test]
fn a_plan_runs_alike_under_both_and_each_finds_the_others_evidence_clean() {
    let sandbox = changed_sample();
    let vet = ["artifact", "vet", "qa-evidence", "--spec", SPEC];
    for builder in both(&sandbox) {
        drop(fs_err::remove_file(sandbox.repo().path("up")));
        let qa_context = builder(&CONTEXT).run().success().json();
        for (expected, status) in [("3000 m", "passed"), ("3001 m", "failed")] {
            let plan = write_plan(&sandbox, &qa_context, expected);
            let [theirs, ours] = both(&sandbox).map(|runner| {
                let summary = runner(&["qa", "run", &plan]).run().json();
                (summary, both(&sandbox).map(|vetter| vetter(&vet).run().json()["status"].clone()))
            });
            let ((theirs, their_evidence), (ours, our_evidence)) = (theirs, ours);
            assert_eq!(our_evidence, ["clean", "clean"]);
            // Theirs leaves a row `Pass` although its scenario failed, which we do not let through.
            assert_eq!(their_evidence[1], if status == "passed" { "clean" } else { "problems" });
            assert_eq!(ours["status"], status);
            for key in
                ["status", "runId", "scenarios", "step_count", "assert_count", "pass_count", "fail_count"]
            {
                assert_eq!(ours[key], theirs[key], "{key}");
            }
        }
    }
}
