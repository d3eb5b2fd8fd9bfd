//! What no turn may change: the source, and the files that decide whether the book is done.

use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_kit::book::coverage::Digests;
use workhorse_kit::undo::{OffLimits, Undo};

use super::paths::{List, Scope, open_book};

/// Has those put back after the next turn.
pub(crate) async fn confine(cx: &mut Cx, scope: &Scope, list: List) -> Result<Undo> {
    let off_limits = cx.node(list_off_limits(scope, list)).await?;
    Undo::begin(cx, &off_limits).await
}

/// Has the book put back as well. A reader that edited it would call for another, without end.
pub(crate) async fn confine_reader(cx: &mut Cx, scope: &Scope) -> Result<Undo> {
    let off_limits = cx.node(list_all_off_limits(scope)).await?;
    Undo::begin(cx, &off_limits).await
}

#[node]
fn list_all_off_limits(at: &Paths, scope: &Scope) -> Result<OffLimits> {
    let mut off_limits = list_off_limits(scope, List::Build).run(at)?;
    let place = |path: &String| at.portable(&scope.locate(at, path));
    // By name too, since git may not see them.
    off_limits.files.extend(open_book(at)?.page_paths().iter().filter(|page| scope.holds(page)).map(place));
    off_limits.folders.push(place(&scope.book));
    off_limits.except.clear();
    Ok(off_limits)
}

#[node]
fn list_off_limits(at: &Paths, scope: &Scope, list: List) -> Result<OffLimits> {
    let (book, mut off_limits) = (open_book(at)?, OffLimits::default());
    let place = |path: &Path| at.portable(&scope.locate(at, path));
    let pages = book.page_paths().into_iter().filter(|page| scope.holds(page));
    let digests = pages.map(|page| Digests::file(page.as_ref()));
    let records =
        [scope.waivers.clone(), scope.coverage(), scope.screens_seen(), scope.approvals()].map(PathBuf::from);
    off_limits.files =
        digests.chain(records).chain([book.paths().doctor_waivers()]).map(|file| place(&file)).collect();
    off_limits.code_in.push(place("".as_ref()));
    // An app that is being walked may keep its data beside its source.
    if matches!(list, List::Build) && scope.source != "." {
        off_limits.folders.push(place(scope.source.as_ref()));
    }
    off_limits.except = [&scope.features_root, &scope.specs_root].map(|folder| place(folder.as_ref())).into();
    Ok(off_limits)
}
