//! Own changes, and the scoped commit of them.

use workhorse_kit::baseline::Baseline;
use workhorse_kit::commit::Scope;
use workhorse_kit::git::Commit;

use crate::fixture::{Fixture, names};

const USERS_WORK: &str = "echo mine > a.txt; echo mine > staged; git add staged; echo mine > untracked";

/// Taken through JSON, as a journal would.
fn take(repos: &[&Fixture]) -> Baseline {
    let baseline = Baseline::take(&repos.iter().map(|repo| repo.named()).collect::<Vec<_>>()).unwrap();
    let json = serde_json::to_string(&baseline).unwrap();
    assert!(!json.contains(repos[0].root.to_str().unwrap()), "{json}");
    serde_json::from_str(&json).unwrap()
}

fn own(baseline: &Baseline, repo: &Fixture) -> Vec<String> {
    names(&baseline.own_paths(&repo.named()).unwrap())
}

fn patch(baseline: &Baseline, repo: &Fixture) -> String {
    repo.git().diff(Some("HEAD"), &baseline.own_paths(&repo.named()).unwrap()).unwrap()
}

#[test]
fn the_users_work_is_neither_own_nor_committed() {
    let repo = Fixture::new();
    repo.sh(USERS_WORK);
    let (before, baseline) = (repo.status(), take(&[&repo]));
    assert_eq!(Scope::own(&baseline).commit(&repo.named(), "idle").unwrap().commit, Commit::Nothing);

    repo.sh("rm b.txt; echo ours > new");
    assert_eq!(own(&baseline, &repo), ["b.txt", "new"]);
    let patch = patch(&baseline, &repo);
    assert!(patch.contains("+ours") && patch.contains("-b") && !patch.contains("mine"), "{patch}");
    let done = Scope::own(&baseline).commit(&repo.named(), "work").unwrap();

    assert_eq!(repo.changes_in("HEAD"), "D b.txt, A new");
    assert_eq!(repo.status(), before);
    assert_eq!(names(&done.left_behind), ["a.txt", "staged", "untracked"]);
    assert_eq!(own(&baseline, &repo), ["b.txt", "new"]);
    assert!(baseline.uncommitted(&[repo.named()]).unwrap().is_empty());

    let repeat = Scope::own(&baseline).commit(&repo.named(), "work").unwrap();
    assert_eq!((repeat.commit.sha(), &repeat.paths), (done.commit.sha(), &done.paths));
}

#[test]
fn an_inherited_file_that_is_edited_is_committed_whole_and_named() {
    let repo = Fixture::new();
    repo.sh(USERS_WORK);
    let baseline = take(&[&repo]);
    repo.sh("echo ours >> a.txt; echo ours > new");
    assert_eq!(names(&baseline.restorable(&repo.named()).unwrap()), ["new"]);

    let done = Scope::own(&baseline).commit(&repo.named(), "work").unwrap();
    assert_eq!(names(&done.mixed), ["a.txt"]);
    assert_eq!(repo.sh("git show HEAD:a.txt"), "mine\nours");

    repo.sh("echo more >> a.txt");
    let later = Scope::own(&baseline).commit(&repo.named(), "more").unwrap();
    assert_eq!(names(&later.paths), ["a.txt"]);
    assert!(later.mixed.is_empty());
}

#[test]
fn a_scope_takes_folders_whole_or_narrowed_and_never_by_products() {
    let repo = Fixture::new();
    repo.sh("mkdir docs src docs2 src/test-results; save src/test-results/view 1; echo 1 > docs/old; echo 1 > src/old");
    let baseline = take(&[&repo]);
    for file in "docs/new docs2/new src/new src/test-results/view src/__pycache__/x docs/.agents/runs/r/log"
        .split(' ')
    {
        repo.write(file, "ours");
    }
    let scope = Scope::own_within(&baseline, ["src"]).and_paths([repo.root.join("docs")]);
    let done = scope.commit(&repo.named(), "work").unwrap();

    assert_eq!(names(&done.paths), ["docs/new", "docs/old", "src/new", "src/test-results/view"]);
    assert_eq!(Scope::paths([""; 0]).commit(&repo.named(), "work").unwrap().commit, Commit::Nothing);
}

