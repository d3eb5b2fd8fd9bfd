//! Runs as `status` prints them.

use std::path::Path;

use jiff::Timestamp;

use crate::summary::{Status, Summary};
use crate::{paths, words};

/// How much of a question or a reason is printed. `--json` has the rest.
const QUOTED_LINES: usize = 8;

/// The table, and below it what each run needs. Paths are shown from `launch_dir`.
pub fn describe(runs: &[Summary], launch_dir: &Path) -> String {
    let notes = runs.iter().flat_map(|run| notes(run, launch_dir)).map(Some);
    words::joined([Some(table(runs))].into_iter().chain(notes), "\n\n")
}

/// A line for each run, and one more for each further flow that it has at work.
fn table(runs: &[Summary]) -> String {
    let mut rows = vec![["RUN", "STATUS", "MOVED", "SPENT", "WORK", "STAGE"].map(String::from)];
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

/// What a run needs of the operator.
fn notes(run: &Summary, launch_dir: &Path) -> Vec<String> {
    let (name, program) =
        (one_line(&run.name), format!("workhorse-{}", run.workflow.as_deref().unwrap_or("")));
    let shown = |path: &str| paths::shown(Path::new(path), launch_dir);
    let dir = shown(&run.dir);
    let control = |verb| words::command_line([&program, "control", verb, "--run", &dir]);
    let reason = words::quoted(run.reason.as_deref().unwrap_or_default(), QUOTED_LINES);
    let advice = match run.status {
        Status::Dead => Some(format!("{name} lost its process.\nGo on with: {}", control("resume"))),
        Status::Stopped => Some(format!("{name} stopped:\n{reason}\nGo on with: {}", control("resume"))),
        Status::Failed => {
            Some(format!("{name} failed:\n{reason}\nTry that step again with: {}", control("resume")))
        }
        Status::Damaged => Some(format!("{name} cannot be read:\n{reason}")),
        Status::Queued => {
            run.reason.as_ref().map(|_| format!("{name} will be tried again, after:\n{reason}"))
        }
        Status::Live => run.worker.as_ref().map(|worker| format!("{name} is on the worker {worker}.")),
        Status::Waiting | Status::Done => None,
    };
    let questions = run.questions.iter().map(|question| {
        let gate = shown(&question.path);
        let how = match (run.pid.is_some() || run.submitted, run.questions.len()) {
            (false, _) => "Answer in that file, and set its first line to `STATUS: ANSWERED`.".into(),
            (true, 1) => format!("Answer with: {} --text '…'", control("answer")),
            (true, _) => {
                format!(
                    "Answer with: {} --gate {} --text '…'",
                    control("answer"),
                    words::command_line([&gate])
                )
            }
        };
        let aside = if run.submitted { "An edit of that file does not reach a submitted run.\n" } else { "" };
        format!("{name} asks, in {gate}:\n{}\n{aside}{how}", words::quoted(&question.text, QUOTED_LINES))
    });
    let replies =
        run.stages.iter().filter_map(|stage| stage.reply_file.as_ref()).map(|file| {
            format!("{name} waits for your reply in {}, to the prompt.md beside it.", shown(file))
        });
    questions.chain(replies).chain(advice).map(|note| note.replace('\n', "\n  ")).collect()
}

fn one_line(text: &str) -> String {
    words::plain(text).replace(['\n', '\t'], " ")
}
