use serde_json::json;
use workhorse_qa::Verdict;
use workhorse_qa::regression::{self, Attribution, Located, Report};

use crate::support::{Project, SPEC};

fn run(project: &Project, kind: &str, declared: Option<&str>) -> Report {
    project.write("app/.keep", "");
    project.write(
        &format!("{SPEC}/plan-context.json"),
        json!({"services": [{"repo": "shop", "path": "app", "type": kind}]}).to_string(),
    );
    let locate =
        |_: &_| Some(Located { repo: project.root().to_owned(), declared: declared.map(str::to_owned) });
    regression::run(&project.spec, &regression::suites(&project.spec, locate).unwrap(), &project.host)
        .unwrap()
}

#[test]
fn a_service_without_a_suite_is_skipped_with_a_note() {
    let mut project = Project::new();
    assert_eq!(regression::suites(&project.spec, |_| None), Ok(Vec::new()));
    project.write("app/maestro_flows/README.md", "");
    assert!(run(&project, "flutter", None).message().contains("holds no flow"));
    assert!(run(&project, "svelte", None).message().contains("no Makefile"));
    assert!(run(&project, "go", None).runs.is_empty() && run(&project, "svelte", Some("")).runs.is_empty());

    project.write("app/Makefile", "");
    project.stand_in("make", "echo \"make: *** No rule to make target 'e2e-journeys'.  Stop.\"; exit 2");
    assert_eq!(run(&project, "svelte", None).status, Verdict::Passed);
    project.stand_in(
        "make",
        "echo \"make: *** No rule to make target 'dist', needed by 'e2e-journeys'.  Stop.\"; exit 2",
    );
    assert_eq!(run(&project, "svelte", None).status, Verdict::Failed);
}

#[test]
fn a_declared_suite_replaces_the_default_and_its_failures_are_attributed() {
    let project = Project::new();
    let entry = |path, impacted| json!({"node": "n", "ref": path, "path": path, "impacted": impacted});
    let index = json!([entry("app/e2e/cart.spec.ts", true), entry("app/e2e/login.spec.ts", false)]);
    project.write(&format!("{SPEC}/qa-okf-verification-index.json"), index.to_string());
    project.write("app/output", "  1) [chromium] › e2e/cart.spec.ts:4:1 › totals ───\n  2) e2e/login.spec.ts:1:1 › logs in\nFAILED test_x.py::test_y\n");

    let report = run(&project, "svelte", Some("cat output; exit 1"));
    let suite = &report.runs[0];
    assert_eq!(report.status, Verdict::Failed);
    let hints: Vec<_> = suite.failing.iter().map(|test| test.attribution).collect();
    assert_eq!(hints, [Attribution::Impacted, Attribution::OutsideImpact, Attribution::Unattributed]);
    assert_eq!(suite.log.as_deref(), Some("qa/regression-run-custom-shop-app.log"));
    assert!(project.read(suite.log.as_ref().unwrap()).contains("totals"));
    assert_eq!(run(&project, "svelte", Some("true")).status, Verdict::Passed);
}

#[test]
fn what_the_machine_cannot_run_is_blocked() {
    let mut project = Project::new();
    project.bare_path();
    project.write("app/maestro_flows/login.yaml", "");
    assert_eq!(run(&project, "flutter", None).status, Verdict::Blocked);
    project.stand_in("maestro", "echo 'No running devices found'; exit 1");
    assert_eq!(run(&project, "flutter", None).status, Verdict::Blocked);
    project.stand_in(
        "maestro",
        "echo '[Failed] login (3s) (Assertion is false: \"No devices\" is visible)'; exit 1",
    );
    assert_eq!(run(&project, "flutter", None).status, Verdict::Failed);

    let elsewhere = regression::suites(&project.spec, |_| None).unwrap();
    assert_eq!(regression::run(&project.spec, &elsewhere, &project.host).unwrap().status, Verdict::Blocked);
    project.write(&format!("{SPEC}/plan-context.json"), "{");
    assert!(regression::suites(&project.spec, |_| None).is_err());
}
