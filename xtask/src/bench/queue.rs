//! One run of `workhorse-coder` over a long queue: its last stories against its first, and its memory.

use anyhow::{Result, ensure};

use super::epic::Epic;
use super::usage::measure;
use crate::shell::Run;

/// Each story proves the earlier ones of its epic again, so only epics of one size can be compared.
const IN_AN_EPIC: u16 = 10;
const MOST_GROWTH: f64 = 1.15;
const MOST_MEBIBYTES: f64 = 60.0;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many stories the queue has.
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u16).range(20..))]
    stories: u16,
}

#[expect(clippy::print_stdout, reason = "the table is the task's result")]
pub(super) fn run(programs: &super::Programs, args: &Args) -> Result<()> {
    let (program, epic) =
        (programs.of(&["coder"])?.join("workhorse-coder"), Epic::plan(args.stories, IN_AN_EPIC)?);
    let (usage, _) = measure(&mut epic.scripted(&program, &Epic::script())?)?;

    let receipts = ["--diff-filter=A", "--", ":(glob)**/qa-receipt.json"];
    let stamps = epic.git().args(["log", "--reverse", "--format=%ct"]).args(receipts).read()?;
    let stamps = stamps.lines().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    ensure!(stamps.len() == usize::from(args.stories), "only {} stories passed", stamps.len());
    let tenth = args.stories / 10;
    let each = |from: u16| (stamps[usize::from(from + tenth)] - stamps[usize::from(from)]) / f64::from(tenth);
    let (first, last) = (each(0), each(args.stories - 1 - tenth));

    println!("| Stories | A story of the first tenth | Of the last tenth | Growth | Peak memory |");
    println!("|---|---|---|---|---|");
    let (growth, memory) = (last / first, usage.mebibytes);
    println!("| {} | {first:.2} s | {last:.2} s | {growth:.2}x | {memory:.0} MiB |", args.stories);
    ensure!(growth <= MOST_GROWTH, "the last stories may take at most {MOST_GROWTH}x as long as the first");
    ensure!(memory < MOST_MEBIBYTES, "the run must stay under {MOST_MEBIBYTES} MiB");
    Ok(())
}
