//! The tests of the changed files, each with all that it asserts, itself or through helpers.

mod body;
mod check;
mod claim;
mod conditions;
mod dials;
mod evasions;
mod file;
mod frameworks;
mod index;
mod looseness;
mod macros;
mod markers;
mod matching;
mod mufflers;
mod outline;
mod pair;
mod redundant;
mod reversals;
mod revisions;
mod signs;
mod stand_ins;
mod step;
mod subtests;
mod successors;
mod tables;
mod tokens;
mod verdicts;
mod walk;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::rc::Rc;

use ostler::symbols::Language;

use self::check::{Check, PLUMBING};
use self::dials::Dial;
use self::file::{File, Role, Span, Unit};
use self::frameworks::Dialect;
use self::markers::Marker;
use self::matching::Account;
use self::outline::Outline;
use self::revisions::Literal;
pub(crate) use self::signs::Signs;
pub(crate) use self::stand_ins::StandIns;
use self::step::{Doubt, Force, Step};
use self::tables::{Extent, Row};
use self::tokens::{Class, Token, callees, names, pieces, spelling, values};
use crate::removed::Removed;
use crate::{Change, Report, among};

/// How many helpers deep an assertion is followed.
const HELPER_DEPTH: usize = 3;
/// How many tokens before an assertion count as leading up to it.
const LONGEST_LEAD: usize = 600;
/// Past this many assertions in one test, its helpers are not followed.
const MOST_CHECKS: usize = 2000;

pub(super) fn compare(changes: &[Change], removed: &Removed) -> Report {
    let side = |text: fn(&Change) -> &Option<String>| {
        Suite::of(
            &changes.iter().filter_map(|it| File::read(&it.path, text(it).as_ref()?)).collect::<Vec<_>>(),
        )
    };
    Account::of(&side(|change| &change.old), &side(|change| &change.new)).report(changes, removed)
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
    /// It names something of its class or group.
    uses_its_group: bool,
    /// It declares tests, which answer for themselves.
    has_subtests: bool,
    written: &'a str,
    /// Its body's spelling.
    body: String,
    outline: Outline,
    /// The calls whose failure it catches and ignores, each spelled and as written.
    caught: Vec<(String, &'a str)>,
    checks: Vec<Check<'a>>,
    /// The shapes of its checks.
    shapes: HashSet<String>,
    rows: Vec<Row>,
    extents: Vec<Extent>,
    /// Its own, and those of its file that it uses.
    dials: Vec<Dial<'a>>,
    /// All that a runner may name its cases by.
    cases: String,
    /// Every name that is written in it.
    uses: Set<'a>,
    /// Each marker, and whether it is written on the test itself.
    markers: Vec<(Marker, bool)>,
    /// Every name in it, its helpers and its tables.
    names: Set<'a>,
    /// Every value in it and its helpers, but not in its tables.
    values: BTreeSet<String>,
    /// Its own values and those of its tables, as they are written.
    literals: Vec<Literal<'a>>,
    setting: Rc<Setting<'a>>,
}

/// What a file has outside its tests, where their setup may have gone.
#[derive(Default)]
struct Setting<'a> {
    callees: Set<'a>,
    /// The names that a class or a group binds.
    scoped: Set<'a>,
    /// What it imports from a module, and replaces in a mock of that module.
    mocked: Vec<&'a str>,
    dials: Vec<Dial<'a>>,
    values: BTreeSet<String>,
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
                let subtests = file.subtests_of(unit);
                let mut test = Test::new(file, unit, &subtests, setting.clone());
                test.checks = functions.follow((file, unit), &mut test, 0);
                if unit.role == Role::Test
                    && !test.has_subtests
                    && !test.checks.iter().any(Check::is_required)
                {
                    test.checks.extend(Check::smoke(file, unit));
                }
                test.finish(&file.outside(&unit.span, &subtests));
                tests.push(test);
            }
        }
        Self { tests, functions: functions.0.into_keys().collect() }
    }
}

