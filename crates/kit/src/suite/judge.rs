//! Decides which reports in a command's output count, and whether they account for its exit.

use std::path::Path;

use workhorse_process::{Exit, redact};

use super::call::Call;
use super::read::{self, Report};
use super::steps::{Kind, Plan, Step};
use super::tool::{self, Tool};
use super::{End, Outcome, SuiteRun, text};

const TOO_LONG: &str = "it printed too much to be read whole";

/// A report, and the tool in whose format it is.
type Found = (Tool, Report);

/// `second` is the [second look](tool::second_look), which gives the names but not the end.
pub(super) fn judge(plan: &Plan, first: &Call, second: Option<&Call>, dir: &Path) -> SuiteRun {
    let call = second.unwrap_or(first);
    let mut found = test_reports(plan, call, dir);
    if first.exit.success() && plan.passage.is_some() && plan.steps.len() == 1 && plan.uses(Tool::Cargo) {
        // Cargo's own exit is 0, so a failure is what a test's child process printed past the capture.
        for (_, report) in &mut found {
            report.tests.retain(|(_, outcome)| *outcome != Outcome::Failed);
        }
    }
    let has_failed_test = found.iter().any(|(_, report)| report.failures() > 0);
    if !first.exit.success() && !has_failed_test {
        let linter =
            plan.steps.iter().rev().find_map(|step| Some((step.tool().filter(|it| it.is_linter())?, step)));
        let is_reached =
            found.is_empty() || plan.steps.last().and_then(Step::tool).is_some_and(Tool::is_linter);
        let linter = linter.filter(|_| is_reached);
        found.extend(
            linter.map(|(tool, step)| (tool, read::lint::findings(&call.output, step, second.is_some()))),
        );
    }
    let is_empty = found.iter().all(|(_, report)| report.tests.is_empty());
    let end = match first.exit {
        Exit::Code(0) => End::Passed,
        Exit::TimedOut => End::TimedOut,
        Exit::Code(code) if is_empty && (matches!(code, 126 | 127) || is_missing(&first.output)) => {
            End::CannotStart
        }
        exit => End::Failed(exit.to_string()),
    };
    let unexplained = match &end {
        End::Passed if has_failed_test => found.iter().find_map(|(_, report)| report.trouble.clone()),
        End::Passed => None,
        End::Failed(_) if second.is_some_and(|second| !second.exit.success()) => {
            Some("it fails for more than its tests or lints".to_owned())
        }
        End::Failed(_) if matches!(first.exit, Exit::Code(..128)) => doubt(plan, call, &found),
        other => Some(format!("it {other}")),
    };
    let tested: Vec<_> =
        found.iter().filter(|(tool, _)| !tool.is_linter()).map(|(_, report)| report).collect();
    let retold = found.iter().rev().find_map(|(_, report)| report.retold.as_deref());
    let both = second.map(|second| format!("{}\n{}", second.output, first.output));
    let is_idle =
        re!(r"\Ag?make: (Nothing to be done for .*|.* is up to date\.)\n\z").is_match(&first.output);
    SuiteRun {
        end,
        millis: 0,
        output: text::excerpt(retold.or(both.as_deref()).unwrap_or(&first.output)),
        lists_passing: !call.is_cut && !tested.is_empty() && tested.iter().all(|report| report.lists_passing),
        ran: tested.iter().map(|report| report.ran).reduce(usize::saturating_add).or(is_idle.then_some(0)),
        unexplained: unexplained.map(|why| redact(&why).into_owned()),
        tests: text::stable(found.into_iter().flat_map(|(_, report)| report.tests).collect(), dir),
    }
}

/// The reports of the tools that the command runs. A test may print what looks like another report, so each
/// step gives only one, and a runner prints its own last.
fn test_reports(plan: &Plan, call: &Call, dir: &Path) -> Vec<Found> {
    let mut found = Vec::new();
    let mut other: Option<(usize, Tool, Vec<Report>)> = None;
    let is_open = plan.is_open();
    for tool in read::RUNNERS {
        let steps: Vec<_> = plan.steps.iter().filter(|step| step.tool() == Some(tool)).collect();
        if let Some(step) = steps.last() {
            let reports = read::reports(tool, Some(step), call, dir);
            let extra = if is_open { 0 } else { reports.len().saturating_sub(steps.len()) };
            found.extend(reports.into_iter().skip(extra).map(|report| (tool, report)));
        } else if is_open {
            let reports = read::reports(tool, None, call, dir);
            let end = reports.iter().filter_map(|report| report.end).max();
            if let Some(end) = end.filter(|end| other.as_ref().is_none_or(|(last, ..)| end > last)) {
                other = Some((end, tool, reports));
            }
        }
    }
    let known_end = found.iter().filter_map(|(_, report)| report.end).max();
    if let Some((_, tool, reports)) = other.filter(|(end, ..)| known_end.is_none_or(|known| *end > known)) {
        found.extend(reports.into_iter().map(|report| (tool, report)));
    }
    found
}

