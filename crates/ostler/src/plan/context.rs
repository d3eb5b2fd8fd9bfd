//! `plan-context.json`: which services a story's plan touches, and in what order.

use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::specs::read_json;
use crate::error::refuse;
use crate::paths::inside;
use crate::{Error, Result};

/// The machine-readable part of a plan. Keys that it does not know survive a read and a write.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanContext {
    /// What is built.
    #[serde(deserialize_with = "null_as_empty")]
    pub services: Vec<PlanService>,
    /// The services' [keys](PlanService::key), owners of a contract before its consumers.
    #[serde(deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub implementation_order: Vec<String>,
    /// Packages built along with the service that needs them.
    #[serde(deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub shared_packages: Vec<SharedPackage>,
    /// The union of the services' skills.
    #[serde(deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub required_instructions: Vec<String>,
    /// What QA needs running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub qa_stack: Option<QaStack>,
    /// Every other key.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

/// One service of a plan. A missing key reads as empty, and [`PlanContext::problems`] reports it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanService {
    /// The repository's name in the workspace.
    pub repo: String,
    /// Its folder from that repository's root; `.` for the root.
    pub path: String,
    /// The repository's own word for what it is; `docs` for documents.
    #[serde(rename = "type")]
    pub kind: String,
    /// The skills that apply to it.
    #[serde(deserialize_with = "null_as_empty")]
    pub skills: Vec<String>,
    /// Its plan, from the spec folder.
    pub plan_file: String,
    /// Whether the story creates it.
    #[serde(deserialize_with = "null_as_empty", skip_serializing_if = "std::ops::Not::not")]
    pub new_service: bool,
    /// Every other key.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

/// A package that services share.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a shared package must be a path, or an object with `path`")]
pub enum SharedPackage {
    /// A bare path.
    Path(String),
    /// A path in a named repository.
    Located {
        /// The repository's name in the workspace.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        repo: String,
        /// Its folder from that repository's root.
        path: String,
        /// Every other key, `type` among them.
        #[serde(flatten)]
        other: Map<String, Value>,
    },
}

/// What a story says QA needs. It is handed to agents as written, so its values are free.
pub type QaStack = Map<String, Value>;

/// The outcome of checking an artifact that an agent wrote.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Vetted {
    /// Nothing is wrong.
    Clean,
    /// It was read, and has faults.
    Problems {
        /// One line each.
        problems: Vec<String>,
    },
    /// It is missing or cannot be parsed.
    Error {
        /// Why.
        error: String,
    },
}

impl From<Vec<String>> for Vetted {
    fn from(problems: Vec<String>) -> Self {
        if problems.is_empty() { Self::Clean } else { Self::Problems { problems } }
    }
}

impl PlanContext {
    /// Its name in a spec folder.
    pub const FILE: &str = "plan-context.json";

    /// Reads it from a spec folder. `None` if there is none, [`Error::Refused`] if it does not parse.
    pub fn read(spec_dir: &Path) -> Result<Option<Self>> {
        read_json(&spec_dir.join(Self::FILE)).map_err(Error::Refused)
    }

    /// Writes it into a spec folder.
    pub fn write(&self, spec_dir: &Path) -> Result<()> {
        let text = workhorse_files::json::to_string(self).map_err(std::io::Error::from)?;
        Ok(workhorse_files::replace(&spec_dir.join(Self::FILE), text)?)
    }

    /// Writes a skeleton to fill in. An existing file is refused unless `force` is set.
    pub fn scaffold(spec_dir: &Path, force: bool) -> Result<()> {
        if !force && spec_dir.join(Self::FILE).exists() {
            refuse!("`{}` exists already; pass --force to replace it", Self::FILE);
        }
        let service = PlanService { plan_file: "plan.md".to_owned(), ..PlanService::default() };
        Self { services: vec![service], ..Self::default() }.write(spec_dir)
    }

    /// Reads and checks the one in a spec folder.
    pub fn vet(spec_dir: &Path) -> Vetted {
        match read_json::<Value>(&spec_dir.join(Self::FILE)) {
            Err(error) => Vetted::Error { error },
            Ok(None) => Vetted::Error { error: format!("there is no `{}` in the spec folder", Self::FILE) },
            Ok(Some(_)) => match Self::read(spec_dir) {
                Ok(plan) => plan.unwrap_or_default().problems(spec_dir).into(),
                Err(wrong_shape) => vec![wrong_shape.to_string()].into(),
            },
        }
    }

    /// What is wrong with it, one line each.
    pub fn problems(&self, spec_dir: &Path) -> Vec<String> {
        let mut problems = Vec::new();
        if self.services.is_empty() {
            problems.push("`services` must list at least one service".to_owned());
        }
        for (at, service) in self.services.iter().enumerate() {
            let PlanService { repo, path, kind, plan_file, .. } = service;
            let required = [("repo", repo), ("path", path), ("type", kind), ("plan_file", plan_file)];
            let missing = required.into_iter().filter(|(_, value)| value.trim().is_empty());
            problems.extend(missing.map(|(key, _)| format!("`services[{at}]` has no `{key}`")));
            if !plan_file.trim().is_empty() && !inside(spec_dir, plan_file).is_some_and(|file| file.is_file())
            {
                problems.push(format!(
                    "`services[{at}].plan_file` names `{plan_file}`, which is not in the spec folder"
                ));
            }
        }
        let keys: Vec<_> = self.services.iter().map(PlanService::key).collect();
        problems.extend(self.implementation_order.iter().filter(|key| !keys.contains(key)).map(|key| {
            format!(
                "`implementation_order` names `{key}`, which is none of the services: {}",
                keys.join(", ")
            )
        }));
        problems
    }

    /// The services in `implementation_order`, then those that it leaves out.
    pub fn ordered_services(&self) -> Vec<&PlanService> {
        let mut services: Vec<_> = self.services.iter().collect();
        let order = &self.implementation_order;
        services.sort_by_cached_key(|service| {
            order.iter().position(|key| *key == service.key()).unwrap_or(order.len())
        });
        services
    }
}

impl PlanService {
    /// `<repo>::<path>`.
    pub fn key(&self) -> String {
        format!("{}::{}", self.repo, self.path)
    }
}

/// Agents write `null` for "none" as readily as they leave a key out.
pub(super) fn null_as_empty<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(
    value: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(value)?.unwrap_or_default())
}
