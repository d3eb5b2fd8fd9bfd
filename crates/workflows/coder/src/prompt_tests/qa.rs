use workhorse_engine::testing::Gallery;
use workhorse_kit::qa::Verdict;
use workhorse_kit::qa::regression::{Attribution, FailingTest, Platform, SuiteRun};

use super::{snapshot, story};
use crate::qa::prove::turns::{AssessRun, Audit, PlanQa, ReviewPlan};
use crate::qa::turns::{
    FixRegression, ProductVars, RepairContext, ReportFailure, ReportPass, SetupFix, Triage,
};
use crate::shared::product::Product;
use crate::shared::qa_fixes::{ApplyQaFixes, QaVars};
use crate::shared::schemas::{Rigor, TargetEnv};

const PASSED: &str = "QA passed: 4 assertions passed, 0 failed, 0 steps";
const FAILED: &str =
    "QA failed: 3 assertions passed, 1 failed, 0 steps\n- `total`: expected `12.00`, saw `10.00`";
const GAP: &str = "- No scenario reloads the cart.";

pub(super) fn render(gallery: &mut Gallery) {
    let qa = || QaVars {
        story: story(),
        qa_dir: story().spec_dir.join("qa"),
        docs_path: "/acme".into(),
        target_env: TargetEnv::Local,
    };
    let product = || ProductVars {
        stack_manifest: "/acme/qa-stack.yml".into(),
        qa_skills: vec![],
        qa_stack: String::new(),
        has: Product { has_book: true, has_stack: true },
        without_screens: false,
    };
    let notes_dir = || "/acme/docs/qa".into();

    let context_notes = "- unmapped-change at `apps/shop/tax.js`: no node cites it";
    snapshot(gallery, &RepairContext { qa: qa(), context_notes });
    let findings = format!("The plan's review:\n\n{GAP}");
    snapshot(
        gallery,
        &PlanQa { qa: qa(), product: product(), notes_dir: notes_dir(), findings, refusals: &[GAP.into()] },
    );
    snapshot(gallery, &ReviewPlan { qa: qa(), refusals: &[GAP.into()] });
    snapshot(gallery, &AssessRun { qa: qa(), runner_notes: FAILED, unresolved: GAP });
    let rigor = Rigor::Full;
    snapshot(
        gallery,
        &Audit {
            without_change: "- `ac:1`: its proof fails without the change.".into(),
            to_confirm: "No criterion needs the changed code.".into(),
            qa: qa(),
            rigor,
            qa_notes: PASSED,
            earlier_findings: "",
            unresolved: GAP,
        },
    );
    snapshot(gallery, &Triage { qa: qa(), qa_notes: FAILED, may_rescope: true, notes_dir: notes_dir() });
    snapshot(gallery, &ApplyQaFixes { qa: qa(), qa_notes: FAILED, operator_feedback: "" });
    let qa_notes = "`qa-stack.yml` failed at `launch`: `launch` exited with code 127";
    snapshot(gallery, &SetupFix { qa: qa(), product: product(), qa_notes });

    let suite = SuiteRun {
        service: "acme::apps/shop".into(),
        platform: Platform::Web,
        status: Verdict::Failed,
        note: "`make e2e-journeys` exited with code 2".into(),
        log: Some("qa/regression-run-web-acme-apps-shop.log".into()),
        failing: vec![FailingTest { name: "checkout pays".into(), attribution: Attribution::Impacted }],
    };
    let stack_manifest = product().stack_manifest;
    snapshot(gallery, &FixRegression { qa: qa(), stack_manifest, suites: &[suite], attempt: 1 });

    let theirs = || QaVars { target_env: TargetEnv::Dev, ..qa() };
    snapshot(gallery, &ReportFailure { qa: theirs(), qa_notes: FAILED });
    snapshot(gallery, &ReportPass { qa: theirs(), qa_notes: PASSED });
}
