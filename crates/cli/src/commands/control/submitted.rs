//! `control` on a run that was submitted to Temporal.

use anyhow::{Result, bail, ensure};
use serde_json::json;
use workhorse_remote::temporal::{self, Submitted};
use workhorse_runs::{Status, Summary, describe};

use super::{Subject, Verb, read_answer};
use crate::control::Question;

impl Subject<'_> {
    pub(super) fn steer_submitted(&self, verb: Verb) -> Result<()> {
        let fetch = || Submitted::fetch(self.env, &self.dir);
        let news = match verb {
            Verb::Status { params: false } => {
                let row = self.submitted_summary()?;
                return self.tell(&serde_json::to_value(&row)?, &describe(&[row], &self.env.launch_dir));
            }
            Verb::Questions => {
                let asked = self.submitted_summary()?.questions.into_iter().map(|asked| Question {
                    path: asked.path.into(),
                    text: asked.text,
                    kind: "operator".into(),
                    since: None,
                });
                return self.tell_questions(&json!({ "ok": true, "questions": asked.collect::<Vec<_>>() }));
            }
            Verb::Answer { gate, text } => {
                fetch()?.answer(gate.as_deref(), &text.map_or_else(read_answer, Ok)?)?
            }
            Verb::Stop { wait: false, .. } => fetch()?.stop()?,
            Verb::Resume(args) if args.cli.is_none() => fetch()?.resume()?,
            _ => bail!(
                "{} is a submitted run; it takes `status`, `questions`, `answer`, and a plain `stop` or `resume`",
                self.name()
            ),
        };
        self.tell(&json!({ "ok": true }), &news)
    }

    fn submitted_summary(&self) -> Result<Summary> {
        let row = temporal::summary(self.env, &self.dir);
        ensure!(row.status != Status::Damaged, row.reason.unwrap_or_default());
        Ok(row)
    }
}
