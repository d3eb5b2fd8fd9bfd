//! A turn on one story must not get another counted as done.

use std::collections::{BTreeMap, BTreeSet};

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::Document;
use workhorse_kit::book::{self, Book};
use workhorse_kit::git::{Repo, RepoPath, Sha};

/// The status of every story before a turn: as `head` has it, unless its file differed from that.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Statuses {
    head: Sha,
    uncommitted: BTreeMap<RepoPath, String>,
}

impl Statuses {
    /// `None` for a book that is in no commit.
    pub(super) fn read(book: &Book) -> Result<Option<Self>> {
        let Some(git) = Repo::find(book.paths().epics_root())? else { return Ok(None) };
        let Some(head) = git.head()? else { return Ok(None) };
        let dirty = git.dirty_within(&[book.paths().epics_root()])?.into_iter().map(|file| file.path);
        let status = |path: RepoPath| Some((path.clone(), book.story_at(&git.root().join(path))?.status));
        Ok(Some(Self { head, uncommitted: dirty.filter_map(status).collect() }))
    }

    /// Puts back the status of each story that has become done since.
    pub(super) fn restore(&self, book: &Book) -> Result<()> {
        let git = Repo::open(book.paths().epics_root())?;
        let mut changed: BTreeSet<_> =
            git.dirty_within(&[book.paths().epics_root()])?.into_iter().map(|file| file.path).collect();
        if let Some(head) = git.head()?.filter(|head| *head != self.head) {
            changed.extend(git.paths_changed(Some(&self.head), &head)?);
        }
        for path in changed {
            let Some(story) = book.story_at(&git.root().join(&path)).filter(book::Story::is_done) else {
                continue;
            };
            let was = match self.uncommitted.get(&path) {
                Some(status) => Some(status.clone()),
                None => git
                    .file_at(&self.head, &path)?
                    .and_then(|text| Document::parse(String::from_utf8_lossy(&text)).ok())
                    .map(|page| book::status_of(&page)),
            };
            let was = was.filter(|status| !status.is_empty()).unwrap_or_else(|| "Not started".into());
            if !book::is_done(&was) {
                book.set_status(&story, &was)?;
                warn!(
                    "the agent set the status of `{}` to \"{}\"; it is \"{was}\" again",
                    story.slug, story.status
                );
            }
        }
        Ok(())
    }
}
