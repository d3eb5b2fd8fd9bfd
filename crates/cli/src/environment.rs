//! What the process was started with. It is read once, and everything else is handed this value.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use workhorse_engine::Registry;
use workhorse_kit::workspace::Settings;
use workhorse_process::{Secret, secrets_in};
use workhorse_remote::Machine;
use workhorse_runs::{Runs, paths};

pub(crate) struct Environment {
    pub(crate) args: Vec<OsString>,
    pub(crate) vars: BTreeMap<OsString, OsString>,
    /// The values among them that are secret, which every command masks.
    pub(crate) secrets: Vec<Secret>,
    pub(crate) launch_dir: PathBuf,
    /// This executable, noted early: after a reinstall the system gives a path that is gone.
    pub(crate) program: PathBuf,
}

impl Environment {
    pub(crate) fn read(args: Vec<OsString>) -> Result<Self> {
        let vars = std::env::vars_os().collect();
        let env = Self {
            args,
            secrets: secrets_in(&vars),
            vars,
            launch_dir: std::env::current_dir()
                .context("the working directory is gone; change to another")?,
            program: std::env::current_exe().context("cannot tell where this program is installed")?,
        };
        workhorse_kit::credentials::hide_tokens(&env.repo_dir());
        Ok(env)
    }

    /// A variable's value. A blank one counts as unset, here and in the readers below.
    pub(crate) fn text(&self, name: &str) -> Option<String> {
        let value = self.vars.get(OsStr::new(name))?.to_string_lossy();
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    pub(crate) fn path(&self, name: &str) -> Option<PathBuf> {
        self.text(name).and(self.vars.get(OsStr::new(name))).map(|path| self.absolute(path))
    }

    pub(crate) fn flag(&self, name: &str) -> Option<bool> {
        self.text(name).map(|value| !["0", "false", "no", "off"].contains(&value.to_lowercase().as_str()))
    }

    /// `expected` says what a `T` is, for the error.
    pub(crate) fn parsed<T: FromStr>(&self, name: &str, expected: &str) -> Result<Option<T>> {
        self.text(name).map(|value| value.parse().map_err(|_| self.malformed(name, expected))).transpose()
    }

    /// A number of seconds. Zero or less counts as unset.
    pub(crate) fn seconds(&self, name: &str) -> Result<Option<Duration>> {
        const EXPECTED: &str = "a number of seconds";
        const TEN_YEARS: f64 = 10.0 * 365.0 * 86_400.0;
        match self.parsed::<f64>(name, EXPECTED)? {
            Some(seconds) if !seconds.is_finite() => Err(self.malformed(name, EXPECTED)),
            seconds => Ok(seconds.filter(|s| *s > 0.0).map(|s| Duration::from_secs_f64(s.min(TEN_YEARS)))),
        }
    }

    fn malformed(&self, name: &str, expected: &str) -> anyhow::Error {
        let value = self.text(name).unwrap_or_default();
        anyhow!("{name} is `{value}`, but it must be {expected}; correct it or unset it")
    }

    /// A path from the launch directory, with links resolved if it exists.
    pub(crate) fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        paths::absolute(path, &self.launch_dir)
    }

    /// A path from the config, where no shell has expanded a leading `~`.
    pub(crate) fn with_home(&self, path: &Path) -> PathBuf {
        let below_home = path.strip_prefix("~").ok().zip(self.path("HOME"));
        below_home.map_or_else(|| path.to_owned(), |(rest, home)| home.join(rest))
    }

    /// The repository that a run works in unless a param names another.
    pub(crate) fn repo_dir(&self) -> PathBuf {
        // A run's directory has a `.git` too.
        let is_repo = |dir: &Path| dir.join(".git").exists() && !workhorse_kit::authorship::is_shelter(dir);
        let is_root = |dir: &&Path| dir.join(Settings::FILE).is_file() || is_repo(dir);
        let nearest = || self.absolute(self.launch_dir.ancestors().find(is_root).unwrap_or(&self.launch_dir));
        self.path("AGENT_REPO_DIR").unwrap_or_else(nearest)
    }

    /// The name and text of each param whose variable is set.
    pub(crate) fn params(&self, registry: &Registry) -> impl Iterator<Item = (&'static str, String)> {
        registry.variables().iter().filter_map(|(param, variable)| Some((*param, self.text(variable)?)))
    }

    /// A workflow's runs, in the folder that `--runs-dir` gives or else the usual one.
    pub(crate) fn runs(&self, workflow: &'static str, given: Option<&Path>) -> Runs {
        let folder = given.map(|folder| self.absolute(folder)).or_else(|| self.path("AGENT_RUNS_DIR"));
        let usual = || self.absolute(self.repo_dir().join(".agents/runs"));
        Runs::new(workflow, folder.unwrap_or_else(usual), &self.launch_dir)
    }

    /// A path as the operator would type it here.
    pub(crate) fn shown(&self, path: &Path) -> String {
        paths::shown(path, &self.launch_dir)
    }
}

impl Machine for Environment {
    fn launch_dir(&self) -> &Path {
        &self.launch_dir
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.text(name)
    }

    fn secrets(&self) -> &[Secret] {
        &self.secrets
    }
}
