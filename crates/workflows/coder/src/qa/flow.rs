mod end;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::feedback;
use workhorse_kit::gate::{Answer, OperatorMode, Scope, Unanswered};
use workhorse_kit::qa::Verdict;
use workhorse_kit::qa::regression::SuiteRun;
use workhorse_kit::repair::{Attempts, RepairEnd, Repaired};

pub(crate) use self::end::{Pass, QaEnd};
use super::case::Case;
use super::nodes::{build_packet, check_hygiene, clear_evidence, record_give_up};
use super::product::{run_regression, stop_stack};
use super::prove::{Outcomes, Proof, Prove};
use super::trail::{Check, REPAIRS, Trail};
use super::turns::{
    Cause, ContextStatus, FixRegression, ProductVars, RepairContext, ReportFailure, ReportPass, SetupFix,
    SetupStatus, Triage, TriageAction,
};
use crate::checks::{Checked, Checks};
use crate::shared::backlog::file_backlog;
use crate::shared::changes::{baseline_if_alone, code_digest, given_baseline};
use crate::shared::operator::story_question;
use crate::shared::paths::{FEEDBACK_FILE, QA_DIR, STACK_MANIFEST};
use crate::shared::plan::read_plan;
use crate::shared::qa_fixes::apply_qa_fixes;
use crate::shared::refuted::Refuted;
use crate::shared::schemas::{Rigor, TargetEnv};
use crate::shared::status::Spent;
use crate::shared::story::Story;
use crate::shared::work::Work;

const RESCOPES: u32 = 2;
const SETUP_FIXES: u32 = 2;
/// The report on code that is someone else's, in the story's QA folder.
const COMMENT_FILE: &str = "jira-comment.md";

/// Proves a story by running the product, and has what fails repaired. Commits nothing.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Qa {
    /// The story's slug.
    #[param(default)]
    story: String,
    /// The story's epic. Default: the first that has the story.
    #[param(default)]
    epic: String,
    /// Who is asked first when the work is blocked.
    #[param(default)]
    operator_mode: OperatorMode,
    /// Where the product runs. With `dev` its faults are reported, and not fixed.
    #[param(default)]
    target_env: TargetEnv,
    /// With `lean`, the plan is not reviewed, and a run that passes goes straight to its audit.
    #[param(default)]
    rigor: Rigor,
    /// The file that says how to start the product, from the docs root.
    #[param(default = STACK_MANIFEST.into())]
    #[expect(clippy::struct_field_names, reason = "the param has this name in every flow")]
    qa_stack_manifest: String,
    /// How often QA has widened this story already.
    #[param(default, internal)]
    triage_scope_count: u32,
    /// Unfinished work to leave out, as a calling flow recorded it.
    #[param(default, internal)]
    preexisting: Baseline,
    /// The revision that changes are measured from.
    #[param(default = "HEAD")]
    diff_base: String,
    /// The work will be committed, so its proof is also tried in a clean checkout, with and without the change.
    #[param(default, internal)]
    is_for_commit: bool,
    /// Why the commit of an earlier pass was not proved.
    #[param(default, internal)]
    #[schemars(skip)]
    refuted: Option<Refuted>,

    /// What the tests are compared with, when the flow runs alone.
    #[memory]
    alone: Option<Baseline>,
    #[memory]
    trail: Trail,
    /// The last run whose proof stood.
    #[memory]
    pass: Pass,
    /// The digest of the code as it came in.
    #[memory]
    given_code: String,
    #[memory]
    context_repairs: Attempts,
    #[memory]
    setup_fixes: Attempts,
    #[memory]
    regression_fixes: Attempts,
    /// An operator's answer counts as a fix too, which bounds every loop through it.
    #[memory]
    fixes: Attempts,
    /// One more fix, for when only the proof falls short.
    #[memory]
    bonus_fix: Attempts,
    /// One more attempt on an answer, before giving up.
    #[memory]
    guided_lap: Attempts,
    /// What the last setup fix was given.
    #[memory]
    last_blockers: String,
    /// How the run had failed before the last fix.
    #[memory]
    last_failure: Option<Outcomes>,
    #[memory]
    blocks: u32,
}

