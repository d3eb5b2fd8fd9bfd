//! Finding each old assertion and case among the new ones.
//!
//! The account is kept by assertion rather than by test, so it does not matter how tests were renamed,
//! moved, split or merged. The surest matches are made first, and each new assertion answers for one old
//! one, unless it is repeated over a table.

use std::collections::{BTreeSet, HashSet};

use super::claim::Relation;
use super::file::Role;
use super::index::{Index, Place, TRIED};
use super::pair::Pair;
use super::step::Force;
use super::tables::Row;
use super::tokens::{holds, without};
use super::{Check, Suite, Test, successors};
use crate::{Expectation, Finding, Kind, code, some_of};

/// Where an old check is looked for.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// In the test that its own has become.
    Successor,
    Anywhere,
}

pub(super) struct Account<'s, 'a> {
    pub(super) old: &'s Suite<'a>,
    pub(super) new: &'s Suite<'a>,
    /// For each old test, the new one that it is.
    pub(super) successors: Vec<Option<usize>>,
    /// For each old test, the new ones that have taken something over from it.
    pub(super) heirs: Vec<BTreeSet<usize>>,
    /// The old checks and rows that nothing answers for.
    pub(super) open_checks: Vec<Place>,
    pub(super) open_rows: Vec<Place>,
    /// For each new test, the checks and rows that answer for nothing.
    pub(super) free_checks: Vec<BTreeSet<usize>>,
    pub(super) free_rows: Vec<BTreeSet<usize>>,
    pub(super) expectations: Vec<Expectation>,
    pub(super) revisions: Vec<Finding>,
    /// The items that each list of inputs has lost, and the finding.
    pub(super) shortened: Vec<(Vec<String>, Finding)>,
    /// The old tests in which an assertion has only had its expected value changed.
    revised: HashSet<usize>,
    /// The new checks that are repeated over a table, and so can answer for more than they do.
    shared: HashSet<Place>,
    checks: Index<'s>,
    rows: Index<'s>,
    /// The free rows that share a rare value with the check being matched.
    near_rows: Vec<Place>,
}

impl<'s, 'a> Account<'s, 'a> {
    pub(super) fn of(old: &'s Suite<'a>, new: &'s Suite<'a>) -> Self {
        let mut account = Self::open(old, new);
        account.match_rows(Reach::Successor, |was, now| was.spelling == now.spelling);
        account.match_checks(Reach::Successor, |_, it| it.was.key == it.now.key);
        account.open_checks.retain(|&(test, check)| old.tests[test].checks[check].is_required());
        account.open_rows.retain(|&(test, row)| old.tests[test].rows[row].is_required);

        account.match_checks(Reach::Anywhere, |account, it| it.is_verbatim() && account.checks_the_same(it));
        account.match_checks(Reach::Successor, |_, it| it.is_verbatim());
        account.match_checks(Reach::Successor, |_, it| {
            it.was.shape == it.now.shape
                && it.was.inputs == it.now.inputs
                && it.from.checks.len() == it.to.checks.len()
        });
        account.match_checks(Reach::Anywhere, Self::checks_the_same);
        account.match_renamed_tests();
        account.match_checks(Reach::Successor, |_, it| it.is_verbatim());
        account.match_checks(Reach::Successor, |_, it| it.was.shape == it.now.shape);
        account.match_checks(Reach::Anywhere, Self::differs_in_one_value);
        account.match_checks(Reach::Anywhere, |it, pair| {
            pair.is_verbatim()
                && pair.was.values.len() > 2
                && it.free_checks[pair.place.0].contains(&pair.place.1)
        });
        account.match_split_checks();
        let can_stand_in = |it: &Pair| it.now.force == Force::Required || it.now.force == it.was.force;
        account.match_checks(Reach::Successor, |_, it| {
            can_stand_in(it) && it.was.claim.relation == it.now.claim.relation
        });
        account.match_checks(Reach::Successor, |_, it| can_stand_in(it));
        account.match_counts();
        account.drop_implied_checks();
        account.drop_chores();

        account.match_rows(Reach::Anywhere, |was, now| {
            was.spelling == now.spelling || (!was.data.is_empty() && holds(&now.values, &was.data))
        });
        account.match_unrolled_rows();
        account.match_rows(Reach::Successor, |was, now| was.input().is_some() && was.input() == now.input());
        account.match_rows(Reach::Successor, |_, _| true);
        account.drop_merged_tables();
        account.drop_duplicates();
        account
    }

