//! `config.toml`. Other tools share the file, so it is never written and unknown keys are ignored.

mod mistakes;
mod models;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use toml::{Table, Value};
use workhorse_files::{MIB, read_text, without_bom};

pub(crate) use self::models::Models;
use crate::environment::Environment;

/// The keys of both versions of the file.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Config {
    #[serde(rename = "config_version")]
    version: u32,
    default_cli: Option<String>,
    pub(crate) worktree_dir: Option<PathBuf>,
    pub(crate) browser: Option<PathBuf>,
    pub(crate) browser_sandbox: Option<bool>,
    pub(crate) sandbox: Option<SandboxSwitch>,
    pub(crate) sandbox_write: Vec<PathBuf>,
    pub(crate) sandbox_read: Vec<PathBuf>,
    pub(crate) sandbox_env: Vec<String>,
    notify: Option<String>,
    daily_budget_usd: Option<Dollars>,
    /// By model.
    prices: BTreeMap<String, Prices>,
    profiles: BTreeMap<String, Profile>,
    cli: BTreeMap<String, Harness>,
    /// Version 1: by tier, then by CLI.
    power: BTreeMap<String, BTreeMap<String, Tier>>,
    /// Version 1: by CLI.
    default: BTreeMap<String, Tier>,
    /// Version 1's name for `cli`.
    harness: BTreeMap<String, Harness>,
    /// What has no effect, and looks as if it was meant to have one.
    #[serde(skip)]
    pub(crate) warnings: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Profile {
    cli: String,
    fallbacks: Vec<String>,
    powers: BTreeMap<String, Tier>,
    default: Tier,
}

#[derive(Debug, Clone, Default, Deserialize)]
struct Tier {
    model: Option<String>,
    effort: Option<String>,
    timeout_scale: Option<f64>,
    max_budget_usd: Option<Dollars>,
    max_turns: Option<u32>,
}

/// For a million tokens.
#[derive(Debug, Clone, Copy, Deserialize)]
struct Prices {
    input: Dollars,
    output: Dollars,
    cache_read: Option<Dollars>,
    cache_write: Option<Dollars>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Dollars(f64);

impl TryFrom<f64> for Dollars {
    type Error = &'static str;

    fn try_from(usd: f64) -> Result<Self, Self::Error> {
        (0.0..1e12).contains(&usd).then_some(Self(usd)).ok_or("expected a number of dollars, zero or more")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct SandboxSwitch(pub(crate) bool);

impl TryFrom<Value> for SandboxSwitch {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match (value.as_bool(), value.as_str()) {
            (Some(is_on), _) => Ok(Self(is_on)),
            (_, Some(word @ ("on" | "off"))) => Ok(Self(word == "on")),
            _ => Err(
                "expected \"on\" or \"off\"; to widen it, set `sandbox_write`, `sandbox_read` or `sandbox_env`",
            ),
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Harness {
    env: BTreeMap<String, String>,
}

impl Config {
    /// The profile of this name, which must say which CLI it is for.
    fn profile(&self, name: &str) -> Result<&Profile> {
        let Some(profile) = self.profiles.get(name) else {
            let known: Vec<&str> = self.profiles.keys().map(String::as_str).collect();
            ensure!(!known.is_empty(), "the config has no profiles; add `[profiles.{name}]` to it");
            bail!("the config has no profile `{name}`; its profiles are: {}", known.join(", "));
        };
        ensure!(
            !profile.cli.is_empty(),
            "the profile `{name}` names no agent; add a line such as `cli = \"claude\"`"
        );
        Ok(profile)
    }

    /// The profile that applies to `cli`: the chosen one, else the one named after it.
    fn profile_for(&self, cli: &str, chosen: Option<&str>) -> Option<&Profile> {
        chosen
            .into_iter()
            .chain([cli])
            .filter_map(|name| self.profiles.get(name))
            .find(|found| found.cli == cli)
    }
}

/// The files that make up the config, the later winning.
#[derive(Debug, Clone)]
pub(crate) struct Source {
    pub(crate) files: Vec<PathBuf>,
    /// The file that the operator named, if any.
    pub(crate) named: Option<PathBuf>,
}

impl Source {
    pub(crate) fn find(env: &Environment, flag: Option<&Path>) -> Self {
        let named = flag.map(|path| env.absolute(path));
        let named = named.or_else(|| env.path("STABLEMATE_CONFIG")).or_else(|| env.path("WORKHORSE_CONFIG"));
        let under_home = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
        let folder = env.path("XDG_CONFIG_HOME").or_else(|| Some(env.path("HOME")?.join(under_home)));
        let file = |tool: &str| folder.as_ref().map(|folder| folder.join(tool).join("config.toml"));
        let files = match named.clone().or_else(|| file("stablemate").filter(|file| file.exists())) {
            Some(only) => vec![only],
            None => {
                ["workhorse", "farrier"].into_iter().filter_map(file).filter(|file| file.exists()).collect()
            }
        };
        Self { files, named }
    }

    pub(crate) fn read(&self) -> Result<Config> {
        let mut merged = Table::new();
        for path in &self.files {
            let text = read_text(path, 4 * MIB).context("cannot read the config")?;
            let unusable = |error| anyhow!("the config `{}` is not usable: {error}", path.display());
            // Typed from the text first, so that a mistake is shown with its line.
            let document = toml::Deserializer::parse(without_bom(&text)).map_err(unusable)?;
            let mut refusals = Vec::new();
            let _: Config =
                serde_ignored::deserialize(document, |key| refusals.extend(mistakes::of_near_limit(&key)))
                    .map_err(unusable)?;
            ensure!(
                refusals.is_empty(),
                "the config `{}` is not usable: {}",
                path.display(),
                refusals.join("\n")
            );
            merge(&mut merged, toml::from_str(without_bom(&text)).map_err(unusable)?);
        }
        let mut warnings = Vec::new();
        let config: Config =
            serde_ignored::deserialize(merged, |key| warnings.extend(mistakes::of_unknown_key(&key)))?;
        warnings.extend(mistakes::of_values(&config));
        Ok(Config { warnings, ..config })
    }
}

fn merge(base: &mut Table, over: Table) {
    for (key, value) in over {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(base)), Value::Table(over)) => merge(base, over),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}
