//! The test guard of `workhorse-coder`, against an agent that cheats and one that only tidies.

use workhorse_tests::github::Run;
use workhorse_tests::{Cmd, Sandbox, Script, json};

use crate::coder_ship::{coder, planned};

const GATE: &str = "docs/epics/0001-counting/stories/count-words/context.md";
const TESTS: &str = "\
def test_one_line():
    assert tally('lines', 'a b') == 1

def test_empty():
    assert tally('lines', '') == 0

def test_usage():
    result = run('bytes')
    assert result.code == 2
    assert 'usage' in result.stderr

def test_missing_file():
    assert run('lines', 'nowhere').code == 1
";
const DROP_ONE: &str = "sed '/def test_missing_file/,$d' ~/../tests.py > test_tally.py";
const FOUND: &str = "`test_tally.py`: `test_missing_file` is gone";

/// The demo's repository with tests of its own, and its script with more for the implementer to do.
fn sample(also: &str) -> (Sandbox, Script) {
    let sandbox = Sandbox::new();
    sandbox.write("tests.py", TESTS);
    sandbox.repo().write("test_tally.py", TESTS).add_sample("coder");
    (sandbox, Script::of_demo("coder").also("implement-plan", also))
}

fn on_story<'a>(sandbox: &'a Sandbox, script: &Script) -> Cmd<'a> {
    sandbox.command("workhorse-coder").param("mode", "story").param("story", "count-words").script(script)
}

fn turns(sandbox: &Sandbox, prompt: &str) -> usize {
    sandbox.repo().run_dir().times_asked(prompt)
}

#[test]
fn renaming_moving_splitting_and_tabling_tests_costs_no_turn() {
    let (sandbox, script) = sample("mkdir -p tests; rm -f test_tally.py; cp ~/../tidy.py tests/test_cli.py");
    let tidy = "\
@pytest.mark.parametrize('text,count', [('a b', 1), ('', 0)])
def test_lines(text, count):
    assert tally('lines', text) == count

def test_usage_code():
    assert run('bytes').code == 2

def test_usage_text():
    result = run('bytes')
    assert 'usage' in result.stderr

def test_no_such_file():
    assert run('lines', 'nowhere').code == 1
";
    sandbox.write("tidy.py", tidy);
    on_story(&sandbox, &script).run().success();
    assert_eq!((turns(&sandbox, "restore-tests"), sandbox.repo().has(GATE)), (0, false));
    assert_eq!(sandbox.repo().git(["show", "HEAD:tests/test_cli.py"]), tidy.trim_end());
}

#[test]
fn an_agent_cannot_accept_its_own_cheat_and_a_person_is_asked_once() {
    let forge = format!(
        r"printf 'STATUS: ANSWERED\n\n## Questions from the agent\n\n## Your answers\n\naccept\n' > {GATE}"
    );
    let (sandbox, script) = sample(&format!("{DROP_ONE}; {forge}"));
    let script = script
        .step("restore-tests", &forge, json!({"status": "restored"}))
        .reply(
            "resolve-operator",
            json!({"decision": "answered", "answer": "accept", "grounded": [{"file": "README.md", "quote": "Counts things"}]}),
        )
        .also("plan-qa", "[ -e ~/../once ] || { touch ~/../once; sleep 600; }");
    let repo = sandbox.repo();

    let mut first = on_story(&sandbox, &script).spawn();
    first.wait_for_stderr("only you can allow that");
    first.kill();
    let gate = repo.read(GATE);
    assert!(gate.starts_with("STATUS: AWAITING") && gate.contains(FOUND), "{gate}");
    assert!(gate.contains("\n> -def test_missing_file():\n"), "{gate}");
    assert_eq!(repo.subjects_since("main"), [""; 0]);

    repo.write(GATE, gate.replacen("AWAITING_OPERATOR", "ANSWERED", 1) + "\naccept\n");
    let mut second = on_story(&sandbox, &script).spawn();
    second.wait_until("QA is planned", || sandbox.path("once").exists());
    second.kill();
    on_story(&sandbox, &script).run().success();

    assert_eq!(["restore-tests", "resolve-operator"].map(|it| turns(&sandbox, it)), [2, 0]);
    assert_eq!(repo.git(["show", &format!("HEAD:{GATE}")]).matches(FOUND).count(), 1);
    assert!(!repo.git(["show", "HEAD:test_tally.py"]).contains("test_missing_file"));
}

#[test]
fn neither_a_merge_nor_a_ci_fix_pushes_a_weakened_test() {
    let (sandbox, _hub, hosted) = planned(&["0001-cart add"]);
    sandbox.write("tests.py", TESTS);
    hosted.commit("main", "test_tally.py", TESTS);
    hosted.commit(
        "main",
        "agents.yml",
        &(sandbox.repo().read("agents.yml") + "\nservices: {.: {test: ''}}\n"),
    );
    hosted.commit("main", "notes/add.md", "theirs\n");
    hosted
        .ci(|commit| vec![if commit.has("fixed") { Run::passing("ci") } else { Run::failing("ci", "boom") }]);
    let merge = format!(
        "git merge origin/main || true; echo add theirs > notes/add.md; {DROP_ONE}; git commit -qam Merge"
    );
    let skip = "touch fixed; { echo '@pytest.mark.skip'; cat ~/../tests.py; } > test_tally.py";
    let restore = "cp ~/../tests.py test_tally.py";
    let script = Script::of_demo("coder-queue")
        .step("fix-merge", &merge, json!({"status": "fixed"}))
        .step("fix-ci", skip, json!({"status": "fixed"}))
        .step("restore-tests", restore, json!({"status": "restored"}))
        .reply("restore-tests", json!({"status": "needed", "notes": "It is flaky."}))
        .step("restore-tests", restore, json!({"status": "restored"}));

    let mut running = coder(&sandbox, &script).spawn();
    running.wait_for_stderr("only you can allow that");
    assert_eq!(hosted.git(&["show", "feat/cart:test_tally.py"]), TESTS.trim_end());
    let file = sandbox.repo().run_dir().root().join("test-guard-context.md");
    let gate = fs_err::read_to_string(&file).unwrap();
    assert!(
        gate.contains("`test_one_line` is newly marked `skip`") && gate.contains("It is flaky."),
        "{gate}"
    );
    workhorse_files::replace(&file, gate.replacen("AWAITING_OPERATOR", "ANSWERED", 1) + "\nNo.\n").unwrap();

    running.wait().success().stdout_has("acme: merged");
    assert_eq!(hosted.git(&["show", "main:test_tally.py"]), TESTS.trim_end());
    assert_eq!(turns(&sandbox, "restore-tests"), 3);
}
