//! The agent's copy of the run's checkouts.
//!
//! Turns are taken there, so a file that changes in the user's checkout meanwhile is the user's. The copy gets the
//! checkout's state before each turn, and its changes are merged into the checkout after each launch.

mod contents;
mod exchange;
mod neighbours;
mod tree;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use workhorse_engine::Paths;
use workhorse_engine::agent::Task;
use workhorse_engine::run::{Loan, Workplace};
use workhorse_files::{MIB, json, read_text, remove, replace_unsynced, resolved};

use self::exchange::{Agreed, Exchange};
pub use self::tree::AgentsTree;
use super::versions::Versions;
use super::{STORE, ask_about, listed, locked, watched};
use crate::clean::{CleanCheckout, Commits, replace_path};
use crate::git::{Error, Result};
use crate::undo::Refusals;
use crate::workspace::{NamedRepo, Workspace};

/// Beside the copy, where no command can write.
const NOTES: &str = "agreed.json";

/// This process's.
static IN_USE: Mutex<Vec<Arc<AgentsCopy>>> = Mutex::new(Vec::new());

/// What an agent needs in its copy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// It reads code and writes documents.
    Files,
    /// It runs the code too, so the repository's set-up commands are run there.
    Dependencies,
}

/// It is kept in the user's cache, and stays warm from one run to the next.
pub struct AgentsCopy {
    at: Paths,
    needs: Needs,
    repos: Vec<NamedRepo>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Made by the first turn.
    place: Option<Place>,
    /// How many turns are in it.
    loans: usize,
    /// It may hold work that the user's checkout lacks.
    is_out: bool,
}

struct Place {
    checkout: CleanCheckout,
    /// By repository.
    versions: BTreeMap<String, Versions>,
    notes: Notes,
}

/// On disk only while the copy is as they say, apart from what agents have done since.
#[derive(Default, Serialize, Deserialize)]
struct Notes {
    run_dir: PathBuf,
    /// By repository.
    agreed: BTreeMap<String, Agreed>,
}

struct Lent(Arc<AgentsCopy>);

impl AgentsCopy {
    /// For the checkouts that are being watched. `None` if the run also works in a folder that is not in git.
    pub(super) fn new(at: &Paths, needs: Needs, repos: Vec<NamedRepo>) -> Option<Arc<Self>> {
        let copy = Self { at: at.clone(), needs, repos, state: Mutex::default() };
        let is_whole = crate::runner(at).checkouts().iter().all(|folder| copy.holds(folder));
        is_whole.then(|| Arc::new(copy))
    }

    /// From now on turns are taken here, and QA runs here.
    pub fn take_up(self: Arc<Self>) -> Arc<dyn Workplace> {
        locked(&IN_USE).push(self.clone());
        self
    }

    /// Brings back what the run's last process left in the copy.
    pub(super) fn recover(&self) -> Result<()> {
        let mut state = locked(&self.state);
        let mut place = self.open()?;
        let text = read_text(&place.notes_file(), 1024 * MIB).unwrap_or_default();
        let notes = json::from_str::<Notes>(&text).ok().filter(|notes| notes.run_dir == self.at.run_dir);
        if let Some(notes) = notes.filter(|_| place.checkout.mirrors().all(|(_, it)| !it.is_new)) {
            (place.notes, state.is_out) = (notes, true);
        }
        state.place = Some(place);
        self.take_back(&mut state)
    }

    /// Brings back the work of a turn that has been cut short.
    pub(super) fn close(&self) -> Result<()> {
        self.take_back(&mut locked(&self.state))
    }

    pub(super) fn forget(self: &Arc<Self>) {
        locked(&IN_USE).retain(|copy| !Arc::ptr_eq(copy, self));
    }

    /// Whether a folder is in one of its repositories, and in no other within that.
    pub(crate) fn holds(&self, folder: &Path) -> bool {
        let folder = resolved(folder);
        let root = folder.ancestors().find(|it| it.join(".git").exists());
        self.repos.iter().any(|repo| root == Some(repo.git.root()))
    }

    fn has_commits(&self) -> bool {
        self.repos.iter().all(|repo| matches!(repo.git.head(), Ok(Some(_))))
    }

