use std::collections::BTreeMap;

use workhorse_engine::prelude::*;
use workhorse_kit::qa::Verdict;
use workhorse_kit::qa::evidence::Seal;
use workhorse_kit::qa::run::{Outcome, Summary};

use super::nodes::{Draft, check_draft, check_evidence};
use super::turns::{
    AssessRun, Audit, AuditVerdict, Disposition, FailureClass, Owner, PlanQa, Refutation, Remarks, ReviewPlan,
};
use crate::qa::case::Case;
use crate::qa::flow::Pass;
use crate::qa::product::run_plan;
use crate::qa::trail::{Check, REPAIRS, Trail};
use crate::qa::turns::ProductVars;
use crate::shared::changes::code_digest;
use crate::shared::refuted::Refuted;
use crate::shared::schemas::{Rigor, TargetEnv};
use crate::shared::status::Spent;
use crate::shared::trial::{Trial, try_proof};

/// How each scenario of a run went.
pub(crate) type Outcomes = BTreeMap<String, Outcome>;

/// What came of the attempt.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Proof {
    /// The run passed, and neither the evidence check nor the auditor could break that.
    Stands {
        notes: String,
        #[serde(default)]
        pass: Pass,
    },
    /// The product is wrong. `run` is there if the runner itself saw that.
    Failed { notes: String, run: Option<Outcomes> },
    /// The proof needs a change to the product or its tests, which the plan's author may not make.
    NeedsCode { notes: String },
    /// The product could not be run. `blockers` is the same when the cause is, if a program named it.
    NeedsSetup { blockers: String, notes: String },
    /// No plan was good enough.
    Spent { spent: Spent, notes: String },
}

#[flow]
pub(crate) struct Prove {
    case: Case,
    /// What earlier attempts left.
    earlier: Trail,
    #[param(default)]
    rigor: Rigor,
    /// The work will be committed, so the plan is also tried without the change.
    #[param(default)]
    is_for_commit: bool,
    #[memory]
    trial: Option<Trial>,
    #[memory]
    is_confirmed: bool,
    #[memory]
    trail: Trail,
    #[memory]
    run: Option<Ran>,
}

/// A run, as the journal keeps it out of every agent's reach.
#[derive(Serialize, Deserialize)]
pub(crate) struct Ran {
    status: Verdict,
    notes: String,
    scenarios: Outcomes,
    seal: Option<Seal>,
    /// The digest of the code that it tested.
    code: String,
}

