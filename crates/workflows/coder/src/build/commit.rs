//! From a pass to its commit. What is committed is what was proved, or else the pass is void.

use workhorse_engine::prelude::*;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::qa::evidence;
use workhorse_kit::qa::receipt::{FILE, Receipt};
use workhorse_kit::workspace::Workspace;

use super::new_tests::try_without_change;
use super::nodes::{Made, commit_story};
use crate::shared::branches::{Branch, docs_repo};
use crate::shared::changes::code_digest;
use crate::shared::packet::Work;
use crate::shared::receipt::{
    Occasion, Pass, Rerun, Room, discard_forgeries, exhibit, mismatches, present_code, renew_receipt,
    run_again,
};
use crate::shared::text::bullets;

/// The inner error says why the pass is void.
type Standing<T> = std::result::Result<T, String>;

/// A receipt that is not committed yet.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Proved {
    receipt: Receipt,
    /// The digest of the changes that it is about.
    changes: String,
}

/// Makes the receipt from the sealed evidence. It stays in the journal until the commit.
#[node(stub = Ok(Proved::default()))]
pub(super) fn draw_receipt(at: &Paths, work: &Work, pass: &Pass) -> Result<Standing<Proved>> {
    let (Work { story, baseline, manifest }, spec) = (work, work.story.spec(at));
    let Some(seal) = &pass.seal else { return Ok(Err("- the run left no evidence".into())) };
    let gate = evidence::gate(&spec, seal);
    if !gate.passed() {
        return Ok(Err(bullets(gate.problems)));
    }
    let stack = spec.repo().join(manifest).is_file().then(|| manifest.clone());
    let blank = Receipt { story: story.slug.clone(), stack, ..Receipt::default() };
    let mut receipt = blank.of_run(&spec, seal, &spec).map_err(|why| anyhow!(why))?;

    let mut changes = code_digest(baseline).run(at)?;
    // A suite that leaves a new file each time would void every pass, so the plan alone runs again.
    if changes != pass.code {
        info!("the code changed during QA's last checks, so the plan runs again");
        receipt = match run_again(at, story, &receipt, &Room::new()?)? {
            Ok(again) => Receipt { occasion: Occasion::Tooling, ..again },
            Err(failed) => return Ok(Err(format!("The code changed during QA's last checks. {failed}"))),
        };
        changes = code_digest(baseline).run(at)?;
    }
    receipt.code = present_code(at, baseline)?;
    receipt.new_tests = try_without_change(at, work)?;
    Ok(Ok(Proved { receipt, changes }))
}

/// Checks and commits in one step, so that a resume after a refused commit checks again.
#[node(stub = Ok(Vec::new()))]
pub(super) fn commit_proved(
    at: &Paths,
    work: &Work,
    branch: &Branch,
    proved: &Proved,
) -> Result<Standing<Vec<Made>>> {
    let (Work { story, baseline, .. }, spec) = (work, work.story.spec(at));
    let mut changed = mismatches(at, story, &proved.receipt)?;
    if code_digest(baseline).run(at)? != proved.changes {
        changed.push("the code has changed since the QA plan passed on it".into());
    }
    if !changed.is_empty() {
        return Ok(Err(bullets(changed)));
    }
    // An attempt at this commit that was refused has left the true receipt behind.
    let genuine = proved.receipt.is_in(&spec).then(|| spec.dir().join(FILE));
    discard_forgeries(at, baseline, genuine.as_deref())?;
    proved.receipt.write(&spec)?;
    // A plan that a person wrote before the run is no own change, and yet the receipt is nothing without it.
    let plan: Vec<_> = proved.receipt.plan.keys().map(|name| spec.dir().join(name)).collect();
    commit_story(at, story, baseline, branch, &plan).map(Ok)
}

/// Looks at what the commit's hooks have left, and gives why that voids the pass, if it does.
#[node]
pub(super) fn confirm_commit(
    at: &Paths,
    work: &Work,
    branch: &Branch,
    proved: &Proved,
) -> Result<Option<String>> {
    let (Work { story, baseline, .. }, spec) = (work, work.story.spec(at));
    let changed = mismatches(at, story, &proved.receipt)?;
    if !changed.is_empty() {
        return Ok(Some(format!("A commit hook changed what was proved:\n\n{}", bullets(changed))));
    }
    let is_same_code = code_digest(baseline).run(at)? == proved.changes;
    let is_same_receipt = proved.receipt.is_in(&spec);
    proved.receipt.write(&spec)?;
    if is_same_code {
        exhibit(at, story, &proved.receipt);
    } else {
        info!("a commit hook changed the code, so the QA plan runs again");
        let rerun = renew_receipt(story, baseline, Occasion::Tooling).run(at)?;
        if rerun != Rerun::Passed {
            return Ok(Some(format!("A commit hook changed the code. {rerun}")));
        }
    }
    if !(is_same_code && is_same_receipt) {
        let workspace = Workspace::of(at)?;
        for repo in workspace.repos()? {
            let message =
                Message::new(Kind::Chore, &repo.name, &format!("renew the receipt of {}", story.slug));
            branch.commit(&repo, baseline, &branch.sign(message, &story.slug))?;
        }
    }
    warn_of_uncommitted(at, work, &proved.receipt)?;
    Ok(None)
}

/// An ignore rule or somebody's uncommitted manifest is the user's choice, but they should know its price.
fn warn_of_uncommitted(at: &Paths, work: &Work, receipt: &Receipt) -> Result<()> {
    let (git, spec) = (docs_repo(&Workspace::of(at)?)?.git, work.story.spec(at));
    let in_spec = receipt.plan.keys().map(String::as_str).chain([FILE]).map(|name| spec.dir().join(name));
    let manifest = receipt.stack.iter().map(|name| spec.repo().join(name));
    for file in in_spec.chain([spec.packet()]).chain(manifest) {
        if git.file_at("HEAD", &file).ok().flatten().is_none() {
            let file = at.portable(&file);
            warn!(
                "`{}` is ignored or not committed, so `verify` will fail in a clone; commit it",
                file.display()
            );
        }
    }
    Ok(())
}
