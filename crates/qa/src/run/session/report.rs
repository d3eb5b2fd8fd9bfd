//! A run's log, as text for a person and as a script.

use workhorse_process::shell_word;

use super::{Error, refuse};
use crate::SpecDir;
use crate::plan::tokens::Tokens;
use crate::run::record::{AssertionResult, Entry, Line, read_log};

/// One line for each thing that the last run or session did.
pub fn report(spec: &SpecDir) -> Result<String, Error> {
    let line = |Line { ts, entry }| {
        let what = match entry {
            Entry::SessionStart { run_id, story, .. } => format!("start     run {run_id} of story {story}"),
            Entry::ScenarioStart { scenario } => format!("scenario  {scenario}"),
            Entry::Step(step) => format!("step      {} (exit {}): {}", step.id, step.exit_code, step.label),
            Entry::Assert(made) => {
                format!(
                    "{}      {}: {}",
                    if made.result == AssertionResult::Pass { "PASS" } else { "FAIL" },
                    made.id,
                    made.label
                )
            }
            Entry::RunnerError { message } => format!("error     {message}"),
            Entry::SessionStop { status, .. } => format!("stop      {status}"),
            Entry::Other => return None,
        };
        Some(format!("{ts}  {}\n", what.trim_end().replace('\n', "\n    ")))
    };
    Ok(read_log(spec).or_else(refuse)?.into_iter().filter_map(line).collect())
}

/// The commands of the last run or session as a Bash script, with the values that they captured then.
pub fn replay(spec: &SpecDir) -> Result<String, Error> {
    let mut lines = vec!["#!/usr/bin/env bash".to_owned(), "set -o pipefail".to_owned()];
    let mut tokens = Tokens::default();
    for Line { entry, .. } in read_log(spec).or_else(refuse)? {
        match entry {
            Entry::SessionStart { run_id, story, env } => tokens = Tokens::new(&run_id, &story, &env, spec),
            Entry::Step(step) => {
                let dir = if step.scenario.is_some() { spec.repo() } else { spec.dir() };
                let script = tokens.script(&step.cmd);
                lines.push(format!("\n# {}", format!("{}: {}", step.id, step.label).replace('\n', " ")));
                lines.extend(script.env.iter().map(|(name, value)| format!("{name}={}", shell_word(value))));
                lines.push(format!(
                    "(cd {} || exit\n{}\n)",
                    shell_word(&dir.to_string_lossy()),
                    script.text.trim_end()
                ));
                step.captured.iter().for_each(|(key, value)| tokens.set(key, value));
            }
            _ => {}
        }
    }
    Ok(lines.join("\n") + "\n")
}
