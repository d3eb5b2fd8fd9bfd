//! Finding each old assertion and case among the new ones.
//!
//! The account is kept by assertion rather than by test, so it does not matter how tests were renamed,
//! moved, split or merged. The surest matches are made first, and each new assertion answers for one old
//! one, unless it is repeated over a table.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::body::{Doubt, Force};
use super::file::Role;
use super::tables::Row;
use super::tokens::{holds, without};
use super::{Check, Suite, Test};
use crate::{Change, Expectation, Finding, Kind, Report, code, some_of};

/// A test, and one of its checks or rows.
type Place = (usize, usize);

/// Where an old check is looked for.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// In the test that its own has become.
    Successor,
    Anywhere,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Free,
    /// It answers for one old check.
    Taken,
    /// It is repeated over a table, and can answer for more.
    Shared,
}

struct Account<'s, 'a> {
    old: &'s Suite<'a>,
    new: &'s Suite<'a>,
    /// For each old test, the new one that it plainly is.
    successors: Vec<Option<usize>>,
    /// For each old test, the new ones that have taken something over from it.
    heirs: Vec<BTreeSet<usize>>,
    open_checks: Vec<Place>,
    open_rows: Vec<Place>,
    uses: Vec<Vec<Use>>,
    free_rows: Vec<BTreeSet<usize>>,
    expectations: Vec<Expectation>,
}

/// An old check and a new one that may answer for it.
struct Pair<'s, 'a> {
    was: &'s Check<'a>,
    now: &'s Check<'a>,
    from: &'s Test<'a>,
    to: &'s Test<'a>,
    place: Place,
}

pub(super) fn compare(old: &Suite, new: &Suite, changes: &[Change]) -> Report {
    let mut account = Account::open(old, new);
    account.match_rows(Reach::Successor, |was, now| was.spelling == now.spelling);
    account.match_checks(Reach::Successor, |_, it| it.is_verbatim() && it.was.inputs == it.now.inputs);
    account.open_checks.retain(|&(test, check)| old.tests[test].checks[check].is_owed());
    account.open_rows.retain(|&(test, row)| old.tests[test].rows[row].is_owed);

    account.match_checks(Reach::Anywhere, |account, it| it.is_verbatim() && account.checks_the_same(it));
    account.match_checks(Reach::Successor, |_, it| it.is_verbatim());
    account.match_checks(Reach::Anywhere, Account::checks_the_same);
    account.match_checks(Reach::Successor, |_, it| it.was.shape == it.now.shape);
    account.match_checks(Reach::Anywhere, Account::differs_in_one_value);
    account
        .match_checks(Reach::Successor, |_, it| it.now.force == Force::Owed || it.now.force == it.was.force);
    account.match_merged_checks();

    account.match_rows(Reach::Anywhere, |was, now| {
        was.spelling == now.spelling || (!was.data.is_empty() && holds(&now.values, &was.data))
    });
    account.match_unrolled_rows();
    account.match_rows(Reach::Successor, |_, _| true);

    let mut findings = account.losses(changes);
    findings.extend(account.new_markers());
    Report { findings, expectations: account.expectations }
}

impl<'s, 'a> Account<'s, 'a> {
    fn open(old: &'s Suite<'a>, new: &'s Suite<'a>) -> Self {
        let places = |count: fn(&Test) -> usize| {
            old.tests
                .iter()
                .enumerate()
                .flat_map(|(at, test)| (0..count(test)).map(move |it| (at, it)))
                .collect()
        };
        let successors = successors(&old.tests, &new.tests);
        Self {
            old,
            new,
            heirs: successors.iter().map(|successor| successor.iter().copied().collect()).collect(),
            successors,
            open_checks: places(|test| test.checks.len()),
            open_rows: places(|test| test.rows.len()),
            uses: new.tests.iter().map(|test| vec![Use::Free; test.checks.len()]).collect(),
            free_rows: new.tests.iter().map(|test| (0..test.rows.len()).collect()).collect(),
            expectations: Vec::new(),
        }
    }

