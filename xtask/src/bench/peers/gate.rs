//! Each `workhorse-coder` on the same story, which its agent cannot plan: the wait, and the answer.

use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::arena::Place;
use super::{Arena, Row, ratio, time};

const LEAST_SAVING: f64 = 10.0;
/// A tenth of what release 0.1.0 took.
const MOST_DELAY: Duration = Duration::from_millis(44);

const PARAMS: &str = r#"{"mode": "story", "story": "count-words", "operator_mode": "human"}"#;
/// Long enough for a run to have looked at its gate, and so short that the answer has just missed that look.
const SETTLE: Duration = Duration::from_millis(50);
const PATIENCE: Duration = Duration::from_mins(2);

pub(super) fn rows(arena: &Arena) -> Result<Vec<Row>> {
    let parked = |program: &Path| {
        let place = arena.place()?;
        Parked::measure(&place, program).map_err(|error| place.explain(&error))
    };
    let (theirs, ours) = (parked(&arena.python_coder)?, parked(&arena.coder)?);
    Ok(vec![
        Row {
            figure: "Private memory at a question".into(),
            beside: format!("Python workhorse, {:.1} MiB", theirs.mebibytes),
            ours: format!("{:.1} MiB", ours.mebibytes),
            ratio: ratio(ours.mebibytes, theirs.mebibytes),
            target: format!("{LEAST_SAVING}x less"),
            holds: ours.mebibytes * LEAST_SAVING <= theirs.mebibytes,
        },
        Row {
            figure: "From an answer to the next turn".into(),
            beside: format!("Python workhorse, {}", time(theirs.delay)),
            ours: time(ours.delay),
            ratio: ratio(ours.delay.as_secs_f64(), theirs.delay.as_secs_f64()),
            target: time(MOST_DELAY),
            holds: ours.delay <= MOST_DELAY,
        },
    ])
}

struct Parked {
    /// Private memory.
    mebibytes: f64,
    /// From saving the answer to the agent's start.
    delay: Duration,
}

impl Parked {
    fn measure(place: &Place, program: &Path) -> Result<Self> {
        let mut command = place.command(program)?;
        let mut run = Running(command.args(["run", "--params", PARAMS]).stdout(Stdio::null()).spawn()?);
        let gate = run.until("wait for an answer", || gate_in(&place.repo.join(".agents/runs")))?;
        std::thread::sleep(SETTLE);
        let mebibytes = private_mebibytes(run.0.id())?;

        let turns = place.turns();
        let asked = fs_err::read_to_string(&gate)?.replacen("AWAITING_OPERATOR", "ANSWERED", 1);
        fs_err::write(&gate, asked + "\n\nAnything between blanks.\n")?;
        let saved = Instant::now();
        run.until("take the answer", || (place.turns() > turns).then_some(()))?;
        let delay = saved.elapsed();
        // By then no agent is left to outlive the run.
        std::thread::sleep(SETTLE);
        Ok(Self { mebibytes, delay })
    }
}

/// The resident memory that no file backs, and that the kernel can thus neither share among runs nor drop.
fn private_mebibytes(pid: u32) -> Result<f64> {
    let status = fs_err::read_to_string(format!("/proc/{pid}/status"))?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB"));
    Ok(kibibytes.context("the kernel does not report `RssAnon`")?.trim().parse::<f64>()? / 1024.0)
}

/// The gate that a checkpoint under `runs` waits at, however deep.
fn gate_in(runs: &Path) -> Option<PathBuf> {
    let files = walkdir::WalkDir::new(runs).into_iter().flatten();
    files.filter(|file| file.file_name() == "checkpoint.json").find_map(|file| {
        let checkpoint: Value = serde_json::from_slice(&fs_err::read(file.path()).ok()?).ok()?;
        checkpoint["waiting_on"].as_str().map(PathBuf::from)
    })
}

/// A run that ends when this is dropped.
struct Running(Child);

impl Running {
    fn until<T>(&mut self, what: &str, look: impl Fn() -> Option<T>) -> Result<T> {
        let began = Instant::now();
        while self.0.try_wait()?.is_none() && began.elapsed() < PATIENCE {
            if let Some(found) = look() {
                return Ok(found);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        bail!("the run did not {what}")
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
