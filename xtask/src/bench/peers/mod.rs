//! The release build beside the Python workhorse, two durable-execution libraries and an agent loop, in one run and on
//! one disk.

mod arena;
mod gate;
mod start_up;
mod steps;
mod turns;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use self::arena::Arena;

const MOST_INSTALLED_MEBIBYTES: f64 = 45.0;

/// One line of the table.
struct Row {
    figure: String,
    /// What ours is compared with.
    beside: String,
    ours: String,
    ratio: String,
    target: String,
    holds: bool,
}

#[expect(clippy::print_stdout, reason = "the table is the task's result")]
pub(super) fn run(programs: &super::Programs) -> Result<()> {
    let arena = Arena::prepare(programs)?;
    println!("| Figure | Beside | Ours | Ratio | Target | Holds |");
    println!("|---|---|---|---|---|---|");
    let mut missed = Vec::new();
    for part in [start_up::rows, steps::step_rows, steps::resume_rows, turns::rows, gate::rows, size_rows] {
        for Row { figure, beside, ours, ratio, target, holds } in part(&arena)? {
            let verdict = if holds { "yes" } else { "**no**" };
            println!("| {figure} | {beside} | {ours} | {ratio} | {target} | {verdict} |");
            missed.extend((!holds).then(|| format!("{figure}: {target}")));
        }
    }
    ensure!(
        missed.is_empty(),
        "missed: {}\nhint: wall times hold only on an idle machine",
        missed.join("; ")
    );
    Ok(())
}

fn size_rows(arena: &Arena) -> Result<Vec<Row>> {
    let environment = arena.python_coder.ancestors().nth(2).context("the peer is in no environment")?;
    let (theirs, ours) = (mebibytes(&environment.join("lib"))?, mebibytes(&arena.coder)?);
    Ok(vec![Row {
        figure: "Installed size".into(),
        beside: format!("Python workhorse, {theirs:.1} MiB and an interpreter"),
        ours: format!("{ours:.1} MiB"),
        ratio: ratio(ours, theirs),
        target: format!("{MOST_INSTALLED_MEBIBYTES} MiB"),
        holds: ours <= MOST_INSTALLED_MEBIBYTES,
    }])
}

/// The length of a file, or of all in a folder but `pip`, which every Python environment has.
fn mebibytes(path: &Path) -> Result<f64> {
    let mut bytes = 0;
    for entry in WalkDir::new(path).into_iter().filter_entry(|entry| entry.file_name() != "pip") {
        let metadata = entry?.metadata()?;
        bytes += if metadata.is_file() { metadata.len() } else { 0 };
    }
    Ok(f64::from(u32::try_from(bytes / 1024)?) / 1024.0)
}

/// Ours against theirs, as `3.0x less` or `1.5x as much`.
fn ratio(ours: f64, theirs: f64) -> String {
    let (times, way) = if ours < theirs { (theirs / ours, "less") } else { (ours / theirs, "as much") };
    format!("{times:.*}x {way}", usize::from(times < 10.0))
}

/// A time, to two or three digits.
pub(super) fn time(time: Duration) -> String {
    match time.as_secs_f64() * 1000.0 {
        millis @ ..10.0 => format!("{millis:.2} ms"),
        millis @ ..100.0 => format!("{millis:.1} ms"),
        millis @ ..1000.0 => format!("{millis:.0} ms"),
        millis => format!("{:.1} s", millis / 1000.0),
    }
}

/// The median of each of the times that a round gives. Taking turns spreads any change in the machine's
/// load over all that are compared.
fn medians<const N: usize>(
    rounds: usize,
    round: impl FnMut() -> Result<[Duration; N]>,
) -> Result<[Duration; N]> {
    let mut rounds = std::iter::repeat_with(round).take(rounds).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|column| {
        rounds.sort_by_key(|round| round[column]);
        rounds[rounds.len() / 2][column]
    }))
}