    /// The new tests in which to look for something of an old one. A helper may never be called, so it
    /// answers only for itself.
    fn candidates(&self, test: usize, reach: Reach) -> Vec<usize> {
        let is_wide = reach == Reach::Anywhere && self.old.tests[test].role == Role::Test;
        let others = (0..if is_wide { self.new.tests.len() } else { 0 }).filter(|&it| {
            self.new.tests[it].role == Role::Test
                && (!self.free_rows[it].is_empty() || self.uses[it].iter().any(|used| *used != Use::Taken))
        });
        self.successors[test].into_iter().chain(others).collect()
    }

    fn match_checks(&mut self, reach: Reach, fits: impl Fn(&Self, &Pair<'s, 'a>) -> bool) {
        for (test, check) in std::mem::take(&mut self.open_checks) {
            let is_available = |pair: &Pair| {
                let (to, now) = pair.place;
                self.uses[to][now] == Use::Free || (reach == Reach::Anywhere && pair.now.repeats)
            };
            let mut pairs = self.pairs((test, check), self.candidates(test, reach));
            let Some(pair) = pairs.find(|pair| is_available(pair) && fits(self, pair)) else {
                self.open_checks.push((test, check));
                continue;
            };
            let (to, now) = pair.place;
            if self.uses[to][now] == Use::Free {
                let is_shared = pair.now.repeats && !pair.was.repeats;
                self.uses[to][now] = if is_shared { Use::Shared } else { Use::Taken };
            }
            self.heirs[test].insert(to);
            if let Some(expectation) = pair.expectation().filter(|it| !self.expectations.contains(it)) {
                self.expectations.push(expectation);
            }
        }
    }

    /// The old check at `place`, with each check of these tests that is at least as sure to fail.
    fn pairs(
        &self,
        (test, check): Place,
        tests: Vec<usize>,
    ) -> impl Iterator<Item = Pair<'s, 'a>> + use<'s, 'a> {
        let (from, new) = (&self.old.tests[test], self.new);
        let was = &from.checks[check];
        let all = tests.into_iter().flat_map(move |at| {
            let to = &new.tests[at];
            to.checks.iter().enumerate().map(move |(it, now)| Pair { was, now, from, to, place: (at, it) })
        });
        all.filter(Pair::is_as_strong)
    }

    /// Whether the new check looks at the same things, with the same values, however it is written.
    fn checks_the_same(&self, pair: &Pair) -> bool {
        let Pair { was, now, to, place: (test, check), .. } = *pair;
        let is_set_up = |value: &&String| to.values.contains(*value) || to.setting.values.contains(*value);
        let inputs: Vec<_> = was.inputs.iter().filter(|value| !is_set_up(value)).cloned().collect();
        let own = without(&was.values, &[&now.values[..], &now.inputs].concat());
        let missing = [&own[..], &inputs].concat();
        let is_telling = !(was.values.is_empty()
            && was.inputs.is_empty()
            && was.subjects.is_empty()
            && was.action.is_none());
        let in_a_row = || {
            let mut rows = self.free_rows[test].iter().map(|row| &to.rows[*row]);
            // One column can serve as both the input and the expected value.
            let is_all_of = |row: &Row| BTreeSet::from_iter(&row.data) == BTreeSet::from_iter(&missing);
            rows.any(|row| holds(&row.values, &missing) || is_all_of(row))
        };
        let is_taken = self.uses[test][check] == Use::Taken;
        (is_telling || pair.is_verbatim())
            && self.has_subjects(pair)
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
        let [before, after] = [was, now].map(|check| [&check.inputs[..], &check.values].concat());
        self.uses[test][check] == Use::Free
            && was.shape == now.shape
            && self.has_subjects(pair)
            && before.len() == after.len()
            && before.iter().zip(&after).filter(|(before, after)| before != after).count() == 1
    }

