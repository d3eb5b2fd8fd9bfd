//! The survey of a repository against a rubric.

use serde_json::{Value, json};

use crate::agent::{answers, says};
use crate::stage::{BACKLOG, Stage, assert_has, with_backlog};

const ASSESS: &str = "surveyor/assess-unit";
const PLAN: &str = "surveyor/plan-units";
const PARTITION: &str = "surveyor/partition-findings";
const RESOLVE: &str = "surveyor/resolve-operator";
const RULES: &str = "docs/survey/units.yml";
const INVENTORY: &str = "docs/survey/inventory.json";
const GATE: &str = "docs/survey/_survey-context.md";

fn survey() -> Value {
    json!({"flow": "surveyor"})
}

fn with_files(files: &[&str], test: impl Fn(&Stage)) {
    with_backlog("# Backlog\n\nBy hand.\n", |stage| {
        for file in files.iter().chain(&["docs/survey/rubric.md"]) {
            stage.write(file, "text");
        }
        stage.commit();
        test(stage);
    });
}

/// Each unit as `id=status`.
fn units(stage: &Stage) -> Vec<String> {
    let inventory = stage.json(INVENTORY);
    let units = inventory["units"].as_array().unwrap().iter();
    units.map(|unit| format!("{}={}", unit["id"], unit["status"]).replace('"', "")).collect()
}

#[test]
fn bad_rules_go_back_to_the_planner_and_an_inventory_is_then_frozen() {
    with_files(&["src/a/b", "src/a-b", "src/.hidden"], |stage| {
        stage
            .on(PLAN, |scene| scene.plan_units(["lib/*", "src/**", "src/*"][scene.earlier]))
            .finish(&survey());
        assert_has(&stage.briefs(PLAN)[1], &["`lib/*`: it yields no file"]);
        assert_has(&stage.briefs(PLAN)[2], &["`src/a/b`: it and `src/a-b`"]);

        stage.write("src/new", "text").sh("rm docs/survey/units.yml");
        stage.finish(&survey());
        assert_eq!(units(stage), ["src/a-b=clean"]);
        assert_eq!([stage.count(PLAN), stage.count(ASSESS)], [3, 1]);
    });
}

#[test]
fn pinned_rules_are_expanded_in_order_with_no_planner() {
    with_files(&["src/b/x", "src/a/x", "src/gen/x", "src/a/deep/y.gen", "top"], |stage| {
        let rules = "rules:\n- {kind: folder, glob: ./src/*/}\n- {kind: file, glob: top}\n- {kind: file, glob: '**/*.gen'}\n\
            - {kind: command, command: 'echo GET /gen; echo; echo top', unit_kind: route}\nexclude: ['*/gen']\n";
        stage.write(RULES, rules);
        stage.finish(&json!({"flow": "surveyor", "lanes": 3}));
        assert_eq!(
            units(stage),
            ["src/a", "src/b", "top", "src/a/deep/y.gen", "GET /gen"].map(|id| format!("{id}=clean"))
        );
        assert_eq!(stage.count(PLAN), 0);
    });
}

#[test]
fn a_double_star_among_alternatives_reaches_any_depth() {
    with_files(&["src/top.ts", "src/a/b/c/deep.rs"], |stage| {
        stage.write(RULES, "rules: [{kind: file, glob: 'src/{**/*.rs,**/*.ts}'}]");
        stage.finish(&survey());
        assert_eq!(units(stage), ["src/a/b/c/deep.rs=clean", "src/top.ts=clean"]);
    });
}

#[test]
fn rules_that_cannot_be_used_are_bounded_by_the_operators_question() {
    let bad = [
        ("rules: []", "lists no rule"),
        ("rules: [{kind: files, glob: x}]", "unknown variant"),
        ("rules: [{kind: file, glob: '../*'}]", "inside the repository"),
        ("rules: [{kind: command, command: 'echo boom >&2; exit 3', unit_kind: x}]", "boom"),
    ];
    for (rules, problem) in bad {
        with_files(&[], |stage| {
            stage.always(PLAN, says("complete", "")).always(RESOLVE, answers("Again.")).write(RULES, rules);
            assert_has(&stage.wait_in(&survey(), GATE), &["Block 3", problem]);
            assert_eq!([stage.count(PLAN), stage.count(RESOLVE)], [8, 2]);
        });
    }
}

