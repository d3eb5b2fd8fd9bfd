//! Asking a question, and waiting for its answer.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::Activity;
use super::answers::Answers;
use super::parking::Parking;
use crate::Cx;
use crate::event::{Event, Wait};
use crate::gate::{Gate, GateFile};
use crate::store::record::Record;

const REMINDER: Duration = Duration::from_mins(5);

impl Cx {
    /// Puts the questions to the operator without waiting for the answer. Gives the file's path.
    pub fn arm(&mut self, gate: &Gate) -> Result<PathBuf> {
        let path = self.paths.portable(&gate.path);
        if self.run.dry_run {
            bail!(
                "the dry run reached the question in `{}`; make its stand-ins take the passing path",
                path.display()
            );
        }
        let Some(questions) = &gate.questions else { return Ok(path) };
        let file = self.paths.repo_dir.join(&path);
        let call = serde_json::to_value((&path, questions))?;
        // Counting first tells a resume whether the crash came before or after the file was written,
        // so it neither asks twice nor undoes an answer that came meanwhile.
        let times_asked = |gate: &GateFile| gate.text().matches(questions.trim()).count();
        let before = self.effect("count_questions", &call, |_| Ok(times_asked(&GateFile::read(&file)?)))?;
        self.effect("arm", &call, |_| {
            let mut gate = GateFile::read(&file)?;
            if questions.trim().is_empty() || times_asked(&gate) == before {
                gate.arm(questions);
                gate.save()?;
            }
            Ok(())
        })?;
        Ok(path)
    }

    pub(crate) async fn wait_at(&self, gate: &Path) -> Result<()> {
        let path = self.paths.repo_dir.join(gate);
        let mut warned = false;
        let mut is_open = || match GateFile::read(&path) {
            Ok(gate) => gate.is_open(),
            Err(error) => {
                if !std::mem::replace(&mut warned, true) {
                    tracing::warn!("the question stays open: {error}");
                }
                false
            }
        };
        if !is_open() {
            ensure!(!self.is_parkable(), Parking);
            self.tell_activity(Activity::Waiting)?;
            self.store().views.flush();
            let question = GateFile::read(&path).map(|gate| gate.open_question()).unwrap_or_default();
            self.emit(&Event::Waiting(Wait::Operator { path: path.clone(), question }));
            let mut reminded = Instant::now();
            let answers = Answers::to(std::slice::from_ref(&path), self.run.limits.gate_poll);
            while !is_open() {
                self.check_boundary()?;
                if reminded.elapsed() >= REMINDER {
                    tracing::info!("still waiting for an answer in {}", path.display());
                    reminded = Instant::now();
                }
                answers.next_look().await;
            }
            self.emit(&Event::WaitOver);
        }
        let mut store = self.store();
        store.commit(Record::Answered { scope: self.scope.clone() })?;
        store.views.checkpoint(&store.state, &self.scope);
        Ok(())
    }
}
