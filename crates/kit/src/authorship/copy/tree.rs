//! Running the product where the agent has built it.

use std::path::{Path, PathBuf};

use workhorse_engine::Paths;
use workhorse_files::resolved;
use workhorse_process::Runner;

use super::copy_for;
use crate::authorship::locked;
use crate::clean::place_among;
use crate::git::Result;
use crate::workspace::Workspace;

/// Where the agent works: in its copy of the run's checkouts, or else in those themselves.
pub struct AgentsTree {
    /// Each repository's root, and where that is here. Inner ones first.
    places: Vec<(PathBuf, PathBuf)>,
    runner: Runner,
}

impl AgentsTree {
    /// As it stands.
    pub fn of(at: &Paths) -> Self {
        let copy = copy_for(at);
        let places = copy.and_then(|copy| Some(locked(&copy.state).place.as_ref()?.checkout.places()));
        let mut tree = Self { places: places.unwrap_or_default(), runner: crate::runner(at) };
        if tree.is_copy() {
            let checkouts: Vec<_> = tree.runner.checkouts().iter().map(|dir| tree.place(dir)).collect();
            let runner = tree.runner.clone().with_checkouts(checkouts);
            tree.runner = runner.env(Paths::REPO_VARIABLE, tree.place(&at.repo_dir));
        }
        tree
    }

    /// With what the run's checkouts hold now.
    pub fn refreshed(at: &Paths) -> Result<Self> {
        if let Some(copy) = copy_for(at) {
            copy.refresh(&mut locked(&copy.state))?;
        }
        Ok(Self::of(at))
    }

    /// Whether it is apart from the run's checkouts.
    pub fn is_copy(&self) -> bool {
        !self.places.is_empty()
    }

    /// Where a path of the run's checkouts is here.
    pub fn place(&self, path: &Path) -> PathBuf {
        place_among(&self.places, &resolved(path)).unwrap_or_else(|| path.to_owned())
    }

    /// Starts commands here, so that they find this tree's code ahead of any installed copy.
    pub fn runner(&self, workspace: &Workspace) -> Runner {
        crate::clean::own_code_first(self.runner.clone(), workspace, &|path| self.place(path))
    }
}