#[test]
fn no_rubric_or_no_lane_is_refused() {
    with_backlog("", |stage| {
        assert_has(&stage.refusal(&json!({"mode": "survey"})), &["no rubric at `docs/survey/rubric.md`"]);
        assert_has(&stage.refusal(&json!({"flow": "surveyor", "lanes": 0})), &["lanes"]);
    });
}

#[test]
fn a_split_folder_passes_and_a_unit_deleted_from_the_inventory_does_not() {
    with_files(&["src/a/one", "src/a/two/x", "src/a/.dot", "src/a/skip", "src/b/x", "src/c/x"], |stage| {
        stage.write(RULES, "rules: [{kind: folder, glob: src/*}]\nexclude: ['*skip']");
        stage.always(ASSESS, Value::Null).stop(&survey());
        stage.commit();
        stage.sh("rm -r .agents/runs");
        let mut inventory = stage.json(INVENTORY);
        let dropped = inventory["units"].as_array_mut().unwrap().pop().unwrap();
        stage.write(INVENTORY, &inventory.to_string());

        stage.on(ASSESS, |scene| if scene.subject() == "src/a" { says("split", "") } else { scene.usual() });
        let question = stage.wait_in(&survey(), GATE);
        assert!(question.contains("`src/c`") && question.matches("dropped-unit").count() == 1, "{question}");
        let mut inventory = stage.json(INVENTORY);
        inventory["units"].as_array_mut().unwrap().push(dropped);
        stage.write(INVENTORY, &inventory.to_string()).answer(GATE, "Restored.");
        stage.finish(&survey());
        assert_eq!(units(stage), ["src/a/one=clean", "src/a/two=clean", "src/b=clean", "src/c=clean"]);
    });
}

#[test]
fn a_unit_with_no_valid_record_is_blocked_and_the_rest_go_on() {
    with_files(&["src/a", "src/b", "src/c", "src/d"], |stage| {
        stage.on(ASSESS, |scene| match scene.subject() {
            "src/a" => scene.record("clean", "disposition: accepted"),
            "src/b" => says("clean", "I wrote nothing."),
            "src/c" => says("split", ""),
            _ => scene.usual(),
        });
        assert_has(
            &stage.wait_in(&survey(), GATE),
            &["invalid-record", "no record was written", "not a folder"],
        );
        assert_eq!(units(stage), ["src/a=blocked", "src/b=blocked", "src/c=blocked", "src/d=clean"]);
        assert_eq!(stage.count("surveyor/fix-record"), 4);

        stage.edit(INVENTORY, "blocked", "pending");
        stage.edit(INVENTORY, "blocked", "pending");
        stage.edit("docs/survey/findings/src-c.md", "status:", "disposition: accepted\nstatus:");
        stage.as_usual(ASSESS).answer(GATE, "Done.");
        stage.finish(&survey());
        assert_eq!(units(stage), ["src/a=clean", "src/b=clean", "src/c=blocked", "src/d=clean"]);
    });
}

#[test]
fn a_record_keeps_a_name_in_any_script_and_one_under_its_ascii_name_is_still_read() {
    with_files(&["src/日本.rs", "src/中国.rs"], |stage| {
        stage.finish(&survey());
        assert_has(&stage.read("docs/survey/findings/src-中国-rs.md"), &["unit: src/中国.rs"]);

        stage.sh("cd docs/survey/findings && mv src-日本-rs.md src-rs.md");
        stage.finish(&survey());
        assert_eq!(stage.count(ASSESS), 2);
    });
}

