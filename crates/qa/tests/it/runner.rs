use serde_json::json;
use workhorse_qa::run::{Options, Secret, run};
use workhorse_qa::{Verdict, evidence};

use crate::support::{Project, SPEC, assert_says, serve};

#[test]
fn a_passing_plan_leaves_evidence_that_passes_the_check() {
    let project = Project::new();
    project.write(&format!("{SPEC}/qa/stale.txt"), "from the last run");
    project.write(&format!("{SPEC}/qa-inputs/greeting.txt"), "Hello");
    project.commands(
        "env: {who: Ada}\ninputs: {greeting: qa-inputs/greeting.txt}",
        &["cmd: 'echo $(cat {{input.greeting}}) {{env.who}}', assert_contains: 'Hello {{env.who}}', out: qa/steps/greet.txt"],
    );
    let summary = project.run();

    assert_eq!(summary.status, Verdict::Passed, "{}", summary.message());
    assert_eq!(project.read("qa/steps/greet.txt"), "Hello Ada\n");
    assert_eq!(
        project.json("qa-evidence.json")["criteria"],
        json!([{"id": "ac:1", "verdict": "Pass", "log_refs": ["s:assert:1"], "kind": "behavioral",
            "evidence": ["qa/asserts/s-1-assert_contains.json", "qa/steps/greet.txt"]}])
    );
    assert_eq!(evidence::verify(&project.spec, summary.seal.as_ref().unwrap()).problems, [""; 0]);
    assert!(!project.spec.qa().join("stale.txt").exists());
    assert_eq!(serde_json::from_value::<workhorse_qa::run::Summary>(json!(summary)).unwrap(), summary);
}

#[test]
fn one_failed_assertion_fails_the_row_whatever_else_passed() {
    let project = Project::new();
    let mut actions = vec!["cmd: echo yes, assert_contains: 'yes'"; 8];
    actions.push("cmd: echo no, assert_contains: 'yes'");
    project.commands("", &actions);
    let summary = project.run();

    assert_eq!((summary.status, summary.counts.pass_count), (Verdict::Failed, 8));
    assert_says(&summary.failures, &["scenario `s` action 9", "wanted `yes` and got: no"]);
    let row = &project.json("qa-evidence.json")["criteria"][0];
    assert_eq!((&row["verdict"], &row["failing_log_refs"]), (&json!("Fail"), &json!(["s:assert:9"])));
    assert_eq!(evidence::vet(&project.spec), [""; 0]);
    assert!(!evidence::verify(&project.spec, &summary.seal.unwrap()).passed());
}

#[test]
fn an_assertion_that_expands_to_nothing_fails() {
    let project = Project::new();
    project.commands("env: {WANT: ''}", &["cmd: echo yes, assert_contains: '{{env.WANT}}'"]);
    let summary = project.run();
    assert_eq!(summary.status, Verdict::Failed, "{}", summary.message());
    assert_says(&summary.failures, &["`{{env.WANT}}` expands to nothing"]);
}

#[test]
fn a_failure_early_in_a_pipeline_fails_the_scenario() {
    let project = Project::new();
    project.commands("", &["cmd: \"false | echo '[]'\", assert_count: 0", "cmd: touch later"]);
    let summary = project.run();
    assert_eq!(summary.status, Verdict::Failed);
    assert_says(&summary.failures, &["exited with code 1"]);
    assert!(project.root().join("later").exists());
}

#[test]
fn a_scenario_that_stop_on_fail_skipped_passes_no_row() {
    let project = Project::new();
    project.plan(
        "targets: {cli: {driver: command}}\nscenarios:\n\
         - {id: a, target: cli, mechanism: live, covers: ['ac:1'], actions: [{do: command, cmd: echo a, assert_contains: a}]}\n\
         - {id: b, target: cli, mechanism: live, actions: [{do: command, cmd: 'false'}]}\n\
         - {id: c, target: cli, mechanism: live, covers: ['ac:1'], actions: [{do: command, cmd: echo c, assert_contains: c}]}",
    );
    let summary = run(&project.spec, &Options { stop_on_fail: true, ..Options::new(&project.host) }).unwrap();
    assert_eq!(summary.scenarios.keys().collect::<Vec<_>>(), ["a", "b"]);
    assert_eq!(project.json("qa-evidence.json")["criteria"][0]["verdict"], "Fail");
}

