//! A service's lint and test commands, and the turn that gets them green.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use workhorse_engine::prelude::*;
use workhorse_kit::repair::{CHAIN, Repaired};
use workhorse_kit::runner;
use workhorse_kit::workspace::{Member, Workspace};
use workhorse_process as process;

use super::plan::Service;
use super::story::{Story, StoryVars};

const TIME_LIMIT: Duration = Duration::from_mins(10);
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
        for kind in Kind::IN_ORDER {
            let Some(gate) = kind.command(at, workspace.member(&service.repo)?, service)? else {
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
    Kind::IN_ORDER.iter().filter_map(|kind| kind.command(at, member, service).transpose()).collect()
}

/// The one of those that runs its tests.
pub(crate) fn test_command(at: &Paths, service: &Service) -> Result<Option<GateCommand>> {
    Kind::Test.command(at, Workspace::of(at)?.member(&service.repo)?, service)
}

/// Each gate that a service had with its repository's settings as they `were`, and has no longer: what it
/// is called, what it was, and what it is now.
pub(crate) fn replaced_gates(
    at: &Paths,
    were: &Member,
    are: &Member,
    service: &Service,
) -> Result<Vec<(String, GateCommand, Option<GateCommand>)>> {
    let mut replaced = Vec::new();
    for kind in Kind::IN_ORDER {
        let now = kind.command(at, are, service)?;
        if let Some(was) = kind.command(at, were, service)?.filter(|was| Some(was) != now.as_ref()) {
            replaced.push((format!("{} command of {}", kind.name(), service.key()), was, now));
        }
    }
    Ok(replaced)
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Lint,
    Test,
}

impl Kind {
    const IN_ORDER: [Self; 2] = [Self::Lint, Self::Test];

    fn name(self) -> &'static str {
        match self {
            Self::Lint => "lint",
            Self::Test => "test",
        }
    }

    /// The service's own command, else the repo's lint command, else a make target.
    fn command(self, at: &Paths, repo: &Member, service: &Service) -> Result<Option<GateCommand>> {
        let (settings, service_dir) = (&repo.settings, repo.path.join(&service.path));
        let gate = |command: &str, dir: &Path| {
            (!command.trim().is_empty())
                .then(|| GateCommand { command: command.into(), dir: at.portable(dir) })
        };
        let own =
            settings.service_command(&service.repo, &service.path, &service.kind, |commands| match self {
                Self::Lint => &commands.lint,
                Self::Test => &commands.test,
            });
        if let Some(command) = own {
            return Ok(gate(command, &service_dir));
        }
        let folder = repo.path.file_name().unwrap_or_default().to_string_lossy();
        let for_repo = settings.lint.get(&service.key()).or_else(|| settings.lint.get(folder.as_ref()));
        if let Some(command) = for_repo.filter(|_| self == Self::Lint) {
            return Ok(gate(command, &repo.path));
        }
        for dir in [&service_dir, &repo.path] {
            if let Some(command) = make_command(at, dir, self.name())? {
                return Ok(gate(&command, dir));
            }
        }
        Ok(None)
    }
}

/// The command that makes `target`, if the folder's makefile has it.
///
/// Only make's own word that there is no such target counts as "no". A makefile that is broken has
/// the target, and shows as a red gate rather than a skipped one.
pub(crate) fn make_command(at: &Paths, dir: &Path, target: &str) -> Result<Option<String>> {
    if !["GNUmakefile", "makefile", "Makefile"].iter().any(|name| dir.join(name).is_file()) {
        return Ok(None);
    }
    let probe = runner(at).program("make", dir).args(["-n", target]).env("LC_ALL", "C").merged();
    let said =
        probe.run(TIME_LIMIT).with_context(|| format!("cannot read the makefile in `{}`", dir.display()))?;
    // Some versions of make open a quotation with a backtick.
    let is_absent =
        said.stdout.text().replace('`', "'").contains(&format!("No rule to make target '{target}'"));
    Ok((!is_absent).then(|| format!("make {target}")))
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
