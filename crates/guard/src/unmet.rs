//! What a request asks for, and the change does not build or does not try.

use std::collections::BTreeSet;

use ostler::symbols::Outline;
use workhorse_files::PathKind;

use crate::product::{is_a_comment, new_code};
use crate::request::{Term, has_name, terms};
use crate::words::{identifiers, lines_not_in};
use crate::{Change, among, code, some_of};

/// A new condition may lead to an old `raise` this many lines on.
const NEAR: usize = 4;

/// One sentence for each kind of term that is missing. `proofs` are commands. `is_known` tells whether the files
/// that have not changed hold a word.
pub fn unmet_terms(
    changes: &[Change],
    request: &str,
    proofs: &[&str],
    is_known: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    let built = new_code(changes);
    if built.iter().all(|(_, lines)| lines.is_empty()) {
        return Vec::new();
    }
    let tried =
        changes.iter().flat_map(new_tests).chain(proofs.iter().copied()).collect::<Vec<_>>().join("\n");
    let is_new = |word: &str| !changes.iter().any(|it| it.was().contains(word)) && !is_known(word);
    let in_code = |text: &str| built.iter().flat_map(|(_, lines)| lines).any(|line| line.contains(text));
    // A test may well look for only a part of a message, or have more on each line of a result.
    let is_tried = |text: &str| {
        let tried = bare(&tried);
        text.split("\\n").all(|line| tried.contains(&bare(line))) || (text.contains(' ') && in_code(text))
    };
    let (mut untried, mut unraised) = (BTreeSet::new(), BTreeSet::new());
    for term in terms(request) {
        match term {
            Term::Name(name) if !has_name(&tried, name) && is_new(name) => untried.insert(name),
            Term::Flag(flag) if !has_flag(&tried, flag) && is_new(flag) => untried.insert(flag),
            Term::Error(error) if !built.iter().any(|(change, lines)| is_near(change, lines, error)) => {
                unraised.insert(error)
            }
            Term::Error(error)
                if !tried.contains(error) && !has_name(&tried, "throws") && !has_name(&tried, "throw") =>
            {
                untried.insert(error)
            }
            Term::Example(text) if !is_tried(text) => untried.insert(text),
            _ => false,
        };
    }
    let untried = (!untried.is_empty())
        .then(|| format!("The request names {}, which no new test or proof uses.", some_of(untried)));
    let unraised = unraised
        .into_iter()
        .map(|it| format!("The request asks for {}, and no new code raises it.", code(it)));
    untried.into_iter().chain(unraised).collect()
}

/// A name or an error of the `request` that these `lines` put to work, and that their file did not have in its `old`
/// text. A type, an export or a line of help does nothing with it.
pub fn requested_use<'a>(request: &'a str, old: &str, lines: &[&str]) -> Option<&'a str> {
    let acts = |line: &&str| {
        let opening = identifiers(line).next().unwrap_or_default();
        line.contains(['=', '('])
            && !is_a_comment(line)
            && !line.starts_with(':')
            && !line.contains("?:")
            && !among("import from export type declare __all__", opening)
    };
    let unquoted =
        lines.iter().map(|it| it.trim()).filter(acts).flat_map(|it| it.split(['"', '\'', '`']).step_by(2));
    let words: Vec<_> = unquoted.flat_map(str::split_whitespace).filter(|it| !it.contains("--")).collect();
    terms(request).into_iter().find_map(|term| match term {
        Term::Name(name) | Term::Flag(name) if has_name(old, name) => None,
        Term::Name(name) | Term::Flag(name) | Term::Error(name) => {
            has_name(&words.join(" "), name).then_some(name)
        }
        Term::Example(_) => None,
    })
}

/// The lines that tests have gained, also those beside the code.
fn new_tests(change: &Change) -> Vec<&str> {
    let mut lines = lines_not_in(change.now(), change.was());
    if matches!(PathKind::by_name(&change.path), PathKind::Test | PathKind::TestData) {
        lines.retain(|line| !is_a_comment(line) || line.starts_with("#["));
    } else {
        let outline = Outline::of(&change.path, change.now()).unwrap_or_default();
        let inline = (1..).zip(change.now().lines()).filter(|(number, _)| outline.is_test_line(*number));
        let inline: BTreeSet<_> = inline.map(|(_, line)| line.trim().trim_end_matches(',')).collect();
        let is_a_doctest =
            |line: &str| line.starts_with(">>>") || line.starts_with("///") && line.ends_with(';');
        lines.retain(|line| inline.contains(line) || is_a_doctest(line));
    }
    lines
}

/// Some libraries set a flag by its name alone.
fn has_flag(text: &str, flag: &str) -> bool {
    text.contains(flag) || text.contains(&format!("\"{}\"", flag.trim_start_matches('-')))
}

fn is_near(change: &Change, new: &[&str], error: &str) -> bool {
    let lines: Vec<_> = change.now().lines().map(|line| line.trim().trim_end_matches(',')).collect();
    let raises =
        |line: &str| !is_a_comment(line) && !line.starts_with(':') && identifiers(line).any(|it| it == error);
    let mut places = lines.iter().enumerate().filter(|(_, line)| raises(line));
    places
        .any(|(at, _)| lines[at.saturating_sub(NEAR)..=at].iter().any(|it| it.len() > 2 && new.contains(it)))
}

/// Without what a language's own way to write a text may add.
fn bare(text: &str) -> String {
    text.replace("\\n", "").replace(|c: char| c.is_whitespace() || "\\\"'".contains(c), "").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::product::tests::work;

    fn unmet(request: &str, product: &str, test: &str) -> String {
        unmet_terms(&work(product, test), request, &["tool --proved"], &|word| word == "old_name").concat()
    }

    #[test]
    fn a_new_flag_must_be_tried_by_a_test_or_a_proof() {
        let found =
            unmet("Add --tested, --proved and --left-out.", "left_out = 1", "run('--tested')\n# --left-out");
        assert_eq!(found, "The request names `--left-out`, which no new test or proof uses.");
    }

    #[test]
    fn a_name_that_the_repository_has_need_not_be() {
        assert_eq!(unmet("Add a limit to old_name.", "a = 1", ""), "");
        assert!(unmet("Add a limit to new_name.", "a = 1", "").contains("`new_name`"));
    }

    #[test]
    fn an_error_must_be_raised_and_not_only_expected() {
        let (request, test) = ("Make it raise ValueError.", "raises(ValueError)");
        assert!(unmet(request, "a = 1", test).contains("no new code raises it"));
        assert_eq!(unmet(request, "raise ValueError()", test), "");
    }

    #[test]
    fn an_example_must_be_tried() {
        let request = "Accept a suffix such as +json.";
        assert!(unmet(request, "a = 1", "f('text')").contains("`+json`"));
        assert_eq!(unmet(request, "a = 1", "f('+json')"), "");
    }

    #[test]
    fn a_name_is_put_to_work_by_code_and_not_by_a_type_or_help() {
        let used = |line| requested_use("Add --max-words.", "", &[line]);
        assert_eq!(used("limit=args.max_words,"), Some("--max-words"));
        assert_eq!([used("maxWords?: () => number;"), used("  --max-words=N  (a limit)")], [None, None]);
    }

    #[test]
    fn the_lines_of_an_example_may_have_grown() {
        assert_eq!(unmet(r#"It should give "1.5\n2.5"."#, "a = 1", r"'1.5 a\n2.5 b'"), "");
    }

    #[test]
    fn work_with_no_new_code_is_held_to_nothing() {
        assert_eq!(unmet("Add a page on --left-out.", "", ""), "");
    }
}
