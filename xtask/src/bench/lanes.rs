//! One epic of independent stories, built in one lane and in several.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::epic::Epic;
use super::usage::measure;
use crate::shell::Run;

const STORIES: u16 = 8;
const LANES: u16 = 4;
const MOST_RATIO: f64 = 0.35;

#[expect(clippy::print_stdout, reason = "the table is the task's result")]
pub(super) fn run(programs: &super::Programs) -> Result<()> {
    let program = programs.of(&["coder"])?.join("workhorse-coder");
    let (one, many) = (build(&program, 1)?, build(&program, LANES)?);

    println!("| Lanes | Wall time | CPU time | Of one lane's wall time |");
    println!("|---|---|---|---|");
    for (lanes, Built { wall, cpu, .. }) in [(1, &one), (LANES, &many)] {
        println!("| {lanes} | {wall:.1} s | {cpu:.1} s | {:.2} |", wall / one.wall);
    }
    ensure!(one.files == many.files, "the runs end in different code:\n{:#?}\n{:#?}", one.files, many.files);
    println!("\nBoth runs end in the same {} files, apart from QA's records.", one.files.len());
    ensure!(
        many.wall / one.wall <= MOST_RATIO,
        "{LANES} lanes may take at most {MOST_RATIO} of one lane's time"
    );
    Ok(())
}

struct Built {
    wall: f64,
    cpu: f64,
    /// The epic's last commit, as `git ls-tree` lists it.
    files: Vec<String>,
}

fn build(program: &Path, lanes: u16) -> Result<Built> {
    let epic = Epic::plan(STORIES, STORIES)?;
    let script = epic.scratch().join("script.json");
    fs_err::write(&script, slow_script()?.to_string())?;

    let began = Instant::now();
    let (usage, _) = measure(epic.scripted(program, &script)?.args(["--param", &format!("lanes={lanes}")]))?;
    let wall = began.elapsed().as_secs_f64();

    let listing = epic.git().args(["ls-tree", "-r", "HEAD"]).read()?;
    // These hold times, commit ids and the folder of the run.
    let files: Vec<_> =
        listing.lines().filter(|line| !line.contains("\tdocs/specs/")).map(Into::into).collect();
    let built = listing.matches("\tnotes/").count();
    ensure!(built == usize::from(STORIES), "with lanes={lanes} only {built} stories were built");
    Ok(Built { wall, cpu: usage.cpu.as_secs_f64(), files })
}

/// The sample's script, with a second's sleep in each turn.
fn slow_script() -> Result<Value> {
    let mut script: Value = workhorse_files::yaml::from_str(&fs_err::read_to_string(Epic::script())?)?;
    let prompts = script.as_object_mut().context("the script is no mapping")?.values_mut();
    for step in prompts.filter_map(Value::as_array_mut).flatten() {
        step["run"] = format!("sleep 1\n{}", step["run"].as_str().unwrap_or_default()).into();
    }
    Ok(script)
}
