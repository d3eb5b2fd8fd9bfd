//! How an assignment's process learns that its worker is gone.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A pipe from the worker, which closes however the worker ends. By default there is no worker.
#[derive(Clone, Default)]
pub struct WorkerPipe(Option<Arc<AtomicBool>>);

impl WorkerPipe {
    /// Takes the rest of stdin for the pipe.
    pub fn stdin() -> io::Result<Self> {
        let closed = Arc::new(AtomicBool::new(false));
        let flag = closed.clone();
        std::thread::Builder::new().name("worker-pipe".into()).spawn(move || {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            flag.store(true, Ordering::Relaxed);
        })?;
        Ok(Self(Some(closed)))
    }

    /// Whether there was a worker, and it no longer wants the assignment.
    pub fn is_closed(&self) -> bool {
        self.0.as_ref().is_some_and(|closed| closed.load(Ordering::Relaxed))
    }

    /// Whether a worker still waits for the assignment.
    pub(crate) fn is_open(&self) -> bool {
        self.0.is_some() && !self.is_closed()
    }
}
