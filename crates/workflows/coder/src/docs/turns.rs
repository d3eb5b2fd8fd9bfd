use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;

use crate::shared::story::{Story, StoryVars};

/// The variables of both prompts.
#[derive(Serialize)]
pub(crate) struct BookVars {
    #[serde(flatten)]
    pub(crate) story: StoryVars,
    pub(crate) docs_path: PathBuf,
    pub(crate) features_root: PathBuf,
    pub(crate) changes: Vec<RepoWork>,
}

/// What a story changed in one repository, its planning documents aside.
#[derive(Serialize, Deserialize)]
pub(crate) struct RepoWork {
    pub(crate) path: PathBuf,
    /// The commit to compare with.
    pub(crate) base: String,
    pub(crate) changed: Vec<String>,
}

impl BookVars {
    pub(super) fn new(cx: &Cx, story: &Story, features_root: &Path, mut changes: Vec<RepoWork>) -> Self {
        for repo in &mut changes {
            repo.path = cx.paths().absolute(&repo.path);
        }
        Self {
            story: story.vars(cx),
            docs_path: cx.paths().absolute(&story.docs_root),
            features_root: cx.paths().absolute(features_root),
            changes,
        }
    }
}

#[turn(prompt = "document-story", reply = Documented, power = "medium", stub = Documented::default())]
pub(crate) struct DocumentStory {
    #[serde(flatten)]
    pub(crate) book: BookVars,
    /// The references that some node must cite.
    pub(crate) obligations: Vec<String>,
    pub(crate) gate_notes: String,
    pub(crate) review_notes: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Documented {
    pub(super) status: Writing,
    /// The id of each node that you added or changed, as `path#anchor`.
    #[serde(default)]
    pub(super) nodes: Vec<String>,
    /// What you changed in the book, or why nothing needed it; if blocked, the question for a person.
    #[serde(default)]
    pub(super) notes: String,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Writing {
    /// The book now describes the change, in the `nodes` that you list.
    #[default]
    Documented,
    /// The book was true and complete already, and cites all the changed code.
    NotRequired,
    /// The code contradicts the story or a documented requirement.
    Blocked,
}

#[turn(
    prompt = "review-story-documentation",
    reply = Reviewed,
    power = "high",
    stub = Reviewed { status: Opinion::Approved, notes: String::new() }
)]
pub(crate) struct ReviewDocumentation<'a> {
    #[serde(flatten)]
    pub(crate) book: BookVars,
    pub(crate) author_status: Writing,
    pub(crate) author_notes: &'a str,
    pub(crate) nodes: &'a BTreeSet<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Reviewed {
    pub(super) status: Opinion,
    /// For `revise`, every change needed, each with its node; if blocked, the question for a person.
    /// An approval needs none.
    #[serde(default)]
    pub(super) notes: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Opinion {
    /// The book is true and complete for this change.
    Approved,
    /// The writer can fix what is wrong.
    Revise,
    /// Only a product decision can settle what the book should say.
    Blocked,
}
