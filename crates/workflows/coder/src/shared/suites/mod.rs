//! The services' lint and test commands, run in a clean checkout and held against their runs on the base.

mod beside;
mod flagged;
mod lost;
mod moved;
mod nodes;
mod old_tests;
mod results;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use workhorse_engine::prelude::*;
use workhorse_kit::authorship::Elsewhere;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::clean::{CleanCheckout, Commits};
use workhorse_kit::suite::{self, Comparison, End, SuiteRun};
use workhorse_kit::workspace::{self, CommandKind, Lookup, Member, NamedRepo, Source, Workspace};

pub(crate) use self::flagged::Flagged;
pub(crate) use self::lost::inspect_new_tests;
use self::lost::unaccounted;
pub(crate) use self::nodes::{all_check_commands, every_service, gate_commands, learn_base, run_checks};
pub(crate) use self::old_tests::{broken_old_tests, failing_old_tests};
use self::results::Results;
use crate::shared::paths;
use crate::shared::plan::Service;
use crate::shared::service_checks::{CheckCommand, FailedCheck};
use crate::shared::span::Span;
use crate::shared::text::some_of;

/// How many changes that no commit may hold are named in a note.
const NAMED: usize = 5;

/// The run's repositories, and a clean checkout of them.
pub(crate) struct Suites<'a> {
    pub(crate) at: &'a Paths,
    pub(crate) workspace: &'a Workspace,
    pub(crate) repos: Vec<NamedRepo>,
    pub(crate) checkout: CleanCheckout,
    results: Results,
    _elsewhere: Elsewhere,
}

/// One command of one service.
pub(crate) struct Check<'a> {
    pub(crate) member: &'a Member,
    pub(crate) service: workspace::Service,
    pub(crate) kind: CommandKind,
    pub(crate) command: workspace::Command,
}

/// Some services of one folder of the workspace.
pub(crate) type Chosen<'a> = Vec<(&'a Member, Vec<workspace::Service>)>;

/// How a check went on the base.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct OnBase {
    pub(crate) run: SuiteRun,
    /// The words of a set-up command that failed.
    pub(crate) setup: Option<String>,
}

/// What the checks say of some work.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Judged {
    /// The first that is worse than on the base.
    pub(crate) red: Option<FailedCheck>,
    /// The services that have tests and no command to run them.
    pub(crate) untested: Vec<FailedCheck>,
    /// The tests that passed on the base and no longer run, with nothing in the change to account for that; and what
    /// stands in for the code or the assertions of those that would fail.
    pub(crate) lost: Vec<Flagged>,
    /// What does not hold the work, and a maintainer would want to know.
    pub(crate) notes: Vec<String>,
    /// Likewise, the checks that failed and then passed.
    pub(crate) flaky: Vec<String>,
}

impl<'a> Suites<'a> {
    pub(crate) fn open(at: &'a Paths, workspace: &'a Workspace) -> Result<Self> {
        let repos = workspace.repos()?;
        let checkout = CleanCheckout::open(at, workspace, &repos)?;
        let results = Results::new(at, checkout.results_dir());
        Ok(Self { _elsewhere: Elsewhere::begin(&repos)?, at, workspace, repos, checkout, results })
    }

