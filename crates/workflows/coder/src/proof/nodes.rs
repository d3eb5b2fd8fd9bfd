//! The proofs that need the product: the story's own, its epic's, and the regression suites.

use workhorse_engine::Error;
use workhorse_engine::prelude::*;
use workhorse_kit::qa::receipt::{Before, Code, FILE, Receipt, RunReason, WithoutChange};
use workhorse_kit::suite;
use workhorse_kit::workspace::{CommandKind, Workspace};

use super::flow::{Claim, Unproved};
use crate::shared::branches::docs_repo;
use crate::shared::paths;
use crate::shared::receipt::{EvidenceDir, Rerun, check, run_again};
use crate::shared::refuted::Refuted;
use crate::shared::stack::Afterwards;
use crate::shared::story::Story;
use crate::shared::suites::{Chosen, Suites, checks};
use crate::shared::text::some_of;
use crate::shared::trial::{self, Plans, Trial};
use crate::shared::work::Work;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Held {
    pub(super) receipt: Option<Receipt>,
    pub(super) notes: Vec<String>,
}

#[node(stub = Ok(Held::default()))]
pub(super) fn run_proofs(at: &Paths, claim: &Claim) -> Result<Result<Held, Refuted>> {
    let workspace = Workspace::of(at)?;
    let suites = Suites::open(at, &workspace)?;
    let (plans, chosen) = (Plans(&suites), suites.touched(&claim.span, &[])?);
    plans.install(&claim.span.work)?;

    let mut held = Held::default();
    if let (Some(work), Some(plan)) = (&claim.work, &claim.plan) {
        match own_proof(&plans, claim, work, plan)? {
            Ok(receipt) => {
                held.notes.extend(worth_a_look(&receipt));
                held.receipt = Some(receipt);
            }
            Err(refuted) => return Ok(Err(refuted)),
        }
    }
    for story in passed_stories(at, claim)? {
        if let Some(why) = earlier_proof(&plans, claim, &story, &mut held.notes)? {
            return Ok(Err(Refuted::Code(why)));
        }
    }
    Ok(regression(&plans, claim, &chosen)?.map_or(Ok(held), |why| Err(Refuted::Code(why))))
}

/// Runs the plan as the commit has it, and gives the commit's receipt.
fn own_proof(plans: &Plans, claim: &Claim, work: &Work, plan: &Unproved) -> Result<Result<Receipt, Refuted>> {
    let (at, home) = (plans.0.at, plans.committed(&work.story));
    let again =
        match run_again(&plans.ground(&work.story), &work.story, &home, &plan.receipt, &EvidenceDir::new()?)?
        {
            Ok(again) if plan.receipt.agrees_with(&again) => again,
            Ok(_) => return Ok(Err(Refuted::Plan("A commit hook changed what the QA plan does.".into()))),
            Err(failed) => return Ok(Err(Refuted::Code(plans.only_in_the_working_tree(&failed)))),
        };
    let digest = claim.span.code_digest(at)?;
    let is_as_tried = |trial: &&Trial| trial.code == digest && again.plan == plan.receipt.plan;
    let trial = match plan.trial.as_ref().filter(is_as_tried) {
        Some(trial) => trial.clone(),
        None if plan.is_deployed => Trial::default(),
        None => match trial::try_variants(plans, &claim.span, work, &home)? {
            Ok(trial) => trial,
            Err(refuted) => return Ok(Err(refuted)),
        },
    };
    if let Some(doubt) = trial.doubt().filter(|_| !plan.is_confirmed) {
        return Ok(Err(Refuted::Plan(doubt)));
    }
    let is_audited = plan.trial.as_ref().is_none_or(|trial| trial.code == digest);
    let mut receipt = Receipt {
        reason: if is_audited { RunReason::Qa } else { RunReason::Tooling },
        code: Code { digest, uncommitted_files: 0 },
        plan: again.plan,
        ..plan.receipt.clone()
    };
    (receipt.without_change, receipt.new_tests) = (trial.found, trial.new_tests);
    Ok(Ok(receipt))
}

