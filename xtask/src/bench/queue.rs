//! One run of `workhorse-coder` over a long epic: its last stories against its first, and its memory.

use anyhow::{Result, ensure};

use super::usage::measure;
use crate::demo;
use crate::shell::{self, Run};

const MOST_GROWTH: f64 = 2.0;
const MOST_MEBIBYTES: f64 = 60.0;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many stories the epic has.
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u16).range(20..))]
    stories: u16,
}

#[expect(clippy::print_stdout, reason = "the table is the task's result")]
pub(super) fn run(args: &Args) -> Result<()> {
    let (program, example) = (demo::build("workhorse-coder")?, shell::root().join("examples/coder-queue"));
    let scratch = tempfile::tempdir()?;
    let repo = scratch.path().join("notes");
    demo::make_repo(&example.join("repo"), &repo)?;
    let here = |program: &str| {
        let mut command = shell::command(program);
        command.current_dir(&repo);
        command
    };
    let stories = (1..=args.stories).map(|number| format!("story-{number}"));
    here("sh").args(["plan.sh", "0001-long"]).args(stories).run()?;
    here("git").args(["add", "--all"]).run()?;
    here("git").args(["commit", "--quiet", "--message=Plan"]).run()?;

    // With no settings of the developer's, the run cannot be pointed at a real repository.
    let mut run = shell::command(program);
    run.current_dir(&repo).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    run.env("HOME", scratch.path()).stderr(std::fs::File::create(scratch.path().join("log"))?);
    let (usage, _) =
        measure(run.args(["run", "--cli", "script", "--script"]).arg(example.join("script.yml")))?;

    let stamps = here("git").args(["log", "--reverse", "--format=%ct", "--grep=QA passed"]).read()?;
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
