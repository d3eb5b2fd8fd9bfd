use workhorse_engine::testing::Gallery;
use workhorse_engine::{Paths, Turn};
use workhorse_kit::book::Story;

use crate::epic::turns::{ReviewCoverage, SplitStories, WriteEpic};
use crate::nodes::whole::Claims;
use crate::parity::turns::{AssessParityUnit, ParityJob};
use crate::shared::demands::Demand;
use crate::shared::gate::{Blocks, Planner, ResolveOperator};
use crate::shared::paths::{EpicJob, Layout, PlanJob, RUBRIC, StoryJob};
use crate::story::turns::{AuditStory, DesignMockup, ReworkStory, WriteStory};
use crate::surveyor::turns::{AssessUnit, PartitionFindings, PlanUnits, ResolveSurvey, SurveyJob};
use crate::sweep::UnitJob;
use crate::sweep::turns::FixRecord;
use crate::turns::{DecomposeEpics, ResolveIntegrity, ReviewEpics, ReworkEpics};

#[test]
fn every_prompt_reads_as_its_snapshot_and_stored_names_are_kept() {
    let repo = tempfile::tempdir().unwrap();
    fs_err::create_dir(repo.path().join(".git")).unwrap();
    let at = Paths::of_repo(repo.path());
    let layout = Layout::resolve(&at, "", "").unwrap();
    let mut gallery = Gallery::new(&crate::registry(), repo.path()).unwrap();
    planning(&mut gallery, &at, &layout);
    surveying(&mut gallery, &layout);
    gallery.stored_names().check(concat!(env!("CARGO_MANIFEST_DIR"), "/stored-names.txt")).unwrap();
    gallery.finish().unwrap();
}

fn planning(gallery: &mut Gallery, at: &Paths, layout: &Layout) {
    let job = &PlanJob::new(layout.clone());
    snapshot(gallery, &DecomposeEpics { job, whole: true, to_root: job.story_to_root() });
    let story = "docs/epics/0001-reports/stories/export-csv/story.md";
    let claims = &Claims {
        delivered: [(story.into(), ["[csv] Export CSV".into(), "[pdf] Export PDF".into()].into())].into(),
        set_aside: [("[fax] Fax it".into(), "no story, since its seed in `0001-reports` is dropped".into())]
            .into(),
    };
    let demand = |key: &str, text: &str, needs_a_criterion| Demand {
        key: key.into(),
        text: text.into(),
        needs_a_criterion,
        criteria: Vec::new(),
    };
    let demands = &[
        demand("csv", "Export CSV", true),
        demand("csv.1", "dates in UTC", false),
        Demand::set_aside("[fax] Fax it"),
    ];
    snapshot(gallery, &ReviewEpics { job, stories: &[story.into()].into(), claims, demands });
    snapshot(gallery, &ReworkEpics { job, review_notes: "`export-csv` is in no epic.", whole: true });
    let block = &Blocks::default().next("integrity", &job.context_path, "- `cart` is no seed".into());
    snapshot(gallery, &ResolveIntegrity { layout, block: block.into() });

    let job = &EpicJob::new(layout, &layout.book(at).unwrap(), "0001-reports").unwrap();
    snapshot(gallery, &WriteEpic { job, rework_notes: "" });
    snapshot(gallery, &SplitStories { job, rework_notes: "No story covers the empty report." });
    snapshot(gallery, &ReviewCoverage { job });
    let block = &Blocks::default().next("coverage", &job.context_path, "Is PDF in scope?".into());
    snapshot(
        gallery,
        &ResolveOperator { planner: &Planner::new(layout, &job.epic_dir), block: block.into() },
    );

    let path = format!("{}/stories/export-csv/story.md", job.epic_dir);
    let job = &StoryJob::new(job, &Story { slug: "export-csv".into(), path, ..Story::default() });
    snapshot(gallery, &DesignMockup { job });
    let drawn = StoryJob { mockup_path: format!("{}/local/export.html", layout.mockup_dir), ..job.clone() };
    snapshot(gallery, &WriteStory { job: &drawn });
    snapshot(gallery, &AuditStory { job, prior_audit_findings: "", demands: &demands[..2] });
    let validation_errors = "- A1 (unobservable), at \"is fast\": No limit is given. Repair: Give one.";
    let prior_attempts = &format!("# Attempts ledger\n\n## Attempt 0\n\nFailed:\n{validation_errors}\n");
    snapshot(gallery, &ReworkStory { job, validation_errors, prior_attempts, operator_feedback: "" });
}

fn surveying(gallery: &mut Gallery, layout: &Layout) {
    let unit = |id: &str, path: &str, kind: &str, record: &str| UnitJob {
        unit_id: id.into(),
        unit_path: path.into(),
        unit_kind: kind.into(),
        record_path: format!("{}/findings/{record}.md", layout.survey_dir),
    };
    let job = &SurveyJob::new(layout, RUBRIC.into());
    let cart = &unit("src/cart", "src/cart", "folder", "src-cart");
    snapshot(gallery, &PlanUnits { job, plan_errors: "" });
    snapshot(gallery, &AssessUnit { job, unit: cart });
    snapshot(gallery, &FixRecord { job: cart, record_errors: "- finding 1 needs `evidence`" });
    snapshot(gallery, &PartitionFindings { job, partition_errors: "" });
    snapshot(
        gallery,
        &ResolveSurvey { job, block_stage: "survey-coverage", block_notes: "- `src/cart` is blocked" },
    );

    let job = &ParityJob {
        baseline_inventory: "legacy/inventory.json".into(),
        target_features: layout.features_dir.clone(),
        backlog: layout.backlog.clone(),
        epics_dir: layout.epics_dir.clone(),
        ..ParityJob::default()
    };
    let invoices = unit("legacy/shop/bills", "legacy/shop/bills.md", "legacy-surface", "legacy-shop-bills");
    snapshot(gallery, &AssessParityUnit { job, unit: &invoices });
}

fn snapshot(gallery: &mut Gallery, turn: &impl Turn) {
    let (name, text) = gallery.render(turn).unwrap();
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}