fn worth_a_look(Receipt { story, without_change, new_tests, .. }: &Receipt) -> Vec<String> {
    let unusual =
        without_change.criteria.iter().filter(|it| matches!(it.1, Before::Holds | Before::ReadsCode));
    let mut notes: Vec<_> =
        unusual.map(|(id, before)| format!("`{story}`: the proof of `{id}` {before}.")).collect();
    for idle in new_tests.iter().filter(|it| it.outcome == WithoutChange::Pass) {
        notes.push(format!("`{story}`: the tests in {} pass without its change too.", some_of(&idle.files)));
    }
    if !without_change.unchecked.is_empty() {
        notes.push(format!("`{story}`: no test or scenario notices {}.", some_of(&without_change.unchecked)));
    }
    notes
}

/// The epic's stories that have a receipt, or had one before this work. The claim's own comes first.
fn passed_stories(at: &Paths, claim: &Claim) -> Result<Vec<Story>> {
    let (book, workspace) = (paths::book(at)?, Workspace::of(at)?);
    let Some(epic) =
        Some(&claim.epic).filter(|it| !it.is_empty()).map(|it| book.epic(it)).transpose()?.flatten()
    else {
        return Ok(Vec::new());
    };
    let docs = docs_repo(&workspace)?;
    let own = claim.work.as_ref().filter(|_| claim.plan.is_some()).map(|work| &work.story.slug);
    let mut passed = Vec::new();
    for entry in book.stories(&epic).into_iter().filter(|entry| entry.is_done() && Some(&entry.slug) != own) {
        let story = Story::of_entry(at, &book, &workspace, entry)?;
        let receipt = story.spec(at).dir().join(FILE);
        let was_there = |base: &_| Ok::<_, Error>(docs.git.file_at(base, &receipt)?.is_some());
        let is_claimed = claim.work.as_ref().is_some_and(|work| work.story.slug == story.slug);
        if is_claimed
            || receipt.exists()
            || claim.span.base.get(&docs.name).map_or(Ok(false), |base| was_there(&**base))?
        {
            passed.push(story);
        }
    }
    passed.sort_by_key(|story| claim.work.as_ref().is_none_or(|work| work.story.slug != story.slug));
    Ok(passed)
}

/// Why the work breaks a story that has passed, if it does.
fn earlier_proof(
    plans: &Plans,
    claim: &Claim,
    story: &Story,
    notes: &mut Vec<String>,
) -> Result<Option<String>> {
    info!(activity = true, "proving `{}` again", story.slug);
    let run = |commits| -> Result<Option<Rerun>> {
        plans.0.checkout.show(commits)?;
        Ok(check(&plans.ground(story), story, &plans.committed(story), &EvidenceDir::new()?)?.err())
    };
    if run(&claim.span.work)?.is_none() {
        return Ok(None);
    }
    let Some(failed) = run(&claim.span.work)? else {
        notes.push(format!("The QA plan of `{}` is flaky: it failed once, and then passed.", story.slug));
        return Ok(None);
    };
    // What a whole branch starts from has none of its stories, so only one story's work can be excused.
    let is_own = claim.work.as_ref().is_none_or(|work| work.story.slug == story.slug);
    if !is_own && run(&claim.span.base)?.is_some() {
        let note =
            format!("The proof of `{}` did not hold before this change either; run `verify`.", story.slug);
        warn!("{note}");
        notes.push(note);
        return Ok(None);
    }
    Ok(Some(format!(
        "The story `{slug}` has passed, and its proof does not hold with this change. {}\n\nKeep it working, and leave \
         its plan and receipt as they were. If it is meant to work differently now, a person must edit its plan, run \
         `workhorse-coder verify {slug} --reissue`, and commit both.",
        plans.0.checkout.in_users_terms(&failed.to_string()),
        slug = story.slug
    )))
}

/// The first regression suite of a touched service that does not pass.
fn regression(plans: &Plans, claim: &Claim, chosen: &Chosen) -> Result<Option<String>> {
    let (suites, checks) = (plans.0, checks(chosen, &[CommandKind::Regression]));
    if checks.is_empty() {
        return Ok(None);
    }
    suites.checkout.show(&claim.span.work)?;
    let run_all = |_: &_| {
        for check in &checks {
            info!(activity = true, "running `{}`", check.command.text);
            let run =
                suites.run(check, suite::time_limit(None, check.member.settings.workspace.check_timeout))?;
            if !run.is_green() {
                return Ok(Some(
                    check.red(suites.at, format!("{}\n(the command {})", run.output, run.end)).to_string(),
                ));
            }
        }
        Ok(None)
    };
    let ground = plans.ground_of(suites.workspace.docs_root());
    Ok(ground.with_stack(&claim.manifest, Afterwards::Stop, run_all)?.unwrap_or_else(Some))
}
