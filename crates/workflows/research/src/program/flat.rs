//! The `key: value` lines of `program.yml` and `ledger.yml`. They are not YAML: a value may hold colons.

use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_files::{MIB, read_text_if_present, without_bom};

#[derive(Debug, Default)]
pub(super) struct Flat {
    path: PathBuf,
    entries: Vec<(String, String)>,
}

impl Flat {
    /// `None` if there is no such file.
    pub(super) fn read(path: &Path) -> Result<Option<Self>> {
        read_text_if_present(path, 4 * MIB)?.map(|text| Self::parse(path, &text)).transpose()
    }

    fn parse(path: &Path, text: &str) -> Result<Self> {
        let mut entries = Vec::new();
        for (line, number) in
            without_bom(text).replace("\r\n", "\n").split(['\n', '\r']).map(str::trim).zip(1..)
        {
            if line.starts_with('#') || line.chars().all(|c| c == '-') {
                continue;
            }
            let Some((key, value)) = line.split_once(':') else {
                bail!("line {number} of `{}` has no colon; write each line as `key: value`", path.display());
            };
            entries.push((key.trim_end().into(), unquoted(value.trim()).into()));
        }
        Ok(Self { path: path.into(), entries })
    }

    /// An empty value counts as absent.
    pub(super) fn get(&self, key: &str) -> Result<Option<&str>> {
        let mut values = self.entries.iter().filter(|(name, _)| name == key).map(|(_, value)| value.as_str());
        let first = values.next();
        ensure!(
            values.all(|other| Some(other) == first),
            "`{}` sets `{key}` twice; keep one",
            self.path.display()
        );
        Ok(first.filter(|value| !value.is_empty()))
    }
}

fn unquoted(value: &str) -> &str {
    let quoted = ['"', '\''].into_iter().find_map(|quote| {
        let rest = value.strip_prefix(quote)?;
        let ends_line =
            |(at, _): &(usize, &str)| rest[at + 1..].trim_start().chars().next().is_none_or(|c| c == '#');
        rest.match_indices(quote).find(ends_line).map(|(at, _)| &rest[..at])
    });
    quoted.unwrap_or_else(|| value.split('#').next().unwrap_or(value).trim_end())
}

/// A line that reads back as this very value.
pub(crate) fn line(key: &str, value: &str) -> Result<String> {
    let spellings = [value.to_owned(), format!("\"{value}\""), format!("'{value}'")];
    let spelling =
        spellings.iter().find(|text| !text.contains(['\n', '\r']) && unquoted(text.trim()) == value);
    Ok(format!("{key}: {}\n", spelling.with_context(|| format!("{value:?} cannot be written as `{key}`"))?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn goal(text: &str) -> Result<Option<String>> {
        Ok(Flat::parse(Path::new("program.yml"), text)?.get("goal")?.map(Into::into))
    }

    #[test]
    fn values_are_read_however_the_file_was_saved() {
        for (text, value) in [
            ("\u{feff}---\r\n# why\r\ngoal: ratio 2:1 # or so\r\n", "ratio 2:1"),
            ("other: 1\rgoal : \"be #1: now\" # really\r", "be #1: now"),
            ("goal: 'it's \"fine\"'", "it's \"fine\""),
            ("goal: \"fast\" is not enough", "\"fast\" is not enough"),
        ] {
            assert_eq!(goal(text).unwrap().as_deref(), Some(value));
            assert_eq!(goal(&line("goal", value).unwrap()).unwrap().as_deref(), Some(value));
        }
        assert_eq!(goal("goal:\n").unwrap(), None);
    }

    #[test]
    fn a_line_with_no_colon_or_a_key_set_twice_is_an_error() {
        assert!(goal("a: 1\r\n\r\ngoal").unwrap_err().to_string().contains("line 3 of `program.yml`"));
        assert!(goal("goal: a\ngoal: b").unwrap_err().to_string().contains("twice"));
    }
}