#[flow(output = QaEnd, ambient("docs_path", "workspace_file"))]
impl Qa {
    #[stub(Case::stub())]
    fn setup(&self, at: &Paths) -> Result<Case> {
        let work = Work {
            story: Story::find(at, &self.story, &self.epic)?,
            baseline: given_baseline(at, &self.preexisting, &self.diff_base)?,
            manifest: self.qa_stack_manifest.clone(),
        };
        Case::new(at, work, self.target_env)
    }

    async fn start(&mut self, cx: &mut Cx, case: &Case) -> Next<Self> {
        cx.node(clear_evidence(case)).await?;
        self.alone = baseline_if_alone(cx, &self.preexisting).await?;
        self.given_code = cx.node(code_digest(&case.work.baseline)).await?;
        match self.refuted.clone() {
            Some(Refuted::Code(notes)) => return self.fix(notes, None, &Cause::Code),
            Some(Refuted::Plan(notes)) => self.trail.refuse(Check::Trial, notes),
            Some(Refuted::Outdated) | None => {}
        }
        goto!(build_context)
    }

    // Every repair rejoins here, since a change to the code changes what must be proved.
    async fn build_context(&mut self, cx: &mut Cx, case: &Case) -> Next<Self> {
        cx.flow(self.checks(case)).await?;
        let Some(problems) = cx.node(build_packet(case)).await? else { return goto!(prove) };
        self.trail.diagnostics.insert(Check::Packet, problems.clone());
        if self.context_repairs.take(REPAIRS) {
            goto!(repair_context { problems })
        } else {
            goto!(give_up { spent: Spent::ContextRepairs(self.context_repairs.used()), notes: problems })
        }
    }

    async fn repair_context(&mut self, cx: &mut Cx, case: &Case, problems: String) -> Next<Self> {
        let repair = case.write(cx, RepairContext { qa: case.vars(cx), context_notes: &problems }).await?;
        match repair.status {
            ContextStatus::Repaired => goto!(build_context),
            ContextStatus::Blocked => self.ask(format!("{problems}\n\n{}", repair.notes)),
        }
    }

    async fn prove(&mut self, cx: &mut Cx, case: &Case) -> Next<Self> {
        let proof;
        let prove = Prove::new(case.clone(), self.trail.clone()).with_rigor(self.rigor);
        (proof, self.trail) = cx.flow(prove.with_is_for_commit(self.is_for_commit)).await?;
        cx.node(file_backlog(case.story())).await?;
        match proof {
            Proof::Stands { notes, pass } => {
                self.pass = pass;
                goto!(feedback { passed: notes })
            }
            Proof::Failed { notes, run } => goto!(triage { notes, run }),
            Proof::NeedsCode { notes } => self.fix(notes, None, &Cause::Code),
            Proof::NeedsSetup { blockers, notes } => self.set_up_again(blockers, notes),
            Proof::Spent { spent, notes } => goto!(give_up { spent, notes }),
        }
    }

    async fn triage(&mut self, cx: &mut Cx, case: &Case, notes: String, run: Option<Outcomes>) -> Next<Self> {
        let may_rescope = self.triage_scope_count < RESCOPES && self.target_env == TargetEnv::Local;
        let notes_dir = cx.paths().absolute(&case.notes_dir);
        let triaged =
            case.turn(cx, Triage { qa: case.vars(cx), qa_notes: &notes, may_rescope, notes_dir }).await?;
        cx.node(file_backlog(case.story())).await?;
        if may_rescope && triaged.triage_action == TriageAction::Rescope {
            return goto!(end { end: QaEnd::Rescope { triage_scope: self.triage_scope_count + 1 } });
        }
        self.fix(notes, run, &triaged.qa_failure_class)
    }

    async fn apply_fixes(&mut self, cx: &mut Cx, case: &Case, notes: String, operator: String) -> Next<Self> {
        match apply_qa_fixes(cx, case.story(), self.target_env, &notes, &operator).await? {
            Repaired::Tried => goto!(build_context),
            Repaired::GaveUp(why) => self.ask(format!("{notes}\n\nThe fixer is blocked: {why}")),
        }
    }

