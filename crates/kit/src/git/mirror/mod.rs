//! A second repository that shows this one's commits.
//!
//! It borrows the objects and reads the settings, so filters and partial clones work in it. It is no worktree,
//! because what runs there must not reach the user's refs or config: many a set-up script installs git hooks.

mod agents;

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::command::Git;
use super::since::{Changed, MOST_PATHS, Since};
use super::store::EntryKind;
use super::{Repo, RepoPath, Result, Sha};
use crate::known::Latest;

/// What a repository keeps beside its objects that a checkout needs.
const BORROWED: [&str; 4] = ["shallow", "info/attributes", "lfs", "git-crypt"];
const OWN_SETTINGS: &str =
    "[core]\nbare = false\nsparseCheckout = false\nsplitIndex = false\n[gc]\nauto = 0\n";
/// Written last, so that a mirror which lacks it was left half made.
const COMPLETE: &str = "workhorse-mirror";

/// Its files may be thrown away at any time. Only one process may use it at once.
#[derive(Debug)]
pub(crate) struct Mirror {
    source: Repo,
    own: Repo,
    /// It was made when it was opened.
    pub(crate) is_new: bool,
}

/// What this process knows of a mirror's files.
struct Shown {
    since: Since,
    /// What they were made last, unless anything may have changed since.
    commit: Option<Sha>,
    /// Where they may differ from that, besides what `since` has to tell.
    changed: BTreeSet<RepoPath>,
    /// What is there and not tracked.
    kept: BTreeSet<RepoPath>,
}

impl Mirror {
    /// Opens the mirror of `source` at `dir`, and makes it first if need be.
    pub(crate) fn open(source: &Repo, dir: &Path) -> Result<Self> {
        let git_dir = dir.join(".git");
        let is_new = !git_dir.join(COMPLETE).exists();
        if is_new {
            workhorse_files::remove(&git_dir)?;
            fs_err::create_dir_all(dir)?;
            let format =
                format!("--object-format={}", source.git("rev-parse").arg("--show-object-format").text()?);
            Git::new(dir, &[], "init").usual_format().args(["--quiet", "--template=", &format]).run()?;
            source.lend_to(&Repo::at(dir, &git_dir)?)?;
            fs_err::write(git_dir.join(COMPLETE), "")?;
        }
        workhorse_files::remove(&git_dir.join("index.lock"))?;
        let config = ["core.hooksPath=/dev/null", "core.fsmonitor=false"].map(str::to_owned).to_vec();
        Ok(Self {
            source: source.clone(),
            own: Repo { config, is_confined: true, ..Repo::at(dir, &git_dir)? },
            is_new,
        })
    }

    pub(crate) fn root(&self) -> &Path {
        self.own.root()
    }

    /// For reading its working tree.
    pub(crate) fn repo(&self) -> Repo {
        self.own.clone()
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.own.git_dir().join(COMPLETE).exists()
    }

    fn git(&self, action: &str) -> Git {
        let large_files = self.source.common_dir().map(|common| common.join("lfs"));
        self.own.git(action).confined(|runner| runner.writing([self.root()]).writing(large_files))
    }

    /// A place for the user of the mirror to keep notes on it.
    pub(crate) fn note_file(&self, name: &str) -> PathBuf {
        self.own.git_dir().join(name)
    }

    /// As [`Self::reset`], and removes each [untracked](Self::untracked) path unless it `is_kept`. Git is asked only
    /// about what has changed since the last call, where that is known.
    pub(crate) fn show(&self, commit: &Sha, is_kept: impl Fn(&RepoPath) -> bool) -> Result<()> {
        self.changing(|shown| {
            let (was, changed) = (shown.commit.replace(commit.clone()), std::mem::take(&mut shown.changed));
            let is_tidy = was.and_then(|was| self.reset_only(changed, &was, commit));
            if is_tidy.is_none() {
                self.reset(commit)?;
            }
            if is_tidy != Some(true) {
                let strays: BTreeSet<_>;
                (shown.kept, strays) = self.untracked()?.into_iter().partition(is_kept);
                strays.iter().try_for_each(|path| workhorse_files::remove(&self.root().join(path)))?;
            }
            Ok(())
        })
    }

    /// Notes what others have changed, and then lets `change` have its way. No command runs here meanwhile.
    fn changing(&self, change: impl FnOnce(&mut Shown) -> Result<()>) -> Result<()> {
        static SHOWN: Latest<PathBuf, Shown> = Latest::new();
        SHOWN.update(self.root().to_owned(), |last| {
            let unknown =
                || Shown { since: Since::new(&self.own), commit: None, changed: [].into(), kept: [].into() };
            let mut shown = last.unwrap_or_else(unknown);
            match shown.since.changed(&self.own, &shown.kept) {
                Some(Changed { paths, trees: None }) => shown.changed.extend(paths),
                _ => shown.commit = None,
            }
            change(&mut shown)?;
            shown.since.pass_over(&self.own, &shown.kept);
            Ok((shown, ()))
        })
    }

