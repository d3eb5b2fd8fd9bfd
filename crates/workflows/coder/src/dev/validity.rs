//! The check that a plan can be dispatched, and its repair.

use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_kit::book::{self, PlanContext, PlanService};
use workhorse_kit::findings::Findings;
use workhorse_kit::repair::{Judgement, RepairLoop, Repaired};
use workhorse_kit::workspace::{Member, Workspace};

use super::nodes::describe_workspace;
use super::turns::RefinePlan;
use crate::shared::paths::PLAN_FILE;
use crate::shared::plan::{leads_down, unmarked};
use crate::shared::schemas::Progress;
use crate::shared::story::Story;

#[derive(Serialize, Deserialize)]
pub(super) struct PlanValidity(pub(super) Story);

impl RepairLoop for PlanValidity {
    type Report = Findings;

    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<Findings>> {
        Ok(cx.node(check_plan(&self.0)).await?.judgement())
    }

    async fn repair(&self, cx: &mut Cx, findings: &Findings, answer: Option<&str>) -> Result<Repaired> {
        let notes = format!("The workflow cannot use the plan as it is:\n\n{findings}");
        let repos = cx.node(describe_workspace()).await?;
        let turn = RefinePlan::new(cx, &self.0, repos, &notes, answer);
        let planned = self.0.write(cx, turn, "").await?;
        Ok(match planned.status {
            Progress::Done => Repaired::Tried,
            Progress::Blocked => Repaired::GaveUp(planned.summary),
        })
    }
}

#[node]
fn check_plan(at: &Paths, story: &Story) -> Result<Findings> {
    let (workspace, spec_dir) = (Workspace::of(at)?, at.repo_dir.join(&story.spec_dir));
    let mut findings = Findings::default();
    if !spec_dir.join(PLAN_FILE).is_file() {
        findings.add("no-plan", PLAN_FILE, "the spec folder has no such file");
    }
    let mut context = match PlanContext::read(&spec_dir) {
        Ok(Some(context)) => context,
        Ok(None) if workspace.members().len() == 1 => return Ok(findings),
        Ok(None) => {
            findings.add("no-context", PlanContext::FILE, "a workspace of several repos needs this file");
            return Ok(findings);
        }
        Err(book::Error::Refused(why)) => {
            findings.add("invalid-context", PlanContext::FILE, why);
            return Ok(findings);
        }
        Err(other) => return Err(other.into()),
    };

    let as_written = context.clone();
    fix_notation(&mut context, &workspace, &spec_dir);
    if context != as_written {
        context.write(&spec_dir)?;
    }
    for problem in context.problems(&spec_dir) {
        findings.add("invalid-context", PlanContext::FILE, problem);
    }
    for service in &context.services {
        match workspace.member(&service.repo) {
            Ok(repo) => misplaced(repo, service)
                .into_iter()
                .for_each(|why| findings.add("no-service", service.key(), why)),
            Err(unknown) => findings.add("unknown-repo", service.key(), unknown),
        }
    }
    Ok(findings)
}

/// Corrects what is not worth a turn: a repo name's case, a plan file given from the repo's root,
/// and a service left out of the order.
fn fix_notation(context: &mut PlanContext, workspace: &Workspace, spec_dir: &Path) {
    let spelt = |repo: &str| workspace.member(repo).map_or(repo, |member| &member.name).to_owned();
    for service in &mut context.services {
        service.repo = spelt(&service.repo);
        let from_above = spec_dir.ancestors().map(|folder| folder.join(&service.plan_file));
        let in_spec_dir = from_above
            .filter(|file| file.is_file())
            .find_map(|file| Some(file.strip_prefix(spec_dir).ok()?.to_str()?.to_owned()));
        service.plan_file = in_spec_dir.unwrap_or_else(|| service.plan_file.clone());
    }
    let order = &mut context.implementation_order;
    for key in order.iter_mut() {
        if let Some((repo, path)) = key.split_once("::") {
            *key = format!("{}::{path}", spelt(repo));
        }
    }
    for key in context.services.iter().map(PlanService::key) {
        if !order.is_empty() && !order.contains(&key) {
            order.push(key);
        }
    }
}

/// Why the service's path is not a service of this repo.
fn misplaced(repo: &Member, service: &PlanService) -> Option<String> {
    let path = Path::new(&service.path);
    if !leads_down(path) {
        return Some("`path` must lead down from the repo's root; use `.` for the root itself".into());
    }
    let dir = repo.path.join(path);
    let markers = if service.kind == "docs" { &[][..] } else { &repo.settings.workspace.service_markers };
    if service.new_service {
        None
    } else if !dir.is_dir() {
        Some("there is no such folder; correct `path`, or set `new_service` if the story creates it".into())
    } else {
        unmarked(&dir, markers)
    }
}
