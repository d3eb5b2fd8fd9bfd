//! Every operation of the browser driver, passing and failing.

use workhorse_tests::{Sandbox, Value, fixture, real};

use super::web_story::App;

const HEAD: &str = r#"
version: 2
run_id: controls
story: add-note
secrets: {PASSWORD: {from_env: PASSWORD}}
targets:
  web: {driver: playwright, base_url: "http://127.0.0.1:PORT", viewport: {width: 641, height: 480}, recording: {fps: 5}}
scenarios:
"#;

/// Runs each list of actions as a scenario that starts on the page of controls.
fn run(sandbox: &Sandbox, app: &App, scenarios: &[&str]) -> Value {
    sandbox
        .repo()
        .write("web/controls.html", fs_err::read(fixture("notes/controls.html")).unwrap_or_default())
        .commit("Add controls");
    let scenario = |(n, actions): (usize, &&str)| {
        let actions: Vec<_> = actions.trim().lines().map(str::trim).collect();
        let start = "{do: goto, url: controls.html}, {expect: text, locator: {test_id: visits}, value: 1}";
        format!(
            "  - {{id: s{n}, target: web, mechanism: live, covers: ['ac:1', 'ac:2'], actions: [{start}, {}]}}\n",
            actions.join(", ")
        )
    };
    let plan = HEAD.to_owned() + &scenarios.iter().enumerate().map(scenario).collect::<String>();
    app.run(&plan).env("PASSWORD", "correct-horse").run().never_says("correct-horse").json()
}

#[test]
fn every_operation_does_what_a_user_would() {
    let sandbox = real::sandbox(&["chromium", "ffmpeg"]);
    let app = App::start(&sandbox);
    let controls = r#"
        {expect: disabled, locator: {role: button, name: Send}}
        {do: click, locator: {label: I agree}}
        {expect: checked, locator: {role: checkbox}}
        {expect: enabled, locator: {css: '#send'}}
        {expect: hidden, locator: {text: was sent}}
        {do: tap, locator: {role: button, name: Send}}
        {do: wait_for_response, url: /api/notes}
        {expect: visible, locator: {text: was sent}}
        {do: select, locator: {label: Size}, value: Large}
        {expect: value, locator: {role: combobox}, value: l}
        {do: fill, locator: {label: Due}, value: '2030-01-02'}
        {expect: value, locator: {label: Due}, value: '2030-01-02'}
        {do: fill, locator: {label: Password}, value: "{{secret.PASSWORD}}"}
        {expect: value, locator: {label: Password}, value: "{{secret.PASSWORD}}"}
        {expect: selected, locator: {role: tab, name: One}}
        {expect: count, locator: {role: tab}, value: 2}
        {do: click, locator: {text: Inside}}
        {expect: visible, locator: {role: button, name: Done}}
        {do: wait_for_idle}
        {capture: accessibility_snapshot, name: tree}
        {capture: body_text}
        {capture: screenshot, name: whole}"#;
    let travel = r#"
        {do: clear, locator: {label: Search}}
        {expect: value, locator: {label: Search}, value: ''}
        {do: fill, locator: {label: Search}, value: "é'\"</script>"}
        {do: press, key: Control+a}
        {do: press, key: x}
        {do: press, locator: {label: Search}, key: Enter}
        {expect: url, value: '/index.html?q=x'}
        {do: back}
        {do: click, locator: {role: link, name: Far below}}
        {expect: hidden, locator: {role: heading, name: Controls}, timeout: 0.001}
        {expect: url, contains: index.html}"#;
    let summary = run(&sandbox, &app, &[controls, travel]);

    assert_eq!(summary["status"], "passed", "{summary:#}");
    assert!(
        app.read("qa/traces/s0-tree.accessibility-snapshot.txt").contains("checkbox \"I agree\" [checked]")
    );
    assert!(app.read("qa/traces/s0-23.body-text.txt").contains("It was sent"));
    let diagnostics = app.read("qa/traces/s0-diagnostics.json");
    assert!(diagnostics.contains("leaked ••••") && diagnostics.contains("Sure?"), "{diagnostics}");
    sandbox.sh("grep -rl correct-horse . \"$TMPDIR\" \"$HOME\"").run().exits(1);
}

#[test]
fn every_check_can_fail_and_says_what_it_saw() {
    let sandbox = real::sandbox(&["chromium", "ffmpeg"]);
    let app = App::start(&sandbox);
    let cases = [
        ("do: click, locator: {role: button, name: Sen}", "nothing matches it; the page has button"),
        ("do: click, locator: {role: tab}", "it matches 2 elements and must match one: <button> \"One\""),
        ("do: click, locator: {role: button, name: Send}", "it is disabled"),
        ("do: click, locator: {role: button, name: Under}", "it is covered by <div>"),
        ("do: select, locator: {label: Size}, value: Huge", "its options are \"Small\", \"Large\""),
        ("do: goto, url: 'http://127.0.0.1:PORT/none.txt'", "did not load"),
        ("do: wait_for_response, url: /api/", "nothing answered"),
        ("expect: visible, locator: {css: '#sent'}", "it is not visible"),
        ("expect: hidden, locator: {role: tab}", "it is visible"),
        ("expect: hidden, locator: {css: 'a[['}", "not a valid selector"),
        ("expect: checked, locator: {role: checkbox}", "it is not checked"),
        ("expect: selected, locator: {role: tab, name: Two}", "it is not selected"),
        ("expect: text, locator: {role: heading}, value: Control", "its whole text is \"Controls\""),
        ("expect: value, locator: {label: Search}, value: new", "its value is \"old\""),
        ("expect: count, locator: {role: tab}, value: 3", "it matches 2 elements, not 3"),
        ("expect: url, value: /", "the address is"),
    ];
    let scenarios = cases.map(|(action, _)| format!("{{{action}, timeout: 0.1}}"));
    let summary = run(&sandbox, &app, &scenarios.each_ref().map(String::as_str));

    assert_eq!(summary["status"], "failed", "{summary:#}");
    for (n, (_, said)) in cases.into_iter().enumerate() {
        let failure = summary["failures"][n].as_str().unwrap_or_default();
        assert!(
            failure.starts_with(&format!("scenario `s{n}` action 3")) && failure.contains(said),
            "{said}: {summary:#}"
        );
    }
}
