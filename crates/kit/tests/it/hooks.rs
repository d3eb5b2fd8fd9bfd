//! A repository's rules for commits and pushes.

use workhorse_kit::commit::Scope;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::git::{Error, Hooks, Remote};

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

#[test]
fn a_hook_that_fixes_files_and_fails_gets_another_try() {
    let repo = Fixture::new();
    let fix = |word| format!("grep -q {word} a.txt || {{ echo {word} >> a.txt; exit 1; }}");
    repo.hook("pre-commit", &format!("{}\n{}", fix("sorted"), fix("formatted")));
    repo.sh("echo 1 > a.txt; echo theirs > b.txt");
    Scope::paths(["a.txt"]).commit(&repo.named(), "work").unwrap();
    assert_eq!(
        (repo.sh("git show HEAD:a.txt"), repo.status()),
        ("1\nsorted\nformatted".into(), " M b.txt".into())
    );

    repo.sh("echo 2 > a.txt");
    repo.git().commit_everything("more", Hooks::Run).unwrap();
    assert_eq!(
        (repo.sh("git show HEAD:a.txt"), repo.status()),
        ("2\nsorted\nformatted".into(), String::new())
    );
}

#[test]
fn only_a_pre_commit_hook_that_ran_objects_to_the_files() {
    for (name, hook, objects) in [
        ("pre-commit", r"printf '\033[31mno licence'; exit 1", Some("no licence")),
        ("pre-commit", "echo again >> a.txt; exit 1", Some("the hook exited with code 1")),
        ("pre-commit", "a-linter-that-nobody-installed", None),
        ("commit-msg", "exit 1", None),
    ] {
        let repo = Fixture::new();
        repo.hook(name, hook);
        repo.sh("echo 1 > a.txt");
        let said = match Scope::paths(["a.txt"])
            .commit_styled(&repo.named(), &Message::new(Kind::Fix, "acme", "work"))
            .unwrap_err()
        {
            Error::Objection(objection) => Some(objection.output),
            _ => None,
        };
        assert_eq!((said.as_deref(), repo.sh("git log --format=%s")), (objects, "start".into()), "{hook}");
    }
}