    fn open(&self) -> Result<Place> {
        let checkout = CleanCheckout::for_agents(&self.at, &self.repos)?;
        let store = self.at.run_dir.join(STORE);
        let versions =
            checkout.mirrors().map(|(name, it)| Ok((name.into(), Versions::new(it.repo(), &store)?)));
        let notes = Notes { run_dir: self.at.run_dir.clone(), ..Notes::default() };
        Ok(Place { versions: versions.collect::<Result<_>>()?, checkout, notes })
    }

    /// Makes the copy hold what the user's checkouts do.
    fn refresh<'a>(&self, state: &'a mut State) -> Result<&'a Place> {
        if state.loans == 0 && state.place.as_ref().is_some_and(|place| !place.is_whole()) {
            (state.place, state.is_out) = (None, false);
        }
        self.take_back(state)?;
        let place = match state.place.take() {
            Some(place) => place,
            None => self.open()?,
        };
        let (place, mut contents) = (state.place.insert(place), BTreeMap::new());
        if place.notes.agreed.is_empty() {
            let copy = place.checkout.place(&resolved(&self.at.repo_dir));
            tracing::info!("agents work in a copy of your checkout: {}", copy.display());
        }
        place.each(&self.repos, |name, exchange| {
            contents.insert(name.to_owned(), exchange.users_contents()?);
            Ok(())
        })?;

        remove(&place.notes_file())?;
        let head_of = |name: &str| place.notes.agreed.get(name).and_then(|it| it.copy.head.as_ref());
        if state.loans == 0 && contents.iter().any(|(name, now)| now.snapshot.head.as_ref() != head_of(name))
        {
            let heads =
                contents.iter().filter_map(|(name, now)| Some((name.clone(), now.snapshot.head.clone()?)));
            place.notes.agreed.values_mut().for_each(|agreed| agreed.copy.head = None);
            self.set_up(&place.checkout, &heads.collect())?;
            place.each(&self.repos, |name, exchange| exchange.start_from(&contents[name].snapshot))?;
        }
        place.each(&self.repos, |name, exchange| {
            contents.remove(name).map_or(Ok(()), |now| exchange.lend(now))
        })?;
        place.save()?;
        if let Some((theirs, ours)) = place.checkout.places().last() {
            neighbours::link(theirs, ours);
        }
        Ok(place)
    }

    fn set_up(&self, checkout: &CleanCheckout, commits: &Commits) -> Result<()> {
        // A workflow that needs a workspace reports one that cannot be read.
        let Some(workspace) = Workspace::of(&self.at).ok().filter(|_| self.needs == Needs::Dependencies)
        else {
            return checkout.show(commits);
        };
        for member in workspace.members() {
            if let Some(failure) = checkout.install(commits, member, &member.project().services(), false)? {
                tracing::debug!("the agent's copy has your own dependencies, since {failure}");
            }
        }
        Ok(())
    }

    fn take_back(&self, state: &mut State) -> Result<()> {
        let Some(place) = state.place.as_mut().filter(|_| state.is_out) else { return Ok(()) };
        if !place.is_whole() {
            (state.place, state.is_out) = (None, false);
            let gone =
                "the agent's copy of the checkout was deleted during the turn, with the turn's work; resume";
            return Err(Error::UsersWork(gone.into()));
        }
        let (places, mut conflicts) = (place.checkout.places(), Vec::new());
        let reword = |text: &str| in_users_terms(&places, text);
        let mut refusals = Refusals::read(&self.at).map_err(std::io::Error::other)?;
        let mut refuses = |file: &Path, changed: Option<&Path>, is_ignored| {
            let refuses = refusals.as_mut().map(|it| it.refuses(&self.at, file, changed, is_ignored));
            Ok(refuses.transpose().map_err(std::io::Error::other)?.unwrap_or_default())
        };
        place.each(&self.repos, |_, exchange| {
            conflicts.push((exchange.users.versions.git.clone(), exchange.take_back(&reword, &mut refuses)?));
            Ok(())
        })?;
        place.save()?;
        places.last().map_or(Ok(()), |(theirs, ours)| neighbours::take_back(theirs, ours))?;
        state.is_out = state.loans > 1;
        match conflicts.iter().find(|(_, paths)| !paths.is_empty()) {
            Some((repo, paths)) => {
                tracing::warn!(
                    "you and the agent changed the same lines; there are conflict markers in {}",
                    listed(paths)
                );
                Err(ask_about(repo, paths)?)
            }
            None => Ok(()),
        }
    }
}

