//! A service's lint and test commands, and the turn that gets them green.

use std::fmt;
use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::repair::Repaired;
use workhorse_kit::workspace::{self, CommandKind, Member};

use super::plan::Service;
use super::story::{Story, StoryVars};

const CHECKS: [CommandKind; 2] = [CommandKind::Lint, CommandKind::Test];

/// A shell command that must pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CheckCommand {
    pub(crate) command: String,
    /// Where it runs, from the repository's root.
    pub(crate) dir: PathBuf,
    /// What installs the things that it needs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) setup: Option<String>,
    /// Some of what failed in it before the work.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) failing: Vec<String>,
    /// How many more did, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) more_failing: Option<usize>,
}

impl CheckCommand {
    pub(crate) fn new(command: &str, dir: PathBuf) -> Self {
        Self { command: command.into(), dir, setup: None, failing: Vec::new(), more_failing: None }
    }
}

/// A check that did not pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FailedCheck {
    pub(crate) service: String,
    pub(crate) repo_dir: PathBuf,
    #[serde(rename = "gate")]
    pub(crate) check: CheckCommand,
    /// The end of what it printed, and how it ended.
    pub(crate) output: String,
}

impl FailedCheck {
    /// That of a service which has tests and no command for them. Its command is what shows that one is found.
    pub(crate) fn untested(at: &Paths, member: &Member, path: &str) -> Self {
        let (service, repo_dir) = (format!("{}::{path}", member.name), at.portable(&member.path));
        let output = format!(
            "`{}` has tests, and no command to run them was found. Add `{}` to `agents.yml`.",
            in_words(&service),
            setting(path, "test", "COMMAND")
        );
        Self {
            service,
            check: CheckCommand::new("workhorse-coder doctor", repo_dir.clone()),
            repo_dir,
            output,
        }
    }

    /// Takes the turn that is to get it green.
    pub(crate) async fn repair(&self, cx: &mut Cx, story: &Story, answer: Option<&str>) -> Result<Repaired> {
        let turn = FixLint {
            story: story.vars(cx),
            service: &in_words(&self.service),
            cwd: cx.paths().absolute(&self.check.dir),
            lint_command: &self.check.command,
            lint_output: &self.output,
            operator_context: answer.unwrap_or_default(),
            is_hook: false,
        };
        let fix = story.write(cx, turn, &self.repo_dir).await?;
        Ok(fix.repaired())
    }
}

impl fmt::Display for FailedCheck {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "`{}` does not pass for `{}`:\n\n{}",
            self.check.command,
            in_words(&self.service),
            self.output
        )
    }
}

/// A service's key as people read it: its repository, and its folder unless that is the root.
pub(crate) fn in_words(key: &str) -> String {
    key.strip_suffix("::.").map_or_else(|| key.replacen("::", "/", 1), str::to_owned)
}

/// The line of `agents.yml` that gives a service a command.
pub(crate) fn setting(service: &str, kind: &str, command: &str) -> String {
    format!("services: {{{service:?}: {{{kind}: {command}}}}}")
}

/// Each check that a service had with its repository's settings as they `were`, and has no longer: what it
/// is called, what it was, and what it is now.
pub(crate) fn replaced_checks(
    at: &Paths,
    were: &Member,
    are: &Member,
    service: &Service,
) -> Vec<(String, CheckCommand, Option<CheckCommand>)> {
    let mut replaced = Vec::new();
    for kind in CHECKS {
        let now = check(at, are, service, kind);
        if let Some(was) = check(at, were, service, kind).filter(|was| Some(was) != now.as_ref()) {
            replaced.push((format!("{} command of {}", kind.name(), service.key()), was, now));
        }
    }
    replaced
}

/// A service's command of one kind, placed in the run.
fn check(at: &Paths, repo: &Member, service: &Service, kind: CommandKind) -> Option<CheckCommand> {
    let found =
        repo.project().command(&workspace::Service::new(&service.path, &service.kind), kind).found()?;
    Some(CheckCommand::new(&found.text, at.portable(&repo.path.join(found.dir))))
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
    /// The command is a commit hook.
    pub(crate) is_hook: bool,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Fix {
    status: FixStatus,
    /// The cause and what you changed; if blocked, the question for a person.
    #[serde(default)]
    notes: String,
}

impl Fix {
    pub(crate) fn repaired(self) -> Repaired {
        match self.status {
            FixStatus::Fixed | FixStatus::Failed => Repaired::Tried,
            FixStatus::Blocked => Repaired::GaveUp(self.notes),
        }
    }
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
