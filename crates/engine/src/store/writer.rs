//! Writes the views on a thread of its own, so that a step waits for the journal alone.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use super::private_file;

const QUEUE: usize = 4096;
/// How long writes gather. Several to one file in that time become one.
const GATHER: Duration = Duration::from_millis(20);

pub(super) enum Job {
    Replace(PathBuf, String),
    Append(PathBuf, String),
    Remove(PathBuf),
    /// Answered by dropping the sender, once all before it is written.
    Flush(SyncSender<()>),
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
        let batch = std::iter::once(first).chain(queue.try_iter().take(QUEUE));
        write(batch, |error| {
            if !std::mem::replace(&mut warned, true) {
                tracing::warn!("{error}; the run goes on, since its journal is safe");
            }
        });
    }
}

/// All that a batch asks of one file.
#[derive(Default)]
struct Change {
    /// The place in the batch of the last job that it stands for.
    order: usize,
    replaces: bool,
    text: String,
}

/// Does what the jobs add up to, with one write to each file.
fn write(batch: impl Iterator<Item = Job>, mut failed: impl FnMut(io::Error)) {
    let mut changes: HashMap<PathBuf, Change> = HashMap::new();
    let mut flushes = Vec::new();
    for (order, job) in batch.enumerate() {
        match job {
            Job::Replace(path, text) => drop(changes.insert(path, Change { order, replaces: true, text })),
            Job::Append(path, text) => {
                let change = changes.entry(path).or_default();
                change.order = order;
                change.text.push_str(&text);
            }
            Job::Remove(folder) => {
                changes.retain(|path, _| !path.starts_with(&folder));
                remove(&folder).unwrap_or_else(&mut failed);
            }
            Job::Flush(done) => flushes.push(done),
        }
    }
    let mut changes: Vec<_> = changes.into_iter().collect();
    changes.sort_by_key(|(_, change)| change.order);
    for (path, Change { replaces, text, .. }) in changes {
        let written = if replaces { replace(&path, &text) } else { append(&path, &text) };
        written.unwrap_or_else(&mut failed);
    }
    drop(flushes);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_leaves_what_its_jobs_would_one_by_one() {
        let dir = tempfile::tempdir().unwrap();
        let at = |name: &str| dir.path().join(name);
        for name in ["log", "view", "flow/log"] {
            replace(&at(name), "old ").unwrap();
        }
        let jobs = [
            Job::Append(at("log"), "a".into()),
            Job::Append(at("view"), "a".into()),
            Job::Append(at("flow/log"), "a".into()),
            Job::Replace(at("flow/view"), "a".into()),
            Job::Replace(at("flow-2/view"), "a".into()),
            Job::Remove(at("flow")),
            Job::Replace(at("log/under-a-file"), "b".into()),
            Job::Append(at("log"), "b".into()),
            Job::Replace(at("view"), "b".into()),
            Job::Append(at("view"), "c".into()),
            Job::Append(at("flow/log"), "b".into()),
        ];
        let mut failures = 0;
        write(jobs.into_iter(), |_| failures += 1);

        let read = |name| fs_err::read_to_string(at(name)).unwrap();
        assert_eq!(["log", "view", "flow/log", "flow-2/view"].map(read), ["old ab", "bc", "b", "a"]);
        assert!(!at("flow/view").exists());
        assert_eq!(failures, 1);
    }
}
