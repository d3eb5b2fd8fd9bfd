//! Runs as `status` prints them.

use std::path::Path;

use jiff::Timestamp;

use crate::summary::{Status, Summary, Work};
use crate::{FileDiff, paths, words};

/// How much of a question or a reason is printed. `--json` has the rest.
const QUOTED_LINES: usize = 8;

/// How many pieces of one run's work are named.
const MOST_WORK: usize = 10;
/// How many runs have their work named. The table counts that of the others.
const MOST_RUNS_WITH_WORK: usize = 5;

/// The table, then what each run needs, then what is ready. Paths are shown from `launch_dir`.
pub fn describe(runs: &[Summary], launch_dir: &Path) -> String {
    let needs =
        runs.iter().flat_map(|run| questions(run, launch_dir).into_iter().chain(advice(run, launch_dir)));
    let with_work: Vec<_> =
        runs.iter().filter(|run| !run.work.is_empty()).take(MOST_RUNS_WITH_WORK).collect();
    let ready = with_work.iter().filter_map(|run| ready(run, &with_work));
    let notes = needs.chain(ready).map(|note| Some(note.replace('\n', "\n  ")));
    words::joined([Some(table(runs))].into_iter().chain(notes), "\n\n")
}

/// What is ready of a run that its process is leaving, and what waits.
pub fn outcome(run: &Summary, launch_dir: &Path) -> Vec<String> {
    ready(run, &[]).into_iter().chain(questions(run, launch_dir)).collect()
}

/// A line for each run, and one more for each further flow that it has at work.
fn table(runs: &[Summary]) -> String {
    let mut rows = vec![["RUN", "STATUS", "MOVED", "SPENT", "WORK", "NOW"].map(String::from)];
    for run in runs {
        let mut head = [
            run.name.clone(),
            <&str>::from(run.status).into(),
            run.moved_at
                .map(|at| format!("{} ago", words::between(at, Timestamp::now())))
                .unwrap_or_default(),
            run.spent(),
        ];
        for [work, doing] in run.places() {
            let [name, status, moved, spent] = std::mem::take(&mut head);
            rows.push([name, status, moved, spent, work, doing].map(|cell| one_line(&cell)));
        }
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; 6] = std::array::from_fn(width);
    let line = |row: &[String; 6]| {
        let padded =
            |(cell, width): (&String, usize)| cell.clone() + &" ".repeat(width - cell.chars().count());
        row.iter().zip(widths).map(padded).collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A pull request is named by the first of the runs that have worked on it, and not again by a response.
fn ready(run: &Summary, listed: &[&Summary]) -> Option<String> {
    let earlier_work = || listed.iter().filter(|it| it.started_at < run.started_at).flat_map(|it| &it.work);
    let is_named = |pull: &String| earlier_work().any(|work| work.pull_requests.contains(pull));
    let is_news = |work: &&Work| {
        !work.ready || work.pull_requests.is_empty() || !work.pull_requests.iter().all(is_named)
    };
    let work: Vec<_> = run.work.iter().filter(is_news).collect();
    let line = |work: &Work| {
        let size = FileDiff::size(&FileDiff::all_in(&work.exhibit.diff)).map(|size| format!("({size})"));
        let place = match (&work.pull_requests[..], &work.branch) {
            ([], branch) => branch.as_ref().map(|branch| format!("on the branch {branch}")),
            (pulls, _) => Some(format!("in {}", pulls.join(" and "))),
        };
        let verdict = if work.ready { "ready" } else { "did not pass" };
        Some(one_line(&words::joined([Some(format!("{verdict}: {}", work.title)), size, place], " ")))
    };
    let earlier = work.len().saturating_sub(MOST_WORK);
    let lines = words::any_of(work[earlier..].iter().copied().map(line), "\n")?;
    let more = if earlier > 0 { format!("\nand {earlier} more") } else { String::new() };
    let name = one_line(&run.name);
    Some(format!("{name} has work for you:\n{lines}{more}\nRead it with: {} serve", program(run)))
}

fn questions(run: &Summary, launch_dir: &Path) -> Vec<String> {
    let (name, shown) = (one_line(&run.name), |path: &str| paths::shown(Path::new(path), launch_dir));
    let questions = run.questions.iter().map(|question| {
        let gate = shown(&question.path);
        let which = (run.questions.len() > 1).then(|| words::command_line(["--gate", &gate]));
        let answer = words::joined([Some(control(run, "answer", launch_dir)), which], " ");
        let aside = if run.submitted { "An edit of that file does not reach a submitted run.\n" } else { "" };
        let about =
            question.work_id.as_ref().map(|id| format!(" about {}", one_line(id))).unwrap_or_default();
        let text = words::quoted(&question.text, QUOTED_LINES);
        format!("{name} asks{about}, in {gate}:\n{text}\n{aside}Answer with: {answer} --text '…'")
    });
    let replies =
        run.stages.iter().filter_map(|stage| stage.reply_file.as_ref()).map(|file| {
            format!("{name} waits for your reply in {}, to the prompt.md beside it.", shown(file))
        });
    questions.chain(replies).collect()
}

/// Why a run does not go on, and what makes it.
fn advice(run: &Summary, launch_dir: &Path) -> Option<String> {
    let (name, resume) = (one_line(&run.name), control(run, "resume", launch_dir));
    let reason = words::quoted(run.reason.as_deref().unwrap_or_default(), QUOTED_LINES);
    match run.status {
        Status::Dead => Some(format!("{name} lost its process.\nGo on with: {resume}")),
        Status::Stopped => Some(format!("{name} stopped:\n{reason}\nGo on with: {resume}")),
        Status::Failed => Some(format!("{name} failed:\n{reason}\nTry that step again with: {resume}")),
        Status::Damaged => Some(format!("{name} cannot be read:\n{reason}")),
        Status::Queued => {
            run.reason.as_ref().map(|_| format!("{name} will be tried again, after:\n{reason}"))
        }
        Status::Live => run.worker.as_ref().map(|worker| format!("{name} is on the worker {worker}.")),
        Status::Waiting | Status::Done => None,
    }
}

fn program(run: &Summary) -> String {
    format!("workhorse-{}", run.workflow.as_deref().unwrap_or(""))
}

fn control(run: &Summary, verb: &str, launch_dir: &Path) -> String {
    words::command_line([
        &program(run),
        "control",
        verb,
        "--run",
        &paths::shown(Path::new(&run.dir), launch_dir),
    ])
}

fn one_line(text: &str) -> String {
    words::plain(text).replace(['\n', '\t'], " ")
}
