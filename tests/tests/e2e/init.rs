//! `init`, which writes the commands that work into `agents.yml`.

use workhorse_tests::Sandbox;

/// A Go module, and a `go` that runs this shell text.
fn module(go: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.repo().write("go.mod", "module fee\n");
    sandbox.stand_in("go", go);
    sandbox
}

#[test]
fn what_works_is_added_once_and_the_rest_of_the_file_is_kept() {
    let sandbox = module("true");
    let before = "# Ours.\nservices:\n  .:\n    lint: 'true' # quick\n";
    sandbox.repo().write("agents.yml", before);
    for news in ["added to", "nothing was added"] {
        sandbox.command("workhorse-coder").arg("init").run().success().stdout_has(news);
        assert_eq!(sandbox.repo().read("agents.yml"), format!("{before}    test: go test ./...\n"));
    }
}

#[test]
fn a_suite_that_names_its_failures_works() {
    let sandbox =
        module(r"printf '=== RUN   TestFee\n--- FAIL: TestFee (0.00s)\nFAIL\nFAIL\tfee\t0.01s\n'; exit 1");
    sandbox.command("workhorse-coder").arg("init").run().success().stdout_has("TestFee");
    assert!(sandbox.repo().read("agents.yml").contains("go test"));
}

#[test]
fn a_command_that_breaks_or_rewrites_a_file_is_not_written() {
    for (go, why) in [("echo no compiler; exit 2", "no compiler"), ("echo >> go.mod", "it changed `go.mod`")]
    {
        let sandbox = module(go);
        sandbox.repo().git(["add", "go.mod"]);
        sandbox.repo().git(["commit", "-m", "Add the module"]);
        sandbox.command("workhorse-coder").arg("init").run().exits(1).stdout_has(why);
        assert!(!sandbox.repo().has("agents.yml"));
    }
}
