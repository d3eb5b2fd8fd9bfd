use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::workspace::Workspace;

use crate::shared::branches::{Branch, docs_repo};
use crate::shared::plan::Plan;
use crate::shared::status::Status;
use crate::shared::story::Story;

/// A commit of a story's work.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Made {
    repo: String,
    pub(crate) commit: String,
    pub(crate) subject: String,
    /// It holds nothing but the story's own documents.
    pub(super) is_paperwork: bool,
}

#[node]
pub(super) fn was_given_up(at: &Paths, story: &Story) -> Result<bool> {
    Ok(Status::is_give_up(&story.in_book(at)?.1.status))
}

/// Commits the story's own changes in every repository that has any, and the files of its QA plan.
pub(super) fn commit_story(
    at: &Paths,
    story: &Story,
    baseline: &Baseline,
    branch: &Branch,
    qa_plan: &[PathBuf],
) -> Result<Vec<Made>> {
    let (workspace, plan) = (Workspace::of(at)?, Plan::read(at, story)?);
    let docs = docs_repo(&workspace)?;
    let paperwork = docs.git.those_inside(story.folders(at));

    let mut made = Vec::new();
    for repo in workspace.repos()? {
        let kind = if repo == docs && !plan.names(&repo.name) { Kind::Docs } else { Kind::Feat };
        let message = branch.sign(Message::new(kind, &repo.name, &story.heading), &story.slug);
        let committed = branch.commit_with(&repo, baseline, qa_plan, &message)?;
        if let Some(sha) = committed.commit.sha() {
            made.push(Made {
                commit: sha.short().to_owned(),
                subject: message.subject(),
                is_paperwork: repo == docs && committed.paths.iter().all(|path| path.is_within(&paperwork)),
                repo: repo.name,
            });
        }
    }
    Ok(made)
}
