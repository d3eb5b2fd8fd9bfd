//! The commands and all that ships with them, laid out as under a prefix such as `~/.local`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

use super::{Build, notices};
use crate::commands;
use crate::manual::{Manual, man};
use crate::shell::{self, Run};

/// Where the manual and the licences are, under a prefix.
pub(super) const DOCS: &str = "share/doc/workhorse";

/// Where the licences of the linked crates are, under a prefix.
pub(crate) const NOTICES: &str = "share/doc/workhorse/THIRD-PARTY-LICENSES";

/// A filled prefix in a temporary folder. The archive and the wheel are both packed from it.
pub(crate) struct Prefix {
    /// Holds the prefix, and nothing else.
    pub(super) parent: TempDir,
    /// The prefix's own name, such as `workhorse-0.1.0-x86_64-unknown-linux-gnu`.
    pub(super) name: String,
    /// The target that the commands are built for.
    pub(super) host: String,
    pub(super) dev: bool,
}

impl Prefix {
    pub(crate) fn build(build: &Build) -> Result<Self> {
        let (workflows, host, dev) = (build.workflows()?, rustc_says("host-tuple")?, build.dev);
        // In a dev build each command has the features of all.
        let linking = if dev { &commands::workflows()? } else { &workflows };
        let notices = notices::of(linking, &host)?;
        let build = if dev { commands::build_as_tested } else { commands::build_as_installed };
        let programs = build(&workflows)?;

        let profile = if dev { "-dev" } else { "" };
        let name = format!("workhorse-{}{profile}-{host}", env!("CARGO_PKG_VERSION"));
        fs_err::create_dir_all(output_folder())?;
        let prefix = Self { parent: tempfile::tempdir_in(output_folder())?, name, host, dev };
        prefix.add_docs(&notices)?;
        prefix.add_commands(&workflows, &programs)?;
        Ok(prefix)
    }

    pub(super) fn join(&self, path: impl AsRef<Path>) -> PathBuf {
        self.parent.path().join(&self.name).join(path)
    }

    fn add_docs(&self, notices: &str) -> Result<()> {
        let docs = self.join(DOCS);
        fs_err::create_dir_all(&docs)?;
        shell::command("cp").args(["-R", "CHANGELOG.md", "LICENSE", "README.md", "docs"]).arg(&docs).run()?;
        shell::write(&self.join(NOTICES), notices)?;
        // A distribution's Rust may keep it elsewhere.
        let of_std = Path::new(&rustc_says("sysroot")?).join("share/doc/rust/COPYRIGHT-library.html");
        if of_std.is_file() {
            fs_err::copy(of_std, docs.join("RUST-LIBRARY-LICENSES.html"))?;
        }
        Ok(())
    }

    fn add_commands(&self, workflows: &[String], programs: &[PathBuf]) -> Result<()> {
        fs_err::create_dir_all(self.join("bin"))?;
        for ((workflow, program), manual) in workflows.iter().zip(programs).zip(Manual::of_each(programs)?) {
            let command = &commands::name(workflow);
            fs_err::copy(program, self.join("bin").join(command))?;
            for (shell, file) in completions(command) {
                shell::write(
                    &self.join(file),
                    &shell::command(program).args(["completions", shell]).read()?,
                )?;
            }
            for (file, text) in man::pages(&manual) {
                shell::write(&self.join("share/man/man1").join(file), &text)?;
            }
        }
        Ok(())
    }
}

/// Where the files of a release go.
pub(super) fn output_folder() -> PathBuf {
    shell::target_dir().join("dist")
}

/// Where each shell looks for a command's completions, under a prefix.
pub(crate) fn completions(command: &str) -> [(&'static str, String); 3] {
    [
        ("bash", format!("share/bash-completion/completions/{command}")),
        ("zsh", format!("share/zsh/site-functions/_{command}")),
        ("fish", format!("share/fish/vendor_completions.d/{command}.fish")),
    ]
}

fn rustc_says(what: &str) -> Result<String> {
    Ok(shell::command("rustc").args(["--print", what]).read()?.trim_end().to_owned())
}
