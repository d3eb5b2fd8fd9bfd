//! `coverage.json`, as an earlier run left it.

use workhorse_engine::prelude::*;
use workhorse_files::{MIB, read_text};

use crate::shared::paths::{Scope, open_book};

pub(crate) struct Record(pub(crate) serde_json::Value);

impl Record {
    /// One that cannot be read is as good as none.
    pub(crate) fn read(at: &Paths, scope: &Scope) -> Option<Self> {
        workhorse_files::json::from_str(&read_text(&scope.locate(at, scope.coverage()), MIB).ok()?)
            .ok()
            .map(Self)
    }

    pub(crate) fn commit(self) -> Option<String> {
        let commit = self.0.pointer("/generated_from/commit")?.as_str()?;
        (!commit.is_empty() && commit.chars().all(|c| c.is_ascii_hexdigit())).then(|| commit.into())
    }
}

/// Whether an earlier run found all of the source covered, so that only what has changed since needs a turn.
#[node]
pub(crate) fn was_complete(at: &Paths, scope: &Scope) -> Result<bool> {
    let has_pages = open_book(at)?.graph().pages().iter().any(|page| scope.holds(&page.path));
    Ok(Record::read(at, scope).is_some_and(|Record(it)| {
        has_pages
            && it["total"].is_u64()
            && it.get("unread").unwrap_or(&it["covered"]) == &it["total"]
            && it["generated_from"]["sourceRoot"] == scope.source
    }))
}
