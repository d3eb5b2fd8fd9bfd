//! The thresholds check: nobody lowers the bar that their own work is judged by.

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::Edit;

use crate::program::{Bar, Documents, Program, section, substance};

/// Undoes any change to these bars, and gives those that had moved.
pub(crate) async fn put_back(cx: &mut Cx, program: &Program, bars: &[Bar]) -> Result<Vec<Bar>> {
    // Two nodes, so that a crash after the undoing cannot hide the change.
    let moved = cx.node(moved_bars(program, bars)).await?;
    if !moved.is_empty() {
        cx.node(restore_bars(program, &moved)).await?;
    }
    Ok(moved)
}

#[node]
fn moved_bars(at: &Paths, program: &Program, bars: &[Bar]) -> Result<Vec<Bar>> {
    let mut moved = Vec::new();
    for bar in bars {
        let document = Documents::file(&program.root(at).join(&bar.file))?;
        let now = section(&document, &bar.title).map(|section| &document.text()[section.span.clone()]);
        if now.is_none_or(|now| substance(now) != substance(&bar.text)) {
            moved.push(bar.clone());
        }
    }
    Ok(moved)
}

#[node]
fn restore_bars(at: &Paths, program: &Program, bars: &[Bar]) -> Result<()> {
    for Bar { file, title, text } in bars {
        let path = program.root(at).join(file);
        let document = Documents::file(&path)?;
        let edit = match section(&document, title).map(|section| section.span.clone()) {
            Some(span) => {
                let changed = document.text()[span.clone()].trim_end();
                warn!("the `{title}` of `{file}` was changed and is put back. The change read:\n{changed}");
                Edit::replace(span.start..span.start + changed.len(), text)
            }
            None => {
                warn!("the `{title}` of `{file}` was removed and is put back");
                document.append(text)
            }
        };
        workhorse_files::replace(&path, document.edited([edit]))?;
    }
    Ok(())
}
