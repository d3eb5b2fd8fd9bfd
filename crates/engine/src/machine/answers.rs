//! The pause between two looks at files that hold answers.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;
use workhorse_process::Saves;

/// Made before the first look, it hears of every save that the look can miss.
#[derive(Debug)]
pub struct Answers {
    saved: Arc<Notify>,
    poll: Duration,
    _saves: Saves,
}

impl Answers {
    /// Listens for saves of these files.
    pub fn to(gates: &[PathBuf], poll: Duration) -> Self {
        let saved = Arc::new(Notify::new());
        let told = saved.clone();
        Self { saved, poll, _saves: Saves::of(gates, move || told.notify_one()) }
    }

    /// Waits until one of the files is saved, or for `poll` at most.
    pub async fn next_look(&self) {
        let _ = tokio::time::timeout(self.poll, self.saved.notified()).await;
    }
}
