use serde_json::json;
use workhorse_qa::Verdict;
use workhorse_qa::regression::{self, Attribution, Report, Suite};

use crate::support::{Project, SPEC};

fn run(project: &Project, command: &str) -> Report {
    project.write("app/.keep", "");
    let (service, dir) = ("shop::app".into(), project.root().join("app"));
    let suite = Suite { service, command: command.into(), dir, limit: None };
    regression::run(&project.spec, &[suite], &project.host).unwrap()
}

#[test]
fn a_suites_failures_are_attributed() {
    let project = Project::new();
    let entry = |path, impacted| json!({"node": "n", "ref": path, "path": path, "impacted": impacted});
    let index = json!([entry("app/e2e/cart.spec.ts", true), entry("app/e2e/login.spec.ts", false)]);
    project.write(&format!("{SPEC}/qa-okf-verification-index.json"), index.to_string());
    project.write("app/output", "  1) [chromium] › e2e/cart.spec.ts:4:1 › totals ───\n  2) e2e/login.spec.ts:1:1 › logs in\nFAILED test_x.py::test_y\n");

    let report = run(&project, "cat output; exit 1");
    let suite = &report.runs[0];
    assert_eq!(report.status, Verdict::Failed);
    let hints: Vec<_> = suite.failing.iter().map(|test| test.attribution).collect();
    assert_eq!(hints, [Attribution::Impacted, Attribution::OutsideImpact, Attribution::Unattributed]);
    assert_eq!(suite.log.as_deref(), Some("qa/regression-run-custom-shop-app.log"));
    assert!(project.read(suite.log.as_ref().unwrap()).contains("totals"));
    assert_eq!(run(&project, "true").status, Verdict::Passed);
}

#[test]
fn what_the_machine_cannot_run_is_blocked() {
    let mut project = Project::new();
    project.bare_path();
    assert_eq!(run(&project, "maestro test flows").status, Verdict::Blocked);
    project.stand_in("maestro", "echo 'No running devices found'; exit 1");
    assert_eq!(run(&project, "maestro test flows").status, Verdict::Blocked);
    project.stand_in(
        "maestro",
        "echo '[Failed] login (3s) (Assertion is false: \"No devices\" is visible)'; exit 1",
    );
    assert_eq!(run(&project, "maestro test flows").status, Verdict::Failed);
}

#[test]
fn a_secret_is_masked_however_the_suite_colours_it() {
    let project = Project::new();
    let _known = workhorse_qa::run::Secret::new("correct-horse-battery");
    project.write("app/output", "got correct-\x1b[7mhorse\x1b[27m-battery\n");

    let report = run(&project, "cat output; exit 1");
    assert_eq!(project.read(report.runs[0].log.as_ref().unwrap()), "got ••••\n");
}
