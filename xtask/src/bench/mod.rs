//! Benchmarks. Each builds what it measures, prints its figures and fails if a target is missed.

mod book;
mod book_sample;
mod commands;
mod epic;
mod lanes;
mod peers;
mod proof;
mod queue;
mod usage;

use std::path::PathBuf;

use anyhow::Result;

use crate::shell::{self, Run};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    part: Option<Part>,
    #[command(flatten)]
    programs: Programs,
}

#[derive(clap::Subcommand)]
enum Part {
    /// `ostler doctor` and `next-story` on large books, beside Python ostler 0.2.0.
    Book,
    /// The commands that users call, at the usual size and at ten times that, each beside a floor.
    Commands(commands::Args),
    /// `workhorse-coder` on 8 stories with one-second turns, in one lane and in four.
    Lanes,
    /// The warm proof of one story's commit, beside the time of its checks and scenarios.
    Proof,
    /// `workhorse-coder` on a long queue of scripted stories.
    Queue(queue::Args),
}

pub(crate) fn run(Args { part, programs }: &Args) -> Result<()> {
    match part {
        None => peers::run(programs),
        Some(Part::Book) => book::run(programs),
        Some(Part::Commands(args)) => commands::run(programs, args),
        Some(Part::Lanes) => lanes::run(programs),
        Some(Part::Proof) => proof::run(programs),
        Some(Part::Queue(args)) => queue::run(programs, args),
    }
}

/// Where the measured programs come from.
#[derive(clap::Args)]
struct Programs {
    /// A folder of commands that are built already [default: a release build].
    #[arg(long = "programs", global = true, value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Programs {
    /// The folder that has these workflows' commands. Each is built alone, as it is installed.
    fn of(&self, workflows: &[&str]) -> Result<PathBuf> {
        workflows.iter().try_fold(PathBuf::new(), |_, workflow| {
            self.built_with(&[format!("--package={}", crate::commands::name(workflow))])
        })
    }

    fn built_with(&self, selection: &[String]) -> Result<PathBuf> {
        if let Some(folder) = &self.folder {
            return Ok(fs_err::canonicalize(folder)?);
        }
        shell::cargo().args(["build", "--release"]).args(selection).run()?;
        Ok(shell::target_dir().join("release"))
    }
}