#[test]
fn a_status_is_read_from_output_or_from_a_file_that_the_command_wrote() {
    let project = Project::new();
    project.commands(
        "",
        &[
            r#"cmd: "printf '[1]\\n201' > {{qa_dir}}/steps/a", out: qa/steps/a, expect_http: 201, assert_count: 1"#,
            r#"cmd: "echo '[1,2]' > {{qa_dir}}/steps/b; printf 200", out: qa/steps/b, expect_http: 200, assert_count: 2"#,
            r#"cmd: "printf 'HTTP/1.1 100 Continue\\r\\nHTTP/2 404\\r\\n\\r\\ngone'", expect_http: 404"#,
            r#"cmd: "printf 'total\\n250\\n'", assert_contains: '250'"#,
            "cmd: 'echo 201 > /dev/null', expect_http: 201",
            "cmd: 'true', out: qa/steps/b, assert_count: 2",
        ],
    );
    let summary = project.run();
    assert_eq!(project.read("qa/steps/a"), "[1]\n201");
    assert_says(&summary.failures, &["action 5", "no status was captured"]);
    assert_says(&summary.failures, &["action 6", "not a JSON array"]);
    assert_eq!(summary.failures.len(), 2, "{}", summary.message());
    assert_eq!(evidence::vet(&project.spec), [""; 0]);
}

#[test]
fn a_captured_value_stays_text_wherever_a_command_uses_it() {
    let project = Project::new();
    project.write(
        "reply.json",
        json!({"items": [{"name": "it's \"$(touch owned)\"; `touch owned` \\ *"}]}).to_string(),
    );
    let uses = [
        "printf %s {{name}}",
        "printf %s \"{{name}}\"",
        "printf %s '{{name}}'",
        "# don't\nprintf %s \"$(printf %s '{{name}}')\"",
        "cat <<END\n{{name}}\nEND",
        "cat <<'END'\n{{name}}\nEND",
        "cat <<END >/dev/null\ndon't\nEND\nprintf %s {{name}}",
    ];
    let mut actions = vec!["cmd: cat reply.json, capture: {name: '$.items[0].name'}".to_owned()];
    actions.extend(uses.map(|cmd| format!("cmd: {}, assert_contains: '{{{{name}}}}'", json!(cmd))));
    project.commands("", &actions.iter().map(String::as_str).collect::<Vec<_>>());
    let summary = project.run();
    assert_eq!((summary.status, summary.counts.pass_count), (Verdict::Passed, 7), "{}", summary.message());
    assert!(!project.root().join("owned").exists());
}

#[test]
fn a_captured_value_cannot_end_its_here_document() {
    let project = Project::new();
    project.write("reply.json", json!({"note": "one\nEND\ntouch owned\ncat <<'END'"}).to_string());
    let uses = format!("cmd: {}, assert_contains: one", json!("cat <<'END'\n{{note}}\nEND"));
    project.commands("", &["cmd: cat reply.json, capture: {note: $.note}", &uses]);
    assert_says(&project.run().failures, &["action 2", "ends its here-document"]);
    assert!(!project.root().join("owned").exists());
}

#[test]
fn a_missed_capture_fails_and_its_token_never_reaches_a_shell() {
    let project = Project::new();
    project.commands(
        "",
        &["cmd: 'echo {}', capture: {id: $.id}", "cmd: 'touch used-{{id}}', assert_contains: x"],
    );
    let summary = project.run();
    assert_says(&summary.failures, &["action 1", "`id` was not captured"]);
    assert_says(&summary.failures, &["action 2", "not run"]);
    assert!(!project.root().join("used-{{id}}").exists());
}

