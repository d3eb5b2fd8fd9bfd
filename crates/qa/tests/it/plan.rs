use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use workhorse_qa::Verdict;

use crate::support::{Project, SPEC, assert_says};

#[test]
fn every_problem_is_reported_at_once_with_its_place_and_nothing_runs() {
    let project = Project::new();
    project.plan(
        r"
targets: {cli: {driver: command}}
scenarios:
  - id: messy
    target: cli
    mechanism: live
    covers: ['ac:1']
    actions:
      - {do: command, cmd: 'touch ran > qa/steps/x', assert_contains: hi}
      - {do: {click: Save}}
      - {expect: visible, locator: {text: Save}}
      - {do: command, cmd: 'echo $RANDOM {{env.who}}', out: ../escape.txt, timeout: 0, assert_contain: x}
",
    );
    let summary = project.run();

    assert_eq!(summary.status, Verdict::Invalid);
    assert_says(&summary.problems, &["scenario `messy` action 1", "{{qa_dir}}/steps/"]);
    assert_says(&summary.problems, &["action 2", "only the operation's name"]);
    assert_says(&summary.problems, &["action 3", "`expect: visible`", "`do: command`"]);
    for remedy in ["`fixture` scenario", "under `env`", "qa/steps/name.txt", "positive", "never be checked"] {
        assert_says(&summary.problems, &["action 4", remedy]);
    }
    assert_eq!(summary.problems.len(), 8, "{:#?}", summary.problems);
    assert!(!project.root().join("ran").exists() && !project.spec.qa().exists());
}

#[test]
fn an_exit_banner_or_an_unnamed_test_proves_nothing() {
    let project = Project::new();
    for banner in ["VITEST_EXIT:0", "return_code=0", "exit code: 0", "''"] {
        project
            .commands("", &[&format!("cmd: run-tests, assert_contains: \"{}\"", banner.trim_matches('\''))]);
        assert_says(&project.problems(), &["scenario `s`", "asserts nothing"]);
        assert_says(&project.problems(), &["`ac:1` is not proved"]);
    }
    project.commands("", &["cmd: refuse, assert_contains: exit=2"]);
    assert_eq!(project.problems(), [""; 0]);

    project.write("e2e/a.spec.ts", "");
    project.plan(
        "targets: {web: {driver: playwright, base_url: 'http://127.0.0.1'}}\n\
         scenarios: [{id: s, target: web, mechanism: live, covers: ['ac:1'], test_file: e2e/a.spec.ts}]",
    );
    assert_says(&project.problems(), &["`test_name`"]);
}

#[test]
fn what_is_not_supported_is_refused_with_the_remedy() {
    let project = Project::new();
    project.plan(
        "secrets: {token: hunter2}\ninputs: {seed: qa/seed.json}\n\
         background: [{name: api, cmd: serve, ready_check: {cmd: 'true', retries: 3}}, {name: api, cmd: serve, ready_check: 'curl x'}]\n\
         targets: {cli: {driver: command}, web: {driver: playwright, browser: firefox, recording: {mode: device}}}\n\
         scenarios: [{id: s, target: cli, mechanism: live, covers: ['ac:1'], actions: [{do: command, cmd: x, expect_http: 200, cloudwatch_confirm: {}}]}]",
    );
    let problems = project.problems();
    assert_says(&problems, &["action 1", "query the logs in a `cmd`"]);
    assert_says(&problems, &["target `web`", "`mode: viewport`"]);
    for part in
        ["`base_url`", "`chromium`", "from_env", "qa-inputs/", "`retries`", "earlier daemon", "http(s) URL"]
    {
        assert_says(&problems, &[part]);
    }
    assert!(!problems.concat().contains("hunter2"));
}

