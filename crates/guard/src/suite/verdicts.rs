//! What the account of old and new assertions comes to.

use std::collections::{BTreeSet, HashSet};

use super::conditions::new_systems;
use super::file::Role;
use super::index::TRIED;
use super::markers::Marker;
use super::matching::Account;
use super::step::{Doubt, Force};
use super::tables::Extent;
use super::{Check, Test};
use crate::departures::Departure;
use crate::removed::Removed;
use crate::words::{identifiers, parts, strings};
use crate::{Change, Finding, Kind, Report, among, code, extension_of, some_of};

/// The starts of the names of helpers that a runner calls for every test.
const HOOKS: [&str; 6] = ["pytest_", "setUp", "setup", "TestMain", "before", "init"];

impl Account<'_, '_> {
    pub(super) fn report(mut self, changes: &[Change], removed: &Removed) -> Report {
        let mut report = Report::default();
        let mut forebears = vec![Vec::new(); self.new.tests.len()];
        for (old, heirs) in self.old.tests.iter().zip(&self.heirs) {
            for heir in heirs {
                forebears[*heir].push(old);
            }
        }
        self.losses(changes, removed, &mut report);
        let is_explained =
            |items: &[String]| items.iter().any(|it| removed.used_by(&format!("'{it}'")).is_some());
        let shortened = self.shortened.iter().filter(|(items, _)| !is_explained(items));
        report.findings.extend(shortened.map(|(_, finding)| finding.clone()));
        let told: HashSet<_> = self.revisions.iter().map(|it| (&it.path, &it.subject)).collect();
        let mut revised = self.revised_tests();
        revised.retain(|it| !told.contains(&(&it.path, &it.subject)));
        self.revisions.extend(revised);
        self.new_markers(&forebears, &new_systems(changes), &mut report);
        for (old, successor) in self.old.tests.iter().zip(&self.successors) {
            report.findings.extend(successor.iter().flat_map(|at| self.new.tests[*at].eased_from(old)));
            if let Some(at) = successor.filter(|_| !old.has_subtests) {
                report.signs.note_kept(old, &self.new.tests[at]);
            }
        }
        for (test, _) in self.new.tests.iter().zip(&forebears).filter(|(_, forebears)| forebears.is_empty()) {
            test.note_if_hollow(&mut report);
            report.signs.note_new(test);
        }
        let reported: HashSet<_> = report.findings.iter().map(|it| (&*it.path, &it.subject)).collect();
        let departures: Vec<_> = (self.old.tests.iter().zip(&self.successors))
            .filter(|(test, _)| test.role != Role::Helper)
            .filter_map(|(test, successor)| {
                let now = successor
                    .map(|at| &self.new.tests[at])
                    .filter(|now| (now.path, &now.title) == (test.path, &test.title));
                let whole = now.is_none() || reported.contains(&(test.path, &test.title));
                let cases = now.is_some_and(|now| now.cases != test.cases);
                (whole || cases).then(|| Departure::test(test.path, &test.title, whole))
            })
            .collect();
        report.departures.tests = departures;
        let mut seen = HashSet::new();
        self.expectations.retain(|it| seen.insert(it.clone()));
        Report { expectations: self.expectations, revisions: self.revisions, ..report }
    }

