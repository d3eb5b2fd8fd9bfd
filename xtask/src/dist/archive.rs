//! The archive, which is unpacked over a prefix.

use std::path::PathBuf;

use anyhow::Result;

use super::prefix::{Prefix, output_folder};
use crate::shell::{self, Run};

/// Gives the archive's path.
pub(crate) fn write(prefix: &Prefix) -> Result<PathBuf> {
    // Compressing would be most of the time that a dev archive takes.
    let (flags, extension) = if prefix.dev { ("-cf", "tar") } else { ("-czf", "tar.gz") };
    let archive = output_folder().join(format!("{}.{extension}", prefix.name));
    shell::command("tar")
        .arg(flags)
        .arg(&archive)
        .arg("-C")
        .arg(prefix.parent.path())
        .arg(&prefix.name)
        .run()?;
    super::write_checksum(&archive)?;
    Ok(archive)
}
