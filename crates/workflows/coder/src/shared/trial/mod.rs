//! Whether a proof needs the change: it must fail without it, and it must run the product.

mod commands;
mod hollow;
mod hunks;
mod plans;
mod uncalled;
mod variants;

use std::collections::{BTreeMap, BTreeSet};

use workhorse_engine::prelude::*;
use workhorse_kit::book::symbols::Stop;
use workhorse_kit::qa::plan::own_proofs;
use workhorse_kit::qa::receipt::{Before, NewTests, WithoutChange, WithoutIt};
use workhorse_kit::qa::{SpecDir, Verdict};
use workhorse_kit::suite::{self, SuiteRun};
use workhorse_kit::workspace::{CommandKind, Workspace};

pub(crate) use self::commands::{Criterion, check_criteria, failing_proofs, try_commands};
pub(crate) use self::plans::Plans;
use self::plans::Scenarios;
use self::variants::{Role, Variants};
use crate::shared::paths::STACK_MANIFEST;
use crate::shared::refuted::Refuted;
use crate::shared::span::Span;
use crate::shared::suites::{Check, Suites, checks, compare, is_worse};
use crate::shared::text::{bullets, some_of};
use crate::shared::work::Work;

const NO_CHANGE: &str = "The work has changed nothing outside the plan and the book, so there is nothing to \
    prove. Build it. If the product did all this already, add the tests that show it, or report that you are blocked.";
const BUILD_HINT: &str = "A proof must also build what it runs, so that no earlier build answers for it.";

/// What running a proof on the variants of some work has shown.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Trial {
    /// The digest of the code that was tried.
    pub(crate) code: String,
    pub(crate) found: WithoutIt,
    pub(crate) new_tests: Vec<NewTests>,
    /// The work changes code that runs.
    has_code: bool,
    /// The criteria whose proofs need the new names, and none of the new behaviour. Only commands are tried.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    idle: Vec<String>,
}

impl Trial {
    /// What only the story's own words can excuse, so that the auditor has to confirm it.
    pub(crate) fn doubt(&self) -> Option<String> {
        let those = |wanted| {
            some_of(
                &self.found.criteria.iter().filter(|it| *it.1 == wanted).map(|it| it.0).collect::<Vec<_>>(),
            )
        };
        let has = |wanted| self.found.criteria.values().any(|it| *it == wanted);
        if has(Before::ReadsCode) {
            Some(format!(
                "The proof of {} reads the code and does not run it, or calls none of the changed functions. That is right only for a criterion about the text of the code.",
                those(Before::ReadsCode)
            ))
        } else if self.found.criteria.is_empty()
            || has(Before::Fails)
            || (has(Before::FailsWithoutFiles) && !self.has_code)
        {
            None
        } else {
            Some(format!(
                "No criterion's proof needs the changed code: each also holds on the code as it was. That is right only for \
                 work that asks for no change in behaviour. Otherwise assert what the work adds, so that the proof \
                 fails without it. {BUILD_HINT}"
            ))
        }
    }

    /// A sentence for each criterion that may not be built, or not tested.
    pub(crate) fn suspicions(&self) -> impl Iterator<Item = String> {
        self.idle.iter().map(|id| {
            format!(
                "The proof of \"{id}\" needs only the new names. It holds when new parameters are ignored, and new \
                 functions always return true, or always false."
            )
        })
    }

    /// The findings, for the auditor.
    pub(crate) fn findings(&self) -> String {
        let mut lines: Vec<_> =
            self.found.criteria.iter().map(|(id, before)| format!("`{id}`: its proof {before}.")).collect();
        if !self.found.unchecked.is_empty() {
            let hunks = some_of(&self.found.unchecked);
            lines.push(format!(
                "Each of these changes can be undone, and no test or scenario fails: {hunks}."
            ));
        }
        bullets(lines)
    }
}

