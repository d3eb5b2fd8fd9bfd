//! The machine: have a gate built, measure it, have it judged, record it; and let a lead decide the rest.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_kit::gate::{Acceptance, Block, Nobody, OperatorGate};
use workhorse_kit::repair::{Repair, RepairEnd};

use crate::nodes::bars::put_back;
use crate::nodes::dossier::gather_dossier;
use crate::nodes::measure::{Measured, Order, begin_attempt, run_seed};
use crate::nodes::objections::recall_objections;
use crate::nodes::publish::{Publisher, publish};
use crate::nodes::reach::compare_with_target;
use crate::nodes::reach_back::find_reach_back;
use crate::nodes::record::{
    record_attempt, record_halt, record_kept_marks, record_outcome, record_replanning, record_verdict, reopen,
};
use crate::nodes::restate::{freeze_seeds, write_marks};
use crate::nodes::setup::{self, Remote};
use crate::nodes::survey::{Step, is_measured_kill, list_minor_faults, next_step, read_standard};
use crate::nodes::{May, confine, read_ledger, read_program, take_stock, write_ledger};
use crate::paths::inside;
use crate::program::{
    Attempt, Conclusion, GateRef, GoalStatus, Ledger, Outcome, Program, Showing, Standard, Status, Stock,
    Subject,
};
use crate::questions::Question;
use crate::turns::experiment::{Build, Built, CheckGate, Contract, GateCheck, Implement, TryAgain};
use crate::turns::lead::{Course, Escalation, GoalReview, LeadReview, ReviewGoal, ReviewSetback, Setback};
use crate::turns::marks::RestateMarks;
use crate::turns::{Retry, attributed};
use crate::writing::{Job, Writing};

const MAX_REWORKS: u32 = 3;
const MAX_LEAD_REVIEWS: u32 = 4;
const MAX_EXTENSIONS: u32 = 6;
/// How often marks or documents that fail their check are asked for again.
const RETRIES: u32 = 2;

/// Runs a research program until its goal is reached, a result is banked, or it is shown impossible.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Research {
    /// The program's folder, from the repository's root. Default: the one around the working
    /// directory, else the one that agents.yml or .agents/program names.
    #[param(default)]
    program: PathBuf,
    /// Go on with a program that has concluded.
    #[param(default)]
    reauthorize: bool,
    /// Work in a clone of this repository, and not in the checkout at hand.
    #[param(default)]
    repo_url: String,
    /// The branch to clone.
    #[param(default = "main")]
    repo_branch: String,
    /// The folder that clones go in.
    #[param(default = "/workspace")]
    workspace_root: PathBuf,
    /// Where to look for a program. Default: the working directory.
    #[param(default, internal)]
    launch_dir: PathBuf,

    #[memory]
    current: Program,
    #[memory]
    ledger: Ledger,
    /// The documents before the turns that are now at work on them.
    #[memory]
    before: Stock,
    #[memory]
    gate: GateRef,
    #[memory]
    reworks: u32,
    /// The files that experiment turns named since the last publish.
    #[memory]
    reported: BTreeSet<PathBuf>,
    /// All that they have named outside the code root, since a later turn may change one and not name it again.
    #[memory]
    named_elsewhere: BTreeSet<PathBuf>,
    #[memory]
    blocks: u32,
    /// Whether the gate's experiment is built, and waits only to be measured.
    #[memory]
    is_built: bool,
    /// False only in a stored run that began before marks were data, until it has them.
    #[memory]
    has_marks: bool,
}

/// What setup settled for the whole run.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Venue {
    program: Program,
    publisher: Publisher,
}

#[flow(output = Conclusion)]
impl Research {
    fn setup(&self, at: &Paths) -> Result<Venue> {
        let remote = Remote { url: &self.repo_url, branch: &self.repo_branch, root: &self.workspace_root };
        let checkout = setup::checkout(at, &remote)?;
        let (program, publisher) = setup::take_up(at, &checkout, &self.program, &self.launch_dir)?;
        setup::authorize(at, &program, self.reauthorize)?;
        Ok(Venue { program, publisher })
    }

