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
