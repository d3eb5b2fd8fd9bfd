//! What a process does about the checkouts that its run works in, and about the process before it.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, ensure};
use tracing::warn;
use workhorse_engine::run::{Options, Phase, Position, Run, Workplace};
use workhorse_kit::authorship::{self, Hold, Needs, Watch};
use workhorse_kit::git;
use workhorse_process::Identity;

use super::worktree::Worktree;
use super::{Args, Target};
use crate::App;

/// In the run directory: the name of a variable that every command of the run's last process has inherited.
const MARKER: &str = "marker";

pub(super) struct Checkouts {
    /// `None` if the run works apart from them.
    hold: Option<Hold>,
    watch: Rc<OnceCell<Watch>>,
    worktree: Option<PathBuf>,
    /// `None` if turns are taken in the checkouts themselves.
    needs: Option<Needs>,
    workplace: Rc<OnceCell<Arc<dyn Workplace>>>,
}

impl Checkouts {
    /// Refuses a checkout in which another run is at work.
    pub(super) fn claim(
        app: &App,
        args: &Args,
        target: &Target,
        worktree: Option<&Worktree>,
    ) -> Result<Self> {
        let at = target.paths();
        let stored = target.resumes.as_ref().map(|run| run.flow.as_str());
        let hold = app.registry.uses_checkout(args.flow.as_deref(), stored).then(|| Hold::take(&at));
        Ok(Self {
            hold: hold.transpose()?,
            watch: Rc::default(),
            worktree: worktree.map(|it| it.path.clone()),
            needs: app.copy.filter(|_| worktree.is_none()),
            workplace: Rc::default(),
        })
    }

    pub(super) fn connect(&self, options: &mut Options) {
        let (watch, worktree) = (self.watch.clone(), self.worktree.clone());
        options.on_activity =
            Box::new(move |activity| with_watch(&watch, worktree.as_deref(), |watch| watch.enter(activity)));
        options.workplace = self.workplace.clone();
    }

    /// For a run that is open, and has not begun to work. A person who takes turns by hand works in the checkout.
    pub(super) fn watch(&self, run: &Run, is_by_hand: bool) -> Result<()> {
        let at = run.paths();
        let marker =
            format!("WORKHORSE_RUN_{}_{}", std::process::id(), jiff::Timestamp::now().as_nanosecond());
        workhorse_runs::private::write(&at.run_dir.join(MARKER), &marker)?;
        workhorse_process::export_marker(&marker, "1");
        if let Err(error) = authorship::shelter(&at.run_dir) {
            warn!("`git clean -fdx` would delete this run's record: {error}");
        }
        if self.hold.is_some() {
            let mut watch = Watch::open(at, run.is_resumed())?;
            let copy = self.needs.map(|needs| watch.copy(at, needs, run.is_resumed())).transpose()?.flatten();
            if let Some(copy) = copy.filter(|_| !is_by_hand) {
                let _ = self.workplace.set(copy.take_up());
            }
            let _ = self.watch.set(watch);
        }
        Ok(())
    }

    /// What changes from here on is the user's. Without this, a resume goes by the times of the files.
    pub(super) fn leave(&self) {
        let snapshot = || with_watch(&self.watch, self.worktree.as_deref(), Watch::leave);
        if let Err(error) = workhorse_process::tidying_up(snapshot) {
            tracing::debug!("no snapshot at the stop: {error:#}");
        }
    }
}

fn with_watch(
    watch: &OnceCell<Watch>,
    worktree: Option<&Path>,
    act: impl Fn(&Watch) -> git::Result<()>,
) -> Result<()> {
    // Git would go on in a repository further up.
    if let Some(path) = worktree {
        ensure!(
            path.join(".git").is_file(),
            "the worktree `{}` is gone, or has lost its `.git`; resume to have it made again from its branch",
            path.display()
        );
    }
    Ok(watch.get().map_or(Ok(()), act)?)
}

/// Ends the commands that are left of a process that died without a word.
pub(super) fn end_leftovers(run_dir: &Path) {
    let has_vanished = Position::read(run_dir).ok().flatten().is_some_and(|run| run.phase == Phase::Vanished);
    let marker = fs_err::read_to_string(run_dir.join(MARKER)).unwrap_or_default();
    if has_vanished && marker.starts_with("WORKHORSE_RUN_") {
        Identity::marked(&marker, "1").end();
    }
}
