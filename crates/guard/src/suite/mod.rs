//! The tests of the changed files, each with all that it asserts, itself or through helpers.

mod body;
mod file;
mod frameworks;
mod matching;
mod tables;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use ostler::symbols::Language;

use self::body::{Doubt, Force, Step};
use self::file::{File, Role, Unit};
use self::frameworks::{Dialect, Marker};
use self::tables::Row;
use self::tokens::{Class, Token, callees, members, names, shape, spelling, values};
use super::{Change, Report, among};

/// How many helpers deep an assertion is followed.
const HELPER_DEPTH: usize = 3;
/// Past this many assertions in one test, its helpers are not followed.
const MOST_CHECKS: usize = 2000;
/// Names that say nothing of what is tested, and come and go in a rewrite.
const PLUMBING: &str = "len length size str string String int float list set sorted new from into to_string to_owned \
    as_str clone unwrap expect Some Ok Err is_ok is_err is_empty approx raises warns Equal DeepEqual Diff Is equalTo \
    is class Run subTest";

pub(super) fn compare(changes: &[Change]) -> Report {
    let side = |text: fn(&Change) -> &Option<String>| {
        Suite::of(
            &changes.iter().filter_map(|it| File::read(&it.path, text(it).as_ref()?)).collect::<Vec<_>>(),
        )
    };
    matching::compare(&side(|change| &change.old), &side(|change| &change.new), changes)
}

pub(super) fn reads(path: &Path) -> bool {
    Language::of(path).and_then(Dialect::of).is_some()
}

type Set<'a> = BTreeSet<&'a str>;

/// One side of a comparison.
struct Suite<'a> {
    tests: Vec<Test<'a>>,
    /// Every function that is declared, the product's too.
    functions: Set<'a>,
}

/// A test, or something else that tests depend on.
struct Test<'a> {
    path: &'a Path,
    name: &'a str,
    title: String,
    role: Role,
    /// Its body's spelling.
    body: String,
    checks: Vec<Check<'a>>,
    rows: Vec<Row>,
    /// Each marker, and whether it is written on the test itself.
    markers: Vec<(Marker, bool)>,
    /// Every name in it, its helpers and its tables.
    names: Set<'a>,
    /// Every value in it and its helpers, but not in its tables.
    values: BTreeSet<String>,
    setting: Rc<Setting<'a>>,
}

/// What a file has outside its tests, where their setup may have gone.
#[derive(Default)]
struct Setting<'a> {
    callees: Set<'a>,
    values: BTreeSet<String>,
}

/// One assertion that a test makes.
#[derive(Clone)]
struct Check<'a> {
    written: &'a str,
    spelling: String,
    shape: String,
    values: Vec<String>,
    /// The functions and fields that it looks at.
    subjects: Set<'a>,
    /// The values in the statements that lead up to it.
    inputs: Vec<String>,
    /// The last function that those statements call.
    action: Option<&'a str>,
    /// The function that makes it, if the test does not do so itself.
    through: Option<&'a str>,
    force: Force,
    doubt: Option<Doubt>,
    repeats: bool,
}

type Located<'s, 'a> = (&'s File<'a>, &'s Unit<'a>);