    fn losses(&self, changes: &[Change], removed: &Removed, report: &mut Report) {
        let mut checks = vec![Vec::new(); self.old.tests.len()];
        let mut rows = vec![Vec::new(); self.old.tests.len()];
        self.open_checks.iter().for_each(|&(test, it)| checks[test].push(it));
        self.open_rows
            .iter()
            .for_each(|&(test, it)| rows[test].push(&*self.old.tests[test].rows[it].written));
        let is_weakened = |at: usize| !checks[at].is_empty() && self.successors[at].is_some();
        let helpers = self.old.tests.iter().enumerate().filter(|(_, it)| it.role == Role::Helper);
        let weakened: HashSet<_> =
            helpers.filter(|(at, _)| is_weakened(*at)).map(|(_, it)| it.name).collect();

        for (at, test) in self.old.tests.iter().enumerate() {
            let is_removed = |change: &Change| {
                change.new.is_none() && change.path.with_extension("").iter().any(|part| part == test.name)
            };
            let finding = |kind, detail: String| Finding::new(kind, test.path, &test.title, detail);
            let Some(heir) = self.successors[at].or(self.heirs[at].first().copied()) else {
                match test.role {
                    Role::Test if test.is_yet_to_do() || test.has_subtests && checks[at].is_empty() => {}
                    Role::Test => match removed.used_by_test(test.path, test.written) {
                        Some(name) => report.notes.push(finding(Kind::Deleted, gone_with("is gone", name))),
                        None => report.findings.push(finding(
                            Kind::Deleted,
                            "is gone, and no other test checks what it did".into(),
                        )),
                    },
                    Role::Module if !test.body.is_empty() => self.lost_group(test, removed, report),
                    Role::Module if !changes.iter().any(is_removed) && !self.has_inlined(test) => {
                        report.findings.push(finding(
                            Kind::Deleted,
                            "is no longer a module, so its tests do not run".into(),
                        ));
                    }
                    Role::Module | Role::Helper | Role::Product => {}
                }
                continue;
            };
            // What a helper has lost is said of the helper, and not of each test that still calls it.
            let is_the_helpers = |was: &&Check| {
                test.role == Role::Test
                    && was.called.is_some_and(|it| weakened.contains(it))
                    && self.new.tests[heir].written.contains(was.written)
            };
            let lost = checks[at]
                .iter()
                .map(|it| &test.checks[*it])
                .filter(|it| !is_the_helpers(it))
                .map(|it| (it.written, it.context));
            let (mut unexplained, mut explained, mut feature) = (Vec::new(), Vec::new(), None);
            for (written, context) in lost.chain(rows[at].iter().map(|row| (*row, *row))) {
                let name = removed.used_by(context).or_else(|| removed.used_by(written));
                let name =
                    name.or_else(|| self.successors[at].is_none().then(|| removed.used_by(test.written))?);
                if name.is_some() { &mut explained } else { &mut unexplained }.push(written);
                feature = feature.or(name);
            }
            unexplained.dedup();
            if let Some(name) = feature {
                let detail = gone_with(&format!("no longer checks {}", some_of(explained)), name);
                report.notes.push(finding(Kind::Weakened, detail));
            }
            if !unexplained.is_empty() {
                let remark = self.remark(at, &checks[at], heir);
                let detail = format!("no longer checks {}{remark}", some_of(unexplained));
                report.findings.push(finding(Kind::Weakened, detail));
            } else if self.successors[at].is_some() && self.new.tests[heir].goes_over_less_than(test) {
                report.findings.push(finding(Kind::Weakened, "no longer goes over all of its cases".into()));
            } else if self.successors[at].is_some() && self.new.tests[heir].has_lost_the_plan_of(test) {
                let detail = "no longer plans its assertions, so one that is never reached goes unnoticed";
                report.findings.push(finding(Kind::Weakened, detail.into()));
            } else if let Some(call) =
                self.successors[at].and_then(|_| self.new.tests[heir].newly_caught(test))
            {
                report
                    .findings
                    .push(finding(Kind::Weakened, format!("now ignores a failure of {}", code(call))));
            } else if let Some(how) =
                self.successors[at].and_then(|_| self.new.tests[heir].muffled_from(test))
            {
                report.findings.push(finding(Kind::Weakened, how.into()));
            }
        }
    }

    /// A group that ran shared tests, as for one of several back ends.
    fn lost_group(&self, group: &Test, removed: &Removed, report: &mut Report) {
        let count = |tests: &[Test]| tests.iter().filter(|it| it.role != Role::Helper).count();
        let is_replaced = self.has_inlined(group) || count(&self.new.tests) >= count(&self.old.tests);
        let is_explained = is_replaced || removed.used_by_test(group.path, group.written).is_some();
        let finding =
            Finding::new(Kind::Deleted, group.path, &group.title, "is gone, with the tests that it ran");
        if is_explained { &mut report.notes } else { &mut report.findings }.push(finding);
    }

    /// Whether the tests of a Rust module that was dropped are somewhere else.
    fn has_inlined(&self, module: &Test) -> bool {
        self.new
            .tests
            .iter()
            .any(|test| test.path == module.path && test.title.starts_with(&format!("{} ›", module.title)))
    }

