//! `cargo xtask dist`: an archive of the commands, laid out to be unpacked over a prefix such as `~/.local`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::demo;
use crate::manual::{Manual, man};
use crate::shell::{self, Run};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The workflows whose commands to take, such as `coder`. Default: all.
    #[arg(value_name = "WORKFLOW")]
    only: Vec<String>,
    /// Build with the dev profile, which reuses the work of `cargo test`. Not for shipping.
    #[arg(long)]
    pub(crate) dev: bool,
}

impl Args {
    pub(crate) fn workflows(&self) -> Result<Vec<String>> {
        let mut workflows = workflows()?;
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

/// The names of this repository's workflows, sorted.
pub(crate) fn workflows() -> Result<Vec<String>> {
    let folders = fs_err::read_dir(shell::root().join("crates/workflows"))?.flatten();
    let crates = folders.filter(|folder| folder.path().join("Cargo.toml").is_file());
    let mut names: Vec<_> = crates.map(|folder| folder.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    Ok(names)
}

/// Where each shell looks for a command's completions, under a prefix.
pub(crate) fn completions(command: &str) -> [(&'static str, String); 3] {
    [
        ("bash", format!("share/bash-completion/completions/{command}")),
        ("zsh", format!("share/zsh/site-functions/_{command}")),
        ("fish", format!("share/fish/vendor_completions.d/{command}.fish")),
    ]
}

/// Gives the archive's path.
pub(crate) fn run(args: &Args) -> Result<PathBuf> {
    let commands: Vec<_> = args.workflows()?.iter().map(|name| format!("workhorse-{name}")).collect();
    let programs = if args.dev {
        commands.iter().map(|command| demo::build(command)).collect::<Result<_>>()?
    } else {
        build_for_release(&commands)?
    };

    let host = shell::command("rustc").args(["--print", "host-tuple"]).read()?;
    let profile = if args.dev { "-dev" } else { "" };
    let name = format!("workhorse-{}{profile}-{}", env!("CARGO_PKG_VERSION"), host.trim());
    let folder = shell::target_dir().join("dist");
    fs_err::create_dir_all(&folder)?;
    let stage = tempfile::tempdir_in(&folder)?;
    let prefix = stage.path().join(&name);

    let docs = prefix.join("share/doc/workhorse");
    fs_err::create_dir_all(&docs)?;
    shell::command("cp").args(["-R", "LICENSE", "README.md", "docs"]).arg(docs).run()?;
    fs_err::create_dir_all(prefix.join("bin"))?;
    for (command, program) in commands.iter().zip(&programs) {
        fs_err::copy(program, prefix.join("bin").join(command))?;
        for (shell, file) in completions(command) {
            shell::write(&prefix.join(file), &shell::command(program).args(["completions", shell]).read()?)?;
        }
        for (file, text) in man::pages(&Manual::of(program)?) {
            shell::write(&prefix.join("share/man/man1").join(file), &text)?;
        }
    }

    // Compressing would be most of the time that a dev archive takes.
    let (flags, extension) = if args.dev { ("-cf", "tar") } else { ("-czf", "tar.gz") };
    let archive = folder.join(format!("{name}.{extension}"));
    shell::command("tar").arg(flags).arg(&archive).arg("-C").arg(stage.path()).arg(name).run()?;
    eprintln!("Wrote {}", archive.display());
    Ok(archive)
}

fn build_for_release(commands: &[String]) -> Result<Vec<PathBuf>> {
    let mut cargo = shell::cargo();
    cargo.args(["build", "--locked", "--release", "--target-dir"]).arg(shell::target_dir());
    cargo.args(commands.iter().map(|command| format!("--package={command}"))).run()?;
    Ok(commands.iter().map(|command| shell::target_dir().join("release").join(command)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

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
