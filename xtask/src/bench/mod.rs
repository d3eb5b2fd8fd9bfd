//! Benchmarks. Each builds what it measures, prints its figures and fails if a target is missed.

mod book;
mod book_sample;
mod epic;
mod lanes;
pub(crate) mod peers;
mod queue;
mod usage;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub(crate) enum Args {
    /// `ostler doctor` and `next-story` on large books, beside Python ostler 0.2.0.
    Book,
    /// `workhorse-coder` on 8 stories with one-second turns, in one lane and in four, in a dev build.
    Lanes,
    /// `workhorse-coder` on a long queue of scripted stories, in a dev build.
    Queue(queue::Args),
}

pub(crate) fn run(args: &Args) -> Result<()> {
    match args {
        Args::Book => book::run(),
        Args::Lanes => lanes::run(),
        Args::Queue(args) => queue::run(args),
    }
}
