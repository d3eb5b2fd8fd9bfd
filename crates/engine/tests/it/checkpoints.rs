//! `checkpoint.json` is a view that is rebuilt, unless a person changed it.

use serde_json::{Value, json};

use crate::bench::{Bench, Three, says};

fn stopped_in_rest() -> Bench {
    let bench = Bench::new();
    bench.stop_at::<Three>("a3");
    bench
}

#[test]
fn a_missing_torn_or_stale_view_is_rebuilt_and_no_turn_repeats() {
    let bench = Bench::new();
    bench.stop_at::<Three>("a1");
    let path = bench.in_run("checkpoint.json");
    let stale = bench.read(&path);
    bench.stop_at::<Three>("a3");
    for damage in [None, Some(&stale[..40]), Some(&stale)] {
        for view in ["checkpoint.json", "run.json", "say/output.json"] {
            fs_err::remove_file(bench.in_run(view)).unwrap();
        }
        damage.inspect(|text| bench.write(&path, text));
        bench.stop_at::<Three>("a3");
        assert_eq!(bench.view("checkpoint.json")["state"], "rest");
        assert_eq!(bench.view("say/output.json")["value"], "a2");
    }
    assert_eq!(bench.paid(), ["a1", "a2"]);
}

#[test]
fn a_hand_edit_is_obeyed_once_and_may_name_an_alias() {
    let bench = stopped_in_rest();
    let edit = json!({ "state": "remainder", "params": { "from": 1 }, "memory": { "said": ["edited"] } });
    bench.edit_checkpoint(|checkpoint| *checkpoint = edit);
    bench.stop_at::<Three>("a3");
    assert_eq!(bench.run::<Three>(), "edited a1 a2 a3");
    assert_eq!(bench.paid(), ["a1", "a2", "a1", "a2", "a3"]);
}

#[test]
fn a_wrong_edit_is_named_and_changes_nothing() {
    let edits: [(&str, Value, &str); 6] = [
        ("state", "rset".into(), "`rset`"),
        ("params", json!({ "from": 2, "upto": 3 }), "`upto`"),
        ("params", json!({}), "`from`"),
        ("params", json!({ "from": "two" }), "from`"),
        ("memory", json!({ "said": 1 }), "`said`"),
        ("flow", "Four".into(), "`Four`"),
    ];
    for (key, value, named) in edits {
        let bench = stopped_in_rest();
        bench.edit_checkpoint(|checkpoint| checkpoint[key] = value);
        let before = bench.files();
        says(&bench.run::<Three>(), &["refused:", named]);
        assert!(bench.files() == before);
    }
}

#[test]
fn a_retired_input_is_dropped() {
    let bench = stopped_in_rest();
    for file in ["checkpoint.json", "journal/00000001.jsonl"].map(|file| bench.in_run(file)) {
        let text = bench.read(&file).replace(r#""inputs": {"#, r#""inputs":{"#);
        bench.write(&file, text.replace(r#""inputs":{"#, r#""inputs":{"colour":"red","#));
    }
    assert_eq!(bench.position().inputs["colour"], "red");
    assert_eq!(bench.run::<Three>(), "a1 a2 a3");
    assert!(!bench.position().inputs.contains_key("colour"));
    assert_eq!(bench.paid().len(), 3);
}

#[test]
fn a_checkpoint_alone_is_enough_to_resume() {
    let bench = stopped_in_rest();
    fs_err::remove_dir_all(bench.in_run("journal")).unwrap();
    assert_eq!(bench.run::<Three>(), "a1 a2 a3");
    assert_eq!(bench.paid(), ["a1", "a2", "a2", "a3"]);
}

#[test]
fn a_checkpoint_of_the_python_workhorse_is_refused_and_kept() {
    let bench = Bench::new();
    let theirs = r#"{"engine": "pyflow", "flow": "Three", "state": "start", "inputs": {}, "seq": 2}"#;
    fs_err::create_dir_all(bench.in_run("")).unwrap();
    bench.write(bench.in_run("checkpoint.json"), theirs);
    says(&bench.run::<Three>(), &["refused:", "Python workhorse", "--no-cache"]);

    assert_eq!(bench.run_with::<Three>(|run| run.mode = workhorse_engine::run::Mode::Fresh), "a1 a2 a3");
    assert_eq!(bench.view(".previous/checkpoint.json")["seq"], 2);
}

#[test]
fn a_run_moves_with_its_checkout_also_when_it_was_edited() {
    for edited in [false, true] {
        let mut bench = stopped_in_rest();
        let moved = bench.repo.with_file_name("moved");
        fs_err::rename(&bench.repo, &moved).unwrap();
        bench.repo = moved;
        if edited {
            bench.edit_checkpoint(|checkpoint| checkpoint["params"]["from"] = 3.into());
        }
        assert_eq!(bench.resume::<Three>(), if edited { "a1 a3" } else { "a1 a2 a3" });
        assert_eq!(bench.paid(), ["a1", "a2", "a3"]);
        assert_eq!(bench.tasks()[2].dir, bench.repo);
    }
}
