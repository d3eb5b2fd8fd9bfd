//! A service's lint and test commands, and the turn that gets them green.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use workhorse_engine::prelude::*;
use workhorse_kit::repair::{CHAIN, Repaired};
use workhorse_kit::runner;
use workhorse_kit::workspace::{self, CommandKind, Member, Workspace};
use workhorse_process as process;

use super::plan::Service;
use super::story::{Story, StoryVars};

const TIME_LIMIT: Duration = Duration::from_mins(10);
const GATES: [CommandKind; 2] = [CommandKind::Lint, CommandKind::Test];
const OUTPUT_CHARS: usize = 4000;

/// A shell command that must pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct GateCommand {
    pub(crate) command: String,
    /// Where it runs, from the repository's root.
    pub(crate) dir: PathBuf,
}

impl GateCommand {
    /// Runs it. If it does not pass, gives the end of what it printed, and how it ended.
    pub(crate) fn failure(&self, at: &Paths) -> Result<Option<String>> {
        info!(activity = true, "running `{}`", self.command);
        match runner(at).shell(&self.command, at.repo_dir.join(&self.dir)).merged().run(TIME_LIMIT) {
            Ok(output) if output.success() => Ok(None),
            Ok(output) => Ok(Some(format!("{}\n(the command {})", output.tail(OUTPUT_CHARS), output.exit))),
            Err(cut @ process::Error::Interrupted { .. }) => Err(cut.into()),
            Err(cannot_start) => Ok(Some(cannot_start.to_string())),
        }
    }
}

/// A gate that did not pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RedGate {
    service: String,
    repo_dir: PathBuf,
    gate: GateCommand,
    /// The end of what it printed, and how it ended.
    output: String,
}

impl RedGate {
    /// Takes the turn that is to get it green.
    pub(crate) async fn repair(&self, cx: &mut Cx, story: &Story, answer: Option<&str>) -> Result<Repaired> {
        let turn = FixLint {
            story: story.vars(cx),
            service: &self.service,
            cwd: cx.paths().absolute(&self.gate.dir),
            lint_command: &self.gate.command,
            lint_output: &self.output,
            operator_context: answer.unwrap_or_default(),
        };
        let fix = story.turn_with(cx, turn, |ask| ask.in_dir(&self.repo_dir).chain(CHAIN)).await?;
        Ok(match fix.status {
            FixStatus::Fixed | FixStatus::Failed => Repaired::Tried,
            FixStatus::Blocked => Repaired::GaveUp(fix.notes),
        })
    }
}

impl fmt::Display for RedGate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` does not pass for `{}`:\n\n{}", self.gate.command, self.service, self.output)
    }
}

/// The first gate of these services that is red.
#[node(stub = None)]
pub(crate) fn run_gates(at: &Paths, services: &[Service]) -> Result<Option<RedGate>> {
    let workspace = Workspace::of(at)?;
    for service in services {
        for kind in GATES {
            let Some(gate) = gate(at, workspace.member(&service.repo)?, service, kind) else {
                info!("`{}` has no {} command, so that gate is skipped", service.key(), kind.name());
                continue;
            };
            let Some(output) = gate.failure(at)? else { continue };
            return Ok(Some(RedGate {
                service: service.key(),
                repo_dir: service.repo_dir.clone(),
                gate,
                output,
            }));
        }
    }
    Ok(None)
}

/// The gates that a service has now.
#[node]
pub(crate) fn gate_commands(at: &Paths, service: &Service) -> Result<Vec<GateCommand>> {
    let workspace = Workspace::of(at)?;
    let member = workspace.member(&service.repo)?;
    Ok(GATES.into_iter().filter_map(|kind| gate(at, member, service, kind)).collect())
}

/// The one of those that runs its tests.
pub(crate) fn test_command(at: &Paths, service: &Service) -> Result<Option<GateCommand>> {
    Ok(gate(at, Workspace::of(at)?.member(&service.repo)?, service, CommandKind::Test))
}

/// Each gate that a service had with its repository's settings as they `were`, and has no longer: what it
/// is called, what it was, and what it is now.
pub(crate) fn replaced_gates(
    at: &Paths,
    were: &Member,
    are: &Member,
    service: &Service,
) -> Vec<(String, GateCommand, Option<GateCommand>)> {
    let mut replaced = Vec::new();
    for kind in GATES {
        let now = gate(at, are, service, kind);
        if let Some(was) = gate(at, were, service, kind).filter(|was| Some(was) != now.as_ref()) {
            replaced.push((format!("{} command of {}", kind.name(), service.key()), was, now));
        }
    }
    replaced
}

/// A service's command of one kind, placed in the run.
fn gate(at: &Paths, repo: &Member, service: &Service, kind: CommandKind) -> Option<GateCommand> {
    let found =
        repo.project().command(&workspace::Service::new(&service.path, &service.kind), kind).found()?;
    Some(GateCommand { command: found.text, dir: at.portable(&repo.path.join(found.dir)) })
}

#[turn(prompt = "fix-lint", reply = Fix, power = "medium", stub = Fix::default())]
pub(crate) struct FixLint<'a> {
    #[serde(flatten)]
    pub(crate) story: StoryVars,
    pub(crate) service: &'a str,
    pub(crate) cwd: PathBuf,
    pub(crate) lint_command: &'a str,
    pub(crate) lint_output: &'a str,
    pub(crate) operator_context: &'a str,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Fix {
    status: FixStatus,
    /// The cause and what you changed; if blocked, the question for a person.
    #[serde(default)]
    notes: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum FixStatus {
    /// You ran the command and it passes.
    #[default]
    Fixed,
    /// It still fails, and another try could help.
    Failed,
    /// No honest change to the code can make it pass.
    Blocked,
}