    /// The services that the work touches, whatever a plan says, and those that are `planned`.
    pub(crate) fn touched(&self, span: &Span, planned: &[Service]) -> Result<Chosen<'a>> {
        let documents = paths::documents(&paths::book(self.at)?);
        let mut chosen = Vec::new();
        for member in self.workspace.members() {
            let planned = planned.iter().filter(|service| service.repo == member.name);
            let mut services: Vec<_> =
                planned.map(|it| workspace::Service::new(&it.path, &it.kind)).collect();
            if let Some(repo) = self.repo_of(member) {
                let (home, changed) = (repo.git.relative(&member.path)?, span.changed(repo, &documents)?);
                let changed = changed.iter().filter_map(|path| path.strip_prefix(&home).ok());
                services.extend(member.project().touched(changed));
            }
            chosen.extend((!services.is_empty()).then_some((member, services)));
        }
        Ok(chosen)
    }

    /// Runs the lint and test commands of these services on the work.
    pub(crate) fn judge(&self, span: &Span, chosen: &Chosen<'a>) -> Result<Judged> {
        let checks = checks(chosen, &[CommandKind::Lint, CommandKind::Test]);
        let base = self.on_base(&span.base, &checks, false)?;
        let mut judged = Judged { untested: self.untested(chosen), ..Judged::default() };
        let setups = self.install(&span.work, chosen)?;
        let code = self.results.code(&self.repos, &span.work)?;
        let early = if setups.is_empty() { self.run_side_by_side(span, &checks, &base)? } else { Vec::new() };
        let mut early = early.into_iter();
        for (check, base) in checks.iter().zip(&base) {
            let early = early.next().flatten();
            let setup = setups.get(&check.member.name);
            if let Some(broken) = setup.filter(|_| base.as_ref().is_some_and(|base| base.setup.is_none())) {
                let why =
                    format!("It cannot be set up in a clean checkout, though it could before. {broken}");
                return Ok(Judged { red: Some(check.red(self.at, why)), ..judged });
            }
            if check.is_left_out(base.as_ref()) {
                judged.notes.push(format!(
                    "`{}` did not work before this change, so it was not run.",
                    check.command.text
                ));
                continue;
            }
            let base = base.as_ref().map(|base| &base.run);
            let (run, comparison) = self.settle(span, check, base, early, &mut judged.flaky)?;
            if is_worse(&comparison) {
                let why = self.explain(&run, &comparison, base, setup);
                return Ok(Judged { red: Some(check.red(self.at, why)), ..judged });
            }
            if !comparison.already_failing.is_empty() {
                let (text, names) = (&check.command.text, some_of(&comparison.already_failing));
                judged.notes.push(if check.kind == CommandKind::Lint {
                    format!("`{text}` failed before this change too, and has found nothing new.")
                } else {
                    format!("`{text}` had these failures before this change, and has them still: {names}.")
                });
            }
            if let Some(repo) = self.repo_of(check.member).filter(|_| !comparison.lost.is_empty()) {
                judged.lost.extend(unaccounted(repo, span, &comparison.lost)?);
            }
            // The next piece of work starts from this one.
            self.results.store(&code, check, &OnBase { run, setup: setup.cloned() });
        }
        self.try_old_tests(span, &checks, &base, &mut judged)?;
        Ok(judged)
    }

    /// Each check's result on the base, if it has run there.
    pub(crate) fn known_on(&self, base: &Commits, checks: &[Check]) -> Result<Vec<Option<OnBase>>> {
        let code = self.results.code(&self.repos, base)?;
        Ok(checks.iter().map(|check| self.results.load(&code, check)).collect())
    }

    /// Each check's result on the base; none where the base does not have its folder, or is not in git. With
    /// `retry`, one that gave no usable result runs again, since a person may have fixed the machine.
    pub(crate) fn on_base(
        &self,
        base: &Commits,
        checks: &[Check],
        retry: bool,
    ) -> Result<Vec<Option<OnBase>>> {
        let code = self.results.code(&self.repos, base)?;
        let result = |check: &Check| -> Result<_> {
            let repo = self.repo_of(check.member).and_then(|repo| Some((repo, base.get(&repo.name)?)));
            let Some((repo, commit)) = repo else { return Ok(None) };
            let is_final =
                |known: &OnBase| !retry || known.run.is_explained() || check.is_left_out(Some(known));
            if let Some(known) = self.results.load(&code, check).filter(is_final) {
                return Ok(Some(known));
            }
            if !repo.git.has_files_at(commit, check.dir())? {
                return Ok(None);
            }
            let setup =
                self.checkout.install(base, check.member, std::slice::from_ref(&check.service), true)?;
            info!(activity = true, "running `{}` on the code as it was", check.command.text);
            let limit = check.time_limit(None);
            let mut run = self.run(check, limit)?;
            if matches!(run.end, End::Failed(_)) && !run.is_explained() && check.kind == CommandKind::Test {
                self.checkout.show(base)?;
                run = self.run(check, limit)?;
            }
            let found = OnBase { run, setup };
            self.results.store(&code, check, &found);
            Ok(Some(found))
        };
        checks.iter().map(result).collect()
    }

    /// Shows these commits with the services' dependencies. Gives each folder's set-up command that failed.
    pub(crate) fn install(&self, commits: &Commits, chosen: &Chosen) -> Result<BTreeMap<String, String>> {
        let mut failed = BTreeMap::new();
        if chosen.is_empty() {
            self.checkout.show(commits)?;
        }
        for (member, services) in chosen {
            failed.extend(
                self.checkout
                    .install(commits, member, services, false)?
                    .map(|why| (member.name.clone(), why)),
            );
        }
        Ok(failed)
    }

    /// The repository's root in the checkout, where an agent's commands run.
    pub(crate) fn root(&self) -> PathBuf {
        self.checkout.place(&workhorse_files::resolved(&self.at.repo_dir))
    }

    /// Runs a check on whatever the checkout holds.
    pub(crate) fn run(&self, check: &Check, limit: Duration) -> Result<SuiteRun> {
        let dir = self.checkout.place(&check.dir());
        let mut run = suite::run(&self.checkout.runner(), &check.command.text, &dir, limit)?;
        run.output = self.checkout.in_users_terms(&run.output);
        Ok(run)
    }

    /// Runs a check unless it has run `early`, and once more if a test fails: only what fails both times counts.
    fn settle(
        &self,
        span: &Span,
        check: &Check,
        base: Option<&SuiteRun>,
        early: Option<SuiteRun>,
        notes: &mut Vec<String>,
    ) -> Result<(SuiteRun, Comparison)> {
        let (text, limit) = (&check.command.text, check.time_limit(base));
        let first = if let Some(run) = early {
            run
        } else {
            info!(activity = true, "running `{text}`");
            self.run(check, limit)?
        };
        let once = self.compare_across_moves(span, check, base, &first)?;
        if !is_worse(&once) || check.kind != CommandKind::Test || !matches!(first.end, End::Failed(_)) {
            return Ok((first, once));
        }
        info!(activity = true, "running `{text}` again, in case its failure is flaky");
        self.checkout.show(&span.work)?;
        let second = self.run(check, limit)?;
        let mut twice = self.compare_across_moves(span, check, base, &second)?;
        let mut flaky = once.newly_failing.clone();
        if !once.unexplained {
            let passed = |name: &String| first.tests.get(name) == Some(&suite::Outcome::Passed);
            flaky.extend(twice.newly_failing.extract_if(.., |name| passed(name)));
        }
        if !is_worse(&twice) {
            let what = if flaky.is_empty() { "It".to_owned() } else { some_of(&flaky) };
            let note = format!("`{text}` is flaky. {what} failed in one run and passed in another.");
            warn!("{note}");
            notes.push(note);
        }
        Ok((second, twice))
    }

    fn explain(
        &self,
        run: &SuiteRun,
        comparison: &Comparison,
        base: Option<&SuiteRun>,
        setup: Option<&String>,
    ) -> String {
        let mut parts = Vec::new();
        if !comparison.newly_failing.is_empty() {
            parts.push(format!("These fail because of the change: {}.", some_of(&comparison.newly_failing)));
        } else if run.end == End::Passed {
            parts.push("It ran tests before the change, and now it reports none.".into());
        }
        if !comparison.already_failing.is_empty() {
            parts.push(format!(
                "These failed before it, and may stay: {}.",
                some_of(&comparison.already_failing)
            ));
        }
        if base.is_some_and(|base| !base.is_explained()) {
            parts.push("It did not pass before the change either, and it has to now.".into());
        }
        parts.push(format!("{}\n(the command {})", run.output, run.end));
        parts.extend(setup.map(|why| format!("The set-up failed too. {why}")));
        parts.push(self.left_out_note());
        parts.join("\n\n")
    }

    /// Why something may work in the user's tree and not in the clean checkout.
    pub(crate) fn left_out_note(&self) -> String {
        let is_unusual = |repo: &NamedRepo, path: &Path| {
            workspace::PathKind::of_folder(repo.git.root(), path).is_none()
                && !self.checkout.place(&repo.git.root().join(path)).exists()
        };
        let ignored = self.repos.iter().flat_map(|repo| {
            let ignored = repo.git.ignored().unwrap_or_default().into_iter();
            ignored
                .filter(move |path| is_unusual(repo, path) && !path.starts_with(".agents"))
                .map(|path| path.to_string())
        });
        let ignored: Vec<_> = ignored.collect();
        let note = "This ran in a clean checkout of what the work commits. That has none of the uncommitted files that \
                    were there before the work, and nothing that git ignores";
        let note =
            if ignored.is_empty() { format!("{note}.") } else { format!("{note}: {}.", some_of(&ignored)) };
        let held = self.repos.iter().flat_map(|repo| Baseline::default().held_back(repo).unwrap_or_default());
        held.take(NAMED).fold(note, |note, held| format!("{note} It also lacks this: {held}."))
    }

    /// The services that have tests and no command for them.
    pub(crate) fn untested(&self, chosen: &Chosen) -> Vec<FailedCheck> {
        let mut untested = Vec::new();
        for (member, services) in chosen {
            let project = member.project();
            let lacks = |service: &&workspace::Service| {
                project.command(service, CommandKind::Test) == Lookup::NotFound
                    && project.service_has_tests(service)
            };
            let paths: BTreeSet<_> = services.iter().filter(lacks).map(|service| &service.path).collect();
            untested.extend(paths.into_iter().map(|path| FailedCheck::untested(self.at, member, path)));
        }
        untested
    }

    fn repo_of(&self, member: &Member) -> Option<&NamedRepo> {
        let holders = self.repos.iter().filter(|repo| member.path.starts_with(repo.git.root()));
        holders.max_by_key(|repo| repo.git.root().as_os_str().len())
    }
}

