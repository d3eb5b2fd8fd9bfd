//! The lines of an experiment that a judge quotes, without which its approval does not count.

use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_files::{MIB, read_text};
use workhorse_kit::book::markdown::one_line;

use crate::paths::{RESULTS, inside};
use crate::program::Attempt;

/// What a quote is `of` when it shows what the experiment runs on.
const DATA: &str = "the data";
/// And when it shows that what the program studies is run at all.
const METHOD: &str = "the method";
/// In characters other than white space. `n = 20` is a whole line.
const SHORTEST: usize = 4;
/// How the lines begin that compute nothing: comments and imports.
const IDLE: [&str; 8] = ["# ", "#!", "//", "/*", "import ", "from ", "use ", "#include"];

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(super) struct Quote {
    /// The metric's name, `the data` or `the method`.
    of: String,
    /// The file, from the repository's root.
    file: String,
    /// The line of code, copied exactly.
    line: String,
}

/// Says what keeps these quotes from showing that the judge has read the experiment. Once a lead has
/// planned gates, a design may leave the method out, so that needs a quote too.
pub(super) fn check(
    root: &Path,
    attempt: &Attempt,
    is_replanned: bool,
    quotes: &[Quote],
) -> Result<(), String> {
    let mut faults = Vec::new();
    for subject in attempt.marked_metrics().into_iter().chain([DATA]).chain(is_replanned.then_some(METHOD)) {
        let own = quotes.iter().filter(|quote| quote.of.trim_matches(['`', ' ']) == subject);
        let mut own = own.map(|quote| quote.check(root, &attempt.values(subject)));
        let first = own.next().unwrap_or_else(|| Err("nothing is quoted".into()));
        if let Some(fault) = [first].into_iter().chain(own).find_map(Result::err) {
            faults.push(format!("`{subject}`: {fault}"));
        }
    }
    if faults.is_empty() {
        return Ok(());
    }
    Err(format!(
        "to find the experiment sound, read it and quote its code in `evidence`; if no line bears that out, reply \
         `needs_rework`. {}",
        faults.join("; ")
    ))
}

impl Quote {
    fn check(&self, root: &Path, measured: &[f64]) -> Result<(), String> {
        let Self { file, line, .. } = self;
        let path = root.join(inside(root, file).map_err(|error| error.to_string())?);
        if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md")) || path.ends_with(RESULTS) {
            return Err(format!("`{file}` only tells of the experiment"));
        }
        let text = read_text(&path, 16 * MIB).map_err(|_| format!("`{file}` cannot be read"))?;
        let quoted = code_in(line);
        if quoted.chars().count() < SHORTEST || !code_in(&text).contains(&quoted) {
            return Err(format!("`{}` is no line of code in `{file}`", one_line(line)));
        }
        if spells_out(line, measured) {
            return Err(
                "that line holds the very number that was measured, so it is stored and not computed".into(),
            );
        }
        Ok(())
    }
}

impl std::fmt::Display for Quote {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "For {}, `{}` has `{}`", one_line(&self.of), one_line(&self.file), one_line(&self.line))
    }
}

/// A text without its white space and its idle lines.
fn code_in(text: &str) -> String {
    let is_code = |line: &&str| !IDLE.iter().any(|mark| line.trim_start().starts_with(mark));
    text.lines().filter(is_code).flat_map(str::split_whitespace).collect()
}

/// Whether each seed's value is written in the line. A round one, such as 0 or 0.5, may be there by chance.
fn spells_out(line: &str, measured: &[f64]) -> bool {
    let literals = line.split(|c: char| !c.is_ascii_digit() && c != '.');
    let literals: Vec<_> = literals.filter_map(|it| Some(it.parse::<f64>().ok()?.to_string())).collect();
    let is_written = |value: &f64| {
        let digits = value.abs().to_string();
        digits.contains('.') && digits.trim_start_matches(['0', '.']).len() > 1 && literals.contains(&digits)
    };
    !measured.is_empty() && measured.iter().all(is_written)
}

#[cfg(test)]
mod tests {
    use super::{code_in, spells_out};

    #[test]
    fn an_import_shows_nothing_of_how_a_number_is_made() {
        assert_eq!(code_in("import json, os\n# a note\nn = 20\n"), "n=20");
    }

    #[test]
    fn a_stored_number_is_told_from_one_that_is_there_by_chance() {
        assert!(spells_out("fill = max(0.97, used / bins)", &[0.97, 0.97]));
        assert!(spells_out("fill = {101: .981, 102: .9750}[seed]", &[0.981, 0.975]));
        assert!(!spells_out("accuracy = mean(p > 0.5)", &[0.5, 0.5]));
        assert!(!spells_out("right = sum(ok(i) for i in range(25))", &[25.0, 25.0]));
        assert!(!spells_out("recall = mean(p > 0.75)", &[0.75, 0.8]));
    }
}
