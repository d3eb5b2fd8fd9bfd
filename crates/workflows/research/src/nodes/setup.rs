//! Before the first turn: the checkout, the program in it, and the right to go on with it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use workhorse_engine::doctor::Check;
use workhorse_engine::prelude::*;
use workhorse_files::{MIB, read_text_if_present, without_bom, yaml};
use workhorse_kit::credentials::token_variables;
use workhorse_kit::git::{self, CloneOptions, Repo};
use workhorse_kit::workspace::{Checkout, Folder, SourceMode};

use super::publish::Publisher;
use crate::paths::{CONFIG, LEDGER, POINTER, inside};
use crate::program::{Documents, Ledger, Plan, Program, Results, Status, result_branch};

/// A repository to clone, and the folder that clones go in. An empty URL asks for none.
pub(crate) struct Remote<'a> {
    pub(crate) url: &'a str,
    pub(crate) branch: &'a str,
    pub(crate) root: &'a Path,
}

/// The checkout to work in: `.`, or the absolute path of a clone, which is never reset.
pub(crate) fn checkout(at: &Paths, &Remote { url, branch, root }: &Remote) -> Result<PathBuf> {
    if url.is_empty() {
        return Ok(".".into());
    }
    let name = url.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or(url).trim_end_matches(".git");
    let root = at.repo_dir.join(root);
    let clone = root.join(name);
    let over_ssh = url.starts_with("ssh://") || (url.contains(':') && !url.contains("://"));
    let prepared = if over_ssh && !clone.exists() {
        let mut options = CloneOptions::default();
        options.branch = Some(branch);
        options.ssh_command = Some("ssh -o StrictHostKeyChecking=accept-new");
        Repo::clone_from(git::Remote::new(url, None), &clone, options).map(drop).map_err(Into::into)
    } else {
        let folder = Folder::new(&root, name, url, branch);
        let checkout = Checkout::new(&root, SourceMode::Clone, None);
        checkout.prepare(&folder).map(|prepared| info!("`{}` is {prepared}", clone.display()))
    };
    prepared.context(
        "cannot get the repository; check the params `repo_url`, `repo_branch` and `workspace_root`",
    )?;

    if clone.join("pyproject.toml").is_file() {
        let runner = workhorse_kit::runner(at).withhold(token_variables([&clone])).with_checkouts([&clone]);
        let sync = runner.program("uv", &clone).args(["sync", "--no-sources"]);
        match sync.merged().run(Duration::from_mins(30)) {
            Ok(output) if output.success() => {}
            Ok(output) => warn!("`uv sync` failed, so experiments may lack packages:\n{}", output.tail(2000)),
            Err(error) => warn!("`uv sync` did not run, so experiments may lack packages: {error}"),
        }
    }
    Ok(fs_err::canonicalize(clone)?)
}

/// Finds the program, moves to its result branch, and checks that it can be run there.
pub(crate) fn take_up(
    at: &Paths,
    checkout: &Path,
    named: &Path,
    launch_dir: &Path,
) -> Result<(Program, Publisher)> {
    let root = fs_err::canonicalize(at.repo_dir.join(checkout))?;
    let (folder, chosen_by) = select(&root, named, launch_dir)?;
    let program_dir = inside(&root, folder).with_context(|| format!("wrong program in {chosen_by}"))?;
    info!("the program is `{program_dir}`, from {chosen_by}");

    let preflight = || runnable(at, checkout, &program_dir);
    let publisher = Publisher::claim(&root, result_branch(&root, &program_dir)?, || preflight().map(drop))?;
    let program = preflight()?;
    if !root.join(&program.code_root).is_dir() {
        warn!("the code root `{}` does not exist yet; the first experiment will make it", program.code_root);
    }
    Ok((program, publisher))
}

/// Refuses a program with a gate that nothing could be measured against.
fn runnable(at: &Paths, checkout: &Path, program_dir: &str) -> Result<Program> {
    let program = Program::read(at, checkout, program_dir)?;
    let problems = Plan::read(&Documents::read(at, &program)?)?.problems;
    ensure!(problems.is_empty(), "the program `{program_dir}` cannot run yet:\n{problems}");
    Results::read(at, &program)?;
    Ok(program)
}

/// Refuses a program that has concluded, unless the operator asks to go on.
pub(crate) fn authorize(at: &Paths, program: &Program, reauthorize: bool) -> Result<()> {
    let path = program.root(at).join(program.file(LEDGER));
    let ledger = Ledger::read(&path)?;
    if ledger.status == Status::Active {
        return Ok(());
    }
    ensure!(
        reauthorize,
        "the program `{}` has concluded as `{}`; read `{}`, and to go on add --param reauthorize=true",
        program.program_dir,
        ledger.status.word(),
        program.progress_path,
    );
    Ledger { status: Status::Active, ..ledger }.write(&path)
}

/// For `doctor`: the program that the repository selects. Having none blocks nothing, as a param can name one.
pub(crate) fn examine(at: &Paths) -> Vec<Check> {
    let (folder, chosen_by) = match select(&at.repo_dir, Path::new(""), &at.repo_dir) {
        Ok(selected) => selected,
        Err(why) => return vec![Check::advice("program", format!("{why:#}"))],
    };
    Check::all("program", || {
        let folder = inside(&at.repo_dir, folder).with_context(|| format!("wrong program in {chosen_by}"))?;
        authorize(at, &runnable(at, Path::new("."), &folder)?, false)?;
        Ok(vec![Check::ready("program", format!("`{folder}`, from {chosen_by}"))])
    })
}

/// The program's folder, and what chose it.
pub(crate) fn select(root: &Path, named: &Path, launch_dir: &Path) -> Result<(PathBuf, &'static str)> {
    if !named.as_os_str().is_empty() {
        return Ok((named.into(), "the param `program`"));
    }
    let launch_dir = launch_dir.canonicalize().unwrap_or_default();
    let mut around = launch_dir.ancestors().take_while(|folder| folder.starts_with(root));
    if let Some(folder) = around.find(|folder| folder.join(CONFIG).is_file()) {
        return Ok((folder.into(), "the working directory"));
    }
    let settings = if root.join("agents.yml").exists() { "agents.yml" } else { ".agents.yml" };
    if let Some(folder) = configured(&root.join(settings))? {
        return Ok((folder.into(), settings));
    }
    let pointer = read_text_if_present(&root.join(POINTER), MIB)?.unwrap_or_default();
    let mut lines = without_bom(&pointer).split(['\n', '\r']).map(str::trim);
    let folder = lines.find(|line| !line.is_empty() && !line.starts_with('#')).with_context(|| {
        format!(
            "no program is selected. Give --param program=FOLDER, run from a folder that has a `{CONFIG}`, \
             set `program:` in agents.yml, or write the folder in `{POINTER}`. `new-program` makes one"
        )
    })?;
    Ok((folder.into(), POINTER))
}

fn configured(path: &Path) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Settings {
        program: Option<String>,
    }
    let text = read_text_if_present(path, 4 * MIB)?.unwrap_or_default();
    let settings: Option<Settings> =
        yaml::from_str(&text).with_context(|| format!("cannot read `{}`", path.display()))?;
    Ok(settings.and_then(|settings| settings.program).filter(|folder| !folder.trim().is_empty()))
}