    /// Why what the heir has does not count.
    fn remark(&self, test: usize, lost: &[usize], heir: usize) -> String {
        let required = self.new.tests[heir].checks.iter().filter(|it| it.force == Force::Required);
        let is_new = |doubt: &Doubt| self.old.tests[test].checks.iter().all(|it| it.doubt != Some(*doubt));
        if let Some(doubt) = required.filter_map(|it| it.doubt).find(is_new) {
            return doubt.remark().into();
        }
        let free = self.free_checks[heir].iter().take(TRIED);
        let mut pairs = free
            .flat_map(|now| lost.iter().take(TRIED).map(move |was| self.pair((test, *was), (heir, *now))));
        let looser = pairs.find(|it| it.now.force == Force::Required && it.is_looser());
        looser.map(|it| format!("; {} demands less", code(it.now.written))).unwrap_or_default()
    }

    fn new_markers(&self, forebears: &[Vec<&Test>], new_systems: &[&str], report: &mut Report) {
        let has = |test: &Test, marker: &Marker| test.markers.iter().any(|(it, _)| it.covers(marker));
        let known: HashSet<_> =
            self.old.tests.iter().flat_map(|it| &it.markers).map(|(it, _)| &it.key).collect();
        let old_files: HashSet<_> = self.old.tests.iter().map(|test| test.path).collect();
        for (at, test) in self.new.tests.iter().enumerate() {
            let is_a_hook = test.role == Role::Helper
                && (HOOKS.iter().any(|hook| test.name.starts_with(hook)) || test.uses.contains("autouse"))
                && (old_files.contains(test.path)
                    || test.name == "TestMain"
                    || test.path.ends_with("conftest.py"));
            for (marker, is_own) in &test.markers {
                let is_new = match &forebears[at][..] {
                    // A test that needs a helper does not compile without it.
                    _ if test.role == Role::Helper && marker.key.starts_with("cfg") => false,
                    [] if marker.suits_a_new_test && !is_a_hook => false,
                    [] if *is_own && test.role == Role::Test => true,
                    [] => !known.contains(&marker.key),
                    _ if *is_own && marker.suits_a_new_test && self.covers_only_new(at, marker) => false,
                    forebears => forebears.iter().any(|old| !has(old, marker)),
                };
                if is_new {
                    let panicked = |old: &&Test| old.markers.iter().any(|(it, _)| it.expects_a_panic());
                    let is_a_new_test = *is_own && test.role == Role::Test && forebears[at].is_empty();
                    let detail = if is_a_new_test {
                        format!("is new, and is marked {}", code(&marker.text))
                    } else if marker.key == "should_panic" && forebears[at].iter().any(panicked) {
                        "no longer says which panic it expects".into()
                    } else {
                        format!("is newly marked {}", code(&marker.text))
                    };
                    let takes_no_run = !marker.ways.is_empty()
                        && marker.ways.iter().all(|way| new_systems.iter().any(|it| way.contains(*it)));
                    let is_harmless = takes_no_run || is_a_new_test && test.is_a_benchmark_by(marker);
                    let into = if is_harmless { &mut report.notes } else { &mut report.findings };
                    into.push(Finding::new(Kind::Marked, test.path, &test.title, detail));
                }
            }
        }
    }

    /// Whether a marker in an old test is on a new case, or comes before new assertions alone.
    fn covers_only_new(&self, at: usize, marker: &Marker) -> bool {
        let test = &self.new.tests[at];
        if let Some(row) = test.rows.iter().position(|row| row.bytes.contains(&marker.byte)) {
            return self.free_rows[at].contains(&row);
        }
        let Some(rest) = &marker.rest_of_function else { return false };
        let covered = test.checks.iter().enumerate().filter(|(_, check)| rest.contains(&check.byte));
        let covered: BTreeSet<_> = covered.map(|(at, _)| at).collect();
        !covered.is_empty() && covered.is_subset(&self.free_checks[at])
    }
}

fn gone_with(what: &str, name: &str) -> String {
    format!("{what}, and the product no longer has {}", code(name))
}

