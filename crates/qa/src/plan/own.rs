//! Which scenarios are a criterion's own proof.

use std::collections::BTreeMap;

use super::{Body, Mechanism, Plan, Scenario, coverage, swallowed};
use crate::SpecDir;

/// The scenarios that cover one acceptance criterion and no other.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OwnProof {
    /// Their ids.
    pub scenarios: Vec<String>,
    /// Whether any claims to reach the product as a user would.
    pub is_live: bool,
}

/// Each criterion's own proof, by its id; or why some have none. One assertion cannot show which of several
/// criteria holds, and neither can two copies of it.
pub fn own_proofs(spec: &SpecDir) -> Result<BTreeMap<String, OwnProof>, Vec<String>> {
    let plan = Plan::load(spec, &spec.plan())?;
    let all: Vec<_> = plan.qa_context.iter().flat_map(|it| &it.0.acceptance_criteria).collect();
    let criteria: Vec<_> = all.iter().map(|it| &it.id).collect();
    let (mut proofs, mut problems, mut taken) = (BTreeMap::new(), Vec::new(), BTreeMap::new());
    for (id, criterion) in criteria.iter().zip(all) {
        let is_own = |scenario: &&Scenario| {
            scenario.covers.contains(id)
                && scenario.covers.iter().all(|other| other == *id || !criteria.contains(&other))
                && coverage::asserts(&scenario.body)
        };
        let own: Vec<_> = plan.scenarios.iter().filter(is_own).collect();
        let steps: Vec<_> = own.iter().flat_map(|scenario| steps(&scenario.body)).collect();
        if own.is_empty() {
            problems
                .push(format!("`{id}` has no scenario of its own; add one that covers no other criterion"));
        } else if let Some(twin) = taken.insert(steps, *id) {
            problems
                .push(format!("`{id}` has the very same proof as `{twin}`; assert what `{id}` itself says"));
        }
        let swallowed =
            own.iter().filter_map(|it| Some((&it.id, swallowed::by(it, &criterion.requirement)?)));
        problems
            .extend(swallowed.map(|(scenario, how)| format!("the scenario `{scenario}` of `{id}` {how}")));
        let is_live = own.iter().any(|scenario| scenario.mechanism == Mechanism::Live);
        proofs.insert(
            (*id).clone(),
            OwnProof { scenarios: own.iter().map(|it| it.id.clone()).collect(), is_live },
        );
    }
    if problems.is_empty() { Ok(proofs) } else { Err(problems) }
}

/// What a scenario does, without the names that it gives to things.
fn steps(body: &Body) -> Vec<String> {
    match body {
        Body::Commands(commands) => commands
            .iter()
            .map(|it| format!("{:?}", (it.cmd.trim(), &it.assert_contains, it.expect_http, it.assert_count)))
            .collect(),
        Body::Ui(actions) => {
            actions.iter().filter(|it| it.name != "screenshot").map(|it| format!("{:?}", it.op)).collect()
        }
        Body::TestFile { .. } | Body::MaestroFlow(_) => vec![format!("{body:?}")],
    }
}
