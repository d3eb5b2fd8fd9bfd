//! Stderr, written by a thread of its own, so that a reader who has stalled holds up neither a run nor its end.

use std::io::Write;
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// How long a write may take before the reader counts as stalled.
const PATIENCE: Duration = Duration::from_millis(500);
/// What is kept for a stalled reader. Beyond it the older half goes, since the last lines matter most.
const MOST_BYTES: usize = 8 << 20;

struct Outbox {
    waiting: String,
    is_busy: bool,
    is_hurried: bool,
}

static OUTBOX: Mutex<Outbox> =
    Mutex::new(Outbox { waiting: String::new(), is_busy: false, is_hurried: false });
static CHANGED: Condvar = Condvar::new();
static HAS_WRITER: LazyLock<bool> =
    LazyLock::new(|| std::thread::Builder::new().name("stderr".into()).spawn(write_all).is_ok());

/// Returns once the text is written, unless the reader has stalled.
pub(super) fn send(text: &str) {
    if !*HAS_WRITER {
        return write(text);
    }
    let mut outbox = outbox();
    if outbox.waiting.len() > MOST_BYTES {
        let half = outbox.waiting.floor_char_boundary(MOST_BYTES / 2);
        outbox
            .waiting
            .replace_range(..half, "[workhorse] nobody read this for a while, so lines are missing\n");
    }
    outbox.waiting.push_str(text);
    CHANGED.notify_all();
    if !std::mem::replace(&mut outbox.is_busy, true) {
        drop(CHANGED.wait_timeout_while(outbox, PATIENCE, |outbox| outbox.is_busy));
    }
}

/// Waits until all is written, or the process is to [`hurry`].
pub(crate) fn flush() {
    drop(CHANGED.wait_while(outbox(), |outbox| outbox.is_busy && !outbox.is_hurried));
    drop(CHANGED.wait_timeout_while(outbox(), PATIENCE, |outbox| outbox.is_busy));
}

/// The process has been told to end, so it waits for no reader any more.
pub(crate) fn hurry() {
    outbox().is_hurried = true;
    CHANGED.notify_all();
}

fn outbox() -> MutexGuard<'static, Outbox> {
    OUTBOX.lock().unwrap_or_else(PoisonError::into_inner)
}

fn write_all() {
    loop {
        let woken = CHANGED.wait_while(outbox(), |outbox| !outbox.is_busy);
        let text = std::mem::take(&mut woken.unwrap_or_else(PoisonError::into_inner).waiting);
        write(&text);
        let mut outbox = outbox();
        outbox.is_busy = !outbox.waiting.is_empty();
        CHANGED.notify_all();
    }
}

/// A terminal that has gone away must not end a run.
fn write(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}
