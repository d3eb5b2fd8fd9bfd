//! What an archive or a wheel must install beside the commands.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use crate::shell::{self, Run};
use crate::{commands, dist};

pub(super) fn check(prefix: &Path, workflows: &[String]) -> Result<()> {
    for workflow in workflows {
        let command = commands::name(workflow);
        let completions = dist::completions(&command).map(|(_, file)| (file, "resume-latest"));
        let page = (format!("share/man/man1/{command}.1"), r"\-\-resume\-latest");
        for (file, option) in completions.into_iter().chain([page]) {
            ensure!(fs_err::read_to_string(prefix.join(&file))?.contains(option), "{file} lacks {option}");
        }
    }
    check_notices(prefix)
}

/// A binary names the source files of its panics, and so shows, without cargo, many of the crates that it links.
fn check_notices(prefix: &Path) -> Result<()> {
    let notices = fs_err::read_to_string(prefix.join(dist::NOTICES))?;
    ensure!(notices.contains("LINKING EXCEPTION"), "{} lacks the licence of libgit2", dist::NOTICES);

    let mut grep = shell::command("grep");
    grep.env("LC_ALL", "C").args(["-rahoE", "/registry/src/[[:alnum:].-]+/[[:alnum:]._+-]+/"]);
    let folders = grep.arg(prefix.join("bin")).read().context("the commands name no crate's source")?;
    let (folders, named) =
        (folders.lines().collect::<BTreeSet<_>>(), Regex::new(r"/([\w-]+?)-(\d+\.[^/]+)/$")?);
    for (_, [name, version]) in
        folders.iter().filter_map(|folder| named.captures(folder)).map(|it| it.extract())
    {
        let has_text = notices.contains(&format!("\n{name} v{version}: "));
        ensure!(has_text, "{} lacks the licence of {name} {version}", dist::NOTICES);
    }
    Ok(())
}
