//! The browser passes only on the working product, takes every key, and shows no secret.

use std::io::{Read, Write};
use std::net::TcpListener;

use workhorse_tests::{Sandbox, Value, real};

use super::web_story::App;

/// Runs each scenario's actions against `page`, which is served as `page.html`.
fn run(sandbox: &Sandbox, app: &App, page: &str, password: &str, scenarios: &[&str]) -> Value {
    sandbox.repo().write("web/page.html", format!("<!doctype html><meta charset=utf-8>{page}"));
    if !sandbox.repo().status().is_empty() {
        sandbox.repo().commit("Add a page");
    }
    let scenarios = scenarios.iter().enumerate().map(|(n, actions)| {
        let actions = actions.replace("OPEN", "{do: goto, url: page.html}").replace('\n', " ");
        format!(
            "- {{id: s{n}, target: web, mechanism: live, covers: ['ac:1', 'ac:2'], actions: [{actions}]}}\n"
        )
    });
    let plan = format!(
        "version: 2\nrun_id: r\nstory: add-note\nsecrets: {{PASSWORD: {{from_env: PASSWORD}}}}\n\
         targets: {{web: {{driver: playwright, base_url: 'http://127.0.0.1:PORT', viewport: {{width: 400, height: 200}}}}}}\n\
         scenarios:\n{}",
        scenarios.collect::<String>()
    );
    app.run(&plan).env("PASSWORD", password).run().json()
}

#[test]
fn an_assertion_that_holds_by_accident_fails() {
    let sandbox = real::sandbox(&["chromium", "ffmpeg"]);
    let app = App::start(&sandbox);
    let page = r#"<p>Eat</p>
        <button id=throws onclick="document.querySelector('p').remove(); null.x">a</button>
        <button id=rejects onclick="Promise.reject(new Error('no luck'))">b</button>
        <button id=blanks onclick="document.body.replaceChildren()">c</button>"#;
    let gone = "{expect: hidden, locator: {text: Eat}, timeout: 0.3}";
    let cases = [
        ("OPEN, {do: click, locator: {css: '#throws'}}", "nothing caught: TypeError"),
        ("OPEN, {do: click, locator: {css: '#rejects'}}", "nothing caught: Error: no luck"),
        ("OPEN, {do: click, locator: {css: '#blanks'}}", "the page is blank"),
        ("{do: goto, url: 'data:text/html,Hello'}", "not on the product"),
        ("OPEN, {do: goto, url: 'about:blank'}", "the page is blank"),
    ];
    let scenarios = cases.map(|(actions, _)| format!("{actions}, {gone}"));
    let summary = run(&sandbox, &app, page, "unused", &scenarios.each_ref().map(String::as_str));
    for (n, (_, said)) in cases.into_iter().enumerate() {
        let failure = summary["failures"][n].as_str().unwrap_or_default();
        assert!(
            failure.starts_with(&format!("scenario `s{n}`")) && failure.contains(said),
            "{said}: {summary:#}"
        );
    }
}

#[test]
fn an_error_page_passes_only_a_scenario_that_expects_what_it_shows() {
    let sandbox = real::sandbox(&["chromium", "ffmpeg"]);
    let app = App::start(&sandbox);
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let open = format!("OPEN, {{do: goto, url: 'http://{}'}}", server.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in server.incoming().flatten() {
            let _ = stream.read(&mut [0; 8192]);
            let _ = stream.write_all(b"HTTP/1.0 404 X\r\ncontent-type: text/html\r\n\r\nNo such page");
        }
    });
    let absent = format!("{open}, {{expect: count, locator: {{text: Eat}}, value: 0}}");
    let meant = format!("{absent}, {{expect: visible, locator: {{text: No such page}}}}");
    let summary = run(&sandbox, &app, "Eat", "unused", &[&absent, &meant]);
    assert!(summary["failures"][0].as_str().is_some_and(|it| it.contains("HTTP 404")), "{summary:#}");
    assert_eq!(summary["scenarios"]["s1"]["status"], "passed", "{summary:#}");
}

#[test]
fn an_app_that_draws_itself_late_is_waited_for() {
    let sandbox = real::sandbox(&["chromium", "ffmpeg"]);
    let app = App::start(&sandbox);
    let page = "<body><script>setTimeout(() => document.body.append('Eat'), 500)</script>";
    let scenarios = [
        "OPEN, {expect: hidden, locator: {text: Drink}}",
        "OPEN, {expect: hidden, locator: {text: Eat}, timeout: 2}",
    ];
    let summary = run(&sandbox, &app, page, "unused", &scenarios);
    assert_eq!(summary["scenarios"]["s0"]["status"], "passed", "{summary:#}");
    assert_eq!(summary["scenarios"]["s1"]["status"], "failed", "{summary:#}");
}

#[test]
fn a_key_is_pressed_by_its_value_or_by_its_code() {
    let sandbox = real::sandbox(&["chromium", "ffmpeg"]);
    let app = App::start(&sandbox);
    let press = |keys: &str| {
        keys.split(' ').map(|key| format!("{{do: press, key: '{key}'}}, ")).collect::<Vec<_>>().concat()
    };
    let actions = format!(
        "OPEN, {{do: press, locator: {{label: Done}}, key: Space}}, {{expect: checked, locator: {{label: Done}}}},
         {{do: fill, locator: {{label: Text}}, value: old}}, {} {{expect: value, locator: {{label: Text}}, value: 'a B!é+-5/', timeout: 2}},
         {} {{expect: value, locator: {{label: Text}}, value: 'a B!é+-5/a B!é+-5/', timeout: 2}}",
        press("Meta+a KeyA Space Shift+b Shift+Digit1 é + Minus Numpad5 Slash F5"),
        press("Control+a Control+x Control+v ControlOrMeta+v"),
    );
    let page = "<input type=checkbox aria-label=Done><input aria-label=Text>";
    let summary = run(&sandbox, &app, page, "unused", &[&actions]);
    assert_eq!(summary["status"], "passed", "{summary:#}");
}

#[test]
fn a_screenshot_is_the_same_whatever_the_secret() {
    let sandbox = real::sandbox(&["chromium", "ffmpeg"]);
    let app = App::start(&sandbox);
    let page = r#"<input aria-label=Key oninput="echo.textContent = localStorage.key = this.value">
        <pre>You typed <span id=echo></span></pre><script>echo.textContent = localStorage.key ?? ''</script>"#;
    let actions = r#"OPEN, {do: fill, locator: {label: Key}, value: "{{secret.PASSWORD}}"},
        {expect: text, locator: {css: '#echo'}, value: "{{secret.PASSWORD}}"}, {capture: screenshot, name: typed},
        {do: reload}, {capture: screenshot, name: shown}"#;
    let [one, other] = ["correct-horse", "BATTERY+STAPL"].map(|password| {
        let summary = run(&sandbox, &app, page, password, &[actions]);
        assert_eq!(summary["status"], "passed", "{summary:#}");
        let manifest: Value = serde_json::from_str(&app.read("qa/run-manifest.json")).unwrap();
        let shots =
            manifest["artifacts"].as_array().unwrap().iter().filter(|file| file["kind"] == "screenshot");
        shots.map(|file| file["sha256"].clone()).collect::<Vec<_>>()
    });
    assert_eq!((one.len(), &one), (2, &other));
}
