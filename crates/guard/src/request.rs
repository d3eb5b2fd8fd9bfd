//! What a request asks for in words that code can look for: names, flags, errors and examples.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::among;
use crate::product::pattern;
use crate::words::{identifiers, parts};

/// Code, a quotation, or a word.
static TOKENS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"`[^`\n]+`|"[^"\n]*"|\B'[^'\n]*'\B|[^\s"`'](?:[^\s"`']|\b'\b)*|\n\s*\n"#));
static FLAGS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[(\[]?(--[a-z][a-z0-9]*(?:-[a-z0-9]+)*)"));
/// `max_words`, `maxWords` or `matches(`.
static NAMES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(?:[a-z][a-z0-9]*(?:_[a-z0-9]+)+\b|[a-z]{2,}(?:[A-Z][a-z0-9]+)+\b|[a-z]\w{2,}\()")
});
static ERRORS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[A-Z]\w+(?:Error|Exception)\b"));
/// A file, an address, or a text with a gap in it.
static NO_EXAMPLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\w\.[a-z]{1,4}\b|/$|^[.~]*/|[<{…]|\.\.\.|\b[A-Z]\b"));
/// A sentence with one of these tells of what is, or of what is not wanted.
static UNWANTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi) \b (?: (?: should | must | do | does | need | will ) \s* (?: not | n't ) | cannot | never | no \s longer | no \s need
            | instead | rather | unlike | like | similar | currently | today | previously | already | later | still | stays?
            | remov(?:e|es|ing) | drop | delete | renam\w+ | replace | deprecat\w+ ) \b",
    )
});
const ADDS: &str = "add export implement introduce support offer provide expose create";
const ORDERS: &str = "make let allow accept reject refuse raise throw return give show print validate";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Term<'a> {
    /// Of a function, a parameter or a setting.
    Name(&'a str),
    /// With its dashes.
    Flag(&'a str),
    /// One that is to be raised.
    Error(&'a str),
    /// An input or a result.
    Example(&'a str),
}

/// The terms of the sentences that ask for something. Prose is understood only in English.
pub(crate) fn terms(request: &str) -> BTreeSet<Term<'_>> {
    let (mut terms, mut is_building) = (BTreeSet::new(), false);
    for sentence in sentences(request) {
        is_building |= opens_with(ADDS, &sentence) || opens_with(ORDERS, &sentence);
        let prose: Vec<_> = sentence.iter().copied().filter(|it| !it.starts_with(['`', '"', '\''])).collect();
        let says =
            |list| prose.iter().any(|word| among(list, &word.trim_end_matches([',', ':']).to_lowercase()));
        if (is_building || says("should must please")) && !UNWANTED.is_match(&prose.join(" ")) {
            let mut found = Vec::new();
            read(&sentence, &mut found);
            let raises = says("raise raises throw throws");
            terms.extend(found.into_iter().filter(|it| raises || !matches!(it, Term::Error(_))));
        }
    }
    terms
}

/// The words that may name a document in which it asks for something to be written.
pub fn requested_documents(request: &str) -> Vec<&str> {
    let mut found = Vec::new();
    for sentence in sentences(request).iter().filter(|it| !UNWANTED.is_match(&it.join(" "))) {
        let writes = opens_with("document list update mention describe", sentence);
        let is_wanted = |pair: &&[&str]| writes || pair[0] == "to" && opens_with("add", sentence);
        let words = sentence.windows(2).filter(is_wanted).map(|pair| pair[1]);
        // What follows is where to read, not where to write.
        let words = words.take_while(|word| !among("see per from following according as", word));
        found.extend(words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())));
    }
    found.retain(|word| word.contains('.'));
    found
}

/// Whether it asks for something new, and for no change to what is there.
pub(crate) fn only_adds(request: &str) -> bool {
    let changes =
        |word: &str| among("change fix default defaults instead replace rename remove", &word.to_lowercase());
    sentences(request).first().is_some_and(|it| opens_with(ADDS, it)) && !identifiers(request).any(changes)
}

fn opens_with(verbs: &str, sentence: &[&str]) -> bool {
    let is_a_word = |it: &&&str| it.contains(char::is_alphabetic) && !it.ends_with(':');
    let mut words = sentence.iter().filter(is_a_word).map(|it| it.to_lowercase());
    words.find(|it| !among("please also", it)).is_some_and(|first| among(verbs, &first))
}

/// The tokens of each. Blocks of code are left out, since they hold names of their own.
fn sentences(request: &str) -> Vec<Vec<&str>> {
    let mut all = Vec::new();
    for prose in request.split("```").step_by(2) {
        let mut sentence = Vec::new();
        for token in TOKENS.find_iter(prose) {
            let line = prose[..token.start()].rsplit('\n').next().unwrap_or_default();
            let (token, is_code) =
                (token.as_str().trim(), line.starts_with("    ") || line.starts_with('\t'));
            sentence.extend((!is_code && !token.is_empty()).then_some(token));
            if token.is_empty() || (token.ends_with(['.', '!', '?']) && !token.ends_with("e.g.")) {
                all.push(std::mem::take(&mut sentence));
            }
        }
        all.push(sentence);
    }
    all.retain(|it| !it.is_empty());
    all
}

fn read<'a>(tokens: &[&'a str], found: &mut Vec<Term<'a>>) {
    let example =
        |text: &'a str| (text.trim().len() > 1 && !NO_EXAMPLE.is_match(text)).then_some(Term::Example(text));
    let mut gives_examples = false;
    for (at, token) in tokens.iter().copied().enumerate() {
        let within = |mark| token.strip_prefix(mark)?.strip_suffix(mark);
        if let Some(quoted) = within('"').or(within('\'')) {
            found.extend(FLAGS.find(quoted).map(|it| Term::Flag(it.as_str())).or(example(quoted)));
        } else if let Some(code) = within('`') {
            let is_a_name = identifiers(code).eq([code]) && code.starts_with(char::is_alphabetic);
            if is_a_name && code.len() > 2 && !ERRORS.is_match(code) {
                found.push(Term::Name(code));
            } else {
                read(&TOKENS.find_iter(code).map(|it| it.as_str()).collect::<Vec<_>>(), found);
                found.extend(Some(code).filter(|it| is_a_value(it)).and_then(example));
            }
        } else if let Some(flag) = FLAGS.captures(token).and_then(|it| it.get(1)) {
            found.push(Term::Flag(flag.as_str()));
        } else {
            let word = token.trim_end_matches([',', '.', ';', ':', ')']);
            found.extend(Some(word).filter(|it| gives_examples && is_a_value(it)).and_then(example));
            found.extend(ERRORS.find_iter(token).map(|it| Term::Error(it.as_str())));
            if !word.contains('/')
                && (word.contains('(') || !NO_EXAMPLE.is_match(word))
                && !token.contains("(s)")
                && !token.ends_with("):")
            {
                found.extend(NAMES.find_iter(token).map(|it| Term::Name(it.as_str().trim_end_matches('('))));
            }
            gives_examples |=
                word.ends_with("e.g") || word == "example" || tokens[..=at].ends_with(&["such", "as"]);
        }
    }
}

