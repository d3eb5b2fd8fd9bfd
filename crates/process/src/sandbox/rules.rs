//! What one command may do with each path, whichever system then holds it to that.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::places::{Var, expand};
use super::{Grants, Kept, Sandbox, git, locked, real};
use crate::os;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Write,
    Read,
    Hidden,
}

/// The rule for the nearest path at or above a file decides. With none, the file can be read.
#[derive(Debug, Default)]
pub(crate) struct Rules {
    /// Real paths, so each comes after those above it. What is at one cannot be moved or removed.
    by_path: BTreeMap<PathBuf, Access>,
    pub(super) home: Option<PathBuf>,
    /// What the command could make and must not leave behind.
    pub(crate) strays: Vec<PathBuf>,
}

impl Rules {
    /// Of two rules for one path the later holds, so the user's come last. `var` is the command's environment.
    pub(crate) fn new(sandbox: &Sandbox, grants: &Grants, var: Var) -> Self {
        let Kept { mut protected, mut sealed, hidden, copies } = locked(&sandbox.kept).clone();
        for (copy, (original, _)) in &copies {
            for kept in [&mut protected, &mut sealed] {
                let in_copy = |path: &PathBuf| Some(copy.join(real(path)?.strip_prefix(original).ok()?));
                kept.extend(kept.iter().filter_map(in_copy).collect::<Vec<_>>());
            }
        }
        let protected: Vec<_> = protected.iter().filter_map(|path| real(path)).collect();
        let (home, allowed) = (sandbox.path("HOME"), &sandbox.allowed);
        let holds_home = |path: &Path| home.as_ref().is_some_and(|home| home.starts_with(path));
        let roots = roots(&grants.checkouts, &protected, &holds_home);
        let mut rules = Self { home: home.clone(), ..Self::default() };

        let temporary =
            os::SCRATCH.iter().filter_map(|path| real(path.as_ref())).chain(sandbox.path("TMPDIR"));
        let temporary: Vec<_> = temporary.collect();
        rules.set(Access::Write, temporary.iter().chain(sandbox.caches.iter().filter(|it| !holds_home(it))));
        let worktrees = roots.iter().flat_map(|root| git::worktrees(root));
        let others: Vec<_> = worktrees.chain(grants.former.iter().filter_map(|it| real(it))).collect();
        // A project that is kept in a temporary folder is no scratch, and nor is what lies beside it.
        for path in home.iter().chain(&protected).chain(&roots).chain(&others) {
            let is_scratch = |dir: &Path| temporary.iter().any(|it| it == dir);
            let top = path.ancestors().find(|it| it.parent().is_some_and(is_scratch));
            rules.set(Access::Read, top.filter(|top| !is_scratch(top)));
        }
        rules.set(Access::Read, &others);
        rules.set(Access::Write, roots.iter().chain(&allowed.write));
        rules.set(Access::Write, roots.iter().filter_map(|root| copies.get(root)).flat_map(|it| &it.1));
        rules.set(Access::Read, &protected);
        for root in roots.iter().chain(&allowed.write) {
            rules.set(Access::Read, git::links(root).iter().chain(&git::folders(root)));
        }
        let with_git = grants.checkouts.iter().chain(&allowed.write).filter(|path| path.ends_with(".git"));
        let with_git: Vec<_> = with_git.filter_map(|link| link.parent()).flat_map(git::folders).collect();
        for folder in &with_git {
            rules.open_git(folder);
        }

        let (state, logins) = (expand(grants.own.state, var), expand(grants.own.logins, var));
        for folder in &state {
            // The CLI will say so if it misses the folder.
            let _ = std::fs::create_dir_all(folder);
        }
        rules.set(Access::Write, state.iter().chain(&grants.folders).filter(|it| !holds_home(it)));
        rules.set(Access::Read, expand(grants.own.settings, var));
        rules.set(Access::Write, allowed.write.iter().filter(|path| !path.ends_with(".git")));
        let is_shown =
            |path: &&PathBuf| logins.iter().chain(&allowed.read).chain(&allowed.write).any(|it| it == *path);
        rules.set(Access::Hidden, hidden.iter().filter(|path| !is_shown(path)).chain(&os::disks()));
        for path in allowed.read.iter().filter_map(|path| real(path)) {
            if rules.access(&path) == Access::Hidden {
                rules.set(Access::Read, [path]);
            }
        }

        rules.settle();
        if with_git.is_empty() {
            let files = sealed.iter().flat_map(|file| roots.iter().map(move |root| root.join(file)));
            let files: Vec<_> = files.filter(|file| rules.access(file) == Access::Write).collect();
            rules.set(Access::Read, files);
        }
        rules
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Path, Access)> {
        self.by_path.iter().map(|(path, access)| (path.as_path(), *access))
    }

