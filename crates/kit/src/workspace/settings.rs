//! The parts of a repo's `agents.yml` that workflows read. Other tools own its other keys.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use workhorse_files::{MIB, read_text_if_present, yaml};

use super::slips::{self, Slip};
use super::{CommandKind, Error};

/// A repo's `agents.yml`. A key that is absent or left empty has its default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// Values for prompts, such as `backend_layer_name`.
    #[serde(deserialize_with = "or_default")]
    pub template: Map<String, Value>,
    /// How the repo is laid out and tested.
    #[serde(deserialize_with = "or_default")]
    pub workspace: WorkspaceSettings,
    /// How workflows reach GitHub.
    #[serde(deserialize_with = "or_default")]
    pub workflow: WorkflowSettings,
    /// Commands by service key, from `services` and, where that is silent, `workflow.services`.
    #[serde(deserialize_with = "or_default")]
    pub services: BTreeMap<String, ServiceCommands>,
    /// Lint commands that run at the repo root, by key, from `lint` and `workflow.lint`.
    #[serde(deserialize_with = "or_default")]
    pub lint: BTreeMap<String, String>,
}

/// The `workspace:` section.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct WorkspaceSettings {
    /// The branch that work is merged into.
    pub base_branch: Option<String>,
    /// The folders that hold services.
    #[serde(deserialize_with = "one_or_many")]
    pub service_roots: Vec<String>,
    /// The files that mark a folder as a service.
    #[serde(deserialize_with = "one_or_many")]
    pub service_markers: Vec<String>,
    /// How QA drives the product, such as `cli` or `playwright`.
    pub qa_mode: Option<String>,
    /// The skills that QA loads.
    #[serde(deserialize_with = "one_or_many")]
    pub qa_skills: Vec<String>,
    /// How to verify a change, in whatever form the repo chose; it is only shown to agents.
    pub verification: Option<Value>,
    /// The shell command that gives a lane's new worktree the ignored files that it needs.
    pub lane_setup: Option<String>,
    /// How long one of the repo's commands may run. It is written as seconds, or as `90s`, `20m` or `1h 30m`.
    #[serde(deserialize_with = "time_limit", skip_serializing)]
    pub check_timeout: Option<Duration>,
}

/// The `workflow:` section.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkflowSettings {
    /// The variable that holds the GitHub token.
    #[serde(alias = "githubTokenEnv")]
    pub github_token_env: Option<String>,
    /// Where GitHub serves git, if not `https://github.com`.
    #[serde(rename = "githubUrl")]
    pub github_url: Option<String>,
    /// Where GitHub serves its REST API, if not where `github_url` implies.
    #[serde(rename = "githubApiUrl")]
    pub github_api_url: Option<String>,
    /// Where Gitea or Forgejo is served, if `origin` is on one.
    #[serde(rename = "giteaUrl", alias = "forgejoUrl", skip_serializing_if = "Option::is_none")]
    pub gitea_url: Option<String>,
    /// How pull requests are merged, if not by the first method that the repo allows.
    #[serde(rename = "mergeMethod", skip_serializing_if = "Option::is_none")]
    pub merge_method: Option<MergeMethod>,
    #[serde(deserialize_with = "or_default", skip_serializing)]
    services: BTreeMap<String, ServiceCommands>,
    #[serde(deserialize_with = "or_default", skip_serializing)]
    lint: BTreeMap<String, String>,
}

/// A way to merge a pull request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MergeMethod {
    /// With a merge commit.
    Merge,
    /// As one commit.
    Squash,
    /// Commit by commit.
    Rebase,
}

/// The shell commands that check one service. An empty one turns that check off.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ServiceCommands {
    /// Installs what the others need into a new checkout.
    pub setup: Option<String>,
    /// Lints it.
    pub lint: Option<String>,
    /// Runs its tests.
    pub test: Option<String>,
    /// Runs its regression suite.
    pub regression: Option<String>,
}

impl ServiceCommands {
    /// Its command of one kind.
    pub fn get(&self, kind: CommandKind) -> Option<&str> {
        match kind {
            CommandKind::Setup => self.setup.as_deref(),
            CommandKind::Lint => self.lint.as_deref(),
            CommandKind::Test => self.test.as_deref(),
            CommandKind::Regression => self.regression.as_deref(),
        }
    }
}

impl Settings {
    /// The file's name.
    pub const FILE: &str = "agents.yml";

    /// Reads the `agents.yml` in a folder. A missing file gives the defaults. A broken one is an error,
    /// since going on without it would skip the repo's lint and test commands. So is one in which the key of
    /// such a command is misspelt.
    pub fn load(repo_dir: &Path) -> Result<Self, Error> {
        if let Some(slip) = slips_in(repo_dir).into_iter().find(|slip| slip.is_serious) {
            return Err(Error::Invalid { file: repo_dir.join(Self::FILE), reason: slip.to_string() });
        }
        read(repo_dir).map(Self::merged)
    }