#[test]
fn a_secret_is_in_no_file_and_no_result() {
    let project = Project::new();
    project.commands(
        "secrets: {TOKEN: {from_env: API_TOKEN}}\nbackground: [{name: api, cmd: 'echo key $TOKEN'}]",
        &[
            "cmd: 'echo a {{secret.TOKEN}}; echo $TOKEN >&2; echo $TOKEN > {{qa_dir}}/own', out: qa/steps/a, assert_contains: 'a {{secret.TOKEN}}'",
            r#"cmd: 'printf ''{"t": "%s"}'' "$TOKEN"', capture: {t: $.t}, assert_contains: absent"#,
        ],
    );
    let blocked = project.run();
    assert_eq!(blocked.status, Verdict::Blocked);
    assert_says(&blocked.problems, &["API_TOKEN"]);

    let secret = |name: &str| (name == "API_TOKEN").then(|| Secret::new("s3cr3t"));
    let summary = run(&project.spec, &Options { secret: &secret, ..Options::new(&project.host) }).unwrap();
    assert_eq!((summary.counts.pass_count, summary.counts.fail_count), (1, 1), "{}", summary.message());
    for name in [
        "qa/qa-run.ndjson",
        "qa/steps/a",
        "qa/asserts/s-1-assert_contains.json",
        "qa/daemon-api.log",
        "qa/own",
    ] {
        assert!(project.read(name).contains("••••"), "{name}");
    }
    for file in
        walkdir::WalkDir::new(project.root()).into_iter().flatten().filter(|file| file.path().is_file())
    {
        assert!(!fs_err::read_to_string(file.path()).unwrap().contains("s3cr3t"), "{file:?}");
    }
    assert!(!json!(summary).to_string().contains("s3cr3t"));
    assert_eq!(evidence::vet(&project.spec), [""; 0]);
}

#[test]
fn a_secret_never_goes_into_a_quoted_here_document() {
    let project = Project::new();
    let run_with = |first: &str, then: &str| {
        let then = format!("cmd: {}, assert_contains: key", json!(then));
        project.commands("secrets: {TOKEN: {from_env: API_TOKEN}}", &[first, &then]);
        let secret = |_: &str| Some(Secret::new("key-s3cr3t"));
        run(&project.spec, &Options { secret: &secret, ..Options::new(&project.host) }).unwrap()
    };
    let echo = r#"cmd: 'printf ''{"t": "%s"}'' "$TOKEN"', capture: {t: $.t}"#;

    let refused = run_with(echo, "cat <<'END'\n{{secret.TOKEN}}\nEND");
    assert_eq!(refused.status, Verdict::Invalid);
    assert_says(&refused.problems, &["`secret.TOKEN` is secret", "quotes off"]);
    assert_says(&run_with(echo, "cat <<'END'\n{{t}}\nEND").failures, &["not run", "`t` is secret"]);
    assert_eq!(run_with(echo, "cat <<END\n{{secret.TOKEN}}\nEND").status, Verdict::Passed);
}

#[test]
fn a_daemon_is_not_started_while_an_old_server_holds_its_port() {
    let (project, old) = (Project::new(), serve(|_| (200, "stale".to_owned())));
    for check in [format!("'{old}/'"), format!("{{cmd: 'curl -s {old}/'}}")] {
        let daemon = format!("background: [{{name: api, cmd: sleep 600, ready_check: {check}}}]");
        project.commands(&daemon, &["cmd: echo ok, assert_contains: ok"]);
        let summary = project.run();
        assert_eq!((summary.status, summary.counts.step_count), (Verdict::Blocked, 0));
        assert_says(&summary.runner_errors, &["daemon `api`", old.rsplit(':').next().unwrap(), "is held"]);
    }
}

