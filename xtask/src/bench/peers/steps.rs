//! The wall time of a durable step, and of a resume after many. The counters are in `bench/`.

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::arena::Place;
use super::{Arena, Row, medians, ratio, time};
use crate::bench::usage::measure;
use crate::shell;

const STEPS: u32 = 1_000;
const STEP_ROUNDS: usize = 5;
const MOST_FLOORS: f64 = 1.5;

const MANY_STEPS: u32 = 100_000;
const RESUME_ROUNDS: usize = 21;
const MOST_GROWTH: f64 = 2.0;

pub(super) fn step_rows(arena: &Arena) -> Result<Vec<Row>> {
    let round = || {
        Ok([
            bare_appends(&arena.place()?)?,
            our_count(arena)?,
            peers_count(&arena.place()?, &arena.langgraph, "langgraph_counter.py")?,
            peers_count(&arena.place()?, &arena.dbos, "dbos_counter.py")?,
        ])
    };
    let [floor, ours, langgraph, dbos] = medians(STEP_ROUNDS, round)?.map(|all| all / STEPS);
    let row = |name: &str, theirs: Duration, target: &str, holds: bool| Row {
        figure: "A durable step".into(),
        beside: format!("{name}, {}", time(theirs)),
        ours: time(ours),
        ratio: ratio(ours.as_secs_f64(), theirs.as_secs_f64()),
        target: target.into(),
        holds,
    };
    let near_floor = ours <= floor.mul_f64(MOST_FLOORS);
    Ok(vec![
        row("One append and sync", floor, &format!("within {MOST_FLOORS}x"), near_floor),
        row("LangGraph", langgraph, "less", ours < langgraph),
        row("DBOS", dbos, "less", ours < dbos),
    ])
}

pub(super) fn resume_rows(arena: &Arena) -> Result<Vec<Row>> {
    let (short, long) = (arena.place()?, arena.place()?);
    let until_it_vanishes = |place: &Place, steps: u32, extra: &[&str]| {
        let steps = format!("--param=steps={steps}");
        count(place, &arena.counter, &[&["run", &steps, "--param=vanish=true"], extra].concat())
            .map(|(time, _)| time)
    };
    until_it_vanishes(&short, STEPS, &[])?;
    until_it_vanishes(&long, MANY_STEPS, &[])?;
    // With this flag, a run that would start over is an error.
    let resume = |place: &Place, steps: u32| until_it_vanishes(place, steps, &["--resume-latest"]);
    let [few, many] = medians(RESUME_ROUNDS, || Ok([resume(&short, STEPS)?, resume(&long, MANY_STEPS)?]))?;
    Ok(vec![Row {
        figure: "Resuming after 100,000 steps".into(),
        beside: format!("Ours after 1,000, {}", time(few)),
        ours: time(many),
        ratio: ratio(many.as_secs_f64(), few.as_secs_f64()),
        target: format!("within {MOST_GROWTH}x"),
        holds: many <= few.mul_f64(MOST_GROWTH),
    }])
}

/// What the disk alone takes for as many lines, each about as long as a step's records.
fn bare_appends(place: &Place) -> Result<Duration> {
    let mut file = fs_err::OpenOptions::new().create(true).append(true).open(place.repo.join("floor"))?;
    let began = Instant::now();
    for _ in 0..STEPS {
        file.write_all(&[b'\n'; 256])?;
        file.sync_data()?;
    }
    Ok(began.elapsed())
}

/// The time of the whole process, with its start-up and its views.
fn our_count(arena: &Arena) -> Result<Duration> {
    let steps = format!("--param=steps={STEPS}");
    let (time, taken) = count(&arena.place()?, &arena.counter, &["run", &steps, "--json"])?;
    ensure!(taken.trim().parse() == Ok(STEPS), "the counter took `{taken}` steps, not {STEPS}");
    Ok(time)
}

/// The time of the steps alone, as the peer's program gives it.
fn peers_count(place: &Place, python: &Path, script: &str) -> Result<Duration> {
    let script = shell::root().join("bench").join(script);
    let (_, seconds) = count(place, python, &[&script.to_string_lossy(), &STEPS.to_string()])?;
    let seconds = seconds.trim().parse().with_context(|| format!("{} gave no time", script.display()))?;
    Ok(Duration::try_from_secs_f64(seconds)?)
}

/// Runs a counter, and gives its wall time and its stdout.
fn count(place: &Place, program: &Path, args: &[&str]) -> Result<(Duration, String)> {
    let mut command = place.command(program)?;
    let began = Instant::now();
    let (_, stdout) = measure(command.args(args)).map_err(|error| place.explain(&error))?;
    Ok((began.elapsed(), stdout))
}
