//! The `ostler` command: its output, its exit codes and its wiring. Edge cases are in the library's tests.

use workhorse_tests::{Outcome, Repo, Sandbox, Value, fixture, json};

const EPIC: &str = "docs/epics/0001-core-conversions/epic.md";
const MASS: &str = "docs/epics/0001-core-conversions/stories/convert-mass/story.md";

fn planned(sandbox: &Sandbox) -> Repo<'_> {
    let repo = sandbox.repo();
    repo.copy_from(fixture("books/planned"));
    repo
}

fn ostler(sandbox: &Sandbox, line: &str) -> Outcome {
    sandbox.command("ostler").args(line.split(' ')).run()
}

#[test]
fn the_sample_books_give_what_python_ostler_printed() {
    for name in ["planned", "moved-roots"] {
        let sandbox = Sandbox::new();
        let repo = sandbox.repo();
        repo.copy_from(fixture(&format!("books/{name}")));
        let expected =
            |file: &str| fs_err::read_to_string(fixture(&format!("books/{name}.expected/{file}"))).unwrap();
        let cases: Vec<Value> = serde_json::from_str(&expected("cases.json")).unwrap();
        assert!(cases.len() >= 15);

        for (case, folder) in cases.iter().flat_map(|case| [(case, ""), (case, "docs")]) {
            let args = case["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap());
            let outcome = sandbox.command("ostler").args(args).current_dir(repo.path(folder)).run();
            outcome.exits(case["exit"].as_i64().unwrap().try_into().unwrap());
            let text = expected(case["stdout"].as_str().unwrap());
            match serde_json::from_str::<Value>(&text) {
                Ok(value) => assert_eq!(outcome.json(), value, "{name}: {case}"),
                Err(_) => assert_eq!(outcome.stdout, text, "{name}: {case}"),
            }
        }
    }
}

#[test]
fn commands_that_edit_at_once_lose_no_edit() {
    let sandbox = Sandbox::new();
    planned(&sandbox);
    let edits = (0..8).flat_map(|n| {
        [
            format!("create story core-conversions s{n} --title S"),
            format!("seed add core-conversions d{n}"),
            format!("create epic e{n} --title E"),
        ]
    });
    let running: Vec<_> = edits.map(|line| sandbox.command("ostler").args(line.split(' ')).spawn()).collect();
    for edit in running {
        edit.wait().success();
    }
    let epics = ostler(&sandbox, "list --type epic --json").json();
    assert_eq!((&epics[0]["stories"], &epics[0]["seeds"]), (&json!(3 + 8), &json!(4 + 8)));
    assert!(epics[9]["name"].as_str().unwrap().starts_with("0010-"), "{epics}");
}

#[test]
fn a_refusal_exits_1_and_bad_usage_exits_2() {
    let sandbox = Sandbox::new();
    let repo = planned(&sandbox);
    repo.commit("Add the book");
    for line in [
        "create epic core-conversions --title T",
        "create story core-conversions ../x --title T",
        "create spec s index",
        "seed add core-conversions s --status odd",
        "set-status unknown Done",
        "todo prune unknown",
        "unfreeze mass",
        "trace unknown",
        "edit rename no-such-word other --write",
        "edit settle-review convert-mass --write",
        "fmt units.py",
    ] {
        ostler(&sandbox, line).exits(1).stdout_has("error: ");
    }
    assert_eq!(ostler(&sandbox, "delete story unknown --json").exits(1).json()["ok"], false);
    for line in
        ["list", "list --type odd", "doctor --epic unknown", "edit set-owner a b", "-C nowhere doctor"]
    {
        ostler(&sandbox, line).exits(2).stderr_has("error: ");
    }
    assert_eq!(repo.status(), [""; 0]);
    repo.write("ostler.yml", "organization: [");
    ostler(&sandbox, "path spec s").exits(2).stderr_has("ostler.yml");
}

#[test]
fn a_repository_in_the_4_0_format_is_refused_before_any_write() {
    let sandbox = Sandbox::new();
    let repo = planned(&sandbox);
    repo.write(EPIC, repo.read(EPIC).replace("- depends on: convert-length\n", ""));
    repo.write(MASS, repo.read(MASS) + "\n## Dependencies\n\n## Fixtures\n").commit("Add the book");
    for line in ["next-story core-conversions", "create epic e --title E", "backlog add a b", "fmt"] {
        ostler(&sandbox, line).exits(2).stderr_has("4.0 format").stderr_has(MASS);
    }
    assert_eq!(repo.status(), [""; 0]);
}

#[test]
fn text_shows_handles_and_arguments_accept_them() {
    let sandbox = Sandbox::new();
    let repo = planned(&sandbox);
    let (id, handle) = ("UNIT-01MANHA8PR8E7AMA3S3CK2FNN4", "UNIT-8Q5G1R");
    ostler(&sandbox, &format!("backlog add {id} Text")).success().stdout_has(handle);
    ostler(&sandbox, "--full-ids backlog list").stdout_has(id);
    ostler(&sandbox, "backlog list --json").stdout_has(id);
    ostler(&sandbox, "--handles backlog list --json").stdout_has(handle);
    ostler(&sandbox, &format!("backlog prune {handle}")).success();
    assert!(!repo.read("docs/backlog.md").contains(id));
}

#[test]
fn doctor_and_trace_say_what_is_broken() {
    let sandbox = Sandbox::new();
    let repo = planned(&sandbox);
    repo.write(EPIC, repo.read(EPIC).replace("covers: mass", "covers: weight"));
    let report = ostler(&sandbox, "doctor");
    report.exits(1).stdout_has("error[dangling-seed] 0001-core-conversions: `convert-mass` covers `weight`");
    assert!(report.stdout.ends_with("2 error(s), 0 warning(s)\n"), "{report}");
    ostler(&sandbox, "trace convert-mass")
        .success()
        .stdout_has("covers: weight [broken]")
        .stdout_has("needed by: convert-temperature");
    ostler(&sandbox, "trace unit").success().stdout_has("cited by: convert-mass");
    assert_eq!(ostler(&sandbox, "search no-such-word").success().stdout, "(none)\n");
}

#[test]
fn settling_takes_its_changed_paths_from_git() {
    let sandbox = Sandbox::new();
    let repo = planned(&sandbox);
    let finding = json!({ "id": "Finding 1", "disposition": "addressed", "paths": ["units.py", "new é.py"] });
    repo.write(
        "docs/specs/convert-mass/review-resolution.json",
        json!({ "findings": [finding] }).to_string(),
    );
    repo.commit("Add the book");
    ostler(&sandbox, "edit settle-review convert-mass --write")
        .success()
        .stdout_has("not among the changed paths");

    repo.write("units.py", "").write("new é.py", "");
    ostler(&sandbox, "edit settle-review convert-mass").success().stdout_has("+status: Review fixes applied");
    assert!(repo.read(MASS).contains("status: Not started"));
    ostler(&sandbox, "edit settle-review convert-mass --write").success();
    assert!(repo.read(MASS).contains("status: Review fixes applied"));
    assert!(repo.read("docs/specs/convert-mass/review-settlement.json").contains("\"all_verified\": true"));
}

#[test]
fn a_scaffolded_plan_context_is_not_clean_until_it_is_filled_in() {
    let sandbox = Sandbox::new();
    let repo = planned(&sandbox);
    let run = |verb| {
        ostler(&sandbox, &format!("artifact {verb} plan-context --spec docs/specs/convert-length --json"))
    };
    assert_eq!(run("vet").exits(1).json()["status"], "error");
    run("scaffold").success();
    run("scaffold").exits(1);
    assert_eq!(run("vet").exits(1).json()["status"], "problems");
    let file = "docs/specs/convert-length/plan-context.json";
    repo.write(file, repo.read(file).replace("\"\"", "\"x\""));
    assert_eq!(
        run("vet").success().json(),
        json!({ "kind": "plan-context", "path": file, "status": "clean" })
    );
}
