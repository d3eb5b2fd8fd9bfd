//! The `init` subcommand, which tries each service's commands and writes those that work into `agents.yml`.

use std::collections::BTreeSet;
use std::path::Path;

use clap::Parser;
use workhorse_engine::prelude::*;
use workhorse_engine::{Command, Invocation, Printed};
use workhorse_files::yaml::Editor;
use workhorse_files::{MIB, read_text_if_present};
use workhorse_kit::git::{Repo, RepoPath};
use workhorse_kit::suite::{self, End, SuiteRun};
use workhorse_kit::workspace::{self, CommandKind, Lookup, Member, Service, Settings, Source, Workspace};

use super::doctor::no_test_command;
use crate::shared::text::some_of;

const ABOUT: &str =
    "Run each service's set-up, lint and test commands, and write those that work into agents.yml";
const MOST_FAILURES_SHOWN: usize = 10;
const MOST_LINES_SHOWN: usize = 15;

pub(crate) const COMMAND: Command = Command::new("init", ABOUT, run);

#[derive(Parser)]
#[command(about = ABOUT)]
struct Args {}

fn run(call: &Invocation) -> Result<Printed> {
    Args::try_parse_from(&call.args)?;
    let (mut lines, mut all_work) = (Vec::new(), true);
    for member in Workspace::of(&call.paths)?.members() {
        all_work &= init(&call.paths, member, &mut lines)?;
    }
    Ok(Printed::new(lines.join("\n"), all_work))
}

/// Says whether every command works, and every service with tests has one for them.
fn init(at: &Paths, member: &Member, lines: &mut Vec<String>) -> Result<bool> {
    let (name, project) = (&member.name, member.project());
    let services = project.services();
    let (mut working, mut all_work) = (Vec::new(), true);
    for kind in [CommandKind::Setup, CommandKind::Lint, CommandKind::Test] {
        for command in project.commands(&services, kind) {
            let needs_tests = kind == CommandKind::Test
                && project.service_has_tests(&Service::new(command.dir.to_string_lossy(), ""));
            let trial = Trial::of(at, member, &command)?;
            let verdict = trial.verdict(kind, needs_tests);
            let (Ok(news) | Err(news)) = &verdict;
            lines.push(format!("{name}: {kind} of `{}`, `{}`, {news}", command.dir.display(), command.text));
            all_work &= verdict.is_ok();
            if verdict.is_ok() && matches!(command.source, Source::Detected { .. }) {
                working.push((kind, command));
            }
        }
    }
    for service in services.iter().filter(|it| project.command(it, CommandKind::Test) == Lookup::NotFound) {
        let has_tests = project.service_has_tests(service);
        lines.push(no_test_command(member, service, has_tests));
        all_work &= !has_tests;
    }

    let file = member.path.join(Settings::FILE);
    let mut yaml = Editor::new(&read_text_if_present(&file, 4 * MIB)?.unwrap_or_default())?;
    for (kind, command) in &working {
        let key = key_of(member, &services, &command.dir);
        yaml.set(&["services", &key, kind.name()], &command.text)
            .with_context(|| format!("`{}` is unchanged", file.display()))?;
    }
    if working.is_empty() {
        lines.push(format!("{name}: nothing was added to agents.yml."));
    } else {
        workhorse_files::replace(&file, yaml.into_text())?;
        let kinds: BTreeSet<_> = working.iter().map(|(kind, _)| *kind).collect();
        let kinds: Vec<_> = kinds.into_iter().map(CommandKind::name).collect();
        lines.push(format!("{name}: added to `{}`: {}. Commit it.", file.display(), kinds.join(", ")));
    }
    Ok(all_work)
}

/// The folder's path, unless that would also stand for another service's last part or type, or read as a number.
fn key_of(member: &Member, services: &[Service], dir: &Path) -> String {
    let path = dir.to_string_lossy();
    let is_shared =
        |it: &Service| it.path != path && (it.kind == path || it.path.ends_with(&format!("/{path}")));
    if services.iter().any(is_shared) || path.parse::<u64>().is_ok() {
        format!("{}::{path}", member.name)
    } else {
        path.into_owned()
    }
}

/// One run of a command.
struct Trial {
    run: SuiteRun,
    /// The tracked files that were clean before it, and are not now.
    rewritten: Vec<RepoPath>,
}

impl Trial {
    fn of(at: &Paths, member: &Member, command: &workspace::Command) -> Result<Self> {
        let repo = Repo::find(&member.path)?;
        let modified = || -> Result<BTreeSet<RepoPath>> {
            let dirty = repo.as_ref().map(Repo::status).transpose()?.unwrap_or_default().dirty;
            Ok(dirty.into_iter().filter(|file| !file.new).map(|file| file.path).collect())
        };
        info!("running `{}` in `{}`", command.text, command.dir.display());
        let (before, limit) = (modified()?, suite::time_limit(None, member.settings.workspace.check_timeout));
        let run =
            suite::run(&workhorse_kit::runner(at), &command.text, &member.path.join(&command.dir), limit)?;
        Ok(Self { run, rewritten: modified()?.difference(&before).cloned().collect() })
    }

    /// What came of it. A check works if it is green, or if the failures that it names are all that is wrong.
    fn verdict(&self, kind: CommandKind, needs_tests: bool) -> Result<String, String> {
        let (run, failed) = (&self.run, self.run.failed());
        let indented = |lines: &[&str]| lines.iter().flat_map(|line| ["\n    ", line]).collect::<String>();
        if !self.rewritten.is_empty() {
            Err(format!("does not work: it changed {}; see `git diff`", some_of(&self.rewritten)))
        } else if !run.is_explained() || (kind == CommandKind::Setup && run.end != End::Passed) {
            let output: Vec<_> = run.output.lines().collect();
            let end = &output[output.len().saturating_sub(MOST_LINES_SHOWN)..];
            Err(format!("does not work: it {}{}", run.end, indented(end)))
        } else if needs_tests && run.ran_no_test() {
            Err("does not work: it ran no test".into())
        } else if failed.is_empty() {
            Ok(run.ran.map_or_else(|| "works".into(), |count| format!("works; tests run: {count}")))
        } else {
            let shown = indented(&failed[..failed.len().min(MOST_FAILURES_SHOWN)]);
            Ok(format!("works, with failures that are there already ({}):{shown}", failed.len()))
        }
    }
}