#[test]
fn dropping_an_ignore_rule_does_not_make_a_secret_ours() {
    let repo = Fixture::new();
    repo.sh(
        "mkdir build; save build/kept 1; save .gitignore '.env\nbuild/'; echo key > .env; echo 1 > build/out",
    );
    let baseline = take(&[&repo]);
    repo.sh("echo other > .gitignore; echo 2 > build/kept");
    assert_eq!(own(&baseline, &repo), [".gitignore", "build/kept"]);
}

#[test]
fn links_and_modes_are_compared_as_git_would() {
    let repo = Fixture::new();
    repo.sh("ln -s b.txt same; ln -s nowhere moved; ln -s /dev/zero endless; echo x > script");
    let baseline = take(&[&repo]);
    repo.sh("echo x > b.txt; ln -sf elsewhere moved; chmod +x script");
    assert_eq!(own(&baseline, &repo), ["b.txt", "moved", "script"]);
}

#[test]
fn odd_names_survive_the_journal_and_the_commit() {
    let repo = Fixture::new();
    let mut odd: Vec<std::ffi::OsString> =
        ["-rf", "*", ":(top)x", "two\nlines", "\"quoted\" ", "日本", "[ab].txt"].map(Into::into).to_vec();
    // Other systems' file names must be UTF-8.
    if cfg!(target_os = "linux") {
        odd.push(std::os::unix::ffi::OsStringExt::from_vec(b"caf\xe9".to_vec()));
    }
    for name in &odd {
        repo.write(std::path::Path::new("theirs").join(name), "mine");
    }
    repo.write("a.txt", "mine");
    let (before, baseline) = (repo.status(), take(&[&repo]));
    for name in &odd {
        repo.write(name, "ours");
    }

    assert!(!patch(&baseline, &repo).contains("mine"));
    assert_eq!(Scope::own(&baseline).commit(&repo.named(), "work").unwrap().paths.len(), odd.len());
    assert_eq!(repo.status(), before);
}

#[test]
fn each_repo_has_its_own_changes_even_when_nested() {
    let docs = Fixture::new();
    let code = docs.sibling("acme/code", "git init -qb main .");
    code.sh("echo mine > draft");
    let baseline = take(&[&docs, &code]);
    docs.write("plan.md", "ours");
    code.write("main.rs", "ours");

    let changes = baseline.own_changes_outside(&[docs.named(), code.named()], &[""; 0]).unwrap();
    assert_eq!(
        serde_json::json!(changes.repos),
        serde_json::json!({"acme": ["plan.md"], "code": ["main.rs"]})
    );

    Scope::own(&baseline).commit(&code.named(), "first").unwrap();
    assert_eq!((own(&baseline, &code), code.status()), (vec!["main.rs".to_owned()], "?? draft".to_owned()));
    let done = Scope::own(&baseline).commit(&docs.named(), "plan").unwrap();
    assert_eq!((names(&done.paths), names(&done.left_behind)), (vec!["plan.md".into()], vec!["code".into()]));
}

#[test]
fn a_submodule_is_own_only_once_we_move_it() {
    let repo = Fixture::new();
    let sub = repo.sibling("acme/sub", "git init -qb main .");
    sub.sh("save x 1; cd ..; git add sub 2>/dev/null; git commit -qm sub; cd sub; save x 2");
    let baseline = take(&[&repo]);
    assert_eq!(own(&baseline, &repo), [""; 0]);
    sub.sh("save x 3");
    Scope::own(&baseline).commit(&repo.named(), "bump").unwrap();
    assert_eq!(repo.rev("HEAD:sub"), sub.rev("HEAD"));
}

