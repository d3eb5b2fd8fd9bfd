//! What a loop adds to each turn of one stand-in agent: ours, and that of the `ralph-cli` crate.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::{Arena, Row, medians, ratio, time};
use crate::bench::usage::measure;

const TURNS: u32 = 50;
const ROUNDS: usize = 3;
const LEAST_SPEED_UP: f64 = 2.0;

/// Each is shell text that takes `$2` turns with the program `$1`.
const BARE: &str = r#"n=0; while [ $((n += 1)) -le "$2" ]; do echo Report | "$1"; done"#;
const OURS: &str = r#""$1" run --param=steps="$2" --param=asks=true"#;
/// It exits with 2 when it has taken them all.
const RALPH: &str =
    r#""$1" run --autonomous --quiet --backend claude --prompt Report --max-iterations "$2" || [ $? = 2 ]"#;

pub(super) fn rows(arena: &Arena) -> Result<Vec<Row>> {
    let round = || {
        let [bare, bare_cpu] = take_turns(arena, BARE, "claude".as_ref())?;
        let [ours, our_cpu] = take_turns(arena, OURS, &arena.counter)?;
        let [theirs, their_cpu] = take_turns(arena, RALPH, &arena.ralph)?;
        let own = [(ours, bare), (theirs, bare), (our_cpu, bare_cpu), (their_cpu, bare_cpu)];
        Ok(own.map(|(all, agents)| all.saturating_sub(agents) / TURNS))
    };
    let [ours, theirs, our_cpu, their_cpu] = medians(ROUNDS, round)?;
    Ok(vec![Row {
        figure: "Own time for each turn".into(),
        beside: format!("ralph, {} ({} of CPU)", time(theirs), time(their_cpu)),
        ours: format!("{} ({} of CPU)", time(ours), time(our_cpu)),
        ratio: ratio(ours.as_secs_f64(), theirs.as_secs_f64()),
        target: format!("{LEAST_SPEED_UP}x less"),
        holds: ours.mul_f64(LEAST_SPEED_UP) <= theirs,
    }])
}

/// The wall time and the CPU time.
fn take_turns(arena: &Arena, shell: &str, program: &Path) -> Result<[Duration; 2]> {
    let place = arena.place()?;
    let mut command = place.command("sh".as_ref())?;
    command.args(["-c", shell, "sh"]).arg(program).arg(TURNS.to_string());
    let began = Instant::now();
    let (usage, _) = measure(&mut command).map_err(|error| place.explain(&error))?;
    let wall = began.elapsed();
    ensure!(
        place.turns() == u64::from(TURNS),
        "{} took {} turns, not {TURNS}",
        program.display(),
        place.turns()
    );
    Ok([wall, usage.cpu])
}
