//! Inputs for `workhorse-coder`, each grown from a demo's repository.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};
use serde_json::Value;

use super::trial::{Call, Trial};
use crate::bench::book_sample;
use crate::bench::epic::Epic;
use crate::bench::usage::{measure, measure_page};
use crate::shell::{self, Run};

/// One look at the tree, one clean checkout, the tests before and after, and a commit.
const CHANGE: &str = "git status --porcelain; git clone --quiet --shared . ../floor; sh test.sh; sh test.sh
    git commit --quiet --allow-empty --message=Floor";
const LOOK: &str = "git status --porcelain";
const CHECK: &str = "git status --porcelain; sh test.sh";
const RUNS: &str = ".agents/runs";

pub(super) fn tracked_files(trial: &mut Trial, size: u16) -> Result<()> {
    among(trial, &|sample| write_modules(&sample.repo().join("lib"), size))
}

/// The story is built once before, so that its clean checkout is there. The results of its checks are not kept.
pub(super) fn warm_story(trial: &mut Trial, files: u32) -> Result<()> {
    let sample = Epic::of_example("examples/coder")?;
    write_modules(&sample.repo().join("lib"), files)?;
    sample.commit_all()?;
    story(&mut Trial::new(trial.programs()), &sample, &script("coder"), LOOK)?;
    let undo = format!(
        "git switch --quiet main; git worktree prune; git branch --quiet -D count-words
        rm -r {RUNS} ../.cache/workhorse/checkouts/*/results; git status --porcelain"
    );
    sample.isolated("sh")?.args(["-ec", &undo]).run()?;
    story(trial, &sample, &script("coder"), LOOK)
}

/// One comment asks for a change. The stand-in for the code host is another process, and is not counted.
pub(super) fn respond(trial: &mut Trial) -> Result<()> {
    let mut host = shell::cargo();
    host.args(["run", "--quiet", "--package=workhorse-tests", "--bin=commented-pull"]);
    let mut host = host.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let said = BufReader::new(host.stdout.take().context("no stdout")?).lines().next();
    let scene: Value = serde_json::from_str(&said.context("the stand-in for GitHub did not start")??)?;
    let [repo, token, script] =
        ["repo", "token", "script"].map(|key| scene[key].as_str().unwrap_or_default());

    let sample = Epic::copy_of(repo.as_ref())?;
    let command = &mut sample.isolated(trial.program("coder"))?;
    command.env("GH_TOKEN", token).args(["respond", "--cli", "script", "--script", script]);
    let floor = &format!("git worktree add --quiet --detach ../task; {CHANGE}");
    let measured = trial.measure(&sample, Call { name: "`respond`", command, prints: "Fixed", floor });
    // It ends when its stdin closes, which this does first.
    host.wait()?;
    measured
}

/// They go where no service is looked for, so that nothing of theirs is installed or run.
pub(super) fn given_files(trial: &mut Trial, repo: &Path) -> Result<()> {
    let unpack = r#"git -C "$1" archive --prefix=third_party/ HEAD | tar -x; git add --force third_party"#;
    among(trial, &|sample| sample.isolated("sh")?.args(["-ec", unpack, "sh"]).arg(repo).run())
}

fn among(trial: &mut Trial, add_files: &dyn Fn(&Epic) -> Result<()>) -> Result<()> {
    let sample_of = |example| -> Result<Epic> {
        let sample = Epic::of_example(example)?;
        add_files(&sample)?;
        sample.commit_all().map(|()| sample)
    };
    let (sample, coder) = (sample_of("examples/task")?, trial.program("coder"));
    let command = &mut sample.scripted(&coder, &script("task"))?;
    command.args(["task", "--params-file"]).arg(shell::root().join("examples/task/params.json"));
    let floor = &format!("git worktree add --quiet --detach ../task; {CHANGE}");
    trial.measure(&sample, Call { name: "`task`", command, prints: "Proved", floor })?;
    let command = &mut sample.isolated(&coder)?;
    trial.measure(
        &sample,
        Call { name: "`init`", command: command.arg("init"), prints: "make", floor: CHECK },
    )?;

    let sample = sample_of("examples/coder")?;
    let command = &mut sample.isolated(&coder)?;
    command.args(["doctor", "--cli", "manual"]);
    trial.measure(&sample, Call { name: "`doctor`", command, prints: "git", floor: LOOK })?;
    story(trial, &sample, &script("coder"), CHANGE)
}

pub(super) fn untracked_files(trial: &mut Trial, size: u16) -> Result<()> {
    let sample = Epic::of_example("examples/coder")?;
    write_modules(&sample.repo().join("drafts"), size)?;
    let floor = format!("find drafts -type f | git hash-object -w --stdin-paths; {CHANGE}");
    story(trial, &sample, &script("coder"), &floor)
}

/// The book has as many stories as pages.
pub(super) fn pages(trial: &mut Trial, size: u16) -> Result<()> {
    let sample = Epic::of_example("examples/coder")?;
    book_sample::write(&sample.repo(), size.into())?;
    sample.commit_all()?;
    let coder = trial.program("coder");
    let (command, floor) = (&mut sample.isolated(&coder)?, "find docs src -type f -exec cat {} + >/dev/null");
    command.args(["ostler", "doctor", "--json"]);
    trial.measure(&sample, Call { name: "`ostler doctor`", command, prints: "\"errors\": 0", floor })?;
    story(trial, &sample, &script("coder"), &format!("'{}' ostler doctor; {CHANGE}", coder.display()))
}

/// The story changes what each test of one file expects, and the guard has to match them all.
pub(super) fn changed_tests(trial: &mut Trial, size: u16) -> Result<()> {
    let sample = Epic::of_example("examples/coder")?;
    // With no manifest beside it, nothing is installed for it.
    let test = |n| format!("test('total {n}', () => {{\n  expect(total({n})).toBe(1{n});\n}});\n");
    shell::write(&sample.repo().join("totals.test.js"), &(0..size).map(test).collect::<String>())?;
    sample.commit_all()?;
    let step = "implement-plan:\n  - run: |\n";
    let edit = "      git show HEAD:totals.test.js | sed 's/toBe(1/toBe(2/' > totals.test.js\n";
    let changing = sample.scratch().join("script.yml");
    fs_err::write(&changing, fs_err::read_to_string(script("coder"))?.replace(step, &[step, edit].concat()))?;
    story(trial, &sample, &changing, CHANGE)
}

/// In epics of two, since a story proves the earlier ones of its epic again.
pub(super) fn stories(trial: &mut Trial, size: u16) -> Result<()> {
    let (sample, coder) = (Epic::plan(size, 2)?, trial.program("coder"));
    let command = &mut sample.scripted(&coder, &Epic::script())?;
    let floor =
        &format!("for _ in notes/*; do {LOOK}; git commit --quiet --allow-empty --message=Floor; done");
    trial.measure(&sample, Call { name: "A queue", command, prints: &format!("passed: {size}."), floor })?;
    let (command, prints) = (&mut sample.isolated(&coder)?, &format!("{size} passed."));
    let floor = &format!("for note in notes/*; do cat $note; {LOOK}; done");
    trial.measure(&sample, Call { name: "`verify`", command: command.arg("verify"), prints, floor })
}

/// The runs are copies of one task's.
pub(super) fn stored_runs(trial: &mut Trial, size: u16) -> Result<()> {
    let (sample, coder) = (Epic::of_example("examples/task")?, trial.program("coder"));
    let mut task = sample.scripted(&coder, &script("task"))?;
    measure(task.args(["task", "--params-file"]).arg(shell::root().join("examples/task/params.json")))?;
    let runs = sample.repo().join(RUNS);
    let first =
        fs_err::read_dir(&runs)?.flatten().map(|entry| entry.path()).find(|it| it.join("journal").exists());
    let first = first.context("the task left no run")?;
    for n in 1..size {
        shell::command("cp").arg("-R").arg(&first).arg(runs.join(format!("coder-copy-{n}"))).run()?;
    }
    shell::command("cp").arg("-R").arg(&runs).arg(sample.scratch().join("spare")).run()?;
    let read = &format!("cat {RUNS}/*/journal/* >/dev/null");
    let command = &mut sample.isolated(&coder)?;
    let page = Call { name: "`serve`", command: command.arg("serve"), prints: "coder-copy-1", floor: read };
    trial.measure_by(measure_page, &sample, page)?;
    for (name, args, prints, floor) in [
        ("`status`", &["status"][..], "coder", &**read),
        ("`report`", &["report", "coder-copy-1"], ".html", &format!("cat {RUNS}/coder-copy-1/journal/*")),
        ("`prune`", &["prune", "--older-than=0", "--yes"], "coder", "rm -r ../spare"),
    ] {
        let command = &mut sample.isolated(&coder)?;
        trial.measure(&sample, Call { name, command: command.args(args), prints, floor })?;
    }
    Ok(())
}

fn story(trial: &mut Trial, sample: &Epic, script: &Path, floor: &str) -> Result<()> {
    let command = &mut sample.scripted(&trial.program("coder"), script)?;
    command.args(["--param=mode=story", "--param=story=count-words"]);
    trial.measure(sample, Call { name: "A story", command, prints: "passed", floor })
}

fn script(example: &str) -> PathBuf {
    shell::root().join("examples").join(example).join("script.yml")
}

/// Small source files, a hundred to a folder.
pub(super) fn write_modules(folder: &Path, count: impl Into<u32>) -> Result<()> {
    (0..count.into()).try_for_each(|n| {
        let file = folder.join(format!("part_{}/module_{n}.py", n / 100));
        shell::write(&file, &format!("def value_{n}():\n    return {n}\n"))
    })
}
