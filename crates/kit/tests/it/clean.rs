//! The clean checkout.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;

use workhorse_engine::Paths;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::clean::{CleanCheckout, Commits};
use workhorse_kit::commit::Scope;
use workhorse_kit::workspace::Workspace;

use crate::fixture::Fixture;

/// Installs the working tree's draft, and gives the checkout, its folder and the words of a failed set-up.
fn installed(repo: &Fixture) -> (CleanCheckout, PathBuf, Option<String>) {
    let at = Paths::of_repo(&repo.root);
    let workspace = Workspace::of(&at).unwrap();
    let checkout = CleanCheckout::open(&at, &workspace, &[repo.named()]).unwrap();
    let draft = Scope::own(&Baseline::default()).draft(&repo.named()).unwrap();
    let member = &workspace.members()[0];
    let problem = checkout.install(
        &Commits::from([("acme".into(), draft)]),
        member,
        &member.project().services(),
        false,
    );
    let dir = checkout.place(&repo.root);
    (checkout, dir, problem.unwrap())
}

#[test]
fn it_holds_the_draft_and_nothing_that_git_ignores() {
    let repo = Fixture::new();
    repo.sh("echo local > .gitignore; touch local new.txt; rm b.txt");
    let before = repo.status();
    let (_checkout, dir, _) = installed(&repo);
    assert!(dir.join("new.txt").exists() && !dir.join("local").exists() && !dir.join("b.txt").exists());
    assert_eq!((repo.status(), repo.sh("git worktree list").lines().count()), (before, 1));
}

#[test]
fn only_its_owner_can_enter_it() {
    let repo = Fixture::new();
    let (_checkout, dir, _) = installed(&repo);
    assert_eq!(dir.ancestors().nth(2).unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn two_at_once_are_two() {
    let repo = Fixture::new();
    let (_first, dir, _) = installed(&repo);
    assert_ne!(installed(&repo).1, dir);
}

#[test]
fn set_up_runs_again_only_for_other_manifests_and_what_commands_leave_goes() {
    let repo = Fixture::new();
    repo.sh("echo 'services: {.: {setup: echo >> $MAIN_CHECKOUT/../runs; touch made}}' > agents.yml");
    let dir = installed(&repo).1;
    fs_err::write(dir.join("litter"), "").unwrap();
    repo.sh("echo more >> a.txt");
    let dir = installed(&repo).1;
    assert!(dir.join("made").exists() && !dir.join("litter").exists());
    assert_eq!(repo.read("../runs"), "\n");

    repo.sh("echo six > requirements.txt");
    installed(&repo);
    assert_eq!(repo.read("../runs"), "\n\n");
}

#[test]
fn set_up_cannot_change_the_users_git_settings() {
    let repo = Fixture::new();
    repo.sh("echo 'services: {.: {setup: git config core.hooksPath .husky && git tag made}}' > agents.yml");
    assert_eq!(installed(&repo).2, None);
    assert_eq!(repo.sh("git config core.hooksPath; git tag").trim(), ".git/hooks");
}

#[test]
fn borrowed_dependencies_are_not_copied_and_link_to_the_checkouts_own_code() {
    let repo = Fixture::new();
    repo.sh("echo node_modules > .gitignore; mkdir node_modules; touch node_modules/x.js; ln -s ../a.txt node_modules/own");
    let (_checkout, dir, _) = installed(&repo);
    let [ours, theirs] = [&dir, &repo.root].map(|root| root.join("node_modules/x.js").metadata().unwrap());
    assert_eq!(ours.dev() == theirs.dev(), ours.ino() == theirs.ino());
    assert_eq!(dir.join("node_modules/own").canonicalize().unwrap(), dir.join("a.txt"));
}

#[test]
fn the_repositorys_filters_and_submodules_apply() {
    let repo = Fixture::new();
    repo.sibling("words", "git init -qb main .").sh("echo hi > text; git add .; git commit -qm words");
    repo.sh("git config filter.big.clean base64; git config filter.big.smudge 'base64 -d'
        echo '*.bin filter=big' > .gitattributes; echo art > art.bin
        git -c protocol.file.allow=always submodule add -q ../words words; git add -A; git commit -qm more");
    let (_checkout, dir, _) = installed(&repo);
    assert_eq!(
        ["art.bin", "words/text"].map(|file| fs_err::read_to_string(dir.join(file)).unwrap()),
        ["art\n", "hi\n"]
    );
}

#[test]
fn its_own_python_package_comes_ahead_of_an_installed_one() {
    let repo = Fixture::new();
    repo.sh("mkdir -p src/pkg; touch src/pkg/__init__.py setup.cfg");
    let (checkout, dir, _) = installed(&repo);
    let path = checkout.runner().var("PYTHONPATH").unwrap();
    assert_eq!(std::env::split_paths(&path).next(), Some(dir.join("src")));
}

#[test]
fn an_edit_goes_through_no_link() {
    let repo = Fixture::new();
    repo.sh("echo kept > ../outside; ln -s \"$PWD/../outside\" link");
    assert!(!installed(&repo).0.edit(&repo.root.join("link"), |_| Some(Vec::new())).unwrap());
    assert_eq!(repo.read("../outside"), "kept\n");
}