    fn open(old: &'s Suite<'a>, new: &'s Suite<'a>) -> Self {
        let places = |suite: &Suite, count: fn(&Test) -> usize| -> Vec<Place> {
            let tests = suite.tests.iter().enumerate();
            tests.flat_map(|(at, test)| (0..count(test)).map(move |it| (at, it))).collect()
        };
        let (mut checks, mut rows) = (Index::default(), Index::default());
        for (test, at) in places(new, |test| test.checks.len()) {
            checks.add((test, at), new.tests[test].checks[at].terms());
        }
        for (test, at) in places(new, |test| test.rows.len()) {
            rows.add((test, at), new.tests[test].rows[at].terms());
        }
        let successors = successors::plain(&old.tests, &new.tests);
        Self {
            old,
            new,
            heirs: successors.iter().map(|successor| successor.iter().copied().collect()).collect(),
            successors,
            open_checks: places(old, |test| test.checks.len()),
            open_rows: places(old, |test| test.rows.len()),
            free_checks: new.tests.iter().map(|test| (0..test.checks.len()).collect()).collect(),
            free_rows: new.tests.iter().map(|test| (0..test.rows.len()).collect()).collect(),
            expectations: Vec::new(),
            revisions: Vec::new(),
            shortened: Vec::new(),
            revised: HashSet::new(),
            shared: HashSet::new(),
            checks,
            rows,
            near_rows: Vec::new(),
        }
    }

    /// Whether something of an old test may be found in a new one. A helper may never be called, so it
    /// answers only for itself.
    fn reaches(&self, test: usize, to: usize, reach: Reach) -> bool {
        self.successors[test] == Some(to)
            || (reach == Reach::Anywhere && self.new.tests[to].role == Role::Test)
    }

    /// The new checks that may answer for an old one, the likeliest first.
    fn candidates(&mut self, (test, check): Place, reach: Reach) -> Vec<Place> {
        let (was, new, free) = (&self.old.tests[test].checks[check], self.new, &self.free_checks);
        let is_free = |(to, now): Place| free[to].contains(&now);
        let repeats = |(to, now): Place| new.tests[to].checks[now].repeats;
        let kin = self.successors[test].iter().chain(self.heirs[test].iter().rev().take(2));
        let mut places: Vec<_> =
            kin.flat_map(|&to| free[to].iter().take(TRIED).map(move |&now| (to, now))).collect();
        places.extend(self.checks.find(was.terms(), |it| is_free(it) || repeats(it)));
        if reach == Reach::Anywhere {
            self.near_rows = self.rows.find(was.terms(), |(to, row)| self.free_rows[to].contains(&row));
            let tables: BTreeSet<_> =
                self.near_rows.iter().map(|(to, _)| *to).chain(self.successors[test]).collect();
            let all = |to: usize| (0..new.tests[to].checks.len().min(TRIED)).map(move |now| (to, now));
            places.extend(tables.into_iter().flat_map(all).filter(|it| repeats(*it)));
        }
        places.retain(|&it| {
            (is_free(it) || (reach == Reach::Anywhere && repeats(it))) && self.reaches(test, it.0, reach)
        });
        places
    }

    pub(super) fn pair(&self, (test, check): Place, place: Place) -> Pair<'s, 'a> {
        let (from, to) = (&self.old.tests[test], &self.new.tests[place.0]);
        Pair { was: &from.checks[check], now: &to.checks[place.1], from, to, place }
    }

    fn match_checks(&mut self, reach: Reach, fits: impl Fn(&Self, &Pair<'s, 'a>) -> bool) {
        for was in std::mem::take(&mut self.open_checks) {
            let is_lone = reach == Reach::Successor && self.successors[was.0].is_none();
            let places = if is_lone { Vec::new() } else { self.candidates(was, reach) };
            let mut pairs = places.into_iter().map(|place| self.pair(was, place));
            match pairs.find(|pair| pair.is_as_sure() && fits(self, pair) && !pair.is_looser()) {
                Some(pair) => self.settle(was.0, &pair),
                None => self.open_checks.push(was),
            }
        }
    }

