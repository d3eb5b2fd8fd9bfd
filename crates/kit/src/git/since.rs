//! Where a working tree may have changed since it was last looked at, so that the next look goes only there.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use etcetera::BaseStrategy;
use workhorse_files::{MIB, read_text};
use workhorse_process::{Changes, Runner};

use super::unseen::IndexStamp;
use super::{Repo, RepoPath, Sha};

/// Git compares each file with each path that it is given, so beyond this many, looking everywhere is quicker.
pub(super) const MOST_PATHS: usize = 200;
/// The whole tree is looked at again after this long, for the sake of what cannot be heard.
const TRUSTED_FOR: Duration = Duration::from_mins(1);
/// These change what git makes of other files.
pub(super) const RULES: [&str; 3] = [".gitignore", ".gitattributes", ".gitmodules"];

pub(super) struct Since {
    changes: Changes,
    /// As of the last look, and when the last whole one began.
    last: Option<(Stamp, Instant)>,
}

/// What has changed since the last look.
pub(super) struct Changed {
    /// Files may have changed at or under these.
    pub(super) paths: Vec<RepoPath>,
    /// HEAD's tree then and now, if that or the index has changed.
    pub(super) trees: Option<[Sha; 2]>,
}

/// All that git's view of a working tree follows from, apart from the files in it.
struct Stamp {
    index: IndexStamp,
    head: Sha,
    settings: Vec<Vec<u8>>,
}

impl Since {
    pub(super) fn new(repo: &Repo) -> Self {
        Self { changes: Changes::under(&repo.root), last: None }
    }

    /// `None` if anything may have changed. Nothing is told of what lies inside the folders `left_out`.
    pub(super) fn changed(&mut self, repo: &Repo, left_out: &BTreeSet<RepoPath>) -> Option<Changed> {
        let heard = self.changes.take(&|folder| left_out.contains(folder));
        let reach = |path: &Path| match path.parent() {
            Some(folder) if RULES.iter().any(|name| path.ends_with(name)) => RepoPath::of(folder),
            _ => RepoPath::of(path),
        };
        let paths: Vec<_> = heard.iter().map(|path| reach(path)).collect();
        let (last, now) = (self.last.take(), Stamp::of(repo)?);
        let is_part = paths.len() <= MOST_PATHS && !paths.contains(&RepoPath::default());
        let last =
            last.filter(|(last, at)| is_part && last.settings == now.settings && at.elapsed() < TRUSTED_FOR);
        let whole = last.as_ref().map_or_else(Instant::now, |(_, at)| *at);
        let changed = last.map(|(last, _)| {
            let is_same = last.index == now.index && last.head == now.head;
            Changed { paths, trees: (!is_same).then(|| [last.head, now.head.clone()]) }
        });
        self.last = Some((now, whole));
        changed
    }

    /// Takes all that has changed since the last call for the caller's own doing.
    pub(super) fn pass_over(&mut self, repo: &Repo, left_out: &BTreeSet<RepoPath>) {
        // The first call finds new folders, and the second begins to listen in them.
        for _ in 0..2 {
            self.changes.take(&|folder| left_out.contains(folder));
        }
        let whole = self.last.take().map_or_else(Instant::now, |(_, at)| at);
        self.last = Stamp::of(repo).map(|stamp| (stamp, whole));
    }
}

impl Stamp {
    /// `None` for a repository that has no commit, or that only git itself reads.
    fn of(repo: &Repo) -> Option<Self> {
        let (store, common) = (repo.stored(), repo.common_dir().ok()?);
        let (config, mut settings) = (store.db()?.config().ok()?, Vec::new());
        let note = |entry: &git2::ConfigEntry| {
            let value = if entry.has_value() { entry.value_bytes() } else { b"true" };
            settings.push([entry.name_bytes(), b"=", value].concat());
        };
        config.entries(None).ok()?.for_each(note).ok()?;
        settings.extend(repo.config.iter().map(|setting| setting.as_bytes().to_vec()));

        let users = etcetera::choose_base_strategy().ok()?.config_dir().join("git");
        let named = |key, usual| repo.root.join(config.get_path(key).unwrap_or_else(|_| users.join(usual)));
        let files = [
            named("core.excludesFile", "ignore"),
            named("core.attributesFile", "attributes"),
            common.join("info/exclude"),
            common.join("info/attributes"),
            repo.git_dir.join("info/sparse-checkout"),
        ];
        // Git reads this one in place of the user's own, which libgit2 does not know.
        let global = Runner::default().var("GIT_CONFIG_GLOBAL").map(|file| repo.root.join(file));
        for file in files.into_iter().chain(global) {
            settings.push(if file.is_file() { read_text(&file, 16 * MIB).ok()?.into() } else { Vec::new() });
        }
        Some(Self { index: repo.index_stamp()?, head: store.tree_at_hand("HEAD")?, settings })
    }
}
