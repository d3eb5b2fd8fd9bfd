use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use workhorse_engine::testing::Gallery;
use workhorse_engine::{Paths, Turn};

use crate::program::{Attempt, GateRef, Marks, Program, Run, Standard, Subject};
use crate::turns::Retry;
use crate::turns::experiment::{CheckGate, Contract, GateCheck, Implement, TryAgain};
use crate::turns::lead::{Escalation, ReviewGoal, ReviewSetback, Setback};
use crate::turns::marks::RestateMarks;
use crate::turns::records::{Brief, DefineNewDirection, ExtendProgram, ReviveGate};

fn reply<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn snapshot(gallery: &mut Gallery, turn: &impl Turn) {
    let (name, text) = gallery.render(turn).unwrap();
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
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
    let (command, pass) = ("sh lab/experiments/G1/run.sh".to_owned(), vec!["recall >= 0.8".parse().unwrap()]);
    let marks = Marks { command: command.clone(), seeds: vec![1, 2], pass, ..Marks::default() };
    let standard = Standard { marks, target: vec!["recall >= 0.9".parse().unwrap()] };
    let run =
        |seed, recall| Run { seed: Some(seed), seconds: 2.0, metrics: [("recall".into(), recall)].into() };
    let mut attempt = Attempt { command, runs: vec![run(1, 0.7), run(2, 0.72)], ..Attempt::default() };
    attempt.compare(&standard);
    let (check, contract) = (GateCheck::of(&attempt), || Contract::of(&standard));
    let (failed_criteria, notes) = (&check.failed_criteria, &check.notes);
    let setback = &Setback { is_measured_kill: true, ..Setback::after(Escalation::Killed, check.clone()) };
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
    let retry = Retry { findings: "- `G1`: there is no `pass` mark".into(), answer: None };
    let subjects = &[Subject { name: "G1".into(), file: gate.gate_doc_path.clone(), ..Subject::default() }];
    let brief = Brief { program, gate, retry: None };
    let goal = Brief { gate: &GateRef { gate_id: "GOAL".into(), ..GateRef::default() }, ..brief };

    let repo = tempfile::tempdir().unwrap();
    let mut gallery = Gallery::new(&crate::registry(), repo.path()).unwrap();
    let all = &mut gallery;
    snapshot(all, &RestateMarks { program, subjects, retry: Some(&retry) });
    snapshot(all, &Implement { program, gate, contract: contract() });
    snapshot(
        all,
        &CheckGate::new(
            &Paths::of_repo(repo.path()),
            program,
            gate,
            &attempt,
            &reply(json!({
                "aims": "> ## North star\n>\n> A small memory recalls facts.", "is_replanned": true,
                "earlier_attempts": ["G1, attempt 1: recall 0.9."], "files": ["`lab/run.ext`"], "absent_files": ["`lab/out`"],
                "gate_document": "> # G1", "is_in_git": true, "unmeasured_files": ["`helper.ext`"],
                "diff": "    +recall = measure()", "rework_diff": "    -recall = 0.9\n    +recall = measure()",
            })),
            &["G1: Recall is hard-coded.".into()],
        ),
    );
    let (rework_count, rework_max) = (1, 3);
    snapshot(
        all,
        &TryAgain { program, gate, contract: contract(), failed_criteria, notes, rework_count, rework_max },
    );
    snapshot(all, &ReviewSetback { program, gate, setback, answer: None });
    snapshot(all, &ReviveGate { brief, setback, lead_review });
    snapshot(all, &DefineNewDirection { brief, lead_review });
    let review = ReviewGoal {
        program,
        target_is_met: false,
        target_is_unmeasured: false,
        target_numbers: "G1 did not meet the target `recall >= 0.9`: recall 0.84.",
        minor_faults: &["The judge of G1 found a minor fault: Few tests.".into()],
        extensions_spent: 6,
        extensions_max: 6,
        answer: Some("One more."),
    };
    snapshot(all, &review);
    snapshot(all, &ExtendProgram { brief: goal, goal_review: &goal_review });
    gallery.stored_names().check(concat!(env!("CARGO_MANIFEST_DIR"), "/stored-names.txt")).unwrap();
    gallery.finish().unwrap();
}
