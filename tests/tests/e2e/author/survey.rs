//! A long survey, and one in several lanes.

use workhorse_tests::{Sandbox, Script, json};

/// Sets `unit` and `record` from the prompt.
const READ: &str = r"set -- $(sed -n -e 's/^- The unit: `\(.*\)` .*/\1/p' -e 's/^- Your record: `\(.*\)`/\1/p'); unit=$1 record=$2";
const RECORD: &str = r#"printf -- '---\ntype: survey-finding\nunit: %s\nstatus: clean\n---\n' "$unit" > "$record"; echo "$unit" >> assessed"#;

/// A repo with that many units, and an agent that runs `first` before it records each.
fn survey(sandbox: &Sandbox, units: usize, first: &str) -> Script {
    let rules = json!({"rules": [{"kind": "command", "command": "cat units", "unit_kind": "route"}]});
    let repo = sandbox.repo();
    repo.write("units", (1..=units).map(|unit| format!("unit-{unit}")).collect::<Vec<_>>().join("\n"));
    repo.write("docs/survey/units.yml", rules.to_string()).write("docs/survey/rubric.md", "Anything goes.");
    repo.write("docs/survey/findings/.keep", "").write("assessed", "");
    Script::new().step(
        "surveyor/assess-unit",
        &format!("{READ}\n{first}\n{RECORD}"),
        json!({"status": "clean"}),
    )
}

/// With `WORKHORSE_SOAK` set, as by `cargo xtask soak`, there are ten times as many.
#[test]
fn many_units_are_each_assessed_once_across_a_kill() {
    let units = if std::env::var_os("WORKHORSE_SOAK").is_some() { 2000 } else { 200 };
    let half = units / 2;
    let sandbox = Sandbox::new();
    let script = survey(
        &sandbox,
        units,
        &format!("if [ $unit = unit-{half} ] && [ ! -e ~/stalled ]; then : > ~/stalled; sleep 600; fi"),
    );
    let repo = sandbox.repo();
    // Each turn looks at every uncommitted file, and a debug build is slow at that.
    repo.write(".git/info/exclude", "findings/\n");
    let start = |from: usize, to: usize| {
        let mut run = sandbox.command("workhorse-author").args(["run", "surveyor"]).script(&script).spawn();
        for count in (from..to).step_by(100) {
            run.wait_until("more units", || repo.read("assessed").lines().count() >= count);
        }
        run
    };

    let mut run = start(0, half);
    run.wait_until("the middle of the list", || sandbox.home().join("stalled").exists());
    run.kill();
    start(half, units).wait().success().stdout_has(&format!("Surveyed {units} units"));
    assert_eq!(repo.read("assessed").trim_end(), repo.read("units"));
    assert_eq!(sandbox.processes(), []);
}

#[test]
fn lanes_assess_units_at_the_same_time() {
    let sandbox = Sandbox::new();
    // No unit can end until three have begun.
    let script = survey(&sandbox, 5, ": > $unit.began; until [ -e unit-3.began ]; do sleep 0.05; done");
    let run = sandbox.command("workhorse-author").args(["run", "surveyor"]).param("lanes", 3).script(&script);
    run.run().success().stdout_has("Surveyed 5 units");
    assert_eq!(sandbox.repo().read("assessed").lines().count(), 5);
}
