//! Finding the code that nothing checks, by undoing the change one hunk at a time.

use std::path::Path;
use std::time::{Duration, Instant};

use workhorse_engine::prelude::*;
use workhorse_kit::book::symbols::Outline;
use workhorse_kit::git::{Hunk, hunks};
use workhorse_kit::suite::SuiteRun;

use super::variants::{Changed, Role, Variants};
use crate::shared::suites::Suites;

/// No hunk is begun that would probably end after this.
const BUDGET: Duration = Duration::from_mins(1);

const TRIPLE_QUOTE: &str = r#"""""#;

/// Without a hunk the code may loop for ever, and that counts as noticed.
pub(super) fn test_limit(base: Option<&SuiteRun>) -> Duration {
    base.map_or(BUDGET, |base| Duration::from_millis(base.millis).saturating_mul(3) + Duration::from_secs(10))
}

/// The hunks of code whose absence is not noticed, as `path:lines`, and how many there was no time to try.
/// `turns` says that some proof is known to fail without all of them.
pub(super) fn unnoticed(
    suites: &Suites,
    variants: &Variants,
    on_base: &[Option<SuiteRun>],
    turns: bool,
    is_noticed: impl Fn() -> Result<bool>,
) -> Result<(Vec<String>, usize)> {
    let mut all: Vec<(&Changed, [String; 2], Vec<Hunk>)> = Vec::new();
    for file in variants.with(Role::Code) {
        let texts = variants.texts(file)?;
        let [was, is] = texts.each_ref().map(|text| lines_that_run(&file.path, text));
        let mut found = hunks(&texts[0], &texts[1])?;
        let any = |runs: &[bool], lines: &std::ops::Range<usize>| {
            runs.get(lines.clone()).is_some_and(|it| it.contains(&true))
        };
        found.retain(|hunk| any(&was, &hunk.old) || any(&is, &hunk.new));
        all.push((file, texts, found));
    }
    let mut queue: Vec<_> = all
        .iter()
        .flat_map(|(file, texts, hunks)| hunks.iter().map(move |hunk| (*file, texts, hunk)))
        .collect();
    // Where nothing was meant to change, nothing is meant to notice.
    if !turns || (queue.len() == 1 && variants.with(Role::Other).next().is_none()) {
        return Ok((Vec::new(), 0));
    }
    queue.sort_by_key(|(.., hunk)| std::cmp::Reverse(hunk.new.len() + hunk.old.len()));

    let (began, mut unnoticed) = (Instant::now(), Vec::new());
    // The first runs were cold, so they say little; a suite that is far too slow is not tried at all.
    let mut cost: Duration = on_base.iter().flatten().map(|run| Duration::from_millis(run.millis) / 2).sum();
    for (n, (file, [old, new], hunk)) in queue.iter().enumerate() {
        if began.elapsed() + cost > BUDGET {
            unnoticed.sort();
            return Ok((unnoticed, queue.len() - n));
        }
        info!(activity = true, "undoing change {} of {}, to see that something notices", n + 1, queue.len());
        let started = Instant::now();
        variants.whole()?;
        suites.checkout.edit(&file.file(), |_| Some(hunk.undone(old, new).into_bytes()))?;
        if !is_noticed()? {
            unnoticed.push(format!("{}:{hunk}", suites.at.portable(&file.file()).display()));
        }
        cost = started.elapsed();
    }
    unnoticed.sort();
    Ok((unnoticed, 0))
}

/// For each line, whether it is product code: no blank, comment, docstring, bare declaration or test.
pub(super) fn lines_that_run(path: &Path, text: &str) -> Vec<bool> {
    let outline = Outline::of(path, text);
    let comments = outline.as_ref().map(|outline| outline.comment_only_lines(text));
    let is_python = path.extension().is_some_and(|it| it == "py");
    let (mut in_docstring, mut after_a_colon) = (false, true);
    let runs = |(number, line): (usize, &str)| {
        let opens_a_body = after_a_colon;
        if !line.trim().is_empty() {
            after_a_colon = line.trim_end().ends_with(':');
        }
        let only_documents =
            is_python && (in_docstring || line.trim_start().starts_with(TRIPLE_QUOTE) && opens_a_body);
        if only_documents {
            in_docstring ^= line.matches(TRIPLE_QUOTE).count() % 2 == 1;
            return false;
        }
        let is_comment = comments.as_ref().map_or_else(
            || ["# ", "//", "/*", "* ", "-- "].iter().any(|mark| line.trim_start().starts_with(mark)),
            |comments| comments.binary_search(&number).is_ok(),
        );
        !line.trim().is_empty()
            && !is_comment
            && !only_declares(line)
            && !outline.as_ref().is_some_and(|it| it.is_test_line(number))
    };
    (1..).zip(text.split_inclusive('\n')).map(runs).collect()
}

/// As `var a, b;` does, which a script can do without.
fn only_declares(line: &str) -> bool {
    let names = line.trim().strip_prefix("var ").map(|it| it.trim_end_matches(';'));
    names.is_some_and(|it| it.chars().all(|c| c.is_alphanumeric() || "_$, ".contains(c)))
}

#[cfg(test)]
mod tests {
    use super::lines_that_run;

    #[test]
    fn a_variable_with_no_value_is_no_code() {
        assert_eq!(lines_that_run("f.js".as_ref(), "var a, b;\n  var c\nvar d = 1;\n"), [false, false, true]);
    }

    #[test]
    fn a_docstring_is_no_code_and_another_long_string_is() {
        let text = "def f():\n    \"\"\"Says.\n\n    More.\n    \"\"\"\n    # why\n    x = \"\"\"\n    a\n    \"\"\"\n    return x\n";
        let runs = lines_that_run("f.py".as_ref(), text);
        assert_eq!(runs, [true, false, false, false, false, false, true, true, true, true]);
    }
}
