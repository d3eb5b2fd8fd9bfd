//! Which explanations a second reader has approved, and which still need one.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};
use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text};
use workhorse_kit::book::coverage::{Claim, Code, Stale};
use workhorse_kit::git::Repo;

use super::coverage::was_complete;
use crate::shared::paths::{Scope, open_book};

/// By reference, the digest of the text and code that were approved. `None` is owed a reading, even once committed.
type Approvals = BTreeMap<String, Option<String>>;

/// Takes as read what was committed before the run, unless its code has changed since.
#[node]
pub(crate) fn adopt_approvals(at: &Paths, scope: &Scope) -> Result<()> {
    let (book, earlier) = (open_book(at)?, load(at, scope));
    let (paths, graph) = (book.paths(), book.graph());
    let stale = Stale::all(paths, &graph, &scope.service);
    let stale: BTreeSet<_> = stale.iter().flat_map(|page| &page.code).collect();
    let settled: BTreeSet<_> = match Repo::find(paths.root())? {
        Some(repo) => committed(at, scope, &repo)?,
        // With no commits to go by, a complete book from before there were approvals stands.
        None if earlier.is_none() && was_complete(scope).run(at)? => book.page_paths().into_iter().collect(),
        None => BTreeSet::new(),
    };
    let (earlier, mut approvals) = (earlier.unwrap_or_default(), Approvals::new());
    for claim in Claim::all(&mut Code::now(paths), &graph, &scope.service) {
        let approval = match earlier.get(&claim.code) {
            Some(None) => None,
            _ if stale.contains(&claim.code) => None,
            _ if claim.pages.is_subset(&settled) => Some(digest(&claim)),
            Some(approval) => approval.clone(),
            None => continue,
        };
        approvals.insert(claim.code, approval);
    }
    scope.save(at, &scope.approvals(), &approvals)
}

/// The book's files that are as `HEAD` has them.
fn committed(at: &Paths, scope: &Scope, repo: &Repo) -> Result<BTreeSet<String>> {
    let (book, folder) = (open_book(at)?, scope.locate(at, &scope.book));
    let Some(head) = repo.head()? else { return Ok(BTreeSet::new()) };
    let place = |file| book.paths().relative(repo.root().join(file));
    let files: BTreeSet<_> = repo.files_at(&head, &folder)?.into_iter().map(place).collect();
    Ok(&files - &repo.dirty_within(&[folder])?.into_iter().map(|file| place(file.path)).collect())
}

/// What awaits a reader.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Unread {
    pub(crate) count: usize,
    /// As many of them as fit in a turn.
    pub(crate) first: Vec<Claim>,
}

#[node]
pub(crate) fn find_unread(at: &Paths, scope: &Scope) -> Result<Unread> {
    let (book, mut approvals) = (open_book(at)?, load(at, scope).unwrap_or_default());
    let mut claims = Claim::all(&mut Code::now(book.paths()), &book.graph(), &scope.service);
    claims.retain(|claim| approvals.get(&claim.code) != Some(&Some(digest(claim))));
    approvals.extend(claims.iter().map(|claim| (claim.code.clone(), None)));
    scope.save(at, &scope.approvals(), &approvals)?;
    let count = claims.len();
    claims.truncate(crate::reader::how_many_fit(&claims));
    Ok(Unread { count, first: claims })
}

/// `approved` has each reference with its [`digest`].
#[node]
pub(crate) fn record_approvals(at: &Paths, scope: &Scope, approved: &[(String, String)]) -> Result<()> {
    let mut approvals = load(at, scope).unwrap_or_default();
    approvals.extend(approved.iter().map(|(code, digest)| (code.clone(), Some(digest.clone()))));
    scope.save(at, &scope.approvals(), &approvals)
}

/// A file that cannot be read is as good as none.
fn load(at: &Paths, scope: &Scope) -> Option<Approvals> {
    json::from_str(&read_text(&scope.locate(at, scope.approvals()), 64 * MIB).ok()?).ok()
}

/// Of the text and the code, whatever the layout of either.
pub(crate) fn digest(claim: &Claim) -> String {
    let words: Vec<_> = claim.said.split_whitespace().chain([claim.digest.as_str()]).collect();
    hex::encode(&Sha256::digest(words.join(" "))[..16])
}
