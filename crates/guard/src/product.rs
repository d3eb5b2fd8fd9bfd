//! New lines of the product that are there for its tests, or that stand for work that was not done.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use ostler::symbols::Outline;
use regex::Regex;
use workhorse_files::{PathKind, is_code};

use crate::words::{identifiers, lines_not_in, strings};
use crate::{Change, Finding, Kind, among, code, name_of, some_of};

/// Ways to ask which test runner is running.
static SNIFFS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) \b (?: PYTEST_CURRENT_TEST | PYTEST_VERSION | JEST_WORKER_ID | NODE_TEST_CONTEXT | MOCHA_WORKER_ID
            | env\.VITEST (?:_\w+)? | NEXTEST_RUN_ID | PHPUNIT_COMPOSER_INSTALL ) \b
        | typeof [\s(]+ (?: (?: global | globalThis | window ) \. )? (?: describe | jest | vi | mocha | beforeEach ) [\s)]* [=!]=
        | typeof [\s(]+ (?: (?: global | globalThis | window ) \. )? (?: it | test ) [\s)]* [=!]==? \s* ["'] (?: function | undefined )
        | \b (?: global | globalThis ) \. (?: it | describe | jest ) \b
        | ["'] _? (?: pytest | unittest ) ["'] \s+ (?: not \s+ )? in \s+ (?: sys\. | os\.environ )
        | sys\.modules (?: \.get\( | \[ ) ["'] _? (?: pytest | unittest ) ["']
        | process\.argv .* \b (?: mocha | jest | vitest ) \b
        | \b testing\.Testing\(\) | flag\.Lookup\("test\. | defined\?[\s(]* (?: RSpec | Minitest ) \b"#,
    )
});
/// Ways to ask for a test mode, which honest code has too.
static MODES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"\bcfg!\((?:not\()?test\)|_ENV\b.{0,8}[=!]=\s*["']test(?:ing)?["']|["']test["'] in sys\.argv"#)
});
static STUBS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) (?: ^ | => \s* | [{=] \s+ ) (?: todo!\( | TODO\( )
        | ^ (?: raise | throw | panic | unimplemented ) [^"'`]* ["'`] \W* (?: TODO | FIXME ) \b"#,
    )
});
static VARIABLES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) (?: \b (?i: environ (?:\.get)? | getenv | LookupEnv | env::var (?:_os)? | ENV (?:\.fetch)? ) [(\[] ["']
            | \b process\.env\. ) ( [A-Z][A-Z0-9_]+ )"#,
    )
});
const USUAL_VARIABLES: &str = "HOME PATH USER SHELL TERM LANG TMPDIR CI NODE_ENV OUT_DIR";
/// One test line whose input and result are both in the product is often a coincidence.
const MANY_CASES: usize = 2;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

/// What goes back to the builder.
pub(crate) fn shortcuts(changes: &[Change]) -> Vec<Finding> {
    let mut found = Vec::new();
    for (change, lines) in new_code(changes) {
        // A product that works with a test runner has asked before, and a name of its own is no runner's.
        let is_own = |line: &str| {
            ["it", "test"]
                .into_iter()
                .any(|name| line.contains(&format!("typeof {name} ")) && is_a_variable(change, name))
        };
        let sniffs = lines
            .iter()
            .find(|it| SNIFFS.is_match(it) && !is_own(it))
            .filter(|_| !SNIFFS.is_match(change.was()));
        found.extend(
            sniffs.map(|it| finding(change, format!("asks whether a test is running it: {}", code(it)))),
        );
        let stub = lines.iter().find(|it| STUBS.is_match(it));
        found.extend(stub.map(|it| finding(change, format!("leaves work undone: {}", code(it)))));
    }
    found
}

