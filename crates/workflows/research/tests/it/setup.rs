//! Which program runs, and what is refused before any turn.

use serde_json::json;
use workhorse_engine::graph;
use workhorse_engine::testing::Mode;

use crate::lab::{Lab, RESTATE, says};

/// The branch that a fresh start moves to.
fn branch(lab: &Lab) -> String {
    says(&lab.outage(RESTATE).run_with(|run| run.mode = Mode::Fresh), &["the agent is down"]);
    lab.sh("git branch --show-current")
}

#[test]
fn the_four_selectors_win_in_order() {
    let mut lab = Lab::new();
    lab.sh("mkdir -p specs/a .agents; cp -R p specs/a/b; mkdir specs/a/b/findings; cp -R p c; cp -R p d
            echo 'program: c' > agents.yml; printf '# the default\\r\\n\\r\\nd\\r\\n' > .agents/program");
    lab.params["launch_dir"] = json!(lab.0.join("specs/a/b/findings"));
    assert_eq!(branch(&lab), "p/auto");
    lab.params["program"] = "".into();
    assert_eq!(branch(&lab), "a-b/auto");
    lab.params = json!({});
    assert_eq!(branch(&lab), "c/auto");
    lab.sh("rm agents.yml");
    assert_eq!(branch(&lab), "d/auto");
    lab.sh("rm .agents/program");
    let refusal = lab.run_with(|run| run.mode = Mode::Fresh);
    says(&refusal, &["refused:", "--param program", "program.yml", "agents.yml", ".agents/program"]);
}

#[test]
fn a_program_that_cannot_run_is_refused_and_leaves_no_branch() {
    for (damage, named) in [
        ("rm p/program.yml", "`p/program.yml`"),
        ("rm p/README.md", "`p/README.md`"),
        ("echo 'goal: x' > p/program.yml", "`code_root`"),
        ("echo 'code_root lab' > p/program.yml", "no colon"),
        ("echo 'code_root: ../lab' > p/program.yml", "leads out of"),
        ("ln -s .. lab", "leads out of"),
        ("echo 'Find out.' > p/README.md", "`Gate ladder`"),
        ("echo '## Pass criteria' > p/G1_test.md", "under the heading `Success gate`"),
        ("echo '## Success gate\nTODO' > p/G1_test.md", "in place of any TODO"),
        ("echo '## Success gate\n### Marks\n- pas: `a > 1`' > p/G1_test.md", "`pas` is none of"),
        ("echo '{' > p/results.json", "results.json"),
        ("printf '\\377' > p/program.yml", "p/program.yml"),
    ] {
        let lab = Lab::new();
        lab.sh(damage);
        says(&lab.run(), &["refused:", named]);
        assert_eq!(lab.sh("git branch"), "* main");
        assert!(!lab.0.join(".agents").exists());
    }
}

#[test]
fn a_damaged_ledger_is_never_read_as_a_fresh_budget() {
    let lab = Lab::new();
    lab.write("p/ledger.yml", "extensions: six\n");
    says(&lab.run(), &["refused:", "`extensions`", "p/ledger.yml"]);
    assert_eq!(lab.read("p/ledger.yml"), "extensions: six\n");
}

#[test]
fn program_yml_sets_the_goal_and_the_branch() {
    let lab = Lab::new();
    lab.write(
        "p/program.yml",
        "code_root: lab # later\ngoal: \"Be #1: fast\"\nresult_branch: results\nowner: x\n",
    );
    lab.reaches_its_goal();
    says(&lab.briefs(RESTATE)[0], &["Be #1: fast\n"]);
    assert_eq!(lab.sh("git branch --show-current"), "results");
}

#[test]
fn a_dry_run_passes_and_leaves_git_alone() {
    let lab = Lab::new();
    assert!(graph::findings(&workhorse_workflow_research::registry()).is_empty());
    says(&lab.run_with(|run| run.dry_run = true), &["reached its goal"]);
    assert_eq!(lab.sh("git status --porcelain --branch"), "## main");
}
