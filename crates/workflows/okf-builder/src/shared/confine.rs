//! What no turn may change: what lies outside the book, and the files that decide whether it is done.

use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_kit::book::coverage::Digests;
use workhorse_kit::git::Repo;
use workhorse_kit::undo::{OffLimits, Undo};

use super::paths::{List, Scope, open_book};
use crate::shared::reading::open_reading;

/// The suffixes of files that a running command may be writing its output to.
const LOGS: [&str; 4] = ["log", "out", "err", "jsonl"];

/// Has those put back after the next turn, and what it writes in the book await a reader.
pub(crate) async fn confine(cx: &mut Cx, scope: &Scope, list: List) -> Result<Undo> {
    cx.node(open_reading(scope)).await?;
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
    off_limits.except.retain(|it| *it != place(&scope.book));
    Ok(off_limits)
}

#[node]
fn list_off_limits(at: &Paths, scope: &Scope, list: List) -> Result<OffLimits> {
    let (book, mut off_limits) = (open_book(at)?, OffLimits::default());
    let place = |path: &Path| at.portable(&scope.locate(at, path));
    let pages = book.page_paths().into_iter().filter(|page| scope.holds(page));
    let digests = pages.map(|page| Digests::file(page.as_ref()));
    // An ignored record would not travel with the book.
    let ignores = format!("{}/.gitignore", scope.book);
    let records = [
        scope.waivers.clone(),
        scope.coverage(),
        scope.screens_seen(),
        scope.approvals(),
        scope.reading(),
        ignores,
    ];
    let (paths, root) = (book.paths(), scope.locate(at, ""));
    let files = digests.chain(records.map(PathBuf::from)).chain([paths.doctor_waivers()]);
    off_limits.files = files.map(|file| place(&file)).collect();
    off_limits.except = vec![place(scope.book.as_ref()), place(&paths.id_registry())];
    match list {
        List::Build => off_limits.folders.push(place(&root)),
        // An app that is being walked may keep its data beside its source.
        List::Walk => {
            off_limits.code_in.push(place(&root));
            off_limits.folders.extend(paths.doc_roots().into_iter().chain([Path::new("docs")]).map(place));
            off_limits.except.push(place(paths.specs_root()));
        }
    }
    if let Some(repo) = Repo::find(&root)? {
        let dirty = repo.dirty_within(&[&root])?.into_iter().map(|file| repo.root().join(file.path));
        let logs = dirty.filter(|file| file.extension().is_some_and(|it| LOGS.iter().any(|log| it == *log)));
        off_limits.except.extend(logs.map(|file| place(&file)));
    }
    Ok(off_limits)
}