/// Why the failures that were found may not be all that made the command red.
fn doubt(plan: &Plan, call: &Call, found: &[Found]) -> Option<String> {
    if let Some(trouble) = found.iter().find_map(|(_, report)| report.trouble.clone()) {
        return Some(trouble);
    }
    if found.iter().all(|(_, report)| report.failures() == 0) {
        return Some("it names no failed test".to_owned());
    }
    let coverage = re!(
        r"(?m)^(FAIL Required test coverage|(ERROR: )?Coverage (failure|for \w+ \()|Jest: .*(threshold|[Cc]overage)|SimpleCov failed|Coverage test failed)"
    );
    if coverage.is_match(&call.output) {
        return Some("it also misses a coverage threshold".to_owned());
    }
    if re!(r"(?m)^g?make: \*\*\* \[").find_iter(&call.output).count() > 1 {
        return Some("more than one make target failed".to_owned());
    }
    let Some((last, before)) = plan.steps.split_last() else {
        // Only commands such as `cat` and `echo` ran, and they hide no test.
        return call.is_cut.then(|| TOO_LONG.to_owned());
    };
    if call.is_cut && !(before.is_empty() && (call.report.is_some() || last.tool() == Some(Tool::Pytest))) {
        return Some(TOO_LONG.to_owned());
    }
    let could_test = |step: &&Step| match step.kind {
        Kind::Known(_) => false,
        Kind::Program if step.is_condition() => false,
        Kind::Program => last.kind == Kind::Program || re!("(?i)test|spec").is_match(&step.text()),
        Kind::Wrapper => true,
    };
    if let Some(step) = before.iter().find(could_test).or((last.kind == Kind::Wrapper).then_some(last)) {
        return Some(format!("it may have stopped early, since what `{}` runs cannot be seen", step.text()));
    }
    if !is_reached(last, before, found) {
        return Some(format!("it may have stopped before the end of its last step, `{}`", last.text()));
    }
    tool::stops_early(last, call.is_asked).map(|why| format!("`{}` {why}", last.text()))
}

/// Whether the last step gave a report with failures. Then no earlier step ended the command.
fn is_reached(last: &Step, before: &[Step], found: &[Found]) -> bool {
    let Some(tool) = last.tool() else {
        // These come from libraries, which an ordinary program uses to run its own tests. Maven stands for JUnit XML.
        return matches!(found, [(tool @ (Tool::Tap | Tool::Unittest | Tool::Minitest | Tool::Maven), _)]
            if !last.is_condition() && before.iter().all(|step| step.tool() != Some(*tool)));
    };
    let own: Vec<_> = found.iter().filter(|(it, _)| *it == tool).map(|(_, report)| report).collect();
    let Some(report) = own.last().filter(|report| report.failures() > 0) else { return false };
    if tool.is_linter() {
        // Findings look alike, so only a linter's own closing line shows that it was the one that ran.
        return before.is_empty()
            || (report.end.is_some() && before.iter().all(|it| it.words[0] != last.words[0]));
    }
    own.len() == 1 + before.iter().filter(|step| step.tool() == Some(tool)).count()
}

fn is_missing(output: &str) -> bool {
    re!(
        r#"(?mi)^(\S*(python|pypy)[\d.]*: (No module named|can't open file)|npm (error|ERR!) (Missing script|enoent)|g?make.*: \*\*\* (No rule to make target '[^']*'\.|No targets specified|.* Error 12[67]$)|error: (no such command|Failed to spawn|justfile does not contain recipe)|error Command ".*" not found|.?ERR_PNPM_NO_SCRIPT|sh: \d+: (cannot open|cd: can't cd)|Could not open input file)"#
    )
    .is_match(output)
}
