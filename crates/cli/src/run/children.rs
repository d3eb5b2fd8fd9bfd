//! What the agent and the nodes' commands find in their environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::App;
use crate::config::{Config, Source};
use crate::environment::Environment;

/// The variables that a run adds, and the links in the folder that it puts first on `PATH`.
pub(super) struct Children {
    exported: Vec<(&'static str, OsString)>,
    folder: PathBuf,
    links: Vec<(&'static str, PathBuf)>,
}

impl Children {
    /// The links go under `dir`.
    pub(super) fn new(
        app: &App,
        env: &Environment,
        repo_dir: &Path,
        dir: &Path,
        source: &Source,
        config: &Config,
    ) -> Result<Self> {
        let mut exported = vec![(workhorse_engine::Paths::REPO_VARIABLE, repo_dir.into())];
        exported.extend(source.named.clone().map(|config| ("STABLEMATE_CONFIG", config.into())));

        let path = env.vars.get(OsStr::new("PATH")).cloned().unwrap_or_default();
        let links: Vec<_> = app.tools.iter().map(|tool| (tool.name, env.program.clone())).collect();
        if let Some(browser) = &config.browser {
            let found = workhorse_process::find_program(&env.with_home(browser).to_string_lossy(), &path);
            let found = found.with_context(|| {
                format!("the config's `browser`, `{}`, is not a program; correct it", browser.display())
            })?;
            exported.push(("WORKHORSE_BROWSER", env.launch_dir.join(found).into()));
        }
        if config.browser_sandbox == Some(false) {
            exported.push(("WORKHORSE_BROWSER_SANDBOX", "off".into()));
        }
        let folder = dir.join(".bin");
        if !links.is_empty() {
            let path =
                std::env::join_paths(std::iter::once(folder.clone()).chain(std::env::split_paths(&path)));
            exported.push(("PATH", path.context("a run's path cannot hold `:`; choose another --runs-dir")?));
        }
        Ok(Self { exported, folder, links })
    }

    /// What the agent inherits, before its runner takes the tokens out.
    pub(super) fn for_agent(&self, env: &Environment) -> BTreeMap<OsString, OsString> {
        let mut vars = env.vars.clone();
        vars.extend(self.exported.iter().map(|(name, value)| (name.into(), value.clone())));
        vars
    }

    /// Makes the links and exports the variables. The run directory must exist.
    pub(super) fn install(&self) -> Result<()> {
        if self.folder.exists() {
            fs_err::remove_dir_all(&self.folder)?;
        }
        for (name, program) in &self.links {
            fs_err::create_dir_all(&self.folder)?;
            fs_err::os::unix::fs::symlink(program, self.folder.join(name))?;
        }
        for (name, value) in &self.exported {
            workhorse_process::export(name, value);
        }
        Ok(())
    }
}
