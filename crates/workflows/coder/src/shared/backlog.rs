//! Filing the separate work that a story's turns came across.

use workhorse_engine::prelude::*;
use workhorse_kit::book::{self, NewItem};

use super::paths;
use super::story::Story;

/// Moves the story's `backlog-items.json` into the backlog. A malformed one stays where it is, and is
/// no reason to hold the story up.
#[node]
pub(crate) fn file_backlog(at: &Paths, story: &Story) -> Result<()> {
    match paths::book(at)?.file_items(&at.absolute(&story.spec_dir)) {
        Ok(filed) => filed.iter().for_each(|id| info!("filed `{id}` in the backlog")),
        Err(book::Error::Refused(why)) => {
            warn!("`{}` is kept and not filed: {why}", story.spec_dir.join(NewItem::FILE).display());
        }
        Err(other) => return Err(other.into()),
    }
    Ok(())
}
