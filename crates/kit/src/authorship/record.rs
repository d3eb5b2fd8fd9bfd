//! What a run knows of who changed one checkout. This is a stored format.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use workhorse_engine::run::Activity;
use workhorse_files::{MIB, read_text_if_present, replace};

use super::checks::Absence;
use super::versions::{Snapshot, Version, Versions};
use crate::git::{RepoPath, Result, Sha};

const FILE: &str = "record.json";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    /// What the run has been doing since `seen`.
    pub(super) activity: Activity,
    pub(super) seen: Snapshot,
    /// The last head that no turn made. A turn may not take the branch back beyond it.
    pub(super) floor: Option<Sha>,
    /// Each time that the user moved the branch: from where, and to where.
    pub(super) moves: Vec<(Sha, Sha)>,
    /// When the run's commands have been at work in another checkout, since `seen`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) absences: Vec<Absence>,
    /// The user's uncommitted work. It can be large and seldom changes, so it has a file of its own.
    #[serde(skip)]
    pub(super) edits: BTreeMap<RepoPath, Edit>,
}

/// The user's change to one file, as the difference between two versions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Edit {
    pub(super) without: Version,
    pub(super) with: Version,
    /// It changes lines that the run wrote and has not committed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_tangled: bool,
    /// The user has been told to stage the file if all of it may be committed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_asked: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    /// Its snapshot leaves out the files that are just as `edits` has them.
    record: Record,
    /// The name of the file that holds them.
    edits: String,
}

impl Record {
    pub(super) fn new(seen: Snapshot) -> Self {
        let floor = seen.head.clone();
        Self {
            activity: Activity::Waiting,
            seen,
            floor,
            moves: Vec::new(),
            absences: Vec::new(),
            edits: BTreeMap::new(),
        }
    }

    pub(super) fn read(folder: &Path) -> Result<Option<Self>> {
        let Some(Stored { mut record, edits }) = read(&folder.join(FILE))? else { return Ok(None) };
        let edits = folder.join(edits);
        record.edits = read(&edits)?.ok_or_else(|| damaged(&edits, "it is missing"))?;
        for (path, edit) in &record.edits {
            record.seen.files.entry(path.clone()).or_insert_with(|| edit.with.clone());
        }
        Ok(Some(record))
    }

    pub(super) fn write(&self, folder: &Path, versions: &Versions) -> Result<()> {
        let text = serde_json::to_vec(&self.edits).map_err(io::Error::from)?;
        let edits = format!("edits-{}.json", &hex::encode(Sha256::digest(&text))[..16]);
        if !folder.join(&edits).exists() {
            replace(&folder.join(&edits), text)?;
        }
        let mut record = self.clone();
        record.seen.files.extend(versions.of(&self.seen, &self.edits.keys().cloned().collect())?);
        record.seen.files.retain(|path, seen| self.edits.get(path).is_none_or(|edit| edit.with != *seen));
        let kept: [PathBuf; 2] = [FILE, &edits].map(|name| folder.join(name));
        replace(&kept[0], serde_json::to_vec(&Stored { record, edits }).map_err(io::Error::from)?)?;
        let mut stale = fs_err::read_dir(folder)?.flatten().filter(|file| !kept.contains(&file.path()));
        Ok(stale.try_for_each(|file| fs_err::remove_file(file.path()))?)
    }
}

fn read<T: DeserializeOwned>(file: &Path) -> io::Result<Option<T>> {
    let parse = |text: String| serde_json::from_str(&text).map_err(|error| damaged(file, &error.to_string()));
    read_text_if_present(file, 1024 * MIB)?.map(parse).transpose()
}

fn damaged(file: &Path, why: &str) -> io::Error {
    let file = file.display();
    io::Error::other(format!(
        "cannot tell your work from the run's without `{file}` ({why}); start over with --no-cache"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_record_is_read_whole() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/authorship/sample");
        let record = Record::read(&folder).unwrap().unwrap();
        assert_eq!((record.activity, record.moves.len(), record.seen.files.len()), (Activity::Turn, 1, 4));
        assert_eq!(record.seen.files[Path::new("notes.txt")], record.edits[Path::new("notes.txt")].with);
        assert!(record.edits[Path::new("run.sh")].is_tangled && record.absences.len() == 1);
    }
}
