use std::fmt;
use std::path::PathBuf;

use workhorse_engine::prelude::*;

pub(crate) use super::nodes::WorkspaceRepo;
use crate::shared::plan::{Plan, Service, skill_files};
use crate::shared::product::{Product, describe_product};
use crate::shared::schemas::{Progress, TargetEnv};
use crate::shared::service_checks::CheckCommand;
use crate::shared::story::{Story, StoryVars};
use crate::shared::suites::gate_commands;

#[turn(prompt = "plan-story", reply = Planned, power = "high", stub = Planned::default())]
pub(crate) struct PlanStory {
    #[serde(flatten)]
    pub(crate) story: StoryVars,
    pub(crate) repos: Vec<WorkspaceRepo>,
}

impl PlanStory {
    pub(super) fn new(cx: &Cx, story: &Story, mut repos: Vec<WorkspaceRepo>) -> Self {
        for repo in &mut repos {
            repo.path = cx.paths().absolute(&repo.path);
        }
        Self { story: story.vars(cx), repos }
    }
}

#[turn(prompt = "refine-plan", reply = Planned, power = "high", stub = Planned::default())]
pub(crate) struct RefinePlan<'a> {
    #[serde(flatten)]
    pub(crate) plan: PlanStory,
    pub(crate) review_notes: &'a str,
    pub(crate) operator_context: &'a str,
}

impl<'a> RefinePlan<'a> {
    pub(super) fn new(
        cx: &Cx,
        story: &Story,
        repos: Vec<WorkspaceRepo>,
        notes: &'a str,
        answer: Option<&'a str>,
    ) -> Self {
        Self {
            plan: PlanStory::new(cx, story, repos),
            review_notes: notes,
            operator_context: answer.unwrap_or_default(),
        }
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Planned {
    pub(super) status: Progress,
    /// The plan in two sentences; if blocked, the question, and what each answer would change.
    #[serde(default)]
    pub(super) summary: String,
}

#[turn(prompt = "check-code-reuse", reply = ReuseCheck, power = "high", stub = ReuseCheck::default())]
pub(crate) struct CheckCodeReuse {
    #[serde(flatten)]
    pub(crate) story: StoryVars,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ReuseCheck {
    pub(super) status: Reuse,
    #[serde(default)]
    findings: Vec<Overlap>,
    /// What you searched, in a sentence.
    #[serde(default)]
    summary: String,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reuse {
    /// The plan rebuilds nothing that exists.
    #[default]
    Ok,
    /// It does, and `findings` says where.
    NeedsRework,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Overlap {
    /// What the plan would build.
    intended: String,
    /// The code that already does it, as `path::name`.
    existing: String,
    /// How the plan should use it.
    recommendation: String,
}

impl fmt::Display for ReuseCheck {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "The plan rebuilds code that exists. {}\n", self.summary)?;
        self.findings.iter().try_for_each(|Overlap { intended, existing, recommendation }| {
            writeln!(f, "- Planned: {intended}\n  Exists: {existing}\n  Instead: {recommendation}")
        })
    }
}

#[turn(prompt = "implement-plan", reply = Implemented, power = "high", stub = Implemented::default())]
pub(crate) struct ImplementPlan {
    #[serde(flatten)]
    pub(crate) story: StoryVars,
    pub(crate) plan_file: PathBuf,
    pub(crate) service_path: PathBuf,
    pub(crate) service_type: String,
    /// The keys of the plan's other services.
    pub(crate) other_services: Vec<String>,
    pub(crate) verification: String,
    pub(crate) impl_instruction_paths: Vec<PathBuf>,
    pub(crate) qa_run_plan: Vec<QaRun>,
    pub(crate) qa_stack: String,
    pub(crate) docs_path: PathBuf,
    pub(crate) gate_commands: Vec<CheckCommand>,
    pub(crate) operator_context: String,
    #[serde(flatten)]
    pub(crate) has: Product,
    /// The stack manifest, from `docs_path`.
    pub(crate) stack_manifest: String,
}

/// How QA will exercise one service.
#[derive(Serialize)]
pub(crate) struct QaRun {
    pub(crate) label: String,
    pub(crate) qa_mode: String,
    pub(crate) qa_skills: Vec<PathBuf>,
}

impl ImplementPlan {
    pub(super) async fn new(
        cx: &mut Cx,
        story: &Story,
        plan: &Plan,
        service: &Service,
        target_env: TargetEnv,
        manifest: &str,
        answer: Option<String>,
    ) -> Result<Self> {
        let mut gate_commands = cx.node(gate_commands(service)).await?;
        for check in &mut gate_commands {
            check.dir = cx.paths().absolute(&check.dir);
        }
        let mut qa_run_plan = Vec::new();
        for service in plan.runnable() {
            let qa_skills = skill_files(cx, &service.qa_skills_for(target_env))?;
            qa_run_plan.push(QaRun {
                label: service.label.clone(),
                qa_mode: service.qa_mode.clone(),
                qa_skills,
            });
        }
        Ok(Self {
            story: story.vars(cx),
            plan_file: cx.paths().absolute(story.spec_dir.join(&service.plan_file)),
            service_path: cx.paths().absolute(service.repo_dir.join(&service.path)),
            service_type: service.kind.clone(),
            other_services: plan
                .services
                .iter()
                .filter(|other| *other != service)
                .map(Service::key)
                .collect(),
            verification: service.verification.clone(),
            impl_instruction_paths: skill_files(cx, &service.skills)?,
            qa_run_plan,
            qa_stack: plan.qa_stack.clone(),
            docs_path: cx.paths().absolute(&story.docs_root),
            gate_commands,
            operator_context: answer.unwrap_or_default(),
            has: cx.node(describe_product(story, manifest)).await?,
            stack_manifest: manifest.into(),
        })
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Implemented {
    pub(super) status: Progress,
    /// What you built and what you ran to see it work; if blocked, the question for a person.
    #[serde(default)]
    pub(super) notes: String,
}
