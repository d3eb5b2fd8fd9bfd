//! What an operator says unasked, at any time, and that never holds a run up.

use std::path::Path;

use workhorse_engine::gate::{GateFile, Status, without_markers};
use workhorse_engine::prelude::*;

/// All that `control tell` has told the run so far, oldest first. The list only grows.
///
/// The engine puts it at the end of every prompt, so a turn needs no variable for it. A flow calls this to learn
/// whether more was said after its last writing turn began, and so needs another.
pub async fn told(cx: &mut Cx) -> Result<Vec<String>> {
    cx.node(read_told()).await
}

#[node]
fn read_told(at: &Paths) -> Result<Vec<String>> {
    workhorse_engine::told::all(&at.run_dir)
}

/// The text of a note file about one piece of work, if it is new. One note buys one pass, also across a crash: the
/// text is journaled before the file is marked.
pub async fn take(cx: &mut Cx, note: &Path) -> Result<Option<String>> {
    let note = cx.paths().portable(note);
    let text = cx.node(read_feedback(&note)).await?;
    if let Some(text) = &text {
        cx.node(consume_feedback(&note, text)).await?;
    }
    Ok(text)
}

#[node]
fn read_feedback(at: &Paths, note: &Path) -> Result<Option<String>> {
    Ok(new_text(&GateFile::read(&at.repo_dir.join(note))?))
}

#[node]
fn consume_feedback(at: &Paths, note: &Path, taken: &str) -> Result<()> {
    let mut file = GateFile::read(&at.repo_dir.join(note))?;
    // A note that was rewritten in between is a new one.
    if new_text(&file).as_deref() == Some(taken) {
        file.set_status(Status::Consumed);
        file.save()?;
    }
    Ok(())
}

fn new_text(note: &GateFile) -> Option<String> {
    let text = without_markers(note.text());
    (note.status().is_none_or(|status| status == "NEW") && !text.is_empty()).then_some(text)
}
