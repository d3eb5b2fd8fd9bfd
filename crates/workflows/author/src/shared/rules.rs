//! The rules that say what a survey's units are. An agent writes them and code expands them, so none is skipped.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use globset::{Glob, GlobBuilder, GlobSet};
use walkdir::{DirEntry, WalkDir};
use workhorse_engine::prelude::*;
use workhorse_files::{MIB, read_text_if_present, yaml};
use workhorse_kit::findings::Findings;

use super::paths::SurveyDir;
use super::survey::Unit;

const COMMAND_TIMEOUT: Duration = Duration::from_mins(5);
const OUTPUT_LIMIT: usize = 16 * 1024 * 1024;

#[derive(Default)]
pub(crate) struct Rules {
    rules: Vec<Rule>,
    exclude: GlobSet,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RulesFile {
    rules: Vec<Rule>,
    #[serde(default)]
    exclude: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Rule {
    Folder { glob: String },
    File { glob: String },
    Command { command: String, unit_kind: String },
}

impl Rules {
    /// `None` if the survey has no such file.
    pub(crate) fn read(at: &Paths, dir: &SurveyDir) -> Result<Option<Self>> {
        let Some(text) = read_text_if_present(&at.repo_dir.join(dir.rules()), MIB)? else { return Ok(None) };
        let RulesFile { rules, exclude } = yaml::from_str(&text)?;
        ensure!(!rules.is_empty(), "`rules` lists no rule");
        let exclude = exclude.iter().flatten().map(|pattern| Glob::new(tidy(pattern)));
        Ok(Some(Self { rules, exclude: GlobSet::new(exclude.collect::<Result<Vec<_>, _>>()?)? }))
    }

    /// Every unit, once, and the rules that gave none.
    pub(crate) fn expand(&self, at: &Paths) -> Result<(Vec<Unit>, Findings)> {
        let root = &at.repo_dir;
        let (mut units, mut findings, mut seen) = (Vec::new(), Findings::default(), HashSet::new());
        for rule in &self.rules {
            let (source, kind, found) = match rule {
                Rule::Folder { glob } => (glob, Unit::FOLDER, self.matches(root, glob, Path::is_dir)),
                Rule::File { glob } => (glob, Unit::FILE, self.matches(root, glob, Path::is_file)),
                Rule::Command { command, unit_kind } => (command, unit_kind.as_str(), output(at, command)?),
            };
            match found {
                Err(error) => findings.add("bad-rule", source, format!("{error:#}")),
                Ok(ids) if ids.is_empty() => {
                    findings.add("empty-rule", source, format!("it yields no {kind}"));
                }
                Ok(ids) => {
                    units.extend(
                        ids.iter().filter(|id| seen.insert((*id).clone())).map(|id| Unit::pending(id, kind)),
                    );
                }
            }
        }
        Ok((units, findings))
    }

    /// What lies directly in a folder, sorted, less what is hidden or excluded.
    pub(crate) fn children(&self, root: &Path, folder: &str) -> Result<Vec<Unit>> {
        let mut units = Vec::new();
        for entry in WalkDir::new(root.join(folder)).min_depth(1).max_depth(1).sort_by_file_name() {
            let entry = entry?;
            let id = Path::new(folder).join(entry.file_name());
            if !is_hidden(&entry) && !self.excludes(&id) {
                let kind = if entry.path().is_dir() { Unit::FOLDER } else { Unit::FILE };
                units.push(Unit::pending(&id.to_string_lossy(), kind));
            }
        }
        Ok(units)
    }

    fn matches(&self, root: &Path, glob: &str, is_wanted: fn(&Path) -> bool) -> Result<Vec<String>> {
        let glob = tidy(glob);
        let parts: Vec<_> = glob.split('/').collect();
        ensure!(!glob.starts_with('/') && !parts.contains(&".."), "a glob must stay inside the repository");
        let matcher = GlobBuilder::new(glob).literal_separator(true).build()?.compile_matcher();

        // Only the folders that can hold a match are read, and hidden ones only if the glob names one.
        let fixed = parts.iter().take_while(|part| !part.contains(['*', '?', '[', '{', '\\'])).count();
        let start = root.join(parts[..fixed].join("/"));
        // allow(check-parsers): this is a glob, not Markdown
        let depth = if glob.contains("**") { usize::MAX } else { parts.len() - fixed };
        let wants_hidden = parts[fixed..].iter().any(|part| part.starts_with('.'));
        let relative = |entry: &DirEntry| entry.path().strip_prefix(root).unwrap_or(entry.path()).to_owned();
        let is_visible = |entry: &DirEntry| {
            entry.depth() == 0 || !is_hidden(entry) || wants_hidden && entry.file_name() != ".git"
        };
        let mut found = Vec::new();
        if start.exists() {
            let walk = WalkDir::new(start).max_depth(depth).into_iter();
            for entry in walk.filter_entry(|entry| is_visible(entry) && !self.excludes(&relative(entry))) {
                let entry = entry?;
                let path = relative(&entry);
                if matcher.is_match(&path) && is_wanted(entry.path()) && !path.as_os_str().is_empty() {
                    found.push(path.to_string_lossy().into_owned());
                }
            }
        }
        found.sort();
        Ok(found)
    }

    /// To exclude a folder is to exclude what it holds.
    fn excludes(&self, path: &Path) -> bool {
        path.ancestors().any(|path| !path.as_os_str().is_empty() && self.exclude.is_match(path))
    }
}

/// The command's lines. The inner error is the rule's fault; the outer one is not.
fn output(at: &Paths, command: &str) -> Result<Result<Vec<String>>> {
    let output =
        workhorse_kit::runner(at).shell(command, &at.repo_dir).complete(OUTPUT_LIMIT).run(COMMAND_TIMEOUT);
    let output = match output {
        Err(stop @ workhorse_process::Error::Interrupted { .. }) => return Err(stop.into()),
        Err(error) => return Ok(Err(error.into())),
        Ok(output) if !output.success() => {
            return Ok(Err(anyhow!("it {}: {}", output.exit, output.tail(4000))));
        }
        Ok(output) => output.stdout,
    };
    Ok(Ok(output.text().lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()))
}

fn tidy(pattern: &str) -> &str {
    pattern.trim().trim_start_matches("./").trim_end_matches('/')
}

fn is_hidden(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}
