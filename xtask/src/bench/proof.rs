//! What it costs to prove one story's commit, once the clean checkout is warm.
//!
//! The sample's checks and scenarios are made slow, and each notes that it ran. So does a commit hook. The proof lies
//! between the story's last two commits: that of the work, and that of its status.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::epic::Epic;
use super::usage::measure;
use crate::shell::{self, Run};

const EXAMPLE: &str = "examples/coder";
const CRITERIA: u8 = 2;
/// Each check and each scenario takes this many seconds more.
const PAUSE: u8 = 1;
const MOST_OVERHEAD: f64 = 1.0;

#[expect(clippy::print_stdout, reason = "the table is the task's result")]
pub(super) fn run(programs: &super::Programs) -> Result<()> {
    let program = programs.of(&["coder"])?.join("workhorse-coder");
    let sample = Epic::of_example(EXAMPLE)?;
    // A folder of its own, which the sandbox lets every command write.
    let notes = tempfile::tempdir()?;
    let script = slow_down(&sample, notes.path())?;
    measure(sample.scripted(&program, &script)?.args([
        "--param",
        "mode=story",
        "--param",
        "story=count-words",
    ]))?;

    let runs = fs_err::read_to_string(notes.path().join("runs"))?;
    let proof = runs.rsplit("commit\n").nth(1).context("the story made no commit")?;
    let written = |name| fs_err::metadata(notes.path().join(name))?.modified();
    let wall = written("last")?.duration_since(written("before")?)?.as_secs_f64();

    println!("| Runs of | In the commit's proof | At most | In the whole story |");
    println!("|---|---|---|---|");
    let mut allowed = 0;
    for (name, most) in [("lint", 1), ("test", 1), ("scenario", CRITERIA)] {
        let [ran, all] = [proof, &runs].map(|runs| runs.lines().filter(|line| *line == name).count());
        println!("| {name} | {ran} | {most} | {all} |");
        ensure!((1..=usize::from(most)).contains(&ran), "the proof must run `{name}`, at most {most} times");
        allowed += most * PAUSE;
    }
    let overhead = wall - f64::from(allowed);
    println!("\nThe proof took {wall:.2} s, which is {overhead:.2} s more than one run of each.");
    ensure!(overhead <= MOST_OVERHEAD, "that may be at most {MOST_OVERHEAD} s");
    Ok(())
}

/// Commits the slow checks, installs the hook, and gives the script with the slow scenarios.
fn slow_down(sample: &Epic, notes: &Path) -> Result<PathBuf> {
    let (scratch, repo) = (notes.display(), sample.repo());
    let slow = |key: &str, name| format!("{key}: echo {name} >> '{scratch}/runs'; sleep {PAUSE}; ");
    let settings = fs_err::read_to_string(repo.join("agents.yml"))?;
    let settings = settings.replace("lint: ", &slow("lint", "lint")).replace("test: ", &slow("test", "test"));
    fs_err::write(repo.join("agents.yml"), settings)?;
    sample.git().args(["commit", "--quiet", "--all", "--message=Slow the checks"]).run()?;

    let hook = repo.join(".git/hooks/post-commit");
    let notes = format!(
        "#!/bin/sh\ncd '{scratch}'\necho commit >> runs\n[ ! -e last ] || mv last before\n: > last\n"
    );
    fs_err::write(&hook, notes)?;
    fs_err::set_permissions(&hook, std::fs::Permissions::from_mode(0o755))?;

    let (script, usual) =
        (sample.scratch().join("script.yml"), shell::root().join(EXAMPLE).join("script.yml"));
    fs_err::write(&script, fs_err::read_to_string(usual)?.replace("cmd: ", &slow("cmd", "scenario")))?;
    Ok(script)
}
