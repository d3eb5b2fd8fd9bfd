use workhorse_engine::prelude::*;
use workhorse_kit::qa::evidence;
use workhorse_kit::qa::receipt::Receipt;

use crate::shared::text::bullets;
use crate::shared::work::Work;

/// Makes the receipt from the sealed evidence, or says why the pass is void. It stays in the journal until its
/// commit is proved.
#[node(stub = Ok(Receipt::default()))]
pub(super) fn read_evidence(
    at: &Paths,
    work: &Work,
    seal: Option<evidence::Seal>,
) -> Result<Result<Receipt, String>> {
    let (Work { story, manifest, .. }, spec) = (work, work.story.spec(at));
    let Some(seal) = &seal else { return Ok(Err("- the run left no evidence".into())) };
    let found = evidence::verify(&spec, seal);
    if !found.passed() {
        return Ok(Err(bullets(found.problems)));
    }
    let stack = spec.repo().join(manifest).is_file().then(|| manifest.clone());
    let blank = Receipt { story: story.slug.clone(), stack, ..Receipt::default() };
    blank.of_run(&spec, seal, &spec).map(Ok).map_err(|why| anyhow!(why))
}
