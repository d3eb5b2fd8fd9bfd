//! All of the work is committed, and nothing else.

use workhorse_kit::baseline::Baseline;
use workhorse_kit::commit::Scope;
use workhorse_kit::git::{Hooks, Reason, Remote};

use crate::fixture::{Fixture, names};

/// Shell text for a token. It is made in parts, so that this file holds none.
const TOKEN: &str = r#"ghp_"q7Lm2Zx9Rt4V"q7Lm2Zx9Rt4V"q7Lm2Zx9Rt4V""#;

/// Runs `work` after a baseline and commits it. Gives the paths committed, and those held back.
fn commit(repo: &Fixture, work: &str) -> (Vec<String>, Vec<(String, Reason)>) {
    let baseline = Baseline::take(&[repo.named()]).unwrap();
    repo.sh(&format!(r#"put() {{ for f; do mkdir -p "$(dirname "$f")"; echo x > "$f"; done; }}; {work}"#));
    let foretold = (
        baseline.held_back(&repo.named()).unwrap(),
        baseline.tree_digest(&[repo.named()], &[""; 0]).unwrap(),
    );
    let done = Scope::own(&baseline).commit(&repo.named(), "work").unwrap();
    assert_eq!(foretold, (done.held_back.clone(), baseline.tree_digest(&[repo.named()], &[""; 0]).unwrap()));
    (names(&done.paths), done.held_back.iter().map(|held| (held.path.to_string(), held.reason)).collect())
}

fn with_submodule() -> Fixture {
    let repo = Fixture::new();
    repo.sibling("words", "git init -qb main .").sh("save text hello; save other hello");
    repo.sh("git -c protocol.file.allow=always submodule add -q ../words words; git commit -qm words");
    repo
}

#[test]
fn a_name_alone_keeps_no_source_out() {
    let files =
        ".env.example app/vendor/models.py lib/test-results/load.sh logo.png test/fixtures/node_modules/a.js";
    let (committed, held) = commit(&Fixture::new(), &format!("put {files}"));
    assert_eq!((committed.join(" ").as_str(), held), (files, vec![]));
}

#[test]
fn what_tools_install_or_leave_is_named_once() {
    let work = "put package.json .env node_modules/a/index.js node_modules/b/index.js test-results/1.png __pycache__/a.pyc; git add -A";
    let held = [
        (".env", Reason::EnvFile),
        ("node_modules", Reason::Dependencies),
        ("test-results", Reason::BuildOutput),
    ];
    assert_eq!(
        commit(&Fixture::new(), work),
        (vec!["package.json".into()], held.map(|(path, why)| (path.into(), why)).into())
    );
}

#[test]
fn what_was_there_before_is_not_named() {
    let repo = Fixture::new();
    repo.sh("mkdir node_modules; touch .env node_modules/a.js");
    assert_eq!(commit(&repo, "put a.txt"), (vec!["a.txt".into()], vec![]));
}

#[test]
fn a_vendored_folder_that_is_tracked_takes_new_files() {
    let repo = Fixture::new();
    repo.sh("mkdir vendor; save vendor/modules.txt a");
    assert_eq!(commit(&repo, "put vendor/b/b.go"), (vec!["vendor/b/b.go".into()], vec![]));
}

#[test]
fn a_secret_is_held_back() {
    let (committed, held) = commit(&Fixture::new(), &format!("echo {TOKEN} >> a.txt; put b.txt"));
    assert_eq!((committed, held), (vec!["b.txt".into()], vec![("a.txt".into(), Reason::Secret { line: 2 })]));
}

#[test]
fn a_key_that_the_repository_has_already_may_move() {
    let repo = Fixture::new();
    repo.sh(&format!("save a.txt {TOKEN}"));
    assert_eq!(commit(&repo, "mv a.txt c.txt").1, []);
}

#[test]
fn a_file_too_large_to_push_is_held_back_unless_a_filter_stores_it() {
    let repo = Fixture::new();
    repo.sh("git config filter.small.clean 'wc -c'; save .gitattributes '*.lfs filter=small'");
    let (committed, held) =
        commit(&repo, "for f in big.bin big.lfs; do dd if=/dev/null of=$f bs=1048576 seek=101; done");
    assert_eq!((committed, held), (vec!["big.lfs".into()], vec![("big.bin".into(), Reason::TooLarge)]));
}

#[test]
fn an_index_flag_hides_no_work() {
    let repo = Fixture::new();
    repo.sh("git update-index --assume-unchanged a.txt");
    assert_eq!(
        commit(&repo, "git update-index --skip-worktree b.txt; put a.txt b.txt").0,
        ["a.txt", "b.txt"]
    );
    assert_eq!(repo.sh("git show HEAD:b.txt; git ls-files -v"), "x\nh a.txt\nS b.txt");
}

#[test]
fn a_persons_flagged_edit_stays_theirs() {
    let repo = Fixture::new();
    repo.sh("git update-index --skip-worktree a.txt; echo mine > a.txt");
    assert_eq!(commit(&repo, "put b.txt").0, ["b.txt"]);
}

#[test]
fn a_stored_baseline_that_saw_less_claims_nothing_more() {
    let repo = Fixture::new();
    repo.sh(
        "git update-index --skip-worktree a.txt; echo mine > a.txt; mkdir test-results; touch test-results/1",
    );
    let stored = serde_json::json!({"acme": {"head": repo.rev("HEAD"), "dirty": {}, "ignored": []}});
    let baseline: Baseline = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!((baseline.own_paths(&repo.named()).unwrap(), serde_json::json!(baseline)), (vec![], stored));
}

#[test]
fn work_in_a_submodule_is_named() {
    let repo = with_submodule();
    repo.write("words/other", "a person's");
    assert_eq!(commit(&repo, "put words/text").1, [("words/text".into(), Reason::InSubmodule)]);
}

#[test]
fn a_submodule_does_not_move_to_a_commit_that_no_clone_can_get() {
    let work = "git -C words -c user.name=A -c user.email=a@example.com commit -qm local --allow-empty";
    assert_eq!(commit(&with_submodule(), work), (vec![], vec![("words".into(), Reason::UnpushedSubmodule)]));
}

#[test]
fn a_commit_of_everything_leaves_out_even_what_is_staged() {
    let repo = Fixture::new();
    repo.sh(&format!("touch .env c.txt; echo {TOKEN} > a.txt; git add -A"));
    repo.git().commit_everything("all", Hooks::Run).unwrap();
    assert_eq!(repo.changes_in("HEAD"), "A c.txt");
}

#[test]
fn a_commit_aside_holds_no_secret() {
    let repo = Fixture::new();
    repo.sh(&format!("touch c.txt; echo {TOKEN} > a.txt"));
    repo.git().commit_aside("stuck/x", &[""], "stuck").unwrap();
    assert_eq!(repo.changes_in("stuck/x"), "A c.txt");
}

#[test]
fn a_secret_in_somebody_elses_commit_is_not_pushed_even_once_it_is_removed() {
    let repo = Fixture::new();
    repo.publish();
    repo.sh(&format!("save b.txt fine; save a.txt {TOKEN}; save a.txt gone"));
    let refusal = repo.git().push(Remote::ORIGIN, "main").unwrap_err().to_string();
    assert!(refusal.contains("`a.txt` holds a secret on line 1"), "{refusal}");
}
