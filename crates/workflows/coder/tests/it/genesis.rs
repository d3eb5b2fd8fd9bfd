//! `genesis`, on the sample. What needs a new repository or another program is tested end to end.

use serde_json::{Value, json};

use crate::stage::{Stage, reply, step};

fn api(init_cmd: &str) -> Value {
    json!({"target": ".", "service": "api", "init_cmd": init_cmd, "marker": "api.toml"})
}

/// The reason why the run fails, as opposed to stopping.
fn failure(stage: &Stage, params: &Value) -> String {
    let ending = format!("{:?}", stage.try_run("genesis", params));
    assert!(ending.starts_with("Ok(Some(Failed"), "{ending}");
    ending
}

#[test]
fn a_service_is_added_once_and_the_settings_keep_their_comments() {
    let stage = Stage::new();
    stage.write(
        "agents.yml",
        "# Ours.\nworkspace:\n    service_roots: [cli] # the first\nagents: {codex: true}\n",
    );
    stage.sh("git commit -qam settings; echo mine >> README.md");
    stage.on("apply-genesis-conventions", [reply(json!({"status": "blocked", "notes": "No linter."}))]);

    let ready = stage.finish_with("genesis", &api("test -z \"$(ls -A)\" && touch api.toml"));

    assert_eq!(
        stage.read("agents.yml"),
        "# Ours.\nworkspace:\n    service_roots: [cli, api] # the first\n    type: mono\n    service_markers: [api.toml]\n\
         agents: {codex: true}\nrepo:\n  name: tally\nworkflows: [coder]\n"
    );
    assert_eq!(
        stage.sh("git show --format=%s --name-only; git status --porcelain"),
        "chore(tally): set up api for the workflows\n\nagents.yml\napi/api.toml\n M README.md"
    );
    assert_eq!(ready["uncommitted"], 1);

    assert_eq!(stage.finish_with("genesis", &api("exit 1"))["commit"], Value::Null);
    assert_eq!(stage.asked(), ["apply-genesis-conventions"]);
}

#[test]
fn an_init_command_that_leaves_no_marker_fails_with_no_turn() {
    let stage = Stage::new();
    assert!(failure(&stage, &api("true")).contains("left no"));
    let ending = format!("{:?}", stage.try_run("genesis", &api("echo out of disk; exit 3")));
    assert!(ending.starts_with("Ok(Some(Stopped") && ending.contains("out of disk"), "{ending}");
    assert!(stage.asked().is_empty());
    assert_eq!(stage.sh("git status --porcelain"), "");
}

#[test]
fn a_repair_that_bends_the_settings_does_not_pass() {
    let stage = Stage::new();
    stage
        .on("apply-genesis-conventions", [step("rm api/api.toml", json!({"status": "applied"}))])
        .on("fix-genesis", [step("git checkout -q agents.yml", json!({"status": "fixed"}))]);
    assert!(failure(&stage, &api("touch api.toml")).contains("lost-settings"));
    assert!(stage.tasks("fix-genesis")[0].brief.contains("holds none of: api.toml"));
    assert_eq!((stage.times("fix-genesis"), stage.sh("git log --format=%s")), (2, "sample".into()));
}

#[test]
fn a_request_that_cannot_succeed_is_refused_with_nothing_changed() {
    let stage = Stage::new();
    stage.sh("mkdir ../broken; echo 'repo: [' > ../broken/agents.yml");
    for (params, says) in [
        (json!({"target": "../broken"}), "agents.yml"),
        (json!({"target": "README.md"}), "not a directory"),
        (json!({"target": "../new", "service_root": "../out"}), "must lead down"),
        (json!({"target": "../new", "init_cmd": "true"}), "--param marker="),
        (json!({"target": "../new", "marker": "api.toml"}), "--param init_cmd="),
        (json!({"target": "../new", "assistants": "claude, cloud"}), "`cloud`"),
    ] {
        let refusal = format!("{:#}", stage.try_run("genesis", &params).unwrap_err());
        assert!(refusal.contains(says), "{refusal}");
    }
    assert_eq!(stage.sh("ls -A .. ../broken | xargs"), "..: broken tally ../broken: agents.yml");
}