    async fn start(&mut self, cx: &mut Cx, venue: &Venue) -> Next<Self> {
        self.current = cx.node(read_program(&venue.program)).await?;
        self.ledger = cx.node(read_ledger(&self.current)).await?;
        self.gate = GateRef::default();
        goto!(select)
    }

    #[discards("select-next-gate")]
    #[discards("operator_gate")]
    async fn select(&mut self, cx: &mut Cx) -> Next<Self> {
        self.has_marks = true;
        match cx.node(next_step(&self.current)).await? {
            Step::Fix(findings) => {
                self.ask_operator(cx, Question::Documents, &findings.to_string()).await?;
                goto!(select)
            }
            Step::Restate(subjects) => goto!(restate { subjects, retry: None, retries: 0 }),
            Step::Open(gate) if self.is_built && gate.gate_id == self.gate.gate_id => goto!(measure),
            Step::Open(gate) => {
                self.gate = gate;
                goto!(implement)
            }
            Step::Killed(gate, setback) => {
                self.gate = gate;
                goto!(lead_review { setback, answer: None })
            }
            Step::Finished => goto!(goal_review { answer: None }),
        }
    }

    async fn restate(
        &mut self,
        cx: &mut Cx,
        subjects: Vec<Subject>,
        retry: Option<Retry>,
        retries: u32,
    ) -> Next<Self> {
        let program = &self.current;
        let undo = confine(cx, program, May::Read).await?;
        let turn = RestateMarks { program, subjects: &subjects, retry: retry.as_ref() };
        let restated = cx.turn(turn).in_dir(&program.repo_dir).await?;
        undo.end(cx).await?;
        let findings = cx.node(write_marks(program, &subjects, &restated)).await?;
        if findings.is_empty() {
            return goto!(select);
        }
        if retries < RETRIES {
            let retry = Some(Retry { findings: findings.to_string(), answer: None });
            return goto!(restate { subjects, retry, retries: retries + 1 });
        }
        let question = format!(
            "These thresholds could not be restated as data:\n\n{findings}\n\nReword them, or write their `Marks` \
             yourself. Any answer has the documents read again."
        );
        self.ask_operator(cx, Question::Thresholds, &question).await?;
        goto!(select)
    }

    async fn implement(&mut self, cx: &mut Cx) -> Next<Self> {
        let (program, gate) = (&self.current, &self.gate);
        cx.activity(format!("building the experiment of {}", gate.gate_id));
        self.before = cx.node(take_stock(program, gate)).await?;
        self.reworks = 0;
        let contract =
            Contract::of(&cx.node(read_standard(program, &gate.gate_id)).await?.unwrap_or_default());
        let undo = confine(cx, program, May::Build).await?;
        let build = cx.turn(Implement { program, gate, contract }).in_dir(&program.repo_dir).await?;
        undo.end(cx).await?;
        self.note_files(cx.paths(), &build);
        if build.status == Built::Blocked {
            let setback = Setback::new(Escalation::Blocked, build.notes);
            return goto!(lead_review { setback, answer: None }, because = "the builder is blocked");
        }
        goto!(measure)
    }

