//! Our `ostler` and Python ostler 0.2.0 on the same files.

use workhorse_tests::{Cmd, Outcome, Sandbox, Value, fixture, real};

#[derive(Clone, Copy)]
enum Tool {
    Ours,
    Python,
}

const SCREENS: &str = "docs/features/web/gui/screens";

impl Tool {
    /// Words are split at spaces, and `~` is a space within one.
    fn run(self, sandbox: &Sandbox, line: &str) -> Outcome {
        let command: Cmd = match self {
            Self::Ours => sandbox.command("ostler"),
            Self::Python => sandbox.program(real::program("ostler")),
        };
        command.args(line.split(' ').map(|word| word.replace('~', " "))).run()
    }
}

#[track_caller]
fn assert_agree(sandbox: &Sandbox, line: &str) -> Value {
    let [ours, theirs] = [Tool::Ours, Tool::Python].map(|tool| tool.run(sandbox, &format!("{line} --json")));
    assert_eq!(
        (ours.status, ours.json()),
        (theirs.status, theirs.json()),
        "ours and theirs differ on `{line}`"
    );
    ours.json()
}

/// Builds a book with one tool's writers, and checks that both read it alike and find it clean.
fn both_read_a_book_written_by(writer: Tool) {
    let sandbox = real::sandbox(&["ostler"]);
    let repo = sandbox.repo();
    for line in [
        "create epic cart --title Cart:~the~basics",
        "create epic later --title 1.5",
        "todo add later",
        "todo add cart --front",
        "seed add cart totals --status researched --summary Café~\"totals\". --legacy-surface old --source-bullet Add~it",
        "seed add cart coupons --status dropped",
        "create story cart show-total --title Show --covers totals --depends add-item,sum",
        "create story cart add-item --title Add --covers totals",
        "create story cart sum --title yes --covers totals --depends add-item",
        "set-status add-item QA~passed:~twice",
        "backlog add tax Add~tax --section Money",
        "create spec add-item plan --title Plan",
        "create feature search --title Search --area web --route /search",
        "scaffold cli shop --service web",
        "scaffold command buy --in web/shop.md",
        "scaffold runbook local --service web",
        "scaffold step build --in web/ops/local.md",
    ] {
        writer.run(&sandbox, line).success();
    }
    for slug in ["show-total", "add-item", "sum"] {
        let file = format!("docs/epics/0001-cart/stories/{slug}/story.md");
        let story = repo.read(&file).replace("## Context\n", "## Context\n\nWhy.\n");
        repo.write(&file, story.replace("Criteria\n", "Criteria\n\n- It works.\n"));
    }
    for key in ["totals", "coupons", "sum"] {
        writer.run(&sandbox, &format!("freeze {key} --by owner")).success();
    }

    // Python warns about the id registry that its own writers make, so only its errors count there.
    assert_eq!(Tool::Ours.run(&sandbox, "doctor --json").json()["findings"], Value::Array(Vec::new()));
    match writer {
        Tool::Ours => drop(assert_agree(&sandbox, "doctor")),
        Tool::Python => assert_eq!(writer.run(&sandbox, "doctor --json").json()["errors"], 0),
    }
    assert_eq!(assert_agree(&sandbox, "next-story cart")["slug"], "sum");
    for line in [
        "next-epic",
        "--handles list --type epic",
        "list --type story",
        "list --type seed",
        "list --type feature",
    ] {
        assert_agree(&sandbox, line);
    }
    for line in ["todo list", "backlog list", "graph", "search total", "query stories-covering-seed totals"] {
        assert_agree(&sandbox, line);
    }
}

#[test]
fn a_book_made_by_our_writers_is_clean_under_python() {
    both_read_a_book_written_by(Tool::Ours);
}

#[test]
fn a_book_made_by_pythons_writers_is_clean_under_ours() {
    both_read_a_book_written_by(Tool::Python);
}

#[test]
fn both_find_the_same_faults_and_routes_in_a_broken_book() {
    let sandbox = real::sandbox(&["ostler"]);
    let repo = sandbox.repo();
    repo.copy_from(fixture("books/planned"));
    let screen = |name: &str, body: &str| {
        repo.write(format!("{SCREENS}/{name}.md"), format!("---\ntype: screen\n---\n# {name}\n\n{body}"))
    };
    screen(
        "home",
        "- route: /\n- entry: yes\n- requires: none\n- params:\n- code: x.py\n\n## Components\n\n\
         ### go\n- role: link\n- name: `Go`\n- leads-to: [cart](cart.md)\n- code: units.py::Gone, gone.py\n\n\
         ### twin\n- role: link\n- name: Go\n- parent: [up](#up)\n\n## Notes\n\n[a](gone.md) [b](cart.md#gone)\n",
    );
    screen(
        "cart",
        "- route: /cart\n- requires:\n  - signed in at [home](home.md)\n- params:\n  - id: from [go](home.md#go)\n\n\
         ## Components\n\n### pay\n- selector: `#pay`\n- role: buton\n- name: Pay\n\n### close\n- role: button\n- name: none\n",
    );
    screen("lost", "- route: /lost\n");
    repo.write("docs/features/web/odd.md", "---\ntype: essay\n---\n")
        .write("docs/specs/x/plan.md", "# Plan\n");
    repo.write("docs/features/web/tool.md", "---\ntype: cli\n---\n# Tool\n");
    repo.write("docs/knowledge/far.md", "---\ntype: knowledge\nsurface: zzz\nold: 1\n---\n");
    let epic = "docs/epics/0001-core-conversions/epic.md";
    let broken = repo
        .read(epic)
        .replace("covers: mass", "covers: weight, script-output")
        .replace("(none)", "list-units, gone");
    repo.write(epic, broken + "\n### unfiled\n- title: Unfiled\n");

    let [ours, theirs] = [Tool::Ours, Tool::Python].map(|tool| {
        let report = tool.run(&sandbox, "doctor --json").exits(1).json();
        let keys = ["code", "severity", "ref", "epic", "path", "line", "fixable"];
        let findings = report["findings"].as_array().unwrap().iter();
        // We also say where an ungrounded record is.
        let shared =
            |finding: &Value| if finding["code"] == "ungrounded-surface" { &keys[..4] } else { &keys[..] };
        let row =
            |finding: &Value| shared(finding).iter().map(|key| finding[key].to_string()).collect::<Vec<_>>();
        findings.map(|finding| row(finding).join(" ")).collect::<Vec<_>>()
    });
    assert!(ours == theirs && ours.len() > 20, "ours: {ours:#?}\ntheirs: {theirs:#?}");
    for line in
        ["graph", "graph --orphans --surface web", "locators", &format!("reach --from {SCREENS}/home.md")]
    {
        assert_agree(&sandbox, line);
    }
}
