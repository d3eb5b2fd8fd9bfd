//! Linked worktrees and scratch copies.

use std::os::unix::fs::PermissionsExt;

use workhorse_kit::git::{Keepers, Unsaved};

use crate::fixture::Fixture;

fn with_worktree() -> (Fixture, Fixture) {
    let repo = Fixture::new();
    let linked = repo.at("linked");
    repo.git().add_worktree(&linked.root, Some("run/1"), "HEAD").unwrap();
    (repo, linked)
}

#[test]
fn only_the_owner_can_enter_a_copy() {
    let (_repo, linked) = with_worktree();
    assert_eq!(linked.root.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_worktree_has_its_repositorys_name() {
    let (repo, linked) = with_worktree();
    assert_eq!(linked.named().name, "acme");
    repo.sh("git clone -q --bare . ../shop.git; git -C ../shop.git worktree add -q ../main");
    assert_eq!(repo.at("main").named().name, "shop");
}

#[test]
fn a_worktree_can_go_once_its_work_is_elsewhere() {
    let (repo, linked) = with_worktree();
    let mut keepers = Keepers::new(&["main"]);
    let unsaved = |keepers| repo.git().unsaved_in(&linked.root, "run/1", keepers).unwrap();
    linked.write("new.txt", "x");
    assert_eq!(unsaved(keepers), Some(Unsaved::Changes));
    linked.sh("save new.txt x; git update-ref refs/remotes/origin/run/1 HEAD");
    assert_eq!(unsaved(keepers), Some(Unsaved::Commits("run/1".into())));
    keepers.remotes = true;
    assert_eq!(unsaved(keepers), None);
}

#[test]
fn by_products_keep_no_worktree() {
    let (repo, linked) = with_worktree();
    linked.write("__pycache__/a.pyc", "x");
    assert_eq!(repo.git().unsaved_in(&linked.root, "run/1", Keepers::new(&["main"])).unwrap(), None);
    repo.git().remove_worktree(&linked.root).unwrap();
    assert!(!linked.root.exists());
}

#[test]
fn a_broken_worktree_is_made_whole_and_the_users_others_are_left_alone() {
    let repo = Fixture::new();
    repo.sh("git worktree add -q ../mine; mv ../mine ../unplugged");
    let ours = repo.at("ours");
    let add = || repo.git().add_worktree(&ours.root, Some("work"), "HEAD").unwrap();
    let half_made = "rm a.txt; git worktree lock --reason 'workhorse is checking it out' .";
    for (damage, status) in [("rm -r ../ours", ""), (half_made, ""), ("echo x > new; rm .git", "?? new")] {
        add();
        ours.sh(damage);
        assert!(!add().is_half_made());
        assert_eq!((ours.status().as_str(), ours.branch().as_str()), (status, "work"), "{damage}");
    }
    ours.sh("rm new");
    repo.git().remove_worktree(&ours.root).unwrap();
    assert_eq!(repo.sh("ls .git/worktrees"), "mine");
}
