//! The CPU time of the two commands that do no work.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::{Arena, Row, medians, ratio, time};
use crate::bench::usage::measure;

const ROUNDS: usize = 9;
const LEAST_SPEED_UP: f64 = 50.0;

pub(super) fn rows(arena: &Arena) -> Result<Vec<Row>> {
    [&["--help"][..], &["run", "--dry-run"]].into_iter().map(|args| row(arena, args)).collect()
}

fn row(arena: &Arena, args: &[&str]) -> Result<Row> {
    let cpu = |program: &Path| -> Result<Duration> {
        let place = arena.place()?;
        let (usage, _) =
            measure(place.command(program)?.args(args)).map_err(|error| place.explain(&error))?;
        Ok(usage.cpu)
    };
    let [theirs, ours] = medians(ROUNDS, || Ok([cpu(&arena.python_coder)?, cpu(&arena.coder)?]))?;
    Ok(Row {
        figure: format!("CPU of `{}`", args.join(" ")),
        beside: format!("Python workhorse, {}", time(theirs)),
        ours: time(ours),
        ratio: ratio(ours.as_secs_f64(), theirs.as_secs_f64()),
        target: format!("{LEAST_SPEED_UP}x less"),
        holds: ours.mul_f64(LEAST_SPEED_UP) <= theirs,
    })
}
