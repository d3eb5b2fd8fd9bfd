//! Who changed what in the checkouts that a run shares with its user.
//!
//! The host tells a [`Watch`] each time that the run goes from one [`Activity`] to another, and it takes a snapshot.
//! What changed while the run waited, or while an agent worked in [its copy](AgentsCopy), is the user's. What a turn wiped of that is put back. Baselines and commits ask
//! here by checkout, so no flow has a part in it; in a checkout that is not watched, they go by the baseline alone.

mod checkout;
mod checks;
mod copy;
mod hold;
mod put_back;
mod record;
mod versions;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

use workhorse_engine::Paths;
use workhorse_engine::run::Activity;

use self::checkout::Checkout;
pub use self::checks::Elsewhere;
pub(crate) use self::copy::copy_for;
pub use self::copy::{AgentsCopy, AgentsTree, Needs};
pub use self::hold::Hold;
use self::record::Record;
use self::versions::{Snapshot, Versions};
use crate::git::{self, Blobs, Dirty, Error, Repo, RepoPath, Result, Sha, Text};
use crate::workspace::{NamedRepo, Workspace};

/// In the run's directory: the copies and the records.
const STORE: &str = "snapshots";
const RESCUED: &str = "your-files";
/// In the store. Its time tells when a killed process was last alive.
const PULSE: &str = "pulse";
const BEAT: Duration = Duration::from_millis(250);

type Shared = Arc<Mutex<Checkout>>;

/// By their top folders.
static WATCHED: Mutex<BTreeMap<PathBuf, Shared>> = Mutex::new(BTreeMap::new());

/// Watches a run's checkouts until it is dropped.
pub struct Watch {
    repos: Vec<NamedRepo>,
    copy: Option<Arc<AgentsCopy>>,
    /// The pulse stops when its sender goes.
    pulse: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

/// Whose a file's changes are.
pub(crate) enum Share {
    Run,
    User,
    /// This is the file with the run's alone.
    Both(Text),
    /// They cannot be told apart.
    Tangled,
    /// Nor can they here, but the file is part of the plan that the user gave the run to work on.
    Plan,
}

/// Keeps `git clean -fdx` from a run's directory.
pub fn shelter(run_dir: &Path) -> Result<()> {
    Blobs::open(&run_dir.join(STORE))?;
    git::shelter(run_dir, STORE)
}

/// Whether a folder's `.git` is only that of [`shelter`].
pub fn is_shelter(dir: &Path) -> bool {
    fs_err::read_to_string(dir.join(".git"))
        .is_ok_and(|link| link.trim_end().strip_prefix("gitdir: ") == Some(STORE))
}

impl Watch {
    /// Takes up the run's record, or begins one. The run is then [waiting](Activity::Waiting).
    pub fn open(at: &Paths, is_resumed: bool) -> Result<Self> {
        let (store, mut watch) =
            (at.run_dir.join(STORE), Self { repos: Vec::new(), copy: None, pulse: None });
        let last_beat = store.join(PULSE).metadata().and_then(|pulse| pulse.modified());
        let death = last_beat.unwrap_or_else(|_| SystemTime::now()) + 3 * BEAT;
        for NamedRepo { name, git } in repos(at) {
            let folder = store.join("records").join(hex::encode(&name));
            let mut versions = Versions::new(git.clone(), &store)?;
            let record = match Record::read(&folder)? {
                Some(record) => record,
                // An older build began the run, and its baselines know what was there then.
                None if is_resumed => Record::new(versions.snapshot()?),
                None => Record::new(Snapshot {
                    head: git.head()?,
                    branch: git.current_branch()?,
                    files: [].into(),
                }),
            };
            let (rescued, plan) = (at.run_dir.join(RESCUED), git.those_inside(plan(at)));
            let specs = git.those_inside(crate::book::paths::of(at).map(|book| book.specs_root().to_owned()));
            let mut checkout = Checkout { versions, record, folder, rescued, plan, specs, fresh: None };
            checkout.recover(death)?;
            checkout.save()?;
            locked(&WATCHED).insert(git.root().to_owned(), Arc::new(Mutex::new(checkout)));
            watch.repos.push(NamedRepo { name, git });
        }
        if !watch.repos.is_empty() {
            let (pulse, (stop, stopped)) = (std::fs::File::create(store.join(PULSE))?, mpsc::channel());
            let beat = move || {
                while stopped.recv_timeout(BEAT) == Err(RecvTimeoutError::Timeout) {
                    let _ = pulse.set_modified(SystemTime::now());
                }
            };
            watch.pulse = Some((stop, std::thread::Builder::new().spawn(beat)?));
        }
        Ok(watch)
    }

    /// Settles whose the changes since the last call are, unless the activity is the same.
    pub fn enter(&self, activity: Activity) -> Result<()> {
        let mut checkouts = self.repos.iter().filter_map(|repo| watched(repo.git.root()));
        checkouts.try_for_each(|checkout| locked(&checkout).enter(activity))
    }

    /// Gives the copy in which turns can be taken, unless the run also works in a folder that is not in git. What a
    /// resumed run left there is brought back.
    pub fn copy(&mut self, at: &Paths, needs: Needs, is_resumed: bool) -> Result<Option<Arc<AgentsCopy>>> {
        self.copy = AgentsCopy::new(at, needs, self.repos.clone());
        self.copy.iter().filter(|_| is_resumed).try_for_each(|copy| copy.recover())?;
        Ok(self.copy.clone())
    }

