use std::time::Duration;

use workhorse_process::{Identity, Runner};

const LIMIT: Duration = Duration::from_mins(1);

fn printed(runner: &Runner, script: &str) -> String {
    runner.shell(script, "/").run(LIMIT).expect("sh runs").stdout.text().into_owned()
}

#[test]
fn a_withheld_variable_is_not_inherited() {
    let script = "printf %s ${CARGO_PKG_NAME:-unset}";
    assert_eq!(printed(&Runner::default(), script), "workhorse-process");
    assert_eq!(printed(&Runner::default().withhold(["CARGO_PKG_NAME"]), script), "unset");
}

#[test]
fn a_given_environment_replaces_ours_and_is_filtered_too() {
    let vars = [("PATH", "/usr/bin:/bin"), ("KEPT", "1"), ("TOKEN", "2")];
    let vars = vars.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    let runner = Runner::default().withhold(["TOKEN"]).inheriting(vars).env("ADDED", "3");
    assert_eq!(printed(&runner, "printf %s $KEPT,$TOKEN,$ADDED,$CARGO_PKG_NAME"), "1,,3,");
}

#[test]
fn what_a_command_leaves_running_is_ended_unless_it_is_wanted() {
    let id = std::process::id().to_string();
    let job = || Runner::default().shell("sleep 600 >/dev/null 2>&1 &", "/").env("RUNNER_TEST", &id);
    let left = Identity::marked("RUNNER_TEST", &id);
    job().run(LIMIT).unwrap();
    assert!(!left.is_running());
    job().keep_leftovers().run(LIMIT).unwrap();
    assert!(left.end() > 0);
}