/// Tries the working tree's plan on a draft of the story's commit, so that no turn audits a hollow proof.
#[node(stub = Ok(Trial::default()))]
pub(crate) fn try_proof(at: &Paths, work: &Work) -> Result<Result<Trial, Refuted>> {
    let workspace = Workspace::of(at)?;
    let suites = Suites::open(at, &workspace)?;
    let span = Span::draft(&suites.repos, &work.baseline, &work.baseline, &work.story.slug)?;
    let plans = Plans(&suites);
    plans.install(&span.work)?;
    let home = plans.uncommitted(&work.story);
    let failure = match plans.run(&work.story, &home, &work.manifest)? {
        Ok(summary) if summary.status == Verdict::Passed => return try_variants(&plans, &span, work, &home),
        Ok(summary) => summary.message(),
        Err(not_started) => not_started,
    };
    Ok(Err(Refuted::Code(plans.only_in_the_working_tree(&failure))))
}

/// The plan in `home` must have passed on the work, which the checkout shows.
pub(crate) fn try_variants(
    plans: &Plans,
    span: &Span,
    work: &Work,
    home: &SpecDir,
) -> Result<Result<Trial, Refuted>> {
    let (suites, temp_dir) = (plans.0, crate::shared::receipt::EvidenceDir::new()?);
    // A variant may rewrite the checkout's own copy.
    let home = &temp_dir.take_plan(suites.at, &work.story, home)?;
    let proofs = match own_proofs(home) {
        Ok(proofs) => proofs,
        Err(problems) => return Ok(Err(Refuted::Plan(bullets(problems)))),
    };
    try_proofs(suites, span, &work.manifest, &Scenarios { plans, work, home, proofs: &proofs })
}

/// The proofs of some criteria, to be run on whatever the checkout holds.
trait Proofs {
    /// Each criterion's id.
    fn ids(&self) -> Ids<'_>;

    /// Those of these criteria whose own proofs pass.
    fn passing<'a>(&self, ids: &Ids<'a>) -> Result<Ids<'a>>;

    fn all_pass(&self) -> Result<bool>;

    /// Why a proof that only reads the code will not do for this criterion, unless it may.
    fn must_run(&self, id: &str) -> Option<&'static str>;
}

