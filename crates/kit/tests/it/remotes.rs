//! Pushing to and fetching from a local remote.

use workhorse_kit::git::{Remote, Synced};

use crate::fixture::Fixture;

#[test]
fn a_push_is_never_forced() {
    let repo = Fixture::new();
    let other = repo.publish();
    repo.sh("save a.txt ours");
    assert_eq!(*repo.git().push(Remote::ORIGIN, "main").unwrap(), repo.rev("main"));

    other.sh("save a.txt theirs");
    assert!(other.git().push(Remote::ORIGIN, "main").unwrap_err().to_string().contains("rejected"));
    assert_eq!(repo.at("origin.git").rev("main"), repo.rev("main"));
}

#[test]
fn a_push_that_exits_well_but_moves_nothing_is_a_failure() {
    let repo = Fixture::new();
    repo.publish();
    repo.hook("post-receive", "read old new ref; git update-ref $ref $old");
    repo.sh(r#"git -C ../origin.git config core.hooksPath "$PWD/.git/hooks"; save a.txt ours"#);
    let refusal = repo.git().push(Remote::ORIGIN, "main").unwrap_err().to_string();
    assert!(refusal.contains("git reported success, but"), "{refusal}");
}

#[test]
fn a_base_follows_the_remote_unless_that_would_drop_commits() {
    let repo = Fixture::new();
    let other = repo.publish();
    let advance = || {
        other.sh("echo more >> b.txt; git commit -qam more; git push -q");
        other.git().require("HEAD").unwrap()
    };
    let sync = || repo.git().sync_base(Remote::ORIGIN, "main").unwrap();

    repo.write("a.txt", "mine");
    assert_eq!(Synced::Moved(advance()), sync());
    assert_eq!((repo.read("b.txt"), repo.read("a.txt")), (other.read("b.txt"), "mine".into()));

    repo.sh("git switch -qc feat/x");
    assert_eq!(Synced::Moved(advance()), sync());
    let synced = repo.rev("main");
    assert_eq!(synced, other.rev("main"));

    repo.sh("git worktree add -q ../holder main");
    assert_eq!(Synced::HeldElsewhere(advance()), sync());
    assert_eq!(repo.rev("main"), synced);

    repo.sh("git worktree remove ../holder; git switch -q main; save c.txt unpushed");
    assert_eq!(sync(), Synced::Diverged { unpushed: 1 });
    assert_eq!(repo.read("c.txt"), "unpushed\n");
}

#[test]
fn a_branch_that_only_the_remote_has_is_adopted() {
    let repo = Fixture::new();
    let other = repo.publish();
    other.sh("git switch -qc results; save r.txt 1; git push -q origin results");
    assert!(repo.git().adopt_branch(Remote::ORIGIN, "results").unwrap());
    assert_eq!(repo.rev("results"), other.rev("results"));
    assert!(!repo.git().adopt_branch(Remote::ORIGIN, "nowhere").unwrap());
}

#[test]
fn work_starts_without_unpushed_commits_unless_it_needs_them() {
    let repo = Fixture::new();
    repo.publish();
    let (git, pushed) = (repo.git(), repo.git().head().unwrap());
    repo.sh("save private.txt mine");
    let start = |theirs, needed: &str| git.pushed_start("HEAD", "main", theirs, &[needed.into()]);
    assert_eq!(start(pushed.as_ref(), "a.txt").ok(), pushed);
    assert!(start(pushed.as_ref(), "private.txt").unwrap_err().to_string().contains("needs `private.txt`"));
    assert!(start(None, "a.txt").unwrap_err().to_string().contains("push `main`"));
}
