//! What lies beside the user's checkout, so that `../` leads to the same files from the agent's copy.

use std::collections::BTreeSet;
use std::path::Path;

use workhorse_process::Sandbox;

/// A folder with more entries than this is no folder of projects.
const MOST: usize = 500;

/// Puts a link beside `copy` for each thing beside `checkout`. One that cannot be made is done without.
pub(super) fn link(checkout: &Path, copy: &Path) {
    let present: BTreeSet<_> = names_beside(copy).collect();
    for name in names_beside(checkout).filter(|name| name != ".git" && !present.contains(name)) {
        let _ = std::os::unix::fs::symlink(checkout.with_file_name(&name), copy.with_file_name(&name));
    }
}

/// Moves the new files beside `copy` to where they were meant to be. In the sandbox, no command may write there.
pub(super) fn take_back(checkout: &Path, copy: &Path) -> std::io::Result<()> {
    for name in names_beside(copy).filter(|_| Sandbox::installed().is_none()) {
        let (made, meant) = (copy.with_file_name(&name), checkout.with_file_name(&name));
        if made.is_file() && !made.is_symlink() && meant.symlink_metadata().is_err() {
            fs_err::copy(&made, meant)?;
            fs_err::remove_file(made)?;
        }
    }
    Ok(())
}

fn names_beside(folder: &Path) -> impl Iterator<Item = std::ffi::OsString> {
    let entries = folder.parent().and_then(|parent| parent.read_dir().ok()).into_iter().flatten();
    entries.flatten().take(MOST).map(|entry| entry.file_name())
}
