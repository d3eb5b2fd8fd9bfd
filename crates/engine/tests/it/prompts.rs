//! Flavors, and skills with and without a manifest.

use serde_json::json;
use workhorse_engine::prelude::*;
use workhorse_engine::run::Manifest;

use crate::bench::{Bench, Three, registry, says};

#[turn(prompt = "deep/advise", reply = String)]
struct Advise {}

#[flow]
#[derive(JsonSchema)]
struct Advised {}

#[flow(output = String)]
impl Advised {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        done(cx.turn(Advise {}).await?)
    }
}

fn advice(bench: &Bench) -> String {
    bench.run_with::<Advised>(|run| {
        run.surroundings.repo_name = "unnamed".into();
        run.surroundings.manifest = Manifest::find(&bench.repo, "claude").unwrap();
    })
}

const SAY: &str = ".agents/flavors/test-bench/say.md";
const ADVISE: &str = ".agents/flavors/test_bench/advise.md";
const SKILL: &str = ".claude/skills/acme-web-testing/SKILL.md";

#[test]
fn a_flavor_fills_one_block_and_is_read_at_each_render() {
    let bench = Bench::new();
    bench.write(SAY, registry::<Three>().prompt_source("say").unwrap());
    bench.stop_at::<Three>("a2");
    bench.write(SAY, r#"{% extends "prompts/say.md" %}{% block rules %}{{ super() }} <Rhyme>{% endblock %}"#);
    bench.run::<Three>();
    let briefs: Vec<String> = bench.tasks().into_iter().map(|task| task.brief).collect();
    assert_eq!(briefs[..2], ["Say a1. Be brief.\n", "Say a2. Be brief. <Rhyme>\n"]);
}

#[test]
fn a_flavor_that_does_not_parse_or_names_no_prompt_is_refused_at_the_start() {
    for (file, text) in [
        (SAY, "{% if %}"),
        (SAY, r#"{{ instruction_ref(name="web") }}"#),
        (".agents/flavors/test-bench/sya.md", "Hello"),
    ] {
        let bench = Bench::new();
        bench.write(file, text);
        says(&bench.run::<Three>(), &["refused:", file]);
        assert!(!bench.in_run("").exists());
    }
}

#[test]
fn an_undefined_variable_stops_the_run_by_name() {
    let bench = Bench::new();
    bench.write(SAY, "Say {{ wrod }}.");
    says(&bench.run::<Three>(), &["stopped:", "say.md", "wrod"]);
    assert!(bench.paid().is_empty());
}

#[test]
fn a_manifest_and_a_scan_find_the_same_skills() {
    let (listed, scanned) = (Bench::new(), Bench::new());
    assert_eq!(advice(&scanned), "repo=unnamed web=none mobile=none");
    let manifest = json!({
        "repo": { "name": "acme" },
        "skill_dir": ".github/skills",
        "instructions": { "web-testing": ".github/skills/acme-web-testing/SKILL.md" },
        "instruction_tags": { "web-testing": ["web", "tests"] },
        "prompts": "mistyped",
    });
    listed.write(".agents/agents-context.json", manifest.to_string());
    scanned.write(
        SKILL,
        "---\nname: acme-web-testing\nmetadata:\n  name: web-testing\n  tags: web, Tests\n---\n",
    );

    for (bench, name) in [(listed, "acme"), (scanned, "unnamed")] {
        assert_eq!(advice(&bench), format!("repo={name} web=`{SKILL}` mobile=none"));
        bench.write(ADVISE, r#"{{ skill_command(name="web-testing") }} {{ skill_path(name="testing") }}"#);
        assert_eq!(advice(&bench), format!("/acme-web-testing {SKILL}"));
    }
}

#[test]
fn a_missing_skill_is_a_dry_runs_finding_unless_it_is_guarded() {
    let bench = Bench::new();
    bench.write(SKILL, "");
    let reference = r#"{{ skill_path(name="mobile") }}"#;
    bench.write(ADVISE, reference);
    says(&bench.run_with::<Advised>(|run| run.dry_run = true), &["refused:", "needs `mobile`"]);
    assert_eq!(advice(&bench), "(mobile is not installed)");

    bench.write(ADVISE, format!(r#"{{% if has_skill(name="mobile") %}}{reference}{{% endif %}}"#));
    assert_eq!(bench.run_with::<Advised>(|run| run.dry_run = true), "");
}
