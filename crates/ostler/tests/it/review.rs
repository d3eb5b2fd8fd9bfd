use ostler::{PlanContext, Review, ReviewVerdict, SettledStatus, Settlement, Vetted};
use serde_json::{Value, json};

use crate::Repo;

fn settle(required: &[&str], resolution: &Value) -> Settlement {
    let repo = Repo::empty();
    repo.write("docs/specs/s/review-resolution.json", resolution.to_string());
    repo.write("docs/specs/s/qa/cart.json", r#"{"totals": [{"tax": 0.0}]}"#).write("docs/outside.png", "");
    let review = Review {
        verdict: ReviewVerdict::NeedsChanges,
        required: required.iter().map(|&id| id.to_owned()).collect(),
    };
    repo.book().record_review("s", &review).unwrap();
    repo.book().settle_review("s", &["api/cart.go"]).unwrap()
}

fn addressed(id: &str, mut proofs: Value) -> Value {
    (proofs["id"], proofs["disposition"]) = (id.into(), "addressed".into());
    proofs
}

fn open_ids(settlement: &Settlement) -> Vec<&str> {
    settlement.open.iter().map(|finding| finding.id.as_str()).collect()
}

#[test]
fn a_claim_without_proof_and_a_finding_left_out_stay_open() {
    let findings =
        [addressed("1", json!({ "paths": ["./api/cart.go"] })), addressed("2", json!({ "paths": null }))];
    let settlement = settle(&["1", "2", "3"], &json!({ "status": "applied", "findings": findings }));
    assert_eq!((open_ids(&settlement), settlement.status()), (vec!["2", "3"], None));
    assert_eq!(settlement.verified, ["1"]);
}

#[test]
fn every_proof_must_hold() {
    let tax =
        |pointer, equals: Value| json!([{ "file": "qa/cart.json", "pointer": pointer, "equals": equals }]);
    let status = |proofs| settle(&["1"], &json!({ "findings": [addressed("1", proofs)] })).status();
    assert_eq!(
        status(json!({ "artifacts": ["qa/cart.json"], "assertions": tax("totals.0.tax", json!(0)) })),
        Some(SettledStatus::FixesApplied)
    );
    for proofs in [
        json!({ "paths": ["api/cart.go", "api/other.go"] }),
        json!({ "artifacts": ["missing.png"] }),
        json!({ "artifacts": ["../../outside.png"] }),
        json!({ "artifacts": ["review-resolution.json"] }),
        json!({ "assertions": tax("totals.0.tax", json!("0")) }),
        json!({ "assertions": tax("totals.1.tax", json!(null)) }),
    ] {
        assert_eq!(status(proofs.clone()), None, "{proofs}");
    }
}

#[test]
fn a_block_wins_and_an_unusable_resolution_settles_nothing() {
    let proved = addressed("1", json!({ "paths": ["api/cart.go"] }));
    for blocked in [
        json!({ "status": "blocked", "findings": [proved] }),
        json!({ "findings": [{ "id": "1", "disposition": "blocked" }] }),
    ] {
        assert_eq!(settle(&["1"], &blocked).status(), Some(SettledStatus::Blocked));
    }
    for unusable in [
        json!("text"),
        json!({ "findings": [] }),
        json!({ "findings": [proved, { "id": "2", "disposition": "wontfix" }] }),
    ] {
        let settlement = settle(&["1", "2"], &unusable);
        assert!(settlement.unusable.is_some() && open_ids(&settlement) == ["1", "2"], "{settlement:?}");
    }
}

#[test]
fn a_plan_context_is_vetted_and_keeps_unknown_keys() {
    let repo = Repo::empty();
    let (dir, file) = (repo.path("s"), "s/plan-context.json");
    assert!(matches!(PlanContext::vet(&dir), Vetted::Error { .. }));
    let service =
        json!({ "repo": "a", "path": ".", "type": "api", "skills": [], "plan_file": "plan.md", "mine": 1 });
    let plan = json!({ "services": [service], "implementation_order": ["b::."], "shared_packages": ["lib"], "notes": "x" });
    repo.write(file, plan.to_string());
    assert!(matches!(PlanContext::vet(&dir), Vetted::Problems { problems } if problems.len() == 2));

    PlanContext::read(&dir).unwrap().unwrap().write(&dir).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&repo.read(file)).unwrap(), plan);
    repo.write("s/plan.md", "").replace(file, "b::.", "a::.");
    assert_eq!(PlanContext::vet(&dir), Vetted::Clean);
    assert!(PlanContext::scaffold(&dir, false).is_err());
}
