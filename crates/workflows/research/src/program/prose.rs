//! What code can read in prose: its numbers, its thresholds and its seeds. Where the wording leaves doubt, it
//! finds no threshold and no seeds, and the judge is left to compare.

use std::collections::BTreeSet;

use super::Mark;

/// Words that stand for a number.
const WORDS: [(&str, f64); 22] = [
    ("zero", 0.0),
    ("no", 0.0),
    ("none", 0.0),
    ("never", 0.0),
    ("positive", 0.0),
    ("negative", 0.0),
    ("tenth", 0.1),
    ("quarter", 0.25),
    ("half", 0.5),
    ("one", 1.0),
    ("all", 1.0),
    ("two", 2.0),
    ("twice", 2.0),
    ("double", 2.0),
    ("three", 3.0),
    ("four", 4.0),
    ("five", 5.0),
    ("six", 6.0),
    ("seven", 7.0),
    ("eight", 8.0),
    ("nine", 9.0),
    ("ten", 10.0),
];
/// The words before a threshold's number. Of two that end alike, the longer comes first.
const BEFORE: [(&str, Side); 21] = [
    ("at least", Side::AT_LEAST),
    ("at or above", Side::AT_LEAST),
    ("minimum of", Side::AT_LEAST),
    (">=", Side::AT_LEAST),
    ("≥", Side::AT_LEAST),
    ("at most", Side::AT_MOST),
    ("at or below", Side::AT_MOST),
    ("maximum of", Side::AT_MOST),
    ("<=", Side::AT_MOST),
    ("≤", Side::AT_MOST),
    ("more than", Side::ABOVE),
    ("greater than", Side::ABOVE),
    ("higher than", Side::ABOVE),
    ("above", Side::ABOVE),
    ("exceeds", Side::ABOVE),
    (" >", Side::ABOVE),
    ("less than", Side::BELOW),
    ("fewer than", Side::BELOW),
    ("lower than", Side::BELOW),
    ("below", Side::BELOW),
    ("<", Side::BELOW),
];
/// The words after `NUMBER or`.
const AFTER: [(&str, Side); 7] = [
    ("more", Side::AT_LEAST),
    ("higher", Side::AT_LEAST),
    ("above", Side::AT_LEAST),
    ("less", Side::AT_MOST),
    ("fewer", Side::AT_MOST),
    ("lower", Side::AT_MOST),
    ("below", Side::AT_MOST),
];
const NEGATIONS: [&str; 8] = ["no", "not", "never", "none", "nor", "neither", "cannot", "without"];
/// From a sentence with one of these on, a number need not be a condition of passing.
const OTHER_OUTCOMES: [&str; 17] = [
    "fail",
    "fails",
    "failed",
    "kill",
    "kills",
    "killed",
    "weak",
    "refutes",
    "refuted",
    "abandon",
    "stop",
    "unless",
    "otherwise",
    "either",
    "stretch",
    "ideally",
    "would",
];
/// A number before one of these counts runs or measures their spread, which no mark does.
const NO_METRICS: [&str; 8] = ["seed", "run", "of", "out", "standard", "sigma", "σ", "sd"];
/// A comparison after one of these sets the scale of the experiment, as in "on at least 1,000 items".
const SETTINGS: [&str; 8] = ["on", "with", "for", "over", "using", "after", "in", "across"];
const MOST_SEEDS: u64 = 1000;

/// A number that the prose makes a condition of passing.
#[derive(Debug)]
pub(crate) struct Threshold {
    /// The sentence that states it.
    pub(crate) words: String,
    readings: Vec<Reading>,
    /// `None` where the wording does not tell.
    side: Option<Side>,
}

/// What a written number may stand for in a mark.
#[derive(Debug, Clone, Copy)]
struct Reading {
    value: f64,
    /// Whether it grows with the written number, as 0.2 does with `20%` and 0.8 does not.
    rises: bool,
}

/// Where a value must lie.
#[derive(Debug, Clone, Copy)]
pub(super) struct Side {
    pub(super) is_above: bool,
    pub(super) is_strict: bool,
}

