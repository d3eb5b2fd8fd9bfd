//! Running a story's QA plan again, with no agent. The evidence goes to a temporary folder.

use std::fmt;
use std::path::PathBuf;

use tempfile::TempDir;
use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::qa::receipt::{FILE, Occasion, Receipt};
use workhorse_kit::qa::{Verdict, evidence};

use super::{exhibit, mismatches, present_code};
use crate::shared::stack::{Afterwards, run_qa_plan, with_stack};
use crate::shared::story::Story;
use crate::shared::text::bullets;

/// What came of running a plan again.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(crate) enum Rerun {
    #[default]
    Passed,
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
            Self::Passed => write!(f, "The QA plan still passes."),
            Self::Regressed { why } => write!(f, "The QA plan no longer passes:\n\n{why}"),
            Self::Unverified { why } => write!(f, "The QA plan cannot be run as it passed:\n\n{why}"),
        }
    }
}

/// The temporary folder of one run's evidence.
pub(crate) struct Room(TempDir);

impl Room {
    pub(crate) fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("workhorse-qa-").tempdir();
        folder.map(Self).context("cannot make a temporary folder for the evidence")
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.0.path().to_owned()
    }

    /// Leaves it for a person to look at, if anything ran.
    pub(crate) fn keep(self) -> Option<PathBuf> {
        self.0.path().read_dir().ok()?.next().map(|_| self.0.keep())
    }
}

/// Runs the story's plan on the tree as it is, and on a pass rewrites its receipt for that tree.
#[node]
pub(crate) fn renew_receipt(
    at: &Paths,
    story: &Story,
    baseline: &Baseline,
    occasion: Occasion,
) -> Result<Rerun> {
    let receipt = match check(at, story, &Room::new()?)? {
        Ok(receipt) => Receipt { occasion, code: present_code(at, baseline)?, ..receipt },
        Err(failed) => return Ok(failed),
    };
    receipt.write(&story.spec(at))?;
    exhibit(at, story, &receipt);
    Ok(Rerun::Passed)
}

/// Holds the story to the receipt on disk. A pass gives that receipt, with this run's assertions.
pub(crate) fn check(at: &Paths, story: &Story, room: &Room) -> Result<Result<Receipt, Rerun>> {
    let receipt = match Receipt::read(&story.spec(at)) {
        Ok(Some(receipt)) => receipt,
        Ok(None) => return Ok(Err(Rerun::unverified(bullets([format!("the story has no `{FILE}`")])))),
        Err(unreadable) => return Ok(Err(Rerun::unverified(bullets([unreadable])))),
    };
    let changed = mismatches(at, story, &receipt)?;
    if !changed.is_empty() {
        return Ok(Err(Rerun::unverified(bullets(changed))));
    }
    Ok(run_again(at, story, &receipt, room)?.and_then(|again| {
        let differs = || Rerun::unverified("- the receipt lists other assertions than its plan makes");
        receipt.agrees_with(&again).then_some(again).ok_or_else(differs)
    }))
}

/// Runs the plan that is on disk, with the stack that `earlier` names. A pass gives `earlier` with this
/// run's plan and assertions, and its own screenshots, since only those are kept.
pub(crate) fn run_again(
    at: &Paths,
    story: &Story,
    earlier: &Receipt,
    room: &Room,
) -> Result<Result<Receipt, Rerun>> {
    let unverified = |why: String| Ok(Err(Rerun::unverified(why)));
    let home = story.spec(at);
    let copy = home.copy_to(&room.path())?;
    let started = match &earlier.stack {
        None => Ok(run_qa_plan(&copy, &workhorse_kit::qa::Host::new(workhorse_kit::runner(at)))?),
        Some(name) if !home.repo().join(name).is_file() => {
            Err(format!("the stack manifest `{name}` is missing"))
        }
        Some(name) => with_stack(at, home.repo(), name, Afterwards::Stop, |host| run_qa_plan(&copy, host))?,
    };
    let summary = match started {
        Ok(summary) => summary,
        Err(why) => return unverified(bullets([why])),
    };
    let causes =
        bullets([&summary.failures, &summary.problems, &summary.runner_errors].into_iter().flatten());
    let seal = match (summary.status, summary.seal) {
        (Verdict::Passed, Some(seal)) => seal,
        (Verdict::Passed, None) => return unverified("- the run left no evidence".into()),
        (Verdict::Failed, _) => return Ok(Err(Rerun::Regressed { why: causes })),
        (Verdict::Blocked | Verdict::Invalid, _) => return unverified(causes),
    };
    let gate = evidence::gate(&copy, &seal);
    if !gate.passed() {
        return unverified(bullets(gate.problems));
    }
    let mut again = earlier.clone().of_run(&copy, &seal, &home).map_err(|why| anyhow!(why))?;
    for criterion in &mut again.criteria {
        let before = earlier.criteria.iter().find(|it| it.id == criterion.id && it.text == criterion.text);
        criterion.screenshots = before.map(|it| it.screenshots.clone()).unwrap_or_default();
    }
    Ok(Ok(again))
}
