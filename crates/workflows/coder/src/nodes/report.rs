//! What a run tells its operator at the end.

use std::fmt;

use workhorse_engine::prelude::*;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(crate) enum Report {
    Committed { story: String, commits: Vec<Made> },
    Dropped { story: String },
    AlreadyDone { story: String },
}

/// A commit that the run made.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Made {
    pub(crate) repo: String,
    pub(crate) commit: String,
    pub(crate) subject: String,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Dropped { story } => write!(f, "The new plan leaves nothing to build for `{story}`."),
            Self::AlreadyDone { story } => {
                write!(f, "`{story}` is done already. To build it again, set its status to `Not started`.")
            }
            Self::Committed { story, commits } => {
                writeln!(f, "`{story}` passed QA and is committed on the branch `{story}`:")?;
                commits
                    .iter()
                    .try_for_each(|Made { commit, subject, .. }| writeln!(f, "  {commit} {subject}"))?;
                write!(f, "Next: read it with `git show`, then merge the branch.")
            }
        }
    }
}
