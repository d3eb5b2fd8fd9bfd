//! Answers from the code host to a question that the run waits at.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use workhorse_engine::gate::{GateFile, Status};
use workhorse_engine::prelude::*;

/// Stands where an operator does: outside the run, with only the question's file to write in. So nothing that it
/// sees is journaled, a long wait stores nothing, and a resume simply starts a new one. It ends when dropped.
pub(crate) struct AnswerWatch {
    _ends_on_drop: mpsc::Sender<()>,
}

impl AnswerWatch {
    /// While the question in `file` is open, calls `look` every few seconds until that gives an answer.
    pub(crate) fn start(
        at: &Paths,
        file: &Path,
        seconds: u32,
        look: impl Fn(&Paths, &GateFile) -> Result<Option<String>> + Send + 'static,
    ) -> Self {
        let (at, file) = (at.clone(), at.repo_dir.join(file));
        let once = move || -> Result<()> {
            let is_waiting =
                |gate: &GateFile| gate.status().as_deref() == Some(Status::AwaitingOperator.word());
            let before = GateFile::read(&file)?;
            let Some(answer) = is_waiting(&before).then(|| look(&at, &before)).transpose()?.flatten() else {
                return Ok(());
            };
            let mut gate = GateFile::read(&file)?;
            if gate.text() == before.text() {
                // Indented, no line can pass for a status or a heading.
                gate.append(&answer.replace('\n', "\n "));
                gate.set_status(Status::Answered);
                gate.save()?;
            }
            Ok(())
        };
        let (sender, dropped) = mpsc::channel();
        std::thread::spawn(move || {
            let (pause, mut last) = (Duration::from_secs(seconds.max(1).into()), String::new());
            while dropped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let trouble = once().err().map(|error| format!("{error:#}")).unwrap_or_default();
                if !trouble.is_empty() && trouble != last {
                    warn!("cannot look for an answer on the code host: {trouble}");
                }
                last = trouble;
            }
        });
        Self { _ends_on_drop: sender }
    }
}
