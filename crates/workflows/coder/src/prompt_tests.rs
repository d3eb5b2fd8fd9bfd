//! Every prompt, rendered for a repository that has only web skills.

mod checks;
mod docs;
mod dream;
mod fix;
mod genesis;
mod lanes;
mod qa;
mod ship;
mod task;

use workhorse_engine::testing::Gallery;
use workhorse_engine::{Paths, Turn};

use crate::dev::turns::{CheckCodeReuse, ImplementPlan, PlanStory, QaRun, RefinePlan, WorkspaceRepo};
use crate::review::turns::{
    ApplyReview, CodeReuse, CodeReview, RepoChanges, ReviewImplementation, UnderReview,
};
use crate::shared::operator::ResolveOperator;
use crate::shared::product::Product;
use crate::shared::schemas::Rigor;
use crate::shared::service_checks::{CheckCommand, FixLint};
use crate::shared::story::StoryVars;
use crate::turns::ReplanEpic;

#[test]
fn every_prompt_reads_as_its_snapshot_and_stored_names_are_kept() {
    let repo = tempfile::tempdir().unwrap();
    let mut gallery = Gallery::new(&crate::registry(), repo.path()).unwrap();
    dev(&mut gallery);
    review(&mut gallery);
    checks::render(&mut gallery);
    docs::render(&mut gallery);
    dream::render(&mut gallery);
    fix::render(&mut gallery);
    genesis::render(&mut gallery);
    lanes::render(&mut gallery);
    qa::render(&mut gallery);
    ship::render(&mut gallery);
    task::render(&mut gallery);
    blocks(&mut gallery);
    gallery.stored_names().check(concat!(env!("CARGO_MANIFEST_DIR"), "/stored-names.txt")).unwrap();
    gallery.finish().unwrap();
}

fn snapshot(gallery: &mut Gallery, turn: &impl Turn) {
    let (name, text) = gallery.render(turn).unwrap();
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

fn story() -> StoryVars {
    StoryVars {
        story_slug: "cart-total".into(),
        story_path: "/acme/docs/epics/0001-cart/stories/cart-total/story.md".into(),
        spec_dir: "/acme/docs/specs/cart-total".into(),
    }
}

fn dev(gallery: &mut Gallery) {
    let plan = || {
        let (service_roots, service_markers) = (vec!["apps".into()], vec!["package.json".into()]);
        let repo = WorkspaceRepo {
            name: "acme".into(),
            path: "/acme".into(),
            service_roots,
            service_markers,
            is_one_unit: false,
        };
        PlanStory { story: story(), repos: vec![repo] }
    };
    snapshot(gallery, &plan());
    snapshot(gallery, &CheckCodeReuse { story: story() });
    let (review_notes, operator_context) = ("Is tax part of the total?", "Yes, always.");
    snapshot(gallery, &RefinePlan { plan: plan(), review_notes, operator_context });
    let implement = ImplementPlan {
        story: story(),
        plan_file: "/acme/docs/specs/cart-total/plan.md".into(),
        service_path: "/acme/apps/shop".into(),
        service_type: "web".into(),
        other_services: vec!["acme::apps/admin".into()],
        verification: String::new(),
        impl_instruction_paths: vec!["/acme/.claude/skills/web-standards/SKILL.md".into()],
        qa_run_plan: vec![QaRun {
            label: "the shop".into(),
            qa_mode: "playwright".into(),
            qa_skills: vec![],
        }],
        qa_stack: String::new(),
        docs_path: "/acme".into(),
        gate_commands: vec![CheckCommand {
            setup: Some("make deps".into()),
            failing: vec!["cart > rounds".into()],
            more_failing: Some(40),
            ..CheckCommand::new("make test", "/acme/apps/shop".into())
        }],
        operator_context: String::new(),
        has: Product { has_book: true, has_stack: true },
        stack_manifest: "qa-stack.yml".into(),
    };
    snapshot(gallery, &implement);
    let fix = FixLint {
        story: story(),
        service: "acme/apps/shop",
        cwd: "/acme/apps/shop".into(),
        lint_command: "make test",
        lint_output: "expected 12, got 10\n(the command exited with code 2)",
        operator_context: "",
        is_hook: false,
    };
    snapshot(gallery, &fix);
}

fn review(gallery: &mut Gallery) {
    let work = || {
        let changed = vec!["apps/shop/cart.js".into(), "apps/shop/cart.test.js".into()];
        let repo = RepoChanges {
            name: "acme".into(),
            path: "".into(),
            base: "1a2b3c4".into(),
            changed,
            earlier_commits: vec![],
        };
        UnderReview::new(&Paths::of_repo("/acme"), story(), vec![repo])
    };
    snapshot(gallery, &CodeReview { work: work(), branch: "", pr_number: None });
    snapshot(gallery, &CodeReuse { work: work() });
    let verdict = ReviewImplementation {
        work: work(),
        rigor: Rigor::Full,
        code_review_result: "One defect.\n\n- `apps/shop/cart.js:9`: An empty cart throws. Fix: return 0."
            .into(),
        code_reuse_result: "No findings.".into(),
        changed_expectations: vec![
            "`apps/shop/cart.test.js`: `adds tax` had `expect(total).toBe(10)`, and has `expect(total).toBe(12)`".into(),
        ],
        instruction_paths: vec!["/acme/.claude/skills/web-standards/SKILL.md".into()],
    };
    snapshot(gallery, &verdict);
    let review_notes =
        "- Finding 1 (Major), apps/shop/cart.js:9: An empty cart throws.\n  Required fix: Return 0.";
    snapshot(gallery, &ApplyReview { story: story(), review_notes, operator_feedback: "" });
}

fn blocks(gallery: &mut Gallery) {
    let context_path = story().story_path.with_file_name("context.md");
    let block_notes = "Is tax part of the total?";
    snapshot(gallery, &ResolveOperator { story: story(), block_stage: "plan", block_notes, context_path });
    snapshot(
        gallery,
        &ReplanEpic { story: story(), epic: "0001-cart", operator_context: "There is no guest cart." },
    );
}