    /// As [`Self::reset`], for files that are those of `was` outside `changed`. Says whether the untracked paths are
    /// surely the same as then. `None` if it takes a whole reset.
    fn reset_only(&self, mut changed: BTreeSet<RepoPath>, was: &Sha, commit: &Sha) -> Option<bool> {
        changed.extend(self.source.paths_changed(Some(was), commit).ok()?);
        if changed.len() > MOST_PATHS
            || self.has_submodules()
            || changed.iter().any(|it| it.ends_with(".gitmodules"))
        {
            return None;
        }
        let store = self.source.stored();
        let trees = [store.tree_of(was).ok()?, store.tree_of(commit).ok()?];
        let (mut tracked, mut is_tidy) = (Vec::new(), true);
        for path in changed {
            let [old, new] = trees.each_ref().map(|tree| store.entry(tree, &path).ok());
            let kinds = [old?, new?].map(|entry| entry.map(|it| it.kind));
            is_tidy &= kinds == [Some(EntryKind::File); 2];
            if kinds.contains(&Some(EntryKind::Submodule)) {
                return None;
            }
            tracked.extend((kinds != [None, None]).then_some(path));
        }
        self.restore(&trees[1], &tracked).and_then(|()| self.detach_at(commit)).ok().map(|()| is_tidy)
    }

    /// Makes the tracked files those of `commit`. Files that are right already keep their times, so that builds
    /// stay incremental. A submodule is shown too, if the source or its main working tree has it checked out.
    pub(crate) fn reset(&self, commit: &Sha) -> Result<()> {
        self.git("read-tree").args(["--reset", "-u", "--no-recurse-submodules", commit]).run()?;
        self.detach_at(commit)?;
        self.show_submodules(|_| true)
    }

    fn detach_at(&self, commit: &Sha) -> Result<()> {
        let head = self.own.git_dir().join("HEAD");
        // It may have been made a link.
        workhorse_files::remove(&head)?;
        Ok(fs_err::write(head, format!("{commit}\n"))?)
    }

    fn has_submodules(&self) -> bool {
        self.root().join(".gitmodules").is_file()
    }

    fn show_submodules(&self, is_wanted: impl Fn(&(RepoPath, Sha)) -> bool) -> Result<()> {
        if !self.has_submodules() {
            return Ok(());
        }
        // A new worktree, such as a lane's, has none checked out.
        let homes = [self.source.root().to_owned(), self.source.common_dir()?.with_file_name("")];
        for (path, commit) in self.submodules()?.into_iter().filter(is_wanted) {
            let mut sources = homes.iter().map(|home| home.join(&path));
            if let Some(source) = sources.find(|it| it.join(".git").exists()) {
                Self::open(&Repo::open(&source)?, &self.root().join(&path))?.reset(&commit)?;
            }
        }
        Ok(())
    }

    /// Makes these paths what they are in `commit`, absent ones included, until the next [`Self::show`].
    pub(crate) fn take_from(&self, commit: Option<&Sha>, paths: &[RepoPath]) -> Result<()> {
        self.changing(|shown| {
            // The index gains those that the shown commit lacks, and only a whole reset takes them out again.
            if self.source.files_in(shown.commit.as_ref(), paths)?.contains(&None) {
                shown.commit = None;
            }
            shown.changed.extend(paths.iter().cloned());
            self.restore(&self.source.tree_of(commit)?, paths)?;
            self.show_submodules(|(path, _)| paths.contains(path))
        })
    }

    fn restore(&self, tree: &Sha, paths: &[RepoPath]) -> Result<()> {
        if !paths.is_empty() {
            let restore = self.git("restore").env("GIT_LITERAL_PATHSPECS", "1");
            let restore = restore.args([&format!("--source={tree}"), "--staged", "--worktree"]);
            restore.args(["--pathspec-from-file=-", "--pathspec-file-nul"]).listed(paths).run()?;
        }
        Ok(())
    }

    /// What is there and not tracked, ignored or not. A folder with no tracked file counts as one path.
    pub(crate) fn untracked(&self) -> Result<Vec<RepoPath>> {
        self.git("ls-files").args(["-z", "--others", "--directory"]).path_list()
    }

    fn submodules(&self) -> Result<Vec<(RepoPath, Sha)>> {
        let submodule = |record: &[u8]| {
            let mut fields = record.strip_prefix(b"160000 ")?.splitn(2, |&byte| byte == b'\t');
            let commit = str::from_utf8(fields.next()?).ok()?.split(' ').next()?;
            Some((RepoPath::from_bytes(fields.next()?), Sha::new(commit)))
        };
        let listing = self.git("ls-files").args(["-z", "--stage"]).run()?;
        Ok(listing.split(|&byte| byte == 0).filter_map(submodule).collect())
    }
}

impl Repo {
    /// The folder that all working trees of this repository share.
    pub(crate) fn common_dir(&self) -> Result<PathBuf> {
        let shared = fs_err::read(self.git_dir.join("commondir")).unwrap_or_default();
        Ok(fs_err::canonicalize(self.git_dir.join(RepoPath::from_bytes(shared.trim_ascii_end())))?)
    }

    fn lend_to(&self, new: &Self) -> Result<()> {
        let (common, own) = (self.common_dir()?, new.git_dir());
        let objects = [common.join("objects").as_os_str().as_bytes(), b"\n"].concat();
        fs_err::write(own.join("objects/info/alternates"), objects)?;
        fs_err::create_dir_all(own.join("info"))?;
        for name in BORROWED.iter().filter(|name| common.join(name).exists()) {
            fs_err::os::unix::fs::symlink(common.join(name), own.join(name))?;
        }
        new.git("config").arg("include.path").arg(common.join("config")).run()?;
        // After the include, so that these win over it.
        let config = fs_err::read(own.join("config"))?;
        fs_err::write(own.join("config"), [&config, OWN_SETTINGS.as_bytes()].concat())?;
        // Many a build takes its version from the nearest tag.
        let tags = self.git("for-each-ref").args(["--format=%(objectname) %(refname)", "refs/tags"]).run()?;
        Ok(fs_err::write(own.join("packed-refs"), tags)?)
    }
}
