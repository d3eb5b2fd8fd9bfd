//! `artifact`: the JSON files that agents write into a spec folder.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, Subcommand, ValueEnum};
use ostler::{NewItem, PlanContext, Vetted};
use serde::Serialize;
use workhorse_qa::{SpecDir, evidence};

use crate::context::{Context, Outcome, verdict};

/// Start or check a JSON file that a workflow reads from a spec folder
#[derive(Subcommand)]
pub(crate) enum Artifact {
    /// Write a skeleton to fill in
    Scaffold {
        #[command(flatten)]
        target: Target,
        /// Replace one that exists
        #[arg(long)]
        force: bool,
    },
    /// Check it as the workflow will; exit 0 only if it is clean
    Vet(Target),
}

#[derive(Args)]
pub(crate) struct Target {
    kind: Kind,
    /// The spec folder, from the root
    #[arg(long, value_name = "DIR")]
    spec: PathBuf,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    /// The services that a plan touches
    PlanContext,
    /// What a QA run proved
    QaEvidence,
    /// Separate work, to be filed in the backlog
    BacklogItems,
}

impl Kind {
    fn file(self) -> &'static str {
        match self {
            Self::PlanContext => PlanContext::FILE,
            Self::QaEvidence => evidence::FILE,
            Self::BacklogItems => NewItem::FILE,
        }
    }

    fn scaffold(self, spec_dir: &Path, force: bool) -> Result<()> {
        match self {
            Self::PlanContext => Ok(PlanContext::scaffold(spec_dir, force)?),
            Self::BacklogItems => Ok(NewItem::scaffold(spec_dir, force)?),
            Self::QaEvidence => bail!("evidence is never written by hand; `ostler qa run` writes it"),
        }
    }

    fn vet(self, root: &Path, spec_dir: &Path) -> Vetted {
        match self {
            Self::PlanContext => PlanContext::vet(spec_dir),
            Self::BacklogItems => NewItem::vet(spec_dir),
            Self::QaEvidence if !spec_dir.join(evidence::FILE).exists() => {
                Vetted::Error { error: "there is no evidence; `ostler qa run` writes it".to_owned() }
            }
            Self::QaEvidence => evidence::vet(&SpecDir::new(root, spec_dir)).into(),
        }
    }
}

#[derive(Serialize)]
struct Report<'a> {
    kind: Kind,
    path: &'a str,
    #[serde(flatten)]
    vetted: &'a Vetted,
}

impl Artifact {
    pub(crate) fn run(self, cx: &Context) -> Outcome {
        let (Self::Scaffold { target, .. } | Self::Vet(target)) = &self;
        let (kind, paths) = (target.kind, cx.book()?.paths());
        let spec_dir = paths.root().join(&target.spec);
        let path = paths.relative(spec_dir.join(kind.file()));
        if let Self::Scaffold { force, .. } = self {
            kind.scaffold(&spec_dir, force)?;
            return cx.wrote(&format!("wrote `{path}`").into());
        }
        let vetted = kind.vet(paths.root(), &spec_dir);
        cx.report(&Report { kind, path: &path, vetted: &vetted }, || match &vetted {
            Vetted::Clean => vec![format!("{path}: clean")],
            Vetted::Problems { problems } => {
                problems.iter().map(|problem| format!("{path}: {problem}")).collect()
            }
            Vetted::Error { error } => vec![format!("{path}: {error}")],
        })?;
        Ok(verdict(vetted == Vetted::Clean))
    }
}
