//! Repositories that libgit2 cannot open, or that keep their index in an unusual form.

use workhorse_kit::baseline::Baseline;
use workhorse_kit::commit::Scope;
use workhorse_kit::git::{Claim, Claimed, Owned};

use crate::fixture::{Fixture, names};

/// Does a story's git work in a repository that `init` makes.
#[track_caller]
fn work_is_committed_after(init: &str) {
    let repo = Fixture::new().sibling("odd", init);
    repo.sh("mkdir -p src far; save far/away.txt 0; save src/a.txt 1; echo mine > theirs.txt");
    repo.sh("! git config index.sparse || git sparse-checkout set --cone --sparse-index src");
    let named = repo.named();
    let (git, baseline) = (&named.git, Baseline::take_with_copies(&[repo.named()], |_| true).unwrap());
    assert_eq!(git.claim(&Claim::new("feat/x", "main", Owned::ByName)).unwrap(), Claimed::Cut);
    repo.sh("echo 2 > src/a.txt; mkdir new; echo 3 > new/b.txt");

    assert_eq!(names(&baseline.own_paths(&named).unwrap()), ["new/b.txt", "src/a.txt"]);
    Scope::own(&baseline).commit(&named, "work\n\nStory: x").unwrap();
    assert_eq!(
        (repo.changes_in("feat/x").as_str(), repo.status().as_str()),
        ("A new/b.txt, M src/a.txt", "?? theirs.txt")
    );
    assert_eq!(git.file_at("main", "src/a.txt").unwrap().unwrap(), b"1\n");
    assert_eq!(baseline.original(&named, &"theirs.txt".into()).unwrap().unwrap(), b"mine\n");
    assert_eq!(git.unmerged_with_trailer("HEAD", "Story", "x").unwrap()[0].subject(), "work");
    assert_eq!((git.base_branch(None).unwrap().as_str(), git.resolve("nowhere").unwrap()), ("main", None));
    assert_eq!(git.paths_changed(None, "main").unwrap().len(), 2);
}

#[test]
fn the_sha256_format() {
    work_is_committed_after("git init -qb main --object-format=sha256 .");
}

/// A git before 2.45 has no reftable, and makes an ordinary repository here.
#[test]
fn the_reftable_format() {
    work_is_committed_after("GIT_DEFAULT_REF_FORMAT=reftable git init -qb main .");
}

#[test]
fn the_partial_clone_extension() {
    work_is_committed_after(
        "git init -qb main .; git config core.repositoryformatversion 1; git config extensions.partialClone origin",
    );
}

#[test]
fn a_split_index() {
    work_is_committed_after("git init -qb main .; git config core.splitIndex true");
}

#[test]
fn a_sparse_index() {
    work_is_committed_after("git init -qb main .; git config index.sparse true");
}