    pub(crate) fn access(&self, path: &Path) -> Access {
        path.ancestors().find_map(|it| self.by_path.get(it)).copied().unwrap_or(Access::Read)
    }

    /// A path with nothing at it gets no rule.
    fn set(&mut self, access: Access, paths: impl IntoIterator<Item: AsRef<Path>>) {
        for path in paths {
            match self.by_path.get_mut(path.as_ref()) {
                Some(earlier) => *earlier = access,
                None => self.by_path.extend(real(path.as_ref()).map(|path| (path, access))),
            }
        }
    }

    /// Lets git stage, commit and merge.
    fn open_git(&mut self, folder: &Path) {
        if folder.join("objects").is_dir() {
            // If it cannot be made here, then it cannot be made in the sandbox.
            let _ = std::fs::create_dir(folder.join("hooks"));
        }
        self.set(Access::Write, [folder]);
        self.set(Access::Read, git::CONTROLS.map(|name| folder.join(name)));
        self.strays.extend(git::NOT_TO_APPEAR.iter().map(|name| folder.join(name)).filter(|it| !it.exists()));
    }

    /// Drops the rules that say nothing new, and adds those that the others rest on.
    fn settle(&mut self) {
        for (path, access) in std::mem::take(&mut self.by_path) {
            let around = self.access(&path);
            if around == access {
                continue;
            }
            let between: Vec<_> =
                path.ancestors().skip(1).take_while(|it| !self.by_path.contains_key(*it)).collect();
            match around {
                // Or a folder above could be moved aside, and another made in its place.
                Access::Write => {
                    self.by_path.extend(between.into_iter().map(|it| (it.into(), Access::Write)));
                }
                Access::Hidden => self.uncover(&path),
                Access::Read => {}
            }
            self.by_path.insert(path, access);
        }
    }

    /// Hides all that lies beside the way to `path`, in place of the folder around it.
    fn uncover(&mut self, path: &Path) {
        for (inner, folder) in path.ancestors().zip(path.ancestors().skip(1)) {
            let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
            let beside = entries.filter(|entry| entry != inner && !entry.is_symlink());
            self.by_path.extend(beside.map(|entry| (entry, Access::Hidden)));
            if self.by_path.remove(folder).is_some() {
                return self.set(Access::Read, [folder]);
            }
        }
    }
}

/// The root of the checkout that each folder is in, or the folder itself if it is in none.
fn roots(folders: &[PathBuf], protected: &[PathBuf], holds_home: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
    let is_protected = |path: &Path| protected.iter().any(|it| it == path);
    let root_of = |folder: &PathBuf| {
        let found = real(folder).filter(|found| !holds_home(found))?;
        // An earlier command may have put a link in the place of a folder of its checkout.
        let mut around = folders.iter().filter(|it| is_below(folder, it)).filter_map(|it| real(it));
        if around.any(|outer| !found.starts_with(outer)) {
            return None;
        }
        let mut above = found.ancestors().take_while(|it| !holds_home(it));
        match above.find(|it| is_protected(it) || it.join(".git").exists()) {
            Some(root) => (!is_protected(root)).then(|| root.to_owned()),
            None => Some(found),
        }
    };
    let mut roots: Vec<_> = folders.iter().filter(|it| !it.ends_with(".git")).filter_map(root_of).collect();
    roots.sort();
    roots.dedup();
    roots
}

/// By its spelling alone.
fn is_below(path: &Path, folder: &Path) -> bool {
    path.strip_prefix(folder).is_ok_and(|rest| rest.components().all(|it| it != Component::ParentDir))
}
