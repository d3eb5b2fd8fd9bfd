//! An old failure stays an old one when its file is moved.

use workhorse_engine::prelude::*;
use workhorse_kit::suite::{Comparison, Outcome, SuiteRun};

use super::{Check, Suites, compare};
use crate::shared::span::Span;

impl Suites<'_> {
    pub(super) fn compare_across_moves(
        &self,
        span: &Span,
        check: &Check,
        base: Option<&SuiteRun>,
        run: &SuiteRun,
    ) -> Result<Comparison> {
        let mut comparison = compare(base, run);
        let base = base.filter(|base| base.tests.values().any(|it| *it == Outcome::Failed));
        let (Some(base), Some(repo)) = (base, self.repo_of(check.member)) else { return Ok(comparison) };
        let commits = span.base.get(&repo.name).zip(span.work.get(&repo.name));
        let Some((from, to)) = commits.filter(|_| !comparison.newly_failing.is_empty()) else {
            return Ok(comparison);
        };
        let dir = repo.git.relative(check.dir())?;
        for paths in repo.git.renames(from, to)? {
            let [Some(old), Some(new)] = paths.each_ref().map(|it| it.strip_prefix(&dir).ok()?.to_str())
            else {
                continue;
            };
            let is_old = |name: &mut String| {
                let before = name.replacen(new, old, 1);
                base.tests.get(&before) == Some(&Outcome::Failed) && !run.tests.contains_key(&before)
            };
            comparison.already_failing.extend(comparison.newly_failing.extract_if(.., is_old));
        }
        Ok(comparison)
    }
}
