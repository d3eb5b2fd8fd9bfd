//! A command that may run for hours. It keeps its own time limit and outlives a stop of the run, so that a resume
//! only has to wait for it.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use workhorse_engine::prelude::*;
use workhorse_files::{MIB, read_text_if_present, remove, replace};
use workhorse_process::{Identity, Runner, is_stopping};

use crate::program::digest;

const MARKER: &str = "WORKHORSE_EXPERIMENT";
const LATE: &str = "late";
const TAIL: u16 = 2000;
/// It leads a process group of its own, which is all that `kill 0` reaches.
const KEEPER: &str = r#"out=$3
end() { echo "$1" > "$out/ending" && mv "$out/ending" "$out/ended"; kill -KILL 0; }
(sleep "$2"; end late) &
sh -c "$1"
end $?"#;

pub(super) struct Experiment {
    id: String,
    /// Written as it starts.
    note: PathBuf,
    log: PathBuf,
    output: PathBuf,
    limit: Duration,
    /// Outside a run there is no resume to wait for it.
    outlives_a_stop: bool,
}

pub(super) enum Ended {
    Well,
    /// How, as the rest of a sentence.
    Badly(String),
}

impl Experiment {
    /// `what` tells it from any other of this run. `output` is a folder of its own that it may write.
    pub(super) fn new(run_dir: &Path, what: &str, output: &Path, limit: Duration) -> Self {
        let (id, outlives_a_stop) = (digest(format!("{}{what}", run_dir.display())), run_dir.is_absolute());
        let folder = if outlives_a_stop { run_dir.join("experiments") } else { output.into() };
        let [note, log] = ["started", "log"].map(|kind| folder.join(format!("{id}.{kind}")));
        Self { id, note, log, output: output.into(), limit, outlives_a_stop }
    }

    /// Whether an earlier process started it, and it is running or has ended by itself.
    pub(super) fn is_under_way(&self) -> Result<bool> {
        let was_started = self.outlives_a_stop && self.note.exists();
        let is_ours = read_text_if_present(&self.output.join("id"), MIB)?.as_ref() == Some(&self.id);
        Ok(was_started && is_ours && (self.tree().is_running() || self.output.join("ended").exists()))
    }

    pub(super) fn abandon(&self) {
        if self.note.exists() {
            self.tree().end();
        }
    }

    pub(super) fn start(&self, runner: &Runner, command: &str, dir: &Path) -> Result<()> {
        remove(&self.output)?;
        remove(&self.log)?;
        workhorse_files::replace_unsynced(&self.output.join("id"), &self.id)?;
        replace(&self.note, command)?;
        let job =
            runner.shell(KEEPER, dir).args([command, &self.limit.as_secs().to_string()]).arg(&self.output);
        let job = job.marker(MARKER, &self.id);
        let child = if self.outlives_a_stop { job.despite_stop() } else { job }.background(&self.log)?;
        let ended = self.watch(|| Ok(child.exit()?.is_none()));
        if ended.is_err() && is_stopping() && self.outlives_a_stop {
            warn!(
                "the experiment goes on, and a resume collects it; to end it, run `kill -- -{}`",
                child.pid()
            );
            std::mem::forget(child);
        }
        ended
    }

    /// How it ended, how many seconds it took, and the last of its output.
    pub(super) fn wait(&self) -> Result<(Ended, f64, String)> {
        if !self.output.join("ended").exists() {
            info!(
                "waiting for the experiment that is still running; its output is in `{}`",
                self.log.display()
            );
            self.watch(|| Ok(self.tree().is_running()))?;
            self.tree().end();
        }
        let file = self.output.join("ended");
        let finished = file.metadata().and_then(|it| it.modified()).unwrap_or_else(|_| SystemTime::now());
        let taken = finished.duration_since(self.began()?).unwrap_or_default();
        let ended = match read_text_if_present(&file, MIB)?.as_deref().map(str::trim) {
            code if code == Some(LATE) || taken > self.limit => {
                Ended::Badly(format!("ran past its limit of {} minute(s)", self.limit.as_secs() / 60))
            }
            Some("0") => Ended::Well,
            Some(code) => Ended::Badly(format!("exited with {code}")),
            None => Ended::Badly("was killed".into()),
        };
        Ok((ended, (taken.as_secs_f64() * 1e3).round() / 1e3, self.tail()?))
    }

    pub(super) fn forget(&self) -> Result<()> {
        Ok(remove(&self.output)?)
    }

    fn watch(&self, is_running: impl Fn() -> Result<bool>) -> Result<()> {
        let (began, mut pause) = (self.began()?, Duration::from_millis(2));
        let is_late = || began.elapsed().is_ok_and(|taken| taken > self.limit);
        while !self.output.join("ended").exists() && !is_late() && is_running()? && !is_stopping() {
            std::thread::sleep(pause);
            pause = (pause * 5 / 4).min(Duration::from_millis(200));
        }
        ensure!(!is_stopping(), "the run is stopping");
        Ok(())
    }

    fn began(&self) -> Result<SystemTime> {
        Ok(fs_err::metadata(&self.note)?.modified()?)
    }

    fn tail(&self) -> Result<String> {
        let (mut log, mut bytes) = (fs_err::File::open(&self.log)?, Vec::new());
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(TAIL.into())))?;
        log.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn tree(&self) -> Identity {
        Identity::marked(MARKER, &self.id)
    }
}
