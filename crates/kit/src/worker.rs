//! A Temporal worker's folder, which holds a checkout for each of its runs at `<run>/<repo>`.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use workhorse_engine::Paths;
use workhorse_files::{MIB, read_text_if_present, replace};

/// The file beside each such checkout that tells it from any other.
pub const CHECKOUT_ID: &str = ".checkout-id";
/// In the run directory. It names one folder, from the top of the checkout.
const CARRIED: &str = "carried.path";

/// The worker's folder, if `dir` is in one of its checkouts.
pub fn folder_above(dir: &Path) -> Option<&Path> {
    dir.ancestors().skip(1).find(|run| run.join(CHECKOUT_ID).is_file())?.parent()
}

/// Makes `folder` move with the run to the next worker, including files that git ignores. It replaces the
/// folder that was last given.
pub fn carry(at: &Paths, folder: &Path) -> io::Result<()> {
    if folder_above(&at.repo_dir).is_none() {
        return Ok(());
    }
    replace(&at.run_dir.join(CARRIED), at.portable(folder).to_string_lossy().as_bytes())
}

/// The files in the folder that was last given to [`carry`].
pub fn carried(repo_dir: &Path, run_dir: &Path) -> io::Result<Vec<PathBuf>> {
    let folder = read_text_if_present(&run_dir.join(CARRIED), MIB)?;
    let entries = folder.into_iter().flat_map(|folder| WalkDir::new(repo_dir.join(folder))).flatten();
    Ok(entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect())
}
