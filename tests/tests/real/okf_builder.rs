//! `workhorse-okf-builder` with a real web app, a real Chromium and a real agent CLI.

#![expect(clippy::unwrap_used, reason = "a helper reports trouble by failing the test")]

use workhorse_tests::model::{Model, Step};
use workhorse_tests::{Cmd, Sandbox, Script, Value, demo, free_port, json, real};

const FORM: &str = "docs/features/pantry/gui/screens/new-item.md";

fn command<'a>(sandbox: &'a Sandbox, args: &[&str]) -> Cmd<'a> {
    sandbox.command("workhorse-okf-builder").args(args).param("service", "pantry")
}

fn report(sandbox: &Sandbox, slug: &str, state: &str) -> Value {
    serde_json::from_str(&sandbox.repo().read(format!("docs/specs/{slug}/vet/{state}-report.json"))).unwrap()
}

#[test]
fn the_demo_walks_to_a_second_screen_and_a_control_that_does_not_render_is_reported() {
    let sandbox = real::sandbox(&["chromium", "python3"]).confining();
    let repo = sandbox.repo();
    repo.add_sample("okf-builder");
    // Other tests run this demo too, and would take an app on its usual port for their own.
    let (port, script) =
        (free_port().to_string(), fs_err::read_to_string(demo("okf-builder").join("script.yml")));
    sandbox.write("demo.yml", script.unwrap().replace("8731", &port));

    command(&sandbox, &["run", "--cli", "script", "--script", "../demo.yml"]).run().success().stdout_has(
        "The walkthrough is finished. 2 of 2 screens have evidence from a browser.\nNothing is committed",
    );
    for slug in ["pantry-shelf", "pantry-new-item"] {
        assert_eq!(report(&sandbox, slug, "default")["summary"]["status"], "clean");
        assert!(repo.has(format!("docs/features/pantry/gui/screenshots/{slug}-default.png")));
    }
    assert!(repo.has("docs/specs/pantry-new-item/vet/default-save-button.png"));
    assert!(repo.read(FORM).contains("name: Put on the shelf"));
    assert!(repo.status().iter().all(|line| line.starts_with("?? docs/")), "{:?}", repo.status());
    assert_eq!(sandbox.processes(), []);

    // The page now promises a control that the app lacks, and leaves out one that it has.
    let page = repo.read(FORM).replace("- role: textbox\n- name: Name", "- role: link\n- name: Cancel");
    let page = page.replace("name-box", "cancel").replace("- vet:", "- earlier:");
    repo.write(FORM, page + "\n### problem\n- role: alert\n- name: none\n");
    let walk = format!(
        r#"cdp=$(sed -n 's/.*--cdp-url \(http[^ `]*\).*/\1/p' | sed -n 1p)
        browse() {{ ostler browse --cdp-url "$cdp" "$@"; }}
        browse goto http://127.0.0.1:{port} && browse click --text "add an"
        browse click --role button --name Save > '{seen}' || browse snapshot --json >> '{seen}'
        browse screenshot docs/specs/form.png
        browse manifest docs/specs/form.json --screen {FORM} --hidden problem
        ostler vet docs/specs/form.png --manifest docs/specs/form.json --cdp-url "$cdp" --slug pantry-new-item --write
        sed -i 's/^- earlier:/- vet:/' {FORM}"#,
        seen = sandbox.path("tmp/seen").display()
    );
    command(&sandbox, &["run", "walkthrough-web"])
        .script(&Script::new().step("walkthrough-web", &walk, json!({"walk_status": "confirmed"})))
        .run()
        .success()
        .stdout_has(&format!("did not render; fix the page or the app:\n  `cancel` on {FORM}"));

    let report = report(&sandbox, "pantry-new-item", "default");
    assert_eq!(
        (&report["summary"]["missingCount"], &report["summary"]["unexpectedCount"]),
        (&json!(1), &json!(1))
    );
    assert_eq!(report["unexpected"][0]["role"], "textbox");
    let seen = fs_err::read_to_string(sandbox.path("tmp/seen")).unwrap();
    assert!(seen.contains(r#"the page has button "Put on the shelf""#), "{seen}");
    assert!(seen.contains(r#""selector": "body > main > form > button""#), "{seen}");
    assert_eq!(sandbox.processes(), []);
}

#[test]
fn claude_documents_a_library_with_the_ostler_on_its_path() {
    let model = Model::start();
    let sandbox = model.sandbox("claude");
    let repo = sandbox.repo();
    repo.write("pantry/shelf.py", "class Shelf: pass\n").commit("Add the library");

    let shelf =
        json!({"kind": "concept", "target": "concept:shelf", "context": "pantry/shelf.py", "requeue": false});
    let write = "ostler scaffold concept shelf --service pantry --title Shelf && \
                 sed -i 's|^- code:.*|- code: pantry/shelf.py::Shelf|' docs/features/pantry/concepts/shelf.md && \
                 echo 'An empty class, with no members yet.' >> docs/features/pantry/concepts/shelf.md";
    let verdict = json!({"code": "pantry/shelf.py::Shelf", "fault": "", "line": "class Shelf: pass"});
    model
        .on("This turn finds the ways in", [Step::reply(json!({"discovered": [shelf]}))])
        .on(
            "## Your item",
            [Step::run(write), Step::reply(json!({"doc_status": "documented", "discovered": []}))],
        )
        .on("has run dry", [Step::reply(json!({"discovered": [], "waived": []}))])
        .on("You are their only reader", [Step::reply(json!({"verdicts": [verdict]}))]);

    command(&sandbox, &["run"]).run().success().stdout_has("2 of 2 source units are covered");
    assert_eq!(
        repo.run_dir().asked(),
        ["enumerate-surfaces", "investigate", "recheck-coverage", "check-explanations"]
    );
    assert_eq!(sandbox.processes(), []);
}
