//! A story that did not get through: its work is kept, under a marker that says so.

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::qa::receipt::Receipt;
use workhorse_kit::workspace::Workspace;

use crate::hook::{Objection, objection_in};
use crate::shared::branches::Branch;
use crate::shared::paths::QA_REPORT;
use crate::shared::receipt::discard_forgeries;
use crate::shared::status::{Spent, Status, set_status};
use crate::shared::story::Story;

/// Why a story is given up.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum GiveUp {
    Qa { spent: Spent, notes: String },
    Docs { notes: String },
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Kept {
    /// With the reason, for the operator.
    Committed(String),
    Refused(Objection),
}

/// Sets the status and commits the own changes of every repository.
#[node(stub = Kept::Committed(String::new()))]
pub(super) fn commit_given_up(
    at: &Paths,
    story: &Story,
    why: &GiveUp,
    baseline: &Baseline,
    branch: &Branch,
) -> Result<Kept> {
    let (status, marker, notes) = match why {
        GiveUp::Qa { spent, notes } => (Status::QaGaveUp(*spent), "[QA FAILED — needs manual review]", notes),
        GiveUp::Docs { notes } => (Status::DocsBlocked, "[DOCS BLOCKED — needs manual review]", notes),
    };
    set_status(story, &status).run(at)?;
    discard_forgeries(at, baseline)?;
    Receipt::withdraw(&story.spec(at))?;

    let mut reason = vec![format!("`{}`: {status}.", story.slug), notes.trim().to_owned()];
    let report = story.spec_dir.join(QA_REPORT);
    if at.absolute(&report).is_file() {
        reason.push(format!("QA's account is in `{}`.", report.display()));
    }
    let reason = reason.join("\n\n");
    let workspace = Workspace::of(at)?;
    for repo in workspace.repos()? {
        let message = Message::new(Kind::Feat, &repo.name, &story.slug).marker(marker).body(&reason);
        if let Err(objection) =
            objection_in(at, branch.commit(&repo, baseline, &branch.sign(message, &story.slug)))?
        {
            return Ok(Kept::Refused(objection));
        }
    }
    Ok(Kept::Committed(reason))
}
