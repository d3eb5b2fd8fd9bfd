//! The skills that an agent will find: those in the manifest, then those on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;
use workhorse_files::{MIB, front_matter, read_text, yaml};

use super::{Manifest, Surroundings};
use crate::agent::AgentCli;

/// The installed skills, as one turn sees them. Paths lead from the turn's directory.
#[derive(Debug, Clone, Default)]
pub(crate) struct Skills {
    cli: AgentCli,
    /// One skill may appear under several names.
    by_name: BTreeMap<String, Skill>,
    prompts: BTreeMap<String, String>,
}

#[derive(Debug, Clone)]
struct Skill {
    installed_as: String,
    path: String,
    tags: Vec<String>,
}

impl Skills {
    /// The path of the skill with this name, else of the only one whose name ends in `-<name>`.
    pub(crate) fn path_of(&self, name: &str) -> Option<&str> {
        self.named(name).map(|skill| skill.path.as_str())
    }

    /// The paths of the skills that carry all these tags, sorted. No tags match nothing.
    pub(crate) fn tagged(&self, tags: &[impl AsRef<str>]) -> BTreeSet<&str> {
        let carries_all =
            |skill: &&Skill| tags.iter().all(|tag| skill.tags.contains(&tag.as_ref().to_lowercase()));
        let skills = self.by_name.values().filter(|_| !tags.is_empty());
        skills.filter(carries_all).map(|skill| skill.path.as_str()).collect()
    }

    /// Whether no skill is installed at all.
    pub(crate) fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub(super) fn find(
        around: &Surroundings,
        cli: &AgentCli,
        repo_dir: &Path,
        dir: &Path,
        extra_dirs: &[PathBuf],
    ) -> Self {
        let mut skills = Self { cli: cli.clone(), ..Self::default() };
        if let Some(manifest) = &around.manifest {
            skills.add_manifest(manifest, repo_dir, dir);
        }
        let rules = cli.skills;
        let up_to_repo =
            std::iter::once(dir).chain(dir.ancestors().skip(1).take_while(|up| up.starts_with(repo_dir)));
        let extra = extra_dirs.iter().map(PathBuf::as_path).filter(|_| rules.reads_extra_dirs);
        for place in up_to_repo.chain(extra) {
            skills.scan(place, rules.folders, rules.prompt_folders, dir);
        }
        if let Some(home) = &around.home {
            skills.scan(home, rules.folders_at_home, rules.prompt_folders_at_home, dir);
        }
        skills
    }

    pub(super) fn cli(&self) -> &str {
        &self.cli.name
    }

    pub(super) fn folder(&self) -> &'static str {
        self.cli.skills.folders.first().copied().unwrap_or_default()
    }

    pub(super) fn prompt(&self, name: &str) -> Option<&str> {
        self.prompts.get(name).map(String::as_str)
    }

    /// What to write in a prompt to make this CLI load the skill.
    pub(super) fn load_command(&self, name: &str) -> Option<String> {
        let Skill { installed_as, path, .. } = self.named(name)?;
        Some(match self.cli.skills.load_prefix {
            Some(prefix) => format!("{prefix}{installed_as}"),
            None => format!("Read `{path}`"),
        })
    }

    fn named(&self, name: &str) -> Option<&Skill> {
        self.by_name.get(name).or_else(|| {
            let suffix = format!("-{name}");
            let mut matches =
                self.by_name.iter().filter(|(full, _)| full.ends_with(&suffix)).map(|(_, skill)| skill);
            let first = matches.next()?;
            matches.all(|other| other.path == first.path).then_some(first)
        })
    }

    fn add_manifest(&mut self, manifest: &Manifest, repo_dir: &Path, dir: &Path) {
        for (name, path) in manifest.paths("instructions") {
            // The manifest may have been written for another CLI.
            let within = manifest.skill_dir().and_then(|theirs| Path::new(path).strip_prefix(theirs).ok());
            let path =
                repo_dir.join(within.map_or_else(|| path.into(), |rest| Path::new(self.folder()).join(rest)));
            let skill = Skill {
                installed_as: folder_name(&path),
                path: shown(&path, dir),
                tags: tags(manifest.tags(name)),
            };
            self.by_name.insert(name.to_owned(), skill);
        }
        for (name, path) in manifest.paths("prompts") {
            self.prompts.insert(name.to_owned(), shown(&repo_dir.join(path), dir));
        }
    }

    fn scan(&mut self, place: &Path, skill_folders: &[&str], prompt_folders: &[&str], dir: &Path) {
        for path in skill_folders.iter().flat_map(|folder| children(&place.join(folder))) {
            let path = path.join("SKILL.md");
            let Ok(text) = read_text(&path, 4 * MIB) else { continue };
            let front = front_matter(&text).and_then(|front| yaml::from_str::<Value>(&text[front.yaml]).ok());
            let front = front.unwrap_or_default();
            let installed_as = front["name"].as_str().map_or_else(|| folder_name(&path), Into::into);
            let library_name = front["metadata"]["name"].as_str().unwrap_or(&installed_as).to_owned();
            let tags = tags(front["metadata"].get("tags").unwrap_or(&front["tags"]));
            let skill = Skill { installed_as: installed_as.clone(), path: shown(&path, dir), tags };
            if !self.by_name.contains_key(&installed_as) {
                self.by_name.entry(library_name).or_insert_with(|| skill.clone());
                self.by_name.insert(installed_as, skill);
            }
        }
        for path in prompt_folders.iter().flat_map(|folder| children(&place.join(folder))) {
            if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".md")) {
                self.prompts
                    .entry(name.trim_end_matches(".prompt").to_owned())
                    .or_insert_with(|| shown(&path, dir));
            }
        }
    }
}

fn children(folder: &Path) -> BTreeSet<PathBuf> {
    fs_err::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn folder_name(skill_file: &Path) -> String {
    skill_file.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned()
}

fn shown(path: &Path, dir: &Path) -> String {
    path.strip_prefix(dir).unwrap_or(path).to_string_lossy().into_owned()
}

/// A list of tags, or one text with commas.
fn tags(value: &Value) -> Vec<String> {
    workhorse_files::json::strings(value)
        .into_iter()
        .flat_map(|text| text.split(','))
        .map(|tag| tag.trim().to_lowercase())
        .collect()
}
