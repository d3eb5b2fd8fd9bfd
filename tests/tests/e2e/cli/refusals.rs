//! Bad input is turned away before any work, and leaves nothing behind.

use workhorse_tests::{Cmd, Sandbox};

use super::{HOLD, greets, greets_after, held, hello, release};

/// Each mistake, with what its refusal must name.
fn mistakes(sandbox: &Sandbox) -> Vec<(Cmd<'_>, &'static str)> {
    let run = || hello(sandbox).args(["--run-id", "one"]);
    let scripted = || run().script(&greets());
    let (toml, list) = (sandbox.write("bad.toml", "default_cli = 3"), sandbox.write("list.json", "[]"));
    let other = sandbox.init_repo("other");
    other.write(".agents/flavors/hello-world/greet.md", "{% if %}");
    vec![
        (scripted().param("nmae", "x"), "there is no param `nmae`; the params are `name`"),
        (scripted().args(["--param", "name"]), "name=VALUE"),
        (scripted().args(["--params", r#"{"name": 3}"#]), "`name`"),
        (scripted().args(["--params", "{"]), "--params must be a JSON object"),
        (scripted().arg("--params-file").arg(&list), "list.json` must hold a JSON object"),
        (scripted().param("repo_dir", "nowhere"), "nowhere"),
        (scripted().param("repo_dir", other.root().display()), "greet.md` does not parse"),
        (scripted().arg("greeet"), "has no flow `greeet`"),
        (scripted().env("AGENT_MAX_INVOKE_RETRIES", "ten"), "AGENT_MAX_INVOKE_RETRIES is `ten`"),
        (scripted().env("WORKHORSE_MAX_RUNTIME_S", "nan"), "WORKHORSE_MAX_RUNTIME_S is `nan`"),
        (scripted().env("WORKHORSE_LOG_LEVEL", "loud"), "WORKHORSE_LOG_LEVEL is `loud`"),
        (
            scripted().env("OTEL_EXPORTER_OTLP_ENDPOINT", "no url"),
            "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL",
        ),
        (
            scripted().env("WORKHORSE_OTEL", "1").env("OTEL_EXPORTER_OTLP_HEADERS", "Bearer key"),
            "OTEL_EXPORTER_OTLP_HEADERS must be a list",
        ),
        (scripted().arg("--config").arg(toml), "bad.toml` is not usable"),
        (scripted().args(["--config", "absent.toml"]), "absent.toml"),
        (scripted().arg("--context-file").arg(&list), "list.json` must be a JSON object"),
        (scripted().args(["--resume-run", "two"]), "there is no run `two`"),
        (run().args(["--profile", "cheap"]), "[profiles.cheap]"),
        (run().args(["--cli", "clod"]), "choose one of: claude"),
        (run().args(["--cli", "script"]), "--script FILE"),
        (run(), "`claude` is not on PATH; install it with"),
        (hello(sandbox).args(["--run-id", "../one"]).script(&greets()), "must be a plain name"),
    ]
}

#[test]
fn a_mistake_is_named_and_makes_no_run() {
    let sandbox = Sandbox::new();
    for (command, named) in mistakes(&sandbox) {
        command.run().exits(1).stderr_has("error: ").stderr_has(named);
        assert!(!sandbox.repo().has(".agents"), "{named}");
    }
}

#[test]
fn a_mistake_aimed_at_a_finished_run_leaves_it_untouched() {
    let sandbox = Sandbox::new();
    hello(&sandbox).args(["--run-id", "one"]).script(&greets()).run().success();
    let contents = || sandbox.sh("grep -r '' .agents --exclude=lock | sort").run().stdout;
    let before = contents();
    assert!(before.contains("Hi there"));

    for (command, named) in mistakes(&sandbox) {
        command.run().exits(1).stderr_has(named);
    }
    hello(&sandbox).args(["--resume-run", "one"]).script(&greets()).run().exits(1).stderr_has("already done");
    assert_eq!(contents(), before);
}

#[test]
fn flags_that_exclude_each_other_are_a_usage_error() {
    let sandbox = Sandbox::new();
    for flags in ["--cli=claude --profile=x", "--no-cache --resume-latest", "--worktree-base=main", "--nope"]
    {
        hello(&sandbox).args(flags.split(' ')).run().exits(2).stderr_has("Usage:");
    }
}

#[test]
fn a_mistyped_subcommand_is_not_taken_for_a_flow() {
    let sandbox = Sandbox::new();
    hello(&sandbox).arg("stauts").run().exits(2).stderr_has("did you mean `status`?");
    hello(&sandbox).arg("xyz").run().exits(2).stderr_has("the flows are: default");
}

#[test]
fn the_same_params_however_given_name_one_run_and_a_second_process_is_refused() {
    let sandbox = Sandbox::new();
    let (script, repo) = (greets_after(HOLD), sandbox.path("acme").display().to_string());
    let first = held(&sandbox, hello(&sandbox).param("name", "Zoé").script(&script));

    let file = sandbox.write("params.json", r#"{"name": "overruled"}"#);
    for second in [
        hello(&sandbox).args(["--params", &format!(r#"{{"repo_dir": "{repo}", "name": "Zoé"}}"#)]),
        hello(&sandbox).arg("--params-file").arg(file).param("repo_dir", ".").param("name", "Zoé"),
        hello(&sandbox).param("name", "Zoé").arg("--no-cache"),
        hello(&sandbox).arg("--resume-latest"),
    ] {
        second.script(&script).run().exits(1).stderr_has(&format!("process {}", first.pid()));
    }
    release(&sandbox);
    first.wait().success();
    assert_eq!(sandbox.repo().run_dir().asked(), ["greet"]);
}
