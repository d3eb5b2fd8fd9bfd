//! The base's own test files, run on the new code. What then fails is something that the work has changed, however
//! its own test files came to pass.

use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text, replace_unsynced};
use workhorse_kit::baseline::Baseline;
use workhorse_kit::clean::Commits;
use workhorse_kit::guard::Changes;
use workhorse_kit::suite::{self, Outcome, SuiteRun};
use workhorse_kit::workspace::{CommandKind, PathKind, Workspace};

use super::{Check, Flagged, Judged, OnBase, Suites, compare, is_worse};
use crate::shared::paths;
use crate::shared::span::Span;
use crate::shared::text::some_of;

/// In the run's folder, by the digest of the work's code.
const KEPT: &str = "old-tests";

#[derive(Serialize, Deserialize)]
struct Tried {
    base: Commits,
    broken: Vec<Broken>,
}

/// A test command that passes on the work, and not with the base's test files.
#[derive(Serialize, Deserialize)]
struct Broken {
    repo: String,
    command: String,
    /// The tests that fail, if the runner names them.
    tests: Vec<String>,
}

impl Suites<'_> {
    /// Adds what the base's tests say of work on which these checks have passed. The checkout must show the work.
    pub(super) fn try_old_tests(
        &self,
        span: &Span,
        checks: &[Check],
        bases: &[Option<OnBase>],
        judged: &mut Judged,
    ) -> Result<()> {
        let file = record(self.at, span)?;
        let tried = match read(&file).filter(|it| it.base == span.base) {
            Some(tried) => tried,
            None => Tried { base: span.base.clone(), broken: self.broken(span, checks, bases)? },
        };
        replace_unsynced(&file, json::to_string(&tried)?)?;
        for Broken { repo, tests, .. } in tried.broken.iter().filter(|it| !it.tests.is_empty()) {
            judged
                .notes
                .push(format!("These tests, as they were, fail on the new code: {}.", some_of(tests)));
            let commits = span.base.get(repo).zip(span.work.get(repo));
            if let Some((repo, (base, work))) = self.repos.iter().find(|it| it.name == *repo).zip(commits) {
                let found = Changes::between(repo, base, work)?.report().stand_ins_for(tests);
                let output = format!("With the test files as they were, these fail: {}.", some_of(tests));
                judged
                    .lost
                    .extend(found.into_iter().map(|it| Flagged::new(repo, it).with_output(output.clone())));
            }
        }
        Ok(())
    }

    fn broken(&self, span: &Span, checks: &[Check], bases: &[Option<OnBase>]) -> Result<Vec<Broken>> {
        let (documents, mut broken) = (paths::documents(&paths::book(self.at)?), Vec::new());
        for (check, base) in checks.iter().zip(bases).filter(|(check, _)| check.kind == CommandKind::Test) {
            let base = base.as_ref().map(|it| &it.run).filter(|it| it.is_explained());
            let Some((repo, base)) = self.repo_of(check.member).zip(base) else { continue };
            let (tests, others): (Vec<_>, Vec<_>) =
                span.changed(repo, &documents)?.into_iter().partition(|path| {
                    matches!(PathKind::of(repo.git.root(), path), PathKind::Test | PathKind::TestData)
                });
            if tests.is_empty() || others.is_empty() {
                continue;
            }
            info!(activity = true, "running `{}` with the tests as they were", check.command.text);
            self.checkout.show(&span.work)?;
            self.checkout.take_from(&repo.name, span.base.get(&repo.name), &tests)?;
            let limit = suite::time_limit(Some(base), check.member.settings.workspace.check_timeout);
            let comparison = compare(Some(base), &self.run(check, limit)?);
            self.checkout.show(&span.work)?;
            if is_worse(&comparison) {
                let tests =
                    comparison.newly_failing.into_iter().filter(|it| is_a_test_of(base, it)).collect();
                broken.push(Broken { repo: repo.name.clone(), command: check.command.text.clone(), tests });
            }
        }
        Ok(broken)
    }
}

/// A file that cannot be loaded is reported like a test, and is none.
fn is_a_test_of(base: &SuiteRun, name: &str) -> bool {
    let passed = |name| base.tests.get(name) == Some(&Outcome::Passed);
    !base.lists_passing || passed(name) || name.split_once(" (").is_some_and(|(test, _)| passed(test))
}

/// For a reviewer: the base's tests that failed on this work when it was checked. It runs nothing.
pub(crate) fn broken_old_tests(at: &Paths, baseline: &Baseline) -> Result<Vec<String>> {
    if !at.run_dir.join(KEPT).exists() {
        return Ok(Vec::new());
    }
    let span = Span::draft(&Workspace::of(at)?.repos()?, baseline, baseline, "")?;
    let lines = |Broken { command, tests, .. }| {
        let each = tests
            .iter()
            .map(|test| format!("`{test}` fails on the new code with the test files as they were"));
        let whole = format!("`{command}` does not pass on the new code with the test files as they were");
        each.chain(tests.is_empty().then_some(whole)).collect::<Vec<_>>()
    };
    Ok(read(&record(at, &span)?).into_iter().flat_map(|it| it.broken).flat_map(lines).collect())
}

/// The names of those of one repository that failed on this work.
pub(crate) fn failing_old_tests(at: &Paths, span: &Span, repo: &str) -> Result<Vec<String>> {
    let broken = read(&record(at, span)?).into_iter().flat_map(|it| it.broken);
    Ok(broken.filter(|it| it.repo == repo).flat_map(|it| it.tests).collect())
}

fn record(at: &Paths, span: &Span) -> Result<PathBuf> {
    Ok(at.run_dir.join(KEPT).join(span.code_digest(at)?).with_added_extension("json"))
}

fn read(file: &std::path::Path) -> Option<Tried> {
    json::from_str(&read_text(file, 64 * MIB).ok()?).ok()
}
