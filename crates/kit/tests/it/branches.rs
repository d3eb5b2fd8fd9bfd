//! Bases, claims, merges and worktrees.

use workhorse_kit::commit::Scope;
use workhorse_kit::git::{Claim, Claimed, Error, Merge, MergedBy, Owned, Refusal, Repo};

use crate::fixture::Fixture;

const CLAIM: Claim = Claim::new("feat/x", "main", Owned::ByTrailer("Epic", "x"));
const OUR_BRANCH: &str = "git switch -qc feat/x; save a.txt ours 'work\n\nEpic: x'; git switch -q main";

fn claim(repo: &Fixture) -> Claimed {
    repo.git().claim(&CLAIM).unwrap()
}

#[test]
fn an_absent_branch_is_cut_and_claiming_again_changes_nothing() {
    for repo in [Fixture::new(), Fixture::unborn()] {
        repo.sh("echo mine > staged; git add staged");
        for _ in 0..2 {
            assert_eq!(claim(&repo), Claimed::Cut);
            assert_eq!((repo.branch().as_str(), repo.status().as_str()), ("feat/x", "A  staged"));
        }
    }
}

#[test]
fn a_squashed_branch_is_merged_until_it_moves() {
    let repo = Fixture::new();
    repo.sh(OUR_BRANCH);
    repo.sh("git merge -q --squash feat/x; git commit -qm squashed; save b.txt later");
    let merged = |by| repo.git().is_merged("feat/x", "main", by).unwrap();
    assert!(merged(MergedBy::AncestryOrContent) && !merged(MergedBy::Ancestry));

    assert_eq!(claim(&repo), Claimed::Cut);
    assert_eq!(repo.rev("feat/x"), repo.rev("main"));
    repo.sh("save c.txt more");
    assert!(!merged(MergedBy::AncestryOrContent));
}

#[test]
fn our_stale_branch_is_continued_with_the_tip_merged_in() {
    let repo = Fixture::new();
    repo.sh(OUR_BRANCH);
    repo.sh("save b.txt later; echo mine > untracked");
    assert_eq!(claim(&repo), Claimed::Continued);
    assert_eq!(repo.sh("git branch --show-current; cat a.txt b.txt untracked"), "feat/x\nours\nlater\nmine");
}

#[test]
fn a_strangers_or_a_conflicting_branch_is_refused_untouched() {
    let repo = Fixture::new();
    repo.sh(
        "save c.txt c 'earlier\n\nEpic: x'; git switch -qc feat/x; save a.txt theirs; git switch -q main",
    );
    repo.sh("save a.txt clash");
    let head = repo.rev("feat/x");
    assert!(matches!(claim(&repo), Claimed::Refused(Refusal::Foreign { .. })));

    let refusal =
        repo.git().claim(&Claim::new("feat/x", "main", Owned::ByName)).unwrap().granted().unwrap_err();
    assert!(matches!(&refusal, Refusal::Conflict { paths, .. } if paths == &["a.txt".into()]), "{refusal}");
    assert_eq!((repo.rev("feat/x"), repo.branch(), repo.status()), (head, "main".into(), String::new()));
}

#[test]
fn a_branch_held_by_another_worktree_is_refused_by_name() {
    let repo = Fixture::new();
    repo.sh("git worktree add -q -b feat/x ../elsewhere; save a.txt later");
    let head = repo.rev("feat/x");
    assert!(claim(&repo).granted().unwrap_err().to_string().contains("/elsewhere`"));
    assert_eq!(repo.rev("feat/x"), head);
}

#[test]
fn claiming_the_base_itself_drops_none_of_its_commits() {
    let repo = Fixture::new();
    repo.sh("git branch old; save a.txt later; git switch -q old");
    let head = repo.rev("main");
    assert_eq!(repo.git().claim(&Claim::new("main", "main", Owned::ByName)).unwrap(), Claimed::Continued);
    assert_eq!(repo.rev("main"), head);
}

#[test]
fn a_conflicting_merge_is_reported_and_leaves_no_trace() {
    let repo = Fixture::new();
    repo.sh(OUR_BRANCH);
    repo.sh("save a.txt clash; git switch -q feat/x");
    assert_eq!(repo.git().merge("main").unwrap(), Merge::Conflict(vec!["a.txt".into()]));
    assert_eq!((repo.branch().as_str(), repo.status().as_str()), ("feat/x", ""));
    assert!(!repo.root.join(".git/MERGE_HEAD").exists());
}

#[test]
fn a_merge_that_a_hook_rejects_is_undone_and_the_users_edits_stay() {
    let repo = Fixture::new();
    repo.sh(OUR_BRANCH);
    repo.sh("save c.txt c; echo mine > b.txt");
    repo.hook("pre-merge-commit", "echo not today; exit 1");
    assert!(repo.git().claim(&CLAIM).unwrap_err().to_string().contains("not today"));
    assert_eq!((repo.branch().as_str(), repo.status().as_str()), ("main", " M b.txt"));
}

