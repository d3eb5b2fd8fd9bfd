//! `workhorse-coder` with several stories at once.

use std::time::Duration;

use workhorse_tests::{Cmd, Sandbox, Script, demo, json};

/// Shell text that sets `$story` from the prompt.
const WHICH: &str = r"story=$(sed -n 's|.*/stories/\([^/]*\)/story.md.*|\1|p' | sed -n 1p)";

fn planned(stories: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.repo().copy_from(demo("coder-queue").join("repo"));
    sandbox.sh(&format!("sh plan.sh 0001-cart {stories}")).run().success();
    sandbox.repo().commit("Plan");
    sandbox
}

fn coder(sandbox: &Sandbox, lanes: u32) -> Cmd<'_> {
    sandbox.command("workhorse-coder").param("lanes", lanes).param("rigor", "lean")
}

#[test]
fn killed_with_four_lanes_in_flight_a_resume_repeats_no_finished_turn_and_loses_no_work() {
    let sandbox = planned("a b c d");
    let marks = sandbox.path("marks");
    let mark = format!(r#"{WHICH}; mkdir -p {0}; mark="{0}/$story""#, marks.display());
    let implement =
        format!(r#"{mark}; cd "$AGENT_REPO_DIR"; mkdir -p notes; echo "$story" >> "notes/$story.md""#);
    let review = format!(r#"{mark}; [ -e "$mark" ] || {{ touch "$mark"; sleep 600; }}"#);
    let script = Script::of_demo("coder-queue").without("implement-plan").without("review-implementation");
    let script = script.step("implement-plan", &implement, json!({"status": "done"}));
    let script = script.step("review-implementation", &review, json!({"status": "approved"}));

    let mut first = coder(&sandbox, 4).script(&script).spawn();
    first.wait_until("four reviews are under way", || marks.read_dir().is_ok_and(|marks| marks.count() == 4));
    first.kill();
    coder(&sandbox, 4).script(&script).run().success().stdout_has("Stories passed: 4").stderr_has("(4/4)");

    let repo = sandbox.repo();
    let times = |prompt| repo.run_dir().times_asked(prompt);
    assert_eq!(["plan-story", "implement-plan", "review-implementation"].map(times), [4, 4, 8]);
    for story in ["a", "b", "c", "d"] {
        assert_eq!(repo.read(format!("notes/{story}.md")), format!("{story}\n"));
    }
    assert_eq!((repo.status(), sandbox.processes()), (vec![], vec![]));
    assert!(!sandbox.path("acme.lanes").exists());
}

#[test]
fn stories_that_break_a_check_together_ask_while_the_others_join() {
    let sandbox = planned("a b c");
    let test = "cd $AGENT_REPO_DIR && test ! -e notes/a.md -o ! -e notes/b.md -o -e peace";
    sandbox.repo().write("agents.yml", format!("services: {{.: {{test: {test}}}}}")).commit("Add a check");
    let script =
        Script::of_demo("coder-queue").reply("repair-join", json!({"status": "failed", "notes": "A or B?"}));
    let script = script.step("repair-join", "touch peace", json!({"status": "fixed"}));
    // With two lanes, `c` gets its lane when the first of the two has joined.
    let mut run = coder(&sandbox, 2).param("operator_mode", "human").script(&script).spawn();
    run.wait_for_stderr("A or B?");
    run.wait_for_stderr("`c` has joined");
    let repo = sandbox.repo();
    assert_ne!(repo.has("notes/a.md"), repo.has("notes/b.md"));

    let waiting = if repo.has("notes/a.md") { "b" } else { "a" };
    let gate = format!("acme.lanes/{waiting}/acme/docs/epics/0001-cart/stories/{waiting}/context.md");
    assert!(run.stderr().contains(&format!("--gate {}", sandbox.path(&gate).display())), "{}", run.stderr());
    let answer = sandbox.command("workhorse-coder").args(["control", "answer", "--text", "Both.", "--gate"]);
    answer.arg(sandbox.path(gate)).run().success();
    run.wait().success().stdout_has("Stories passed: 3");
    assert!(repo.has("peace"));
}

#[test]
fn a_cap_that_one_lane_meets_holds_the_others_and_status_shows_each_lane() {
    let sandbox = planned("a b c");
    let said = json!({"type": "agent_message", "text": r#"{"status": "done", "summary": "Planned."}"#});
    let codex = format!(
        r#"{WHICH}; echo "$story $WORKHORSE_NODE_ID" >>"$HOME/launches"
        until [ -e "$HOME/go-$story" ]; do sleep 0.05; done
        [ "$story" = a ] && echo '{capped}' && exit 1
        mkdir -p "docs/specs/$story" && echo '# Plan' >"docs/specs/$story/plan.md"
        printf '%s\n' '{planned}' '{{"type": "turn.completed"}}'"#,
        capped = json!({"type": "turn.failed", "error": {"message": "You have hit your usage limit."}}),
        planned = json!({"type": "item.completed", "item": said}),
    );
    sandbox.stand_in("codex", &codex);
    let launches = || {
        let text = fs_err::read_to_string(sandbox.home().join("launches")).unwrap_or_default();
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        lines.sort();
        lines
    };
    let status = || sandbox.command("workhorse-coder").arg("status");
    let capped_lanes = || {
        std::thread::sleep(Duration::from_millis(200));
        status().run().success().stdout.matches("waiting for a usage cap").count()
    };

    let mut run = coder(&sandbox, 2).arg("--cli=codex").spawn();
    run.wait_until("both lanes plan", || launches().len() == 2);
    sandbox.write("home/go-a", "");
    run.wait_until("one lane waits", || capped_lanes() == 1);
    let one_waits = status().run().stdout;
    sandbox.write("home/go-b", "");
    run.wait_until("the other waits or launches", || capped_lanes() == 2 || launches().len() > 2);

    assert_eq!(launches(), ["a plan-story", "b plan-story"]);
    let mut filters = sandbox.filters();
    filters.add_filter(r"(cap to end), .*", "$1, [CLOCK]");
    filters.add_filter(" {2,}", "  ");
    let tables = format!("{one_waits}\n{}", status().run().stdout);
    filters.bind(|| insta::assert_snapshot!("status", tables));
}

#[test]
fn no_lanes_is_refused_and_a_dry_run_makes_no_worktree() {
    let sandbox = planned("a");
    let refused = coder(&sandbox, 0).script(&Script::of_demo("coder-queue")).run();
    refused.exits(1).stderr_has("`lanes`").stderr_has("1 or more");
    assert!(!sandbox.repo().has(".agents/runs"));

    let dry = sandbox.command("workhorse-coder").args(["run", "--dry-run"]).param("lanes", 4);
    dry.run().success().stderr_has("join");
    assert!(sandbox.repo().branch() == "main" && !sandbox.path("acme.lanes").exists());
}
