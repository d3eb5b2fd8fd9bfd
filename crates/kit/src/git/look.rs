//! What `git status` says of a working tree. Git is asked again only about the paths that have changed since.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use workhorse_process::Changes;

use super::since::{Changed, MOST_PATHS, RULES, Since};
use super::{Repo, RepoPath, Result};
use crate::known::Latest;

/// One path in git's answer. After `git rm --cached` a file has two: as deleted, then as untracked.
#[derive(Clone)]
pub(super) struct Line {
    /// Git's letters for the index and for the working tree.
    pub(super) state: [u8; 2],
    pub(super) path: RepoPath,
    pub(super) is_folder: bool,
}

impl Line {
    pub(super) fn is_ignored(&self) -> bool {
        self.state == *b"!!"
    }
}

struct Look {
    since: Since,
    lines: Arc<Vec<Line>>,
    /// A file whose flag is cleared can turn dirty with no other sign.
    may_have_flags: bool,
}

impl Repo {
    /// The lines for the whole tree. Where changes cannot be heard, only those at or under what `scope` gives, if it
    /// gives any, and the ignored ones only if they are wanted.
    pub(super) fn look(
        &self,
        wants_ignored: bool,
        scope: impl FnOnce() -> Vec<RepoPath>,
    ) -> Result<Arc<Vec<Line>>> {
        static LOOKS: Latest<PathBuf, Look> = Latest::new();
        if !Changes::are_heard_in(&self.root) {
            return self.ask_status(wants_ignored, &scope()).map(Arc::new);
        }
        LOOKS.update(self.root.clone(), |last| {
            let first = || Look { since: Since::new(self), lines: Arc::default(), may_have_flags: true };
            let is_first = last.is_none();
            let Look { mut since, lines, mut may_have_flags } = last.unwrap_or_else(first);
            let ignored = lines.iter().filter(|line| line.is_ignored() && line.is_folder);
            let ignored: BTreeSet<_> = ignored.map(|line| line.path.clone()).collect();
            let changed = since.changed(self, &ignored).filter(|it| it.trees.is_none() || !may_have_flags);
            if changed.as_ref().is_none_or(|it| it.trees.is_some()) {
                // The second look is a whole one in any case, and many a command looks only once.
                may_have_flags = is_first || self.may_have_flags();
            }
            // A flag that has just been set hides a file that was listed.
            let changed = changed.filter(|it| it.trees.is_none() || !may_have_flags);
            let paths = changed.and_then(|changed| self.in_doubt(changed, &lines));
            let amended = paths.map(|paths| self.amended(lines, &paths)).transpose()?.flatten();
            let lines = amended.map_or_else(|| self.ask_status(true, &[]).map(Arc::new), Ok)?;
            Ok((Look { since, lines: lines.clone(), may_have_flags }, lines))
        })
    }

    /// The paths whose `lines` may be out of date; `None` for all.
    fn in_doubt(&self, Changed { mut paths, trees }: Changed, lines: &[Line]) -> Option<Vec<RepoPath>> {
        let Some([old, new]) = trees else { return Some(paths) };
        // Any other path is the same in both HEADs, in both indexes and on disk.
        let tracked = lines.iter().filter(|line| !b"?!".contains(&line.state[0]));
        let mut moved: BTreeSet<_> = tracked.map(|line| line.path.clone()).collect();
        moved.extend(self.paths_changed(Some(&old), &new).ok()?);
        moved.extend(self.staged_unlike(&new).ok()?);
        // Git words an ignored folder or another repository as a whole only while it tracks nothing in it.
        let wholes: HashSet<_> = lines.iter().filter(|line| line.is_folder).map(|line| &*line.path).collect();
        let reaches_far = |path: &RepoPath| {
            RULES.iter().any(|name| path.ends_with(name)) || path.ancestors().any(|it| wholes.contains(it))
        };
        if paths.len() + moved.len() > MOST_PATHS || moved.iter().any(reaches_far) {
            return None;
        }
        paths.extend(moved);
        Some(paths)
    }

    /// `lines`, with what git says of `paths` now. `None` if that reaches beyond them.
    fn amended(&self, mut lines: Arc<Vec<Line>>, paths: &[RepoPath]) -> Result<Option<Arc<Vec<Line>>>> {
        if !paths.is_empty() {
            let scope: HashSet<_> = paths.iter().map(|path| &**path).collect();
            let is_asked = |line: &Line| line.path.ancestors().any(|it| scope.contains(it));
            let new = self.ask_status(true, paths)?;
            if !new.iter().all(is_asked) {
                return Ok(None);
            }
            let all = Arc::make_mut(&mut lines);
            all.retain(|line| !is_asked(line));
            all.extend(new);
        }
        Ok(Some(lines))
    }

    /// It takes no lock and writes nothing. With no `paths`, it is of the whole tree.
    fn ask_status(&self, wants_ignored: bool, paths: &[RepoPath]) -> Result<Vec<Line>> {
        let status = self.git("status").env("GIT_OPTIONAL_LOCKS", "0").args(["--porcelain=v1", "-z"]);
        let status = status.args(["--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"]);
        let listing = status.args(wants_ignored.then_some("--ignored=matching")).paths(paths).run()?;
        let line = |record: &[u8]| {
            let [index, tree, b' ', name @ ..] = record else { return None };
            Some(Line {
                state: [*index, *tree],
                path: RepoPath::from_bytes(name),
                is_folder: name.ends_with(b"/"),
            })
        };
        Ok(listing.split(|&byte| byte == 0).filter_map(line).collect())
    }
}