impl Place {
    fn each(
        &mut self,
        repos: &[NamedRepo],
        mut act: impl FnMut(&str, &mut Exchange) -> Result<()>,
    ) -> Result<()> {
        for (name, mirror) in self.checkout.mirrors() {
            let users = repos.iter().find(|repo| repo.name == name).and_then(|repo| watched(repo.git.root()));
            if let (Some(users), Some(versions)) = (users, self.versions.get_mut(name)) {
                let agreed = self.notes.agreed.entry(name.into()).or_default();
                act(name, &mut Exchange { users: &mut locked(&users), mirror, versions, agreed })?;
            }
        }
        Ok(())
    }

    fn is_whole(&self) -> bool {
        self.checkout.mirrors().all(|(_, mirror)| mirror.is_whole())
    }

    fn notes_file(&self) -> PathBuf {
        self.checkout.results_dir().join(NOTES)
    }

    fn save(&self) -> Result<()> {
        Ok(replace_unsynced(
            &self.notes_file(),
            serde_json::to_vec(&self.notes).map_err(std::io::Error::from)?,
        )?)
    }
}

impl Workplace for AgentsCopy {
    fn fits(&self, task: &Task) -> bool {
        self.holds(&task.dir) && self.has_commits()
    }

    fn lend(self: Arc<Self>, task: &mut Task) -> workhorse_engine::Result<Box<dyn Loan>> {
        let mut state = locked(&self.state);
        let checkout = &self.refresh(&mut state)?.checkout;
        let run_dir = resolved(&self.at.run_dir);
        let runs = run_dir.parent().filter(|runs| runs.ends_with(".agents/runs")).unwrap_or(&run_dir);
        let place =
            |path: &Path| if self.holds(path) { checkout.place(&resolved(path)) } else { path.to_owned() };
        let brief = replace_path(&task.brief, &self.at.repo_dir, &resolved(&self.at.repo_dir));
        let git_dirs = self.repos.iter().map(|repo| repo.git.root().join(".git"));
        task.brief = git_dirs.chain([runs.to_owned()]).fold(checkout.in_own_terms(&brief), |brief, stays| {
            replace_path(&brief, &checkout.place(&stays), &stays)
        });
        (task.repo_dir, task.dir) = (place(&task.repo_dir), place(&task.dir));
        fs_err::create_dir_all(&task.dir)?;

        let others = crate::runner(&self.at).checkouts().iter().map(|dir| place(dir)).collect::<Vec<_>>();
        task.extra_dirs = task.extra_dirs.iter().map(|dir| place(dir)).collect();
        for dir in others.into_iter().filter(|dir| !dir.starts_with(&task.repo_dir)) {
            if dir != task.dir && !task.extra_dirs.contains(&dir) {
                task.extra_dirs.push(dir);
            }
        }
        (state.loans, state.is_out) = (state.loans + 1, true);
        drop(state);
        Ok(Box::new(Lent(self)))
    }
}

impl Loan for Lent {
    fn begin(&self) {
        locked(&self.0.state).is_out = true;
    }

    fn take_back(&self) -> workhorse_engine::Result<()> {
        Ok(self.0.close()?)
    }

    fn in_users_terms(&self, text: &str) -> String {
        let places = locked(&self.0.state).place.as_ref().map(|place| place.checkout.places());
        in_users_terms(&places.unwrap_or_default(), text)
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        locked(&self.0.state).loans -= 1;
    }
}

/// The one in which this flow's turns are taken, if any.
pub(crate) fn copy_for(at: &Paths) -> Option<Arc<AgentsCopy>> {
    locked(&IN_USE).iter().find(|copy| copy.at.repo_dir == at.repo_dir && copy.has_commits()).cloned()
}

fn in_users_terms(places: &[(PathBuf, PathBuf)], text: &str) -> String {
    places.iter().fold(text.to_owned(), |text, (theirs, ours)| replace_path(&text, ours, theirs))
}
