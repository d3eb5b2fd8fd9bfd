//! Benchmarks. Each builds what it measures, prints its figures and fails if a target is missed.

mod book;
mod book_sample;
mod epic;
mod lanes;
pub(crate) mod peers;
mod proof;
mod queue;
mod usage;

use std::path::PathBuf;

use anyhow::Result;

use crate::shell::{self, Run};

#[derive(clap::Subcommand)]
pub(crate) enum Args {
    /// `ostler doctor` and `next-story` on large books, beside Python ostler 0.2.0.
    Book,
    /// `workhorse-coder` on 8 stories with one-second turns, in one lane and in four.
    Lanes,
    /// The warm proof of one story's commit, beside the time of its checks and scenarios.
    Proof(proof::Args),
    /// `workhorse-coder` on a long queue of scripted stories.
    Queue(queue::Args),
}

pub(crate) fn run(args: &Args) -> Result<()> {
    match args {
        Args::Book => book::run(),
        Args::Lanes => lanes::run(),
        Args::Proof(args) => proof::run(args),
        Args::Queue(args) => queue::run(args),
    }
}

/// Builds `workhorse-coder` and `workhorse-counter` for release, and gives their folder. It is always
/// the two, so that the benchmarks share one build.
fn build_release() -> Result<PathBuf> {
    let packages = ["--package=workhorse-coder", "--package=workhorse-counter"];
    shell::cargo().args(["build", "--release"]).args(packages).run()?;
    Ok(shell::target_dir().join("release"))
}
