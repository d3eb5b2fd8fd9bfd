//! Throwaway repositories, set up with the `git` command.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use tempfile::TempDir;
use workhorse_kit::git::{Repo, RepoPath};
use workhorse_kit::workspace::NamedRepo;
use workhorse_process::Exec;

/// The kit runs git with this process's environment, so each repo overrides what a developer's own
/// config might say.
const CONFIG: &str = "
[user]
name = Test User
email = user@example.com
[commit]
gpgsign = false
[core]
hooksPath = .git/hooks
excludesFile = /dev/null
autocrlf = false
[maintenance]
auto = false
";

pub(crate) struct Fixture {
    pub(crate) root: PathBuf,
    folder: Rc<TempDir>,
}

impl Fixture {
    /// A repo `acme` on `main`, whose one commit holds `a.txt` and `b.txt`.
    pub(crate) fn new() -> Self {
        let repo = Self::unborn();
        repo.sh("echo a > a.txt; echo b > b.txt; git add .; git commit -qm start");
        repo
    }

    pub(crate) fn unborn() -> Self {
        let folder = Rc::new(TempDir::new().unwrap());
        Self { root: folder.path().canonicalize().unwrap().join("acme"), folder }
            .made_by("git init -qb main .")
    }

    /// Another repo beside this one, made by a command that runs in its empty folder.
    pub(crate) fn sibling(&self, name: &str, command: &str) -> Self {
        self.at(name).made_by(command)
    }

    /// A folder beside this one.
    pub(crate) fn at(&self, name: &str) -> Self {
        Self { root: self.root.with_file_name(name), folder: self.folder.clone() }
    }

    /// Gives this repo a bare `origin` that has its `main`, and returns a second clone of that.
    pub(crate) fn publish(&self) -> Self {
        self.sh("git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q");
        self.sibling("other", "git clone -q ../origin.git .")
    }

    pub(crate) fn made_by(self, command: &str) -> Self {
        fs_err::create_dir_all(&self.root).unwrap();
        self.sh(command);
        self.write(".git/config", self.read(".git/config") + CONFIG);
        self
    }

    /// Runs shell text, which must succeed, and returns its output less the final line break.
    #[track_caller]
    pub(crate) fn sh(&self, text: &str) -> String {
        let prelude =
            r#"set -e; save() { echo "$2" > "$1"; git add -- "$1"; git commit -qm "${3:-edit $1}"; }"#;
        let shell = Exec::shell(format!("{prelude}\n{text}")).dir(&self.root);
        let output = shell.env("GIT_CONFIG_GLOBAL", "/dev/null").run().unwrap();
        assert!(output.success(), "`{text}` failed: {}", output.tail(2000));
        output.stdout.text().trim_end().to_owned()
    }

    pub(crate) fn write(&self, file: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        workhorse_files::replace_unsynced(&self.root.join(file), content).unwrap();
    }

    pub(crate) fn read(&self, file: &str) -> String {
        fs_err::read_to_string(self.root.join(file)).unwrap()
    }

    pub(crate) fn hook(&self, name: &str, shell: &str) {
        self.write(".git/hook-text", format!("#!/bin/sh\n{shell}\n"));
        self.sh(&format!(
            "mkdir -p .git/hooks; cp .git/hook-text .git/hooks/{name}; chmod +x .git/hooks/{name}"
        ));
    }

    pub(crate) fn git(&self) -> Repo {
        Repo::open(&self.root).unwrap()
    }

    pub(crate) fn named(&self) -> NamedRepo {
        NamedRepo::open(&self.root).unwrap()
    }

    pub(crate) fn status(&self) -> String {
        self.sh("git status --porcelain -uall")
    }

    pub(crate) fn rev(&self, rev: &str) -> String {
        self.sh(&format!("git rev-parse {rev}"))
    }

    pub(crate) fn branch(&self) -> String {
        self.sh("git branch --show-current")
    }

    /// What a commit changed, as `M a.txt, A b.txt`.
    pub(crate) fn changes_in(&self, rev: &str) -> String {
        let listing = self.sh(&format!("git show --name-status --no-renames --format= {rev}"));
        listing.replace('\t', " ").replace('\n', ", ")
    }
}

pub(crate) fn names(paths: &[RepoPath]) -> Vec<String> {
    paths.iter().map(ToString::to_string).collect()
}
