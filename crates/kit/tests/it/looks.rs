//! What the kit remembers of a tree between two questions, held against git's own answer after changes at random.

use workhorse_engine::Paths;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::clean::{CleanCheckout, Commits};
use workhorse_kit::commit::Scope;
use workhorse_kit::workspace::Workspace;

use crate::fixture::{Fixture, names};

const PLACES: [&str; 9] =
    ["a.txt", "b.txt", "src", "src/one", "src/in", "src/in/two", "new", "new/in/x", "x.log"];

/// Each acts on the places `$1` and `$2`, and may fail.
const FILE_CHANGES: [&str; 14] = [
    "mkdir -p $(dirname $1); echo $$ >> $1",
    "mkdir -p $(dirname $1); echo $$ > $1",
    "echo a > $1",
    "rm -rf $1",
    "rm -rf $1; mkdir -p $1",
    "rm -rf $1; mkdir -p $1/deep; echo $$ > $1/deep/file",
    "echo $$ >> $1/deep/file",
    "mv $1 $2",
    "rm -rf $1; ln -s $2 $1",
    "chmod +x $1",
    "basename $2 > $(dirname $1)/.gitignore",
    "rm $(dirname $1)/.gitignore",
    "echo '*' > $1/.gitignore",
    "mv $1 ../away-$$; mv ../away-$$ $2",
];
const GIT_CHANGES: [&str; 14] = [
    "git add -f $1",
    "git rm -rq --cached $1",
    "git commit -qm more",
    "git add -A; git commit -qm all",
    "git add -N $1",
    "git reset -q",
    "git reset -q HEAD^",
    "git update-index --no-assume-unchanged $1",
    "git reset -q --soft HEAD^",
    "git update-index --assume-unchanged $1",
    "basename $1 > .git/info/exclude",
    "git config core.fileMode false",
    "test -d $1 && git init -q $1",
    "rm -rf $1/.git",
];

fn sample() -> Fixture {
    let repo = Fixture::new();
    repo.sh("mkdir -p src/in; save src/one 1; save src/in/two 2; save .gitignore '*.log'");
    repo
}

/// Makes one or two changes, and adds them to `done`.
fn change(repo: &Fixture, changes: &[&str], random: &mut fastrand::Rng, done: &mut Vec<String>) {
    for _ in 0..random.usize(1..3) {
        let [one, other] = [(); 2].map(|()| random.choice(PLACES).unwrap());
        let text = format!("set -- {one} {other}; ({}) 2>/dev/null || true", random.choice(changes).unwrap());
        repo.sh(&text);
        done.push(text);
    }
}

#[test]
fn the_status_is_what_git_says_now() {
    let changes = [&FILE_CHANGES[..], &FILE_CHANGES, &GIT_CHANGES].concat();
    for seed in 0..6 {
        let (repo, mut random, mut done) = (sample(), fastrand::Rng::with_seed(seed), Vec::new());
        for _ in 0..60 {
            change(&repo, &changes, &mut random, &mut done);
            let (status, ignored) = (repo.git().status().unwrap(), repo.git().ignored().unwrap());
            let mut ours: Vec<_> = status.dirty.iter().map(|file| file.path.to_string()).collect();
            ours.extend(names(&status.nested_repos));
            ours.extend(ignored.iter().map(|path| format!("!! {path}")));
            let said =
                repo.sh("git --no-optional-locks status --porcelain -uall --no-renames --ignored=matching");
            let name = |line: &str| {
                line[if line.starts_with('!') { 0 } else { 3 }..].trim_end_matches('/').to_owned()
            };
            let mut theirs: Vec<_> = said.lines().map(name).collect();
            for list in [&mut ours, &mut theirs] {
                list.sort();
                list.dedup();
            }
            assert_eq!(ours, theirs, "after:\n{}", done.join("\n"));
        }
    }
}

#[test]
fn more_changes_than_the_system_keeps_are_all_seen() {
    let repo = sample();
    for _ in 0..3 {
        assert!(repo.git().is_clean().unwrap());
    }
    repo.sh("for _ in $(seq 9000); do echo >> x.log; echo >> y.log; done; echo more >> src/in/two");
    assert_eq!(repo.git().status().unwrap().dirty[0].path.to_string(), "src/in/two");
}

#[test]
fn a_draft_has_the_tree_that_git_would_commit() {
    for seed in 0..3 {
        let (repo, mut random, mut done) = (sample(), fastrand::Rng::with_seed(seed), Vec::new());
        repo.sh("save .gitattributes 'a.txt filter=loud'; git config filter.loud.clean 'tr 0-9 A-J'");
        for _ in 0..30 {
            change(&repo, &FILE_CHANGES, &mut random, &mut done);
            let draft = Scope::own(&Baseline::default()).draft(&repo.named()).unwrap();
            let tree =
                repo.sh("export GIT_INDEX_FILE=../index; git read-tree HEAD; git add -A; git write-tree");
            assert_eq!(repo.rev(&format!("{draft}^{{tree}}")), tree, "after:\n{}", done.join("\n"));
        }
    }
}

#[test]
fn a_clean_checkout_shows_the_commit_whatever_was_done_in_it() {
    let changes = [&FILE_CHANGES[..], &FILE_CHANGES, &GIT_CHANGES[..2]].concat();
    for seed in 0..4 {
        let (repo, mut random, mut done) = (sample(), fastrand::Rng::with_seed(seed), Vec::new());
        let at = Paths::of_repo(&repo.root);
        let checkout = CleanCheckout::open(&at, &Workspace::of(&at).unwrap(), &[repo.named()]).unwrap();
        let mut clean = repo.at("clean");
        clean.root = checkout.place(&repo.root);
        let first = repo.git().head().unwrap();
        for _ in 0..40 {
            if random.bool() {
                change(&repo, &FILE_CHANGES, &mut random, &mut done);
            }
            let draft = Scope::own(&Baseline::default()).draft(&repo.named()).unwrap();
            checkout.show(&Commits::from([("acme".into(), draft.clone())])).unwrap();
            let look =
                "git --no-optional-locks status --porcelain --ignored; git ls-files --others --directory";
            assert_eq!((clean.sh(look), clean.rev("HEAD")), (String::new(), draft.to_string()), "{done:#?}");
            done.push("in the clean checkout".into());
            if random.usize(..4) == 0 {
                checkout.take_from("acme", first.as_ref(), &["a.txt".into()]).unwrap();
            }
            change(&clean, &changes, &mut random, &mut done);
            done.push("in the repository".into());
        }
    }
}