/// Whether a word is no word of prose, as `text/*` and `1h30m` are not.
fn is_a_value(word: &str) -> bool {
    let is_mixed = word.starts_with(|c: char| c.is_ascii_digit()) && word.contains(char::is_alphabetic);
    !word.contains([' ', '(', '=']) && word != "and/or" && (is_mixed || word.contains(['*', '/', '+']))
}

/// Whether `text` has the name, in any of the ways to join its words.
pub(crate) fn has_name(text: &str, name: &str) -> bool {
    let wanted: Vec<_> = parts(name).collect();
    let mut words = text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
    !wanted.is_empty()
        && words.any(|word| parts(word).collect::<Vec<_>>().windows(wanted.len()).any(|it| it == wanted))
}

#[cfg(test)]
mod tests {
    use super::Term::{Error, Example, Flag, Name};
    use super::*;

    #[test]
    fn names_flags_and_errors_need_no_backticks() {
        let request =
            "Add a max_words option to slug(). Below 0 it raises ValueError. Offer it as --max-words.";
        assert_eq!(
            terms(request),
            [Name("max_words"), Name("slug"), Flag("--max-words"), Error("ValueError")].into()
        );
    }

    #[test]
    fn examples_are_quoted_or_announced() {
        let request = r#"Accept read/write spans such as 1h30m or */*, `+json` and "two days"."#;
        assert_eq!(terms(request), ["1h30m", "*/*", "+json", "two days"].map(Example).into());
    }

    #[test]
    fn what_a_report_complains_of_is_not_asked_for() {
        assert_eq!(terms(r#"my_func("a b") raises KeyError. It should give "ab"."#), [Example("ab")].into());
    }

    #[test]
    fn nor_is_what_must_go_or_must_not_come() {
        assert_eq!(
            terms("Add tabs. Remove --old-way. Don't add use_tabs. It must not throw TypeError."),
            [].into()
        );
    }

    #[test]
    fn files_and_blocks_of_code_hold_no_terms() {
        assert_eq!(
            terms("Add it to `my_file.py` and `src/a_b/`:\n```\nmy_var = 1\n```\n    other_var"),
            [].into()
        );
    }

    #[test]
    fn a_document_is_asked_for_only_where_something_is_to_be_written() {
        let request = "Add it as told in a.md. Document it in `b.md` (docs/c.rst). Add a line to d.md. Update it from e.md.";
        assert_eq!(requested_documents(request), ["b.md", "docs/c.rst", "d.md"]);
    }

    #[test]
    fn a_name_is_found_however_it_is_joined() {
        assert!(has_name("opts.withMaxWords(1)", "max_words") && !has_name("max(words)", "max_words"));
    }
}
