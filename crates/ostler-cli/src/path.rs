//! `path`: where something is or would be. No document is read.

use clap::Subcommand;
use ostler::paths::{checked_name, epic_branch};

use crate::context::{Context, Outcome};

/// Print where something belongs, from the root
#[derive(Subcommand)]
pub(crate) enum Path {
    /// An epic's folder
    Epic { name: String },
    /// A story's story.md
    Story { epic: String, slug: String },
    /// A story's spec folder
    Spec { slug: String },
    /// The branch that a story or an epic is built on
    Branch {
        name: String,
        /// NAME is an epic's
        #[arg(long)]
        epic: bool,
    },
}

impl Path {
    pub(crate) fn run(self, cx: &Context) -> Outcome {
        let paths = cx.paths()?;
        cx.rows(&match self {
            Self::Epic { name } => paths.relative(paths.epic_dir(&name)?),
            Self::Story { epic, slug } => paths.relative(paths.story_file(&epic, &slug)?),
            Self::Spec { slug } => paths.relative(paths.spec_dir(&slug)?),
            Self::Branch { name, epic: true } => epic_branch(checked_name(&name)?),
            Self::Branch { name, epic: false } => checked_name(&name)?.to_owned(),
        })
    }
}