#[test]
fn a_cover_that_is_not_required_is_told_from_one_that_is_unknown() {
    let project = Project::new();
    project.write("docs/features/app/other.md", "# Other\n");
    project.plan(
        "targets: {cli: {driver: command}}\nscenarios:\n  - {id: s, target: cli, mechanism: live, actions: [{do: command, cmd: x, assert_count: 1}],\n     \
         covers: ['ac:1', 'ac:9', 'okf:docs/features/app/other.md:contract']}",
    );
    assert_says(&project.problems(), &["`ac:9` is unknown", "such as `ac:1`"]);
    assert_says(&project.problems(), &["other.md:contract` is documented but not required"]);
}

#[test]
fn a_plan_needs_a_sound_qa_context() {
    let project = Project::new();
    project.commands("", &["cmd: x, assert_count: 1"]);
    project.qa_context(&json!({"acceptanceCriteria": [{"id": "ac:1"}],
        "healthFindings": [{"kind": "unmapped-change", "severity": "error", "path": "a.py"}]}));
    assert_says(&project.problems(), &["unmapped-change", "a.py"]);
    project.write(&format!("{SPEC}/qa-okf-context.json"), r#"{"version": 2}"#);
    assert_says(&project.problems(), &["version 2"]);
    fs_err::remove_file(project.spec.qa_context()).unwrap();
    assert_says(&project.problems(), &["ostler qa context"]);
}

#[test]
fn a_browser_scenario_must_use_the_books_roles_and_routes() {
    let project = Project::new();
    project.qa_context(&json!({"obligations": [{"id": "okf:save", "locators": {"role": ["`button` (native)"], "route": ["/notes/:id"]}}]}));
    let plan = |url: &str, locator: &str| {
        project.plan(&format!(
            "targets: {{web: {{driver: playwright, base_url: 'http://127.0.0.1'}}}}\nscenarios:\n  - {{id: s, target: web, mechanism: live, \
             covers: ['okf:save'], actions: [{{do: goto, url: '{url}'}}, {{expect: visible, locator: {locator}}}]}}"
        ));
        project.problems()
    };
    let problems = plan("/made-up", "{text: Save}");
    assert_says(&problems, &["role `button`"]);
    assert_says(&problems, &["action 1", "`/notes/:id`"]);
    assert_says(&problems, &["action 2", "instead of `text`"]);
    assert_says(&plan("/notes/7", "{role: button, xpath: a}"), &["unknown key `xpath`"]);
    assert_eq!(plan("/notes/7?tab=a", "{role: button, name: Save}"), [""; 0]);
}

#[test]
fn a_version_1_plan_runs_without_a_qa_context_but_no_workflow_accepts_it() {
    let project = Project::new();
    fs_err::remove_file(project.spec.qa_context()).unwrap();
    let steps = r#"
run_id: r1
story: greet
steps:
  - {id: make, mechanism: fixture, cmd: "echo '{\"id\": 7}'", capture: {id: $.id}}
  - {id: use, mechanism: live, cmd: "echo got {{id}}", assert_contains: got 7}
"#;
    let plan = project.write(&format!("{SPEC}/qa-plan.yml"), steps);
    let summary = project.run();
    assert_eq!((summary.status, summary.counts.pass_count, summary.seal), (Verdict::Passed, 1, None));
    assert!(!project.spec.evidence().exists());
    assert_says(&project.problems(), &["`version` must be 2"]);

    project.write(&format!("{SPEC}/qa-plan.yml"), steps.replace("{{id}}", "{{other}}"));
    assert_says(
        &workhorse_qa::plan::validate_file(&project.spec, &plan).problems,
        &["step `use`", "{{other}}"],
    );
}

#[test]
fn a_plan_reads_the_same_with_a_bom_and_crlf_and_a_repeated_key_is_refused() {
    let project = Project::new();
    project.commands("", &["cmd: echo hi, assert_contains: hi"]);
    let text = project.read("qa-plan.yml");
    project.write(&format!("{SPEC}/qa-plan.yml"), format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(project.run().status, Verdict::Passed);
    project.commands("", &["cmd: echo hi, assert_contains: bye, assert_contains: hi"]);
    assert_says(&project.problems(), &["duplicate"]);
}

fn yaml() -> impl Strategy<Value = serde_json::Value> {
    let words = "id target mechanism covers actions do expect capture locator role name cmd out timeout value url driver \
                 command playwright maestro live click count t recording viewport test_file {{env.x}} {{ é";
    let word = || prop::sample::select(words.split_whitespace().collect::<Vec<_>>());
    let leaf = prop_oneof![
        word().prop_map(|word| json!(word)),
        any::<i64>().prop_map(|n| json!(n)),
        Just(json!(1e300)),
        Just(json!(null))
    ];
    leaf.prop_recursive(4, 60, 8, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(|items| json!(items)),
            prop::collection::btree_map(word(), inner, 0..8).prop_map(|map| json!(map)),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nonsense_is_refused_without_a_panic(target in yaml(), scenario in yaml(), action in yaml(), driver in "command|playwright|maestro") {
        let project = Project::new();
        project.plan(&format!(
            "targets: {{t: {{driver: {driver}}}, u: {target}}}\nscenarios: [{scenario}, {{id: s, target: t, actions: [{action}]}}]"
        ));
        prop_assert!(!project.problems().is_empty());
    }
}

#[test]
fn a_plan_in_python_is_refused_as_one() {
    let project = Project::new();
    let file = project.write(&format!("{}/qa_plan.py", crate::support::SPEC), "import json\n");
    assert_says(
        &workhorse_qa::plan::validate_file(&project.spec, &file).problems,
        &["Python", "qa-plan.yml"],
    );
    assert_says(&project.problems(), &["Python"]);
}

/// The problems of a plan with one scenario on a target with these keys.
fn on_screen(target: &str, actions: &str) -> Vec<String> {
    let project = Project::new();
    project.plan(&format!(
        "targets: {{it: {{{target}}}}}\nscenarios:\n- {{id: s, target: it, mechanism: live, covers: ['ac:1'], actions: [{actions}]}}"
    ));
    project.problems()
}

const WEB: &str = "driver: playwright, base_url: 'http://127.0.0.1:9'";
const LOOK: &str = "{do: goto, url: /}, {expect: visible, locator: {text: Hi}, label: greets, timeout: 2}";

#[test]
fn a_recording_of_the_window_is_accepted() {
    assert_eq!(on_screen(&format!("{WEB}, recording: {{mode: window}}"), LOOK), [""; 0]);
}

#[test]
fn a_key_that_a_screen_would_ignore_is_refused() {
    for (action, key) in [
        ("expect: visible, locator: {text: Hi}, value: Hi", "`value`"),
        ("expect: text, locator: {text: Hi}, value: Hi, contains: H", "`contains`"),
        ("expect: url, contains: /, locator: {text: Hi}", "`locator`"),
        ("do: click, locator: {text: Hi}, assert_contains: Bye", "`assert_contains`"),
    ] {
        assert_says(&on_screen(WEB, &format!("{LOOK}, {{{action}}}")), &["action 3", key]);
    }
    assert_says(&on_screen(&format!("{WEB}, veiwport: {{width: 300}}"), LOOK), &["`veiwport`", "`viewport`"]);
}

#[test]
fn a_browser_scenario_must_open_a_page_before_it_asserts() {
    assert_says(&on_screen(WEB, "{expect: hidden, locator: {text: Hi}}, {do: goto, url: /}"), &["`goto`"]);
}

#[test]
fn back_is_refused_on_ios_where_it_does_nothing() {
    let actions = "{do: back}, {expect: visible, locator: {text: Hi}}";
    assert_says(&on_screen("driver: maestro, app_id: a, device: ios", actions), &["`back`", "iOS"]);
    assert_eq!(on_screen("driver: maestro, app_id: a", actions), [""; 0]);
}
