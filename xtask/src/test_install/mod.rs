//! `cargo xtask test-install`: installs the commands as a user would, and has each do its job elsewhere.

mod contents;
mod job;
mod outside;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::dist::{self, Build, Prefix, archive, wheel};
use crate::shell::{self, Run};
use crate::{commands, tools};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    /// The ways to test, with commas between them. Default: all.
    #[arg(long, value_enum, value_delimiter = ',')]
    way: Vec<Way>,
    #[command(flatten)]
    build: Build,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Way {
    /// The archive of `cargo xtask dist`
    Archive,
    /// The wheel of `cargo xtask dist --wheel`, with `uv tool install`
    Wheel,
    /// `cargo install --locked --path`
    Path,
    /// `cargo install --locked --git`, which takes the last commit
    Git,
    /// A third party's command, from `cargo xtask new-workflow --out`
    Outside,
}

pub(crate) fn run(Args { way, build }: &Args) -> Result<()> {
    let workflows = build.workflows()?;
    for way in if way.is_empty() { Way::value_variants() } else { way } {
        let scratch = tempfile::tempdir()?;
        let prefix = scratch.path().join("prefix");
        match way {
            Way::Archive => unpack(&archive::write(&Prefix::build(build)?)?, &prefix, &workflows)?,
            Way::Wheel => uv_install(&wheel::write(&Prefix::build(build)?)?, &prefix, &workflows)?,
            Way::Path => {
                for workflow in &workflows {
                    cargo_install(build, &prefix).arg("--path").arg(format!("crates/{workflow}")).run()?;
                }
            }
            Way::Git => {
                let packages = workflows.iter().map(|workflow| commands::name(workflow));
                let url = format!("file://{}", shell::root().display());
                let mut cargo = cargo_install(build, &prefix);
                cargo.env("RUSTC_WORKSPACE_WRAPPER", wrapper_of_this_commit()?);
                cargo.args(["--git", &url]).args(packages).run()?;
            }
            Way::Outside => {
                outside::test(&scratch.path().join("tidy-up"))?;
                eprintln!("ok: {way:?}, workhorse-tidy-up passed its own tests");
                continue;
            }
        }
        for job in job::of(&workflows) {
            let did = job.run(&prefix, scratch.path());
            let did = did.with_context(|| format!("{job}, installed by way of {way:?}"))?;
            eprintln!("ok: {way:?}, {job} {did}");
        }
    }
    Ok(())
}

fn cargo_install(build: &Build, prefix: &Path) -> Command {
    let mut cargo = shell::cargo();
    cargo.args(["install", "--locked", "--root"]).arg(prefix).arg("--target-dir").arg(shell::target_dir());
    cargo.args(build.dev.then_some("--debug"));
    cargo
}

/// Cargo never looks for changes in its own git checkouts, so in a shared target directory it would install
/// whatever was last built of our crates. It keeps their builds apart by wrapper, and this one does nothing else.
fn wrapper_of_this_commit() -> Result<PathBuf> {
    let commit = shell::command("git").args(["rev-parse", "HEAD"]).read()?;
    let folder = shell::target_dir().join("test-install").join(commit.trim());
    if !folder.join("env").exists() {
        fs_err::create_dir_all(&folder)?;
        fs_err::os::unix::fs::symlink("/usr/bin/env", folder.join("env"))?;
    }
    Ok(folder.join("env"))
}

fn unpack(archive: &Path, prefix: &Path, workflows: &[String]) -> Result<()> {
    dist::verify_checksum(archive)?;
    fs_err::create_dir_all(prefix)?;
    shell::command("tar").arg("-xf").arg(archive).arg("-C").arg(prefix).arg("--strip-components=1").run()?;
    contents::check(prefix, workflows)
}

fn uv_install(wheel: &Path, prefix: &Path, workflows: &[String]) -> Result<()> {
    dist::verify_checksum(wheel)?;
    let (uv, tools) = (tools::UV.install()?, prefix.join("tools"));
    let mut install = Command::new(&uv);
    // Its `PATH` holds no program, so it cannot build anything.
    install.env_clear().env("HOME", prefix).env("PATH", prefix.join("bin"));
    install.env("UV_TOOL_DIR", &tools).env("UV_TOOL_BIN_DIR", prefix.join("bin"));
    install
        .args(["tool", "install", "--offline", "--no-config", "--python"])
        .arg(uv.with_file_name("python"));
    quietly(install.arg(wheel))?;
    contents::check(&tools.join(wheel::PACKAGE), workflows)
}

/// Gives a command's stdout, and shows its output only if it fails.
fn quietly(command: &mut Command) -> Result<String> {
    let output =
        command.output().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(output.status.success(), "it ended with {}:\n{stderr}{stdout}", output.status);
    Ok(stdout.into_owned())
}