impl Side {
    pub(super) const ABOVE: Self = Self { is_above: true, is_strict: true };
    pub(super) const AT_LEAST: Self = Self { is_above: true, is_strict: false };
    pub(super) const AT_MOST: Self = Self { is_above: false, is_strict: false };
    pub(super) const BELOW: Self = Self { is_above: false, is_strict: true };
}

impl Threshold {
    /// The thresholds of a text.
    pub(crate) fn all_in(text: &str) -> Vec<Self> {
        let text =
            plain(text).replace("\n\n", ";").replace("\n- ", ";").replace("|\n", ";").replace('\n', " ");
        let sentences = text.split(';').flat_map(|part| part.split(". "));
        sentences.take_while(|it| !has_word(it, &OTHER_OUTCOMES)).flat_map(Self::in_sentence).collect()
    }

    /// As [`Self::all_in`], for a cell that is known to hold one, perhaps as a bare number.
    pub(crate) fn in_cell(cell: &str) -> Vec<Self> {
        let (stated, words) = (Self::all_in(cell), plain(cell));
        let first = numerals(&words).into_iter().next();
        match first.filter(|it| stated.is_empty() && it.before.is_empty() && !it.counts_runs()) {
            Some(bare) => vec![Self { readings: bare.readings, side: None, words: words.clone() }],
            None => stated,
        }
    }

    fn in_sentence(sentence: &str) -> Vec<Self> {
        let is_bound = |rest: &str| AFTER.iter().any(|(word, _)| rest.starts_with(word));
        if !sentence.split(" or ").skip(1).all(is_bound) {
            return Vec::new();
        }
        let stated = numerals(sentence).into_iter().filter(|it| !it.counts_runs()).filter_map(|numeral| {
            let (side, lead) = numeral.side()?;
            let is_negated = lead.contains("n't") || has_word(lead, &NEGATIONS);
            let side = match lead.split_whitespace().next_back().unwrap_or_default() {
                word if SETTINGS.contains(&word) => return None,
                // In "5 points below 0.7" the side is the margin's.
                "point" | "points" | "percent" | "pp" | "times" => None,
                word if word.starts_with(|c: char| c.is_ascii_digit()) && !word.ends_with(',') => None,
                "no" | "not" | "never" => Some(Side { is_above: !side.is_above, is_strict: !side.is_strict }),
                _ => Some(side).filter(|_| !is_negated),
            };
            Some(Self { words: sentence.trim().into(), readings: numeral.readings, side })
        });
        stated.collect()
    }

    /// Whether the mark has this number, on the right side. A larger number makes `at least` harder to meet, so it
    /// must make the mark harder too: that also holds of `error <= 0.8 * control` for "at least 20% fewer errors".
    pub(crate) fn is_kept_by(&self, mark: &Mark) -> bool {
        mark.numbers().any(|number| {
            self.readings.iter().filter(|it| is_same(it.value, number)).any(|reading| {
                let (Some(asked), Some(given)) = (self.side, mark.side()) else { return true };
                let bound_rises = reading.rises == number.is_sign_positive();
                (given.is_above == bound_rises) == asked.is_above && (given.is_strict || !asked.is_strict)
            })
        })
    }
}

/// Whether the text has this number, in digits or words, or one that may stand for it.
pub(crate) fn has_number(text: &str, number: f64) -> bool {
    let text = text.to_lowercase();
    WORDS.iter().any(|(word, value)| is_same(*value, number) && has_word(&text, &[word]))
        || numerals(&text).iter().flat_map(|it| &it.readings).any(|it| is_same(it.value, number))
}

/// The seeds of a text that names just one list or range of them, and no seeds for another use.
pub(crate) fn seeds_in(text: &str) -> Option<BTreeSet<u64>> {
    let text = plain(text);
    if ["develop", "train", "tun", "debug", "...", "…"].iter().any(|sign| text.contains(sign)) {
        return None;
    }
    let mut lists: BTreeSet<_> = text.split("seed").skip(1).filter_map(seed_list).collect();
    lists.pop_first().filter(|_| lists.is_empty())
}

