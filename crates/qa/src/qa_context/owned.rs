//! Which changed files a page could honestly own. The rest are left out of the QA context.

use ostler::Paths;
use workhorse_files::PathKind;

use super::Request;
use crate::SpecDir;
use crate::text::pattern;

pub(super) fn by_a_page(path: &str, paths: &Paths, spec: &SpecDir, request: &Request) -> bool {
    let file = paths.root().join(path);
    let not_this_change = paths.doc_roots().into_iter().any(|root| file.starts_with(root))
        || (file.starts_with(spec.dir()) && spec.dir() != paths.root())
        || file == paths.doctor_waivers()
        || file == paths.root().join(&request.stack_manifest);
    let is_log = pattern!(r"(?i)\.log$").is_match(path);
    PathKind::of(paths.root(), path) == PathKind::Source
        && !(not_this_change || is_log || is_our_tooling(path))
}

fn is_our_tooling(path: &str) -> bool {
    let ours = pattern!(
        r"(?i)^(\.?agents|ostler)\.ya?ml$|(^|/)\.source-inventory\.json$|^\.(agents|claude|opencode)/"
    );
    ours.is_match(path)
}