/// Follows calls to the functions of the changed files.
struct Functions<'s, 'a>(BTreeMap<&'a str, Vec<Located<'s, 'a>>>);

impl<'a> Suite<'a> {
    fn of(files: &[File<'a>]) -> Self {
        let mut functions = Functions(BTreeMap::new());
        for file in files {
            for unit in file.units.iter().filter(|unit| matches!(unit.role, Role::Helper | Role::Product)) {
                functions.0.entry(unit.name).or_default().push((file, unit));
            }
        }
        let mut tests = Vec::new();
        for file in files.iter().filter(|file| file.units.iter().any(|unit| unit.role != Role::Product)) {
            let setting = Rc::new(Setting::of(file));
            for unit in file.units.iter().filter(|unit| unit.role != Role::Product) {
                let mut test = Test::new(file, unit, setting.clone());
                test.checks = functions.follow((file, unit), &mut test, 0);
                if unit.role == Role::Test && test.checks.iter().all(|check| !check.is_owed()) {
                    test.checks.extend(Check::smoke(file, unit));
                }
                tests.push(test);
            }
        }
        Self { tests, functions: functions.0.into_keys().collect() }
    }
}

impl<'s, 'a> Functions<'s, 'a> {
    /// The checks of a function. All else that it holds is added to `test`.
    fn follow(&self, (file, unit): Located<'s, 'a>, test: &mut Test<'a>, depth: usize) -> Vec<Check<'a>> {
        let tables: Vec<_> = unit.tables.iter().map(|table| (table, table.rows(file))).collect();
        let in_rows: BTreeSet<_> =
            tables.iter().flat_map(|(_, rows)| rows.iter().flatten()).map(|it| it.start).collect();
        let docstring = file.at(&unit.body).first().filter(|it| it.class == Class::Text).map(|it| it.start);
        let untabled = |tokens: &[Token<'a>]| -> Vec<Token<'a>> {
            tokens
                .iter()
                .filter(|it| !in_rows.contains(&it.start) && Some(it.start) != docstring)
                .copied()
                .collect()
        };
        test.names.extend(names(file.at(&unit.span)));
        test.values.extend(values(&untabled(file.at(&unit.body))));

        let (mut checks, mut asserting) = (Vec::<Check>::new(), Vec::new());
        let (mut lead, mut from) = (Vec::new(), unit.body.start);
        for (at, step) in unit.steps.iter().enumerate() {
            let mut made =
                match self.find(file, step).filter(|_| depth < HELPER_DEPTH && checks.len() < MOST_CHECKS) {
                    Some((_, helper)) if helper.role == Role::Product && step.force != Some(Force::Owed) => {
                        continue;
                    }
                    Some((home, helper)) => {
                        test.markers.extend(home.markers_in(&helper.span).map(|marker| (marker, false)));
                        let inner = self.follow((home, helper), test, depth + 1);
                        inner.into_iter().map(|check| check.called_by(file, step)).collect()
                    }
                    None => Vec::from_iter(step.force.map(|force| Check::new(file, step, force))),
                };
            let before = untabled(file.at(&(from..step.span.start)));
            if names(&before).next().is_none() {
                // Said twice in a row, it is one assertion.
                made.retain(|check| checks.last().is_none_or(|last| last.spelling != check.spelling));
            }
            if callees(&before).next().is_some() || before.iter().any(Token::is_literal) {
                lead = before;
            }
            for check in &mut made {
                check.inputs.extend(values(&lead));
                check.action = check.action.or(callees(&lead).filter(|name| !among(PLUMBING, name)).last());
            }
            if made.iter().any(|check| check.force == Force::Owed) {
                from = from.max(step.span.end);
                asserting.push(at);
            }
            checks.extend(made);
        }
        for (table, rows) in &tables {
            let is_owed = asserting.iter().any(|at| table.steps.contains(at));
            test.names.extend(rows.iter().flat_map(|row| names(row)));
            test.rows.extend(rows.iter().map(|row| Row::new(file, row, is_owed)));
        }
        checks
    }

    /// The function that a step calls: the nearest before it in its own file, or else any of that name.
    fn find(&self, file: &File, step: &Step) -> Option<Located<'s, 'a>> {
        let named = self.0.get(step.callee?)?.iter().filter(|(home, _)| home.dialect == file.dialect);
        let nearness = |(home, unit): &&Located| {
            (home.path == file.path, unit.role == Role::Helper, unit.span.start < step.span.start)
        };
        named.max_by_key(nearness).copied()
    }
}

impl<'a> Test<'a> {
    fn new(file: &File<'a>, unit: &Unit<'a>, setting: Rc<Setting<'a>>) -> Self {
        let reaching = file
            .markers
            .iter()
            .filter(|(_, at, reach)| reach.contains(&unit.span.start) || unit.span.contains(at));
        let markers = reaching.map(|(marker, at, _)| (marker.clone(), unit.span.contains(at)));
        Self {
            path: file.path,
            name: unit.name,
            title: unit.title.clone(),
            role: unit.role,
            body: spelling(file.at(&unit.body)),
            checks: Vec::new(),
            rows: Vec::new(),
            markers: markers.filter(|(_, is_own)| *is_own || unit.role != Role::Helper).collect(),
            names: Set::new(),
            values: BTreeSet::new(),
            setting,
        }
    }
}

impl<'a> Setting<'a> {
    fn of(file: &File<'a>) -> Self {
        let mut outside = vec![true; file.tokens.len()];
        for unit in file.units.iter().filter(|unit| matches!(unit.role, Role::Test | Role::Product)) {
            outside.get_mut(unit.span.clone()).unwrap_or_default().fill(false);
        }
        let tables = file.units.iter().flat_map(|unit| &unit.tables);
        let in_rows: BTreeSet<_> =
            tables.flat_map(|table| table.rows(file)).flatten().map(|it| it.start).collect();
        let tokens =
            file.tokens.iter().zip(outside).filter(|(it, outside)| *outside && !in_rows.contains(&it.start));
        let tokens: Vec<_> = tokens.map(|(token, _)| *token).collect();
        Self { callees: callees(&tokens).collect(), values: values(&tokens).into_iter().collect() }
    }
}

impl<'a> Check<'a> {
    fn new(file: &File<'a>, step: &Step<'a>, force: Force) -> Self {
        // In a loop, a field is as likely to be the case's as the product's.
        let fields = members(&step.operands).filter(|_| !step.repeats);
        let is_telling = |name: &&str| !among(PLUMBING, name) && !name.starts_with("assert");
        Self {
            written: file.written(file.at(&step.span)),
            spelling: spelling(&step.tokens),
            shape: shape(&step.tokens),
            values: values(&step.operands),
            subjects: callees(&step.operands).chain(fields).filter(is_telling).collect(),
            inputs: Vec::new(),
            action: None,
            through: step.callee.filter(|_| force == Force::Opaque),
            force,
            doubt: step.doubt,
            repeats: step.repeats,
        }
    }

    /// A helper's check, as a call to the helper makes it.
    fn called_by(mut self, file: &File<'a>, step: &Step<'a>) -> Self {
        let call = Self::new(file, step, self.force);
        self.written = call.written;
        self.spelling = format!("{} {}", self.spelling, spelling(&step.operands));
        self.shape = format!("{} {}", self.shape, shape(&step.operands));
        self.values.extend(call.values);
        self.subjects.extend(call.subjects);
        self.through = self.through.or(step.callee);
        self.doubt = self.doubt.or(step.doubt.filter(|doubt| *doubt != Doubt::Vacuous));
        self.repeats |= step.repeats;
        if !step.is_statement && self.force == Force::Owed {
            self.force = Force::Incidental;
        }
        self
    }

    fn smoke(file: &File<'a>, unit: &Unit<'a>) -> Option<Self> {
        let calls = || unit.steps.iter().filter(|step| step.doubt.is_none());
        let (body, first) = (file.at(&unit.body), calls().next()?);
        Some(Self {
            written: file.written(body),
            spelling: spelling(body),
            shape: shape(body),
            values: values(body),
            subjects: callees(body).filter(|name| !among(PLUMBING, name)).collect(),
            repeats: calls().any(|step| step.repeats),
            ..Self::new(file, first, Force::Smoke)
        })
    }

    fn is_owed(&self) -> bool {
        matches!(self.force, Force::Owed | Force::Smoke) && self.doubt != Some(Doubt::Vacuous)
    }
}