    async fn setup_fix(&mut self, cx: &mut Cx, case: &Case, notes: String) -> Next<Self> {
        let product = ProductVars::new(cx, case).await?;
        let fix = case.write(cx, SetupFix { qa: case.vars(cx), product, qa_notes: &notes }).await?;
        match fix.status {
            SetupStatus::Ready => goto!(build_context),
            SetupStatus::Unfixable => self.ask(format!("{notes}\n\n{}", fix.notes)),
        }
    }

    async fn feedback(&mut self, cx: &mut Cx, case: &Case, passed: String) -> Next<Self> {
        match feedback::take(cx, &case.story().spec_dir.join(FEEDBACK_FILE)).await? {
            Some(operator) => goto!(apply_fixes { notes: String::new(), operator }),
            None => goto!(regression { passed: Some(passed) }),
        }
    }

    // `passed` is the proof's note. A regression fix makes that proof stale, and takes it away.
    async fn regression(&mut self, cx: &mut Cx, case: &Case, passed: Option<String>) -> Next<Self> {
        let mut report = match cx.node(run_regression(case)).await? {
            Ok(report) => report,
            Err(blockers) => return self.set_up_again(blockers.clone(), blockers),
        };
        report.runs.retain(|suite| suite.status != Verdict::Passed);
        let notes = format!("A regression suite does not pass:\n\n{}", report.message());
        match (report.status, passed) {
            (Verdict::Passed, Some(passed)) => goto!(finalize { passed }),
            (Verdict::Passed, None) => goto!(build_context),
            (Verdict::Blocked | Verdict::Invalid, _) => self.set_up_again(notes.clone(), notes),
            (Verdict::Failed, _)
                if self.target_env == TargetEnv::Local && self.regression_fixes.take(REPAIRS) =>
            {
                goto!(fix_regression { suites: report.runs })
            }
            (Verdict::Failed, _) => self.fix(notes, None, &Cause::Code),
        }
    }

    async fn fix_regression(&mut self, cx: &mut Cx, case: &Case, suites: Vec<SuiteRun>) -> Next<Self> {
        let (stack_manifest, attempt) = (case.manifest(cx.paths()), self.regression_fixes.used());
        case.write(cx, FixRegression { qa: case.vars(cx), stack_manifest, suites: &suites, attempt }).await?;
        goto!(regression { passed: None })
    }

    #[discards("checks")]
    async fn finalize(&mut self, cx: &mut Cx, case: &Case, passed: String) -> Next<Self> {
        if let Some(placeholders) = cx.node(check_hygiene(case)).await? {
            return self.fix(placeholders, None, &Cause::Code);
        }
        // Work that is committed has its lint and tests run on that commit.
        let mut checks = self.checks(case);
        if !self.is_for_commit && cx.node(code_digest(&case.work.baseline)).await? != self.given_code {
            checks = checks.with_services(cx.node(read_plan(case.story())).await?.services);
        }
        match cx.flow(checks).await? {
            Checked { end: RepairEnd::Spent(red) | RepairEnd::Blocked(red), .. } => {
                return self.fix(red, None, &Cause::Code);
            }
            Checked { restored: true, .. } => return self.prove_again(),
            Checked { end: RepairEnd::Passed, restored: false, .. } => {}
        }
        if self.target_env == TargetEnv::Dev {
            case.turn(cx, ReportPass { qa: case.vars(cx), qa_notes: &passed }).await?;
        }
        let evidence = case.story().spec_dir.join(QA_DIR);
        goto!(end { end: QaEnd::Passed { notes: passed, evidence, pass: self.pass.clone() } })
    }

    async fn report(&mut self, cx: &mut Cx, case: &Case, notes: String) -> Next<Self> {
        case.turn(cx, ReportFailure { qa: case.vars(cx), qa_notes: &notes }).await?;
        let record = case.story().spec_dir.join(QA_DIR).join(COMMENT_FILE);
        goto!(end { end: QaEnd::Exhausted { spent: Spent::ReportOnly, notes, record } })
    }

