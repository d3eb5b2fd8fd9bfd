use std::fmt::Write;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use workhorse_qa::evidence::{Seal, verify, vet};

use crate::support::{Project, SPEC, assert_says};

fn ran(actions: &[&str]) -> (Project, Seal) {
    let project = Project::new();
    project.commands("", actions);
    let seal = project.run().seal.unwrap();
    (project, seal)
}

const PASSES: &str = "cmd: echo ok, assert_contains: ok, out: qa/steps/ok";
const FAILS: &str = "cmd: echo broken, assert_contains: working";

/// Changes the evidence, and makes the manifest agree with every file, as a careful forger would.
fn forge(project: &Project, change: impl FnOnce(&mut Value)) {
    let mut evidence = project.json("qa-evidence.json");
    change(&mut evidence);
    project.write(&format!("{SPEC}/qa-evidence.json"), evidence.to_string());
    let mut manifest = project.json("qa/run-manifest.json");
    for artifact in manifest["artifacts"].as_array_mut().unwrap() {
        let digest = Sha256::digest(project.read(artifact["path"].as_str().unwrap()));
        let hex = digest.iter().fold(String::new(), |mut hex, byte| {
            write!(hex, "{byte:02x}").unwrap();
            hex
        });
        artifact["sha256"] = hex.into();
    }
    project.write(&format!("{SPEC}/qa/run-manifest.json"), manifest.to_string());
}

fn claim_a_pass(evidence: &mut Value) {
    evidence["overall"] = "Pass".into();
    evidence["criteria"][0]["verdict"] = "Pass".into();
    evidence["criteria"][0]["log_refs"] = json!(["s:assert:1"]);
}

#[test]
fn a_consistent_rewrite_of_evidence_log_and_manifest_breaks_the_seal() {
    let (project, seal) = ran(&[FAILS]);
    let log = project.read("qa/qa-run.ndjson").replace("FAIL", "PASS").replace("\"failed\"", "\"passed\"");
    project.write(&format!("{SPEC}/qa/qa-run.ndjson"), log);
    forge(&project, claim_a_pass);

    assert_eq!(vet(&project.spec), [""; 0], "the forgery is meant to be flawless");
    assert_eq!(
        verify(&project.spec, &seal).problems,
        ["`qa/run-manifest.json` has changed since the run; run the plan again"]
    );
}

#[test]
fn a_pass_cannot_cite_only_the_assertions_that_passed() {
    let (project, _) = ran(&[PASSES, FAILS]);
    forge(&project, claim_a_pass);
    assert_says(&vet(&project.spec), &["`ac:1` rests on a scenario in which `s:assert:2` failed"]);
    assert_says(&vet(&project.spec), &["the log says that the run was `failed`"]);
}

#[test]
fn any_file_changed_or_removed_after_the_run_is_named() {
    for name in [
        "qa-plan.yml",
        "qa-okf-context.json",
        "qa-evidence.json",
        "qa/steps/ok",
        "qa/qa-run.ndjson",
        "qa/run-manifest.json",
    ] {
        let (project, seal) = ran(&[PASSES]);
        project.write(&format!("{SPEC}/{name}"), project.read(name) + "\n");
        assert_says(&verify(&project.spec, &seal).problems, &[name, "has changed"]);
        fs_err::remove_file(project.spec.dir().join(name)).unwrap();
        assert_says(&verify(&project.spec, &seal).problems, &[name]);
    }
}

#[test]
fn a_command_that_shrinks_the_qa_context_during_the_run_is_caught() {
    let (project, seal) =
        ran(&[PASSES, r#"cmd: 'echo ''{"version": 1}'' > {{qa_dir}}/../qa-okf-context.json'"#]);
    assert_says(&verify(&project.spec, &seal).problems, &["qa-okf-context.json", "has changed"]);
}

#[test]
fn a_row_must_cite_real_assertions_and_listed_files() {
    let (project, _) = ran(&[PASSES]);
    forge(&project, |evidence| {
        evidence["runId"] = "other".into();
        evidence["criteria"][0]["log_refs"] = json!(["s:assert:5"]);
        evidence["criteria"][0]["evidence"] = json!(["qa/steps/imagined"]);
    });
    for part in [
        "of run `other`",
        "session_stop",
        "`s:assert:5`",
        "no file that the manifest lists",
        "does not exist",
    ] {
        assert_says(&vet(&project.spec), &[part]);
    }
}

#[test]
fn a_run_that_requires_nothing_still_needs_one_passing_assertion() {
    let project = Project::new();
    project.qa_context(&json!({"obligations": [{"id": "okf:style", "required": false}]}));
    let vetted = |action: &str| {
        project.plan(&format!("targets: {{c: {{driver: command}}}}\nscenarios: [{{id: s, target: c, mechanism: live, actions: [{{do: command, {action}}}]}}]"));
        project.run();
        vet(&project.spec)
    };
    assert_says(&vetted("cmd: 'true'"), &["needs a passing assertion"]);
    assert_eq!(vetted(PASSES), [""; 0]);
}

#[test]
fn each_kind_of_criterion_needs_its_own_proof() {
    let (project, _) = ran(&[PASSES]);
    let vetted = |kind: &str, key: &str, proof: Value| {
        forge(&project, |evidence| {
            evidence["criteria"][0]["kind"] = kind.into();
            evidence["criteria"][0][key] = proof;
        });
        vet(&project.spec).concat()
    };
    let element = |verdict| json!([{"element": "header", "verdict": verdict, "evidence": "qa/steps/ok"}]);
    assert_eq!(vetted("parity", "checklist", element("match")), "");
    assert!(vetted("parity", "checklist", element("divergent")).contains("`header` to be a `match`"));
    let saved = |bled| json!({"persisted": true, "bled_to_others": bled, "evidence": [format!("{SPEC}/qa/steps/ok")]});
    assert_eq!(vetted("data-entry", "persistence", saved(false)), "");
    assert!(vetted("data-entry", "persistence", saved(true)).contains("bleed"));
    assert!(
        vetted("transient", "transient", json!({"appeared": true, "disappeared": true}))
            .contains("mid_window_capture")
    );
    assert!(vetted("vibes", "title", json!("")).contains("not `vibes`"));
}

#[test]
fn a_component_that_did_not_render_is_a_problem_and_an_extra_one_a_note() {
    let (project, seal) = ran(&[PASSES]);
    project.write(&format!("{SPEC}/vet/a.json"), r#"{"summary": {"missingCount": 0, "unexpectedCount": 2}}"#);
    project.write(&format!("{SPEC}/vet/b.json"), r#"{"summary": {"missingCount": 1}}"#);
    forge(&project, |evidence| {
        evidence["visual_fidelity"] = ["a", "b", "c"]
            .map(|state| json!({"state": state, "report": format!("vet/{state}.json")}))
            .into();
    });
    let found = verify(&project.spec, &seal);
    assert_says(&found.notes, &["`a`", "2 unexpected"]);
    assert_says(&found.problems, &["`b`", "did not render"]);
    assert_says(&found.problems, &["`c`", "does not exist"]);
}
