//! Coder's own part of `doctor`.

use workhorse_engine::doctor::Check;
use workhorse_engine::prelude::*;
use workhorse_kit::workspace::{CommandKind, Lookup, Member, Service, Source, Workspace};

use super::missing_program::advice;
use crate::shared::branches::docs_repo;
use crate::shared::service_checks::setting;
use crate::shared::{paths, queue};

/// Whether there is work, and a repository to record it in.
pub(crate) fn queue(at: &Paths) -> Vec<Check> {
    Check::all("queue", || {
        docs_repo(&Workspace::of(at)?)?;
        let epics = queue::queued(&paths::book(at)?)?;
        Ok(vec![if epics.is_empty() {
            Check::advice("queue", "no epic is queued; plan some with workhorse-author")
        } else {
            Check::ready("queue", epics.join(", "))
        }])
    })
}

/// Each service's commands, and where they came from. None is run.
pub(crate) fn checks(at: &Paths) -> Vec<Check> {
    // A workspace that cannot be read is reported by the other checks.
    Workspace::of(at).iter().flat_map(Workspace::members).flat_map(|member| checks_of(at, member)).collect()
}

fn checks_of(at: &Paths, member: &Member) -> Vec<Check> {
    let (name, project) = (&member.name, member.project());
    let (mut checks, mut shown) = (Vec::new(), Vec::new());
    for service in project.services() {
        let path = &service.path;
        for kind in CommandKind::ALL {
            match project.command(&service, kind) {
                Lookup::Found(command) if shown.contains(&(kind, command.clone())) => {}
                Lookup::Found(command) => {
                    let description =
                        format!("{name}: {kind} of `{path}` is `{}`, from {}", command.text, command.source);
                    checks.push(runnable(description, advice(at, path, kind, &command.text)));
                    shown.push((kind, command));
                }
                Lookup::TurnedOff => {
                    checks.push(Check::ready(
                        "gates",
                        format!("{name}: {kind} of `{path}` is turned off in agents.yml"),
                    ));
                }
                Lookup::NotFound if kind == CommandKind::Test => {
                    let has_tests = project.service_has_tests(&service);
                    checks.push(Check::advice("gates", no_test_command(member, &service, has_tests)));
                }
                Lookup::NotFound => {}
            }
        }
    }
    for (key, commands) in &member.settings.services {
        let source = Source::Declared { key: key.clone() };
        for kind in CommandKind::ALL {
            if let Some(text) = commands.get(kind).filter(|text| !text.trim().is_empty())
                && !shown.iter().any(|(its, command)| *its == kind && command.source == source)
            {
                let description =
                    format!("{name}: {kind} of a planned service called `{key}` is `{text}`, from {source}");
                checks.push(runnable(description, advice(at, key, kind, text)));
            }
        }
    }
    checks.extend(
        project.warnings().into_iter().map(|warning| Check::advice("gates", format!("{name}: {warning}"))),
    );
    checks
}

/// What to tell of a service with no test command.
pub(super) fn no_test_command(member: &Member, Service { path, .. }: &Service, has_tests: bool) -> String {
    let news = if has_tests { "has tests, but" } else { "has no tests, and" };
    let next = format!("add `{}` to agents.yml", setting(path, "test", "COMMAND"));
    format!("{}: `{path}` {news} no test command was found; {next}", member.name)
}

fn runnable(description: String, trouble: Option<String>) -> Check {
    match trouble {
        Some(trouble) => Check::advice("gates", format!("{description}, but {trouble}")),
        None => Check::ready("gates", description),
    }
}