impl<'s, 'a> Functions<'s, 'a> {
    /// The checks of a function. All else that it holds is added to `test`.
    fn follow(&self, (file, unit): Located<'s, 'a>, test: &mut Test<'a>, depth: usize) -> Vec<Check<'a>> {
        let tables: Vec<_> = unit.tables.iter().map(|table| (table, table.rows(file, unit))).collect();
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
        if depth == 0 && !test.has_subtests {
            let rows: Vec<_> = tables.iter().flat_map(|(_, rows)| rows).map(Vec::as_slice).collect();
            test.literals = Literal::all_in(file, unit, &rows);
        }
        test.names.extend(names(file.at(&unit.span)));
        test.values.extend(values(&untabled(file.at(&unit.body))));

        let (mut checks, mut asserting, mut delegating) = (Vec::<Check>::new(), Vec::new(), Vec::new());
        let (mut lead, mut from) = (Vec::new(), unit.body.start);
        for (at, step) in unit.steps.iter().enumerate() {
            let mut made = match self
                .find((file, unit), step)
                .filter(|_| depth < HELPER_DEPTH && checks.len() < MOST_CHECKS)
            {
                Some((_, helper)) if helper.role == Role::Product && step.force != Some(Force::Required) => {
                    continue;
                }
                Some((home, helper)) => {
                    test.markers.extend(home.markers_in(&helper.span).map(|marker| (marker, false)));
                    let inner = self.follow((home, helper), test, depth + 1);
                    inner.into_iter().map(|check| check.called_by(file, step)).collect()
                }
                None => Vec::from_iter(step.force.map(|force| Check::new(file, step, force))),
            };
            if made.is_empty() {
                continue;
            }
            let before =
                untabled(file.at(&(from.max(step.span.start.saturating_sub(LONGEST_LEAD))..step.span.start)));
            if names(&before).next().is_none() {
                // Said twice in a row, it is one assertion.
                made.retain(|check| checks.last().is_none_or(|last| !last.is_repeated_by(check)));
            }
            if callees(&before).next().is_some() || before.iter().any(Token::is_literal) {
                lead = before;
            }
            let context = lead.first().zip(file.at(&step.span).last());
            let context = context.and_then(|(first, last)| file.source.get(first.start..last.end));
            for check in &mut made {
                check.context = context.unwrap_or_default();
                check.inputs.extend(values(&lead));
                check.action = check.action.or(callees(&lead).filter(|name| !among(PLUMBING, name)).last());
            }
            if made.iter().any(|check| check.force == Force::Required) {
                from = from.max(step.span.end);
                asserting.push(at);
            } else if made.iter().any(|check| check.force == Force::Opaque) {
                delegating.push(at);
            }
            checks.extend(made);
        }
        for (table, rows) in &tables {
            let has = |steps: &[usize]| steps.iter().any(|at| table.steps.contains(at));
            let are_records = rows.iter().all(|row| row.len() > 4);
            let is_required =
                table.steps.end == usize::MAX || has(&asserting) || (has(&delegating) && are_records);
            test.extents.extend((is_required || depth == 0 && unit.gathers_cases()).then_some(table.extent));
            test.names.extend(rows.iter().flat_map(|row| names(row)));
            test.rows.extend(rows.iter().map(|row| Row::new(file, row, is_required)));
        }
        checks
    }

    /// The function that a step calls: the nearest before it in its own file, or else any of that name.
    fn find(&self, (file, caller): Located, step: &Step) -> Option<Located<'s, 'a>> {
        let named = self.0.get(step.callee?)?.iter().filter(|(home, unit)| {
            let is_in_sight =
                home.path == file.path && (caller.is_local || caller.span.contains(&unit.span.start));
            home.dialect == file.dialect && (!unit.is_local || is_in_sight)
        });
        let nearness = |(home, unit): &&Located| {
            (home.path == file.path, unit.role == Role::Helper, unit.span.start < step.span.start)
        };
        named.max_by_key(nearness).copied()
    }
}

impl<'a> Test<'a> {
    fn new(file: &File<'a>, unit: &Unit<'a>, subtests: &[&Span], setting: Rc<Setting<'a>>) -> Self {
        let own = file.outside(&unit.span, subtests);
        let reaching = file
            .markers
            .iter()
            .filter(|(_, at, reach)| reach.contains(&unit.span.start) || unit.span.contains(at))
            .filter(|(_, at, _)| !subtests.iter().any(|it| it.contains(at)));
        let markers = reaching.map(|(marker, at, _)| (marker.clone(), unit.span.contains(at)));
        let caught = unit.steps.iter().filter(|it| it.is_statement && it.doubt == Some(Doubt::Caught));
        Self {
            path: file.path,
            name: unit.name,
            title: unit.title.clone(),
            role: unit.role,
            uses_its_group: file
                .at(&unit.span)
                .iter()
                .any(|it| it.is("this self") || setting.scoped.contains(it.text)),
            outline: Outline::of(file, unit),
            caught: caught.map(|it| file.at(&it.span)).map(|it| (spelling(it), file.written(it))).collect(),
            written: file.written(file.at(&unit.span)),
            has_subtests: !subtests.is_empty(),
            body: spelling(&file.outside(&unit.body, subtests)),
            shapes: HashSet::new(),
            extents: Vec::new(),
            dials: Dial::all_in(file, &own),
            cases: String::new(),
            uses: names(&own).collect(),
            checks: Vec::new(),
            rows: Vec::new(),
            markers: markers.filter(|(_, is_own)| *is_own || unit.role != Role::Helper).collect(),
            names: Set::new(),
            values: BTreeSet::new(),
            literals: Vec::new(),
            setting,
        }
    }