    #[replaces("check_gate")]
    #[replaces("record_pass")]
    #[discards("gate-check")]
    #[discards("record-result")]
    #[discards("repair")]
    #[discards("operator_gate")]
    async fn measure(&mut self, cx: &mut Cx, venue: &Venue) -> Next<Self> {
        self.is_built = true;
        if !self.has_marks {
            put_back(cx, &self.current, &self.before.bars).await?;
        }
        let Some(standard) = cx.node(read_standard(&self.current, &self.gate.gate_id)).await? else {
            return goto!(select, because = "its marks must be read again");
        };
        let work = if self.reworks == 0 { "build" } else { "rework" };
        self.publish(cx, venue, &format!("{work} {}", self.gate.gate_id)).await?;
        let (program, gate) = (&self.current, &self.gate.gate_id);
        let mut attempt = cx.node(begin_attempt(program, gate)).await?;
        if let Some(why) = cx.node(find_reach_back(program, &attempt, &standard.marks.data)).await? {
            attempt.take(Measured::Problem(why), &standard);
            cx.node(record_attempt(program, &attempt)).await?;
            return goto!(rework { check: GateCheck::of(&attempt) });
        }
        for seed in standard.seeds() {
            cx.activity(format!(
                "measuring {gate}{}",
                seed.map_or_else(String::new, |it| format!(" on seed {it}"))
            ));
            let measured = cx.node(run_seed(program, &Order::new(&attempt, &standard, seed))).await?;
            if !attempt.take(measured, &standard) {
                break;
            }
        }
        attempt.compare(&standard);
        cx.node(record_attempt(program, &attempt)).await?;
        match attempt.showing() {
            Showing::Met | Showing::Killed => goto!(judge { attempt, standard }),
            Showing::Missed | Showing::Unmeasured => goto!(rework { check: GateCheck::of(&attempt) }),
        }
    }

    async fn judge(
        &mut self,
        cx: &mut Cx,
        venue: &Venue,
        attempt: Attempt,
        standard: Standard,
    ) -> Next<Self> {
        let (program, gate, mut attempt) = (&self.current.clone(), &self.gate.clone(), attempt);
        let earlier = cx.node(recall_objections(program, &attempt)).await?;
        if !earlier.standing.is_empty() {
            let check = GateCheck::standing(&earlier.standing);
            attempt.objections = Some(earlier.standing);
            cx.node(record_attempt(program, &attempt)).await?;
            return goto!(
                rework { check },
                because = "only comments or layout, if anything, have changed since the judge objected"
            );
        }
        cx.activity(format!("judging the experiment of {}", gate.gate_id));
        let dossier = cx.node(gather_dossier(program, gate, &attempt, self.ledger)).await?;
        let undo = confine(cx, program, May::Read).await?;
        let turn = CheckGate::new(cx.paths(), program, gate, &attempt, &dossier, &earlier.open);
        let mut check = cx.turn(turn).in_dir(&program.repo_dir).await?;
        undo.end(cx).await?;
        (attempt.objections, attempt.notes) = (Some(check.objections()), check.remarks());
        attempt.minor = check.minor_faults();
        if !attempt.is_sound() {
            attempt.undermined = check.undermined(gate);
        }
        cx.node(record_attempt(program, &attempt)).await?;
        let answer = match check.question(gate) {
            Some(question) => Some(self.ask_operator(cx, Question::DoubtedMarks, &question).await?),
            None => None,
        };
        if cx.node(read_standard(program, &gate.gate_id)).await? != Some(standard) {
            return goto!(measure, because = "a person has changed its marks");
        }
        if let Some(answer) = answer {
            cx.node(record_kept_marks(program, &gate.gate_id, &answer)).await?;
        }
        check.failed_criteria.extend(GateCheck::of(&attempt).failed_criteria);
        if !attempt.is_sound() {
            return goto!(rework { check });
        }
        if attempt.showing() == Showing::Killed || check.advises_a_kill() {
            return goto!(record_kill { escalation: Escalation::Killed, check });
        }
        cx.node(record_outcome(program, gate, Outcome::Pass, "")).await?;
        self.publish(cx, venue, &format!("{} {}", gate.gate_id, Outcome::Pass.in_words())).await?;
        self.is_built = false;
        goto!(start, because = format!("passed with {}", attempt.summary()))
    }