    /// Brings back the work of a turn that has been cut short. What changes from here on is the user's.
    pub fn leave(&self) -> Result<()> {
        let closed = self.copy.iter().try_for_each(|copy| copy.close());
        self.enter(Activity::Waiting).and(closed)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.copy.iter().for_each(AgentsCopy::forget);
        locked(&WATCHED).retain(|root, _| self.repos.iter().all(|repo| repo.git.root() != root));
        if let Some((stop, pulse)) = self.pulse.take() {
            drop(stop);
            let _ = pulse.join();
        }
    }
}

pub(crate) fn share(repo: &Repo, path: &RepoPath) -> Result<Share> {
    watched(repo.root()).map_or(Ok(Share::Run), |checkout| locked(&checkout).share(path))
}

/// `files` with the user's lines taken out, and without those where that cannot be done.
pub(crate) fn runs_part(repo: &Repo, files: Vec<Dirty>) -> Result<Vec<Dirty>> {
    let paths = files.iter().map(|file| &file.path);
    watched(repo.root()).map_or(Ok(()), |checkout| locked(&checkout).note_saves(paths))?;
    let mut ours = Vec::new();
    for file in files {
        match share(repo, &file.path)? {
            Share::Run | Share::Plan => ours.push(file),
            Share::Both(text) => ours.push(Dirty { part: Some(text), ..file }),
            Share::User | Share::Tangled => {}
        }
    }
    Ok(ours)
}

/// A file as `commit` has it, with the user's uncommitted lines; `None` if they have none there.
pub(crate) fn users_version(repo: &Repo, commit: Option<&Sha>, path: &RepoPath) -> Result<Option<Vec<u8>>> {
    let Some(checkout) = watched(repo.root()) else { return Ok(None) };
    let Checkout { versions, record, .. } = &*locked(&checkout);
    let Some(edit) = record.edits.get(path).filter(|edit| !edit.is_tangled) else { return Ok(None) };
    let committed = &versions.committed(commit, &[path.clone()].into())?[path];
    let theirs = versions.merge(path, [&edit.without, &edit.with, committed])?;
    Ok(theirs.and_then(|theirs| versions.text(path, &theirs)).map(|text| text.bytes))
}

/// Whether `commit` holds the user's uncommitted lines of a file.
pub(crate) fn has_users_lines(repo: &Repo, commit: &Sha, path: &RepoPath) -> Result<bool> {
    let Some(checkout) = watched(repo.root()) else { return Ok(false) };
    let checkout = locked(&checkout);
    let Some(edit) = checkout.record.edits.get(path) else { return Ok(false) };
    let committed = &checkout.versions.committed(Some(commit), &[path.clone()].into())?[path];
    Ok(match checkout.runs_version(path, committed)? {
        Some(ours) => !ours.is(committed),
        None => !committed.is(&edit.without) && !path.is_within(&checkout.plan),
    })
}

/// The stop at files in which the user's lines and the run's cannot be told apart. To stage one is the answer, so
/// any that an agent has staged whole is unstaged.
pub(crate) fn ask_about(repo: &Repo, tangled: &[RepoPath]) -> Result<Error> {
    let unstaged = repo.unstaged(tangled)?;
    let staged: Vec<_> = tangled.iter().filter(|path| !unstaged.contains(path)).cloned().collect();
    repo.head()?.map_or(Ok(()), |head| repo.stage_from(&head, &staged))?;
    if let Some(checkout) = watched(repo.root()) {
        let mut checkout = locked(&checkout);
        for (path, edit) in &mut checkout.record.edits {
            edit.is_asked |= tangled.contains(path);
        }
        checkout.save()?;
    }
    Ok(Error::UsersWork(format!(
        "your uncommitted lines and the run's cannot be told apart in {} of `{}`; leave there only what may be \
         committed, stage that with `git add`, then resume. Lines of your own that touch the run's can go back in once it has committed",
        listed(tangled),
        repo.root().display()
    )))
}

/// Each time so far that the user has moved the branch: from where, and to where.
pub(crate) fn moves(repo: &Repo) -> Vec<(Sha, Sha)> {
    watched(repo.root()).map(|checkout| locked(&checkout).record.moves.clone()).unwrap_or_default()
}

fn watched(root: &Path) -> Option<Shared> {
    locked(&WATCHED).get(root).cloned()
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A workflow that needs a workspace reports one that cannot be read.
fn repos(at: &Paths) -> Vec<NamedRepo> {
    let repos = Workspace::of(at).and_then(|workspace| workspace.repos());
    repos.unwrap_or_else(|_| NamedRepo::open(&at.repo_dir).into_iter().collect())
}

fn plan(at: &Paths) -> Vec<PathBuf> {
    let Ok(book) = crate::book::paths::of(at) else { return Vec::new() };
    vec![book.epics_root().into(), book.specs_root().into(), book.backlog().into(), book.id_registry()]
}

/// The first few paths, for a message.
pub(crate) fn listed<'a>(paths: impl IntoIterator<Item = &'a RepoPath>) -> String {
    workhorse_files::phrase::some_listed(paths, 10)
}
