//! Which explanations a second reader has approved, and which still need one.

pub(crate) mod reader;
pub(crate) mod record;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use sha2::{Digest, Sha256};
use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text};
use workhorse_kit::book::coverage::{Claim, Reading, Stale};
use workhorse_kit::git::Repo;

use self::record::was_complete;
use crate::shared::paths::{Scope, open_book};

/// By reference, the digest of the text and code that were approved. `None` is owed a reading, even once committed.
type Approvals = BTreeMap<String, Option<String>>;

/// Takes as read what was committed before the run, unless its code has changed since or its reading is still open.
#[node]
pub(crate) fn adopt_approvals(at: &Paths, scope: &Scope) -> Result<()> {
    let (book, earlier) = (open_book(at)?, load(at, scope));
    let (paths, graph) = (book.paths(), book.graph());
    let stale = Stale::all(paths, &graph, &scope.service);
    let stale: BTreeSet<_> = stale.iter().flat_map(|page| &page.code).collect();
    let (claims, open) = (Claim::all(&book, &scope.service), Reading::all(paths, &scope.service));
    let settled: BTreeSet<_> = match Repo::find(paths.root())? {
        Some(repo) => committed(at, scope, &repo)?,
        // With no commits to go by, a complete book from before there were approvals stands.
        None if earlier.is_none() && was_complete(scope).run(at)? => {
            claims.iter().flat_map(|claim| claim.pages.clone()).collect()
        }
        None => BTreeSet::new(),
    };
    let (earlier, mut approvals) = (earlier.unwrap_or_default(), Approvals::new());
    for claim in claims {
        let holds =
            |folder: &PathBuf| claim.pages.iter().any(|page| paths.root().join(page).starts_with(folder));
        let open: Vec<_> = open.iter().filter(|(folder, _)| holds(folder)).collect();
        let approval = match earlier.get(&claim.code) {
            _ if !open.is_empty() => Some(digest(&claim))
                .filter(|digest| open.iter().any(|(_, it)| it.settled.get(&claim.code) == Some(digest))),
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

/// Comes before each turn, so that what it writes awaits a reader however it ends, and whatever it commits.
#[node]
pub(crate) fn open_reading(at: &Paths, scope: &Scope) -> Result<()> {
    if scope.locate(at, scope.reading()).exists() {
        return Ok(());
    }
    scope.make_scratch(at)?;
    adopt_approvals(scope).run(at)?;
    save(at, scope, &load(at, scope).unwrap_or_default(), |_| {})
}

/// What awaits a reader.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Unread {
    pub(crate) count: usize,
    /// As many of them as fit in a turn.
    pub(crate) first: Vec<Claim>,
    /// What readers have found wrong, in earlier runs too.
    #[serde(default)]
    pub(crate) faults: BTreeMap<String, String>,
}

/// If nothing does, the reading is closed.
#[node]
pub(crate) fn find_unread(at: &Paths, scope: &Scope) -> Result<Unread> {
    let (book, mut approvals) = (open_book(at)?, load(at, scope).unwrap_or_default());
    let (mut claims, folder) = (Claim::all(&book, &scope.service), book.paths().root().join(&scope.book));
    claims.retain(|claim| approvals.get(&claim.code) != Some(&Some(digest(claim))));
    let open = Reading::all(book.paths(), &scope.service);
    if claims.is_empty() {
        open.iter().filter(|(it, _)| it.starts_with(&folder)).try_for_each(|(it, _)| Reading::close(it))?;
        return Ok(Unread::default());
    }
    approvals.extend(claims.iter().map(|claim| (claim.code.clone(), None)));
    save(at, scope, &approvals, |_| {})?;
    let count = claims.len();
    claims.truncate(reader::how_many_fit(&claims));
    Ok(Unread { count, first: claims, faults: open.into_iter().flat_map(|(_, it)| it.faults).collect() })
}

/// Every reference and file that a reader may fault.
#[node]
pub(crate) fn list_faultable(at: &Paths, scope: &Scope) -> Result<BTreeSet<String>> {
    let claims = Claim::all(&open_book(at)?, &scope.service);
    Ok(claims.into_iter().flat_map(|claim| claim.pages.into_iter().chain([claim.code])).collect())
}

/// Gives a claim to bear each of these faults, which are in references or files that the reader was not asked about.
/// All that they name is owed a reading again.
#[node]
pub(crate) fn reopen_faulted(at: &Paths, scope: &Scope, names: &[String]) -> Result<Vec<(String, Claim)>> {
    let (claims, mut approvals) =
        (Claim::all(&open_book(at)?, &scope.service), load(at, scope).unwrap_or_default());
    let mut bearers = Vec::new();
    for name in names {
        let named = claims.iter().filter(|claim| claim.code == *name || claim.pages.contains(name));
        approvals.extend(named.clone().map(|claim| (claim.code.clone(), None)));
        let bearer = named.min_by_key(|claim| (claim.code != *name, claim.pages.len()));
        bearers.extend(bearer.map(|claim| (name.clone(), claim.clone())));
    }
    save(at, scope, &approvals, |_| {})?;
    Ok(bearers)
}

/// `approved` has each reference with its [`digest`].
#[node]
pub(crate) fn record_approvals(at: &Paths, scope: &Scope, approved: &[(String, String)]) -> Result<()> {
    let mut approvals = load(at, scope).unwrap_or_default();
    approvals.extend(approved.iter().map(|(code, digest)| (code.clone(), Some(digest.clone()))));
    save(at, scope, &approvals, |faults| faults.retain(|code, _| approved.iter().all(|(it, _)| it != code)))
}

/// `found` has each reference with its fault.
#[node]
pub(crate) fn record_faults(at: &Paths, scope: &Scope, found: &[(String, String)]) -> Result<()> {
    let mut approvals = load(at, scope).unwrap_or_default();
    approvals.extend(found.iter().map(|(code, _)| (code.clone(), None)));
    save(at, scope, &approvals, |faults| faults.extend(found.iter().cloned()))
}

/// Writes the book's open reading, and the copy of its approvals that outlasts it.
fn save(
    at: &Paths,
    scope: &Scope,
    approvals: &Approvals,
    change_faults: impl FnOnce(&mut BTreeMap<String, String>),
) -> Result<()> {
    let folder = scope.locate(at, &scope.book);
    let mut reading = Reading::of(&folder).unwrap_or_default();
    reading.settled = approvals.iter().filter_map(|(code, it)| Some((code.clone(), it.clone()?))).collect();
    change_faults(&mut reading.faults);
    reading.save(&folder)?;
    scope.save(at, &scope.approvals(), approvals)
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