#[flow(output = (Proof, Trail))]
impl Prove {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        self.trail = self.earlier.clone();
        match cx.node(check_draft(&self.case)).await? {
            Draft::Valid { fingerprint } if self.trail.open.is_none() => {
                return goto!(review_plan { fingerprint });
            }
            Draft::Invalid(problems) if self.trail.open.is_none() => {
                self.trail.refuse(Check::Validation, problems);
            }
            Draft::Valid { .. } | Draft::Invalid(_) | Draft::Missing => {}
        }
        goto!(plan)
    }

    async fn plan(&mut self, cx: &mut Cx) -> Next<Self> {
        let turn = PlanQa {
            qa: self.case.vars(cx),
            product: ProductVars::new(cx, &self.case).await?,
            notes_dir: cx.paths().absolute(&self.case.notes_dir),
            findings: self.trail.open.take().unwrap_or_default(),
            refusals: &self.trail.refusals,
        };
        self.case.write(cx, turn).await?;
        let problems = match cx.node(check_draft(&self.case)).await? {
            Draft::Valid { fingerprint } => return goto!(review_plan { fingerprint }),
            Draft::Invalid(problems) => problems,
            Draft::Missing => "- the spec folder has no `qa-plan.yml`".into(),
        };
        self.trail.refuse(Check::Validation, problems.clone());
        if self.trail.validations.take(REPAIRS) {
            goto!(plan)
        } else {
            self.end(Proof::Spent {
                spent: Spent::PlanValidations(self.trail.validations.used()),
                notes: problems,
            })
        }
    }

    // When its budget is spent the plan runs anyway: predictions must not end a story that never ran.
    async fn review_plan(&mut self, cx: &mut Cx, fingerprint: u64) -> Next<Self> {
        if self.rigor == Rigor::Lean
            || self.trail.reviewed == Some(fingerprint)
            || !self.trail.reviews.has_left(REPAIRS)
        {
            return goto!(run);
        }
        let turn = ReviewPlan { qa: self.case.vars(cx), refusals: &self.trail.refusals };
        let review = self.case.turn(cx, turn).await?;
        self.trail.unresolved = review.remarks.listed();
        if review.sends_back() && self.trail.reviews.take(REPAIRS) {
            self.trail.refusals.push(review.remarks.to_string());
            self.trail.refuse(Check::Review, review.remarks.to_string());
            return goto!(plan);
        }
        self.trail.reviewed = Some(fingerprint);
        goto!(run)
    }

    async fn run(&mut self, cx: &mut Cx) -> Next<Self> {
        let summary = match cx.node(run_plan(&self.case)).await? {
            Ok(summary) => summary,
            Err(blockers) => return self.end(Proof::NeedsSetup { notes: blockers.clone(), blockers }),
        };
        let code = cx.node(code_digest(&self.case.work.baseline)).await?;
        let notes = summary.message();
        let Summary { status, scenarios, seal, .. } = summary;
        self.run = Some(Ran { status, notes, scenarios, seal, code });
        // A failure is assessed at any rigor, since someone must say whose fault it is.
        if self.rigor == Rigor::Lean && status == Verdict::Passed {
            goto!(verify_evidence { audited: false })
        } else {
            goto!(assess)
        }
    }

    async fn assess(&mut self, cx: &mut Cx) -> Next<Self> {
        let run = self.ran()?;
        let turn = AssessRun {
            qa: self.case.vars(cx),
            runner_notes: &run.notes,
            unresolved: &self.trail.unresolved,
        };
        let said = self.case.turn(cx, turn).await?;
        let notes = format!("{}\n\nThe assessor: {}", run.notes, said.remarks);
        let blockers = if run.status == Verdict::Passed { notes.clone() } else { run.notes.clone() };
        let failed = (run.status == Verdict::Failed).then(|| run.scenarios.clone());
        match (said.disposition, run.status, said.failure_class) {
            (Disposition::RepairSetup, ..)
            | (Disposition::Confirmed, Verdict::Blocked, _)
            | (Disposition::Confirmed, Verdict::Passed | Verdict::Failed, FailureClass::Environment) => {
                self.end(Proof::NeedsSetup { blockers, notes })
            }
            (Disposition::Confirmed, Verdict::Passed | Verdict::Failed, FailureClass::Product) => {
                self.end(Proof::Failed { notes, run: failed })
            }
            (Disposition::Confirmed, Verdict::Failed, FailureClass::None) if said.objective_reached => {
                self.end(Proof::Failed { notes, run: failed })
            }
            (Disposition::Confirmed, Verdict::Passed, FailureClass::None) if said.objective_reached => {
                goto!(verify_evidence { audited: false })
            }
            (Disposition::Confirmed | Disposition::RepairPlan | Disposition::ExtendPlan, ..) => {
                self.hand_back(Check::Assessment, &said.remarks, notes)
            }
        }
    }

    // Once so that the auditor reads what the runner wrote, and once more because the auditor can write too.
    async fn verify_evidence(&mut self, cx: &mut Cx, audited: bool) -> Next<Self> {
        let run = self.ran()?;
        match cx.node(check_evidence(&self.case, run.seal.clone(), &run.code)).await? {
            Some(problems) => self.replan(Check::Evidence, problems),
            None if audited => {
                let pass = Pass {
                    seal: run.seal.clone(),
                    trial: self.trial.clone().map(Box::new),
                    is_confirmed: self.is_confirmed,
                };
                self.end(Proof::Stands { notes: run.notes.clone(), pass })
            }
            None if self.is_for_commit && self.case.target_env == TargetEnv::Local => {
                goto!(try_without_change)
            }
            None => goto!(audit),
        }
    }

    async fn try_without_change(&mut self, cx: &mut Cx) -> Next<Self> {
        match cx.node(try_proof(&self.case.work)).await? {
            Ok(trial) => {
                self.trial = Some(trial);
                goto!(audit)
            }
            Err(Refuted::Plan(notes)) => self.replan(Check::Trial, notes),
            Err(refuted) => {
                self.trail.diagnostics.insert(Check::Trial, refuted.to_string());
                self.end(Proof::NeedsCode { notes: refuted.to_string() })
            }
        }
    }

    async fn audit(&mut self, cx: &mut Cx) -> Next<Self> {
        let doubt = self.trial.as_ref().and_then(Trial::doubt);
        let turn = Audit {
            without_change: self.trial.as_ref().map(Trial::findings).unwrap_or_default(),
            to_confirm: doubt.clone().unwrap_or_default(),
            qa: self.case.vars(cx),
            rigor: self.rigor,
            qa_notes: &self.ran()?.notes,
            earlier_findings: self.trail.said_by(Check::Audit),
            unresolved: &self.trail.unresolved,
        };
        let audit = self.case.turn(cx, turn).await?;
        let notes = format!("The auditor refuted the pass:\n\n{}", audit.remarks);
        match (audit.verdict, audit.refutation_class) {
            (AuditVerdict::Stands, Refutation::None) => {
                self.is_confirmed = doubt.is_some() && audit.story_asks_for_that;
                match doubt.filter(|_| !self.is_confirmed) {
                    Some(doubt) => self.replan(Check::Trial, doubt),
                    None => goto!(verify_evidence { audited: true }),
                }
            }
            (AuditVerdict::Refuted, Refutation::ProductContradiction) => {
                self.trail.diagnostics.insert(Check::Audit, notes.clone());
                self.end(Proof::Failed { notes, run: None })
            }
            (AuditVerdict::Stands | AuditVerdict::Refuted, _) => {
                self.hand_back(Check::Audit, &audit.remarks, notes)
            }
        }
    }

    /// Sends a judge's findings to whoever may fix them.
    fn hand_back(&mut self, check: Check, remarks: &Remarks, notes: String) -> Next<Self> {
        self.trail.diagnostics.insert(check, notes.clone());
        if remarks.concern(Owner::ProductTest) {
            self.end(Proof::NeedsCode { notes })
        } else if remarks.concern(Owner::Stack) {
            self.end(Proof::NeedsSetup { blockers: remarks.listed(), notes })
        } else {
            self.replan(check, notes)
        }
    }

    fn replan(&mut self, check: Check, notes: String) -> Next<Self> {
        self.trail.refuse(check, notes.clone());
        if self.trail.replans.take(REPAIRS) {
            goto!(plan)
        } else {
            self.end(Proof::Spent { spent: Spent::PlanRepairs(self.trail.replans.used()), notes })
        }
    }

    fn ran(&self) -> Result<&Ran> {
        self.run.as_ref().context("the plan has not run; rewind the run to `run`")
    }

    fn end(&self, proof: Proof) -> Next<Self> {
        done((proof, self.trail.clone()))
    }
}