    async fn rework(&mut self, cx: &mut Cx, check: GateCheck) -> Next<Self> {
        let (program, gate, mut check) = (&self.current, &self.gate, check);
        if self.reworks >= MAX_REWORKS {
            return goto!(record_kill { escalation: Escalation::MaxReworks, check });
        }
        self.reworks += 1;
        cx.activity(format!("reworking {} ({} of {MAX_REWORKS})", gate.gate_id, self.reworks));
        let turn = TryAgain {
            program,
            gate,
            contract: Contract::of(
                &cx.node(read_standard(program, &gate.gate_id)).await?.unwrap_or_default(),
            ),
            failed_criteria: &check.failed_criteria,
            notes: &check.notes,
            rework_count: self.reworks,
            rework_max: MAX_REWORKS,
        };
        let undo = confine(cx, program, May::Build).await?;
        let build = cx.turn(turn).in_dir(&program.repo_dir).await?;
        undo.end(cx).await?;
        self.note_files(cx.paths(), &build);
        if build.status == Built::Blocked {
            check.notes = build.notes;
            return goto!(
                record_kill { escalation: Escalation::Blocked, check },
                because = "the builder is blocked"
            );
        }
        goto!(measure)
    }

    #[discards("record-result")]
    #[discards("repair")]
    #[discards("operator_gate")]
    async fn record_kill(
        &mut self,
        cx: &mut Cx,
        venue: &Venue,
        escalation: Escalation,
        check: GateCheck,
    ) -> Next<Self> {
        let outcome = match escalation {
            Escalation::Killed => Outcome::Killed,
            Escalation::MaxReworks => Outcome::FailMaxReworks,
            Escalation::Blocked => Outcome::FailBlocked,
        };
        let who = if escalation == Escalation::Blocked { "The builder" } else { "The judge" };
        let grounds =
            check.failed_criteria.iter().map(ToString::to_string).chain(attributed(who, &check.notes));
        let grounds = grounds.collect::<Vec<_>>().join(" ");
        cx.node(record_outcome(&self.current, &self.gate, outcome, &grounds)).await?;
        self.publish(cx, venue, &format!("{} {}", self.gate.gate_id, outcome.in_words())).await?;
        self.is_built = false;
        let is_measured_kill = cx.node(is_measured_kill(&self.current, &self.gate.gate_id)).await?;
        let setback = Setback { is_measured_kill, ..Setback::after(escalation, check) };
        goto!(lead_review { setback, answer: None }, because = format!("recorded as {outcome}"))
    }

    /// An operator's `answer` grants one review beyond the budget.
    async fn lead_review(&mut self, cx: &mut Cx, setback: Setback, answer: Option<String>) -> Next<Self> {
        let (program, gate) = (&self.current, &self.gate);
        let undo = confine(cx, program, May::Read).await?;
        let turn = ReviewSetback { program, gate, setback: &setback, answer: answer.as_deref() };
        let review = cx.turn(turn).in_dir(&program.repo_dir).await?;
        undo.end(cx).await?;
        cx.node(freeze_seeds(program)).await?;
        self.before = cx.node(take_stock(program, gate)).await?;
        match review.verdict {
            Course::Impossible => {
                goto!(record_goal { standing: GoalStatus::Impossible, review: review.conclusion() })
            }
            _ if self.ledger.lead_reviews >= MAX_LEAD_REVIEWS && answer.is_none() => {
                let reason = format!("All {MAX_LEAD_REVIEWS} lead reviews are spent. {review}");
                goto!(halt { reason, setback: Some(setback) })
            }
            Course::Revive => goto!(revive { review, setback }),
            Course::NewDirection => goto!(new_direction { review }),
        }
    }

    #[discards("repair")]
    async fn revive(
        &mut self,
        cx: &mut Cx,
        venue: &Venue,
        review: LeadReview,
        setback: Setback,
    ) -> Next<Self> {
        self.write(cx, Job::ReviveGate { review, setback }).await?;
        cx.node(reopen(&self.current, &self.gate)).await?;
        self.ledger.lead_reviews = self.ledger.lead_reviews.saturating_add(1);
        self.publish(cx, venue, &format!("reopen {}", self.gate.gate_id)).await?;
        goto!(start)
    }

