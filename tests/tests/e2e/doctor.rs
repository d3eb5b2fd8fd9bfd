//! `doctor`, as a newcomer meets it.

#![expect(clippy::unwrap_used, reason = "a helper reports trouble by failing the test")]

use workhorse_tests::{Outcome, Sandbox, demo};

const CONFIG: &str = "home/.config/stablemate/config.toml";

/// An agent CLI that fails the test's run if it is asked for more than its version.
fn install(sandbox: &Sandbox, cli: &str) {
    sandbox.stand_in(cli, r#"[ "$*" = --version ] && echo "9.8.7 (stand-in)""#);
}

fn doctor(sandbox: &Sandbox, workflow: &str) -> Outcome {
    sandbox.command(&format!("workhorse-{workflow}")).arg("doctor").run()
}

/// `status: detail` of each check of this subject.
fn about(sandbox: &Sandbox, workflow: &str, subject: &str) -> String {
    let report = sandbox.command(&format!("workhorse-{workflow}")).args(["doctor", "--json"]).run().json();
    let checks = report["checks"].as_array().unwrap().iter().filter(|check| check["subject"] == subject);
    let lines = checks.map(|check| ["status", "detail"].map(|key| check[key].as_str().unwrap()).join(": "));
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn a_bare_machine_is_told_each_next_step() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    let _filters = sandbox.filters().bind_to_scope();
    insta::assert_snapshot!(doctor(&sandbox, "coder"));
}

#[test]
fn a_ready_repository_passes_and_nothing_is_written() {
    let mut sandbox = Sandbox::new();
    sandbox.set_env("GH_TOKEN", "a-value-to-hide");
    install(&sandbox, "claude");
    sandbox.stand_in("my-browser", "echo DevTools listening on ws://127.0.0.1:1/devtools >&2");
    sandbox.write(CONFIG, "browser = 'my-browser'\ndaily_budget_usd = 50");
    let repo = sandbox.repo();
    repo.copy_from(demo("coder").join("repo"));
    repo.write(".claude/skills/testing/SKILL.md", "---\ntags: [cli, tests]\n---\n");
    repo.write(".agents/flavors/coder/fix-lint.md", r#"Use {{ find_by_tags(tags=["house-style"]) }}."#);
    repo.git(["remote", "add", "origin", "https://github.com/acme/tally.git"]);

    let files = || sandbox.sh("cd .. && find acme home tmp | sort").run().stdout;
    let before = files();
    let _filters = sandbox.filters().bind_to_scope();
    insta::assert_snapshot!(doctor(&sandbox, "coder"));
    assert_eq!(files(), before);
}

#[test]
fn only_what_would_stop_a_run_fails_it() {
    let sandbox = Sandbox::new();
    install(&sandbox, "claude");
    for workflow in ["hello-world", "research", "coder"] {
        doctor(&sandbox, workflow).success();
    }
    doctor(&sandbox, "okf-builder").exits(1).stdout_has("holds no source code");
    sandbox.repo().write("shop.py", "def total(): ...\n");
    doctor(&sandbox, "okf-builder").success();
    doctor(&sandbox, "author").exits(1).stdout_has("there is no backlog");

    assert!(about(&sandbox, "research", "program").starts_with("advice: no program is selected"));
    sandbox.repo().write(".agents/program", "research/gone");
    doctor(&sandbox, "research").exits(1).stdout_has("research/gone");

    sandbox.repo().write("agents.yml", "services: {api: {test: no-such-tool --all, lint: cd api}}");
    let gates = about(&sandbox, "coder", "gates");
    assert!(gates.contains("\nready: ") && gates.contains("`no-such-tool` is not on PATH"), "{gates}");
    sandbox.repo().write("agents.yml", "services: [");
    doctor(&sandbox, "coder").exits(1).stdout_has("agents.yml` is not usable");
}

#[test]
fn a_missing_package_manager_comes_with_a_command_that_does_without_it() {
    let sandbox = Sandbox::new();
    let settings = "services: {a: {setup: uv sync, test: uv run --frozen --extra t python -m pytest}, b: {test: yarn test}}";
    sandbox.repo().write("agents.yml", settings);
    let gates = about(&sandbox, "coder", "gates");
    for way in [
        "pipx install uv",
        r#"{setup: ""}"#,
        r#"{test: "python3 -m pytest"}"#,
        r#"{test: "npx --yes yarn test"}"#,
    ] {
        assert!(gates.contains(way), "{gates}");
    }
}

#[test]
fn a_makefiles_targets_are_checks_unless_agents_yml_names_others() {
    let sandbox = Sandbox::new();
    let gates = || about(&sandbox, "coder", "gates");
    sandbox.repo().write("Makefile", "build:\n\ttrue\n");
    sandbox.stand_in("make", "touch ran");
    assert!(gates().starts_with("advice: acme: `.` has no tests"), "{}", gates());

    sandbox.repo().write("Makefile", "lint test:\n\ttouch ran\n");
    sandbox.repo().write("agents.yml", "services: {.: {lint: 'true'}}");
    assert_eq!(
        gates(),
        "ready: acme: lint of `.` is `true`, from agents.yml\nready: acme: test of `.` is `make test`, from Makefile"
    );
    assert!(!sandbox.repo().has("ran"));
}

#[test]
fn what_a_run_would_refuse_is_blocked() {
    let sandbox = Sandbox::new();
    let blocked = |subject: &str, why: &str| {
        let found = about(&sandbox, "hello-world", subject);
        assert!(found.starts_with("blocked: ") && found.contains(why), "{found}");
    };
    sandbox.stand_in("claude", "echo node: not found >&2; exit 127");
    blocked("agent", "node: not found");
    install(&sandbox, "codex");
    sandbox.write(CONFIG, "default_cli = 'codex'\ndaily_budget_usd = 5");
    blocked("budget", "`codex` reports no cost");
    sandbox.repo().write(".agents/flavors/hello-world/greet.md", "{% if");
    blocked("flavors", "does not parse");
    sandbox.write(CONFIG, "default_cli = ");
    blocked("config", "is not usable");
}
