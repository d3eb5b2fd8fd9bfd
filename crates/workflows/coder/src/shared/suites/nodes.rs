//! The nodes that run a service's commands, or say what they are.

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::clean::Commits;
use workhorse_kit::workspace::{self, CommandKind, Workspace};

use super::lost::note_checked;
use super::{Chosen, Judged, Suites, checks};
use crate::shared::plan::Service;
use crate::shared::service_checks::CheckCommand;
use crate::shared::span::{Span, base_of};
use crate::shared::text::short_name;

/// How many commands a prompt names, and how many old failures in all.
const NAMED: usize = 30;
/// How many of those may be one linter's, whose findings are many and alike.
const LINT_NAMED: usize = 3;

/// Runs the lint and test commands of the services that the work touches, and of those that are `planned`.
#[node]
pub(crate) fn run_checks(at: &Paths, span: &Span, planned: &[Service], story: &str) -> Result<Judged> {
    let workspace = Workspace::of(at)?;
    let suites = Suites::open(at, &workspace)?;
    let mut judged = suites.judge(span, &suites.touched(span, planned)?)?;
    let flaky = std::mem::take(&mut judged.flaky);
    judged.notes.extend(if story.is_empty() { flaky } else { note_checked(at, story, span, &flaky)? });
    Ok(judged)
}

/// A service's lint and test commands, with what is known to fail in them already. It runs none.
#[node]
pub(crate) fn gate_commands(at: &Paths, service: &Service) -> Result<Vec<CheckCommand>> {
    let workspace = Workspace::of(at)?;
    let (suites, member) = (Suites::open(at, &workspace)?, workspace.member(&service.repo)?);
    let service = workspace::Service::new(&service.path, &service.kind);
    checks_of(&suites, &vec![(member, vec![service])], &base_of(&suites.repos, &Baseline::default(), "")?)
}

/// The same for every service, with what fails on `base`.
pub(crate) fn all_check_commands(at: &Paths, base: &Commits) -> Result<Vec<CheckCommand>> {
    let workspace = Workspace::of(at)?;
    let mut commands = checks_of(&Suites::open(at, &workspace)?, &every_service(&workspace), base)?;
    commands.truncate(NAMED);
    Ok(commands)
}

/// Runs each service's commands on `base`, unless it is known how they go there.
pub(crate) fn learn_base(at: &Paths, base: &Commits) -> Result<()> {
    let workspace = Workspace::of(at)?;
    let checks = checks(&every_service(&workspace), &[CommandKind::Lint, CommandKind::Test]);
    Suites::open(at, &workspace)?.on_base(base, &checks, false).map(drop)
}

pub(crate) fn every_service(workspace: &Workspace) -> Chosen<'_> {
    workspace.members().iter().map(|member| (member, member.project().services())).collect()
}

fn checks_of(suites: &Suites, chosen: &Chosen, base: &Commits) -> Result<Vec<CheckCommand>> {
    let (at, checks) = (suites.at, checks(chosen, &[CommandKind::Lint, CommandKind::Test]));
    let known = suites.known_on(base, &checks)?;
    let (mut commands, mut room) = (Vec::new(), NAMED);
    for (check, base) in checks.iter().zip(known).filter(|(check, base)| !check.is_left_out(base.as_ref())) {
        let failed = base.as_ref().map(|base| base.run.failed()).unwrap_or_default();
        let most = if check.kind == CommandKind::Lint { LINT_NAMED } else { NAMED };
        let failing: Vec<_> =
            failed.iter().take(most.min(room).max(1)).map(|name| short_name(name)).collect();
        let more_failing = Some(failed.len() - failing.len()).filter(|more| *more > 0);
        room = room.saturating_sub(failing.len());
        let command = CheckCommand::new(&check.command.text, at.portable(&check.dir()));
        let setup =
            check.member.project().command(&check.service, CommandKind::Setup).found().map(|it| it.text);
        let is_named = commands.iter().any(|it: &CheckCommand| it.setup == setup);
        commands.push(CheckCommand { setup: setup.filter(|_| !is_named), failing, more_failing, ..command });
    }
    Ok(commands)
}
