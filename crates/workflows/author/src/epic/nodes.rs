use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text_if_present, replace};
use workhorse_kit::book::doctor::{self, Code};
use workhorse_kit::book::{Book, Epic};
use workhorse_kit::findings::Findings;
use workhorse_kit::worklist::{Counts, State};

use crate::shared::backlog::quotes_of;
use crate::shared::paths::{EpicJob, StoryJob};

/// The errors of `doctor` that mean a bad split.
const SPLIT_ERRORS: [Code; 6] = [
    Code::OrphanSeed,
    Code::DanglingSeed,
    Code::CrossEpicSeed,
    Code::DanglingDependency,
    Code::CrossEpicDependency,
    Code::MissingStoryFile,
];

/// An answer may be to drop the epic.
#[node(stub = true)]
pub(super) fn epic_exists(at: &Paths, job: &EpicJob) -> Result<bool> {
    Ok(!matches!(job.layout.book(at)?.epic(&job.epic), Ok(None)))
}

#[node]
pub(super) fn check_epic(at: &Paths, job: &EpicJob) -> Result<Findings> {
    let mut findings = Findings::default();
    if load(&job.layout.book(at)?, job, &mut findings).is_some_and(|epic| epic.seeds.is_empty()) {
        findings.add("no-seeds", &job.epic, "the epic has no seed; record each with `ostler seed add`");
    }
    Ok(findings)
}

#[node]
pub(crate) fn check_coverage(at: &Paths, job: &EpicJob) -> Result<Findings> {
    let (book, mut findings) = (job.layout.book(at)?, Findings::default());
    let Some(epic) = load(&book, job, &mut findings) else { return Ok(findings) };
    if epic.entries.is_empty() {
        findings.add("no-stories", &job.epic, "the epic has no story; list each with `ostler create story`");
    }
    let cycle = epic.cyclic_stories();
    if !cycle.is_empty() {
        let message = "these stories wait for each other, so none could be built; remove a dependency";
        findings.add("dependency-cycle", cycle.join(", "), message);
    }

    let others: Vec<_> = book.epics().into_iter().filter(|other| other.name != epic.name).collect();
    for story in book.stories(&epic).iter().filter(|story| !story.is_authored()) {
        if let Some(other) = others.iter().find(|other| other.entry(&story.slug).is_some()) {
            let message = format!(
                "`{}` has a story of this slug too, and they would share a branch; rename this one by hand: \
                 its heading in the epic, its folder and its `slug`",
                other.name
            );
            findings.add("duplicate-story", &story.slug, message);
        }
    }

    let report = book.doctor(&doctor::Options { epic: Some(epic.name), ..doctor::Options::default() })?;
    // An epic with a file missing is never fully written, so to honour that waiver would be to plan it for ever.
    let counts = |finding: &&doctor::Finding| finding.is_error() || finding.code == Code::MissingStoryFile;
    for error in report.findings.iter().filter(counts).filter(|it| SPLIT_ERRORS.contains(&it.code)) {
        findings.add(
            error.code.as_str(),
            &error.reference,
            format!("{}. {}", error.message, error.suggestion),
        );
    }
    Ok(findings)
}

fn load(book: &Book, job: &EpicJob, findings: &mut Findings) -> Option<Epic> {
    match book.epic(&job.epic) {
        Ok(Some(epic)) => return Some(epic),
        Ok(None) => findings.add("missing-epic", &job.epic_dir, "the epic's file is gone; restore it"),
        Err(error) => findings.add("unreadable", &job.epic_dir, error),
    }
    None
}

/// Adds to the stories that get no mockup. A correction of the split need not repeat the earlier ones.
#[node]
pub(super) fn note_screenless(at: &Paths, job: &EpicJob, slugs: &[String]) -> Result<()> {
    let mut all = screenless(at, job)?;
    all.extend(slugs.iter().cloned());
    Ok(replace(&job.screenless(at), json::to_string(&all)?)?)
}

fn screenless(at: &Paths, job: &EpicJob) -> Result<std::collections::BTreeSet<String>> {
    let text = read_text_if_present(&job.screenless(at), MIB)?;
    Ok(text.map(|text| json::from_str(&text)).transpose()?.unwrap_or_default())
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Pick {
    Story {
        job: Box<StoryJob>,
        new_screen: bool,
        written: Counts,
    },
    #[default]
    Nothing,
    NoEpic,
}

/// The first unwritten story in dependency order that is not parked.
#[node]
pub(super) fn pick_story(at: &Paths, job: &EpicJob, parked: &[String]) -> Result<Pick> {
    let book = job.layout.book(at)?;
    let Some(epic) = book.epic(&job.epic)? else { return Ok(Pick::NoEpic) };
    let stories = book.stories(&epic);
    let epic = epic.with_dependencies_of(&stories);
    let mut in_order = epic.dependency_order().into_iter().filter_map(|entry| {
        // One that has no file is for the coverage check to report.
        stories.iter().find(|story| story.slug == entry.slug && story.has_file)
    });
    let Some(story) = in_order.find(|story| !story.is_authored() && !parked.contains(&story.slug)) else {
        return Ok(Pick::Nothing);
    };
    Ok(Pick::Story {
        job: Box::new(StoryJob::new(job, story)),
        new_screen: !screenless(at, job)?.contains(&story.slug),
        written: stories
            .iter()
            .map(|it| if it.is_authored() { State::Done } else { State::Pending })
            .collect(),
    })
}

#[node]
pub(super) fn source_items(at: &Paths, job: &EpicJob) -> Result<Vec<String>> {
    Ok(job.layout.book(at)?.epic(&job.epic)?.as_ref().map(quotes_of).unwrap_or_default())
}
