//! `status`: every run of the repository, whichever workflow made it.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;
#[cfg(feature = "temporal")]
use workhorse_remote::temporal::summary as submitted;
use workhorse_runs::{Summary, describe, is_submitted, words};

use super::Which;
use crate::App;
use crate::console::{self, say};
use crate::environment::Environment;

#[derive(clap::Args)]
#[command(mut_arg("run", |run| run.help("Show only this run")))]
pub(super) struct Args {
    /// Print the runs as JSON
    #[arg(long)]
    json: bool,
    /// Show only this run; the same as --run
    #[arg(value_name = "ID|DIR", conflicts_with = "run")]
    named: Option<PathBuf>,
    #[command(flatten)]
    which: Which,
}

impl Args {
    pub(super) fn run(&self, app: &App, env: &Environment) -> Result<()> {
        let runs = self.which.runs(app, env);
        let named = self.named.as_ref().or(self.which.run.as_ref());
        let dirs = match named {
            Some(name) => vec![runs.find(name)?],
            None => runs.of_every_workflow()?,
        };
        let mut rows: Vec<Summary> = dirs.iter().filter_map(|dir| read(env, dir, named.is_some())).collect();
        rows.sort_by_key(|run| (run.pid.is_none() && run.worker.is_none(), Reverse(run.moved_at)));

        if self.json {
            return console::print(&workhorse_process::redact(
                &json!({ "version": 1, "runs": rows }).to_string(),
            ));
        }
        if rows.is_empty() {
            say(format!("`{}` holds no run; start one with `{}`", env.shown(runs.folder()), app.name()));
            return Ok(());
        }
        console::print(&words::plain(&describe(&rows, &env.launch_dir)))
    }
}

#[cfg(not(feature = "temporal"))]
fn submitted(_: &Environment, dir: &Path) -> Summary {
    Summary { submitted: true, ..Summary::damaged(dir, &super::needs_temporal("a submitted run")) }
}

/// A dry run is shown only if it `is_named`.
pub(super) fn read(env: &Environment, dir: &Path, is_named: bool) -> Option<Summary> {
    if is_submitted(dir) { Some(submitted(env, dir)) } else { Summary::read(dir, is_named) }
}
