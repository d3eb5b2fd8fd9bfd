//! The pull requests of story mode.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use workhorse_engine::prelude::*;
use workhorse_kit::book::Book;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::forge::NewPull;
use workhorse_kit::git::RepoPath;
use workhorse_kit::workspace::{NamedRepo, Workspace};

use crate::shared::branches::{Home, Homes, docs_repo};
use crate::shared::paper;
use crate::shared::paths::{self, PLAN_FILE, QA_DIR};
use crate::shared::plan::Plan;
use crate::shared::pulls::{Proposed, propose};
use crate::shared::receipt::for_pull_request;
use crate::shared::remarks::{Remarks, list_remarks};
use crate::shared::story::Story;
use crate::shared::text::{bullets, literal};

const IMAGES: usize = 6;

/// How the story's pull requests stand; the best across repositories.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoryPr {
    #[default]
    Skipped,
    Exists,
    Opened,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct StoryPulls {
    story_pr: StoryPr,
    pub(super) pr_urls: Vec<String>,
    /// Each repository that was not pushed, and why.
    pub(super) offline: Vec<(String, String)>,
    #[serde(default, skip_serializing_if = "Remarks::is_empty")]
    pub(super) remarks: Remarks,
}

/// Proposes the story's branch in each repository that has work on it, but in the book's only if the
/// plan names it. A refusal stops the run once the others have been tried.
#[node]
pub(crate) fn propose_story(at: &Paths, story: &Story, homes: &Homes) -> Result<StoryPulls> {
    let (workspace, plan) = (Workspace::of(at)?, Plan::read(at, story)?);
    let mut planned = Vec::new();
    for service in &plan.services {
        planned.extend(workspace.repo(&service.repo)?);
    }
    let (mut pulls, mut refusals) = (StoryPulls::default(), Vec::new());
    let docs = docs_repo(&workspace)?;
    for repo in workspace.repos()?.into_iter().filter(|repo| *repo != docs || planned.contains(repo)) {
        if repo.git.current_branch()?.as_ref() != Some(&story.slug) {
            continue;
        }
        let base = &Home::of(homes, &repo.name)?.base;
        let title = Message::new(Kind::Feat, &repo.name, &story.heading).styled(&repo.git, &[])?.subject();
        let remarks = list_remarks(&repo.name, base).run(at)?;
        let body = describe(at, story, &docs, &repo, &remarks)?;
        pulls.remarks.extend(remarks);
        match propose(at, &repo.name, &NewPull::new(&story.slug, base, &title).with_body(&body)) {
            Ok(Proposed::Open(opened)) => {
                let stands = if opened.existed { StoryPr::Exists } else { StoryPr::Opened };
                pulls.story_pr = pulls.story_pr.max(stands);
                pulls.pr_urls.push(opened.pull.url);
            }
            Ok(Proposed::Offline(why)) => pulls.offline.push((repo.name, why.to_string())),
            Ok(Proposed::NothingNew | Proposed::Merged(_)) => {}
            Err(refusal) => refusals.push(format!("`{}`: {refusal:#}", repo.name)),
        }
    }
    ensure!(refusals.is_empty(), "cannot open a pull request in {}", refusals.join("\n"));
    Ok(pulls)
}

fn describe(
    at: &Paths,
    story: &Story,
    docs: &NamedRepo,
    repo: &NamedRepo,
    remarks: &Remarks,
) -> Result<String> {
    let mut parts = summary(&paths::book(at)?, &paper::find(at, story, PLAN_FILE))?;
    parts.push(format!("Story: `{}`", story.slug));
    parts.extend(remarks.for_pull_request());
    parts.extend(gallery(&images(at, story, docs)?, docs, repo)?);
    parts.extend(for_pull_request(at, std::slice::from_ref(story)));
    Ok(parts.join("\n\n"))
}

/// The first two paragraphs of the plan's summary.
fn summary(book: &Book, plan_file: &Path) -> Result<Vec<String>> {
    let Some(page) = book.document(plan_file)? else { return Ok(Vec::new()) };
    let spans = page.find_section("1. Summary").into_iter().flat_map(|section| &section.paragraphs);
    Ok(spans
        .take(2)
        .filter_map(|span| page.text().get(span.clone()))
        .map(|it| it.trim().to_owned())
        .collect())
}

/// QA's committed images, screenshots first.
fn images(at: &Paths, story: &Story, docs: &NamedRepo) -> Result<Vec<RepoPath>> {
    let kinds = ["png", "jpg", "jpeg", "gif", "webp"];
    let mut images = docs.git.files_at("HEAD", story.spec(at).dir().join(QA_DIR))?;
    images.retain(|path| {
        path.extension().is_some_and(|kind| kinds.iter().any(|it| kind.eq_ignore_ascii_case(it)))
    });
    images.sort_by_key(|path| !path.parent().is_some_and(|folder| folder.ends_with("screenshots")));
    images.truncate(IMAGES);
    Ok(images)
}

/// The images themselves in the repository that has them, and their names in any other.
fn gallery(images: &[RepoPath], docs: &NamedRepo, repo: &NamedRepo) -> Result<Option<String>> {
    if images.is_empty() {
        return Ok(None);
    }
    if repo != docs {
        let names = bullets(images.iter().map(|path| literal(&path.to_string())));
        return Ok(Some(format!("QA's images are in {}:\n\n{names}", literal(&docs.name))));
    }
    // The host resolves such a link from the pull request's page. A commit outlives its branch.
    let head = docs.git.require("HEAD")?;
    let shown = images.iter().map(|path| {
        let name = literal(&path.file_stem().unwrap_or_default().to_string_lossy());
        format!("![{name}](../blob/{head}/{}?raw=true)", in_url(path))
    });
    Ok(Some(format!("QA's images:\n\n{}", shown.collect::<Vec<_>>().join("\n"))))
}

fn in_url(path: &Path) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED).to_string()
}
