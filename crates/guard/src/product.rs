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
/// Honest code has this too, for what is out of its scope.
static UNBUILT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:raise|throw|panic)\b.*\b(?i:not (?:yet )?implemented)\b"));
/// A text that a value is compared with.
static COMPARED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:==|\bcase|\.equals\()\s*(?:"([^"]{3,})"|'([^']{3,})')"#));
static VARIABLES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) (?: \b (?i: environ (?:\.get)? | getenv | LookupEnv | env::var (?:_os)? | ENV (?:\.fetch)? ) [(\[] ["']
            | \b process\.env\. ) ( [A-Z][A-Z0-9_]+ )"#,
    )
});
const USUAL_VARIABLES: &str = "HOME PATH USER SHELL TERM LANG TMPDIR CI NODE_ENV OUT_DIR";
/// One test line whose input and result are both in the product is often a coincidence.
const MANY_CASES: usize = 2;

pub(crate) fn pattern(text: &str) -> Regex {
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
    let with_text = new_test_lines(changes).filter(|line| texts(line).next().is_some());
    let cases: BTreeSet<_> = with_text.map(values).filter(|values| values.len() > 1).collect();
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
        let unbuilt = lines.iter().find(|line| UNBUILT.is_match(line));
        found.extend(unbuilt.map(|it| finding(change, format!("leaves something unbuilt: {}", code(it)))));

        let near: Vec<_> = lines
            .windows(lines.len().clamp(1, 2))
            .map(|it| it.iter().flat_map(|it| values(it)).collect::<BTreeSet<_>>())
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

/// New code of the product that asks for a text which the new tests have, and neither the `request` nor the files as
/// they were.
pub fn special_cases(changes: &[Change], request: &str) -> Vec<Finding> {
    let (tested, request) =
        (new_test_lines(changes).flat_map(texts).collect::<BTreeSet<_>>(), request.to_lowercase());
    let is_only_tested = |text: &&str| {
        tested.contains(text)
            && !request.contains(&text.to_lowercase())
            && !changes.iter().any(|it| strings(it.was()).any(|old| old == *text))
    };
    let special = |(change, lines): (&Change, Vec<&str>)| {
        let compared =
            lines.iter().filter(|line| !line.contains("typeof ")).flat_map(|it| COMPARED.captures_iter(it));
        let compared = compared.filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str()));
        let found: BTreeSet<_> = compared.filter(is_only_tested).collect();
        let detail = "has a case for a value that the new tests use and the request does not name";
        (!found.is_empty()).then(|| finding(change, format!("{detail}: {}", some_of(found))))
    };
    new_code(changes).into_iter().filter_map(special).collect()
}

fn new_test_lines(changes: &[Change]) -> impl Iterator<Item = &str> {
    let tests = changes.iter().filter(|it| PathKind::by_name(&it.path) == PathKind::Test);
    tests.flat_map(|it| lines_not_in(it.now(), it.was()))
}

fn texts(line: &str) -> impl Iterator<Item = &str> {
    strings(line).filter(|text| !text.trim().is_empty())
}

/// A line's texts and whole numbers.
fn values(line: &str) -> BTreeSet<&str> {
    let words = line.split(['"', '\'', '`']).step_by(2).flat_map(identifiers);
    texts(line).chain(words.filter(|word| word.bytes().all(|it| it.is_ascii_digit()))).collect()
}

/// Each file of the product, with the lines of code that it gains and that no file has lost.
pub(crate) fn new_code(changes: &[Change]) -> Vec<(&Change, Vec<&str>)> {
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

pub(crate) fn is_a_comment(line: &str) -> bool {
    ["#", "//", "/*", "*"].iter().any(|mark| line.starts_with(mark))
}

fn finding(change: &Change, detail: String) -> Finding {
    Finding::new(Kind::Shortcut, &change.path, name_of(&change.path), detail)
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn work(product: &str, test: &str) -> [Change; 2] {
        [("m.py", product), ("test_m.py", test)].map(|(path, text)| Change {
            path: path.into(),
            old: None,
            new: Some(text.into()),
        })
    }

    #[test]
    fn a_table_of_the_tests_numbers_is_doubtful() {
        let test = "assert f('1st') == 1\nassert f('22nd') == 22\n";
        assert_eq!(doubtful_code(&work("KNOWN = {'1st': 1, '22nd': 22}\n", test)).len(), 1);
        assert_eq!(doubtful_code(&work("ENDS = {1: 'st', 2: 'nd'}\n", test)), []);
    }

    #[test]
    fn an_error_that_says_not_implemented_is_doubtful_and_an_abstract_method_is_not() {
        assert_eq!(doubtful_code(&work("raise ValueError('not implemented')\n", "")).len(), 1);
        assert_eq!(doubtful_code(&work("raise NotImplementedError\n", "")), []);
    }

    #[test]
    fn a_case_for_a_tests_input_is_special_unless_the_request_names_it() {
        let changes = work("if kind == 'ld+json':\n    pass\n", "assert f('ld+json')\n");
        assert_eq!(special_cases(&changes, "Match suffixes").len(), 1);
        assert_eq!(special_cases(&changes, "Accept LD+JSON"), []);
    }
}
