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
}

#[node]
pub(super) fn describe_workspace(at: &Paths) -> Result<Vec<WorkspaceRepo>> {
    let workspace = Workspace::of(at)?;
    let repos = workspace.members().iter().map(|member| WorkspaceRepo {
        name: member.name.clone(),
        path: at.portable(&member.path),
        service_roots: member.settings.workspace.service_roots.clone(),
        service_markers: member.settings.workspace.service_markers.clone(),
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
