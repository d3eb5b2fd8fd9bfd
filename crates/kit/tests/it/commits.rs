//! Committing, comparing and restoring named paths.

use std::time::Duration;

use workhorse_kit::commit::Scope;
use workhorse_kit::git::{Commit, Error, Repo};
use workhorse_kit::workspace::NamedRepo;

use crate::fixture::Fixture;

const NO_PATHS: &[&str] = &[];

fn commit(repo: &Fixture, paths: &[&str]) -> Result<Commit, Error> {
    Scope::paths(paths).commit(&repo.named(), "work").map(|done| done.commit)
}

#[test]
fn no_paths_and_unmatched_paths_commit_nothing() {
    let repo = Fixture::new();
    repo.sh("echo x > a.txt; echo x > new.txt; git add new.txt");
    for paths in [NO_PATHS, &["missing"], &["*.txt"], &["b.txt"]] {
        assert_eq!(commit(&repo, paths).unwrap(), Commit::Nothing, "{paths:?}");
    }
    assert_eq!(repo.status(), " M a.txt\nA  new.txt");
    assert!(matches!(commit(&repo, &["../elsewhere"]), Err(Error::Outside { .. })));
}

#[test]
fn what_else_is_staged_stays_staged() {
    let repo = Fixture::new();
    repo.sh("rm a.txt; mkdir d; echo x > d/new; echo staged > b.txt; git add b.txt; echo later > b.txt");
    let made = commit(&repo, &["a.txt", "d"]).unwrap();

    assert_eq!(made, Commit::Made(repo.git().require("HEAD").unwrap()));
    assert_eq!(repo.changes_in("HEAD"), "D a.txt, A d/new");
    assert_eq!(repo.status(), "MM b.txt");
    assert_eq!(repo.sh("git show :b.txt"), "staged");
}

