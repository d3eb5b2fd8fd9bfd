use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::workspace::Workspace;

use crate::shared::branches;
use crate::shared::plan::Plan;
use crate::shared::story::Story;

/// A repository as the planner is told of it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct WorkspaceRepo {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) service_roots: Vec<String>,
    pub(crate) service_markers: Vec<String>,
    /// It is built and tested as a whole, so a plan has no services to name.
    #[serde(default)]
    pub(crate) is_one_unit: bool,
}

#[node]
pub(super) fn describe_workspace(at: &Paths) -> Result<Vec<WorkspaceRepo>> {
    let workspace = Workspace::of(at)?;
    let repos = workspace.members().iter().map(|member| WorkspaceRepo {
        name: member.name.clone(),
        path: at.portable(&member.path),
        service_roots: member.settings.workspace.service_roots.clone(),
        service_markers: member.settings.workspace.service_markers.clone(),
        is_one_unit: member.settings.workspace.service_roots.is_empty()
            && member.settings.services.keys().all(|key| key == ".")
            && member.project().services().iter().all(|service| service.path == "."),
    });
    Ok(repos.collect())
}

/// Puts each repository that the plan names on the branch.
#[node]
pub(super) fn claim_repos(at: &Paths, story: &Story, plan: &Plan, branch: &str) -> Result<()> {
    let workspace = Workspace::of(at)?;
    for member in workspace.members().iter().filter(|member| plan.names(&member.name)) {
        if let Some(repo) = workspace.repo(&member.name)? {
            branches::claim(&repo, branch, &story.slug)?;
        } else {
            warn!("`{}` is not a git repository, so work in it will not be committed", member.name);
        }
    }
    Ok(())
}

/// The baseline after a change of branch, whose earlier commits are not this flow's doing.
#[node]
pub(super) fn follow_heads(at: &Paths, baseline: &Baseline) -> Result<Baseline> {
    Ok(baseline.clone().at_present_heads(&Workspace::of(at)?.repos()?)?)
}
