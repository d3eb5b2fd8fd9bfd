//! A recorder in memory, which outlives the "processes" that a test starts and kills.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;
use workhorse_agents::Settings;
use workhorse_engine::agent::{BadReply, Launch, LocalBoxFuture, ReplyShape, Spent, Task, TurnRecorder};
use workhorse_engine::event::TurnEvent;

pub(crate) const BRIEF: &str = "Paint the fence.";
pub(crate) const GOOD: &str = r#"{"status":"ok"}"#;

#[derive(Default)]
pub(crate) struct TestRecorder {
    /// Where launches get their folders; without it nothing touches the disk.
    pub(crate) dir: Option<TempDir>,
    pub(crate) progress: RefCell<Option<Value>>,
    pub(crate) prompts: RefCell<Vec<String>>,
    pub(crate) launches: RefCell<Vec<Launch>>,
    pub(crate) closed: RefCell<Vec<Spent>>,
    pub(crate) events: RefCell<Vec<TurnEvent>>,
    /// The process "dies" once this many more writes have reached the journal.
    pub(crate) dies_after: Cell<Option<u32>>,
}

impl TestRecorder {
    pub(crate) fn on_disk() -> Self {
        Self { dir: Some(tempfile::tempdir().unwrap()), ..Self::default() }
    }

    pub(crate) fn path(&self) -> &Path {
        self.dir.as_ref().map_or(Path::new("/"), TempDir::path)
    }

    pub(crate) fn task(&self) -> Task {
        let shape = ReplyShape {
            instructions: "## Reply\n\nGive a status.".into(),
            skeleton: r#"{"status": "…"}"#.into(),
            schema: json!({"type": "object", "properties": {"status": {"type": "string"}}}),
        };
        let mut task = Task::default();
        (task.name, task.brief) = ("paint".into(), BRIEF.into());
        (task.shape, task.dir) = (Some(shape), self.path().into());
        task
    }

    /// Settings whose `PATH` starts with this recorder's folder.
    pub(crate) fn settings(&self, cli: &str) -> Settings {
        let mut settings = Settings::new(cli);
        settings.env.insert("PATH".into(), format!("{}:/usr/bin:/bin", self.path().display()).into());
        settings.retry_policy.backoff_base = Duration::ZERO;
        settings
    }

    pub(crate) fn folder(&self, launch: usize) -> PathBuf {
        self.path().join(format!("turns/{launch}"))
    }

    pub(crate) fn read(&self, file: &str) -> String {
        fs_err::read_to_string(self.path().join(file)).unwrap()
    }

    /// The recovery steps taken, in order.
    pub(crate) fn recoveries(&self) -> Vec<&'static str> {
        let events = self.events.borrow();
        events
            .iter()
            .filter_map(|e| if let TurnEvent::Recovery(action, _) = e { Some(*action) } else { None })
            .collect()
    }
}

impl TurnRecorder for TestRecorder {
    fn progress(&self) -> Option<Value> {
        self.progress.borrow().clone()
    }

    fn save(&self, progress: Value) -> Result<()> {
        self.progress.replace(Some(progress));
        let left = self.dies_after.take();
        ensure!(left != Some(0), "crashed");
        self.dies_after.set(left.map(|left| left - 1));
        Ok(())
    }

    fn admit(&self) -> LocalBoxFuture<'_, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    fn open(&self, prompt: &str) -> Result<Launch> {
        let folder = self.folder(self.prompts.borrow().len());
        self.prompts.borrow_mut().push(prompt.to_owned());
        if self.dir.is_some() {
            fs_err::create_dir_all(&folder)?;
        }
        let id = format!("{:x}", fastrand::u128(..));
        let launch =
            Launch { id, folder, closed_before: self.closed.borrow().len() as u64, ..Launch::default() };
        self.launches.borrow_mut().push(launch.clone());
        Ok(launch)
    }

    fn close(&self, _: &Launch, spent: Spent, progress: Value) -> Result<()> {
        self.closed.borrow_mut().push(spent);
        self.save(progress)
    }

    fn accept(&self, text: &str) -> Result<Value, BadReply> {
        let reply = serde_json::from_str::<Value>(text).ok().filter(|reply| reply["status"].is_string());
        reply.ok_or_else(|| BadReply("it has no `status`".into()))
    }

    fn report(&self, event: TurnEvent) {
        self.events.borrow_mut().push(event);
    }
}

/// Returns once `happened` does.
pub(crate) async fn until(happened: impl Fn() -> bool) {
    let poll = async {
        while !happened() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_mins(1), poll).await.expect("it should have happened by now");
}
