//! Which agent runs, and with which model.

use workhorse_tests::Sandbox;

use super::{claude_got, claude_that, errand, greets, hello};

const DEFAULT: &str = "home/.config/stablemate/config.toml";

const VERSION_1: &str = r#"
someone_elses_key = true
power.low.claude.model = "haiku"
power.low.default.model = "not-this"
default.claude = { model = "sonnet", effort = "high" }
harness.claude.env.FLAVOUR = "mint"
"#;

const VERSION_2: &str = r#"
config_version = 2
cli.claude.env.FLAVOUR = "mint"

[profiles.claude]
cli = "claude"
powers.low.model = "haiku"
default = { model = "sonnet", effort = "high" }

[profiles.grand]
cli = "claude"
default.model = "opus"
"#;

#[test]
fn both_versions_of_the_config_choose_alike() {
    let sandbox = Sandbox::new();
    claude_that(&sandbox, r#"[ "$FLAVOUR" = mint ] || exit 1"#);
    for config in [VERSION_1, VERSION_2] {
        sandbox.write(DEFAULT, config);
        hello(&sandbox).env("AGENT_MODEL", "below-the-tier").run().success();
    }
    assert_eq!(claude_got(&sandbox, "--model"), ["haiku", "haiku"]);
    assert_eq!(claude_got(&sandbox, "--effort"), ["high", "high"]);
}

#[test]
fn a_profile_inherits_nothing_and_applies_again_on_a_resume() {
    let sandbox = Sandbox::new();
    sandbox.write(DEFAULT, VERSION_2);
    claude_that(&sandbox, r#"[ -e fixed ] || { echo "credit balance is too low" >&2; exit 1; }"#);
    hello(&sandbox).args(["--profile", "grand"]).run().exits(1).stderr_has("profile grand");
    sandbox.repo().write("fixed", "");
    hello(&sandbox).run().success();
    hello(&sandbox).args(["--profile", "grand"]).env("AGENT_MODEL", "mine").run().success();

    assert_eq!(claude_got(&sandbox, "--model"), ["opus", "opus", "mine"]);
    assert_eq!(claude_got(&sandbox, "--effort"), ["-", "-", "-"]);
}

#[test]
fn an_edit_applies_from_the_next_turn_and_a_broken_one_changes_nothing() {
    let sandbox = Sandbox::new();
    let config = sandbox.write("mine.toml", "default.claude.model = 'first'");
    let edit = r#"if grep -q first "$STABLEMATE_CONFIG"; then text="default.claude.model = 'second'"; else text="["; fi
                  echo "$text" >"$STABLEMATE_CONFIG""#;
    claude_that(&sandbox, edit);

    let outcome = errand(&sandbox).param("rounds", 4).arg("--config").arg(config).run();
    assert_eq!(outcome.success().stderr.matches("keeps its last good settings").count(), 1, "{outcome}");
    assert_eq!(claude_got(&sandbox, "--model"), ["first", "second", "second", "second"]);
}

#[test]
fn two_older_files_are_merged_when_there_is_no_newer_one() {
    let sandbox = Sandbox::new();
    claude_that(&sandbox, "");
    sandbox
        .write("home/.config/workhorse/config.toml", "default.claude = { model = 'early', effort = 'low' }");
    sandbox.write("home/.config/farrier/config.toml", "\u{feff}default.claude.model = 'late'\r\n");
    hello(&sandbox).run().success();
    sandbox.write(DEFAULT, "config_version = 3");
    hello(&sandbox).run().success().stderr_has("the config has version 3");

    assert_eq!(claude_got(&sandbox, "--model"), ["late", "-"]);
    assert_eq!(claude_got(&sandbox, "--effort"), ["low", "-"]);
}

#[test]
fn the_flag_beats_the_variable_and_the_variable_beats_the_config() {
    let sandbox = Sandbox::new();
    sandbox.write(DEFAULT, "default_cli = 'gemini'");
    hello(&sandbox).run().exits(1).stderr_has("`gemini` is not on PATH");
    hello(&sandbox).env("AGENT_CLI", "codex").run().exits(1).stderr_has("`codex` is not on PATH");
    hello(&sandbox).env("AGENT_CLI", "codex").args(["--cli", "aider"]).run().exits(1).stderr_has("`aider`");
}

#[test]
fn a_profiles_fallback_takes_over_at_a_usage_cap_with_its_own_model() {
    let sandbox = Sandbox::new();
    let config = "profiles.codex = { cli = 'codex', fallbacks = ['claude'] }\ndefault.claude.model = 'haiku'";
    sandbox.write(DEFAULT, config);
    let capped = r#"{"type":"turn.failed","error":{"message":"You have hit your usage limit."}}"#;
    sandbox.stand_in("codex", &format!("cat >/dev/null; echo '{capped}'; exit 1"));
    claude_that(&sandbox, "");

    hello(&sandbox)
        .args(["--cli", "codex"])
        .env("AGENT_MODEL", "gpt")
        .run()
        .success()
        .stdout_has("from claude");
    assert_eq!(claude_got(&sandbox, "--model"), ["haiku"]);
}

#[test]
fn an_agent_that_vanishes_mid_run_is_waited_for_and_then_reported() {
    let sandbox = Sandbox::new();
    claude_that(&sandbox, r#"mv "$HOME/../bin/claude" "$HOME/claude""#);
    let mut run = errand(&sandbox).param("rounds", 3).env("AGENT_EXEC_RETRY_CAP_S", "1").spawn();
    run.wait_for_stderr("exec retry");
    fs_err::rename(sandbox.home().join("claude"), sandbox.path("bin/claude")).unwrap();

    run.wait().exits(1).stderr_has("PATH").stderr_has("--resume-run").never_says("panic");
    assert_eq!(claude_got(&sandbox, "--model").len(), 2);
}

#[test]
fn a_params_variable_counts_unless_an_argument_sets_the_param() {
    for (args, name) in [(&[][..], "acme"), (&["--param", "name=shop"], "shop")] {
        let sandbox = Sandbox::new();
        errand(&sandbox).env("ERRAND_NAME", "acme").args(args).script(&greets()).run().success();
        let status = errand(&sandbox).args(["status", "--json"]).run().success().json();
        assert_eq!(status["runs"][0]["worked_on"][0], name);
    }
}
