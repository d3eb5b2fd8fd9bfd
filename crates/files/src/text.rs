//! Whole files: read up to a limit, and replaced in one step.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::MIB;

/// Reads a UTF-8 file of at most `limit` bytes, exactly as it is. Every error names the path.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    let refuse = |kind, why: &str| io::Error::new(kind, format!("`{}` {why}", path.display()));
    let too_large = || {
        refuse(ErrorKind::FileTooLarge, &format!("is larger than the limit of {} MiB", limit.div_ceil(MIB)))
    };

    let file = fs_err::File::open(path)?;
    let size = file.metadata()?.len();
    if size > limit {
        return Err(too_large());
    }
    // A pipe or a growing file can hold more than its size says.
    let mut bytes = Vec::with_capacity(usize::try_from(size + 1).unwrap_or(0));
    if file.take(limit.saturating_add(1)).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large());
    }
    String::from_utf8(bytes)
        .map_err(|_| refuse(ErrorKind::InvalidData, "is not UTF-8 text; save it as UTF-8"))
}

/// As [`read_text`], but a file that does not exist is `None`.
pub fn read_text_if_present(path: &Path, limit: u64) -> io::Result<Option<String>> {
    match read_text(path, limit) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// The text after any byte-order mark.
pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// Replaces a file so that a reader, or a crash, sees the old content or the new and never a mix.
///
/// Missing folders are made. An existing file keeps its mode, and a link stays a link.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    swap_in(path, content.as_ref(), true)
}

/// As [`replace`], without waiting for the disk: for files that can be made again after a power cut.
pub fn replace_unsynced(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    swap_in(path, content.as_ref(), false)
}

fn swap_in(path: &Path, content: &[u8], sync: bool) -> io::Result<()> {
    let write = || {
        let target = if path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
        let folder =
            target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let fresh = || {
            let within_umask = std::fs::Permissions::from_mode(0o666);
            tempfile::Builder::new().permissions(within_umask).tempfile_in(folder)
        };
        let mut file = fresh().or_else(|_| std::fs::create_dir_all(folder).and_then(|()| fresh()))?;
        if let Ok(old) = target.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(content)?;
        if sync {
            file.as_file().sync_data()?;
        }
        file.persist(&target).map(drop).map_err(|refused| refused.error)
    };
    write()
        .map_err(|error| io::Error::new(error.kind(), format!("cannot write `{}`: {error}", path.display())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_past_the_limit_is_refused_by_name() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("big.txt");
        replace(&path, vec![b'x'; 1024 * 1024 + 1]).unwrap();
        let error = read_text(&path, MIB).unwrap_err().to_string();
        assert!(error.contains("big.txt") && error.contains("1 MiB"), "{error}");
    }

    #[test]
    fn replacing_keeps_a_link_and_its_targets_mode() {
        let dir = tempfile::tempdir().unwrap();
        let (script, link) = (dir.path().join("deep/run.sh"), dir.path().join("link"));
        replace(&script, "old").unwrap();
        fs_err::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
        std::os::unix::fs::symlink(&script, &link).unwrap();

        replace(&link, "new").unwrap();

        assert!(link.is_symlink());
        assert_eq!(read_text(&script, MIB).unwrap(), "new");
        assert_eq!(script.metadata().unwrap().permissions().mode() & 0o777, 0o755);
    }
}