/// The commands of these kinds, each once, though several services share it.
pub(crate) fn checks<'a>(chosen: &Chosen<'a>, kinds: &[CommandKind]) -> Vec<Check<'a>> {
    let mut checks: Vec<Check> = Vec::new();
    for (member, services) in chosen {
        let project = member.project();
        for (kind, service) in kinds.iter().flat_map(|kind| services.iter().map(move |it| (*kind, it))) {
            let Some(command) = project.command(service, kind).found() else { continue };
            let check = Check { member, service: service.clone(), kind, command };
            if checks.iter().all(|it| (it.dir(), &it.command.text) != (check.dir(), &check.command.text)) {
                checks.push(check);
            }
        }
    }
    checks
}

/// With no base, every failure is new.
pub(crate) fn compare(base: Option<&SuiteRun>, run: &SuiteRun) -> Comparison {
    let mut alone = suite::compare(run, run);
    alone.newly_failing = std::mem::take(&mut alone.already_failing);
    base.map_or(alone, |base| suite::compare(base, run))
}

pub(crate) fn is_worse(comparison: &Comparison) -> bool {
    comparison.unexplained || !comparison.newly_failing.is_empty()
}

impl Check<'_> {
    fn time_limit(&self, base: Option<&SuiteRun>) -> Duration {
        suite::time_limit(base, self.member.settings.workspace.check_timeout)
    }

    /// `<repo>::<path>`.
    pub(crate) fn key(&self) -> String {
        format!("{}::{}", self.member.name, self.service.path)
    }

    /// Where it runs, in the user's tree.
    pub(crate) fn dir(&self) -> PathBuf {
        self.member.path.join(&self.command.dir).components().collect()
    }

    /// A linter that nobody asked for, and that did not work before the work, holds nothing up.
    pub(crate) fn is_left_out(&self, base: Option<&OnBase>) -> bool {
        self.kind == CommandKind::Lint
            && matches!(self.command.source, Source::Detected { .. })
            && base.is_some_and(|base| !base.run.is_explained())
    }

    pub(crate) fn red(&self, at: &Paths, output: String) -> FailedCheck {
        let check = CheckCommand::new(&self.command.text, at.portable(&self.dir()));
        FailedCheck { service: self.key(), repo_dir: at.portable(&self.member.path), check, output }
    }
}
