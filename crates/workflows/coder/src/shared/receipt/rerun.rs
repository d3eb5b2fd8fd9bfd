//! Running a story's QA plan again, with no agent. The evidence goes to a temporary folder.

use std::fmt;
use std::path::PathBuf;

use tempfile::TempDir;
use workhorse_engine::prelude::*;
use workhorse_kit::qa::receipt::{FILE, Receipt};
use workhorse_kit::qa::{SpecDir, Verdict, evidence, qa_context};

use super::{mismatches, promised};
use crate::shared::stack::{Afterwards, Ground, run_qa_plan};
use crate::shared::story::Story;
use crate::shared::text::bullets;

/// Why a plan that is run again does not pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(crate) enum Rerun {
    /// An assertion that held no longer does.
    Regressed { why: String },
    /// The plan could not be run, or is not the one that passed.
    Unverified { why: String },
}

impl Rerun {
    pub(crate) fn unverified(why: impl Into<String>) -> Self {
        Self::Unverified { why: why.into() }
    }
}

impl fmt::Display for Rerun {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Regressed { why } => write!(f, "The QA plan no longer passes:\n\n{why}"),
            Self::Unverified { why } => write!(f, "The QA plan cannot be run as it passed:\n\n{why}"),
        }
    }
}

/// The temporary folder of one run's evidence.
pub(crate) struct EvidenceDir(TempDir);

impl EvidenceDir {
    pub(crate) fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("workhorse-qa-").tempdir();
        folder.map(Self).context("cannot make a temporary folder for the evidence")
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.0.path().to_owned()
    }

    /// Copies the plan in `home` here, where it can run. A passed story need not have kept its QA context.
    pub(crate) fn take_plan(&self, at: &Paths, story: &Story, home: &SpecDir) -> Result<SpecDir> {
        let copy = home.copy_to(&self.path())?;
        qa_context::stand_in(&copy, promised(at, story)?)?;
        Ok(copy)
    }

    /// Leaves it for a person to look at, if anything ran.
    pub(crate) fn keep(self) -> Option<PathBuf> {
        self.0.path().read_dir().ok()?.next().map(|_| self.0.keep())
    }
}

/// Holds the story to the receipt in `home`. A pass gives that receipt, with this run's assertions.
pub(crate) fn check(
    ground: &Ground,
    story: &Story,
    home: &SpecDir,
    temp_dir: &EvidenceDir,
) -> Result<Result<Receipt, Rerun>> {
    let receipt = match Receipt::read(home) {
        Ok(Some(receipt)) => receipt,
        Ok(None) => return Ok(Err(Rerun::unverified(bullets([format!("the story has no `{FILE}`")])))),
        Err(unreadable) => return Ok(Err(Rerun::unverified(bullets([unreadable])))),
    };
    let changed = mismatches(ground.at, story, home, &receipt)?;
    if !changed.is_empty() {
        return Ok(Err(Rerun::unverified(bullets(changed))));
    }
    Ok(run_again(ground, story, home, &receipt, temp_dir)?.and_then(|again| {
        let differs = || Rerun::unverified("- the receipt lists other assertions than its plan makes");
        receipt.agrees_with(&again).then_some(again).ok_or_else(differs)
    }))
}

/// Runs the plan in `home`, with the stack that `earlier` names. A pass gives `earlier` with this
/// run's plan and assertions, and its own screenshots, since only those are kept.
pub(crate) fn run_again(
    ground: &Ground,
    story: &Story,
    home: &SpecDir,
    earlier: &Receipt,
    temp_dir: &EvidenceDir,
) -> Result<Result<Receipt, Rerun>> {
    let unverified = |why: String| Ok(Err(Rerun::unverified(why)));
    let copy = temp_dir.take_plan(ground.at, story, home)?;
    let started = match &earlier.stack {
        None => Ok(run_qa_plan(&copy, ground.host())?),
        Some(name) if !home.repo().join(name).is_file() => {
            Err(format!("the stack manifest `{name}` is missing"))
        }
        Some(name) => ground.with_stack(name, Afterwards::Stop, |host| Ok(run_qa_plan(&copy, host)?))?,
    };
    let summary = match started {
        Ok(summary) => summary,
        Err(why) => return unverified(bullets([why])),
    };
    let causes =
        bullets([&summary.failures, &summary.problems, &summary.runner_errors].into_iter().flatten());
    let mut failed = summary.scenarios.iter().filter(|(_, it)| it.status == Verdict::Failed);
    let only_lacks_programs =
        !summary.not_found.is_empty() && failed.all(|(id, _)| summary.not_found.contains(id));
    let seal = match (summary.status, summary.seal) {
        (Verdict::Passed, Some(seal)) => seal,
        (Verdict::Passed, None) => return unverified("- the run left no evidence".into()),
        (Verdict::Failed, _) if only_lacks_programs => return unverified(causes),
        (Verdict::Failed, _) => return Ok(Err(Rerun::Regressed { why: causes })),
        (Verdict::Blocked | Verdict::Invalid, _) => return unverified(causes),
    };
    let found = evidence::verify(&copy, &seal);
    if !found.passed() {
        return unverified(bullets(found.problems));
    }
    let mut again = earlier.clone().of_run(&copy, &seal, home).map_err(|why| anyhow!(why))?;
    for criterion in &mut again.criteria {
        let before = earlier.criteria.iter().find(|it| it.id == criterion.id && it.text == criterion.text);
        criterion.screenshots = before.map(|it| it.screenshots.clone()).unwrap_or_default();
    }
    Ok(Ok(again))
}
