//! Finding run directories.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use workhorse_engine::run::{Phase, Position};

use crate::paths::{absolute, shown};

/// Marks the folder in which a submitted run is followed, and says where the run is.
pub const SUBMISSION: &str = "submitted.json";

/// The id of every dry run. Its results are stand-ins, so it is never resumed.
pub const DRY_RUN: &str = "dry-run";

/// One workflow's runs in a runs folder.
pub struct Runs {
    workflow: &'static str,
    folder: PathBuf,
    launch_dir: PathBuf,
}

impl Runs {
    /// The operator's paths are read, and ours shown, from `launch_dir`.
    pub fn new(workflow: &'static str, folder: PathBuf, launch_dir: &Path) -> Self {
        Self { workflow, folder, launch_dir: launch_dir.to_owned() }
    }

    /// Where the runs are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The directory of each run in the folder, by name.
    pub fn of_every_workflow(&self) -> Result<Vec<PathBuf>> {
        let entries = match fs_err::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut dirs: Vec<_> =
            entries.flatten().map(|entry| entry.path()).filter(|dir| is_run(dir)).collect();
        dirs.sort();
        Ok(dirs)
    }

    /// Where the run with this id is, or would be.
    pub fn dir(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{}-{id}", self.workflow))
    }

    /// The run that `name` is the path, folder name or id of.
    pub fn find(&self, name: &Path) -> Result<PathBuf> {
        let places =
            [absolute(name, &self.launch_dir), self.folder.join(name), self.dir(&name.to_string_lossy())];
        places.into_iter().find(|dir| is_run(dir)).with_context(|| {
            let folder = shown(&self.folder, &self.launch_dir);
            format!(
                "there is no run `{}` in `{folder}`; give a name that `status` lists, or a directory",
                name.display()
            )
        })
    }

    /// The unfinished run that moved last.
    pub fn latest_unfinished(&self) -> Result<PathBuf> {
        self.latest(is_unfinished).with_context(|| self.none("unfinished run"))
    }

    /// The run that an operator means by this name, or by none.
    pub fn meant(&self, name: Option<&Path>) -> Result<PathBuf> {
        name.map_or_else(|| self.likeliest(), |name| self.find(name))
    }

    /// A live run, else an unfinished one, else the last submitted, else any.
    fn likeliest(&self) -> Result<PathBuf> {
        let live = self.latest(|phase| *phase == Phase::Live);
        live.or_else(|| self.latest(is_unfinished))
            .or_else(|| self.last_submitted())
            .or_else(|| self.latest(|_| true))
            .with_context(|| self.none("run"))
    }

    fn last_submitted(&self) -> Option<PathBuf> {
        let ours = self.dir("").to_string_lossy().into_owned();
        let submitted = |dir: PathBuf| Some((dir.join(SUBMISSION).metadata().ok()?.modified().ok()?, dir));
        let dirs =
            self.of_every_workflow().ok()?.into_iter().filter(|dir| dir.to_string_lossy().starts_with(&ours));
        dirs.filter_map(submitted).max().map(|(_, dir)| dir)
    }

    fn none(&self, what: &str) -> String {
        let folder = shown(&self.folder, &self.launch_dir);
        format!("`{folder}` holds no {what} of {}; if it is elsewhere, give --runs-dir", self.workflow)
    }

    /// Of the runs in a wanted phase, the one that moved last.
    fn latest(&self, wanted: impl Fn(&Phase) -> bool) -> Option<PathBuf> {
        let moved =
            |dir: &PathBuf| dir.join("checkpoint.json").metadata().and_then(|file| file.modified()).ok();
        let mut dirs = self.of_every_workflow().ok()?;
        dirs.retain(|dir| !is_submitted(dir));
        dirs.sort_by_cached_key(moved);
        dirs.into_iter().rfind(|dir| {
            let run = Position::read(dir).ok().flatten();
            run.is_some_and(|run| {
                run.workflow == self.workflow && run.run_id != DRY_RUN && wanted(&run.phase)
            })
        })
    }
}

fn is_run(dir: &Path) -> bool {
    dir.join("journal").is_dir() || dir.join("checkpoint.json").is_file() || is_submitted(dir)
}

/// Whether the directory only follows a run that workers drive.
pub fn is_submitted(dir: &Path) -> bool {
    dir.join(SUBMISSION).is_file()
}

/// Whether the same command would go on with a run in this phase.
pub fn is_unfinished(phase: &Phase) -> bool {
    !matches!(phase, Phase::Done | Phase::Failed(_))
}
