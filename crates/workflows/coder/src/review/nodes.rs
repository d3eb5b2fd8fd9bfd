use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::book::{self, ReviewVerdict};
use workhorse_kit::clean::Commits;
use workhorse_kit::commit::Scope;
use workhorse_kit::guard::Changes;

use super::turns::{Finding, RepoChanges};
use crate::shared::branches::{STORY_TRAILER, on_origin, repos};
use crate::shared::story::Story;
use crate::shared::suites::broken_old_tests;

/// Checks the branch out wherever it exists. Unless a `diff_base` was given, the baseline then
/// reaches back to where the branch left the trunk.
#[node]
pub(super) fn check_out(
    at: &Paths,
    repo: &str,
    branch: &str,
    baseline: &Baseline,
    diff_base: &str,
) -> Result<Baseline> {
    let (mut baseline, mut found) = (baseline.clone(), false);
    for repo in repos(at, repo)? {
        if repo.git.has_branch(branch)? || repo.git.resolve(&on_origin(branch))?.is_some() {
            found = true;
            repo.git.switch(branch)?;
            if diff_base == "HEAD" {
                baseline = baseline.measured_from(&repo, &repo.git.trunk_base()?)?;
            }
        }
    }
    ensure!(found, "no repository has a branch `{branch}`; fetch it, or check the param `branch`");
    Ok(baseline)
}

/// The own changes of each repository that has any, or that has earlier commits for the story.
#[node]
pub(super) fn list_changes(
    at: &Paths,
    story: Option<String>,
    repo: &str,
    baseline: &Baseline,
) -> Result<Vec<RepoChanges>> {
    let mut all = Vec::new();
    for repo in repos(at, repo)? {
        let base = baseline.diff_base(&repo)?;
        let earlier = match story.as_ref().zip(base.as_ref()) {
            Some((slug, base)) => repo.git.unmerged_with_trailer(base, STORY_TRAILER, slug)?,
            None => Vec::new(),
        };
        let changes = RepoChanges {
            name: repo.name.clone(),
            path: at.portable(repo.git.root()),
            base: base.map(|base| base.short().to_owned()).unwrap_or_default(),
            changed: baseline.own_paths(&repo)?.iter().map(ToString::to_string).collect(),
            earlier_commits: earlier.iter().map(|commit| commit.sha.short().to_owned()).collect(),
        };
        if !changes.changed.is_empty() || !changes.earlier_commits.is_empty() {
            all.push(changes);
        }
    }
    Ok(all)
}

/// Each change to the tests that the guard leaves to the reviewer.
#[node]
pub(super) fn changed_expectations(at: &Paths, repo: &str, baseline: &Baseline) -> Result<Vec<String>> {
    let mut all = Vec::new();
    for repo in repos(at, repo)? {
        all.extend(Changes::since(baseline, &repo)?.report().for_review());
    }
    all.extend(broken_old_tests(at, baseline)?);
    Ok(all)
}

/// The work as it stands, in commits that are on no branch.
#[node]
pub(super) fn draft_work(at: &Paths, baseline: &Baseline) -> Result<Commits> {
    repos(at, "")?.iter().map(|repo| Ok((repo.name.clone(), Scope::own(baseline).draft(repo)?))).collect()
}

/// Opens a round. Finding ids restart with each, so the last round's answers must go.
#[node]
pub(super) fn record_verdict(at: &Paths, story: &Story, required: &[Finding]) -> Result<()> {
    let (book, _) = story.in_book(at)?;
    book.clear_review_round(&story.slug)?;
    Ok(book.record_review(&story.slug, &review_of(required))?)
}

fn review_of(required: &[Finding]) -> book::Review {
    let verdict = if required.is_empty() { ReviewVerdict::Approved } else { ReviewVerdict::NeedsChanges };
    book::Review { verdict, required: required.iter().map(|finding| finding.id.clone()).collect() }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Settled {
    #[default]
    Verified,
    /// These findings lack proof, each with the reason.
    Open(String),
    /// These need a person.
    Blocked(String),
}

/// Checks the proof that the resolution gives for each required finding.
#[node]
pub(super) fn settle(
    at: &Paths,
    story: &Story,
    required: &[Finding],
    baseline: &Baseline,
    seen: &Commits,
) -> Result<Settled> {
    let (book, _) = story.in_book(at)?;
    // The applier could have struck findings from the file; the journal's list is the one that counts.
    book.record_review(&story.slug, &review_of(required))?;
    let settlement = book.settle_review(&story.slug, &changed_paths(at, baseline, seen)?)?;
    book.record_settlement(&story.slug, &settlement)?;

    let described = |id: &str| {
        required.iter().find(|it| it.id == id).map_or_else(|| format!("- {id}"), Finding::to_string)
    };
    Ok(if settlement.any_blocked {
        let blocked: Vec<String> = settlement.blocked.iter().map(|id| described(id)).collect();
        Settled::Blocked(format!(
            "The fixer needs a decision, and says why in the review.\n\n{}",
            blocked.join("\n")
        ))
    } else if settlement.all_verified {
        Settled::Verified
    } else {
        let open = settlement
            .open
            .iter()
            .map(|open| format!("{}\n  Still open because: {}", described(&open.id), open.reason));
        Settled::Open(open.collect::<Vec<_>>().join("\n"))
    })
}

/// Each own change since the reviewer has `seen` the work, in every spelling that a resolution may cite it by.
fn changed_paths(at: &Paths, baseline: &Baseline, seen: &Commits) -> Result<Vec<PathBuf>> {
    let mut spellings = Vec::new();
    for repo in repos(at, "")? {
        let changed = match seen.get(&repo.name) {
            Some(seen) => repo.git.paths_changed(Some(seen), &Scope::own(baseline).draft(&repo)?)?,
            None => baseline.own_paths(&repo)?,
        };
        for path in changed {
            let absolute = repo.git.root().join(&path);
            spellings.extend([
                path.to_path_buf(),
                PathBuf::from(&repo.name).join(&path),
                at.portable(&absolute),
                absolute,
            ]);
        }
    }
    Ok(spellings)
}