    /// The settings in a file's text; `None` if it is not usable.
    pub fn parse(text: &str) -> Option<Self> {
        parse(text).ok().map(Self::merged)
    }

    fn merged(self) -> Self {
        let mut settings = self;
        for (key, nested) in std::mem::take(&mut settings.workflow.services) {
            let commands = settings.services.entry(key).or_default();
            commands.setup = commands.setup.take().or(nested.setup);
            commands.lint = commands.lint.take().or(nested.lint);
            commands.test = commands.test.take().or(nested.test);
            commands.regression = commands.regression.take().or(nested.regression);
        }
        for (key, command) in std::mem::take(&mut settings.workflow.lint) {
            settings.lint.entry(key).or_insert(command);
        }
        settings
    }

    /// Every command, by its place in the file.
    pub fn commands(&self) -> impl Iterator<Item = (String, &str)> {
        let services = self.services.iter().flat_map(|(key, it)| {
            CommandKind::ALL
                .into_iter()
                .filter_map(move |kind| Some((format!("{kind} of {key}"), it.get(kind)?)))
        });
        services.chain(self.lint.iter().map(|(key, command)| (format!("lint: {key}"), command.as_str())))
    }

    /// The entries of `services` that apply to a service, by their keys: `<repo>::<path>`, the path, its last
    /// part, and the service's type.
    pub(super) fn entries(
        &self,
        repo: &str,
        path: &str,
        kind: &str,
    ) -> impl Iterator<Item = (&String, &ServiceCommands)> + use<'_> {
        let last_part = path.trim_end_matches('/').rsplit('/').next().unwrap_or(path);
        let keys = [&format!("{repo}::{path}"), path, last_part, kind];
        let entry = |key: &str| {
            let written_otherwise = || self.services.iter().find(|(own, _)| bare(own) == bare(key));
            self.services.get_key_value(key).or_else(|| written_otherwise().filter(|_| !key.is_empty()))
        };
        keys.map(entry).into_iter().flatten()
    }
}

/// A key of `services` without the `./` before its path or the `/` after it.
pub(super) fn bare(key: &str) -> &str {
    Some(key.trim_start_matches("./").trim_end_matches('/')).filter(|it| !it.is_empty()).unwrap_or(".")
}

pub(super) fn slips_in(repo_dir: &Path) -> Vec<Slip> {
    slips::find(&read(repo_dir).unwrap_or_default())
}

/// `repo.name`, whatever state the rest of the file is in.
pub(super) fn declared_name(repo_dir: &Path) -> Option<String> {
    text_at(repo_dir, "repo", &["name"])
}

impl WorkflowSettings {
    /// The token's variable, whatever state the rest of the file is in: it must stay hidden from agents.
    pub(crate) fn token_variable(repo_dir: &Path) -> Option<String> {
        text_at(repo_dir, "workflow", &["githubTokenEnv", "github_token_env"])
    }
}

fn text_at(repo_dir: &Path, section: &str, keys: &[&str]) -> Option<String> {
    let file: yaml::Value = read(repo_dir).ok()?;
    keys.iter().find_map(|key| file.get(section)?.get(key)?.as_str()).map(str::to_owned)
}

fn read<T: DeserializeOwned + Default>(repo_dir: &Path) -> Result<T, Error> {
    let file = repo_dir.join(Settings::FILE);
    let text = read_text_if_present(&file, 4 * MIB)?.unwrap_or_default();
    parse(&text).map_err(|error| Error::Invalid { file, reason: error.to_string() })
}

fn parse<T: DeserializeOwned + Default>(text: &str) -> Result<T, yaml::Error> {
    // The library leaves `<<: *defaults` to its caller. Other files are read directly, so errors name their line.
    let parsed: Option<T> = if text.contains("<<") {
        let mut file: yaml::Value = yaml::from_str(text)?;
        file.apply_merge()?;
        yaml::from_str(&yaml::to_string(&file)?)?
    } else {
        yaml::from_str(text)?
    };
    Ok(parsed.unwrap_or_default())
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(value: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(value)?.unwrap_or_default())
}

fn time_limit<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Duration>, D::Error> {
    let text = match Value::deserialize(value)? {
        Value::Null => return Ok(None),
        Value::String(text) => text,
        other => other.to_string(),
    };
    let spelled = || Duration::try_from(text.parse::<jiff::SignedDuration>().ok()?).ok();
    let limit = text.parse::<u32>().ok().map(|it| Duration::from_secs(it.into())).or_else(spelled);
    let refusal = || format!("`check_timeout` is `{text}`; give a time such as `90s`, `20m` or `1h 30m`");
    limit.filter(|it| !it.is_zero()).map(Some).ok_or_else(|| serde::de::Error::custom(refusal()))
}

fn one_or_many<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a name or a list of names")]
    enum Names {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Option::deserialize(value)? {
        Some(Names::One(name)) => vec![name],
        Some(Names::Many(names)) => names,
        None => vec![],
    })
}
