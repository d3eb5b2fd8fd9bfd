//! The removal of one run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use workhorse_engine::run::Position;
use workhorse_runs::{paths, words};

use crate::checkout::Checkout;

/// All that goes with one run. Working it out changes nothing.
pub struct Removal {
    dir: PathBuf,
    checkouts: Vec<Checkout>,
}

impl Removal {
    /// That of the run in `dir`.
    pub fn of(dir: &Path) -> Result<Self> {
        // Any folder may have a `journal` or a `checkpoint.json`. Only a journal that reads makes it ours.
        let unknown = || format!("`{}` cannot be read as a run; remove it by hand", dir.display());
        let run = Position::read(dir).with_context(unknown)?.with_context(unknown)?;
        Ok(Self { checkouts: Checkout::all_of(dir, &run.repo_dir)?, dir: dir.to_owned() })
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.dir
    }

    /// Why it would lose work, if it would.
    pub(crate) fn objection(&self) -> Option<String> {
        self.checkouts.iter().find_map(Checkout::objection)
    }

    /// The run's name, with each worktree that goes with it.
    pub fn describe(&self, launch_dir: &Path) -> String {
        let trees = self.checkouts.iter().filter(|tree| tree.is_present);
        let trees = trees.map(|tree| Some(format!("its worktree {}", paths::shown(&tree.path, launch_dir))));
        words::joined([Some(paths::shown(&self.dir, launch_dir))].into_iter().chain(trees), ", and ")
    }

    /// Removes it all, unless the run is live. Without `force` it is also refused if work would be lost.
    pub fn apply(&self, force: bool) -> Result<()> {
        let _held = Position::hold(&self.dir)?;
        if let Some(why) = self.objection().filter(|_| !force) {
            bail!("{why}\nhint: commit it on a branch, or throw it away with `control discard --force`");
        }
        self.checkouts.iter().try_for_each(|tree| tree.remove(force))?;
        // The journal goes last, so that a removal which was cut short can be given again.
        for entry in fs_err::read_dir(&self.dir)? {
            let path = entry?.path();
            if !["journal", "lock", ".gitignore"].iter().any(|last| path.ends_with(last)) {
                workhorse_files::remove(&path)?;
            }
        }
        Ok(fs_err::remove_dir_all(&self.dir)?)
    }
}
