//! Keeping a book's digests current, so that a documented change leaves no page stale.

use std::collections::BTreeSet;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::book::Book;
use workhorse_kit::book::coverage::{Code, Digests};
use workhorse_kit::book::graph::Graph;
use workhorse_kit::workspace::NamedRepo;

/// Renews the digests of the code that the story changed, and adds those of new citations. A page that other work
/// left stale stays so, and a service with no digests gets none.
pub(super) fn renew(book: &Book, graph: &Graph, repo: &NamedRepo, baseline: &Baseline) -> Result<()> {
    let paths = book.paths();
    let pages = graph.pages().iter().map(|page| (&page.surface, Digests::of(paths, graph, &page.path)));
    let pages: Vec<_> = pages.collect();
    let services: BTreeSet<_> =
        pages.iter().filter(|(_, digests)| digests.exist()).map(|(service, _)| *service).collect();
    if services.is_empty() {
        return Ok(());
    }
    let changed = baseline.own_paths(repo)?;
    let if_changed =
        |path: &str| repo.git.relative(paths.root().join(path)).ok().filter(|it| changed.contains(it));
    let mut before =
        Code::from(|path| String::from_utf8(baseline.original(repo, &if_changed(path)?).ok()??).ok());
    let mut now = Code::now(paths);
    for (_, digests) in pages.into_iter().filter(|(service, _)| services.contains(service)) {
        digests.update(|code, recorded| match recorded {
            Some(digest) if if_changed(&code.path).is_none() || before.digest(code) == now.digest(code) => {
                Some(digest.clone())
            }
            _ => now.digest(code),
        })?;
    }
    Ok(())
}
