//! Paths as the operator types and reads them.

use std::path::{Path, PathBuf};

/// `path` from `base`, with links resolved if it exists.
pub fn absolute(path: impl AsRef<Path>, base: &Path) -> PathBuf {
    let path = base.join(path);
    path.canonicalize().unwrap_or_else(|_| path.components().collect())
}

/// `path` from `base` if it is below it, else in full.
pub fn shown(path: &Path, base: &Path) -> String {
    let below = path.strip_prefix(base).ok().filter(|rest| !rest.as_os_str().is_empty());
    below.unwrap_or(path).display().to_string()
}