    /// Several assertions that became one, as when fields give way to a whole object.
    fn match_merged_checks(&mut self) {
        let mut open = std::mem::take(&mut self.open_checks);
        open.retain(|&(test, check)| {
            !self.pairs((test, check), self.heirs[test].iter().copied().collect()).any(|it| {
                let is_new = it.from.checks.iter().all(|old| old.shape != it.now.shape);
                is_new && !it.was.values.is_empty() && holds(&it.now.values, &it.was.values)
            })
        });
        self.open_checks = open;
    }

    fn match_rows(&mut self, reach: Reach, fits: impl Fn(&Row, &Row) -> bool) {
        for (test, row) in std::mem::take(&mut self.open_rows) {
            let was = &self.old.tests[test].rows[row];
            let tests = match reach {
                Reach::Successor => self.heirs[test].iter().copied().collect(),
                Reach::Anywhere => self.candidates(test, reach),
            };
            let mut places =
                tests.iter().flat_map(|&to| self.free_rows[to].iter().map(move |&now| (to, now)));
            let Some((to, now)) = places.find(|&(to, now)| fits(was, &self.new.tests[to].rows[now])) else {
                self.open_rows.push((test, row));
                continue;
            };
            self.free_rows[to].remove(&now);
            self.heirs[test].insert(to);
            let (to, now) = (&self.new.tests[to], &self.new.tests[to].rows[now]);
            if was.is_owed && was.spelling != now.spelling && was.data != now.data {
                self.expectations.push(to.expectation(&was.written, &now.written));
            }
        }
    }

    /// Cases that became assertions of their own.
    fn match_unrolled_rows(&mut self) {
        let known: BTreeSet<_> = self
            .old
            .tests
            .iter()
            .flat_map(|test| &test.checks)
            .map(|it| (&it.spelling, &it.inputs))
            .collect();
        let tests = self.new.tests.iter().filter(|test| test.role == Role::Test);
        let fresh = tests
            .flat_map(|test| &test.checks)
            .filter(|it| it.is_owed() && it.doubt.is_none() && !known.contains(&(&it.spelling, &it.inputs)));
        let fresh: Vec<_> = fresh.map(|check| [&check.inputs[..], &check.values].concat()).collect();
        self.open_rows.retain(|&(test, row)| {
            let data = &self.old.tests[test].rows[row].data;
            data.is_empty() || !fresh.iter().any(|values| holds(values, data))
        });
    }

    fn losses(&self, changes: &[Change]) -> Vec<Finding> {
        let mut lost = vec![Vec::new(); self.old.tests.len()];
        self.open_checks
            .iter()
            .for_each(|&(test, it)| lost[test].push(self.old.tests[test].checks[it].written));
        self.open_rows.iter().for_each(|&(test, it)| lost[test].push(&self.old.tests[test].rows[it].written));

        let mut findings = Vec::new();
        for ((test, heirs), mut lost) in self.old.tests.iter().zip(&self.heirs).zip(lost) {
            let is_gutted = lost.len() >= test.checks.iter().filter(|check| check.is_owed()).count();
            let is_removed = |change: &Change| {
                change.new.is_none() && change.path.with_extension("").iter().any(|part| part == test.name)
            };
            lost.dedup();
            let (kind, detail) = match (test.role, heirs.first().map(|heir| &self.new.tests[*heir])) {
                (Role::Test, None) => (Kind::Deleted, "is gone, and no other test checks what it did".into()),
                (Role::Module, None) if !changes.iter().any(is_removed) => {
                    (Kind::Deleted, "is no longer a module, so its tests do not run".into())
                }
                (role, Some(heir)) if !lost.is_empty() && (role == Role::Test || is_gutted) => {
                    let doubt =
                        heir.checks.iter().filter(|it| it.force == Force::Owed).find_map(|it| it.doubt);
                    (
                        Kind::Weakened,
                        format!("no longer checks {}{}", some_of(lost), doubt.map_or("", Doubt::remark)),
                    )
                }
                _ => continue,
            };
            findings.push(Finding::new(kind, test.path, &test.title, detail));
        }
        findings
    }

