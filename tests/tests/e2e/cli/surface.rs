//! What the command prints, and its smaller subcommands.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use workhorse_tests::{Sandbox, json};

use super::{at_question, claude_that, errand, greets, greets_after, hello};

#[test]
fn a_run_names_its_agent_tells_each_step_and_prints_only_its_result_on_stdout() {
    let sandbox = Sandbox::new();
    let _filters = sandbox.filters().bind_to_scope();
    insta::assert_snapshot!(hello(&sandbox).script(&greets()).run(), @r"
    exit status: 0
    --- stdout
    Hi there
    --- stderr
    [workhorse] hello-world starts; its record is .agents/runs/hello-world-[RUN]
    [workhorse] agent: script, a scripted stand-in: no model runs, and replies come from [SANDBOX]/script.yml
    [workhorse] sandbox: off; the agent and its code can read and change all that you can
    [greet] asking script; the prompt is .agents/runs/hello-world-[RUN]/turns/001-00001-greet/prompt.md
    [greet] answered after [DURATION]
    [workhorse] done after [DURATION] (1 turn, the agent reports no cost)
    ");
}

#[test]
fn the_work_item_is_named_once_and_the_states_only_for_debugging() {
    let sandbox = Sandbox::new();
    let run = |level| {
        errand(&sandbox).env("WORKHORSE_LOG_LEVEL", level).args(["--run-id", level]).script(&greets()).run()
    };
    let plain = run("info");
    assert!(
        plain.stderr.matches("] working on ").count() == 1 && !plain.stderr.contains('→'),
        "{}",
        plain.stderr
    );
    run("debug").stderr_has("→ judge");
}

#[test]
fn what_a_turn_cost_is_told_as_it_ends_and_in_the_total() {
    let sandbox = Sandbox::new();
    claude_that(&sandbox, "");
    errand(&sandbox)
        .param("rounds", 2)
        .run()
        .success()
        .stderr_has(", $0.25\n")
        .stderr_has("(2 turns, $0.50)");
}

#[test]
fn with_json_stdout_is_one_value_and_git_sees_no_run() {
    let sandbox = Sandbox::new();
    let outcome = hello(&sandbox).arg("--json").script(&greets()).run();
    assert_eq!(outcome.success().json(), json!({"greeting": "Hi there"}));
    assert_eq!(sandbox.repo().status(), [""; 0]);
}

#[test]
fn help_lists_the_params_of_the_flow_that_it_is_asked_about() {
    let sandbox = Sandbox::new();
    let main = errand(&sandbox).args(["run", "--help"]).run();
    for text in ["name=<text> [default: world]", "How many greetings.", "ask=<boolean>", "repo_dir=", "crowd"]
    {
        main.success().stdout_has(text);
    }
    let crowd = errand(&sandbox).args(["crowd", "--help"]).run();
    crowd.success().stdout_has("names=<list> [required]").never_says("rounds");
    errand(&sandbox).arg("--help").run().success().stdout_has("shout").stdout_has("Print a path in the");
}

#[test]
fn a_flow_runs_alone_and_tells_its_lanes_apart() {
    let sandbox = Sandbox::new();
    let outcome = errand(&sandbox).arg("crowd").param("names", r#"["ann","bob"]"#).script(&greets()).run();
    outcome.success().stdout_has("Hi there\nHi there").stderr_has("[ann greet]").stderr_has("[bob greet]");
}

#[test]
fn a_dry_run_needs_no_agent_and_is_never_resumed() {
    let sandbox = Sandbox::new();
    hello(&sandbox).arg("--dry-run").run().success().stderr_has("the dry run is clean");
    assert!(sandbox.repo().read(".agents/runs/hello-world-dry-run/greet/prompt.md").contains("world"));

    let at_a_question = errand(&sandbox).arg("--dry-run").param("ask", true).run();
    at_a_question.exits(1).stderr_has("[workhorse] ERROR: the dry run reached the question");
    errand(&sandbox).arg("--resume-latest").script(&greets()).run().exits(1).stderr_has("no unfinished run");
    errand(&sandbox)
        .args(["--resume-run", "dry-run"])
        .script(&greets())
        .run()
        .exits(1)
        .stderr_has("stand-ins");
}

#[test]
fn the_graph_the_version_and_completions_are_printed() {
    let sandbox = Sandbox::new();
    hello(&sandbox).arg("dot").run().success().stdout_has("digraph \"hello_world\"");
    hello(&sandbox).args(["dot", "--format", "mermaid", "-o", "graph.mmd"]).run().success();
    assert!(sandbox.repo().read("graph.mmd").starts_with("flowchart"));
    assert_eq!(hello(&sandbox).arg("version").run().success().stdout.trim(), env!("CARGO_PKG_VERSION"));
    hello(&sandbox).args(["completions", "bash"]).run().success().stdout_has("--resume-latest");
}

#[test]
fn a_printed_prompt_saved_as_a_flavor_renders_the_same() {
    let sandbox = Sandbox::new();
    let prompt = || {
        hello(&sandbox).script(&greets()).run().success();
        sandbox.repo().run_dir().turns()[0].prompt()
    };
    assert_eq!(hello(&sandbox).arg("prompts").run().success().stdout, "greet\n");
    let built_in = prompt();

    let source = hello(&sandbox).args(["prompts", "greet"]).run().stdout;
    sandbox.repo().write(".agents/flavors/hello-world/greet.md", &source);
    assert_eq!(prompt(), built_in);
    sandbox.repo().write(".agents/flavors/hello-world/greet.md", source + "Be brief.");
    assert!(prompt().contains("Be brief."));
}

#[test]
fn a_workflows_own_subcommand_parses_its_own_arguments() {
    let sandbox = Sandbox::new();
    errand(&sandbox).args(["where", "a.txt"]).run().success().stdout_has("/acme/a.txt");
    errand(&sandbox).args(["where", "--help"]).run().success().stdout_has("Usage: workhorse-errand where");
    errand(&sandbox).arg("where").run().exits(2).stderr_has("<FILE>");
}

#[test]
fn a_tool_is_a_subcommand_and_comes_first_on_the_path_of_agents_and_nodes() {
    let sandbox = Sandbox::new();
    errand(&sandbox).args(["shout", "--help", "me"]).run().success().stdout_has("--HELP ME");
    errand(&sandbox).arg("shout").run().exits(3);

    sandbox.stand_in("shout", "echo another");
    errand(&sandbox)
        .param("check", "shout node >>heard")
        .script(&greets_after("shout agent >heard"))
        .run()
        .success();
    assert_eq!(sandbox.repo().read("heard"), "AGENT\nNODE\n");
}

#[test]
fn an_agent_gets_its_directory_and_no_token_and_one_that_it_prints_is_kept_nowhere() {
    const TOKEN: &str = "open-sesame-0123456789";
    let sandbox = Sandbox::new();
    sandbox.repo().write("agents.yml", "workflow: {githubTokenEnv: ACME_TOKEN}").write("deep/down", "");
    let noise = json!({"type": "assistant", "message": {"content": [
        {"type": "tool_use", "name": "Bash", "input": {"command": format!("login {TOKEN}")}},
    ]}});
    claude_that(&sandbox, &format!("env >\"$HOME/env\"; echo '{noise}'; echo {TOKEN} >&2"));

    let command = hello(&sandbox).current_dir("deep").env("ACME_TOKEN", TOKEN).env("GH_TOKEN", "another-one");
    command.run().success().stderr_has("login ••••").never_says(TOKEN);

    let (env, root) = (fs_err::read_to_string(sandbox.home().join("env")).unwrap(), sandbox.path("acme"));
    for variable in ["PWD", "AGENT_REPO_DIR"] {
        assert!(env.lines().any(|line| line == format!("{variable}={}", root.display())), "{env}");
    }
    assert!(!env.contains("_TOKEN="), "{env}");
    sandbox.sh("grep -r login .agents").run().success();
    sandbox.sh(&format!("grep -r {TOKEN} .agents")).run().exits(1);
}

#[test]
fn a_runs_files_and_socket_are_its_owners_alone() {
    let sandbox = Sandbox::new();
    let _run = at_question(errand(&sandbox).script(&greets()));
    let dir = sandbox.repo().run_dir();
    for file in ["", "control.sock", "launch.json", "run.json", "checkpoint.json", "greet/prompt.md"] {
        let mode = fs_err::metadata(dir.root().join(Path::new(file))).unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "others can use `{file}`");
    }
}

#[test]
fn a_bug_in_a_node_stops_the_run_without_a_backtrace() {
    let sandbox = Sandbox::new();
    let outcome = errand(&sandbox).param("check", "panic").env("RUST_BACKTRACE", "1").script(&greets()).run();
    outcome.exits(1).stderr_has("has a bug").stderr_has("--resume-run").never_says("backtrace");
}
