//! Output as people read it, and names that are the same in every run.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use workhorse_process::redact;

use super::Outcome;

/// The most bytes of output that a run keeps.
const EXCERPT: usize = 16_000;
const LONGEST_LINE: usize = 500;

/// The output without escape codes, and with a plain newline at the end of each line.
pub(crate) fn plain(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let text = re!(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])?")
        .replace_all(&text, "");
    re!(r"\r+\n?").replace_all(&text, "\n").into_owned()
}

/// What to show of the output. If it is long, the lines of passing tests go first. Then it keeps the
/// part from the first failure on, and the end, where runners sum up.
pub(super) fn excerpt(output: &str) -> String {
    let output = redact(output);
    if output.len() <= EXCERPT {
        return output.trim_end().to_owned();
    }
    let routine = re!(
        r"^\s*(PASS(ED)?\b|ok\b|[✓✔√] |=== [A-Z]+ |--- PASS|# Subtest|Compiling |at .*(node_modules|node:))|(\.\.\. ok|PASSED +\[ *\d+%\])$"
    );
    let mut kept = String::new();
    for line in output.lines().filter(|line| !routine.is_match(line)) {
        kept.push_str(&line[..line.floor_char_boundary(LONGEST_LINE)]);
        kept.push('\n');
    }
    if kept.len() <= EXCERPT {
        return kept.trim_end().to_owned();
    }
    let failure = re!(
        r"(?m)^(=+ (FAILURES|ERRORS) =|(FAIL|ERROR): |[Ff]ailures:|error(\[\w+\])?:|panic:|\[ERROR\]|\s*(--- FAIL|FAIL |not ok |● |\d+ failing))"
    );
    let tail = kept.ceil_char_boundary(kept.len() - EXCERPT / 2);
    let first = failure.find(&kept).map_or(0, |found| found.start().saturating_sub(LONGEST_LINE));
    let start = kept.ceil_char_boundary(first.min(kept.len() - EXCERPT));
    let end = kept.floor_char_boundary(start + EXCERPT / 2 - 16);
    let opening = if start > 0 { "[…]\n" } else { "" };
    format!("{opening}{}\n[…]\n{}", &kept[start..end], kept[tail..].trim_end())
}

/// The tests by their stable names: without the folder that they ran in, addresses or secrets.
pub(super) fn stable(tests: Vec<(String, Outcome)>, dir: &Path) -> BTreeMap<String, Outcome> {
    let folders = [dir.canonicalize(), std::path::absolute(dir)].into_iter().flatten();
    let folders: Vec<_> =
        folders.filter(|dir| dir.parent().is_some()).map(|dir| dir.display().to_string()).collect();
    numbered(tests.into_iter().map(|(name, outcome)| {
        let name = folders
            .iter()
            .map(|folder| folder.trim_end_matches('/'))
            .fold(name, |name, folder| name.replace(&format!("{folder}/"), ""));
        let name = re!(r"(\bat |\(|:)0x[0-9a-fA-F]{8,}|(\w@)[0-9a-f]{6,8}\b").replace_all(&name, "$1$2…");
        let name = redact(name.trim());
        (name[..name.floor_char_boundary(LONGEST_LINE)].to_owned(), outcome)
    }))
}

/// The second test of a name becomes `name #2`, so that neither hides the other.
pub(super) fn numbered(tests: impl Iterator<Item = (String, Outcome)>) -> BTreeMap<String, Outcome> {
    let mut counts = HashMap::new();
    let mut all = BTreeMap::new();
    for (name, outcome) in tests {
        let mut unique = name.clone();
        while all.contains_key(&unique) {
            let count = counts.entry(name.clone()).or_insert(1_usize);
            *count += 1;
            unique = format!("{name} #{count}");
        }
        all.insert(unique, outcome);
    }
    all
}
