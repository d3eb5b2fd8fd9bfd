//! The files that people and dashboards read. All but the logs can be made again from the journal.

use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::record::{Frame, How, RunState};
use super::writer::{Job, Writer};
use crate::declared::Object;
use crate::file_names::folder_of;

/// `checkpoint.json`. What has a default may be left out of a hand edit.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct CheckpointView {
    #[serde(default)]
    engine: String,
    #[serde(default)]
    workflow: String,
    #[serde(default)]
    run_id: String,
    pub(crate) flow: Option<String>,
    pub(crate) state: String,
    #[serde(default)]
    pub(crate) params: Object,
    pub(crate) waiting_on: Option<PathBuf>,
    pub(crate) inputs: Option<Object>,
    pub(crate) ctx: Option<Value>,
    pub(crate) memory: Option<Object>,
    pub(crate) seq: Option<u64>,
    updated_at: Option<String>,
}

pub(crate) struct Views {
    run_dir: PathBuf,
    writer: Writer,
}

impl Views {
    pub(crate) fn new(run_dir: &Path) -> io::Result<Self> {
        Ok(Self { run_dir: run_dir.to_owned(), writer: Writer::start()? })
    }

    /// The run directory of a scope.
    pub(crate) fn dir(&self, scope: &str) -> PathBuf {
        scope_dir(&self.run_dir, scope)
    }

    /// Returns once all that was asked for is written.
    pub(crate) fn flush(&self) {
        self.writer.flush();
    }

    pub(crate) fn text(&self, path: PathBuf, text: impl Into<String>) {
        self.writer.send(Job::Replace(path, text.into()));
    }

    pub(crate) fn json(&self, path: PathBuf, value: &impl Serialize) {
        self.text(path, workhorse_files::json::to_string(value).unwrap_or_default());
    }

    pub(crate) fn log(&self, path: PathBuf, line: &Value) {
        // Several times faster than `Display`, and a step logs three lines.
        self.append(path, serde_json::to_string(line).unwrap_or_default() + "\n");
    }

    pub(crate) fn append(&self, path: PathBuf, text: String) {
        self.writer.send(Job::Append(path, text));
    }

    pub(crate) fn remove(&self, folder: PathBuf) {
        self.writer.send(Job::Remove(folder));
    }

    /// `output.json`, which is always an object.
    pub(crate) fn output(&self, folder: &Path, result: &Value) {
        let path = folder.join("output.json");
        if result.is_object() {
            self.json(path, result);
        } else {
            self.json(path, &json!({ "value": result }));
        }
    }

    /// A line of a scope's `events.jsonl`. `extras` is an object.
    pub(crate) fn event(&self, state: &RunState, scope: &str, node: &str, phase: &str, extras: Value) {
        let mut line = json!({ "ts": Timestamp::now(), "seq": state.seq, "node": node, "phase": phase });
        if let (Value::Object(line), Value::Object(extras)) = (&mut line, extras) {
            line.extend(extras);
        }
        self.log(self.dir(scope).join("events.jsonl"), &line);
    }

    pub(crate) fn checkpoint(&self, state: &RunState, scope: &str) {
        let Some(frame) = state.frames.get(scope) else { return };
        let gate = if scope.is_empty() { state.waiting_on() } else { frame.checkpoint.waiting_on.as_ref() };
        let view = CheckpointView {
            // Dashboards show `state` only under this name.
            engine: "pyflow".into(),
            workflow: state.workflow.clone(),
            run_id: state.run_id.clone(),
            flow: Some(frame.flow.clone()),
            state: frame.checkpoint.state.clone(),
            params: frame.checkpoint.params.clone(),
            waiting_on: gate.map(|gate| state.repo_dir().join(gate)),
            inputs: Some(frame.inputs.clone()),
            ctx: Some(frame.ctx.clone()),
            memory: Some(frame.checkpoint.memory.clone()),
            seq: Some(state.seq),
            updated_at: Some(Timestamp::now().to_string()),
        };
        self.json(self.dir(scope).join("checkpoint.json"), &view);
    }

    pub(crate) fn run(&self, state: &RunState) {
        let end = state.end.as_ref();
        let (terminal, error) = match end.map(|end| &end.how) {
            Some(How::Done(_)) => (Some("terminal"), None),
            Some(How::Failed(failure)) => (Some("fail"), Some(&failure.reason)),
            Some(How::Stopped(reason)) => (None, Some(reason)),
            None => (None, None),
        };
        let at = end.map(|end| end.at);
        let view = json!({
            "workflow": state.workflow,
            "run_id": state.run_id,
            "started_at": state.started_at,
            "ended_at": at.filter(|_| terminal.is_some()),
            "terminal": terminal,
            "interrupted_at": at.filter(|_| terminal.is_none()),
            "error": error,
            "pid": state.pid,
            "profile": state.profile,
            "repo_start": state.repo_start,
            "repo_end": end.map(|end| &end.repo),
            "previous_process_pid": state.vanished.map(|(pid, _)| pid),
            "previous_process_died_at": state.vanished.map(|(_, at)| at),
        });
        self.json(self.run_dir.join("run.json"), &view);
    }

    /// Makes every view agree with the journal.
    pub(crate) fn rebuild(&self, state: &RunState) {
        self.text(self.run_dir.join("resume_generation"), state.generation.to_string());
        self.run(state);
        for (scope, Frame { outputs, .. }) in &state.frames {
            self.checkpoint(state, scope);
            for (name, result) in outputs {
                self.output(&folder(&self.run_dir, scope, name), result);
            }
        }
    }
}

/// The folder of a node, prompt or sub-flow in a scope.
pub(crate) fn folder(run_dir: &Path, scope: &str, name: &str) -> PathBuf {
    inside(&scope_dir(run_dir, scope), folder_of(name))
}

/// `/dev/repair` is `dev/_flow/repair/_flow`.
fn scope_dir(run_dir: &Path, scope: &str) -> PathBuf {
    scope.split('/').skip(1).fold(run_dir.to_owned(), |dir, flow| inside(&dir, flow).join("_flow"))
}

/// A sub-flow's folder is emptied at each entry, so no call may share a name with the run's own files.
fn inside(dir: &Path, name: &str) -> PathBuf {
    const TAKEN: [&str; 7] =
        ["exhibits", "journal", "lock", "resume_generation", "transcripts", "turn_seq", "turns"];
    if TAKEN.contains(&name) { dir.join(format!("{name}_")) } else { dir.join(name) }
}
