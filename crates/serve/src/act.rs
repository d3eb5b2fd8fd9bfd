//! What the page's buttons do. Each is a verb of `control`, so the page and the terminal cannot differ.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use workhorse_process::Exec;
use workhorse_runs::{Question, Summary};

use crate::PageState;

/// Longer than `control resume` waits for a run to come up.
const PATIENCE: Duration = Duration::from_mins(3);

/// A form, as it is posted.
#[derive(Deserialize)]
pub(crate) struct Action {
    run: String,
    verb: Verb,
    /// The [`id_of`] the question that is answered.
    #[serde(default)]
    question: String,
    #[serde(default)]
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verb {
    Answer,
    Tell,
    Pause,
    Stop,
    Resume,
    BudgetUsd,
    BudgetTurns,
}

/// It changes with the words, so that an answer never goes to a later question in the same file.
pub(crate) fn id_of(run: &Summary, question: &Question) -> String {
    hex::encode(&Sha256::digest([&*run.name, &question.path, &question.text].join("\0"))[..8])
}

impl Action {
    /// Gives what to tell the user.
    pub(crate) fn apply(&self, state: &PageState) -> Result<String> {
        let run = state.run(&self.run)?;
        let text = self.text.trim().replace("\r\n", "\n");
        let needs_text = !matches!(self.verb, Verb::Pause | Verb::Stop | Verb::Resume);
        ensure!(!needs_text || !text.is_empty(), "The box is empty.");
        let control = |args: &[&str], input: &str| control(state, &run, args, input);
        let news = match self.verb {
            Verb::Answer => {
                let question = run.questions.iter().find(|question| id_of(&run, question) == self.question);
                let question =
                    question.context("That question is no longer open, so your answer was not sent.")?;
                control(&["answer", "--gate", &question.path], &text)?;
                if run.pid.is_none()
                    && let Err(error) = control(&["resume"], "")
                {
                    return Ok(format!("Your answer is saved, but the run did not go on: {error:#}"));
                }
                Ok("has your answer, and goes on")
            }
            Verb::Tell => control(&["tell", "--", &text], "").map(|()| "gives that to each turn from now on"),
            Verb::Pause => control(&["pause"], "").map(|()| "pauses once its present step is finished"),
            Verb::Stop => control(&["stop"], "").map(|()| "is stopping"),
            Verb::Resume => control(&["resume"], "").map(|()| "goes on"),
            Verb::BudgetUsd => {
                control(&["budget", &format!("--usd={text}")], "").map(|()| "has its new budget")
            }
            Verb::BudgetTurns => {
                control(&["budget", &format!("--turns={text}")], "").map(|()| "has its new budget")
            }
        };
        Ok(format!("{} {}.", run.name, news?))
    }
}

fn control(state: &PageState, run: &Summary, args: &[&str], input: &str) -> Result<()> {
    #[expect(clippy::disallowed_methods, reason = "our own executable")]
    let command = Exec::new(&state.program).args(["control", "--run", &run.dir]).args(args);
    let output = command.stdin(input).timeout(PATIENCE).run()?;
    ensure!(output.success(), "{}", output.stderr.text().trim().trim_start_matches("error: "));
    Ok(())
}
