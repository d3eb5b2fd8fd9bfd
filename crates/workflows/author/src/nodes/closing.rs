//! The checks of the whole plan, before it is committed.

use std::collections::BTreeSet;
use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::Document;
use workhorse_kit::book::{Book, Epic, doctor};
use workhorse_kit::findings::Findings;
use workhorse_kit::gate::Acceptance;
use workhorse_kit::git::{Repo, Sha};

use super::intake::queued_epics;
use crate::shared::paths::{Layout, epic_of_file};

/// Finds the epics, seeds and stories that `start` had and that are gone. `doctor` cannot see a clean removal.
#[node]
pub(crate) fn check_reconciled(at: &Paths, layout: &Layout, start: Option<Sha>) -> Result<Findings> {
    let mut findings = Findings::default();
    let Some((repo, start)) = Repo::find(&at.repo_dir)?.zip(start) else { return Ok(findings) };
    let book = layout.book(at)?;
    let epics = book.epics();
    for before in epics_at(&book, &repo, &start)? {
        let name = &before.name;
        let mut dropped = |kind: &str, subject: &str| {
            let message =
                format!("this {kind} is in commit {}, where the run began, and is gone", start.short());
            keyed(&mut findings, &format!("dropped-{kind}"), subject, &message);
        };
        let renamed = || epics.iter().find(|now| !now.id.is_empty() && now.id == before.id);
        let Some(now) = epics.iter().find(|now| now.name == *name).or_else(renamed) else {
            dropped("epic", name);
            continue;
        };
        for seed in before.seeds.iter().filter(|seed| now.seed(&seed.id).is_none()) {
            dropped("seed", &format!("{name}/{}", seed.id));
        }
        for story in before.entries.iter().filter(|story| now.entry(&story.slug).is_none()) {
            dropped("story", &format!("{name}/{}", story.slug));
        }
    }
    Ok(findings)
}

fn epics_at(book: &Book, repo: &Repo, commit: &Sha) -> Result<Vec<Epic>> {
    let mut epics = Vec::new();
    for file in repo.paths_changed(None, commit)? {
        let Some(name) = epic_of_file(book, &repo.root().join(&file)) else { continue };
        let bytes = repo.file_at(commit, &file)?.unwrap_or_default();
        let document = Document::parse(String::from_utf8_lossy(&bytes))
            .with_context(|| format!("cannot read `{file}` as it was in commit {}", commit.short()))?;
        epics.push(Epic::from_document(&name, &document));
    }
    Ok(epics)
}

/// What `doctor` holds against the plan. The feature book is not this workflow's to edit.
#[node]
pub(crate) fn check_integrity(at: &Paths, layout: &Layout) -> Result<Findings> {
    let book = layout.book(at)?;
    let paths = book.paths();
    let in_book = |path: &str| {
        [paths.features_root(), paths.knowledge_root()]
            .iter()
            .any(|root| paths.root().join(path).starts_with(root))
    };
    let mut findings = Findings::default();
    for finding in book.doctor(&doctor::Options::default())?.findings {
        if !finding.is_error() || in_book(&finding.path) {
            info!("doctor: {finding}");
            continue;
        }
        let name = if finding.reference.is_empty() { &finding.path } else { &finding.reference };
        let subject = Path::new(&finding.epic).join(name);
        keyed(&mut findings, finding.code.as_str(), &subject.to_string_lossy(), &finding.message);
    }
    Ok(findings)
}

/// Whether the queue gives `workhorse-coder` written stories to build.
#[node]
pub(crate) fn check_artifacts(at: &Paths, layout: &Layout) -> Result<Findings> {
    let book = layout.book(at)?;
    let (epics, mut findings) = queued_epics(&book);
    let mut all_done = true;
    for epic in &epics {
        if epic.entries.is_empty() {
            findings.add("no-stories", &epic.name, "this queued epic has no story");
        }
        for story in book.stories(epic) {
            all_done &= story.is_done();
            if let Some(why) = &story.unreadable {
                findings.add("unreadable", &story.path, why);
            } else if !story.has_file {
                findings.add("missing-story-file", &story.path, "the file is missing");
            } else if !story.is_authored() {
                findings.add(
                    "unwritten-story",
                    &story.path,
                    format!("not written: {}", story.unwritten_titles()),
                );
            }
        }
    }
    if all_done && findings.is_empty() {
        findings.add("nothing-to-build", &layout.epics_dir, "every queued story is done already");
    }
    Ok(findings)
}

/// Adds a problem whose subject is the key that an answer can waive it by: one word.
fn keyed(findings: &mut Findings, code: &str, subject: &str, message: &str) {
    findings.add(code, format!("{code}:{}", subject.replace(char::is_whitespace, "%20")), message);
}

/// The problems that nobody has waived, if there are any.
pub(crate) fn unaccepted(mut findings: Findings, accepted: &BTreeSet<String>) -> Option<Findings> {
    findings.0.retain(|finding| !accepted.contains(&finding.subject));
    (!findings.is_empty()).then_some(findings)
}

/// The question to ask about them. Its text is a sub-flow's param, so rewording it stops a run that waits on it.
pub(crate) fn question_on(findings: &Findings) -> String {
    let example = findings.0.first().map_or("", |finding| &finding.subject);
    format!(
        "{findings}\n\nMend each problem. To let one stand, put a line with its key in the answer, like this: \
         `- accept: {example} <your reason>`"
    )
}

/// The keys of the problems that an answer accepts.
pub(crate) fn accepted_in(answer: &str, findings: &Findings) -> Vec<String> {
    let accepted = Acceptance::read(answer).among(&findings.0, |finding| Some(&finding.subject));
    accepted.into_iter().map(|finding| finding.subject.clone()).collect()
}
