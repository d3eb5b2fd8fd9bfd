//! Coder's own part of `doctor`.

use std::time::Duration;

use workhorse_engine::doctor::Check;
use workhorse_engine::prelude::*;
use workhorse_kit::workspace::{Member, Workspace};

use crate::shared::branches::docs_repo;
use crate::shared::service_gates::make_command;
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

/// The lint and test commands. They are not run, since they may take long and write files.
pub(crate) fn gates(at: &Paths) -> Vec<Check> {
    // A workspace that cannot be read is reported by the other checks.
    Workspace::of(at).iter().flat_map(Workspace::members).flat_map(|member| gates_of(at, member)).collect()
}

fn gates_of(at: &Paths, Member { name, path, settings, .. }: &Member) -> Vec<Check> {
    let of_services = settings.services.iter().flat_map(|(key, commands)| {
        let each = [("lint", &commands.lint), ("test", &commands.test), ("regression", &commands.regression)];
        each.into_iter().filter_map(move |(kind, command)| Some((key, kind, command.as_ref()?)))
    });
    let declared: Vec<_> =
        of_services.chain(settings.lint.iter().map(|(key, command)| (key, "lint", command))).collect();
    let mut checks: Vec<Check> = declared
        .iter()
        .filter(|(_, _, command)| !command.trim().is_empty())
        .map(|(key, kind, command)| {
            let gate = format!("{name}: {kind} of `{key}` is `{command}`");
            match missing_program(at, command) {
                Some(program) => {
                    Check::advice("gates", format!("{gate}, but `{program}` is not on PATH; install it"))
                }
                None => Check::ready("gates", gate),
            }
        })
        .collect();
    let undeclared =
        ["lint", "test"].into_iter().filter(|kind| declared.iter().all(|(_, its, _)| its != kind));
    let from_makefile = |kind| {
        let command = make_command(at, path, kind).transpose()?;
        Some(command.map(|it| Check::ready("gates", format!("{name}: {kind} is `{it}`, from the makefile"))))
    };
    checks.extend(Check::all("gates", || undeclared.filter_map(from_makefile).collect()));
    if checks.is_empty() {
        let next = r#"add `services: {".": {lint: COMMAND, test: COMMAND}}` to agents.yml"#;
        let news = "neither agents.yml nor a makefile at the root gives a lint or test command";
        checks.push(Check::advice("gates", format!("{name}: {news}; {next}")));
    }
    checks
}

/// The command's first word, if that is a plain name that the shell does not find.
fn missing_program<'a>(at: &Paths, command: &'a str) -> Option<&'a str> {
    let word = command.split_whitespace().next()?;
    let is_name = word.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let ask = workhorse_kit::runner(at).shell(r#"command -v -- "$1""#, &at.repo_dir).arg(word);
    let is_unknown = || ask.run(Duration::from_mins(1)).is_ok_and(|found| !found.success());
    (is_name && is_unknown()).then_some(word)
}
