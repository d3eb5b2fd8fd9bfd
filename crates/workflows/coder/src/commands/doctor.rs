//! Coder's own part of `doctor`.

use std::time::Duration;

use workhorse_engine::doctor::Check;
use workhorse_engine::prelude::*;
use workhorse_kit::workspace::{CommandKind, Lookup, Member, Service, Source, Workspace};

use crate::shared::branches::docs_repo;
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
                    checks.push(runnable(at, description, &command.text));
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
                checks.push(runnable(at, description, text));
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
    let next = format!("add `services: {{{path:?}: {{test: COMMAND}}}}` to agents.yml");
    format!("{}: `{path}` {news} no test command was found; {next}", member.name)
}

fn runnable(at: &Paths, description: String, command: &str) -> Check {
    match missing_program(at, command) {
        Some(program) => {
            Check::advice("gates", format!("{description}, but `{program}` is not on PATH; install it"))
        }
        None => Check::ready("gates", description),
    }
}

/// The command's first word after its variables, if that is a plain name that the shell does not find.
fn missing_program<'a>(at: &Paths, command: &'a str) -> Option<&'a str> {
    let mut words = command.split_whitespace().peekable();
    if words.next_if_eq(&"env").is_some() {
        while words.next_if_eq(&"-u").and_then(|_| words.next()).is_some() {}
    }
    let word = words.find(|word| !word.contains('=') || word.starts_with("PATH="))?;
    let is_name = word.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let ask = workhorse_kit::runner(at).shell(r#"command -v -- "$1""#, &at.repo_dir).arg(word);
    let is_unknown = || ask.run(Duration::from_mins(1)).is_ok_and(|found| !found.success());
    (is_name && is_unknown()).then_some(word)
}
