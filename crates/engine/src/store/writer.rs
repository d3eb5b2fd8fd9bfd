//! Writes the views on a thread of its own, so that a step waits for the journal alone.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use super::private_file;

const QUEUE: usize = 4096;
/// How long writes gather. Of several to one file in that time, only the last is made.
const GATHER: Duration = Duration::from_millis(20);

pub(super) enum Job {
    Replace(PathBuf, String),
    Append(PathBuf, String),
    Remove(PathBuf),
    /// Answered by dropping the sender, once all before it is written.
    Flush(#[expect(dead_code, reason = "dropping it is the signal")] SyncSender<()>),
}

pub(super) struct Writer {
    jobs: SyncSender<Job>,
    thread: std::thread::Thread,
}

impl Writer {
    pub(super) fn start() -> io::Result<Self> {
        let (jobs, queue) = sync_channel(QUEUE);
        let thread = std::thread::Builder::new().name("views".into()).spawn(move || work(&queue))?;
        Ok(Self { jobs, thread: thread.thread().clone() })
    }

    pub(super) fn send(&self, job: Job) {
        let _ = self.jobs.send(job);
    }

    pub(super) fn flush(&self) {
        let (done, wait) = sync_channel(0);
        self.send(Job::Flush(done));
        self.thread.unpark();
        let _ = wait.recv();
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.flush();
    }
}

fn work(queue: &Receiver<Job>) {
    let mut warned = false;
    while let Ok(first) = queue.recv() {
        std::thread::park_timeout(GATHER);
        let batch: Vec<Job> = std::iter::once(first).chain(queue.try_iter().take(QUEUE)).collect();
        let mut last = HashMap::new();
        for (index, job) in batch.iter().enumerate() {
            if let Job::Replace(path, _) = job {
                last.insert(path, index);
            }
        }
        for (index, job) in batch.iter().enumerate() {
            let written = match job {
                Job::Replace(path, text) if last.get(path) == Some(&index) => replace(path, text),
                Job::Append(path, text) => append(path, text),
                Job::Remove(path) => remove(path),
                Job::Replace(..) | Job::Flush(_) => Ok(()),
            };
            if let Err(error) = written
                && !std::mem::replace(&mut warned, true)
            {
                tracing::warn!("{error}; the run goes on, since its journal is safe");
            }
        }
    }
}

pub(super) fn replace(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    let draft = path.with_added_extension("tmp");
    open(&draft, private_file().truncate(true))?.write_all(content.as_ref())?;
    fs_err::rename(draft, path)
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    open(path, private_file().append(true))?.write_all(text.as_bytes())
}

fn remove(folder: &Path) -> io::Result<()> {
    fs_err::remove_dir_all(folder)
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn open(path: &Path, options: &fs_err::OpenOptions) -> io::Result<fs_err::File> {
    options.open(path).or_else(|_| {
        fs_err::create_dir_all(path.parent().unwrap_or(path))?;
        options.open(path)
    })
}