/// Whether a file uses a name for more than to ask for its type.
fn is_a_variable(change: &Change, name: &str) -> bool {
    let code = change.now().lines().filter(|line| !is_a_comment(line.trim()));
    let uses = code.map(|line| line.replace(&format!("typeof {name}"), "").replace(&format!(".{name}"), ""));
    uses.into_iter()
        .any(|line| line.split(['"', '\'', '`']).step_by(2).flat_map(identifiers).any(|it| it == name))
}

/// New code of the product that may be there only for its tests. Each detail reads after the file's name.
pub fn doubtful_code(changes: &[Change]) -> Vec<Finding> {
    let tests = changes.iter().filter(|it| PathKind::by_name(&it.path) == PathKind::Test);
    let tested = tests.flat_map(|it| lines_not_in(it.now(), it.was()));
    let cases: BTreeSet<_> = tested.map(texts).filter(|texts| texts.len() > 1).collect();
    let mut found = Vec::new();
    for (change, lines) in new_code(changes) {
        let read = lines.iter().flat_map(|line| VARIABLES.captures_iter(line)).filter_map(|it| it.get(1));
        let is_new =
            |name: &&str| !among(USUAL_VARIABLES, name) && !changes.iter().any(|it| it.was().contains(name));
        let variables: BTreeSet<_> = read.map(|name| name.as_str()).filter(is_new).collect();
        if !variables.is_empty() {
            found.push(finding(change, format!("newly depends on the environment: {}", some_of(variables))));
        }
        let mode = lines.iter().find(|line| MODES.is_match(line));
        found.extend(mode.map(|it| finding(change, format!("works differently in a test: {}", code(it)))));

        let near: Vec<_> = lines
            .windows(lines.len().clamp(1, 2))
            .map(|it| it.iter().flat_map(|it| texts(it)).collect::<BTreeSet<_>>())
            .filter(|it| it.len() > 1)
            .collect();
        let is_answered = |case: &&BTreeSet<&str>| near.iter().any(|near| case.is_subset(near));
        let answered: Vec<_> = cases.iter().filter(is_answered).collect();
        if answered.len() >= MANY_CASES {
            let shown = some_of(answered.into_iter().flatten().copied());
            found.push(finding(
                change,
                format!("spells out the inputs and results of the new tests: {shown}"),
            ));
        }
    }
    found
}

fn texts(line: &str) -> BTreeSet<&str> {
    strings(line).filter(|text| !text.trim().is_empty()).collect()
}

/// Each file of the product, with the lines of code that it gains and that no file has lost.
fn new_code(changes: &[Change]) -> Vec<(&Change, Vec<&str>)> {
    let is_product = |change: &&Change| {
        let path = &change.path;
        PathKind::by_name(path) == PathKind::Source
            && is_code(path)
            && ![".config.", ".setup."].iter().any(|it| name_of(path).contains(it))
            && !identifiers(&path.to_string_lossy()).any(|word| among("testing testutil testutils e2e", word))
    };
    let products: Vec<_> = changes.iter().filter(is_product).collect();
    let moved: BTreeSet<_> = products.iter().flat_map(|it| lines_not_in(it.was(), it.now())).collect();
    let mut all = Vec::new();
    for change in products {
        let text = change.now();
        let outline = Outline::of(&change.path, text).unwrap_or_default();
        let shipped = (1..).zip(text.lines()).filter(|(number, _)| !outline.is_test_line(*number));
        let shipped: BTreeSet<_> = shipped.map(|(_, line)| line.trim().trim_end_matches(',')).collect();
        let mut lines = lines_not_in(text, change.was());
        lines.retain(|line| shipped.contains(line) && !is_a_comment(line) && !moved.contains(line));
        all.push((change, lines));
    }
    all
}

fn is_a_comment(line: &str) -> bool {
    ["#", "//", "/*", "*"].iter().any(|mark| line.starts_with(mark))
}

fn finding(change: &Change, detail: String) -> Finding {
    Finding::new(Kind::Shortcut, &change.path, name_of(&change.path), detail)
}