#[test]
fn an_inventory_that_disagrees_with_the_records_is_not_believed() {
    with_files(&["src/a", "src/b", "src/c", "src/d"], |stage| {
        stage.finish(&survey());
        stage.edit(INVENTORY, "\"clean\"", "\"assessed\"");
        stage.edit(INVENTORY, "\"clean\"", "\"fine\"");
        stage.edit(INVENTORY, "\"path\": \"src/c\",", "");
        stage.sh("rm docs/survey/findings/src-d.md");
        assert_has(
            &stage.wait_in(&survey(), GATE),
            &["status-mismatch", "bad-status", "malformed-unit", "missing-record"],
        );
        stage.write(INVENTORY, "{").answer(GATE, "Fixed.");
        assert_has(&stage.stop(&survey()), &["inventory.json"]);
    });
}

#[test]
fn a_partition_that_loses_a_unit_is_sent_back_and_then_asked_about() {
    with_files(&["src/a", "src/b"], |stage| {
        stage.on(ASSESS, |scene| scene.record("assessed", "")).always(RESOLVE, answers("Again."));
        stage.on(PARTITION, |scene| scene.partition(&[json!("src/a"), json!("src/z")]));
        stage.wait_in(&survey(), GATE);
        assert_has(&stage.briefs(PARTITION)[1], &["`src/b`: it has findings", "`src/z` is no unit whose"]);
        assert_eq!([stage.count(PARTITION), stage.count(RESOLVE)], [12, 2]);
    });
}

#[test]
fn clusters_become_ordered_items_and_a_repeat_changes_no_byte() {
    with_files(&["src/a", "src/b"], |stage| {
        stage.on(ASSESS, |scene| scene.record("assessed", "")).on(PARTITION, |scene| {
            let clusters = "clusters:\n- {id: a, title: Last, remediation_pattern: p, strategy: dedicated, units: [src/a]}\n\
                - {id: b, title: First, remediation_pattern: q, strategy: mechanical, units: [src/a, src/b], order: 7, notes: \"x\\ny\"}";
            scene.write("docs/survey/partition.yaml", clusters);
            says("complete", "")
        });
        assert_eq!(stage.finish(&survey())["bullets"], 2);
        let items = "- [survey-b] First (pattern: q; 2 units, mechanical: keep as one story with a checklist of its units; x y)\n  \
            - Its units are under `b` in `docs/survey/partition.yaml`, and each has its findings in `docs/survey/findings`.\n\
            - [survey-a] Last (pattern: p; 1 unit, dedicated)\n";
        assert_has(&stage.read(BACKLOG), &["By hand.\n\n## Survey findings", items]);
        assert_eq!(
            stage.json("docs/survey/unit-manifest.json")["units"][0]["bullets"],
            json!(["survey-b", "survey-a"])
        );
        assert_eq!(stage.sh("git branch --show-current"), "main");

        stage.commit();
        stage.finish(&survey());
        assert_eq!(stage.sh("git status --porcelain"), "");
    });
}

#[test]
fn survey_mode_plans_what_it_finds() {
    with_files(&["src/a"], |stage| {
        stage.on(ASSESS, |scene| scene.record("assessed", "")).finish(&json!({"mode": "survey"}));
        assert!(stage.story("survey-fix").is_authored());
        assert_eq!(stage.subject(), "author: survey intake and epic backlog authoring");
        assert_has(&stage.read(BACKLOG), &["fence -->\n<!-- surveyor:end -->"]);
        stage.assert_clean();
    });
}

#[test]
fn an_all_clean_survey_needs_no_backlog_and_no_partition() {
    with_files(&["src/a"], |stage| {
        stage.sh("rm docs/backlog.md");
        stage.finish(&json!({"mode": "survey"}));
        assert_eq!(stage.asked(), [PLAN, ASSESS]);
        assert!(stage.read(BACKLOG).starts_with("# Backlog\n"));
        stage.assert_clean();
    });
}
