//! What `genesis` was asked for, and the `agents.yml` that says so.

use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_files::yaml::Editor;
use workhorse_files::{MIB, read_text_if_present};
use workhorse_kit::git::Repo;
use workhorse_kit::workspace::{NamedRepo, Settings, repo_name};

use crate::shared::plan::leads_down;

pub(super) const SETTINGS: &str = Settings::FILE;
const ASSISTANTS: [&str; 3] = ["claude", "codex", "copilot"];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Target {
    /// Absolute, since it need not be in the run's own repository.
    pub(super) dir: PathBuf,
    /// The repository's name.
    pub(super) name: String,
    pub(super) service_root: String,
    pub(super) init_cmd: String,
    pub(super) marker: String,
    pub(super) markers: Vec<String>,
    pub(super) packs: Vec<String>,
    pub(super) scaffolds: Vec<Scaffold>,
    pub(super) workflows: Vec<String>,
    pub(super) assistants: Vec<String>,
    /// Whether the service was missing at the start.
    pub(super) needs_skeleton: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Scaffold {
    pub(super) id: String,
    pub(super) dir: Option<String>,
}

impl Target {
    /// Completes the request from what is on disk. One that cannot succeed is refused, with nothing changed.
    pub(super) fn surveyed(mut self) -> Result<Self> {
        self.dir = workhorse_files::resolved(&self.dir);
        self.name = repo_name(&self.dir);
        self.service_root = self.service_root.trim_start_matches("./").trim_end_matches('/').into();
        self.needs_skeleton = !self.marker.is_empty() && !self.marker_path().exists();

        ensure!(self.dir.is_dir() || !self.dir.exists(), "`{}` is not a directory", self.dir.display());
        let scaffolded = self.scaffolds.iter().filter_map(|scaffold| scaffold.dir.as_ref());
        for path in [&self.service_root, &self.marker].into_iter().chain(scaffolded) {
            ensure!(leads_down(Path::new(path)), "`{path}` must lead down from the target, with no `..`");
        }
        for Scaffold { id, .. } in &self.scaffolds {
            ensure!(
                !id.is_empty() && !id.starts_with('-'),
                "`{id}` is not a scaffold's id; write ID or ID:FOLDER"
            );
        }
        if let Some(unknown) = self.assistants.iter().find(|name| !ASSISTANTS.contains(&name.as_str())) {
            bail!("`{unknown}` is not an assistant; choose from {}", ASSISTANTS.join(", "));
        }
        if self.init_cmd.is_empty() {
            let is_made =
                self.service_root.is_empty() || self.service_dir().is_dir() || !self.scaffolds.is_empty();
            let missing = if self.needs_skeleton { self.marker_path() } else { self.service_dir() };
            ensure!(
                is_made && !self.needs_skeleton,
                "there is no `{}`; give the command that makes the service with --param init_cmd=COMMAND",
                missing.display()
            );
        } else {
            ensure!(
                !self.marker.is_empty(),
                "name a file that `init_cmd` makes with --param marker=FILE; it shows that the command has run"
            );
        }
        self.settings()?;
        Ok(self)
    }

    pub(super) fn service_dir(&self) -> PathBuf {
        self.dir.join(&self.service_root).components().collect()
    }

    pub(super) fn marker_path(&self) -> PathBuf {
        self.service_dir().join(&self.marker)
    }

    pub(super) fn repo(&self) -> Result<NamedRepo> {
        Ok(NamedRepo { name: self.name.clone(), git: Repo::open(&self.dir)? })
    }

    /// The text of `agents.yml` with the request merged in; `None` if it has all of that already.
    pub(super) fn settings(&self) -> Result<Option<String>> {
        Settings::load(&self.dir)?;
        let file = self.dir.join(SETTINGS);
        let before = read_text_if_present(&file, 4 * MIB)?.unwrap_or_default();
        let after = self.merged(&before).with_context(|| format!("`{}` is unchanged", file.display()))?;
        Ok((after != before).then_some(after))
    }

    fn merged(&self, text: &str) -> Result<String> {
        let mut yaml = Editor::new(text)?;
        if !yaml.has(&["repo", "name"]) {
            yaml.set(&["repo", "name"], &self.name)?;
        }
        if !yaml.has(&["agents"]) {
            for name in ASSISTANTS {
                yaml.set_flag(&["agents", name], self.assistants.iter().any(|it| it == name))?;
            }
        }
        let scaffolds: Vec<_> = self.scaffolds.iter().map(|scaffold| scaffold.id.clone()).collect();
        let add = |yaml: &mut Editor, path: &[&str], items: &[String]| {
            items.iter().try_for_each(|item| yaml.add_to_list(path, item))
        };
        add(&mut yaml, &["packs"], &self.packs)?;
        add(&mut yaml, &["workflows"], &self.workflows)?;
        add(&mut yaml, &["scaffolds"], &scaffolds)?;
        if !yaml.has(&["workspace", "type"]) {
            yaml.set(&["workspace", "type"], "mono")?;
        }
        add(&mut yaml, &["workspace", "service_roots"], &listed(&self.service_root))?;
        add(&mut yaml, &["workspace", "service_markers"], &self.markers)?;
        Ok(yaml.into_text())
    }
}

impl From<&str> for Scaffold {
    fn from(item: &str) -> Self {
        let (id, dir) = item.split_once(':').unwrap_or((item, ""));
        Self { id: id.trim().into(), dir: Some(dir.trim().to_owned()).filter(|dir| !dir.is_empty()) }
    }
}

/// The items of a comma-separated param.
pub(super) fn listed(param: &str) -> Vec<String> {
    param.split(',').map(str::trim).filter(|item| !item.is_empty()).map(Into::into).collect()
}
