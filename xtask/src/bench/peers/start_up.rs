//! The CPU time of the two commands that do no work.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::{Arena, Row, medians, ratio, time};
use crate::bench::usage::measure;

const ROUNDS: usize = 9;

pub(super) fn rows(arena: &Arena) -> Result<Vec<Row>> {
    // Only in hello-world do the two dry runs visit the same states.
    let python_hello = arena.python_coder.with_file_name("workhorse-hello-world");
    Ok(vec![
        row(arena, "`--help`", [&arena.python_coder, &arena.coder], &["--help"], 50.0)?,
        row(
            arena,
            "hello-world's dry run",
            [&python_hello, &arena.hello_world],
            &["run", "--dry-run"],
            100.0,
        )?,
    ])
}

fn row(arena: &Arena, name: &str, programs: [&Path; 2], args: &[&str], least_speed_up: f64) -> Result<Row> {
    let cpu = |program: &Path| -> Result<Duration> {
        let place = arena.place()?;
        let (usage, _) =
            measure(place.command(program)?.args(args)).map_err(|error| place.explain(&error))?;
        Ok(usage.cpu)
    };
    let [theirs, ours] = medians(ROUNDS, || Ok([cpu(programs[0])?, cpu(programs[1])?]))?;
    Ok(Row {
        figure: format!("CPU of {name}"),
        beside: format!("Python workhorse, {}", time(theirs)),
        ours: time(ours),
        ratio: ratio(ours.as_secs_f64(), theirs.as_secs_f64()),
        target: format!("{least_speed_up}x less"),
        holds: ours.mul_f64(least_speed_up) <= theirs,
    })
}
