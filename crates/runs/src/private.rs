//! Adding to a run directory, which is its owner's alone.

use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use fs_err::os::unix::fs::OpenOptionsExt;

/// Makes sure that a run directory exists. A new one can be entered by its owner only.
pub fn create_dir(dir: &Path) -> io::Result<()> {
    fs_err::create_dir_all(dir.parent().unwrap_or(dir))?;
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(dir)
}

/// Makes sure that a file exists. A new one can be read by its owner only, like every file of a run.
pub fn create(path: &Path) -> io::Result<()> {
    fs_err::OpenOptions::new().append(true).create(true).mode(0o600).open(path).map(drop)
}

/// Replaces a file's text.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    create(path)?;
    workhorse_files::replace(path, text)
}
