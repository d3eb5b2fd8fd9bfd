//! `cargo xtask dist`: the files of a release, for the system that it runs on.

pub(crate) mod archive;
mod notices;
mod prefix;
pub(crate) mod wheel;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub(crate) use self::prefix::{NOTICES, Prefix, completions};
use crate::commands;
use crate::shell::{self, Run};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    /// Also write a wheel, for `uv` and `pipx`. This needs Python 3.12 or micromamba.
    #[arg(long)]
    wheel: bool,
    #[command(flatten)]
    build: Build,
}

/// Which commands to build, and how.
#[derive(clap::Args)]
pub(crate) struct Build {
    /// The workflows whose commands to take, such as `coder`. Default: all.
    #[arg(value_name = "WORKFLOW")]
    only: Vec<String>,
    /// Build with the dev profile, which reuses the work of `cargo test`. Not for shipping.
    #[arg(long)]
    pub(crate) dev: bool,
}

impl Build {
    pub(crate) fn workflows(&self) -> Result<Vec<String>> {
        let mut workflows = commands::workflows()?;
        for name in &self.only {
            ensure!(
                workflows.contains(name),
                "there is no workflow `{name}`; there are {}",
                workflows.join(", ")
            );
        }
        workflows.retain(|name| self.only.is_empty() || self.only.contains(name));
        Ok(workflows)
    }
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let prefix = Prefix::build(&args.build)?;
    archive::write(&prefix)?;
    if args.wheel {
        wheel::write(&prefix)?;
    }
    Ok(())
}

/// Writes `FILE.sha256` beside a file, as `sha256sum --check` reads it.
fn write_checksum(file: &Path) -> Result<()> {
    let name = file.file_name().context("a checksum needs a file")?;
    let line = sha256sum_beside(file).arg(name).read()?;
    shell::write(&file.with_added_extension("sha256"), &line)?;
    eprintln!("Wrote {}, with its checksum", file.display());
    Ok(())
}

/// Checks a file against its checksum, as a user would.
pub(crate) fn verify_checksum(file: &Path) -> Result<()> {
    sha256sum_beside(file).arg("-c").arg(file.with_added_extension("sha256")).read().map(drop)
}

fn sha256sum_beside(file: &Path) -> Command {
    // Older macOS has only `shasum`.
    let (program, args): (_, &[&str]) =
        if shell::which("sha256sum").is_some() { ("sha256sum", &[]) } else { ("shasum", &["-a", "256"]) };
    let mut command = shell::command(program);
    command.args(args).current_dir(file.with_file_name(""));
    command
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;

    #[test]
    fn a_changed_file_fails_its_checksum() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a.tar.gz");
        fs_err::write(&file, "one").unwrap();
        write_checksum(&file).unwrap();
        verify_checksum(&file).unwrap();
        fs_err::write(&file, "two").unwrap();
        verify_checksum(&file).unwrap_err();
    }

    #[test]
    fn every_crate_that_can_be_published_carries_the_licence() {
        let metadata = shell::cargo().args(["metadata", "--no-deps", "--format-version=1"]).read().unwrap();
        let metadata: serde_json::Value = serde_json::from_str(&metadata).unwrap();
        let published = metadata["packages"].as_array().unwrap().iter().filter(|it| it["publish"].is_null());
        for package in published {
            let licence = PathBuf::from(package["manifest_path"].as_str().unwrap()).with_file_name("LICENSE");
            assert!(licence.is_file(), "make {} a link to the top folder's", licence.display());
        }
    }
}
