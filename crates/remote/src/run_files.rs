//! The run directory's files, in and out of a save.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use workhorse_files::MIB;
use workhorse_kit::git::{Blob, Sha};

use crate::saved::SavedRun;

/// These belong to one process or machine, or are too large to send at every step.
const LEFT_BEHIND: [&str; 8] =
    [".bin", ".earlier", ".previous", ".reserve", "control.sock.path", "launch.json", "lock", "transcripts"];
/// A larger file is left behind too, unless it is the journal.
const LARGEST: u64 = 16 * MIB;

/// A run directory. It reads a file again only once that has changed.
pub(crate) struct RunFiles {
    pub(crate) dir: PathBuf,
    stored: BTreeMap<PathBuf, ((u64, SystemTime), Blob)>,
}

impl RunFiles {
    pub(crate) fn new(dir: PathBuf) -> Self {
        Self { dir, stored: BTreeMap::new() }
    }

    pub(crate) fn pack(&mut self, saved: &SavedRun) -> Result<BTreeMap<PathBuf, Blob>> {
        let mut files = BTreeMap::new();
        let mut open = vec![PathBuf::new()];
        while let Some(path) = open.pop() {
            match self.visit(saved, &path, &mut open) {
                Ok(blob) => files.extend(blob.map(|blob| (path, blob))),
                // Another thread writes the views, and replaces them as it goes.
                Err(error) if is_absent(&error) && !path.starts_with("journal") => {}
                Err(error) => return Err(error),
            }
        }
        Ok(files)
    }

    /// Stores a file, or adds what a folder holds to `open`.
    fn visit(&mut self, saved: &SavedRun, path: &Path, open: &mut Vec<PathBuf>) -> Result<Option<Blob>> {
        let full = self.dir.join(path);
        let meta = fs_err::symlink_metadata(&full)?;
        if meta.is_dir() {
            for entry in fs_err::read_dir(&full)? {
                let name = entry?.file_name();
                let inside = path.join(&name);
                let is_draft = inside.extension().is_some_and(|end| end == "tmp");
                if !is_draft && name != ".git" && !LEFT_BEHIND.iter().any(|left| inside == Path::new(left)) {
                    open.push(inside);
                }
            }
        }
        if !meta.is_file() || (meta.len() > LARGEST && !path.starts_with("journal")) {
            return Ok(None);
        }
        let stamp = (meta.len(), meta.modified()?);
        if let Some((_, blob)) = self.stored.get(path).filter(|(then, _)| *then == stamp) {
            return Ok(Some(*blob));
        }
        let bytes = match String::from_utf8(fs_err::read(&full)?) {
            Ok(text) => saved.portable.outbound_record(&text).into_bytes(),
            Err(binary) if saved.portable.has_secret(&String::from_utf8_lossy(binary.as_bytes())) => {
                return Ok(None);
            }
            Err(binary) => binary.into_bytes(),
        };
        let blob = saved.repo.store(&bytes)?;
        self.stored.insert(path.to_owned(), (stamp, blob));
        Ok(Some(blob))
    }
}

/// Writes a save's run directory into `dir`.
pub(crate) fn unpack(saved: &SavedRun, save: &Sha, dir: &Path) -> Result<()> {
    Ok(saved.repo.files_of(save, |path, bytes| {
        workhorse_runs::private::create_dir(dir)?;
        let text = str::from_utf8(bytes).map(|text| saved.portable.inbound(text));
        workhorse_files::replace_unsynced(&dir.join(path), text.as_ref().map_or(bytes, String::as_bytes))
    })?)
}

fn is_absent(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::NotFound)
}
