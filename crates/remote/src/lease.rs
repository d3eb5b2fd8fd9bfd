//! One worker's lease on a run.
//!
//! Every save is a compare-and-swap on the one before, and a claim is a save. So the moment another worker
//! claims the run, this one's next save fails, and it saves before each turn and each node.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use tracing::{info, warn};
use workhorse_engine::gate::{GateFile, Status};
use workhorse_kit::git::{Contents, Refs, RepoPath, Sha, Swap};
use workhorse_kit::worker;

use crate::note::{Holder, Note, Question};
use crate::run_files::{RunFiles, unpack};
use crate::saved::SavedRun;
use crate::worker_folder::WorkerFolder;
use crate::{Assignment, Job, Machine, SavedStatus, WorkerPipe, unique};

const RETRY: Duration = Duration::from_secs(2);

/// The right to drive a run and save it, until another worker claims it.
pub struct Lease {
    saved: SavedRun,
    folder: WorkerFolder,
    files: RunFiles,
    pipe: WorkerPipe,
    note: Note,
    /// The last save, and its branches.
    last: (Sha, Refs),
    withheld: BTreeSet<RepoPath>,
    /// Whether the assignment before this one was cut off.
    pub(crate) follows_a_crash: bool,
}

pub(crate) enum Claim {
    Leased(Box<Lease>),
    /// There is nothing to drive: the run is done, or an earlier attempt at this assignment got to its end.
    Settled(SavedStatus),
}

/// Why a save was not made. Either way the run is for another assignment to go on with.
#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    /// Somebody else has saved since.
    #[error("another worker has taken the run over")]
    Overtaken,
    /// The remote is down, and no worker waits for it to come back.
    #[error("{0:#}")]
    Unreachable(anyhow::Error),
}

impl Lease {
    /// Takes the run from whoever has it, and makes the worker's folder match it.
    pub(crate) fn claim(machine: &dyn Machine, assignment: &Assignment, pipe: &WorkerPipe) -> Result<Claim> {
        let folder = WorkerFolder::take(assignment)?;
        if folder.checkout().is_none() {
            folder.clear()?;
        }
        let open = || SavedRun::new(machine, folder.repo()?, &assignment.remote, &assignment.run);
        let mut saved = open()?;
        let (claim, note, is_current, follows_a_crash) = loop {
            let (last, mut note) = saved.fetch()?;
            let (holder, was_working) = (note.holder.take(), note.status == SavedStatus::Working);
            let is_repeat =
                holder.as_ref().is_some_and(|holder| holder.assignment == assignment.id) && !was_working;
            if is_repeat || matches!(note.status, SavedStatus::Done { .. }) {
                return Ok(Claim::Settled(note.status));
            }
            ensure!(
                holder.as_ref().is_none_or(|holder| holder.issued <= assignment.issued),
                SaveError::Overtaken
            );

            // If nobody has had the run since this folder did, the folder is as new as the save, or newer.
            let current = folder.checkout().filter(|id| holder.is_some_and(|holder| holder.checkout == *id));
            let (is_current, checkout) = (current.is_some(), current.unwrap_or_else(unique));
            let (worker, id) = (assignment.worker.clone(), assignment.id.clone());
            note.holder = Some(Holder { worker, checkout, assignment: id, issued: assignment.issued });
            note.status = SavedStatus::Working;
            let claim = saved.repo.annotate(&last, &saved.encode(&note)?)?;
            if saved.swap(Some(&last), &claim)? == Swap::Made {
                break (claim, note, is_current, was_working);
            }
        };

        let run_dir = saved.repo.root().join(".agents/runs").join(&assignment.run);
        if !is_current {
            if folder.checkout().is_some() {
                folder.clear()?;
                saved = open()?;
                saved.fetch()?;
            }
            restore(&saved, &claim, &note.job, &run_dir)?;
            folder.set_checkout(note.holder.as_ref().map_or("", |holder| &holder.checkout))?;
        }
        // Anew, since the repository's own settings may name a token.
        let saved = open()?;
        let refs = saved.repo.refs_of(&claim)?;
        Ok(Claim::Leased(Box::new(Self {
            saved,
            folder,
            files: RunFiles::new(run_dir),
            pipe: pipe.clone(),
            note,
            last: (claim, refs),
            withheld: BTreeSet::new(),
            follows_a_crash,
        })))
    }

    /// What was submitted.
    pub fn job(&self) -> &Job {
        &self.note.job
    }

    /// The root of this worker's checkout.
    pub fn repo_dir(&self) -> &Path {
        self.saved.repo.root()
    }

