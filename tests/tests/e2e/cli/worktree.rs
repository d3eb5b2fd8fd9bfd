//! `--worktree`.

use workhorse_tests::{Cmd, Sandbox};

use super::{greets, greets_after, hello};

const TREE: &str = "acme-run-hello-world-one";
const COMMIT: &str = "echo hi >greeting && git add greeting && git commit -qm Greet";

fn in_worktree(sandbox: &Sandbox) -> Cmd<'_> {
    hello(sandbox).args(["--worktree", "--run-id", "one"])
}

fn branches(sandbox: &Sandbox) -> String {
    sandbox.repo().git(["branch", "--format=%(refname:short)"])
}

#[test]
fn the_launch_checkout_is_untouched_a_resume_reuses_the_worktree_and_unpushed_work_is_kept() {
    let sandbox = Sandbox::new();
    let (repo, head) = (sandbox.repo(), sandbox.repo().head());
    repo.write("mine.txt", "in progress");
    in_worktree(&sandbox).script(&greets_after("touch half-done; false")).run().exits(1);
    let script = greets_after(&format!("rm half-done && {COMMIT}"));
    let resumed = in_worktree(&sandbox).script(&script).run();

    resumed.success().stderr_has("is kept: merge or push `run/hello-world-one`").never_says("warning");
    assert_eq!(sandbox.repo_at(TREE).subjects_since(&head), ["Greet"]);
    assert_eq!(
        (repo.head(), repo.branch(), repo.status()),
        (head, "main".into(), vec!["?? mine.txt".into()])
    );
}

#[test]
fn a_worktree_goes_only_with_its_work_safe_and_its_branch_only_once_merged() {
    let push = format!("{COMMIT} && git push -q origin HEAD");
    let elsewhere = format!("git switch -qc story && {COMMIT}");
    for (work, is_kept, left) in [
        ("true", false, "main"),
        ("touch loose", true, "main\nrun/hello-world-one"),
        (&push, false, "main\nrun/hello-world-one"),
        (&elsewhere, true, "main\nrun/hello-world-one\nstory"),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .sh("git init -q --bare ../origin.git && git remote add origin \"$PWD/../origin.git\"")
            .run()
            .success();
        in_worktree(&sandbox).script(&greets_after(work)).run().success();
        assert_eq!((sandbox.path(TREE).exists(), branches(&sandbox).as_str()), (is_kept, left), "{work}");
    }
}

#[test]
fn the_folder_the_branch_and_the_base_can_be_chosen() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.config/stablemate/config.toml", "worktree_dir = '~/trees'");
    let base = sandbox.repo().head();
    sandbox.repo().commit("Later");
    let flags = ["--worktree-branch", "try/it", "--worktree-base", "HEAD~1"];
    in_worktree(&sandbox).args(flags).script(&greets_after("touch loose")).run().success();

    let tree = sandbox.repo_at("home/trees/acme-try-it");
    assert_eq!((tree.head(), tree.branch()), (base, "try/it".into()));
}

#[test]
fn a_refused_run_leaves_no_worktree_and_takes_nobodys_branch() {
    let sandbox = Sandbox::new();
    in_worktree(&sandbox).param("nmae", "x").script(&greets()).run().exits(1).stderr_has("nmae");
    in_worktree(&sandbox)
        .args(["--worktree-base", "absent"])
        .script(&greets())
        .run()
        .exits(1)
        .stderr_has("absent");
    assert_eq!((sandbox.path(TREE).exists(), branches(&sandbox).as_str()), (false, "main"));

    sandbox.repo().git(["branch", "run/hello-world-one"]);
    in_worktree(&sandbox).script(&greets()).run().exits(1).stderr_has("exists already");
    assert_eq!(branches(&sandbox), "main\nrun/hello-world-one");
}
