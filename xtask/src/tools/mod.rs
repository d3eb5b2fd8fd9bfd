//! Installs outside programs under `target/real-tools`, or the folder that `WORKHORSE_REAL_TOOLS` names.

mod table;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
pub(crate) use table::{ACTIONLINT, DBOS, IP, LANGGRAPH, PYTHON_CODER, RALPH, TABLE, UV, WHEEL};

use crate::shell::{self, Run};

/// An outside program.
pub(crate) struct Tool {
    /// The name of its executable.
    pub(crate) name: &'static str,
    pub(crate) source: Source,
    /// The tests that use it, each as the start of a test's full name: `qa` or `agents::codex`.
    pub(crate) needed_by: &'static [&'static str],
}

pub(crate) enum Source {
    /// An npm package, as `name@version`.
    Npm(&'static str),
    /// An npm package, and a file below `node_modules` that is wanted in place of a program.
    NpmFile(&'static str, &'static str),
    /// Arguments of `pip install`, the pinned package first. Each tool has a Python 3.12 environment of its own.
    PyPi(&'static [&'static str]),
    /// A conda-forge package, as `name=version`.
    Conda(&'static str),
    /// A crate, as `name@version`.
    Crate(&'static str),
    /// A Debian package, installed only if `PATH` lacks the program. The distribution sets the version.
    Debian(&'static str),
}

impl Tool {
    pub(crate) fn is_needed_by(&self, test: &str) -> bool {
        self.needed_by.iter().any(|start| test.starts_with(start))
    }

    /// Installs the program unless it is there already, and returns its path.
    pub(crate) fn install(&self) -> Result<PathBuf> {
        let program = match self.source {
            Source::Npm(package) => {
                once(&[package], |dir| npm(package, dir)).map(|dir| dir.join("node_modules/.bin"))
            }
            Source::NpmFile(package, file) => {
                return Ok(once(&[package], |dir| npm(package, dir))?.join("node_modules").join(file));
            }
            Source::PyPi(args) => once(args, |dir| pip(args, dir)).map(|dir| dir.join("bin")),
            Source::Conda(package) => conda(package).map(|dir| dir.join("bin")),
            Source::Crate(package) => {
                once(&[package], |dir| cargo_install(package, dir)).map(|dir| dir.join("bin"))
            }
            Source::Debian(package) => return debian(self.name, package),
        };
        let program = program.with_context(|| format!("cannot install `{}`", self.name))?.join(self.name);
        ensure!(program.is_file(), "the install left no {}", program.display());
        Ok(program)
    }
}

/// Installs what `test-real` and `test-install` need.
pub(crate) fn install_for_tests() -> Result<()> {
    TABLE.iter().chain([&IP, &WHEEL, &UV]).try_for_each(|tool| tool.install().map(drop))
}

/// Fills the folder for `recipe` unless an earlier call finished doing so. Other processes wait their turn.
fn once(recipe: &[&str], install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let tools = match std::env::var_os("WORKHORSE_REAL_TOOLS") {
        Some(folder) => std::path::absolute(folder)?,
        None => shell::root().join("target/real-tools"),
    };
    let words = recipe.iter().flat_map(|arg| arg.split(|c: char| !c.is_ascii_alphanumeric() && c != '.'));
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let dir = tools.join(&name);
    let finished = dir.join(".installed");

    fs_err::create_dir_all(&tools)?;
    let lock = fs_err::File::create(tools.join(format!("{name}.lock")))?;
    lock.file().lock()?;
    if !finished.exists() {
        eprintln!("installing {} into {}", recipe.join(" "), dir.display());
        if dir.exists() {
            fs_err::remove_dir_all(&dir)?;
        }
        install(&dir)?;
        fs_err::write(finished, "")?;
    }
    Ok(dir)
}

fn npm(package: &str, dir: &Path) -> Result<()> {
    ensure!(shell::which("npm").is_some(), "npm is not on PATH\nhint: install Node.js 20 or newer");
    fs_err::create_dir_all(dir)?;
    Command::new("npm").args(["install", "--no-audit", "--no-fund", package, "--prefix"]).arg(dir).run()
}

fn cargo_install(package: &str, dir: &Path) -> Result<()> {
    shell::cargo().args(["install", "--locked", package, "--root"]).arg(dir).run()
}

fn pip(args: &[&str], dir: &Path) -> Result<()> {
    Command::new(python()?).args(["-m", "venv"]).arg(dir).run()?;
    Command::new(dir.join("bin/pip"))
        .args(["install", "--quiet", "--disable-pip-version-check"])
        .args(args)
        .run()
}

/// Python 3.12: the one on `PATH`, else conda-forge's.
fn python() -> Result<PathBuf> {
    // A version manager's shim can be on PATH and not run, and Debian ships `venv` apart.
    if Command::new("python3.12").args(["-c", "import ensurepip, venv"]).works() {
        return Ok("python3.12".into());
    }
    ensure!(
        shell::which("micromamba").is_some(),
        "no Python 3.12 was found\nhint: put `python3.12` (with its venv module) or `micromamba` on PATH"
    );
    Ok(conda("python=3.12")?.join("bin/python3.12"))
}

fn conda(package: &str) -> Result<PathBuf> {
    once(&[package], |dir| {
        ensure!(shell::which("micromamba").is_some(), "`micromamba` is not on PATH\nhint: install it");
        let create = ["create", "--yes", "--quiet", "--channel", "conda-forge", package, "--prefix"];
        Command::new("micromamba").args(create).arg(dir).run()
    })
}

fn debian(program: &str, package: &str) -> Result<PathBuf> {
    if shell::which(program).is_none() {
        let apt = |args: &[&str]| {
            let mut apt = Command::new("apt-get");
            apt.env("DEBIAN_FRONTEND", "noninteractive").args(["-qq", "-o", "DPkg::Lock::Timeout=600"]);
            apt.args(args).read()
        };
        eprintln!("installing {package} with apt-get");
        apt(&["update"]).and_then(|_| apt(&["install", "--no-install-recommends", package])).with_context(
            || {
                format!(
                    "`{program}` is missing; put it on PATH, on Debian with `sudo apt-get install {package}`"
                )
            },
        )?;
    }
    shell::which(program).with_context(|| format!("the package {package} put no `{program}` on PATH"))
}
