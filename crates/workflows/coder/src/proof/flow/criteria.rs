//! Proving work that is no story, and whose criteria have commands for their proofs.

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::clean::Commits;
use workhorse_kit::repair::RepairEnd;
use workhorse_kit::workspace::Workspace;

use crate::checks::{Builder, Checks, On};
use crate::proof::nodes::run_proofs;
use crate::proof::suspicions::find_suspicions;
use crate::proof::{Claim, Proved};
use crate::shared::paths::STACK_MANIFEST;
use crate::shared::refuted::Refuted;
use crate::shared::span::Span;
use crate::shared::suites::Suites;
use crate::shared::text::bullets;
use crate::shared::trial::{Criterion, Trial, failing_proofs, try_commands};

/// Runs the test guard, the checks of every service that the commits touch, and the criteria's proofs.
#[flow]
pub(crate) struct ProveCriteria {
    span: Span,
    /// Measured from the span's base.
    baseline: Baseline,
    criteria: Criteria,
    builder: Builder,
    /// Whether a weakened test waits for a person.
    asks: bool,
    /// What the latest work was asked to do. A mere merge has none, and is suspected of nothing.
    #[param(default = None)]
    request: Option<String>,
    #[memory]
    notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Criteria {
    /// Those of the latest work. They are also tried without it.
    pub(crate) new: Vec<Criterion>,
    /// Where that work starts.
    pub(crate) since: Commits,
    /// It is said to change what the product does, so some proof must fail without it.
    pub(crate) changes_behaviour: bool,
    /// Those of earlier work on the same branch. They must still hold.
    pub(crate) kept: Vec<Criterion>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Holds(Box<Tried>),
    /// The tests are weaker in these ways, and nobody was asked.
    Weakened(String),
    Refuted(Refuted),
}

/// Commits on which every check and proof has held, and which are proved unless a doubt or a suspicion is left.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Tried {
    proved: Proved,
    pub(crate) trial: Trial,
    /// What may be a shortcut, and may be just what the request calls for.
    #[serde(default)]
    pub(crate) suspicions: Vec<String>,
}

impl Tried {
    /// `is_confirmed` is a reviewer's word that the request itself calls for all that is [to be confirmed](Self::doubt).
    /// Without it, that.
    pub(crate) fn proved(&self, is_confirmed: bool) -> Result<&Proved, String> {
        self.doubt().filter(|_| !is_confirmed).map_or(Ok(&self.proved), Err)
    }

    /// All that code cannot decide, as a list.
    pub(crate) fn doubt(&self) -> Option<String> {
        let all = self.trial.doubt().into_iter().chain(self.suspicions.iter().cloned());
        Some(bullets(all)).filter(|list| !list.is_empty())
    }

    pub(crate) fn notes(&self) -> &[String] {
        self.proved.notes()
    }
}

#[flow(output = Verdict)]
impl ProveCriteria {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let checks = Checks::new(self.baseline.clone()).with_builder(Some(self.builder.clone()));
        let checked = cx.flow(checks.with_asks(self.asks).with_on(On::Commits(self.span.clone()))).await?;
        self.notes = checked.notes;
        match checked.end {
            _ if checked.restored => done(Verdict::Refuted(Refuted::Outdated)),
            RepairEnd::Passed => goto!(proofs),
            RepairEnd::Spent(why) => done(Verdict::Refuted(Refuted::Code(why))),
            RepairEnd::Blocked(why) => done(Verdict::Weakened(why)),
        }
    }

    async fn proofs(&mut self, cx: &mut Cx) -> Next<Self> {
        let trial = match cx.node(try_criteria(&self.span.work, &self.criteria)).await? {
            Ok(trial) => trial,
            Err(refuted) => return done(Verdict::Refuted(refuted)),
        };
        let claim = Claim { span: self.span.clone(), manifest: STACK_MANIFEST.into(), ..Claim::default() };
        let held = match cx.node(run_proofs(&claim)).await? {
            Ok(held) => held,
            Err(refuted) => return done(Verdict::Refuted(refuted)),
        };
        let mut suspicions: Vec<_> = trial.suspicions().collect();
        if let Some(request) = &self.request {
            let Criteria { since, new, .. } = &self.criteria;
            let found = find_suspicions(&self.span, since, new, request, &trial.found.unchecked);
            suspicions.extend(cx.node(found).await?);
        }
        let notes = [self.notes.clone(), held.notes].concat();
        let proved = Proved { commits: claim.span.work, receipt: None, notes };
        done(Verdict::Holds(Box::new(Tried { proved, trial, suspicions })))
    }
}

#[node(stub = Ok(Trial::default()))]
fn try_criteria(at: &Paths, work: &Commits, criteria: &Criteria) -> Result<Result<Trial, Refuted>> {
    let workspace = Workspace::of(at)?;
    let suites = Suites::open(at, &workspace)?;
    if let Some(why) = failing_proofs(&suites, work, &criteria.kept)? {
        return Ok(Err(Refuted::Code(format!(
            "Earlier work on this branch was proved, and must stay so. {why}"
        ))));
    }
    if criteria.new.is_empty() {
        return Ok(Ok(Trial::default()));
    }
    let span = Span { base: criteria.since.clone(), work: work.clone() };
    Ok(try_commands(&suites, &span, &criteria.new)?.and_then(|trial| {
        trial
            .doubt()
            .filter(|_| criteria.changes_behaviour)
            .map_or(Ok(trial), |doubt| Err(Refuted::Plan(doubt)))
    }))
}
