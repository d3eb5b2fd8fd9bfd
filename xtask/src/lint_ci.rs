//! `cargo xtask lint-ci`: the files in `.github/workflows`.

use anyhow::Result;

use crate::shell::{self, Run};
use crate::tools;

pub(crate) fn run() -> Result<()> {
    shell::command(tools::ACTIONLINT.install()?).run()?;
    eprintln!("actionlint accepts every file in .github/workflows");
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use regex::Regex;

    use super::*;

    /// The names in every match of a pattern's group.
    fn names(file: &str, pattern: &str) -> BTreeSet<String> {
        let text = fs_err::read_to_string(shell::root().join(file)).unwrap();
        let pattern = Regex::new(pattern).unwrap();
        let lists = pattern.captures_iter(&text).map(|found| found.extract::<1>().1[0]);
        let words = lists.flat_map(|list| list.split(|c: char| !c.is_ascii_lowercase()));
        words.filter(|word| !word.is_empty()).map(Into::into).collect()
    }

    #[test]
    fn github_runs_every_part_of_the_script() {
        let parts = names(".ci/run", r"(?m)^part_(\w+)\(\)");
        let on_github = |file| names(&format!(".github/workflows/{file}"), r"parts: '(.*)'");
        assert!(parts.contains("test"), "{parts:?}");
        assert_eq!(&on_github("ci.yml") | &on_github("nightly.yml"), parts);
        assert_eq!(on_github("nightly.yml"), names(".ci/run", r"(?m)^nightly=\((.*)\)"));
    }
}
