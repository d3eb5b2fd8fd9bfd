//! The whole way: `genesis`, a plain backlog, `author`, then `coder`.

use workhorse_tests::{Sandbox, Script, demo, json};

#[test]
fn an_empty_folder_and_a_plain_backlog_end_in_passed_stories() {
    let sandbox = Sandbox::new();
    fs_err::create_dir(sandbox.path("tally")).unwrap();
    let (repo, sample) = (sandbox.repo_at("tally"), demo("author").join("repo"));
    let command =
        |name| sandbox.command(name).current_dir(repo.root()).env("CODER_SAMPLE", demo("coder").join("repo"));

    let gates =
        r#"printf 'services:\n  ".":\n    lint: sh -n tally.sh\n    test: sh test.sh\n' >> agents.yml"#;
    let conventions = Script::new().step("apply-genesis-conventions", gates, json!({"status": "applied"}));
    let genesis =
        command("workhorse-coder").args(["run", "genesis"]).script(&conventions).param("target", ".");
    let genesis =
        genesis.param("init_cmd", format!("cp '{}'/*.sh .", sample.display())).param("marker", "tally.sh");
    genesis.run().success().stdout_has("list what to build in `docs/backlog.md`");

    repo.write("docs/backlog.md", fs_err::read(sample.join("docs/backlog.md")).unwrap());
    command("workhorse-author").arg("run").script(&Script::of_demo("author")).run().success();
    let planned = repo.branch();
    repo.git(["switch", "--quiet", "main"]);
    repo.git(["merge", "--quiet", "--ff-only", &planned]);

    command("workhorse-coder").arg("run").script(&builder()).run().success();

    repo.git(["switch", "--quiet", "feat/pipes"]);
    for story in [
        "0001-counting/stories/count-words",
        "0001-counting/stories/count-bytes",
        "0002-pipes/stories/read-stdin",
    ] {
        assert!(repo.read(format!("docs/epics/{story}/story.md")).contains("status: QA passed"), "{story}");
    }
    let counted = sandbox.sh("echo one two | sh tally.sh words; echo abc | sh tally.sh bytes");
    assert_eq!(counted.current_dir(repo.root()).run().success().stdout, "2\n4\n");
    assert_eq!(
        command("workhorse-coder").args(["ostler", "doctor", "--json"]).run().success().json()["errors"],
        0
    );
    assert_eq!(repo.status(), [""; 0]);
}

/// The coder demo's script, with steps that build whichever of the three stories the prompt names.
fn builder() -> Script {
    const STORY: &str = r#"
        slug=$(grep -oE 'count-words|count-bytes|read-stdin' | sed -n 1p); S=docs/specs/$slug; mkdir -p $S
        case $slug in
            count-words) edit='/lines) flag/{p;s/lines/words/;s/-l/-w/;}' one='echo one two three > $f; sh tally.sh words $f' is=3 two=': > $f; sh tally.sh words $f' ;;
            count-bytes) edit='/lines) flag/{p;s/lines/bytes/;s/-l/-c/;}' one='echo abc > $f; sh tally.sh bytes $f' is=4 two=': > $f; sh tally.sh bytes $f' ;;
            read-stdin) edit='s/-eq 2/-ge 1/;s/^\[ -f/[ $# -eq 1 ] || &/;s/^wc.*"$2"/cat "${2:--}" | wc "$flag"/' one='echo one two | sh tally.sh words' is=2 two=': > $f; echo one | sh tally.sh words $f' ;;
        esac"#;
    const DOCUMENT: &str = r#"
        [ -d docs/features ] || cp -R "$CODER_SAMPLE/docs/features" docs
        printf '\n### %s\n\n- usage: `sh tally.sh`\n- does:\n  - Counts.\n- code: `tally.sh`\n' $slug >> docs/features/tally/cli.md"#;
    const PLAN_QA: &str = r#"
        printf 'version: 2\nrun_id: %s\nstory: %s\ntargets: {cli: {driver: command}}\nscenarios:\n' $slug $slug > $S/qa-plan.yml
        scenario() {
            printf -- '- {id: s%s, target: cli, mechanism: live, covers: ["ac:%s"], actions: [{do: command, ' $1 $1
            printf 'cmd: "f={{qa_dir}}/sample; echo [$(%s)]", assert_contains: "[%s]", out: qa/steps/%s.txt}]}\n' "$2" $3 $1
        }
        { scenario 1 "$one" $is; scenario 2 "$two" 0; } >> $S/qa-plan.yml"#;
    let confirmed = json!({"disposition": "confirmed", "failure_class": "none", "objective_reached": true});
    let steps = [
        ("plan-story", "echo '# Plan' > $S/plan.md", json!({"status": "done"})),
        ("implement-plan", r#"sed "$edit" tally.sh > new; mv new tally.sh"#, json!({"status": "done"})),
        ("review-implementation", "echo '# Review' > $S/review.md", json!({"status": "approved"})),
        (
            "document-story",
            DOCUMENT,
            json!({"status": "documented", "nodes": ["docs/features/tally/cli.md"]}),
        ),
        ("plan-qa", PLAN_QA, json!({"notes": "One scenario for each criterion."})),
        ("qa-story", "echo '# QA' > $S/qa.md", confirmed),
    ];
    steps.into_iter().fold(Script::of_demo("coder"), |script, (prompt, run, reply)| {
        script.without(prompt).step(prompt, &format!("{STORY}\n{run}"), reply)
    })
}