    /// The run directory in it.
    pub fn run_dir(&self) -> &Path {
        &self.files.dir
    }

    /// The variable by which a later assignment finds this one's processes.
    pub fn marker(&self) -> (&'static str, String) {
        self.folder.marker()
    }

    /// Writes each answer into its file, if its question is still open.
    pub(crate) fn deliver(&mut self, answers: &[(String, String)]) -> Result<()> {
        for (question, text) in answers {
            let Some(asked) = self.note.questions.extract_if(.., |asked| asked.id == *question).next() else {
                info!("an answer came for a question that is no longer open, and is ignored");
                continue;
            };
            let mut gate = GateFile::read(&self.repo_dir().join(asked.gate))?;
            if !gate.is_open() {
                gate.set_status(Status::Answered);
                gate.append(text);
                gate.save()?;
            }
            self.save()?;
        }
        Ok(())
    }

    /// Notes what the run is asking: each question, and its file.
    pub fn ask(&mut self, gates: impl IntoIterator<Item = (PathBuf, String)>) {
        let earlier = std::mem::take(&mut self.note.questions);
        for (path, text) in gates {
            let gate = path.strip_prefix(self.repo_dir()).unwrap_or(&path).to_owned();
            if gate.is_relative() && !path.starts_with(self.run_dir()) {
                self.note.gates.insert(gate.clone());
            }
            let same = earlier.iter().find(|asked| asked.gate == gate && asked.text == text);
            self.note.questions.push(Question {
                id: same.map_or_else(unique, |it| it.id.clone()),
                gate,
                text,
            });
        }
    }

    /// Saves the run as it is now.
    pub fn save(&mut self) -> Result<()> {
        let SavedRun { repo, portable, .. } = &self.saved;
        let refs = repo.refs()?;
        ensure!(
            !portable.has_secret(&repo.news(&self.last.1, &refs)?),
            "a new commit in `{}` holds a secret of the worker's, so it is not saved; \
             take the secret out of that commit, then resume",
            repo.root().display()
        );
        let mut even_ignored = self.note.gates.clone();
        even_ignored.extend(worker::carried(self.repo_dir(), self.run_dir())?);
        let work = repo.store_work(&even_ignored, |text| portable.has_secret(text))?;
        for file in work.iter().flat_map(|work| &work.withheld) {
            if self.withheld.insert(file.clone()) {
                warn!("`{file}` holds a secret or is unfit for a commit, so its changes stay on this worker");
            }
        }
        let save = repo.snapshot(&Contents {
            previous: Some(&self.last.0),
            refs: &refs,
            work: work.as_ref(),
            files: &self.files.pack(&self.saved)?,
            note: &self.saved.encode(&self.note)?,
        })?;
        self.send(&save)?;
        self.last = (save, refs);
        Ok(())
    }

    /// Saves the run for the last time, and gives the status that is on record.
    pub(crate) fn release(&mut self, status: SavedStatus) -> Result<SavedStatus> {
        self.note.status = status;
        match self.save() {
            Err(error) if !error.is::<SaveError>() => {
                self.note.status = SavedStatus::Stopped { reason: format!("{error:#}") };
                self.send(&self.saved.repo.annotate(&self.last.0, &self.saved.encode(&self.note)?)?)?;
            }
            saved => saved?,
        }
        Ok(self.note.status.clone())
    }

    /// Removes the checkout of a run that is done.
    pub(crate) fn tidy(&self) {
        if matches!(self.note.status, SavedStatus::Done { .. }) {
            self.folder.clear().unwrap_or_else(|error| warn!("{error:#}"));
        }
    }

    /// Waits out a remote that is down: the save may hold a turn that is paid for.
    fn send(&self, save: &Sha) -> Result<(), SaveError> {
        let mut warned = false;
        loop {
            match self.saved.swap(Some(&self.last.0), save) {
                Ok(Swap::Made) => return Ok(()),
                Ok(Swap::Lost) => return Err(SaveError::Overtaken),
                Err(error) if !self.pipe.is_open() => return Err(SaveError::Unreachable(error)),
                Err(error) if !std::mem::replace(&mut warned, true) => {
                    warn!("{error:#}\nthe run waits here until it can be saved");
                }
                Err(_) => {}
            }
            std::thread::sleep(RETRY);
        }
    }
}

fn restore(saved: &SavedRun, save: &Sha, job: &Job, run_dir: &Path) -> Result<()> {
    if let Some(origin) = &job.origin {
        saved.repo.set_origin(origin)?;
    }
    saved.repo.restore_snapshot(save)?;
    unpack(saved, save, run_dir)
}
