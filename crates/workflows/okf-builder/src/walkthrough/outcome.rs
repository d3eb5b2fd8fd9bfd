//! How a walkthrough ended. No ending fails a build, so none may read as more than it is.

use std::fmt;

use workhorse_engine::prelude::*;

use super::evidence::Screens;
use crate::shared::text::listed;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Walk {
    #[serde(flatten)]
    pub(super) status: Status,
    pub(super) is_webapp: bool,
    /// How many items had a turn.
    pub(crate) items_walked: u32,
    #[serde(flatten)]
    pub(super) screens: Screens,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "status", content = "reason", rename_all = "snake_case")]
pub(super) enum Status {
    /// The list was finished and the book has no errors.
    Walked,
    Partial(String),
    Unavailable(String),
    Skipped(String),
}

impl Walk {
    pub(super) fn skipped(reason: &str) -> Self {
        let status = Status::Skipped(reason.to_owned());
        Self { status, is_webapp: false, items_walked: 0, screens: Screens::default() }
    }
}

impl fmt::Display for Walk {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Screens { screen_count, unconfirmed_count, unconfirmed, not_rendered } = &self.screens;
        match &self.status {
            Status::Skipped(why) => return write!(f, "There was no walkthrough: {why}."),
            Status::Walked => f.write_str("The walkthrough is finished. ")?,
            Status::Partial(why) => write!(f, "The walkthrough is unfinished: {why}. ")?,
            Status::Unavailable(why) => {
                writeln!(f, "The walkthrough could not go on, as {}", why.trim_end())?;
            }
        }
        let confirmed = screen_count - unconfirmed_count;
        write!(f, "{confirmed} of {screen_count} screens have evidence from a browser.")?;
        if !unconfirmed.is_empty() {
            write!(f, "\nNo evidence yet; `run walkthrough-web` tries these again:{}", listed(unconfirmed))?;
        }
        if !not_rendered.is_empty() {
            write!(f, "\nDocumented, but did not render; fix the page or the app:{}", listed(not_rendered))?;
        }
        Ok(())
    }
}