    #[discards("repair")]
    async fn new_direction(&mut self, cx: &mut Cx, venue: &Venue, review: LeadReview) -> Next<Self> {
        self.write(cx, Job::DefineNewDirection { review }).await?;
        cx.node(record_replanning(&self.current)).await?;
        self.ledger.lead_reviews = self.ledger.lead_reviews.saturating_add(1);
        self.publish(cx, venue, "take a new direction").await?;
        goto!(start)
    }

    /// An operator's `answer` grants one extension beyond the budget.
    #[discards("lead-goal-review")]
    async fn goal_review(&mut self, cx: &mut Cx, answer: Option<String>) -> Next<Self> {
        if !self.has_marks {
            return goto!(select, because = "its marks must be read first");
        }
        let program = &self.current;
        let reach = cx.node(compare_with_target(program)).await?;
        let minor_faults = cx.node(list_minor_faults(program)).await?;
        let turn = ReviewGoal {
            program,
            target_is_met: reach.is_met,
            target_is_unmeasured: reach.is_unmeasured,
            target_numbers: &reach.numbers,
            minor_faults: &minor_faults,
            extensions_spent: self.ledger.extensions,
            extensions_max: MAX_EXTENSIONS,
            answer: answer.as_deref(),
        };
        let undo = confine(cx, program, May::Read).await?;
        let review = cx.turn(turn).in_dir(&program.repo_dir).await?;
        undo.end(cx).await?;
        if review.verdict.conclusion().is_none() {
            cx.node(freeze_seeds(program)).await?;
        }
        self.before = cx.node(take_stock(program, &self.gate)).await?;
        match review.verdict.conclusion() {
            Some(standing) => goto!(record_goal { standing, review }),
            None if self.ledger.extensions >= MAX_EXTENSIONS && answer.is_none() => {
                let reason = format!("All {MAX_EXTENSIONS} extensions are spent. {review}");
                goto!(halt { reason, setback: None })
            }
            None => goto!(extend { review }),
        }
    }

    #[discards("repair")]
    async fn extend(&mut self, cx: &mut Cx, venue: &Venue, review: GoalReview) -> Next<Self> {
        self.write(cx, Job::ExtendProgram { review }).await?;
        cx.node(record_replanning(&self.current)).await?;
        self.ledger.extensions = self.ledger.extensions.saturating_add(1);
        self.publish(cx, venue, "add a gate").await?;
        goto!(start)
    }

    /// The only way to end, so every verdict is held to the approved measurements here.
    #[discards("record-result")]
    #[discards("repair")]
    #[discards("operator_gate")]
    async fn record_goal(
        &mut self,
        cx: &mut Cx,
        venue: &Venue,
        standing: GoalStatus,
        review: GoalReview,
    ) -> Next<Self> {
        let reach = cx.node(compare_with_target(&self.current)).await?;
        if standing == GoalStatus::Reached && !reach.is_met {
            return goto!(select, because = "no measurement meets the target as it now stands");
        }
        let mut facts = vec![reach.numbers.clone()];
        if !reach.carries(standing) {
            let verdict = format!("The lead's verdict: {}.", standing.outcome().in_words());
            let question = [facts.clone(), vec![verdict], review.grounds()].concat().join("\n\n");
            let answer = self.ask_operator(cx, Question::Verdict, &question).await?;
            if Acceptance::read(&answer).among(&[standing], |_| None).is_empty() {
                let answer = Some(answer);
                return match cx.node(next_step(&self.current)).await? {
                    Step::Killed(_, setback) => goto!(lead_review { setback, answer }),
                    Step::Finished => goto!(goal_review { answer }),
                    Step::Fix(_) | Step::Restate(_) | Step::Open(_) => goto!(select),
                };
            }
            facts.push(
                "The approved measurements do not show this verdict. The operator let it stand.".into(),
            );
        }
        facts.extend(cx.node(list_minor_faults(&self.current)).await?);
        let evidence = facts.iter().cloned().chain(attributed("The lead", &review.evidence_or_deadends));
        let (evidence, grounds) =
            (evidence.collect::<Vec<_>>().join("\n"), [facts, review.grounds()].concat());
        cx.node(record_verdict(&self.current, standing.outcome(), &grounds)).await?;
        self.ledger.status = Status::Concluded(standing);
        self.publish(cx, venue, standing.outcome().in_words()).await?;
        done(Conclusion::new(standing, evidence, &self.current, venue.publisher.branch()))
    }