#[test]
fn the_status_after_a_commit_reads_no_folder_of_head() {
    let repo = Fixture::new();
    repo.sh("mkdir -p d/e; echo x > d/e/new");
    commit(&repo, &["d"]).unwrap();
    let trace = repo.sh("GIT_OPTIONAL_LOCKS=0 GIT_TRACE2_EVENT=1 git status --short 2>&1");
    assert!(trace.contains(r#""traverse_trees_count":1,"#), "{trace}");
}

#[test]
fn files_folders_and_links_may_swap_places() {
    let repo = Fixture::new();
    repo.sh("mkdir d e; save d/x 1; save e/x 1");
    repo.sh("rm -r a.txt d e; mkdir a.txt; echo 1 > a.txt/in; echo 1 > d; ln -s a.txt e");
    repo.sh("git rm -q --cached b.txt; echo b.txt > .gitignore");
    assert!(repo.git().diff(Some("HEAD"), &["."]).unwrap().contains("a.txt/in"));
    commit(&repo, &["."]).unwrap();
    assert_eq!(repo.sh("git ls-tree -r --name-only HEAD | xargs"), ".gitignore a.txt/in d e");
    assert_eq!(repo.status(), "");
}

#[test]
fn a_rejecting_hook_is_a_refusal_in_its_own_words() {
    let repo = Fixture::new();
    repo.hook("pre-commit", "echo tabs are forbidden; exit 1");
    repo.write("a.txt", "x");
    let refusal = commit(&repo, &["a.txt"]).unwrap_err();
    assert!(
        matches!(&refusal, Error::Refused { message, .. } if message == "tabs are forbidden"),
        "{refusal}"
    );
}

#[test]
fn a_hook_sees_only_our_files_and_may_reformat_them() {
    let repo = Fixture::new();
    repo.hook("pre-commit", "git diff --cached --name-only > ../seen; echo tidy > a.txt; git add a.txt");
    repo.sh("echo x > a.txt; echo x > b.txt; git add b.txt");
    commit(&repo, &["a.txt"]).unwrap();
    assert_eq!(repo.read("../seen"), "a.txt\n");
    assert_eq!(repo.sh("git show HEAD:a.txt"), "tidy");
    assert_eq!(repo.status(), "M  b.txt");
}

#[test]
fn a_lock_that_clears_is_waited_out() {
    let repo = Fixture::new();
    repo.sh("echo x > a.txt; : > .git/index.lock");
    let lock = repo.root.join(".git/index.lock");
    let holder = std::thread::spawn(|| {
        std::thread::sleep(Duration::from_secs(1));
        fs_err::remove_file(lock).unwrap();
    });
    assert!(matches!(commit(&repo, &["a.txt"]), Ok(Commit::Made(_))));
    holder.join().unwrap();
}

#[test]
fn a_lock_that_stays_is_a_refusal_and_is_kept() {
    let repo = Fixture::new();
    repo.sh("echo x > a.txt; : > .git/index.lock");
    assert!(commit(&repo, &["a.txt"]).unwrap_err().to_string().contains("index.lock"));
    assert!(repo.root.join(".git/index.lock").exists());
    assert_eq!(repo.sh("git log --format=%s"), "start");
}

#[test]
fn git_killed_before_or_after_the_commit_leaves_one_commit_after_a_repeat() {
    for hook in ["pre-commit", "commit-msg", "post-commit"] {
        let repo = Fixture::new();
        repo.hook(hook, r#"rm "$0"; kill -9 $PPID"#);
        repo.sh("echo x > a.txt; echo x > b.txt; git add b.txt");

        let first = commit(&repo, &["a.txt"]);
        assert_eq!(first.is_err(), hook != "post-commit", "{hook}: {first:?}");
        let repeat = commit(&repo, &["a.txt"]).unwrap();

        assert_eq!(repeat.sha(), repo.git().head().unwrap().as_ref(), "{hook}");
        assert_eq!(repo.sh("git log --format=%s | xargs"), "work start", "{hook}");
        assert_eq!(repo.status(), "M  b.txt", "{hook}");
    }
}

#[test]
fn losing_the_race_to_the_git_of_a_killed_run_is_success() {
    let repo = Fixture::new();
    repo.hook("pre-commit", "env -u GIT_INDEX_FILE git commit -qnm work a.txt");
    repo.write("a.txt", "x");
    assert!(matches!(commit(&repo, &["a.txt"]).unwrap(), Commit::Already(_)));
    assert_eq!(repo.sh("git log --format=%s | xargs"), "work start");
}

#[test]
fn somebodys_merge_is_not_concluded() {
    let repo = Fixture::new();
    repo.sh("git switch -qc side; save c.txt c; git switch -q main; git merge -q --no-ff --no-commit side");
    repo.write("a.txt", "x");
    assert!(commit(&repo, &["a.txt"]).unwrap_err().to_string().contains("a merge is under way"));
    assert_eq!(repo.status(), " M a.txt\nA  c.txt");
}

#[test]
fn a_sparse_checkout_keeps_the_files_that_it_hides() {
    let repo = Fixture::new();
    repo.sh("mkdir seen hidden; save seen/x 1; save hidden/x 1; git sparse-checkout set --sparse-index seen");
    repo.write("seen/x", "2");
    commit(&repo, &["."]).unwrap();
    assert_eq!((repo.changes_in("HEAD").as_str(), repo.status().as_str()), ("M seen/x", ""));
}

#[test]
fn a_new_repo_inside_another_commits_under_a_given_identity() {
    let outer = Fixture::new();
    let inner = outer.at("acme/inner");
    let git = Repo::init(&inner.root).unwrap().with_identity("Bot", "bot@example.com");
    inner.sh("git config commit.gpgsign false; git config core.hooksPath none; echo hi > README.md; echo secret > .env");
    Scope::paths(["README.md"]).commit(&NamedRepo { name: "inner".into(), git }, "# Initial commit").unwrap();

    assert_eq!(inner.sh("git log --format='%an %s'"), "Bot # Initial commit");
    assert_eq!(inner.status(), "?? .env");
    assert!(!inner.read(".git/config").contains("Bot"));
}

#[test]
fn a_file_read_at_a_ref_and_written_back_is_clean() {
    let repo = Fixture::new();
    let bytes = repo.git().file_at("main", "a.txt").unwrap().unwrap();
    repo.write("a.txt", bytes);
    assert!(repo.git().is_clean().unwrap());
    assert_eq!(repo.git().file_at("main", "none").unwrap(), None);
    assert_eq!(repo.git().file_at("none", "a.txt").unwrap(), None);
}

#[test]
fn work_is_set_aside_and_then_restored() {
    let repo = Fixture::new();
    let (git, ours) = (repo.git(), ["a.txt", "new"]);
    repo.sh("echo x > a.txt; mkdir new; echo x > new/file; echo mine > b.txt");

    let Commit::Made(saved) = git.commit_aside("stuck/x", &ours, "stuck").unwrap() else { panic!() };
    assert_eq!(git.commit_aside("stuck/x", &ours, "stuck").unwrap(), Commit::Already(saved.clone()));
    git.restore(NO_PATHS).unwrap();
    assert_eq!(repo.status(), " M a.txt\n M b.txt\n?? new/file");
    git.restore(&ours).unwrap();

    assert_eq!(repo.status(), " M b.txt");
    assert_eq!(repo.changes_in("stuck/x"), "M a.txt, A new/file");
    assert_eq!(git.commit_aside("stuck/x", &ours, "stuck").unwrap(), Commit::Already(saved.clone()));

    repo.write("a.txt", "second try");
    git.commit_aside("stuck/x", &ours, "stuck").unwrap();
    assert!(git.is_ancestor(&saved, "stuck/x").unwrap());
    assert_eq!(repo.sh("git show stuck/x:a.txt"), "second try");
}

#[test]
fn history_is_searched_by_trailer() {
    let repo = Fixture::new();
    repo.sh("save c.txt c 'one\n\nStory: login'; save d.txt d 'two\n\nStory: login-2'; save e.txt e 'Story: login'");
    let git = repo.git();
    let found = git.commits_with_trailer(None, "HEAD", "story", "login").unwrap();
    assert_eq!(found.iter().map(workhorse_kit::git::CommitInfo::subject).collect::<Vec<_>>(), ["one"]);
    assert_eq!(git.commits_with_trailer(Some("HEAD~2"), "HEAD", "Story", "login").unwrap(), []);

    let unmerged = || git.unmerged_with_trailer("HEAD", "story", "login").unwrap().len();
    repo.sh("git switch -qc work; save f.txt f 'again\n\nStory: login'");
    assert_eq!(unmerged(), 1);
    repo.sh("git branch -m main trunk");
    assert_eq!(unmerged(), 2, "with no trunk that is known, the whole history counts");
}

#[test]
fn the_changed_paths_are_those_that_git_names_in_its_order() {
    let repo = Fixture::new();
    repo.sh("mkdir -p d e/f same; for f in d/x e/f/x e/y same/x run.sh; do echo 1 > $f; done");
    repo.sh("git add .; git commit -qm before");
    repo.sh(
        "rm -r a.txt b.txt d e/f; mkdir a.txt; echo 1 > a.txt/in; echo 1 > d; echo 1 > e.txt; echo 2 > e/y",
    );
    repo.sh("ln -s d b.txt; chmod +x run.sh; git add -A");
    repo.sh("git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),inner; git commit -qm after");
    for [from, to] in [["HEAD~1", "HEAD"], ["HEAD", "HEAD~2^{tree}"], ["HEAD", "HEAD"]] {
        let ours: Vec<_> =
            repo.git().paths_changed(Some(from), to).unwrap().iter().map(ToString::to_string).collect();
        assert_eq!(
            ours.join("\n"),
            repo.sh(&format!("git diff-tree -r --name-only --no-renames '{from}' '{to}'"))
        );
    }
}
