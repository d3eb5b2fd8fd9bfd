//! The config's `notify` command, which hears when a run needs a person or is over.
//!
//! It runs on a thread of its own, one event at a time, so the run never waits for it.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::rc::Rc;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Serialize;
use tracing::warn;
use workhorse_engine::event::{Event, Observer, TurnEvent, Wait};
use workhorse_engine::run::{Ending, Paused};
use workhorse_process::Runner;
use workhorse_remote::SaveError;
use workhorse_runs::words::{clock, plain};

use super::{Interruption, Setup};
use crate::config::Models;

const VERSION: u32 = 1;
const TIME_LIMIT: Duration = Duration::from_secs(10);
const TEXT_CHARS: usize = 8000;

pub(super) struct Notifier {
    models: Rc<Models>,
    run: Subject,
    cost_usd: Cell<Option<f64>>,
    /// A cap is met again at each probe and in each flow, and is news only once.
    is_capped: Cell<bool>,
    /// Started for the first event.
    sender: RefCell<Option<NotifierThread>>,
}

/// What the command reads. This is a public format.
#[derive(Serialize)]
struct Notice<'a> {
    version: u32,
    #[serde(flatten)]
    news: News,
    at: Timestamp,
    message: String,
    #[serde(flatten)]
    run: &'a Subject,
    cost_usd: Option<f64>,
}

#[derive(Serialize)]
struct Subject {
    workflow: &'static str,
    run_id: String,
    run_dir: String,
    repo_dir: String,
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum News {
    Gate { gate: String, question: String },
    Budget { gate: String, question: String, until: Option<Timestamp> },
    Cap { until: Timestamp },
    End { outcome: &'static str, detail: String },
}

impl Notifier {
    pub(super) fn new(workflow: &'static str, Setup { target, models, .. }: &Setup) -> Self {
        let (run_dir, repo_dir) = (path_text(&target.dir), path_text(&target.repo_dir));
        Self {
            models: models.clone(),
            run: Subject { workflow, run_id: target.id.clone(), run_dir, repo_dir },
            cost_usd: Cell::default(),
            is_capped: Cell::default(),
            sender: RefCell::default(),
        }
    }

    /// Tells how this process leaves the run. A reload is no end, and nor is a move to another worker.
    pub(super) fn left(&self, how: &Result<Ending, Interruption>) {
        let (outcome, detail) = match how {
            Ok(Ending::Done { summary, .. }) => ("done", summary.clone()),
            Ok(Ending::Failed(failure)) => ("failed", failure.to_string()),
            Ok(Ending::Stopped(error)) if error.is::<Paused>() || error.is::<SaveError>() => return,
            Ok(Ending::Stopped(error)) => ("stopped", format!("{error:#}")),
            Err(Interruption::Stop { by, .. }) => ("interrupted", format!("by {by}")),
            Err(Interruption::Reload) => return,
        };
        self.send(News::End { outcome, detail: text(&detail) });
    }

    /// Returns once all that was sent is delivered or given up.
    pub(super) fn flush(&self) {
        if let Some(sender) = self.sender.take() {
            sender.finish();
        }
    }

    fn send(&self, news: News) {
        let Some(command) = self.models.notify() else { return };
        let is_end = matches!(news, News::End { .. });
        let message = format!("{}-{} {}", self.run.workflow, self.run.run_id, news.headline());
        let (at, cost_usd) = (Timestamp::now(), self.cost_usd.get());
        let notice = Notice { version: VERSION, news, at, message, run: &self.run, cost_usd };
        let Ok(json) = serde_json::to_string(&notice) else { return };

        let mut sender = self.sender.borrow_mut();
        if sender.is_none() {
            *sender = NotifierThread::start().inspect_err(|error| warn!("cannot run `notify`: {error}")).ok();
        }
        if let Some(sender) = &*sender {
            let _ = sender.queue.send(Delivery { command, json, is_end });
        }
    }
}

impl Observer for Notifier {
    fn observe(&self, _: &str, event: &Event) {
        match event {
            Event::Waiting(Wait::Operator { path, question }) => {
                self.send(News::Gate { gate: path_text(path), question: text(question) });
            }
            Event::Waiting(Wait::Budget { path, question, until, repeat: false }) => {
                self.send(News::Budget { gate: path_text(path), question: text(question), until: *until });
            }
            Event::Turn(TurnEvent::Waiting(Wait::Cap(until))) if !self.is_capped.get() => {
                self.is_capped.set(true);
                self.send(News::Cap { until: *until });
            }
            Event::Turn(TurnEvent::Finished { failure: None, .. }) => self.is_capped.set(false),
            Event::Used(used) => self.cost_usd.set(used.total_cost_usd),
            _ => {}
        }
    }
}

impl Drop for Notifier {
    fn drop(&mut self) {
        self.flush();
    }
}

impl News {
    /// With no word of an agent's in it.
    fn headline(&self) -> String {
        match self {
            Self::Gate { .. } => "is waiting for your answer".into(),
            Self::Budget { .. } => "has reached a budget, and is waiting for your answer".into(),
            Self::Cap { until } => format!("is at a usage cap, and tries again {}", clock(*until)),
            Self::End { outcome, .. } => format!("has ended: {outcome}"),
        }
    }
}

/// Redacted before it is cut, so that no half of a secret is left.
fn text(raw: &str) -> String {
    plain(raw).chars().take(TEXT_CHARS).collect()
}

fn path_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

struct NotifierThread {
    queue: Sender<Delivery>,
    closed_at: Arc<OnceLock<Instant>>,
    thread: JoinHandle<()>,
}

struct Delivery {
    command: String,
    json: String,
    is_end: bool,
}

impl NotifierThread {
    fn start() -> std::io::Result<Self> {
        let (queue, deliveries) = channel::<Delivery>();
        let closed_at = Arc::new(OnceLock::<Instant>::new());
        let closed = closed_at.clone();
        let thread = std::thread::Builder::new().name("notify".into()).spawn(move || {
            // However long the backlog, the process exits in bounded time, and its end is told.
            let is_late = || closed.get().is_some_and(|at| at.elapsed() > TIME_LIMIT);
            deliveries.iter().filter(|next| next.is_end || !is_late()).for_each(Delivery::make);
        })?;
        Ok(Self { queue, closed_at, thread })
    }

    fn finish(self) {
        self.closed_at.get_or_init(Instant::now);
        drop(self.queue);
        let _ = self.thread.join();
    }
}

impl Delivery {
    fn make(self) {
        // The operator wrote it, and it may need a token or hand its message to a process that outlives it.
        let exec = Runner::default().shell(self.command, ".").keep_leftovers().stdin(self.json + "\n");
        match exec.merged().keep_last(4096).despite_stop().run(TIME_LIMIT) {
            Ok(output) if output.success() => {}
            Ok(output) => warn!("the `notify` command {}. {}", output.exit, output.tail(300)),
            Err(error) => warn!("cannot run `notify`: {error}"),
        }
    }
}
