use std::path::Path;
use std::time::Duration;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::commit::Scope;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::git::Repo;
use workhorse_kit::runner;
use workhorse_process::{self as process, Job};

use super::readiness::has_packs;
use super::target::{SETTINGS, Scaffold, Target};
use crate::shared::paths;

const README: &str = "README.md";
const INIT_LIMIT: Duration = Duration::from_mins(15);
const FARRIER_LIMIT: Duration = Duration::from_mins(5);
const OUTPUT_CHARS: usize = 4000;

/// Gives the target a repository of its own, with a commit. Every other file in it is inherited.
#[node]
pub(super) fn init_repo(site: &Target) -> Result<Baseline> {
    Repo::init(&site.dir)?;
    let repo = site.repo()?;
    if repo.git.head()?.is_none() {
        let readme = site.dir.join(README);
        if !readme.exists() {
            workhorse_files::replace(&readme, format!("# {}\n", site.name))?;
        }
        Scope::paths([README]).commit(&repo, "Initial commit")?;
    }
    Ok(Baseline::take(&[repo])?)
}

/// Runs `init_cmd`, unless an interrupted call got as far as the marker. Says whether that exists.
#[node(stub = true)]
pub(super) fn make_skeleton(site: &Target) -> Result<bool> {
    if !site.marker_path().exists() {
        fs_err::create_dir_all(site.service_dir())?;
        let command = runner(&Paths::of_repo(&site.dir)).shell(&site.init_cmd, site.service_dir());
        run(command, &site.init_cmd, INIT_LIMIT)?;
    }
    Ok(site.marker_path().exists())
}

#[node]
pub(super) fn configure(site: &Target) -> Result<()> {
    if let Some(text) = site.settings()? {
        workhorse_files::replace(&site.dir.join(SETTINGS), text)?;
    }
    Ok(())
}

#[node]
pub(super) fn install_packs(dir: &Path) -> Result<()> {
    if has_packs(dir)? { farrier(dir, &["install"]) } else { Ok(()) }
}

#[node]
pub(super) fn scaffold(dir: &Path, item: &Scaffold) -> Result<()> {
    match &item.dir {
        Some(folder) => farrier(dir, &["scaffold", &item.id, "--param", &format!("dir={folder}")]),
        None => farrier(dir, &["scaffold", &item.id]),
    }
}

/// Makes the epics root and the backlog, if they are missing. Gives the backlog's path from `dir`.
#[node]
pub(super) fn init_book(dir: &Path) -> Result<String> {
    let book = paths::book(&Paths::of_repo(dir))?;
    book.init()?;
    Ok(book.paths().relative(book.paths().backlog()))
}

/// Commits what this run wrote. Gives the commit, and the number of files that it left to their owner.
#[node]
pub(super) fn commit_setup(site: &Target, baseline: &Baseline) -> Result<(Option<String>, usize)> {
    let repo = site.repo()?;
    let what = if site.service_root.is_empty() { "the repository" } else { &site.service_root };
    let message = Message::new(Kind::Chore, &repo.name, &format!("set up {what} for the workflows"));
    let committed = Scope::own(baseline).commit_styled(&repo, &message)?;
    let moved = repo.git.head()? != baseline.diff_base(&repo)?;
    let commit = committed.commit.sha().filter(|_| moved).map(|sha| sha.short().to_owned());
    let left = repo.git.status()?;
    Ok((commit, left.dirty.len() + left.nested_repos.len()))
}

fn farrier(dir: &Path, args: &[&str]) -> Result<()> {
    let command = runner(&Paths::of_repo(dir)).program("farrier", dir).args(args).arg("--repo").arg(dir);
    run(command, &format!("farrier {}", args.join(" ")), FARRIER_LIMIT).map_err(|error| match error.downcast_ref() {
        Some(process::Error::NotFound { .. }) => anyhow!(
            "packs and scaffolds need `farrier`, which is not on PATH; install it with `pipx install farrier`, \
             then run the same command again"
        ),
        _ => error,
    })
}

fn run(command: Job, shown: &str, limit: Duration) -> Result<()> {
    info!(activity = true, "running `{shown}`");
    let output = command.merged().run(limit)?;
    ensure!(output.success(), "`{shown}` {}:\n{}", output.exit, output.tail(OUTPUT_CHARS));
    Ok(())
}
