//! Old checks, rows and tests that nothing answers for, and that the tests are as strong without.

use std::collections::{HashMap, HashSet};

use super::claim::Relation;
use super::file::Role;
use super::index::TRIED;
use super::matching::Account;
use super::pair::Pair;
use super::tokens::holds;

/// The packages of Go's library with which a test sets things up and clears them away.
const CHORES: [&str; 6] = ["os", "ioutil", "io", "filepath", "http", "net"];

impl Account<'_, '_> {
    /// A check that a chore gave no error, which goes with the chore: `t.TempDir()` needs no `os.Remove`.
    pub(super) fn drop_chores(&mut self) {
        let (old, new, successors) = (self.old, self.new, &self.successors);
        self.open_checks.retain(|&(test, check)| {
            let (from, was) = (&old.tests[test], &old.tests[test].checks[check]);
            let Some(to) = successors[test].map(|at| &new.tests[at]) else { return true };
            let is_dropped = |name: &str| {
                let mut calls = CHORES.iter().map(|package| format!(" {package} . {name} ("));
                calls.any(|call| to.body.matches(&call).count() < from.body.matches(&call).count())
            };
            let is_of_an_error = was.names.iter().any(|name| name.to_lowercase().contains("err"));
            let mut calls =
                was.subjects.iter().copied().chain(was.action.filter(|_| was.subjects.is_empty()));
            !(was.claim.relation == Relation::Absent && is_of_an_error && calls.any(is_dropped))
        });
    }

    /// Checks that another makes needless: fields that gave way to a whole object, and a test for null
    /// of something that is then looked into, or that a rewrite has done away with.
    pub(super) fn drop_implied_checks(&mut self) {
        let mut open = std::mem::take(&mut self.open_checks);
        open.retain(|&was| {
            let all = |&to: &usize| (0..self.new.tests[to].checks.len()).map(move |now| (to, now));
            let pairs = self.heirs[was.0].iter().flat_map(all).take(4 * TRIED).map(|now| self.pair(was, now));
            !pairs.filter(Pair::is_as_sure).any(|it| {
                let Pair { was, now, .. } = it;
                let is_merged = || {
                    !was.values.is_empty()
                        && holds(&now.values, &was.values)
                        && !it.from.shapes.contains(&now.shape)
                        && !it.is_looser()
                };
                let is_needless = || {
                    let mut subjects = was.names.iter().filter(|name| !was.is_a_verb(name) && **name != "t");
                    let (Some(name), None) = (subjects.next(), subjects.next()) else { return false };
                    let is_looked_into = now.claim.relation != Relation::Exists
                        && now.spelling.contains(&format!("{name} . "));
                    let is_rewritten = !it.to.uses.contains(name)
                        && !it.from.shapes.contains(&now.shape)
                        && now.is_required();
                    was.values.is_empty()
                        && was.through.is_none()
                        && match was.claim.relation {
                            Relation::Exists => is_looked_into || is_rewritten,
                            Relation::Truth => is_rewritten && now.claim.relation == Relation::Raises,
                            _ => false,
                        }
                };
                // Two looks at the parts of a text, which gave way to one at all of it.
                let is_tightened = || {
                    (was.claim.relation, now.claim.relation) == (Relation::Partial, Relation::Exact)
                        && !it.from.shapes.contains(&now.shape)
                        && now
                            .claim
                            .sides
                            .iter()
                            .any(|side| matches!(side[..], [name] if was.names.contains(name.text)))
                };
                is_merged() || is_needless() || is_tightened()
            })
        });
        self.open_checks = open;
    }

    /// A table test whose cases have all joined another, which asserts the same of them.
    pub(super) fn drop_merged_tables(&mut self) {
        let with_open_rows: HashSet<_> = self.open_rows.iter().map(|(test, _)| *test).collect();
        let mut open = std::mem::take(&mut self.open_checks);
        open.retain(|&was| {
            let all = |&to: &usize| (0..self.new.tests[to].checks.len()).map(move |now| (to, now));
            let mut pairs = self.heirs[was.0].iter().flat_map(all).take(TRIED).map(|now| self.pair(was, now));
            let is_alike = |it: Pair| {
                it.was.repeats
                    && it.now.repeats
                    && it.was.claim.relation == it.now.claim.relation
                    && it.is_as_sure()
                    && !it.is_looser()
                    && it.to.rows.len() > it.from.rows.len()
                    && it.to.name != it.from.name
            };
            self.old.tests[was.0].rows.is_empty() || with_open_rows.contains(&was.0) || !pairs.any(is_alike)
        });
        self.open_checks = open;
    }

    /// A test or a row that is gone, while its twin stays.
    pub(super) fn drop_duplicates(&mut self) {
        let (old, new) = (self.old, self.new);
        let tests = || new.tests.iter().enumerate().filter(|(_, test)| test.role == Role::Test);
        let twins: HashMap<_, _> =
            tests().flat_map(|(at, test)| test.twin_keys().map(move |key| (key, at))).collect();
        let mut copies = HashSet::new();
        for (at, test) in old.tests.iter().enumerate().filter(|(at, _)| self.successors[*at].is_none()) {
            if let Some(twin) = test.twin_keys().find_map(|key| twins.get(&key)) {
                self.heirs[at].insert(*twin);
                copies.insert(at);
            }
        }
        self.open_checks.retain(|(test, _)| !copies.contains(test));
        let rows = tests().flat_map(|(at, test)| test.rows.iter().map(move |row| (at, &row.unnamed)));
        let rows: HashSet<_> = rows.collect();
        self.open_rows.retain(|&(test, row)| {
            let was = &old.tests[test].rows[row].unnamed;
            !copies.contains(&test) && !self.heirs[test].iter().any(|heir| rows.contains(&(*heir, was)))
        });
    }
}
