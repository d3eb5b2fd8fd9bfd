use std::hash::{DefaultHasher, Hash, Hasher};

use workhorse_engine::prelude::*;
use workhorse_kit::qa::evidence::{self, Seal};
use workhorse_kit::qa::plan;

use crate::qa::case::Case;
use crate::shared::changes::code_digest;
use crate::shared::text::bullets;

/// The plan on disk.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Draft {
    Missing,
    Invalid(String),
    /// The fingerprint is of the plan and of what it must prove.
    Valid {
        fingerprint: u64,
    },
}

/// Validates the plan, against a QA context built afresh: the plan's author could have edited the last.
#[node(stub = Draft::Valid { fingerprint: 0 })]
pub(super) fn check_draft(at: &Paths, case: &Case) -> Result<Draft> {
    let spec = case.spec(at);
    if !spec.plan().is_file() {
        return Ok(Draft::Missing);
    }
    let qa_context = case.work.qa_context(at, spec.dir())?;
    let validation = plan::validate(&spec);
    if !validation.passed() {
        return Ok(Draft::Invalid(bullets(validation.problems)));
    }
    let criteria = qa_context.acceptance_criteria.iter().map(|it| &it.requirement);
    let obligations = qa_context.obligations.iter().filter(|it| it.required).map(|it| &it.requirement);
    // A new Rust may hash differently, which costs one review.
    let mut hasher = DefaultHasher::new();
    (fs_err::read(spec.plan())?, criteria.chain(obligations).collect::<Vec<_>>()).hash(&mut hasher);
    Ok(Draft::Valid { fingerprint: hasher.finish() })
}

/// What has become wrong with a pass since the run that left this `seal` on this `code`.
#[node]
pub(super) fn check_evidence(
    at: &Paths,
    case: &Case,
    seal: Option<Seal>,
    code: &str,
) -> Result<Option<String>> {
    let Some(seal) = seal else { return Ok(Some("- the run left no evidence".into())) };
    let mut found = evidence::verify(&case.spec(at), &seal);
    if code_digest(&case.work.baseline).run(at)? != code {
        found.problems.push("the code has changed since the run; run the plan again".into());
    }
    found.notes.iter().for_each(|note| info!("{note}"));
    Ok((!found.passed()).then(|| bullets(found.problems)))
}
