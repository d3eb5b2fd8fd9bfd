//! `report`: one run as one HTML page.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use workhorse_runs::Report;

use super::Which;
use crate::environment::Environment;
use crate::{App, console};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The run; the same as --run
    #[arg(value_name = "ID|DIR", conflicts_with = "run")]
    named: Option<PathBuf>,
    /// The file to write [default: report.html in the run's directory]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    which: Which,
}

impl Args {
    pub(super) fn run(&self, app: &App, env: &Environment) -> Result<()> {
        let dir = self.which.runs(app, env).meant(self.named.as_deref().or(self.which.run.as_deref()))?;
        let report = Report::read(&dir)?;
        workhorse_kit::credentials::hide_tokens(report.repo_dir());
        let path =
            self.output.as_ref().map_or_else(|| dir.join("report.html"), |path| env.launch_dir.join(path));
        let shown = env.shown(&path);
        write(&path, &report.page(&app.registry)).with_context(|| format!("cannot write `{shown}`"))?;
        console::print(&shown)
    }
}

/// The page quotes private code, so it is its owner's alone, whatever file it replaces.
fn write(path: &Path, page: &str) -> Result<()> {
    let is_free = path.symlink_metadata().ok().is_none_or(|old| old.is_file());
    ensure!(is_free, "it is not a plain file; name another with --output");
    let folder = path.parent().filter(|folder| folder.is_dir()).context("its folder does not exist")?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(page.as_bytes())?;
    file.persist(path).map_err(|refused| refused.error)?;
    Ok(())
}