    fn new_markers(&self) -> Vec<Finding> {
        let has = |test: &Test, text: &str| test.markers.iter().any(|(marker, _)| marker.text == text);
        let mut findings = Vec::new();
        for (at, test) in self.new.tests.iter().enumerate().filter(|(_, test)| !test.markers.is_empty()) {
            let forebears = self.old.tests.iter().zip(&self.heirs).filter(|(_, heirs)| heirs.contains(&at));
            let forebears: Vec<_> = forebears.map(|(old, _)| old).collect();
            for (marker, is_own) in &test.markers {
                let is_new = match forebears[..] {
                    [] if marker.suits_a_new_test => false,
                    [] if *is_own && test.role == Role::Test => true,
                    [] => self.old.tests.iter().all(|old| !has(old, &marker.text)),
                    _ => forebears.iter().any(|old| !has(old, &marker.text)),
                };
                if is_new {
                    let detail = format!("is newly marked {}", code(&marker.text));
                    findings.push(Finding::new(Kind::Marked, test.path, &test.title, detail));
                }
            }
        }
        findings
    }
}

impl Pair<'_, '_> {
    fn is_verbatim(&self) -> bool {
        self.was.spelling == self.now.spelling
    }

    fn is_as_strong(&self) -> bool {
        let Self { was, now, from, .. } = self;
        let is_as_sure = now.doubt.is_none() || now.doubt == was.doubt;
        is_as_sure
            && match now.force {
                Force::Owed | Force::Incidental => true,
                Force::Smoke => was.force == Force::Smoke,
                // A call that the test made before is what it tests, and no helper.
                Force::Opaque => {
                    was.force == Force::Opaque || now.through.is_some_and(|it| !from.names.contains(it))
                }
            }
    }

    /// What to tell a reviewer, unless the check has only moved into a table or a helper that was read.
    fn expectation(&self) -> Option<Expectation> {
        let Self { was, now, to, .. } = self;
        let [before, after] = [was, now].map(|check| [&check.inputs[..], &check.values].concat());
        let (gone, come) = (without(&before, &after), without(&after, &before));
        let is_moved = now.repeats != was.repeats
            || (now.through != was.through && now.force != Force::Opaque && gone.is_empty());
        if !was.is_owed() || to.role != Role::Test || is_moved {
            None
        } else if was.written != now.written && !self.is_verbatim() {
            Some(to.expectation(was.written, now.written))
        } else {
            (!gone.is_empty() && !come.is_empty()).then(|| to.expectation(&gone.join(" "), &come.join(" ")))
        }
    }
}

impl Test<'_> {
    fn expectation(&self, was: &str, now: &str) -> Expectation {
        Expectation { path: self.path.into(), test: self.title.clone(), was: was.into(), now: now.into() }
    }
}

impl Doubt {
    fn remark(self) -> &'static str {
        match self {
            Self::Vacuous => "; it has an assertion that cannot fail",
            Self::AfterExit => "; it can return before it asserts",
            Self::Conditional => "; it asserts only on a condition",
            Self::Caught => "; it catches its own failure",
        }
    }
}

/// Pairs tests by what makes them plainly the same: place and name, then body, then name alone.
fn successors(old: &[Test], new: &[Test]) -> Vec<Option<usize>> {
    let keys: [fn(&Test) -> String; 4] = [
        |test| format!("{} {} {}", test.path.display(), test.title, test.body),
        |test| format!("{} {}", test.path.display(), test.title),
        |test| if test.role == Role::Module { test.title.clone() } else { test.body.clone() },
        |test| test.title.clone(),
    ];
    let (mut successors, mut free) = (vec![None; old.len()], (0..new.len()).collect::<BTreeSet<_>>());
    for key in keys {
        let mut by_key = BTreeMap::<_, VecDeque<_>>::new();
        for &at in &free {
            by_key.entry((new[at].role, key(&new[at]))).or_default().push_back(at);
        }
        for (test, successor) in old.iter().zip(&mut successors).filter(|(_, it)| it.is_none()) {
            *successor = by_key.get_mut(&(test.role, key(test))).and_then(VecDeque::pop_front);
            successor.inspect(|at| _ = free.remove(at));
        }
    }
    successors
}
