//! A story's branch and its commits.

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::commit::Scope;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::workspace::{NamedRepo, Workspace};

use super::report::Made;
use crate::shared::branches::{self, STORY_TRAILER};
use crate::shared::plan::Plan;
use crate::shared::story::Story;

/// The repository that holds the book.
pub(crate) fn docs_repo(workspace: &Workspace) -> Result<NamedRepo> {
    workspace.docs_repo()?.with_context(|| {
        format!(
            "`{}` is not in a git repository; run `git init` there and commit",
            workspace.docs_root().display()
        )
    })
}

#[node]
pub(crate) fn claim_story_branch(at: &Paths, story: &Story) -> Result<()> {
    let workspace = Workspace::of(at)?;
    branches::claim(&workspace, &docs_repo(&workspace)?, &story.slug, &story.slug).map(drop)
}

#[node]
pub(crate) fn is_done(at: &Paths, story: &Story) -> Result<bool> {
    Ok(story.in_book(at)?.1.is_done())
}

/// Commits the story's own changes in every repository that has any.
#[node]
pub(crate) fn commit_story(at: &Paths, story: &Story, baseline: &Baseline) -> Result<Vec<Made>> {
    let (workspace, plan) = (Workspace::of(at)?, Plan::read(at, story)?);
    let docs = docs_repo(&workspace)?;
    let mut made = Vec::new();
    for repo in workspace.repos()? {
        let kind = if repo == docs && !plan.names(&repo.name) { Kind::Docs } else { Kind::Feat };
        let message = Message::new(kind, &repo.name, &story.heading).trailer(STORY_TRAILER, &story.slug);
        let committed = Scope::own(baseline).commit(&repo, &message.to_string())?;
        if let Some(sha) = committed.commit.sha() {
            made.push(Made { commit: sha.short().to_owned(), subject: message.subject(), repo: repo.name });
        }
    }
    Ok(made)
}
