//! The note by which a run knows the app that it launched from anybody else's.

use std::io;

use super::Manifest;
use crate::spec_dir::{WRITTEN_LIMIT, gone};

/// How the run launched the app.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Launch {
    /// Its processes carry our mark.
    Marked,
    /// `launch` left it to something else, such as a container engine, and ended.
    HandedOff,
}

impl Manifest {
    /// `None` if the run has not launched this app, or has taken it down again.
    pub(super) fn recorded(&self) -> Option<Launch> {
        let text = workhorse_files::read_text(self.launch_record.as_ref()?, WRITTEN_LIMIT).ok()?;
        [Launch::Marked, Launch::HandedOff].into_iter().find(|how| self.note(*how) == text)
    }

    pub(super) fn record(&self, how: Option<Launch>) -> io::Result<()> {
        let Some(file) = &self.launch_record else { return Ok(()) };
        match how {
            Some(how) => workhorse_files::replace_unsynced(file, self.note(how)),
            None => gone(fs_err::remove_file(file)),
        }
    }

    fn note(&self, how: Launch) -> String {
        let how = match how {
            Launch::Marked => "marked",
            Launch::HandedOff => "handed off",
        };
        format!("{how}: {}\n", self.source.display())
    }
}