#[test]
fn passing_over_some_folders_hides_nothing_else() {
    let edits = [
        "echo 2 > docs/plan/old; echo 1 > docs/plan/new; echo 2 > docs/page; echo 1 > docs/planet; rm a.txt",
        "rm docs/page; mkdir -p 'd*/e'; echo 1 > 'd*/e/[f]'; echo 1 > \"$(printf 'docs/\\377')\"",
        "git rm -qr docs",
        "git mv docs/page docs/moved; git rm -q --cached b.txt; echo b.txt > .gitignore",
        "rm -r docs; echo 1 > docs",
        "mv docs real; ln -s real docs",
        "git init -q docs; echo 2 > docs/page",
        "git rm -qr docs; save docs 1; rm docs; mkdir -p docs/plan; echo 1 > docs/new",
        "echo docs > .gitignore; echo 2 > docs/page; echo 1 > docs/ignored",
        "save docs/plan/new 1; save docs/new 1",
        "git switch -qc side; mkdir far; save far/new 1; git switch -q main
         git sparse-checkout set docs; git merge -q --squash side",
        "for n in $(seq 300); do echo 1 > docs/$n; done; echo 1 > docs/plan/new",
    ];
    for edit in edits {
        let repo = Fixture::new();
        repo.sh("mkdir -p docs/plan; save docs/plan/old 1; save docs/page 1");
        let baseline = take(&[&repo]);
        repo.sh(edit);
        let except = ["docs/plan".into(), "not/there".into()];
        let mut others = baseline.own_paths(&repo.named()).unwrap();
        others.retain(|path| !path.is_within(&except));
        assert!(!others.is_empty(), "{edit}");
        assert_eq!(baseline.own_paths_outside(&repo.named(), &except).unwrap(), others, "{edit}");
    }
}

#[test]
fn the_digest_follows_content_and_not_commits() {
    let repo = Fixture::new();
    let (repos, baseline) = ([repo.named()], take(&[&repo]));
    let digest = || baseline.own_changes_outside(&repos, &["docs"]).unwrap().digest(&repos).unwrap();
    repo.write("a.txt", "one");
    let first = digest();

    repo.sh("git commit -qam work; mkdir docs .pytest_cache; echo x > docs/page; echo x > .pytest_cache/x");
    assert_eq!(digest(), first);
    repo.write("a.txt", "two");
    assert_ne!(digest(), first);
}

#[test]
fn the_default_inherits_nothing_and_a_baseline_can_follow_a_branch_or_a_move() {
    let repo = Fixture::new();
    repo.sh("git switch -qc side; save c.txt c; git switch -q main; echo mine > a.txt");
    assert_eq!(own(&Baseline::default(), &repo), ["a.txt"]);

    let baseline = take(&[&repo]);
    repo.sh("git switch -q side; mkdir ../moved; cp -R . ../moved/acme");
    let moved = repo.at("moved/acme");
    assert_eq!(own(&baseline, &moved), ["c.txt"]);
    assert_eq!(own(&baseline.at_present_heads(&[moved.named()]).unwrap(), &moved), [""; 0]);
}

#[test]
fn a_tree_digest_is_that_of_the_commit_to_come_in_any_clone() {
    let repo = Fixture::new();
    repo.sh(USERS_WORK);
    let baseline = take(&[&repo]);
    let digest = |baseline: &Baseline, of: &Fixture| baseline.tree_digest(&[of.named()], &["docs"]).unwrap();
    let start = digest(&baseline, &repo);
    repo.sh("mkdir -p docs; echo page > docs/page.md");
    assert_eq!(digest(&baseline, &repo), start);

    repo.sh("echo new > new.txt");
    let (to_come, inherited) = digest(&baseline, &repo);
    assert!(to_come != start.0 && inherited == 3);
    Scope::own(&baseline).commit(&repo.named(), "feat: new").unwrap();
    repo.sh("git clone -q . ../renamed");
    assert_eq!(digest(&Baseline::default(), &repo.at("renamed")), (to_come, 0));
}
