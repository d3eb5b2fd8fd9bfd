//! Proofs that are plain commands, such as one that runs a new test.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use workhorse_engine::prelude::*;
use workhorse_kit::clean::Commits;
use workhorse_kit::suite::{self, End, SuiteRun};

use super::variants::Variants;
use super::{Ids, Plans, Proofs, Runs, Trial, try_proofs};
use crate::shared::paths::STACK_MANIFEST;
use crate::shared::refuted::Refuted;
use crate::shared::span::Span;
use crate::shared::suites::Suites;
use crate::shared::text::fenced;

const MOST_CRITERIA: usize = 30;
/// Without the change a proof may never end, and that counts as failing. It gets this much beyond its usual time.
const PATIENCE: Duration = Duration::from_mins(1);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Criterion {
    /// One thing that is now true of the product, in a sentence.
    pub(crate) text: String,
    /// A shell command, run from the repository's root, that exits with 0 only if that is true.
    pub(crate) proof: String,
}

/// What can be told of a reply's criteria without running them.
pub(crate) fn check_criteria(criteria: &[Criterion]) -> Result<(), String> {
    let distinct = |part: fn(&Criterion) -> &str| {
        let parts: BTreeSet<_> = criteria.iter().map(|it| part(it).trim()).collect();
        parts.len() == criteria.len() && !parts.contains("")
    };
    if criteria.is_empty() || criteria.len() > MOST_CRITERIA {
        Err(format!("give from 1 to {MOST_CRITERIA} `criteria`"))
    } else if !distinct(|it| &it.text) || !distinct(|it| &it.proof) {
        Err("each criterion needs a `text` and a `proof` of its own; merge those that share a proof".into())
    } else {
        Ok(())
    }
}

/// Runs the proofs on the work and on its variants. The trial knows each criterion by its text.
/// [`Trial::doubt`] is for the caller to settle.
pub(crate) fn try_commands(
    suites: &Suites,
    span: &Span,
    criteria: &[Criterion],
) -> Result<Result<Trial, Refuted>> {
    let commands = match Commands::on(suites, &span.work, criteria)? {
        Ok(commands) => commands,
        Err(why) => return Ok(Err(Refuted::Code(why))),
    };
    let mut tried = try_proofs(suites, span, STACK_MANIFEST, &commands)?;
    if let Ok(trial) = &mut tried {
        suites.checkout.show(&span.work)?;
        let (runs, variants) = (
            Runs { proofs: &commands, manifest: STACK_MANIFEST },
            Variants::of(suites, span, STACK_MANIFEST)?,
        );
        trial.idle = runs.idle(&variants, &trial.found.criteria)?.into_iter().cloned().collect();
    }
    Ok(tried)
}

/// Runs the proofs on the work alone, and says how they fail if any does.
pub(crate) fn failing_proofs(
    suites: &Suites,
    work: &Commits,
    criteria: &[Criterion],
) -> Result<Option<String>> {
    if criteria.is_empty() { Ok(None) } else { Ok(Commands::on(suites, work, criteria)?.err()) }
}

struct Commands<'a> {
    suites: &'a Suites<'a>,
    /// Each criterion's command and time limit.
    proofs: BTreeMap<String, (&'a str, Duration)>,
}

impl<'a> Commands<'a> {
    /// Proofs that have all passed on the work, or how they fail.
    fn on(suites: &'a Suites, work: &Commits, criteria: &'a [Criterion]) -> Result<Result<Self, String>> {
        Plans(suites).install(work)?;
        let configured =
            suites.workspace.members().iter().filter_map(|it| it.settings.workspace.check_timeout);
        let limit = configured.max().unwrap_or(Duration::from_hours(1));
        let (mut commands, mut failures) = (Self { suites, proofs: BTreeMap::new() }, Vec::new());
        info!(activity = true, "running the proofs");
        for Criterion { text, proof } in criteria {
            let run = commands.run(proof, limit)?;
            if !passes(&run) {
                let end = match run.end {
                    End::Passed if run.is_green() => "ran no test".into(),
                    End::Passed => "hides a test that fails".into(),
                    _ => run.end.to_string(),
                };
                let output = fenced("text", &suites.checkout.in_users_terms(&run.output));
                failures.push(format!(
                    "The proof of \"{text}\", `{proof}`, does not pass: it {end}.\n\n{output}"
                ));
            }
            let usual = Duration::from_millis(run.millis);
            commands.proofs.insert(text.clone(), (proof, usual.saturating_mul(5) + PATIENCE));
        }
        Ok(if failures.is_empty() {
            Ok(commands)
        } else {
            Err(format!("{}\n\n{}", failures.join("\n\n"), suites.left_out_note()))
        })
    }

    fn run(&self, command: &str, limit: Duration) -> Result<SuiteRun> {
        let checkout = &self.suites.checkout;
        Ok(suite::run(&checkout.runner(), &checkout.in_own_terms(command), &self.suites.root(), limit)?)
    }

    fn holds(&self, id: &str) -> Result<bool> {
        self.proofs.get(id).map_or(Ok(false), |(command, limit)| Ok(passes(&self.run(command, *limit)?)))
    }
}

/// Many a runner exits with 0 when its filter matches no test.
fn passes(run: &SuiteRun) -> bool {
    run.is_green() && !run.ran_no_test()
}

impl Proofs for Commands<'_> {
    fn ids(&self) -> Ids<'_> {
        self.proofs.keys().collect()
    }

    fn passing<'a>(&self, ids: &Ids<'a>) -> Result<Ids<'a>> {
        ids.iter().filter_map(|id| self.holds(id).map(|holds| holds.then_some(*id)).transpose()).collect()
    }

    fn all_pass(&self) -> Result<bool> {
        self.proofs.keys().try_fold(true, |so_far, id| Ok(so_far && self.holds(id)?))
    }

    fn must_run(&self, _: &str) -> Option<&'static str> {
        None
    }
}