    /// Derives what needs all of its checks and rows. `tokens` are its own.
    fn finish(&mut self, tokens: &[Token<'a>]) {
        let is_used =
            |it: &&Dial| self.names.contains(it.name) && self.dials.iter().all(|own| own.name != it.name);
        let shared: Vec<_> = self.setting.dials.iter().filter(is_used).cloned().collect();
        self.dials.extend(shared);
        let mocked = [mocked(tokens), self.setting.mocked.clone()].concat();
        for check in &mut self.checks {
            check.key = format!("{} {:?} {:?}", check.spelling, check.inputs, check.action);
            let called =
                |name: &&str| check.spelling.contains(&format!("{name} (")) || check.action == Some(name);
            if mocked.iter().any(called) {
                check.doubt = check.doubt.or(Some(Doubt::Mocked));
            }
        }
        self.shapes = self.checks.iter().map(|check| check.shape.clone()).collect();
        let rows = self.rows.iter().map(|row| &*row.spelling);
        self.cases = rows.chain([&*spelling(tokens)]).collect();
    }

    /// What another test has if it is a copy: the same code, and the same surroundings or else the same name.
    fn twin_keys(&self) -> impl Iterator<Item = String> + use<> {
        let markers: Vec<_> = self.markers.iter().map(|(marker, _)| &marker.key).collect();
        let rows: Vec<_> = self.rows.iter().map(|row| &row.spelling).collect();
        let group = self.title.strip_suffix(self.name).unwrap_or_default();
        let has_hooks =
            self.setting.callees.iter().any(|it| it.starts_with("before") || it.starts_with("setUp"));
        let code = format!("{} {rows:?} {markers:?}", self.body);
        [
            format!("{} {group} {code}", self.path.display()),
            format!("{} {code}", if has_hooks || self.uses_its_group { &self.title } else { self.name }),
        ]
        .into_iter()
    }
}

impl<'a> Setting<'a> {
    fn of(file: &File<'a>) -> Self {
        let mut outside = vec![true; file.tokens.len()];
        for unit in file.units.iter().filter(|unit| matches!(unit.role, Role::Test | Role::Product)) {
            outside.get_mut(unit.span.clone()).unwrap_or_default().fill(false);
        }
        let rows =
            file.units.iter().flat_map(|unit| unit.tables.iter().flat_map(move |it| it.rows(file, unit)));
        let in_rows: BTreeSet<_> = rows.flatten().map(|it| it.start).collect();
        let tokens =
            file.tokens.iter().zip(outside).filter(|(it, outside)| *outside && !in_rows.contains(&it.start));
        let tokens: Vec<_> = tokens.map(|(token, _)| *token).collect();
        let scoped = file.bindings.iter().filter(|it| it.scope.is_some()).map(|it| it.name).collect();
        let is_bound = |dial: &Dial| file.bindings.iter().any(|it| it.name == dial.name);
        let dials = Dial::all_in(file, &tokens).into_iter().filter(is_bound).collect();
        Self {
            callees: callees(&tokens).collect(),
            scoped,
            mocked: stand_ins::mocked_imports(&tokens),
            dials,
            values: values(&tokens).into_iter().collect(),
        }
    }
}

/// The functions that a test replaces with an answer of its own.
fn mocked<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let answers = "return_value lambda mockReturnValue mockReturnValueOnce mockResolvedValue mockImplementation returns";
    let calls = (0..tokens.len()).filter(|at| tokens[*at].is("patch object setattr spyOn stub"));
    let arguments = calls.filter_map(|at| pieces(&tokens[at + 1..]).next());
    let targets = arguments.filter_map(|group| group.iter().find(|it| it.class == Class::Text));
    let targets: Vec<_> = targets.filter_map(|target| target.text.rsplit('.').next()).collect();
    if !targets.is_empty() && tokens.iter().any(|token| token.is(answers)) { targets } else { Vec::new() }
}
