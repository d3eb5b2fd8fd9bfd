//! The files beside a story that only ever grow: its failed attempts and its audits.

use workhorse_engine::prelude::*;
use workhorse_files::{read_text_if_present, replace};
use workhorse_kit::book::markdown::{Document, SIZE_LIMIT};

use super::turns::Audit;
use crate::shared::paths::StoryJob;

/// Adds a failure to the story's attempts, and gives them all.
pub(super) async fn record_attempt(cx: &mut Cx, job: &StoryJob, failure: &str) -> Result<String> {
    let file = job.attempts();
    let number = cx.node(count_entries(&file)).await?;
    let entry = format!("## Attempt {number}\n\nFailed:\n{failure}");
    cx.node(add_entry(&file, "Attempts ledger", number, &entry)).await
}

pub(super) async fn record_audit(cx: &mut Cx, job: &StoryJob, audit: &Audit) -> Result<()> {
    let file = job.audits();
    let number = cx.node(count_entries(&file)).await?;
    let entry = format!("## Independent Story Audit\n\n{audit}");
    cx.node(add_entry(&file, "Audits", number, &entry)).await.map(drop)
}

#[node]
fn count_entries(at: &Paths, file: &str) -> Result<usize> {
    entries(&read_text_if_present(&at.repo_dir.join(file), SIZE_LIMIT)?.unwrap_or_default())
}

/// Appends `entry` if the file still has `counted` of them, so that a repeat adds nothing. Gives the whole file.
#[node]
fn add_entry(at: &Paths, file: &str, title: &str, counted: usize, entry: &str) -> Result<String> {
    let file = at.repo_dir.join(file);
    let mut text = read_text_if_present(&file, SIZE_LIMIT)?.unwrap_or_else(|| format!("# {title}"));
    if entries(&text)? == counted {
        text = format!("{}\n\n{entry}\n", text.trim_end());
        replace(&file, &text)?;
    }
    Ok(text)
}

fn entries(text: &str) -> Result<usize> {
    Ok(Document::parse(text)?.walk_sections().filter(|section| section.level == 2).count())
}
