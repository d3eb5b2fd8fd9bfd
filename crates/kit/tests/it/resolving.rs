//! A merge that stays under way.

use workhorse_kit::git::{Hooks, Repo};

use crate::fixture::{Fixture, names};

/// `main` in the middle of merging `side`, each made by some shell text.
fn merging(ours: &str, theirs: &str) -> (Fixture, Repo) {
    let repo = Fixture::new();
    repo.sh(&format!("git switch -qc side; {theirs}; git switch -q main; {ours}"));
    let git = repo.git();
    git.begin_merge(&git.require("side").unwrap()).unwrap();
    (repo, git)
}

#[test]
fn a_conflict_stands_until_it_is_accepted_and_has_no_marker() {
    let (repo, git) = merging("save a.txt ours; save b.txt kept", "git rm -q b.txt; save a.txt theirs");
    assert_eq!(names(&git.unresolved().unwrap()), ["a.txt", "b.txt"]);

    git.accept_resolutions().unwrap();
    repo.sh("git add a.txt");
    assert_eq!(names(&git.unresolved().unwrap()), ["a.txt"]);

    repo.sh("echo both > a.txt; echo new > c.txt; mkdir __pycache__; touch __pycache__/x");
    assert_eq!(git.unresolved().unwrap(), []);
    git.commit_everything("join", Hooks::Run).unwrap();
    assert_eq!((repo.rev("HEAD^2"), git.merging().unwrap()), (repo.rev("side"), None));
    assert_eq!(repo.sh("git show HEAD:a.txt HEAD:b.txt HEAD:c.txt"), "both\nkept\nnew");
    assert_eq!(repo.status(), "?? __pycache__/x");
}

#[test]
fn a_list_keeps_both_sides_under_one_heading() {
    let add = |item| format!("git config merge.conflictStyle diff3; save a.txt 'a\n\n## Filed\n\n- {item}'");
    let (repo, git) = merging(&add("one"), &add("two"));
    git.keep_both_sides(&"a.txt".into()).unwrap();
    assert_eq!(repo.read("a.txt"), "a\n\n## Filed\n\n- one\n- two\n");
    assert_eq!(git.unresolved().unwrap(), []);
}

#[test]
fn a_side_can_be_taken_whole_even_if_it_has_no_such_file() {
    let (repo, git) = merging("save a.txt ours; save b.txt kept", "git rm -q b.txt; save a.txt theirs");
    for path in git.unresolved().unwrap() {
        git.take_from("side", &path).unwrap();
    }
    assert_eq!(repo.sh("cat *.txt"), "theirs");
    assert_eq!(git.unresolved().unwrap(), []);
}