    async fn gate(&mut self, cx: &mut Cx, case: &Case, notes: String) -> Next<Self> {
        let question = story_question(case.story(), &mut self.blocks, "qa", notes.clone());
        let answer = cx.flow(question.with_mode(self.operator_mode)).await?;
        self.follow(answer.unwrap_or_default(), notes)
    }

    // In `auto` mode nobody is waited for here, so that one story cannot stall the queue.
    async fn give_up(&mut self, cx: &mut Cx, case: &Case, spent: Spent, notes: String) -> Next<Self> {
        if self.guided_lap.take(1) {
            // This text is a sub-flow's param, so rewording it stops a run that waits on it.
            let why = format!(
                "QA is about to give up, after {spent} attempts. An answer buys one more.\n\n{notes}"
            );
            let question =
                story_question(case.story(), &mut self.blocks, "qa", why).with_mode(self.operator_mode);
            let unanswered = match self.operator_mode {
                OperatorMode::Auto => Unanswered::End,
                _ => Unanswered::Wait,
            };
            if let Some(answer) = cx.flow(question.with_unanswered(unanswered)).await? {
                return self.follow(answer, notes);
            }
        }
        let record = cx.node(record_give_up(case, spent, &notes, &self.trail)).await?;
        goto!(end { end: QaEnd::Exhausted { spent, notes, record } })
    }

    async fn end(&mut self, cx: &mut Cx, case: &Case, end: QaEnd) -> Next<Self> {
        cx.node(stop_stack(case)).await?;
        done(end)
    }

    fn checks(&self, case: &Case) -> Checks {
        Checks::of_story(case.story(), &self.preexisting, self.alone.as_ref())
    }

    /// Restoring a test may have changed the code that was proved. It counts as a fix.
    fn prove_again(&mut self) -> Next<Self> {
        if self.fixes.take(REPAIRS) {
            goto!(build_context)
        } else {
            goto!(give_up { spent: self.spent_fixes(), notes: "QA's turns keep weakening the tests.".into() })
        }
    }

    /// Where a fault in the code goes. `run` is how the plan failed, if that is what showed it.
    fn fix(&mut self, notes: String, run: Option<Outcomes>, cause: &Cause) -> Next<Self> {
        let before = std::mem::replace(&mut self.last_failure, run);
        if self.target_env == TargetEnv::Dev {
            goto!(report { notes })
        } else if before.is_some() && before == self.last_failure {
            self.ask(format!("The last fix changed nothing: the run fails just as it did.\n\n{notes}"))
        } else if self.fixes.take(REPAIRS) || (*cause == Cause::Evidence && self.bonus_fix.take(1)) {
            goto!(apply_fixes { notes, operator: String::new() })
        } else {
            goto!(give_up { spent: self.spent_fixes(), notes })
        }
    }

    /// Where a fault around the product goes. The same `blockers` twice running get no second fixer.
    fn set_up_again(&mut self, blockers: String, notes: String) -> Next<Self> {
        if blockers != self.last_blockers && self.setup_fixes.take(SETUP_FIXES) {
            self.last_blockers = blockers;
            goto!(setup_fix { notes })
        } else {
            self.ask(format!("QA still cannot run the product.\n\n{notes}"))
        }
    }

    /// Nobody is asked for an answer that no attempt is left to act on.
    fn ask(&mut self, notes: String) -> Next<Self> {
        if self.fixes.take(REPAIRS) {
            goto!(gate { notes })
        } else {
            goto!(give_up { spent: self.spent_fixes(), notes })
        }
    }

    fn follow(&mut self, answer: Answer, notes: String) -> Next<Self> {
        self.last_failure = None;
        match answer.scope {
            Scope::Story => goto!(apply_fixes { notes, operator: answer.text }),
            Scope::Epic => goto!(end { end: QaEnd::Replan { operator_notes: answer.text } }),
        }
    }

    fn spent_fixes(&self) -> Spent {
        Spent::Fixes((self.fixes + self.bonus_fix).used())
    }

    fn labels(&self) -> Labels {
        [("work_id", self.story.clone())].into()
    }
}
