//! The commands that users call, at the usual size and at ten times that, each beside a floor.

mod coder;
mod others;
mod trial;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::trial::{Cost, Trial};
use super::Programs;

/// Ten times the input may cost this many times the CPU or the memory.
const MOST_GROWTH: f64 = 12.0;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Measures only the inputs whose name holds this text.
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
    /// Also measures a task and a story among the files of this git repository.
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
}

/// Makes an input of some size, and measures commands on it.
type Scene = fn(&mut Trial, u16) -> Result<()>;

/// Each input's name and usual size.
const SCENES: [(&str, u16, Scene); 8] = [
    ("tracked files", 1_000, coder::tracked_files),
    ("untracked files", 500, coder::untracked_files),
    ("pages", 500, coder::pages),
    ("changed tests", 200, coder::changed_tests),
    ("stories", 2, coder::stories),
    ("stored runs", 20, coder::stored_runs),
    ("units", 10, others::survey),
    ("items", 10, others::book_items),
];

#[expect(clippy::print_stdout, reason = "the table is the task's result")]
pub(super) fn run(programs: &Programs, args: &Args) -> Result<()> {
    let built = programs.of(&["coder", "author", "okf-builder", "research"])?;
    let measure = |scene: &dyn Fn(&mut Trial) -> Result<()>| -> Result<Vec<Cost>> {
        let mut trial = Trial::new(&built);
        scene(&mut trial)?;
        Ok(trial.costs)
    };
    println!("| Command | Input | CPU | Floor | Of the floor | Idle | Git calls | Memory | CPU growth |");
    println!("|---|---|---|---|---|---|---|---|---|");
    let mut steep = Vec::new();
    for (input, usual, scene) in SCENES.into_iter().filter(|(input, ..)| input.contains(&args.only)) {
        let (small, large) = (measure(&|it| scene(it, usual))?, measure(&|it| scene(it, usual * 10))?);
        for (small, large) in small.iter().zip(&large) {
            let growth = large.usage.cpu.div_duration_f64(small.usage.cpu);
            println!("| {} | {usual} {input} | {small} | |", small.command);
            println!("| | {} | {large} | {growth:.1}x |", usual * 10);
            if growth.max(large.usage.mebibytes / small.usage.mebibytes) > MOST_GROWTH {
                steep.push(format!("{} with {input}", small.command));
            }
        }
    }
    let once = |input: &str, scene: &dyn Fn(&mut Trial) -> Result<()>| -> Result<()> {
        let costs = if input.contains(&args.only) { measure(scene)? } else { Vec::new() };
        for cost in costs {
            println!("| {} | {input} | {cost} | |", cost.command);
        }
        Ok(())
    };
    once("the demo", &|trial| coder::tracked_files(trial, 0).and_then(|()| others::research(trial)))?;
    once("one comment", &coder::respond)?;
    once("100000 files, warm", &|trial| coder::warm_story(trial, 100_000))?;
    if let Some(repo) = &args.repo {
        let repo = fs_err::canonicalize(repo)?;
        once("the given repository", &|trial| coder::given_files(trial, &repo))?;
    }
    ensure!(steep.is_empty(), "these grow by more than {MOST_GROWTH}x: {}", steep.join("; "));
    Ok(())
}
