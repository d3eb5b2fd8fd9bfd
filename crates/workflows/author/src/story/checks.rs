//! What code can tell about a story: that it is whole, leaves nothing undecided, and cites what exists.

use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::{Document, anchor};
use workhorse_kit::book::{Book, Citation, Error, Story};
use workhorse_kit::findings::Findings;

use super::substance::{check_claims, check_substance};
use crate::shared::backlog::Backlog;
use crate::shared::demands::claimed_by;
use crate::shared::paths::{StoryJob, given};

/// Words that hand a decision on to whoever builds the story, in any case.
const PHRASES: &[&str] = &[
    "decision to surface",
    "decisions to surface",
    "open question",
    "open questions",
    "we should decide",
    "needs a decision",
    "accept or tune",
    "accept, or tune",
    "decide whether",
    "decide if",
    "decide between",
    "to be decided",
    "to be determined",
    "to be confirmed",
    "to be defined",
    "to be discussed",
];

/// These count only in capitals or before a colon, since a story may well be about a todo list.
const MARKERS: &[&str] = &["TBD", "TODO", "FIXME"];

/// `path` from the root, if it is a file.
#[node]
pub(super) fn existing_file(at: &Paths, path: &str) -> Result<Option<String>> {
    Ok(Some(given(at, path)).filter(|path| at.repo_dir.join(path).is_file()))
}

#[node(stub = true)]
pub(super) fn story_exists(at: &Paths, job: &StoryJob) -> Result<bool> {
    Ok(!matches!(job.layout.book(at)?.story(&job.story_slug, Some(&job.epic)), Err(Error::NotFound { .. })))
}

#[node]
pub(crate) fn check_story(at: &Paths, job: &StoryJob) -> Result<Findings> {
    let (book, mut findings) = (job.layout.book(at)?, Findings::default());
    match book.story(&job.story_slug, Some(&job.epic)) {
        Ok(story) if story.has_file => {
            if story.is_done() && !job.was_done {
                let message = "its status reads as done, so it would never be built; put back `Not started`";
                findings.add("marked-done", &story.path, message);
            }
            if let Some(why) = story.status_doubt() {
                findings.add("doubtful-status", &story.path, why);
            }
            let document = book.story_document(&story)?;
            check_text(&story, &document, &mut findings);
            check_substance(&book, &story, &document, &mut findings);
            let (epic, items) =
                (book.epic(&job.epic)?.unwrap_or_default(), Backlog::read(&book)?.with_notes());
            check_claims(&story, &document, &claimed_by(&epic, &story, &items), &mut findings);
            check_grounding(&book, job, &story, &mut findings)?;
        }
        Ok(_) => findings.add("missing-story-file", &job.story_path, "the file is missing"),
        Err(error @ (Error::NotFound { .. } | Error::Unreadable { .. })) => {
            findings.add("unreadable", &job.story_path, error);
        }
        Err(error) => return Err(error.into()),
    }
    Ok(findings)
}

fn check_text(story: &Story, document: &Document, findings: &mut Findings) {
    if !story.has_status_bullet {
        let message = "`## Implementation Status` must hold the bullet `- **Status**: Not started`";
        findings.add("no-status", &story.path, message);
    }
    for section in &story.unwritten_sections {
        findings.add("unwritten-story", &story.path, format!("the section `{section}` is missing or empty"));
    }
    let headings: Vec<_> = document.walk_sections().filter(|it| it.level > 0).map(|it| it.line).collect();
    for (number, line) in document.body_lines().filter(|(number, _)| !headings.contains(number)) {
        if let Some(words) = open_decision(line) {
            let message =
                format!("\"{words}\" leaves a decision open; make it and state the outcome, or reword");
            findings.add("open-decision", format!("{}:{number}", story.path), message);
        }
    }
}

fn open_decision(line: &str) -> Option<&'static str> {
    let lower = line.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let phrase = PHRASES.iter().find(|phrase| after_each(&lower, phrase).next().is_some());
    let is_marked = |marker: &&&str| {
        after_each(line, marker).next().is_some()
            || after_each(&lower, &marker.to_lowercase()).any(|rest| rest.starts_with(':'))
    };
    phrase.or_else(|| MARKERS.iter().find(is_marked)).copied()
}

/// What follows each place where `words` stand whole. A hyphen or an underscore is part of a word.
fn after_each<'a>(text: &'a str, words: &'a str) -> impl Iterator<Item = &'a str> {
    let in_word = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    let around = text.match_indices(words).map(move |(at, _)| (&text[..at], &text[at + words.len()..]));
    around
        .filter(move |(before, after)| !before.ends_with(in_word) && !after.starts_with(in_word))
        .map(|it| it.1)
}

fn check_grounding(book: &Book, job: &StoryJob, story: &Story, findings: &mut Findings) -> Result<()> {
    let epic = book.epic(&job.epic)?.unwrap_or_default();
    for seed in story.covers.iter().filter(|seed| epic.seed(seed).is_none()) {
        let message = format!("the story's entry in its epic covers `{seed}`, which is no seed of that epic");
        findings.add("dangling-seed", &story.slug, message);
    }

    let graph = book.graph();
    if graph.nodes().is_empty() {
        return Ok(());
    }
    let mut is_grounded = false;
    for citation in book.citations(story)? {
        match flaw(book, &citation) {
            Some(flaw) => findings.add("broken-link", &citation.href, flaw),
            None => is_grounded |= citation.path == job.mockup_path || graph.page(&citation.path).is_some(),
        }
    }
    if !is_grounded {
        let or_mockup = match job.mockup_path.as_str() {
            "" => String::new(),
            mockup => format!(", or its mockup `{mockup}`"),
        };
        let message =
            format!("link the part of `{}` that it changes or builds on{or_mockup}", job.layout.features_dir);
        findings.add("ungrounded", &story.path, message);
    }
    Ok(())
}

fn flaw(book: &Book, Citation { path, anchor: wanted, .. }: &Citation) -> Option<String> {
    if !book.paths().root().join(path).exists() {
        return Some(format!("this link leads to `{path}`, which does not exist"));
    }
    let is_markdown = Path::new(path).extension().is_some_and(|extension| extension == "md");
    let document = (is_markdown && !wanted.is_empty()).then(|| book.document(path).ok().flatten())??;
    let has_anchor = document.walk_sections().any(|section| anchor(&section.title) == *wanted);
    (!has_anchor).then(|| format!("`{path}` has no heading with the anchor `{wanted}`"))
}

#[cfg(test)]
mod tests {
    use super::open_decision;

    #[test]
    fn only_whole_words_leave_a_decision_open() {
        for open in [
            "TODO pick",
            "todo: pick",
            "Colour (TBD).",
            "We  Decide\twhether",
            "To be confirmed",
            "**FIXME**",
        ] {
            assert!(open_decision(open).is_some(), "{open}");
        }
        for fine in [
            "add a todo",
            "`epics-todo.json`",
            "TODO_LIST",
            "TODO-1",
            "undecide if",
            "decide. If so",
            "İ tbd",
        ] {
            assert_eq!(open_decision(fine), None, "{fine}");
        }
    }
}
