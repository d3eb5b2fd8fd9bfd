//! `control rewind`: a stopped or failed run, moved to another state.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use workhorse_agents::{Agents, Settings};
use workhorse_engine::run::{Rewind, Rewound};
use workhorse_files::{MIB, read_text};
use workhorse_runs::words::joined;

use super::Subject;
use crate::run::split_param;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The state to go on from; `dot` shows them
    #[arg(long, value_name = "STATE")]
    to: String,
    /// Set a param of that state
    #[arg(long, value_name = "KEY=VALUE")]
    param: Vec<String>,
    /// Set a param from an output.json of the run
    #[arg(long, value_name = "KEY=PATH")]
    param_from_turn: Vec<String>,
    /// Carry over only the present params named here
    #[arg(long, value_name = "KEY")]
    keep: Vec<String>,
}

impl Args {
    pub(super) fn run(self, run: &Subject) -> Result<()> {
        let mut rewind = Rewind { to: self.to, keep: self.keep, ..Rewind::default() };
        for pair in &self.param {
            let (name, text) = split_param(pair)?;
            rewind.typed.push((name.to_owned(), text.to_owned()));
        }
        for pair in &self.param_from_turn {
            let (name, path) = split_param(pair)?;
            rewind.values.insert(name.to_owned(), output(run, Path::new(path))?);
        }
        // Any agent can end another's leftovers, and this one needs nothing installed.
        let agent = Agents::new(Settings::new("manual"))?;
        let Rewound { from, dropped, backup } = rewind.apply(&run.app.registry, &run.dir, &agent)?;

        let lines = [
            Some(format!(
                "{} is moved from `{from}` to `{}`. Its files in the repository are as they were.",
                run.name(),
                rewind.to
            )),
            (!dropped.is_empty()).then(|| format!("Params dropped: {}", dropped.join(", "))),
            Some(format!("The old checkpoint is {}", run.env.shown(&backup))),
            Some(format!("Go on with: {}", run.command("resume"))),
        ];
        let reply =
            json!({ "ok": true, "from_state": from, "dropped": dropped, "backup": backup.to_string_lossy() });
        run.tell(&reply, &joined(lines, "\n"))
    }
}

/// The result in an `output.json`, named from here or from the run directory.
fn output(run: &Subject, path: &Path) -> Result<Value> {
    let path =
        Some(run.env.absolute(path)).filter(|path| path.exists()).unwrap_or_else(|| run.dir.join(path));
    let path = if path.is_dir() { path.join("output.json") } else { path };
    let parsed = workhorse_files::json::from_str(&read_text(&path, 16 * MIB)?);
    let value: Value = parsed.with_context(|| format!("`{}` is not JSON", path.display()))?;
    // A result that is no object is stored wrapped in one.
    let wrapped = value.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.get("value"));
    Ok(wrapped.filter(|inner| !inner.is_object()).unwrap_or(&value).clone())
}
