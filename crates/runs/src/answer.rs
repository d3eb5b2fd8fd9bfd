//! Answering a run's question, whether the run is live or not.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use workhorse_engine::gate::{GateFile, Status};
use workhorse_engine::run::{Phase, Position};

/// A question that is still open.
pub struct OpenGate<'a> {
    run: &'a Position,
    path: &'a Path,
}

impl<'a> OpenGate<'a> {
    /// The one in this file, or else the only one.
    pub fn of(run: &'a Position, file: Option<&Path>) -> Result<Self> {
        let gates = if run.phase == Phase::Done { &[] } else { &run.waiting_on[..] };
        let open: Vec<_> = gates.iter().filter(|gate| !is_answered(gate)).collect();
        let listed =
            || open.iter().map(|gate| format!("`{}`", gate.display())).collect::<Vec<_>>().join(", ");
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let named = file.map(|file| real(&run.repo_dir.join(file)));
        let path = match (named, &open[..]) {
            (Some(named), _) if gates.iter().any(|gate| real(gate) == named && is_answered(gate)) => {
                bail!("`{}` is answered already", named.display())
            }
            (_, []) => {
                bail!("the run is not waiting for an answer; to tell it something, use `control tell`")
            }
            (None, [only]) => only,
            (None, _) => bail!("the run has questions in {}; choose one with --gate", listed()),
            (Some(named), _) => open
                .iter()
                .find(|gate| real(gate) == named)
                .with_context(|| format!("the run waits at {}, not at `{}`", listed(), named.display()))?,
        };
        Ok(Self { run, path })
    }

    /// Writes the answer, unless the run could not use it. Gives the file.
    pub fn answer(self, text: &str) -> Result<PathBuf> {
        if let Some(fault) = self.run.fault_in_answer(self.path, text) {
            bail!("{fault} The question is still open; `control questions` shows it.");
        }
        let mut gate = GateFile::read(self.path)?;
        ensure!(!gate.is_open(), "`{}` is answered already", self.path.display());
        gate.set_status(Status::Answered);
        gate.append(text);
        gate.save()?;
        Ok(self.path.to_owned())
    }
}

fn is_answered(gate: &Path) -> bool {
    GateFile::read(gate).is_ok_and(|gate| gate.is_open())
}
