//! Keeping each page's digests, by which a later run knows what has gone stale.

use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_kit::book::Book;
use workhorse_kit::book::coverage::{Code, Digests, Stale};
use workhorse_kit::book::graph::Graph;
use workhorse_kit::git::Repo;

use crate::shared::item::{Item, Kind};
use crate::shared::paths::{List, Scope, open_book};
use crate::shared::reading::record::Record;
use crate::shared::worklist::Worklist;

/// Gives digests to a book that has none, from the commit that it was last measured at if git still has that.
#[node]
pub(crate) fn adopt_digests(at: &Paths, scope: &Scope) -> Result<()> {
    let (book, root) = (open_book(at)?, scope.locate(at, ""));
    let (paths, graph) = (book.paths(), book.graph());
    let pages = graph.pages().iter().filter(|page| scope.holds(&page.path));
    let all: Vec<_> = pages.map(|page| Digests::of(paths, &graph, &page.path)).collect();
    let (Some(repo), Some(commit)) = (Repo::find(&root)?, Record::read(at, scope).and_then(Record::commit))
    else {
        return Ok(());
    };
    if all.iter().any(Digests::exist) {
        return Ok(());
    }
    let mut then = Code::from(|path| String::from_utf8(repo.file_at(&commit, root.join(path)).ok()??).ok());
    for digests in all {
        digests.update(|code, _| then.digest(code))?;
    }
    Ok(())
}

/// Records the code behind the new citations of each page that was saved after its digests, and behind every citation
/// of the pages that were `refreshed`. No other page is read.
#[node]
pub(crate) fn record_digests(at: &Paths, scope: &Scope, refreshed: &[String]) -> Result<()> {
    let book = open_book(at)?;
    let saved = |file: &Path| file.metadata().and_then(|it| it.modified()).ok();
    let is_due = |page: &String| {
        let file = book.paths().root().join(page);
        scope.holds(page) && (refreshed.contains(page) || saved(&file) >= saved(&Digests::file(&file)))
    };
    let pages = book.page_paths().into_iter().filter(is_due);
    let graph = book.graph_of(pages.filter_map(|page| Some((page.clone(), book.document(page).ok()??))));
    record(&book, &graph, scope, refreshed)
}

fn record(book: &Book, graph: &Graph, scope: &Scope, refreshed: &[String]) -> Result<()> {
    let mut now = Code::now(book.paths());
    for page in graph.pages().iter().filter(|page| scope.holds(&page.path)) {
        let digests = Digests::of(book.paths(), graph, &page.path);
        if refreshed.contains(&page.path) {
            digests.renew(&mut now)?;
        } else {
            digests.update(|code, recorded| recorded.cloned().or_else(|| now.digest(code)))?;
        }
    }
    Ok(())
}

/// Queues each stale page, and gives them. It first records any citation that a file's time has hidden.
#[node]
pub(crate) fn queue_stale(at: &Paths, scope: &Scope) -> Result<Vec<Stale>> {
    let book = open_book(at)?;
    let graph = book.graph();
    record(&book, &graph, scope, &[])?;
    let stale = Stale::all(book.paths(), &graph, &scope.service);
    let mut worklist = Worklist::load(at, scope, List::Build)?;
    let item = |stale: &Stale| {
        let lines: Vec<_> = stale.code.iter().map(|code| format!("- `{code}`")).collect();
        Item { kind: Kind::Refresh, target: stale.page.clone(), context: lines.join("\n") }
    };
    for stale in &stale {
        info!("this page is stale: {stale}");
    }
    worklist.demand(stale.iter().map(item))?;
    worklist.save()?;
    Ok(stale)
}