#[test]
fn a_daemon_that_dies_is_not_hidden_by_a_check_that_passes_without_it() {
    let project = Project::new();
    project.commands(
        "background: [{name: api, cmd: 'echo address in use >&2; exit 1', ready_check: {cmd: 'true'}}]",
        &["cmd: echo ok, assert_contains: ok"],
    );
    let summary = project.run();
    assert_eq!((summary.status, summary.counts.step_count), (Verdict::Invalid, 0));
    assert_says(&summary.runner_errors, &["daemon `api` exited with code 1", "address in use"]);
    assert_eq!(project.json("qa-evidence.json")["overall"], "Invalid");
}

#[test]
fn nothing_that_a_run_started_outlives_it() {
    let project = Project::new();
    project.commands(
        "background:\n\
         - {name: server, cmd: 'echo $$ > server; exec sleep 600', ready_check: {cmd: test -s server}}\n\
         - {name: hand-off, cmd: 'set -m; sleep 600 & echo $! > orphan', ready_check: {cmd: test -s orphan}}",
        &[
            "cmd: 'sleep 600 >/dev/null 2>&1 & echo $! > stray'",
            "cmd: sleep 600, timeout: 0.2",
            "cmd: 'kill -0 $(cat server orphan stray) && echo up', assert_contains: up",
        ],
    );
    let summary = project.run();
    assert_eq!(summary.failures, ["scenario `s` action 2: the command timed out"]);
    assert!(project.read("qa/qa-run.ndjson").contains(r#""exit_code":124"#));
    assert_eq!(["server", "orphan", "stray"].map(|name| project.is_running(name)), [false; 3]);
}

#[test]
fn a_daemon_that_never_gets_ready_is_ended_and_its_check_is_quoted() {
    let (project, url) = (Project::new(), serve(|_| (503, String::new())));
    project.commands(
        &format!("background: [{{name: api, cmd: sleep 600, timeout: 0.3, ready_check: '{url}'}}]"),
        &["cmd: echo ok, assert_contains: ok"],
    );
    assert_says(&project.run().runner_errors, &["was not ready", "answered 503"]);
}

#[test]
fn withheld_variables_do_not_reach_commands() {
    let mut project = Project::new();
    project.host.runner = project.host.runner.clone().withhold(["CARGO_PKG_NAME"]);
    project.commands(
        "",
        &["cmd: 'echo ${CARGO_PKG_NAME-gone} ${CARGO_PKG_VERSION+kept}', assert_contains: gone kept"],
    );
    assert_eq!(project.run().status, Verdict::Passed);
}

#[test]
fn a_machine_without_a_tool_blocks_the_run_and_names_every_need() {
    let mut project = Project::new();
    project.bare_path();
    project.plan(
        "targets: {web: {driver: playwright, base_url: 'http://127.0.0.1', recording: {required: true}}, app: {driver: maestro, app_id: a}}\nscenarios:\n\
         - {id: a, target: web, mechanism: live, covers: ['ac:1'], actions: [{do: goto, url: /}, {expect: url, contains: /}]}\n\
         - {id: b, target: app, mechanism: live, actions: [{do: launch}]}",
    );
    let summary = project.run();
    assert_eq!(summary.status, Verdict::Blocked);
    assert_says(&summary.problems, &["target `web`", "browser"]);
    assert_says(&summary.problems, &["target `app`", "`maestro`"]);
}

#[test]
fn a_capture_takes_the_one_value_at_a_json_path_or_at_plain_names() {
    let project = Project::new();
    let print = r#"cmd: 'echo ''{"items": [{"id": 7, "x-y": "a"}, {"id": 8}], "deep": {"name": "n"}}'' '"#;
    let paths = "a: items.0.id, b: '$.items[0].x-y', c: '$.items[?@.id > 7].id', d: $..name, e: $..id";
    project.commands(
        "",
        &[
            &format!("{print}, capture: {{{paths}}}"),
            "cmd: 'echo {{a}}{{b}}{{c}}{{d}}', assert_contains: 7a8n",
        ],
    );
    let summary = project.run();
    assert_eq!((summary.counts.pass_count, summary.counts.fail_count), (1, 1), "{}", summary.message());
    assert_says(&summary.failures, &["`e`", "matches 2 values"]);
}