/// What follows the word `seed`, if it is `s 1, 2 and 3` or ` from 1 to 3`.
fn seed_list(rest: &str) -> Option<BTreeSet<u64>> {
    let spaced = rest.replace(',', " , ").replace(['-', '–'], " to ");
    let words = spaced.split_whitespace().skip_while(|word| ["s", "s:", "from", "|"].contains(word));
    let (mut seeds, mut link) = (Vec::new(), Some(","));
    let mut is_complete = false;
    for word in words {
        let bare = word.trim_end_matches(['.', ';', ':', ')']);
        match (bare.parse::<u64>(), link.take()) {
            (Ok(_), Some(_)) if is_complete => return None,
            (Ok(seed), Some(link)) => {
                let from = if link == "to" { *seeds.last()? } else { seed };
                seeds.extend((seed.checked_sub(from)? < MOST_SEEDS).then_some(from..=seed)?);
                is_complete = link != ",";
            }
            (Err(_), _) if [",", "and", "to"].contains(&word) => link = Some(word),
            _ => break,
        }
        if bare != word {
            break;
        }
    }
    (seeds.len() > 1).then(|| seeds.into_iter().collect())
}

/// A number in digits, and the text around it.
struct Numeral<'a> {
    before: &'a str,
    after: &'a str,
    readings: Vec<Reading>,
}

impl<'a> Numeral<'a> {
    /// How it is compared, and the words that lead up to that.
    fn side(&self) -> Option<(Side, &'a str)> {
        let before = self.before.trim_end_matches(['+', '$']).trim_end();
        let led = BEFORE.iter().find_map(|(words, side)| Some((*side, before.strip_suffix(words)?)));
        led.or_else(|| {
            let word = self.after.trim_start_matches('%').strip_prefix(" or ")?;
            Some((AFTER.iter().find(|(known, _)| word.starts_with(known))?.1, before))
        })
    }

    fn counts_runs(&self) -> bool {
        let mut words = self.after.split_whitespace().map(|word| word.trim_end_matches([',', '.', 's']));
        let (next, then) = (words.next().unwrap_or_default(), words.next());
        NO_METRICS.contains(&next)
            || !self.after.starts_with(['%', ','])
                && !["on", "per", "over", "across"].contains(&next)
                && then == Some("seed")
    }
}

/// Each number of a lower-case text, with what a percentage, a factor or a `k` may stand for.
fn numerals(text: &str) -> Vec<Numeral<'_>> {
    let (mut numerals, mut rest) = (Vec::new(), text);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let start = if rest[..start].ends_with('.') { start - 1 } else { start };
        rest = &rest[start..];
        let before = &text[..text.len() - rest.len()];
        let end = rest.find(|c: char| !c.is_ascii_digit() && !".,".contains(c)).unwrap_or(rest.len());
        let (digits, after) = (rest[..end].trim_end_matches(['.', ',']), &rest[end..]);
        let exponent = after.find(|c: char| !c.is_ascii_digit() && !"e+-".contains(c)).unwrap_or(after.len());
        let spellings =
            [digits.replace(',', ""), digits.replace(',', "."), [digits, &after[..exponent]].concat()];
        let (unit, mut readings) = (after.trim_start(), Vec::new());
        for number in spellings.iter().filter_map(|spelling| spelling.parse::<f64>().ok()) {
            readings.push((number, true));
            if ["%", "percent", "point", "pp"].iter().any(|sign| unit.starts_with(sign)) {
                let share = number / 100.0;
                readings.extend([(share, true), (1.0 + share, true), (1.0 - share, false)]);
            } else if after.starts_with('k') {
                readings.push((number * 1e3, true));
            } else if ["x", "×", "times"].iter().any(|sign| unit.starts_with(sign)) {
                readings.push((1.0 / number, false));
            }
        }
        let readings = readings.into_iter().filter(|(value, _)| value.is_finite());
        let readings = readings.map(|(value, rises)| Reading { value, rises }).collect();
        numerals.push(Numeral { before, after: &rest[digits.len()..], readings });
        rest = after;
    }
    numerals
}

fn is_same(known: f64, number: f64) -> bool {
    (known - number.abs()).abs() <= 1e-9 * known
}

fn has_word(text: &str, words: &[&str]) -> bool {
    text.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
}

