//! Why work is not proved.

use std::fmt;

use workhorse_engine::prelude::*;

/// Why commits are not proved, by who can change that.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Refuted {
    /// The builder.
    Code(String),
    /// The writer of the QA plan.
    Plan(String),
    /// A turn has put tests back in the working tree, so there is a new candidate to make.
    Outdated,
}

impl fmt::Display for Refuted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Code(why) | Self::Plan(why) => f.write_str(why),
            Self::Outdated => {
                f.write_str("The tests keep having to be put back between the commit and its proof.")
            }
        }
    }
}