/// They must have passed on the work, which the checkout shows. The stack `manifest` is in every variant.
fn try_proofs(
    suites: &Suites,
    span: &Span,
    manifest: &str,
    proofs: &dyn Proofs,
) -> Result<Result<Trial, Refuted>> {
    let variants = Variants::of(suites, span, manifest)?;
    if variants.files.is_empty() {
        return Ok(Err(Refuted::Code(NO_CHANGE.into())));
    }
    let tests = checks(&suites.touched(span, &[])?, &[CommandKind::Test]);
    let bases: Vec<_> =
        suites.on_base(&span.base, &tests, false)?.into_iter().map(|it| it.map(|it| it.run)).collect();
    Plans(suites).install(&span.work)?;

    let runs = Runs { proofs, manifest };
    let criteria = match runs.criteria(&variants)? {
        Ok(criteria) => criteria,
        Err(hollow) => return Ok(Err(Refuted::Plan(hollow))),
    };
    let turns = criteria.values().any(|it| *it == Before::Fails);
    if criteria.values().all(|it| *it == Before::Holds)
        && variants.files.iter().all(|it| it.role == Role::Book)
    {
        return Ok(Err(Refuted::Code(NO_CHANGE.into())));
    }
    let mut new_tests = Vec::new();
    for (check, base) in tests.iter().zip(&bases) {
        let (tried, idle) = try_tests(suites, &variants, check, base.as_ref())?;
        if turns && !idle.is_empty() {
            return Ok(Err(Refuted::Code(format!(
                "The work adds tests, and `{}` passes with them on the code as it was, so none of them tests the change: \
                 {}. Add one that fails without it.",
                check.command.text,
                some_of(&idle)
            ))));
        }
        new_tests.push(tried);
    }
    let is_noticed = || -> Result<bool> {
        if !proofs.all_pass()? {
            return Ok(true);
        }
        for (check, base) in tests.iter().zip(&bases) {
            if is_worse(&compare(base.as_ref(), &suites.run(check, hunks::test_limit(base.as_ref()))?)) {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let (unchecked, hunks_not_tried) = hunks::unnoticed(suites, &variants, &bases, turns, is_noticed)?;
    Ok(Ok(Trial {
        code: span.code_digest(suites.at)?,
        found: WithoutIt { criteria, unchecked, hunks_not_tried },
        new_tests,
        has_code: variants.with(Role::Code).next().is_some(),
        idle: Vec::new(),
    }))
}

/// Whether a test of the work fails on the code as it was. It is taken for granted if the work changes no code,
/// or none that a test command covers.
pub(crate) fn is_tested(suites: &Suites, span: &Span) -> Result<bool> {
    suites.checkout.show(&span.work)?;
    let variants = Variants::of(suites, span, STACK_MANIFEST)?;
    let tests = checks(&suites.touched(span, &[])?, &[CommandKind::Test]);
    if tests.is_empty() || variants.with(Role::Code).next().is_none() {
        return Ok(true);
    }
    let bases = suites.on_base(&span.base, &tests, false)?;
    Plans(suites).install(&span.work)?;
    for (check, base) in tests.iter().zip(&bases) {
        let (tried, _) = try_tests(suites, &variants, check, base.as_ref().map(|it| &it.run))?;
        if !tried.files.is_empty() && tried.outcome != WithoutChange::Pass {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Runs of the same proofs on several variants.
struct Runs<'a> {
    proofs: &'a dyn Proofs,
    manifest: &'a str,
}

type Ids<'a> = BTreeSet<&'a String>;

impl<'a> Runs<'a> {
    /// What each criterion's proof rests on; or why some prove nothing.
    fn criteria(&self, variants: &Variants) -> Result<Result<BTreeMap<String, Before>, String>> {
        info!(activity = true, "trying the proofs without the change");
        let all = self.proofs.ids();
        let stay = self.holding(&all, || variants.before())?;
        let code = variants.changed_code();
        let unrun =
            if code.is_empty() { all.clone() } else { self.holding(&all, || variants.disabled(&code))? };

        let turn_unrun = &unrun - &stay;
        let on_files = if code.is_empty() {
            turn_unrun.clone()
        } else {
            self.holding(&turn_unrun, || variants.without_code())?
        };
        let mut read = &turn_unrun - &on_files;
        read.extend(self.calling_nothing(variants, &(&(&all - &stay) - &unrun))?);
        let (stay_unrun, mut on_nothing) = (&unrun & &stay, Ids::new());
        if !stay_unrun.is_empty() {
            // What stays as it was may lie in code that the story did not change.
            let (files, code) = variants.all_files(self.manifest)?;
            let unrun = self.holding(&stay_unrun, || variants.disabled(&code))?;
            let unread = self.holding(&unrun, || variants.emptied(&code))?;
            read.extend(&unrun - &unread);
            on_nothing = self.holding(&unread, || variants.emptied(&files))?;
        }

        let mut problems = Vec::new();
        for (id, hint) in read.iter().filter_map(|id| Some((id, self.proofs.must_run(id)?))) {
            problems.push(format!(
                "The proof of `{id}` holds when the code keeps its text and cannot run, so it only reads the code. Run the \
                 product and assert what it does. {hint}"
            ));
        }
        problems.extend(on_nothing.iter().map(|id| {
            format!("The proof of `{id}` holds when every file of the product is empty. Assert something that the product does. {BUILD_HINT}")
        }));
        let before = |id: &String| match id {
            _ if read.contains(id) => Before::ReadsCode,
            _ if stay.contains(id) => Before::Holds,
            _ if on_files.contains(id) => Before::FailsWithoutFiles,
            _ => Before::Fails,
        };
        Ok(if problems.is_empty() {
            Ok(all.iter().map(|id| ((*id).clone(), before(id))).collect())
        } else {
            Err(bullets(problems))
        })
    }

    /// All these criteria if they need the changed code and none calls it, as when a test only sees that a function
    /// is there. One such beside a proof that does call it is honest.
    fn calling_nothing(&self, variants: &Variants, ids: &Ids<'a>) -> Result<Ids<'a>> {
        // A test may expect an error, or nothing, but not both.
        for stop in [Stop::Throw, Stop::Return] {
            let Some(files) = uncalled::stopped_files(variants, stop)? else { return Ok(Ids::new()) };
            if self.holding(ids, || variants.replaced(&files))? != *ids {
                return Ok(Ids::new());
            }
        }
        let is_hollow = self.holding(ids, || variants.without_code())?.is_empty();
        Ok(if is_hollow { ids.clone() } else { Ids::new() })
    }

    /// Those whose proofs fail on the base, and hold with none of the new behaviour.
    fn idle(&self, variants: &Variants, on_base: &'a BTreeMap<String, Before>) -> Result<Ids<'a>> {
        let all: Ids = on_base.iter().filter(|it| *it.1 == Before::Fails).map(|it| it.0).collect();
        let [Some(yes), Some(no)] =
            [hollow::hollow_files(variants, true)?, hollow::hollow_files(variants, false)?]
        else {
            return Ok(Ids::new());
        };
        info!(activity = true, "trying the proofs with new names and no new behaviour");
        let mut idle = self.holding(&all, || variants.before_with(&yes))?;
        if no != yes {
            idle.extend(self.holding(&(&all - &idle), || variants.before_with(&no))?);
        }
        Ok(idle)
    }

    /// Those of these criteria whose own proofs pass on a variant.
    fn holding(&self, ids: &Ids<'a>, show: impl FnOnce() -> Result<()>) -> Result<Ids<'a>> {
        if ids.is_empty() {
            return Ok(Ids::new());
        }
        show()?;
        self.proofs.passing(ids)
    }
}

/// Runs a service's tests on the code as it was. Also gives the tests that are new, if nothing fails there.
fn try_tests(
    suites: &Suites,
    variants: &Variants,
    check: &Check,
    base: Option<&SuiteRun>,
) -> Result<(NewTests, Vec<String>)> {
    // A new module is no part of the code as it was, so the tests inside it do not run there.
    let (mut files, mut in_new_module) = (Vec::new(), false);
    for file in variants.files.iter().filter(|file| file.file().starts_with(check.dir())) {
        if file.role == Role::Test || (file.role == Role::Code && variants.with_new_tests(file)?.is_some()) {
            files.push(file.path.to_string());
            in_new_module |= file.role == Role::Code && variants.texts(file)?[0].is_empty();
        }
    }
    let (mut idle, unknown) = (Vec::new(), |why: &str| WithoutChange::Unknown { why: why.into() });
    let outcome = match base.filter(|base| base.is_explained()) {
        _ if files.is_empty() => unknown("the story wrote or changed no test of this service"),
        _ if variants.files.iter().all(|file| matches!(file.role, Role::Test | Role::Book)) => {
            unknown("the story changed nothing but tests")
        }
        None => unknown("they could not be run before the story"),
        Some(base) => {
            info!(activity = true, "trying the new tests without the change");
            variants.before()?;
            let run = suites
                .run(check, suite::time_limit(Some(base), check.member.settings.workspace.check_timeout))?;
            if is_worse(&compare(Some(base), &run)) {
                WithoutChange::Fail
            } else if in_new_module {
                unknown("they are inside a new file of the code")
            } else {
                if run.ran > base.ran && base.ran.is_some() {
                    idle.extend(run.tests.into_keys().filter(|name| !base.tests.contains_key(name)));
                    idle.extend(idle.is_empty().then(|| files.clone()).into_iter().flatten());
                }
                WithoutChange::Pass
            }
        }
    };
    Ok((NewTests { service: check.key(), files, outcome }, idle))
}