    fn settle(&mut self, test: usize, pair: &Pair) {
        let (to, now) = pair.place;
        if self.free_checks[to].remove(&now) && pair.now.repeats && !pair.was.repeats {
            self.shared.insert(pair.place);
        }
        self.heirs[test].insert(to);
        self.expectations.extend(pair.expectation());
        self.revisions.extend(pair.reversal());
        if let Some((items, are_inputs)) = pair.dropped_items(self.old, self.new) {
            let detail = format!(
                "has lost {} from {}",
                some_of(items.iter().map(String::as_str)),
                code(pair.was.written)
            );
            let finding = |detail| Finding::new(Kind::Weakened, pair.to.path, &pair.to.title, detail);
            if are_inputs {
                self.shortened.push((items, finding(detail)));
            } else if pair.was.inputs == pair.now.inputs {
                self.revisions.push(finding(format!("{detail}, though only tests have changed")));
            }
        }
        if pair.was.shape == pair.now.shape && pair.was.values != pair.now.values {
            self.revised.insert(test);
        }
    }

    /// Whether the new check looks at the same things, with the same values, however it is written.
    fn checks_the_same(&self, pair: &Pair) -> bool {
        let Pair { was, now, to, place: (test, check), .. } = *pair;
        // The call that must fail holds many values, and may have a limit's by chance.
        let is_by_chance = (was.claim.relation, now.claim.relation) == (Relation::Bound, Relation::Raises);
        if is_by_chance || !self.has_subjects(pair) {
            return false;
        }
        let is_set_up = |value: &&String| to.values.contains(*value) || to.setting.values.contains(*value);
        let mut missing = without(&was.values, &now.all_values());
        missing.extend(was.inputs.iter().filter(|value| !is_set_up(value)).cloned());
        let is_telling = !(was.values.is_empty()
            && was.inputs.is_empty()
            && was.subjects.is_empty()
            && was.action.is_none());
        let in_a_row = || {
            let near = self.near_rows.iter().filter(|(to, _)| *to == test).map(|(_, row)| &to.rows[*row]);
            // One column can serve as both the input and the expected value.
            let is_all_of = |row: &Row| BTreeSet::from_iter(&row.data) == BTreeSet::from_iter(&missing);
            near.into_iter().any(|row| holds(&row.values, &missing) || is_all_of(row))
        };
        let is_taken = !self.free_checks[test].contains(&check) && !self.shared.contains(&pair.place);
        (is_telling || pair.is_verbatim())
            && match now.repeats {
                false => missing.is_empty(),
                true if missing.is_empty() => !is_taken,
                true if to.rows.is_empty() => !is_taken && missing.iter().all(|value| is_set_up(&value)),
                true => in_a_row(),
            }
    }

    /// Whether the new test still uses what the old check did, but for functions that are no more.
    fn has_subjects(&self, Pair { was, to, .. }: &Pair) -> bool {
        let is_kept = |name: &&str| {
            to.names.contains(name)
                || (self.old.functions.contains(name) && !self.new.functions.contains(name))
        };
        was.subjects.iter().all(is_kept)
            && was.action.is_none_or(|it| is_kept(&it) || to.setting.callees.contains(it))
    }

    /// A test that was renamed as its expected value changed.
    fn differs_in_one_value(&self, pair: &Pair) -> bool {
        let Pair { was, now, place: (test, check), .. } = *pair;
        was.shape == now.shape && self.free_checks[test].contains(&check) && self.has_subjects(pair) && {
            let [before, after] = [was, now].map(Check::all_values);
            before.len() == after.len()
                && before.iter().zip(&after).filter(|(was, now)| was != now).count() == 1
        }
    }

    fn match_renamed_tests(&mut self) {
        let (old, new) = (self.old, self.new);
        let taken: HashSet<_> = self.successors.iter().flatten().collect();
        let open: BTreeSet<_> = self.open_checks.iter().map(|(test, _)| *test).collect();
        let lone =
            open.into_iter().filter(|at| self.successors[*at].is_none()).map(|at| (at, &old.tests[at]));
        let fresh = new.tests.iter().enumerate().filter(|(at, _)| !taken.contains(at));
        let is_test = |(_, test): &(usize, &Test)| test.role == Role::Test;
        let fresh: Vec<_> =
            fresh.filter(is_test).filter(|(at, _)| !self.free_checks[*at].is_empty()).collect();
        for (from, to) in successors::alike(&lone.filter(is_test).collect::<Vec<_>>(), &fresh) {
            self.successors[from] = Some(to);
            self.heirs[from].insert(to);
        }
    }

