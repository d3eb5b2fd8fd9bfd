//! What is committed, on which branch, and what a push may do.

use serde_json::json;
use workhorse_engine::testing::Mode;

use crate::lab::{CHECK, Folder, GOAL, GOOD, IMPLEMENT, Lab, REWORK, says};

/// Leaves the run stopped with both gates published.
fn stop_before_the_verdict(lab: &Lab) {
    says(&lab.outage(GOAL).run(), &["the agent is down"]);
}

#[test]
fn nobody_elses_work_is_committed_whatever_the_builder_reports() {
    let lab = Lab::new();
    lab.sh("mkdir lab; echo mine > notes.txt; echo mine > lab/draft.txt; echo mine > staged.txt; git add staged.txt");
    let config = lab.read(".git/config");
    lab.on(IMPLEMENT, |repo| {
        repo.sh("echo x > lab/run.sh; echo x > deps.lock; echo theirs > meanwhile.txt");
        repo.build("lab", "G0", GOOD);
        json!({ "status": "ok", "code_files": [repo.0.join("deps.lock"), "notes.txt", ".", "../outside"] })
    });
    lab.reaches_its_goal();

    let left = "A  staged.txt\n?? lab/draft.txt\n?? meanwhile.txt\n?? notes.txt";
    assert_eq!(lab.sh("git status --porcelain -uall"), left);
    says(&lab.sh("git show --name-only HEAD~4"), &["deps.lock", "lab/run.sh"]);
    assert_eq!(lab.read(".git/config"), config);
}

#[test]
fn a_run_started_on_main_keeps_earlier_results_also_when_only_origin_has_them() {
    for forget in ["", "git branch -qD p/auto; git update-ref -d refs/remotes/origin/p/auto"] {
        let lab = Lab::new();
        lab.add_origin();
        stop_before_the_verdict(&lab);
        let earlier = lab.sh("git rev-parse HEAD");
        lab.sh(&format!(
            "git switch -q main; echo x > new.txt; git add new.txt; git commit -qm more; git push -q origin main; {forget}"
        ));

        says(&lab.run_with(|run| run.mode = Mode::Fresh), &["reached its goal"]);
        lab.sh(&format!("git merge-base --is-ancestor {earlier} HEAD; test -f new.txt"));
        assert_eq!(lab.briefs(IMPLEMENT).len(), 2);
        assert_eq!(lab.sh("git -C ../origin.git rev-parse p/auto"), lab.sh("git rev-parse HEAD"));
    }
}

#[test]
fn a_rejected_push_stops_the_run_and_the_same_command_pushes_again() {
    let lab = Lab::new();
    lab.add_origin();
    lab.on(CHECK, |repo| {
        repo.sh("git push -q origin $(git commit-tree -p HEAD -m theirs HEAD^{tree}):refs/heads/p/auto");
        crate::lab::check("approved")
    });
    says(&lab.run(), &["stopped:", "committed on `p/auto`", "rejected"]);
    assert_eq!(lab.sh("git -C ../origin.git log -1 --format=%s p/auto"), "theirs");
    let turns = lab.asked();

    lab.sh("git pull -q --rebase origin p/auto");
    lab.outage(IMPLEMENT).run();
    assert_eq!(lab.asked(), turns);
    assert_eq!(
        lab.sh("git -C ../origin.git log --format=%s main..p/auto"),
        "p: G0 passed\ntheirs\np: build G0"
    );
}

#[test]
fn nothing_is_committed_to_another_branch() {
    let lab = Lab::new();
    lab.on(IMPLEMENT, |repo| {
        repo.sh("git switch -q main");
        repo.build("lab", "G0", GOOD)
    });
    says(&lab.run(), &["stopped:", "git switch p/auto"]);
    lab.sh("git switch -q p/auto");
    lab.reaches_its_goal();
    assert_eq!(lab.sh("git rev-list --count main"), "1");
}

#[test]
fn outside_git_the_program_still_runs() {
    let lab = Lab::new();
    lab.sh("rm -rf .git");
    lab.reaches_its_goal();
    says(&lab.read("p/ledger.yml"), &["status: reached"]);
}

#[test]
fn a_clone_takes_the_work_and_is_never_reset() {
    let mut lab = Lab::new();
    lab.add_origin();
    lab.params["workspace_root"] = "../clones".into();
    lab.params["repo_url"] = json!(lab.0.with_file_name("nowhere.git"));
    says(&lab.run(), &["refused:", "`repo_url`"]);

    lab.params["repo_url"] = json!(lab.0.with_file_name("origin.git"));
    stop_before_the_verdict(&lab);
    let clone = Folder(lab.0.with_file_name("clones/origin"));
    clone.write("unpublished.txt", "Mine.");
    says(&lab.run_with(|run| run.mode = Mode::Fresh), &["reached its goal", "clones/origin/p/PROGRESS.md"]);

    assert_eq!(clone.sh("git status --porcelain"), "?? unpublished.txt");
    assert_eq!(lab.sh("git -C ../origin.git rev-list --count main..p/auto"), "5");
    assert_eq!(lab.sh("git status --porcelain --branch"), "## main");
}

#[test]
fn a_file_that_a_builder_once_named_is_measured_as_a_rework_left_it_and_the_judge_is_told_of_others() {
    let lab = Lab::new();
    lab.on(IMPLEMENT, |repo| {
        repo.write("helper.env", "score=0.61");
        repo.build("lab", "G0", "$score");
        repo.edit("lab/experiments/G0/run.sh", "echo", ". ./helper.env; echo");
        json!({ "status": "ok", "code_files": ["helper.env"] })
    });
    lab.on(REWORK, |repo| {
        repo.sh("echo score=0.93 > helper.env; echo x > unnamed.txt");
        json!({ "status": "ok" })
    });
    lab.outage(IMPLEMENT).run();
    says(&lab.briefs(CHECK)[0], &["`score`: 0.932", "differs from the measured commit in `unnamed.txt`."]);
}
