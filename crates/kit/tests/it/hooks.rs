//! A repository's rules for commits and pushes.

use workhorse_kit::commit::Scope;
use workhorse_kit::git::Remote;

use crate::fixture::Fixture;

const WANTS_SIGN_OFF: &str = r#"grep -q '^Signed-off-by: Test User' "$1" || { echo sign it; exit 1; }"#;

#[test]
fn a_hooks_objection_is_heard_with_no_commit() {
    let repo = Fixture::new();
    assert_eq!(repo.git().objection_to("feat: x").unwrap(), None);
    repo.hook("commit-msg", &format!("git add a.txt; {WANTS_SIGN_OFF}"));
    repo.sh("mv .git/hooks '.git/our hooks'; git config core.hooksPath '.git/our hooks'; echo 1 > a.txt");

    assert_eq!(repo.git().objection_to("feat: x").unwrap().unwrap(), "sign it");
    assert_eq!((repo.status().as_str(), repo.read(".git/COMMIT_EDITMSG").as_str()), (" M a.txt", "start\n"));
}

#[test]
fn a_message_is_judged_as_the_preparing_hook_leaves_it() {
    let repo = Fixture::new();
    repo.hook("commit-msg", WANTS_SIGN_OFF);
    repo.hook("prepare-commit-msg", r#"echo 'Signed-off-by: Test User' >> "$1""#);
    assert_eq!(repo.git().objection_to("feat: x").unwrap(), None);
}

#[test]
fn a_commit_is_signed_off_where_that_is_configured() {
    let repo = Fixture::new();
    repo.hook("commit-msg", WANTS_SIGN_OFF);
    repo.sh("git config format.signOff yes; echo 1 > a.txt");
    assert_eq!(repo.git().objection_to("feat: x\n\nStory: y").unwrap(), None);

    let commit = || Scope::paths(["a.txt"]).commit(&repo.named(), "feat: x\n\nStory: y").unwrap().commit;
    assert_eq!(commit().sha(), commit().sha());
    assert_eq!(
        repo.sh("git log -1 --format=%B"),
        "feat: x\n\nStory: y\nSigned-off-by: Test User <user@example.com>"
    );
}

#[test]
fn the_push_hook_hears_once_what_git_would_tell_it() {
    let repo = Fixture::new();
    repo.publish();
    repo.hook("pre-push", r#"{ echo "$@"; cat; } >> .git/heard"#);
    repo.sh("save a.txt 1; git push -q --dry-run origin main; mv .git/heard .git/from-git");
    repo.git().push(Remote::ORIGIN, "main").unwrap();
    assert_eq!(repo.read(".git/heard"), repo.read(".git/from-git"));
}

#[test]
fn the_push_hook_can_refuse() {
    let repo = Fixture::new();
    repo.publish();
    repo.hook("pre-push", "echo not today; exit 1");
    repo.sh("save a.txt 1");
    assert!(repo.git().push(Remote::ORIGIN, "main").unwrap_err().to_string().contains("not today"));
    assert_eq!(repo.at("origin.git").rev("main"), repo.rev("main~"));
}

#[test]
fn no_hook_inherits_a_token() {
    let repo = Fixture::new();
    repo.publish();
    repo.write("a.txt", "changed");
    workhorse_process::export("WORKHORSE_GIT_TOKEN", "for-git-alone");
    for name in ["pre-commit", "pre-push", "reference-transaction"] {
        repo.hook(name, &format!("echo {name} $WORKHORSE_GIT_TOKEN >> .git/seen"));
    }
    Scope::paths(["a.txt"]).commit(&repo.named(), "work").unwrap();
    repo.git().push(Remote::ORIGIN, "main").unwrap();
    assert_eq!(repo.sh("sort -u .git/seen"), "pre-commit\npre-push\nreference-transaction");
}
