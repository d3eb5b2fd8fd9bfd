//! The services that a story's plan builds.

use std::path::{Component, Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_kit::book::{PlanContext, PlanService};
use workhorse_kit::workspace::Workspace;

use super::paths::PLAN_FILE;
use super::schemas::TargetEnv;
use super::story::Story;

/// One service of a plan, placed in the workspace.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Service {
    /// Its repo's name in the workspace.
    pub(crate) repo: String,
    /// That repo's folder, from the run's own.
    pub(crate) repo_dir: PathBuf,
    /// Its folder from that repo's root; `.` for the root.
    pub(crate) path: String,
    /// The repo's own word for what it is.
    pub(crate) kind: String,
    /// Its plan, from the spec folder.
    pub(crate) plan_file: String,
    pub(crate) skills: Vec<String>,
    /// What people call it.
    pub(crate) label: String,
    pub(crate) qa_mode: String,
    pub(crate) qa_skills: Vec<String>,
    /// The repo's own advice on verifying a change.
    pub(crate) verification: String,
}

impl Service {
    /// `<repo>::<path>`.
    pub(crate) fn key(&self) -> String {
        format!("{}::{}", self.repo, self.path)
    }

    /// Its QA skills, without those for a local product unless that is the target.
    pub(crate) fn qa_skills_for(&self, target: TargetEnv) -> Vec<String> {
        let applies = |skill: &&String| target == TargetEnv::Local || !skill.ends_with("-local");
        self.qa_skills.iter().filter(applies).cloned().collect()
    }

    fn place(at: &Paths, workspace: &Workspace, planned: &PlanService) -> Result<Self> {
        let member = workspace.member(&planned.repo)?;
        let (template, settings) = (&member.settings.template, &member.settings.workspace);
        let label =
            ["backend_layer_name", "mobile_layer_name"].iter().find_map(|key| template.get(*key)?.as_str());
        let verification = settings.verification.as_ref();
        Ok(Self {
            repo: member.name.clone(),
            repo_dir: at.portable(&member.path),
            path: planned.path.clone(),
            kind: planned.kind.clone(),
            plan_file: planned.plan_file.clone(),
            skills: planned.skills.iter().map(|skill| skill.replace('.', "-")).collect(),
            label: label.unwrap_or(&planned.kind).to_owned(),
            qa_mode: settings.qa_mode.clone().unwrap_or_else(|| "cli".into()),
            qa_skills: settings.qa_skills.clone(),
            verification: verification
                .map(|it| it.as_str().map_or_else(|| it.to_string(), Into::into))
                .unwrap_or_default(),
        })
    }
}

/// What a story's plan says to build.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// In the order to build them.
    pub(crate) services: Vec<Service>,
    /// What QA needs running, as the planner wrote it.
    pub(crate) qa_stack: String,
}

impl Plan {
    /// With no `plan-context.json`, the plan is one service at the root of the first repo.
    pub(crate) fn read(at: &Paths, story: &Story) -> Result<Self> {
        let workspace = Workspace::of(at)?;
        let context = PlanContext::read(&at.repo_dir.join(&story.spec_dir))?.unwrap_or_else(|| {
            let repo = workspace.members().first().map(|member| member.name.clone()).unwrap_or_default();
            let (path, kind, plan_file) = (".".into(), "unknown".into(), PLAN_FILE.into());
            let whole_repo = PlanService { repo, path, kind, plan_file, ..PlanService::default() };
            PlanContext { services: vec![whole_repo], ..PlanContext::default() }
        });
        let services =
            context.ordered_services().into_iter().map(|planned| Service::place(at, &workspace, planned));
        Ok(Self {
            services: services.collect::<Result<_>>()?,
            qa_stack: context.qa_stack.as_ref().map(serde_json::to_string).transpose()?.unwrap_or_default(),
        })
    }

    /// Whether it builds anything in this repo.
    pub(crate) fn names(&self, repo: &str) -> bool {
        self.services.iter().any(|service| service.repo == repo)
    }

    /// The services that QA can run.
    pub(crate) fn runnable(&self) -> impl Iterator<Item = &Service> {
        self.services.iter().filter(|service| service.kind != "docs")
    }

    /// The skills of all its services, once each.
    pub(crate) fn skills(&self) -> Vec<String> {
        let skills = self.services.iter().flat_map(|service| service.skills.iter().cloned());
        skills.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}

#[node(stub = Plan { services: vec![Service::default()], ..Plan::default() })]
pub(crate) fn read_plan(at: &Paths, story: &Story) -> Result<Plan> {
    Plan::read(at, story)
}

/// The files of the named skills, absolute.
pub(crate) fn skill_files(cx: &mut Cx, names: &[String]) -> Result<Vec<PathBuf>> {
    Ok(cx.skill_files(names)?.into_iter().map(|file| cx.paths().repo_dir.join(file)).collect())
}

/// Whether a path stays inside the folder that it is joined to.
pub(crate) fn leads_down(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Why a folder is not a service's root, in a repo that marks its services with these files.
pub(crate) fn unmarked(dir: &Path, markers: &[String]) -> Option<String> {
    (!markers.is_empty() && !markers.iter().any(|marker| dir.join(marker).exists()))
        .then(|| format!("the folder is not a service's root, as it holds none of: {}", markers.join(", ")))
}