    /// With a `setback` the lead's reviews are spent, and without one the extensions are.
    #[discards("record-result")]
    #[discards("repair")]
    #[discards("operator_gate")]
    async fn halt(
        &mut self,
        cx: &mut Cx,
        venue: &Venue,
        reason: String,
        setback: Option<Setback>,
    ) -> Next<Self> {
        let outcome =
            if setback.is_some() { Outcome::HaltedLeadReviewBudget } else { Outcome::HaltedExtensionBudget };
        cx.node(record_halt(&self.current, outcome, &reason)).await?;
        self.publish(cx, venue, outcome.in_words()).await?;
        let question =
            format!("{reason}\n\nAny answer grants one more, and the lead reads it before deciding again.");
        let answer = Some(self.ask_operator(cx, Question::Budget, &question).await?);
        match setback {
            Some(setback) => goto!(lead_review { setback, answer }),
            None => goto!(goal_review { answer }),
        }
    }

    /// Has the job's turn write, until the documents show what it was asked for.
    async fn write(&mut self, cx: &mut Cx, job: Job) -> Result<()> {
        let writing = Writing {
            job,
            program: self.current.clone(),
            gate: self.gate.clone(),
            before: self.before.clone(),
        };
        writing.take_turn(cx, None).await?;
        let mut answer = None;
        loop {
            match cx.flow(Repair::new(writing.clone(), RETRIES).with_answer(answer)).await? {
                RepairEnd::Passed => return Ok(()),
                RepairEnd::Spent(findings) | RepairEnd::Blocked(findings) => {
                    answer = Some(self.ask_operator(cx, Question::Records, &findings).await?);
                }
            }
        }
    }

    fn note_files(&mut self, at: &Paths, build: &Build) {
        let root = self.current.root(at);
        let named = build.files().filter_map(|file| inside(&root, file).ok());
        let elsewhere = named.filter(|file| !Path::new(file).starts_with(&self.current.code_root));
        self.named_elsewhere.extend(elsewhere.map(PathBuf::from));
        self.reported.extend(build.files().chain(self.named_elsewhere.iter().cloned()));
    }

    async fn publish(&mut self, cx: &mut Cx, venue: &Venue, what: &str) -> Result<()> {
        cx.node(write_ledger(&self.current, self.ledger)).await?;
        cx.node(publish(&self.current, &venue.publisher, &std::mem::take(&mut self.reported), what)).await?;
        self.before = cx.node(take_stock(&self.current, &self.gate)).await?;
        Ok(())
    }

    async fn ask_operator(&mut self, cx: &mut Cx, question: Question, reason: &str) -> Result<String> {
        self.blocks += 1;
        let file = self.current.gate_file();
        let block = Block::new(self.blocks, question.stage(), reason, file);
        let gate = OperatorGate::new(block, Nobody).with_opening(Some(question.opening()));
        Ok(cx.flow(gate).await?.unwrap_or_default().text)
    }

    fn labels(&self) -> Labels {
        Labels::from([("program", self.current.program_dir.clone()), ("work_id", self.gate.gate_id.clone())])
    }
}
