//! A passed story as its reader meets it: in `status`, the report and the served page.

use workhorse_engine::exhibit::Exhibit;
use workhorse_engine::prelude::*;
use workhorse_kit::remarks;
use workhorse_kit::workspace::Workspace;

use crate::proof::Proved;
use crate::shared::branches::Branch;
use crate::shared::span::{Span, base_of};
use crate::shared::work::Work;
use crate::shared::{paths, receipt};

/// The story has passed whatever happens here, so trouble is only a warning.
pub(super) fn show(at: &Paths, work: &Work, branch: Option<&Branch>, proved: &Proved) {
    let story = &work.story;
    let mut shown = Exhibit::new(if story.heading.is_empty() { &story.slug } else { &story.heading });
    shown.work_id = Some(story.slug.clone());
    shown.passed = Some(true);
    shown.branch = branch.map(Branch::name);
    shown.remarks = proved.notes().to_vec();
    if let Some(receipt) = proved.receipt() {
        receipt::exhibit(at, &mut shown, story, receipt);
    }
    if let Err(error) = add_changes(&mut shown, at, work, proved) {
        warn!("the report will lack the diff of `{}`: {error:#}", story.slug);
    }
    shown.leave(at, &format!("receipt-{}", story.slug));
}

/// The diff without the plans, and what is worth a look in it.
fn add_changes(shown: &mut Exhibit, at: &Paths, work: &Work, proved: &Proved) -> Result<()> {
    let (repos, plans) = (Workspace::of(at)?.repos()?, paths::planning(&paths::book(at)?));
    let span =
        Span { base: base_of(&repos, &work.baseline, &work.story.slug)?, work: proved.commits().clone() };
    for repo in &repos {
        let (base, Some(head)) = (span.base.get(&repo.name), span.work.get(&repo.name)) else { continue };
        let changed = span.changed(repo, &plans)?;
        shown.diff += &repo.git.diff_to(base.map(|base| &**base), head, &changed)?;
        if let Some(base) = base {
            let found = remarks::between(&repo.git, base, head)?;
            shown.remarks.extend(found.iter().map(|remark| format!("The work {remark}")));
        }
    }
    Ok(())
}
