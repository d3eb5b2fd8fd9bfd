//! Which folders make up a checkout. They are read from git's files, since starting git would cost more than the
//! whole sandbox does.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::real;

/// In a git folder, what decides which programs git starts, and what belongs to other checkouts or to us.
pub(super) const CONTROLS: [&str; 9] = [
    "config",
    "config.worktree",
    "commondir",
    "gitdir",
    "hooks",
    "info",
    "modules",
    "worktrees",
    "workhorse",
];
/// Those that git obeys as soon as they appear, and that cannot be made beforehand.
pub(super) const NOT_TO_APPEAR: [&str; 2] = ["commondir", "config.worktree"];

/// The git folder of the checkout at `root`, after the one that it shares with other worktrees.
pub(super) fn folders(root: &Path) -> Vec<PathBuf> {
    let link = root.join(".git");
    let own = if link.is_file() { named_in(&link) } else { real(&link) };
    own.iter().filter_map(|own| named_in(&own.join("commondir"))).chain(own.clone()).collect()
}

/// The roots of all the repository's working trees.
pub(super) fn worktrees(root: &Path) -> Vec<PathBuf> {
    let Some(common) = folders(root).into_iter().next() else { return Vec::new() };
    let entries = std::fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
    let links = entries.filter_map(|entry| named_in(&entry.path().join("gitdir"))).chain([common.clone()]);
    links.filter(|link| link.ends_with(".git")).filter_map(|link| Some(link.parent()?.to_owned())).collect()
}

/// The `.git` of the checkout and of each submodule in it.
pub(super) fn links(root: &Path) -> Vec<PathBuf> {
    let listing = root.join(".gitmodules");
    let text = listing.is_file().then(|| std::fs::read_to_string(listing).ok()).flatten().unwrap_or_default();
    let paths = text.lines().filter_map(|line| line.split_once('=').filter(|(key, _)| key.trim() == "path"));
    let submodules = paths.filter_map(|(_, path)| real(&root.join(path.trim().trim_matches('"'))));
    let below = submodules.filter(|it| it.starts_with(root) && it != root);
    below.flat_map(|it| links(&it)).chain([root.join(".git")]).collect()
}

/// Where the path in one of git's one-line files leads.
fn named_in(file: &Path) -> Option<PathBuf> {
    let text = std::fs::read(file).ok()?;
    let path = text.strip_prefix(b"gitdir: ").unwrap_or(&text).trim_ascii_end();
    real(&file.parent()?.join(OsStr::from_bytes(path)))
}
