//! Starts a check command and gathers what it left.

use std::path::Path;
use std::time::{Duration, Instant};

use workhorse_process::{Error, Exit, Runner, shell_word};

use super::read::junit::Reports;
use super::steps::Plan;
use super::tool::{self, Tool};
use super::{End, SuiteRun, judge, shell, text};

/// The most output that is read. A run that prints more is read from its end.
const OUTPUT: usize = 32 << 20;
/// The largest report file that is read.
const REPORT: u64 = 64 << 20;
/// `NO_COLOR` is not among these, since it fails tests of code that obeys it. Colours are taken out of the output.
const ENVIRONMENT: [(&str, &str); 3] =
    [("CI", "true"), ("CARGO_TERM_COLOR", "never"), ("DOTNET_CLI_UI_LANGUAGE", "en")];

/// Where commands run, and how long they may take together.
pub(super) struct Caller<'a> {
    pub(super) runner: &'a Runner,
    pub(super) dir: &'a Path,
    pub(super) started: Instant,
    pub(super) limit: Duration,
}

/// What one start of a command left.
pub(super) struct Call {
    pub(super) exit: Exit,
    pub(super) output: String,
    /// Whether the start of the output was dropped.
    pub(super) is_cut: bool,
    /// Whether the last step got our arguments.
    pub(super) is_asked: bool,
    /// The report file that those arguments asked for.
    pub(super) report: Option<String>,
    /// The JUnit reports that were in the tree before.
    pub(super) earlier: Option<Reports>,
}

impl Caller<'_> {
    pub(super) fn time_left(&self) -> Duration {
        self.limit.saturating_sub(self.started.elapsed())
    }

    pub(super) fn run(&self, command: &str) -> Result<SuiteRun, Error> {
        let parts =
            self.parts(command).unwrap_or_else(|| vec![(command.to_owned(), Plan::of(command, self))]);
        let mut runs = Vec::new();
        for (command, plan) in &parts {
            runs.push(self.check(command, plan)?);
            if runs.last().is_some_and(|run| !run.is_explained()) {
                break;
            }
        }
        Ok(runs
            .into_iter()
            .reduce(SuiteRun::then)
            .unwrap_or_else(|| SuiteRun::unread(End::Passed, String::new())))
    }

    /// The parts of `a && b`, if each only runs known tools. They run one by one, so that an old failure
    /// in the first does not keep the second from running. Any other step may count on the ones before it.
    fn parts(&self, command: &str) -> Option<Vec<(String, Plan)>> {
        let pieces = shell::split(command.trim());
        let is_chain = pieces.len() > 1 && pieces.iter().all(|piece| matches!(piece.then, "&&" | ""));
        let is_setup = |piece: &&shell::Piece<'_>| re!(r"^(cd|export|source|\.) ").is_match(piece.text);
        let setup: Vec<_> = pieces.iter().take_while(is_setup).map(|piece| piece.text).collect();
        let checks = pieces.get(setup.len()..).filter(|checks| is_chain && checks.len() > 1)?;
        let part = |piece: &shell::Piece<'_>| {
            let command = [&setup[..], &[piece.text]].concat().join(" && ");
            let plan = Plan::of(&command, self);
            let is_known = !plan.steps.is_empty() && plan.steps.iter().all(|step| step.tool().is_some());
            (is_known && plan.passage.is_some()).then_some((command, plan))
        };
        checks.iter().map(part).collect()
    }

    fn check(&self, command: &str, plan: &Plan) -> Result<SuiteRun, Error> {
        let (asking, is_asked) = tool::asking(command, plan);
        let first = self.call(&asking, plan, is_asked)?;
        let is_red = matches!(first.exit, Exit::Code(1..126));
        let second = match tool::second_look(command, plan, &first.output).filter(|_| is_red) {
            Some(command) => Some(self.call(&command, plan, true)?),
            None => None,
        };
        Ok(judge::judge(plan, &first, second.as_ref(), self.dir))
    }

    fn call(&self, command: &str, plan: &Plan, is_asked: bool) -> Result<Call, Error> {
        // If there is no temporary folder, the report goes nowhere and the output is read.
        let folder = command.contains(tool::REPORT).then(tempfile::tempdir).and_then(Result::ok);
        let file = folder.as_ref().map_or_else(|| "/dev/null".into(), |folder| folder.path().join("report"));
        let is_jest = is_asked && plan.steps.last().is_some_and(|step| step.tool() == Some(Tool::Jest));
        let hiding =
            folder.as_ref().filter(|_| is_jest).and_then(|it| hiding_options(it.path())).unwrap_or_default();
        let script = format!("{}={}; {hiding}{command}", tool::REPORT, shell_word(&file.to_string_lossy()));
        let reads_junit = plan.is_open() || plan.uses(Tool::Maven) || plan.uses(Tool::Gradle);
        let earlier = reads_junit.then(|| Reports::under(self.dir));
        let job = self.runner.shell(script, self.dir).envs(ENVIRONMENT).merged().keep_last(OUTPUT);
        let output = job.run(self.time_left())?;
        Ok(Call {
            exit: output.exit,
            output: text::plain(&output.stdout.bytes),
            is_cut: output.stdout.truncated,
            is_asked,
            report: report(&file),
            earlier,
        })
    }
}

/// Shell text after which Jest's tests do not see the options that we give it. It needs a file in `folder`.
fn hiding_options(folder: &Path) -> Option<String> {
    let file = folder.join("hide_options.cjs");
    fs_err::write(&file, include_str!("hide_options.cjs")).ok()?;
    let option = format!(" --require {}", serde_json::to_string(&file).ok()?);
    Some(format!(r#"export NODE_OPTIONS="${{NODE_OPTIONS-}}"{}; "#, shell_word(&option)))
}

/// The text of a report file, unless it is missing, empty or too large.
pub(super) fn report(file: &Path) -> Option<String> {
    file.metadata().ok().filter(|meta| (1..=REPORT).contains(&meta.len()))?;
    Some(String::from_utf8_lossy(&fs_err::read(file).ok()?).into_owned())
}
