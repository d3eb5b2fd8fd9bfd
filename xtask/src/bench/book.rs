//! `ostler` against Python ostler 0.2.0 at 1,000 stories, and against itself at 10,000.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::book_sample;
use super::usage::{Usage, measure};
use crate::shell;
use crate::tools::TABLE;

const RUNS: usize = 11;
const LEAST_SPEED_UP: f64 = 300.0;
const MOST_GROWTH: f64 = 12.0;

#[expect(clippy::print_stdout, reason = "the table is the task's result")]
pub(super) fn run(programs: &super::Programs) -> Result<()> {
    let python = TABLE
        .iter()
        .find(|tool| tool.name == "ostler")
        .context("ostler is not in the tool table")?
        .install()?;
    let ours =
        programs.built_with(&["--package=workhorse-ostler-cli".into(), "--no-default-features".into()])?;
    let ours = ours.join("ostler");

    let scratch = tempfile::tempdir()?;
    let (small, large) = (scratch.path().join("small"), scratch.path().join("large"));
    book_sample::write(&small, 1_000)?;
    book_sample::write(&large, 10_000)?;

    println!(
        "| Command | Python, 1,000 | Ours, 1,000 | Less CPU | Ours, 10,000 | CPU growth | Memory growth |"
    );
    println!("|---|---|---|---|---|---|---|");
    let mut missed = Vec::new();
    for args in [&["doctor"][..], &["next-story", book_sample::HALF_DONE_EPIC]] {
        let once = |program: &Path, book: &Path| {
            measure(shell::command(program).current_dir(book).args(args).arg("--json"))
        };
        let (theirs, expected) = once(&python, &small)?;
        let answer = serde_json::from_str::<Value>(&once(&ours, &small)?.1)?;
        ensure!(
            !answer.is_null() && answer == serde_json::from_str::<Value>(&expected)?,
            "the two disagree on {args:?}"
        );

        // Taking turns spreads any change in the machine's load over both sizes.
        let runs = (0..RUNS).map(|_| Ok((once(&ours, &small)?.0, once(&ours, &large)?.0)));
        let (at_small, at_large) = runs.collect::<Result<(Vec<_>, Vec<_>)>>()?;
        let (at_small, at_large) = (Usage::median(at_small), Usage::median(at_large));

        let speed_up = theirs.cpu.div_duration_f64(at_small.cpu);
        let (cpu, memory) =
            (at_large.cpu.div_duration_f64(at_small.cpu), at_large.mebibytes / at_small.mebibytes);
        println!(
            "| `{}` | {theirs} | {at_small} | {speed_up:.0}x | {at_large} | {cpu:.1}x | {memory:.1}x |",
            args[0]
        );
        if speed_up < LEAST_SPEED_UP || cpu.max(memory) > MOST_GROWTH {
            missed.push(args[0]);
        }
    }
    ensure!(
        missed.is_empty(),
        "{missed:?} must use {LEAST_SPEED_UP}x less CPU, and grow at most {MOST_GROWTH}x"
    );
    Ok(())
}
