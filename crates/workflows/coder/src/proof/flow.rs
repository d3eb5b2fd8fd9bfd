mod criteria;

use workhorse_engine::prelude::*;
use workhorse_kit::clean::Commits;
use workhorse_kit::qa::receipt::Receipt;
use workhorse_kit::repair::RepairEnd;

pub(crate) use self::criteria::{Criteria, ProveCriteria, Tried, Verdict};
use super::nodes::run_proofs;
use crate::checks::{Checks, On};
use crate::shared::refuted::Refuted;
use crate::shared::span::Span;
use crate::shared::suites::run_checks;
use crate::shared::trial::Trial;
use crate::shared::work::Work;

/// Commits that are said to be good, and what they are held to.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub(crate) span: Span,
    /// The story whose work they are. A whole branch has none.
    pub(crate) work: Option<Work>,
    /// That story's QA plan, if it has not been proved on any commit yet.
    pub(crate) plan: Option<Unproved>,
    /// The epic whose passed stories must still hold.
    pub(crate) epic: String,
    /// The file that says how to start the product, from the docs root.
    pub(crate) manifest: String,
}

/// A QA plan that passed in the working tree and was audited.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Unproved {
    pub(crate) receipt: Receipt,
    /// What the auditor was shown.
    #[serde(default)]
    pub(crate) trial: Option<Trial>,
    /// The auditor has confirmed that the story itself asks for what that trial could not show.
    #[serde(default)]
    pub(crate) is_confirmed: bool,
    /// The product is someone else's deployment, so it cannot be run without the change.
    #[serde(default)]
    pub(crate) is_deployed: bool,
}

/// Commits on which every check and proof has held.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Proved {
    pub(super) commits: Commits,
    pub(super) receipt: Option<Receipt>,
    pub(super) notes: Vec<String>,
}

impl Proved {
    pub(crate) fn commits(&self) -> &Commits {
        &self.commits
    }

    /// That of the claim's own plan.
    pub(crate) fn receipt(&self) -> Option<&Receipt> {
        self.receipt.as_ref()
    }

    /// What did not stand in the way, and a maintainer would want to know.
    pub(crate) fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// Runs the checks of every service that the commits touch, the story's own proof, and those of its epic.
#[flow]
pub(crate) struct ProveCommit {
    claim: Claim,
    /// Whether a weakened test may wait for a person.
    #[param(default = true)]
    asks: bool,
    #[memory]
    notes: Vec<String>,
}

#[flow(output = Result<Proved, Refuted>)]
impl ProveCommit {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let Some(Work { story, baseline, .. }) = self.claim.work.clone() else {
            let judged = cx.node(run_checks(&self.claim.span, &[], "")).await?;
            self.notes = judged.notes;
            return match judged.red {
                Some(red) => done(Err(Refuted::Code(red.to_string()))),
                None => goto!(proofs),
            };
        };
        let checks = Checks::new(baseline).with_story(Some(story)).with_asks(self.asks);
        let checked = cx.flow(checks.with_on(On::Commits(self.claim.span.clone()))).await?;
        self.notes = checked.notes;
        match checked.end {
            _ if checked.restored => done(Err(Refuted::Outdated)),
            RepairEnd::Passed => goto!(proofs),
            RepairEnd::Spent(why) | RepairEnd::Blocked(why) => done(Err(Refuted::Code(why))),
        }
    }

    async fn proofs(&mut self, cx: &mut Cx) -> Next<Self> {
        done(cx.node(run_proofs(&self.claim)).await?.map(|held| Proved {
            commits: self.claim.span.work.clone(),
            receipt: held.receipt,
            notes: [self.notes.clone(), held.notes].concat(),
        }))
    }
}
