//! The append-only file that is the truth about a run.
//!
//! A segment is a version line, a snapshot line, then one record per line. A full segment is
//! replaced by one that opens with a new snapshot, so a resume reads a bounded amount.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fs_err::File;
use serde::{Deserialize, Serialize};

use super::private_file;
use super::record::{Record, RunState, VERSION};

const FOLDER: &str = "journal";
/// Beside the journal's folder. It is given up when the disk is full, so that a reply which is paid for is stored.
const RESERVE: &str = ".reserve";
const RESERVE_BYTES: usize = 512 * 1024;
const SEGMENT_BYTES: u64 = 256 * 1024;

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
}

pub(crate) struct Journal {
    file: File,
    segment: Segment,
}

/// A segment file, and how much of it holds whole lines.
pub(crate) struct Segment {
    folder: PathBuf,
    number: u64,
    snapshot_bytes: u64,
    bytes: u64,
}

impl Segment {
    fn path(&self) -> PathBuf {
        self.folder.join(format!("{:08}.jsonl", self.number))
    }
}

impl Journal {
    /// Reads a run's state, changing nothing. `None` if the directory has no journal.
    pub(crate) fn read(run_dir: &Path) -> Result<Option<(RunState, Segment)>> {
        let folder = run_dir.join(FOLDER);
        let Some(number) = segment_numbers(&folder)?.into_iter().max() else { return Ok(None) };
        let mut segment = Segment { folder, number, snapshot_bytes: 0, bytes: 0 };
        let path = segment.path();
        let bytes = fs_err::read(&path)?;
        let damaged = |line: usize| {
            format!(
                "the journal `{}` is damaged at line {line}; restore it from a backup, or start over with --no-cache",
                path.display()
            )
        };

        let mut lines = bytes.split_inclusive(|&byte| byte == b'\n').peekable();
        let (header, snapshot) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
        let Header { version } = serde_json::from_slice(header).with_context(|| damaged(1))?;
        ensure!(
            version <= VERSION,
            "the journal `{}` has format {version}, and this program reads up to {VERSION}; upgrade it",
            path.display()
        );
        let mut state: RunState = serde_json::from_slice(snapshot).with_context(|| damaged(2))?;
        ensure!(snapshot.ends_with(b"\n"), damaged(2));
        segment.snapshot_bytes = (header.len() + snapshot.len()) as u64;
        segment.bytes = segment.snapshot_bytes;

        for number in 3.. {
            let Some(line) = lines.next() else { break };
            match serde_json::from_slice(line) {
                Ok(record) if line.ends_with(b"\n") => state.apply(record),
                // A crash can tear the last line, and then nothing has acted on it.
                _ if lines.peek().is_none() => break,
                _ => bail!(damaged(number)),
            }
            segment.bytes += line.len() as u64;
        }
        Ok(Some((state, segment)))
    }

    /// Goes on after the last whole record.
    pub(crate) fn resume(segment: Segment) -> Result<Self> {
        let file = private_file().append(true).open(segment.path())?;
        file.set_len(segment.bytes)?;
        Ok(Self { file, segment })
    }

    pub(crate) fn create(run_dir: &Path, state: &RunState) -> Result<Self> {
        let folder = run_dir.join(FOLDER);
        fs_err::create_dir_all(&folder)?;
        File::open(run_dir)?.sync_all()?;
        Self::begin_segment(folder, 1, state)
    }

    /// Writes a record. It survives the process at once, and the machine after [`Self::sync`].
    pub(crate) fn append(&mut self, record: &Record) -> Result<()> {
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        while let Err(error) = self.file.write_all(&line) {
            // Half a line, followed by a later record, would read as damage.
            self.file.set_len(self.segment.bytes)?;
            if !self.free_reserve() {
                return Err(error).context("cannot write the journal; if the disk is full, make room");
            }
        }
        self.segment.bytes += line.len() as u64;
        Ok(())
    }

    /// Sees that there is room for the records of one more launch.
    pub(crate) fn reserve_room(&self) -> Result<()> {
        let reserve = self.segment.folder.with_file_name(RESERVE);
        if reserve.metadata().is_ok_and(|meta| meta.len() == RESERVE_BYTES as u64) {
            return Ok(());
        }
        let written =
            private_file().open(&reserve).and_then(|mut file| file.write_all(&vec![0; RESERVE_BYTES]));
        written.context("there is no room to store the agent's reply; if the disk is full, make room")
    }

    /// Says whether there was one.
    pub(crate) fn free_reserve(&self) -> bool {
        fs_err::remove_file(self.segment.folder.with_file_name(RESERVE)).is_ok()
    }

    /// Waits for the disk. `state` is what the records so far add up to.
    pub(crate) fn sync(&mut self, state: &RunState) -> Result<()> {
        self.file.sync_data()?;
        let Segment { folder, number, snapshot_bytes, bytes } = &self.segment;
        if *bytes > SEGMENT_BYTES + 2 * snapshot_bytes {
            *self = Self::begin_segment(folder.clone(), number + 1, state)?;
        }
        Ok(())
    }

    fn begin_segment(folder: PathBuf, number: u64, state: &RunState) -> Result<Self> {
        let header = serde_json::to_string(&Header { version: VERSION })?;
        let opening = format!("{header}\n{}\n", serde_json::to_string(state)?);
        let bytes = opening.len() as u64;
        let mut segment = Segment { folder, number, snapshot_bytes: bytes, bytes };

        let draft = segment.folder.join("next");
        let mut file = private_file().truncate(true).open(&draft)?;
        file.write_all(opening.as_bytes())?;
        file.sync_data()?;
        fs_err::rename(draft, segment.path())?;
        File::open(&segment.folder)?.sync_all()?;

        for older in segment_numbers(&segment.folder)?.into_iter().filter(|other| *other < number) {
            segment.number = older;
            // Only the newest segment is ever read, so one left behind does no harm.
            let _ = fs_err::remove_file(segment.path());
        }
        Self::resume(Segment { number, ..segment })
    }
}

fn segment_numbers(folder: &Path) -> Result<Vec<u64>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let mut numbers = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let name = entry?.file_name();
        numbers.extend(name.to_str().and_then(|name| name.strip_suffix(".jsonl")?.parse::<u64>().ok()));
    }
    Ok(numbers)
}