    /// One comparison of a whole that became several of its parts, with all of its values.
    fn match_split_checks(&mut self) {
        for was in std::mem::take(&mut self.open_checks) {
            let places = BTreeSet::from_iter(self.candidates(was, Reach::Successor));
            let pairs = places.into_iter().map(|place| self.pair(was, place));
            let parts: Vec<_> =
                pairs.filter(|it| it.is_as_sure() && it.now.claim.looks_at_part_of(&it.was.claim)).collect();
            let words = parts.iter().flat_map(|it| it.now.names.iter().map(|name| name.to_lowercase()));
            let values: Vec<_> = parts.iter().flat_map(|it| it.now.values.clone()).chain(words).collect();
            match &parts[..] {
                [first, _, ..] if holds(&values, &first.was.values) => self.settle(was.0, first),
                _ => self.open_checks.push(was),
            }
        }
    }

    /// Where a test follows a new behaviour, a look into one item may give way to an exact count of them.
    fn match_counts(&mut self) {
        for was in std::mem::take(&mut self.open_checks) {
            let places = if self.revised.contains(&was.0) {
                self.candidates(was, Reach::Successor)
            } else {
                Vec::new()
            };
            let is_a_count = |it: &Pair| {
                (it.was.claim.relation, it.now.claim.relation) == (Relation::Exact, Relation::Size)
                    && it.now.subjects.len() < it.was.subjects.len()
                    && !it.now.values.is_empty()
                    && it.is_as_sure()
            };
            match places.into_iter().map(|place| self.pair(was, place)).find(is_a_count) {
                Some(pair) => self.settle(was.0, &pair),
                None => self.open_checks.push(was),
            }
        }
    }

    fn match_rows(&mut self, reach: Reach, fits: impl Fn(&Row, &Row) -> bool) {
        for (test, row) in std::mem::take(&mut self.open_rows) {
            let (was, free) = (&self.old.tests[test].rows[row], &self.free_rows);
            let near = self.rows.find(was.terms(), |(to, now)| free[to].contains(&now));
            let heirs = &self.heirs[test];
            let near =
                near.into_iter().filter(|(to, _)| heirs.contains(to) || self.reaches(test, *to, reach));
            let first = heirs.iter().flat_map(|&to| free[to].iter().map(move |&now| (to, now))).take(TRIED);
            let Some((to, now)) =
                near.chain(first).find(|&(to, now)| fits(was, &self.new.tests[to].rows[now]))
            else {
                self.open_rows.push((test, row));
                continue;
            };
            self.free_rows[to].remove(&now);
            self.heirs[test].insert(to);
            let (to, now) = (&self.new.tests[to], &self.new.tests[to].rows[now]);
            let fields = was.fields_lost_in(now).into_iter();
            for (_, field) in
                fields.filter(|(name, field)| was.is_required && to.checks_only_if_given(name, field))
            {
                let detail =
                    format!("has lost {} from a case, which is no longer checked for it", code(field));
                let finding = Finding::new(Kind::Weakened, to.path, &to.title, detail);
                self.shortened.push((vec![field.into()], finding));
            }
            if was.is_required && was.spelling != now.spelling && was.data != now.data {
                self.expectations.push(to.expectation(&was.written, &now.written));
            }
        }
    }

    /// Cases that became assertions of their own.
    fn match_unrolled_rows(&mut self) {
        let known: HashSet<_> =
            self.old.tests.iter().flat_map(|test| &test.checks).map(|it| &it.key).collect();
        let tests = self.new.tests.iter().filter(|test| test.role == Role::Test);
        let fresh = tests.flat_map(|test| &test.checks);
        let fresh = fresh.filter(|it| it.is_required() && it.doubt.is_none() && !known.contains(&it.key));
        let fresh: Vec<_> = fresh.map(Check::all_values).collect();
        let mut index = Index::default();
        for (at, values) in fresh.iter().enumerate() {
            index.add((at, 0), values.iter().map(String::as_str));
        }
        self.open_rows.retain(|&(test, row)| {
            let data = &self.old.tests[test].rows[row].data;
            !index
                .find(data.iter().map(String::as_str), |_| true)
                .iter()
                .any(|(at, _)| holds(&fresh[*at], data) && fresh[*at].len() < 4 * data.len() + 12)
        });
    }
}
