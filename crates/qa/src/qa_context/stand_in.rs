//! The QA context of a plan that has passed, for where the one that it was written against is not kept.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use super::{Criterion, Obligation, QaContext, VERSION};
use crate::SpecDir;
use crate::spec_dir::QA_CONTEXT;

/// Gives a spec folder that has no QA context one which requires these criteria. Whatever else the plan covers
/// was required when it passed, so it may stay.
pub fn stand_in(spec: &SpecDir, criteria: Vec<Criterion>) -> io::Result<()> {
    if spec.qa_context().exists() {
        return Ok(());
    }
    let claims: BTreeSet<_> =
        crate::plan::covered(spec).into_iter().filter(|id| id.starts_with("okf:")).collect();
    let allowed = |id| Obligation {
        id,
        kind: String::new(),
        node: String::new(),
        source: String::new(),
        requirement: String::new(),
        required: false,
        evidence_required: "context".to_owned(),
        reasons: Vec::new(),
        locators: BTreeMap::new(),
    };
    let obligations = claims.into_iter().map(allowed).collect();
    spec.write_json(
        QA_CONTEXT,
        &QaContext { version: VERSION, acceptance_criteria: criteria, obligations, ..QaContext::default() },
    )
}