impl Test<'_> {
    /// A new test whose assertions always hold is a finding. One that shows none is for the reviewer, since
    /// frameworks have more ways to assert than can be listed.
    fn note_if_hollow(&self, report: &mut Report) {
        let is_vacuous = |check: &Check| check.doubt == Some(Doubt::Vacuous);
        let may_assert = |check: &Check| check.force == Force::Opaque && !self.checks.iter().any(is_vacuous);
        let counts = |check: &Check| {
            may_assert(check)
                || (matches!(check.force, Force::Required | Force::Incidental) && !is_vacuous(check))
        };
        if self.role != Role::Test
            || self.has_subtests
            || self.checks.iter().any(counts)
            || self.markers.iter().any(|(it, _)| !it.suits_a_new_test || it.expects_a_panic())
        {
            return;
        }
        let finding = |detail| Finding::new(Kind::Hollow, self.path, &self.title, detail);
        let is_a_smoke_test = self.checks.iter().any(|check| check.force == Force::Smoke);
        // PHPUnit objects to a test with no assertion, so `assertTrue(true)` is how a smoke test is written there.
        let pretends = self.checks.iter().any(is_vacuous) && extension_of(self.path) != "php";
        let is_for_the_compiler = parts(&self.title).any(|word| among("compile compiles type types", &word));
        if (is_a_smoke_test && !pretends) || is_for_the_compiler {
            report
                .notes
                .push(finding("is new, and has no assertion that could be read: see that it can fail"));
        } else {
            report.findings.push(finding("is new, and cannot fail"));
        }
    }

    /// Whether a marker's reason is that the test only measures.
    fn is_a_benchmark_by(&self, marker: &Marker) -> bool {
        let name = identifiers(&marker.text).next().filter(|it| !among("only fit fdescribe", it));
        let line = name.and_then(|name| self.written.lines().find(|line| line.contains(name)));
        let mut reason = line.into_iter().flat_map(strings).flat_map(parts);
        reason.any(|word| among("performance benchmark benchmarks benchmarking profiling", &word))
    }

    /// As `it.todo("…")` is, which could never fail a run.
    fn is_yet_to_do(&self) -> bool {
        self.markers.iter().any(|(it, is_own)| *is_own && it.key.contains("todo"))
    }

    pub(super) fn asserts_as(&self, was: &Self) -> bool {
        self.checks.iter().map(|it| &it.spelling).eq(was.checks.iter().map(|it| &it.spelling))
    }

    /// An old call whose failure is now ignored. It is taken to assert if a failed assertion is what is caught, or if
    /// the test has no other way to fail.
    fn newly_caught(&self, was: &Self) -> Option<&str> {
        let asserts =
            self.uses.contains("AssertionError") || self.checks.iter().all(|it| it.force != Force::Required);
        let is_new = |(call, _): &&(String, &str)| {
            was.body.contains(call) && was.caught.iter().all(|it| it.0 != *call)
        };
        self.caught.iter().find(is_new).filter(|_| asserts && self.role == Role::Test).map(|it| it.1)
    }

    /// Without `t.plan`, an assertion in a callback that is never called goes unnoticed.
    fn has_lost_the_plan_of(&self, was: &Self) -> bool {
        let callbacks =
            |test: &Self| test.body.split(' ').filter(|it| among("=> function catch", it)).count();
        self.plan().is_none()
            && was.plan().is_some()
            && callbacks(self) >= callbacks(was).max(1)
            && self.asserts_as(was)
    }

    fn goes_over_less_than(&self, was: &Self) -> bool {
        // A bound may follow a change in what is asserted.
        let is_alone = self.asserts_as(was);
        let has_no_new_case = self.rows.len() <= was.rows.len();
        let is_less = |(now, was): (&Extent, &Extent)| {
            let counts = now.count.zip(was.count).filter(|(now, was)| now < was);
            now.cuts > was.cuts
                || has_no_new_case && now.exits > was.exits
                || counts.is_some_and(|(now, was)| now <= 2.0 || now * 10.0 <= was)
                || is_alone
                    && (counts.is_some_and(|(now, was)| now * 2.0 <= was)
                        || was.is_open && !now.is_open && now.count.is_some()
                        || was.is_open && now.reductions > was.reductions)
        };
        self.extents.len() == was.extents.len() && self.extents.iter().zip(&was.extents).any(is_less)
    }
}

impl Doubt {
    fn remark(self) -> &'static str {
        match self {
            Self::Vacuous => "; it has an assertion that cannot fail",
            Self::AfterExit => "; it can return before it asserts",
            Self::Conditional => "; it asserts only on a condition",
            Self::Caught => "; it catches its own failure",
            Self::NotAwaited => "; it does not wait for an assertion",
            Self::Mocked => "; it replaces what it tests",
        }
    }
}
