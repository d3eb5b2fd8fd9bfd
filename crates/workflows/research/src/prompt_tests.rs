use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use workhorse_engine::Turn;
use workhorse_engine::testing::Gallery;

use crate::program::{GateRef, Outcome, Program};
use crate::turns::experiment::{CheckGate, GateCheck, Implement, TryAgain};
use crate::turns::lead::{Escalation, ReviewGoal, ReviewSetback, Setback};
use crate::turns::records::{Brief, DefineNewDirection, ExtendProgram, ReviveGate};
use crate::turns::{Retry, SelectNextGate};
use crate::writing::{Grounds, record};

fn reply<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn snapshot(gallery: &mut Gallery, variant: &str, turn: &impl Turn) {
    let (name, text) = gallery.render(turn).unwrap();
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name + variant, text);
    });
}

#[test]
fn every_prompt_reads_as_its_snapshot_and_stored_names_are_kept() {
    let program = &Program {
        repo_dir: ".".into(),
        program_dir: "research/recall".into(),
        progress_path: "research/recall/PROGRESS.md".into(),
        code_root: "lab".into(),
        goal: "Recall 90% of facts with a tenth of the memory.".into(),
    };
    let gate = &GateRef { gate_id: "G1".into(), gate_doc_path: "research/recall/G1_sparse.md".into() };
    let check: GateCheck = reply(json!({
        "status": "needs_rework", "verdict": "FAIL", "measured_in_full": true,
        "failed_criteria": [{ "criterion": "recall", "expected": "at least 0.80", "observed": "0.71" }],
        "anti_shortcut_flags": { "lookup_flag": false, "oracle_route_flag": false, "repair_flag": false, "leak_flag": false },
        "metrics": { "recall": "0.71 ± 0.02" }, "notes": "Ran lab/experiments/G1/run on seeds 1 to 5.",
    }));
    let (failed_criteria, notes) = (&check.failed_criteria, &check.notes);
    let setback = &Setback {
        escalation: Escalation::MaxReworks,
        failed_criteria: failed_criteria.clone(),
        notes: notes.clone(),
    };
    let lead_review = &reply(json!({
        "verdict": "revive", "reason_class": "truncated input", "evidence": "The loader stops at 512 items.",
        "apparatus_fix": "Load every item.", "next_direction_hint": "Try hashed keys.",
    }));
    let goal_review = reply(json!({
        "verdict": "extend", "north_star_gap": "0.84 against 0.90", "evidence_or_deadends": "G1 measured 0.84.",
        "next_gate_title": "Longer keys", "next_gate_question": "Do longer keys collide less?",
        "new_evidence_class": "collision counts", "next_gate_cheapest_kill": "no fewer collisions",
        "next_gate_controls": ["random keys", "short keys"], "why_closer": "Most misses are collisions.",
    }));
    let retry =
        Retry { findings: "- `G0`: this gate has passed already".into(), answer: Some("Take G1.".into()) };
    let brief = Brief { program, gate, retry: None };
    let goal = Brief { gate: &GateRef { gate_id: "GOAL".into(), ..GateRef::default() }, ..brief };

    let repo = tempfile::tempdir().unwrap();
    let mut gallery = Gallery::new(&crate::registry(), repo.path()).unwrap();
    let all = &mut gallery;
    snapshot(all, "", &SelectNextGate { program, retry: Some(&retry) });
    snapshot(all, "", &Implement { program, gate });
    snapshot(all, "", &CheckGate::new(program, gate));
    snapshot(all, "", &TryAgain { program, gate, failed_criteria, notes, rework_count: 1, rework_max: 3 });
    snapshot(all, "", &ReviewSetback { program, gate, setback, answer: None });
    snapshot(all, "", &ReviveGate { brief, setback, lead_review });
    snapshot(all, "", &DefineNewDirection { brief, lead_review });
    snapshot(
        all,
        "",
        &ReviewGoal { program, extensions_spent: 6, extensions_max: 6, answer: Some("One more.") },
    );
    snapshot(all, "", &ExtendProgram { brief: goal, goal_review: &goal_review });
    snapshot(all, "", &record(brief, Outcome::FailMaxReworks, &Grounds::Check(check.clone())));
    snapshot(all, "-goal", &record(goal, Outcome::GoalBanked, &Grounds::Goal(goal_review)));
    let halt = Grounds::Halt("All 6 extensions are spent.".into());
    snapshot(all, "-halt", &record(goal, Outcome::HaltedExtensionBudget, &halt));
    gallery.stored_names().check(concat!(env!("CARGO_MANIFEST_DIR"), "/stored-names.txt")).unwrap();
    gallery.finish().unwrap();
}
