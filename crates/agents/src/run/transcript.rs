use std::io::{self, BufWriter, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use fs_err::os::unix::fs::OpenOptionsExt;
use workhorse_engine::agent::Launch;
use workhorse_process::redact;

use crate::Limits;

/// A launch's redacted output on disk. It is only a record, so failing to write it only warns.
#[derive(Default)]
pub(crate) struct Transcript(Option<Open>);

struct Open {
    file: BufWriter<fs_err::File>,
    path: PathBuf,
    launch: Launch,
    room: u64,
}

impl Transcript {
    pub(super) fn create(launch: &Launch, limits: &Limits) -> Self {
        let open = || {
            let path = launch.transcript("unknown");
            if let Some(folder) = path.parent() {
                std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            }
            let file = fs_err::OpenOptions::new().create(true).append(true).mode(0o600).open(&path)?;
            Ok(Open {
                file: BufWriter::new(file),
                path,
                launch: launch.clone(),
                room: limits.transcript_bytes,
            })
        };
        Self(limits.transcripts.then(open).and_then(|opened| opened.inspect_err(warn).ok()))
    }

    /// The file is named after the conversation, which is known only once the stream has begun.
    pub(super) fn name_after(&mut self, session: &str) {
        self.attempt(|open| {
            let path = open.launch.transcript(session);
            fs_err::rename(&open.path, &path)?;
            open.path = path;
            Ok(())
        });
    }

    pub(super) fn write(&mut self, line: &str) {
        self.attempt(|open| match open.room.checked_sub(line.len() as u64 + 1) {
            Some(room) => {
                open.room = room;
                writeln!(open.file, "{}", redact(line))
            }
            None if std::mem::take(&mut open.room) > 0 => writeln!(open.file, r#"{{"type":"truncated"}}"#),
            None => Ok(()),
        });
    }

    pub(super) fn write_stderr(&mut self, line: &str) {
        if self.0.as_ref().is_some_and(|open| open.room > 0) {
            self.write(&serde_json::json!({"type": "stderr", "text": redact(line)}).to_string());
        }
    }

    pub(super) fn flush(&mut self) {
        self.attempt(|open| open.file.flush());
    }

    fn attempt(&mut self, act: impl FnOnce(&mut Open) -> io::Result<()>) {
        if let Some(Err(error)) = self.0.as_mut().map(act) {
            warn(&error);
            self.0 = None;
        }
    }
}

fn warn(error: &io::Error) {
    tracing::warn!("this turn's transcript is not kept: {error}");
}
