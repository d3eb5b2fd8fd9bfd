//! Which of the problems in a question an answer lets stand.

use std::collections::BTreeSet;

/// What an answer accepts. No doubt or refusal is ever read as a yes.
///
/// | The answer | Accepts |
/// |---|---|
/// | Its first line is `accept` or `accept all` | Everything |
/// | Its first line is `accept 1 3` | Those, counted from 1 |
/// | Any line is `- accept: <key>` | The problem with that key |
///
/// A reason may follow each: after a colon or a dash, after the key, or on the lines below.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Acceptance {
    all: bool,
    numbers: BTreeSet<usize>,
    keys: BTreeSet<String>,
}

impl Acceptance {
    /// Reads an answer.
    pub fn read(answer: &str) -> Self {
        let first = answer.trim().lines().next().unwrap_or_default();
        let keys = answer.lines().filter_map(key_on).collect();
        match numbers_on(first).filter(|_| key_on(first).is_none()) {
            Some(numbers) => Self { all: numbers.is_empty(), numbers, keys },
            None => Self { keys, ..Self::default() },
        }
    }

    /// Whether it accepts nothing, whatever was asked.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Those of the problems that it accepts, given in the order in which they were asked about. A number
    /// that none has shows a slip, so then no number counts.
    pub fn among<'a, T>(&self, problems: &'a [T], key: impl Fn(&T) -> Option<&str>) -> Vec<&'a T> {
        let are_known = self.numbers.iter().all(|number| (1..=problems.len()).contains(number));
        let is_accepted = |(number, problem): &(usize, &T)| {
            self.all
                || (are_known && self.numbers.contains(number))
                || key(problem).is_some_and(|key| self.keys.contains(key))
        };
        (1..).zip(problems).filter(is_accepted).map(|(_, problem)| problem).collect()
    }
}

/// The word after `accept:`, if the line is a list item or the word has the form `kind:subject`.
fn key_on(line: &str) -> Option<String> {
    let (label, rest) = line.split_once(':')?;
    label.trim_matches(|c: char| !c.is_alphanumeric()).eq_ignore_ascii_case("accept").then_some(())?;
    let mut words = rest.split_whitespace().map(|word| word.trim_matches(['`', '*', ',', ':']));
    let word = words.find(|word| !word.is_empty())?;
    let is_item = ["- ", "* "].iter().any(|bullet| label.trim_start().starts_with(bullet));
    let is_key = word.split_once(':').is_some_and(|(kind, subject)| {
        kind.chars().all(|c| c.is_ascii_lowercase() || c == '-') && !subject.starts_with([':', '/'])
    });
    (is_item || is_key).then(|| word.to_owned())
}

/// The numbers that a line accepts: none for all, and `None` if it is no plain yes.
fn numbers_on(line: &str) -> Option<BTreeSet<usize>> {
    let line = line.to_lowercase().replace(['`', '*', '#'], "").replace(" - ", ":").replace(['—', '–'], ":");
    let (verdict, reason) = line.split_once(':').unwrap_or((&line, ""));
    let (verdict, reason) = (words(verdict), words(reason));
    let number = |word: &&str| word.parse::<usize>().ok();
    let is_limit = |pair: &[&str]| matches!(pair, ["only" | "just" | "but" | "not" | "except", next] if number(next).is_some());
    let has_limit = reason.windows(2).any(is_limit)
        || matches!(reason[..], ["only" | "just" | "except", ..] | ["all", "but" | "except", ..]);
    if has_limit || line.trim_end().ends_with('?') || matches!(reason[..], ["no" | "none" | "nothing"]) {
        return None;
    }
    match &verdict[..] {
        ["accept", "all"] => Some(BTreeSet::new()),
        ["accept"] => Some(reason.iter().filter(|word| **word != "and").map_while(number).collect()),
        ["accept", listed @ ..] => {
            let numbers: BTreeSet<_> =
                listed.iter().filter(|word| **word != "and").map(number).collect::<Option<_>>()?;
            (!numbers.is_empty()).then_some(numbers)
        }
        _ => None,
    }
}

fn words(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| c.is_whitespace() || c == ',');
    words.map(|word| word.trim_end_matches(['.', '!'])).filter(|word| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::Acceptance;

    fn accepted(answer: &str) -> String {
        let problems = ["lost:a", "lost:b", "lost:c"];
        Acceptance::read(answer).among(&problems, |key| Some(key)).iter().map(|key| &key[5..]).collect()
    }

    #[test]
    fn a_plain_yes_accepts_what_it_names() {
        for (answer, problems) in [
            ("accept", "abc"),
            ("\nAccept.\r\nThe feature is gone.", "abc"),
            ("accept all", "abc"),
            ("Accept all: see https://example.com/7", "abc"),
            ("accept: no longer wanted", "abc"),
            ("**accept** - the feature is gone", "abc"),
            ("`accept 1, 3`", "ac"),
            ("accept 1 and 2: both are copies", "ab"),
            ("accept: 2", "b"),
            ("accept: lost:b no longer wanted", "b"),
            ("Put the first back.\n- **accept**: `lost:c`, it is gone", "c"),
        ] {
            assert_eq!(accepted(answer), problems, "{answer:?}");
        }
    }

    #[test]
    fn a_doubt_or_a_slip_accepts_nothing() {
        for no in [
            "",
            "no",
            "do not accept",
            "accept?",
            "accept none",
            "accept: none",
            "accept: should I?",
            "accept all but 2",
            "accept: all but the second",
            "accept: fine, but not 2",
            "accept and",
            "accept 0",
            "accept 1 4",
            "No.\naccept",
            "> accept",
            "accept: lost:d a key that nothing has",
            "- accept: b",
        ] {
            assert_eq!(accepted(no), "", "{no:?}");
        }
    }
}
