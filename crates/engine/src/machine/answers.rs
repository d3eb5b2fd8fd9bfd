//! The pause between two looks at gate files.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;
use workhorse_process::Saves;

/// Made before the first look, it hears of every save that the look can miss.
pub(super) struct Answers {
    saved: Arc<Notify>,
    poll: Duration,
    _saves: Saves,
}

impl Answers {
    pub(super) fn to(gates: &[PathBuf], poll: Duration) -> Self {
        let saved = Arc::new(Notify::new());
        let told = saved.clone();
        Self { saved, poll, _saves: Saves::of(gates, move || told.notify_one()) }
    }

    /// Waits until one of the files is saved, or for `poll` at most.
    pub(super) async fn next_look(&self) {
        let _ = tokio::time::timeout(self.poll, self.saved.notified()).await;
    }
}