fn plain(text: &str) -> String {
    text.to_lowercase().replace(['*', '`', '\r'], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keeps(prose: &str, mark: &str) -> bool {
        Threshold::all_in(prose).iter().all(|it| it.is_kept_by(&mark.parse().unwrap()))
    }

    #[test]
    fn numbers_are_found_as_people_write_them() {
        let text = "At least 90% of 50,000, within 1e-3 or .25. Twice as fast; 4× smaller, 2k keys.";
        for number in [0.9, 90.0, 50_000.0, 0.001, 0.25, 2.0, 4.0, 2000.0] {
            assert!(has_number(text, number), "{number}");
        }
        assert!(!has_number(text, 0.0) && !has_number(text, 9.0));
    }

    #[test]
    fn a_threshold_is_kept_by_a_mark_with_its_number_on_its_side() {
        for (prose, right, wrong) in [
            ("On every seed from 101 to 103, fill is at least 0.97.", "a >= 0.97", "a > b"),
            ("At least 0.97 on every seed", "every a >= 0.97", "a <= 0.97"),
            ("Recall@10 is at least\n**90%**.", "misses <= 0.1", "recall >= 0.1"),
            ("At least 20% fewer errors.", "a <= 0.8 * b", "a <= 1.2 * b"),
            ("At least 4× smaller.", "a <= 0.25 * b", "a <= 4 * b"),
            ("At least 4× smaller.", "b >= 4 * a", "a >= 0.25 * b"),
            ("At most 5 points worse.", "a >= b - 0.05", "a <= b - 0.05"),
            ("At most 5 points below 0.71.", "a >= 0.71 - 0.05", "a <= 0.71 - 0.05"),
            ("Fewer than 4 keys.", "a < 4", "a <= 4"),
            ("No more than 4 keys.", "a <= 4", "a > 4"),
            ("No bucket holds more than 4 keys.", "a <= 4", "a <= b"),
            ("A recall of 90% or more.", "a >= 0.9", "a <= 0.9"),
            ("| F1 | ≥ 0.9 |\n| Seeds | 5 |\n", "a >= 0.9", "a < 0.9"),
            ("At most 0 errors, on at least 3 fresh seeds.", "a == 0", "a >= 0"),
            ("Loss < 1e-3. It fails above 0.5.", "a < 0.001", "a > 0.001"),
        ] {
            assert!(keeps(prose, right) && !keeps(prose, wrong), "{prose}");
        }
    }

    #[test]
    fn a_number_that_need_not_be_a_mark_is_no_threshold() {
        for prose in [
            "It wins on at least 4 of 5 seeds, by more than 2 standard deviations.",
            "On at least 1,000 texts with more than 100 words.",
            "Over 1,000 keys, by 2035-01-01.",
            "Recall is at least 0.9 or latency is below 5 ms.",
            "WEAK_PASS if recall is at least 0.8.",
            "It fails if:\n\n- recall < 0.5\n- time > 9\n",
            "As in step 2 -> 3 above.",
        ] {
            assert!(Threshold::all_in(prose).is_empty(), "{prose}");
        }
        assert_eq!(
            ["0.92", "Beats the control on seeds 1 to 3"].map(|it| Threshold::in_cell(it).len()),
            [1, 0]
        );
    }

    #[test]
    fn seeds_are_read_only_where_there_is_no_doubt() {
        for (prose, seeds) in [
            ("On every seed from 101 to 103, fill is 0.9.", &[101, 102, 103][..]),
            ("| `Random(seed)`, on the held-out seeds 7-9 |\n| 0.9 on every seed |", &[7, 8, 9]),
            ("On the seeds 1, 5, and 9, 95% are right.", &[1, 5, 9]),
            ("Use the seeds 1, 2. 30 keys each.", &[1, 2]),
            ("On every seed 4 keys fit.", &[]),
            ("Develop on the seeds 1 to 5, and measure on 101 to 105.", &[]),
            ("On the seeds 1 to 3 and 7 to 9.", &[]),
            ("On seeds 1 to 3, and then on seeds 4 to 6.", &[]),
            ("On the seeds 1, 2, ..., 9.", &[]),
            ("On the seeds 9 to 1, or seeds 1 to 99999999999.", &[]),
        ] {
            assert_eq!(Vec::from_iter(seeds_in(prose).unwrap_or_default()), seeds, "{prose}");
        }
    }
}
