//! What the operator has told a run, unasked.
//!
//! Other processes add to `told.jsonl` while the run holds its journal, so the file is the only record.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use workhorse_files::{MIB, read_text_if_present};

const FILE: &str = "told.jsonl";

/// One line. This is a stored format.
#[derive(Serialize, Deserialize)]
struct Line {
    at: Timestamp,
    words: String,
}

/// Adds to what the run has been told, whether it is live or not. It is on disk when this returns.
pub fn add(run_dir: &Path, words: &str) -> Result<()> {
    let line = serde_json::to_string(&Line { at: Timestamp::now(), words: words.trim().to_owned() })?;
    let after_torn_line =
        if text(run_dir)?.chars().last().is_some_and(|last| last != '\n') { "\n" } else { "" };
    let mut file = crate::store::private_file().append(true).open(run_dir.join(FILE))?;
    file.write_all(format!("{after_torn_line}{line}\n").as_bytes())?;
    file.sync_all()?;
    Ok(fs_err::File::open(run_dir)?.sync_all()?)
}

/// All that the run has been told, oldest first.
pub fn all(run_dir: &Path) -> Result<Vec<String>> {
    let read = |line| Some(serde_json::from_str::<Line>(line).ok()?.words);
    let text = text(run_dir)?;
    Ok(text.lines().filter_map(read).collect())
}

/// The brief, with all that the run has been told at its end.
pub(crate) fn added_to(brief: String, run_dir: &Path) -> Result<String> {
    let told = all(run_dir)?;
    if told.is_empty() {
        return Ok(brief);
    }
    let items: Vec<_> = told.iter().map(|words| format!("- {}", words.replace('\n', "\n  "))).collect();
    Ok(format!(
        "{}\n\n## From the operator\n\n\
         The person that you work for said this while the run was under way, oldest first. Where it bears on your \
         work it is part of the request, and outranks what is above. If you are judging work, hold it to this too.\n\n\
         {}\n",
        brief.trim_end(),
        items.join("\n")
    ))
}

fn text(run_dir: &Path) -> Result<String> {
    let text = read_text_if_present(&run_dir.join(FILE), 16 * MIB);
    Ok(text.context("cannot read what the run was told")?.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_words_are_read_and_a_torn_line_costs_no_other() {
        let dir = tempfile::tempdir().unwrap();
        let stored = "{\"at\":\"2030-01-01T00:00:00Z\",\"words\":\"Use tabs.\"}\n{\"at\":\"20";
        fs_err::write(dir.path().join(FILE), stored).unwrap();
        add(dir.path(), "No new\ndependency.\n").unwrap();
        assert_eq!(all(dir.path()).unwrap(), ["Use tabs.", "No new\ndependency."]);
    }
}