#[test]
fn the_base_is_configured_or_current_or_the_one_that_head_left_last() {
    let repo = Fixture::new();
    let base = |configured, own| repo.git().with_base(configured).base_branch(own).unwrap();
    repo.sh("git switch -qc release");
    assert_eq!(base(Some("trunk"), None), "trunk");
    assert_eq!(base(None, None), "release");
    assert_eq!(base(None, Some("release")), "main");
    repo.sh("git branch develop; git switch -qc feat/y");
    assert_eq!(base(None, None), "main");
    repo.sh("save a.txt 1; git branch -f develop; git switch -q --detach");
    assert_eq!(base(None, None), "develop");
    repo.sh("git update-ref refs/remotes/origin/live HEAD");
    repo.sh("git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/live");
    assert_eq!(base(None, None), "live");
}

#[test]
fn work_is_measured_from_the_configured_base() {
    let repo = Fixture::new();
    repo.sh("git switch -qc next; save agents.yml 'workspace: {base_branch: next}'; git switch -qc topic; save a.txt 1");
    assert_eq!(*repo.named().git.trunk_base().unwrap(), repo.rev("next"));
}

#[test]
fn the_trunk_base_is_the_nearest_fork_point() {
    let repo = Fixture::new();
    let trunk_base = || repo.git().trunk_base().unwrap().to_string();
    repo.sh("git branch -m work");
    assert_eq!(trunk_base(), repo.sh("git hash-object -t tree /dev/null"));
    repo.sh("git branch master; save a.txt 1; git branch main; save a.txt 2; save a.txt 3");
    assert_eq!(trunk_base(), repo.rev("main"));
    repo.sh("git branch -qD main master");
    assert_eq!(trunk_base(), repo.rev("HEAD~1"));
}

#[test]
fn absent_things_are_absent_and_option_like_names_are_refused() {
    let repo = Fixture::new();
    let git = repo.git();
    assert!(!git.is_ancestor("nowhere", "HEAD").unwrap() && !git.has_branch("no..such").unwrap());
    assert_eq!((git.origin_url().unwrap(), git.default_branch().unwrap()), (None, None));
    assert!(matches!(git.switch("--orphan=x"), Err(Error::BadName(_))));
    assert!(matches!(git.create_branch("-f", "HEAD"), Err(Error::BadName(_))));
    assert_eq!(Repo::find(&repo.at("missing").root).unwrap(), None);
}

#[test]
fn everything_works_in_a_linked_worktree_which_goes_only_when_clean() {
    let repo = Fixture::new();
    let linked = repo.at("linked");
    let git = repo.git().add_worktree(&linked.root, Some("run/1"), "HEAD").unwrap();
    linked.write("new", "x");
    assert_eq!(repo.git().add_worktree(&linked.root, Some("run/1"), "HEAD").unwrap(), git);
    assert!(repo.git().remove_worktree(&linked.root).is_err());

    assert_eq!(git.claim(&CLAIM).unwrap(), Claimed::Cut);
    Scope::paths(["new"]).commit(&linked.named(), "work").unwrap();
    assert_eq!(git.current_branch().unwrap().unwrap(), "feat/x");
    assert_eq!((repo.changes_in("feat/x").as_str(), repo.status().as_str()), ("A new", ""));

    for _ in 0..2 {
        repo.git().remove_worktree(&linked.root).unwrap();
    }
    assert_eq!(repo.sh("git worktree list").lines().count(), 1);
}

#[test]
fn switching_never_writes_over_an_ignored_file() {
    let repo = Fixture::new();
    repo.sh(
        "git switch -qc side; save .env theirs; git switch -q main; save .gitignore .env; echo mine > .env",
    );
    assert!(repo.git().switch("side").is_err());
    assert_eq!(repo.read(".env"), "mine\n");
}

#[test]
fn a_repo_in_a_format_that_git_cannot_read_is_an_error_and_not_an_absence() {
    let repo = Fixture::new();
    repo.sh("git config core.repositoryformatversion 1; git config extensions.unheardOf true");
    let refusal = Repo::find(&repo.root).unwrap_err().to_string();
    assert!(refusal.contains("unheardof"), "{refusal}");
}

#[test]
fn a_partial_clone_is_read() {
    let repo = Fixture::new();
    repo.sh("git config uploadpack.allowFilter true");
    let partial =
        repo.sibling("partial", r#"git clone -q --filter=blob:none "file://$(dirname "$PWD")/acme" ."#);
    assert_eq!(claim(&partial), Claimed::Cut);
}

#[test]
fn history_ends_where_a_shallow_clone_does() {
    let repo = Fixture::new();
    repo.sh("save c.txt 1; save c.txt 2");
    let shallow = repo.sibling("shallow", r#"git clone -q --depth 1 "file://$(dirname "$PWD")/acme" ."#);
    shallow.sh(OUR_BRANCH);
    shallow.sh("git worktree add -q --detach ../linked");
    for tree in [shallow, repo.at("linked")] {
        assert_eq!(
            tree.git().commits_with_trailer(None, "feat/x", "Epic", "x").unwrap()[0].subject(),
            "work"
        );
        assert_eq!(tree.git().resolve("origin/main^").unwrap(), None);
        assert_eq!(claim(&tree), Claimed::Continued);
        tree.sh("git switch -q --detach main");
    }
}
