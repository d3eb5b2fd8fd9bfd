//! `workhorse-coder` from the queue to merged pull requests, against the GitHub stand-in.

use std::sync::{Mutex, mpsc};

use workhorse_kit::credentials::Token;
use workhorse_kit::forge::{Client, Merged};
use workhorse_tests::github::{Effect, Fault, Hosted, Hub, Protection, Run, TOKEN};
use workhorse_tests::{Cmd, Sandbox, Script, demo, json};

const EPIC: &str = "docs/epics/0001-cart";

/// The book's repository, hosted, with a workflow file. Each plan is an epic and its stories.
pub(crate) fn planned(plans: &[&str]) -> (Sandbox, Hub, Hosted) {
    let mut sandbox = Sandbox::new();
    let hub = Hub::start(&mut sandbox);
    let repo = sandbox.repo();
    repo.copy_from(demo("coder-queue").join("repo"));
    for plan in plans {
        sandbox.sh(&format!("sh plan.sh {plan}")).run().success();
    }
    repo.write("agents.yml", hub.agents_yml()).write(".github/workflows/ci.yml", "").commit("Plan");
    let hosted = hub.host(&repo);
    hosted.ci(|_| vec![Run::passing("ci")]);
    (sandbox, hub, hosted)
}

fn script() -> Script {
    Script::of_demo("coder-queue")
}

pub(crate) fn coder<'a>(sandbox: &'a Sandbox, script: &Script) -> Cmd<'a> {
    let run = sandbox.command("workhorse-coder").arg("run");
    run.param("ci_poll_seconds", 1).param("ci_wait_seconds", 2).script(script)
}

/// Runs until it asks a question, answers it with the run killed, and gives the question's text.
fn park(sandbox: &Sandbox, script: &Script, gate: &str) -> String {
    let (repo, file) = (sandbox.repo(), format!("{EPIC}/{gate}-context.md"));
    let mut running = coder(sandbox, script).spawn();
    running.wait_until("it parks", || repo.has(&file) && repo.read(&file).starts_with("STATUS: AWAITING"));
    running.kill();
    let text = repo.read(&file);
    repo.write(&file, text.replacen("AWAITING_OPERATOR", "ANSWERED", 1));
    text
}

fn times(sandbox: &Sandbox, prompt: &str) -> usize {
    sandbox.repo().run_dir().times_asked(prompt)
}

#[test]
fn two_epics_over_three_repos_merge_once_though_killed_after_every_effect() {
    let (sandbox, hub, docs) = planned(&["0001-cart add", "0002-pay charge"]);
    let [api, web] = ["api", "web"].map(|name| {
        let repo = sandbox.init_repo(name);
        repo.write("agents.yml", hub.agents_yml()).commit("Use the stand-in");
        hub.host(&repo)
    });
    let log = format!("{TOKEN} found no file");
    api.ci(move |commit| {
        vec![if commit.has("fixed") { Run::passing("ci") } else { Run::failing("ci", &log) }]
    });
    web.ci(|_| vec![Run::passing("ci")]);
    web.allow(&["squash"]);
    web.commit("main", "notes/add.md", "theirs\n");
    let workspace = sandbox.write("all.code-workspace", r#"{folders: [{path: "api"}, {path: "web"}]}"#);

    let service =
        |repo| json!({"repo": repo, "path": ".", "type": "docs", "skills": [], "plan_file": "plan.md"});
    let context = json!({"services": [service("api"), service("web")]});
    let plan = format!(
        r"spec=docs/specs/$(sed -n 's|.*/stories/\([^/]*\)/story.md.*|\1|p' | sed -n 1p)
        mkdir -p $spec; echo '# Plan' > $spec/plan.md; echo '{context}' > $spec/plan-context.json"
    );
    let resolve = r"git merge origin/main || true; printf 'add\ntheirs\n' > notes/add.md; git commit -qam Merge; echo both > index.txt";
    let script = script()
        .without("plan-story")
        .step("plan-story", &plan, json!({"status": "done"}))
        .step("fix-ci", "env > ~/../agent-env; touch fixed", json!({"status": "fixed"}))
        .step("fix-merge", resolve, json!({"status": "fixed"}));

    let ((made, effects), (release, released)) = (mpsc::channel(), mpsc::channel());
    let released = Mutex::new(released);
    hub.on_effect(move |_| {
        if made.send(()).is_ok() {
            let _ = released.lock().unwrap().recv();
        }
    });
    let mut kills = 0;
    let outcome = loop {
        let mut running = coder(&sandbox, &script).param("workspace_file", workspace.display()).spawn();
        let mut is_held = false;
        while !is_held && running.is_alive() {
            is_held = effects.recv_timeout(std::time::Duration::from_millis(50)).is_ok();
            assert!(!running.stderr().contains("-context.md"), "{}", running.stderr());
        }
        if !is_held {
            break running.wait();
        }
        running.kill().never_says(TOKEN);
        release.send(()).unwrap();
        kills += 1;
    };

    outcome.success().stdout_has("Epics finished: 2").never_says(TOKEN);
    assert_eq!(kills, hub.effects().len());
    let merges = hub.effects().into_iter().filter_map(|effect| match effect {
        Effect::Merged { repo, .. } => Some(repo),
        _ => None,
    });
    assert_eq!(merges.collect::<Vec<_>>(), ["api", "web", "acme"].repeat(2));
    assert_eq!([&api, &web, &docs].map(|hosted| hosted.pulls().len()), [2; 3]);
    assert_eq!(["fix-ci", "fix-merge", "implement-plan"].map(|it| times(&sandbox, it)), [1, 1, 4]);
    assert_eq!(web.git(&["show", "main:notes/add.md"]), "add\ntheirs");
    assert_eq!(web.git(&["show", "main:index.txt"]), "both");
    assert!(!docs.git(&["show", "main:docs/epics/index.md"]).contains("epic.md"));
    assert_eq!(sandbox.repo_at("api").head(), api.git(&["rev-parse", "main"]));
    let places = [".", "../api", "../web", "../agent-env", "../home", "../tmp"];
    sandbox.program("grep").args(["-r", TOKEN]).args(places).run().exits(1);
}

#[test]
fn nothing_merges_until_the_head_itself_is_green() {
    let (sandbox, hub, hosted) = planned(&["0001-cart add"]);
    let script = script().step("fix-ci", "echo more >> tries", json!({"status": "fixed"}));
    let is_open = || hosted.pulls()[0].merged.is_none();

    hub.fail(Fault::error(403, "Resource not accessible").on("GET", "/actions/").always());
    coder(&sandbox, &script).run().exits(1).stderr_has("403");
    hub.recover();
    hosted.ci(|_| vec![]);
    assert!(park(&sandbox, &script, "ci-operator").contains("no run has started") && is_open());

    // One run passes before the other has started.
    let mut looks = 0;
    hosted.ci(move |_| {
        looks += 1;
        std::iter::once(Run::passing("lint"))
            .chain((looks > 1).then(|| Run::failing("test", "boom")))
            .collect()
    });
    assert!(park(&sandbox, &script, "ci-operator").contains("after 3 fixes") && is_open());
    assert_eq!((times(&sandbox, "fix-ci"), hosted.pulls()[0].comments.len()), (3, 2));

    hosted.commit("feat/cart", "corrected", "by a colleague");
    hosted.ci(|commit| {
        vec![if commit.has("corrected") { Run::passing("test") } else { Run::failing("test", "") }]
    });
    coder(&sandbox, &script).run().success().stdout_has("acme: merged");
    assert!(sandbox.repo().has("corrected") && sandbox.repo().branch() == "main");
}

#[test]
fn what_failed_must_run_again_and_a_persons_merge_is_not_repeated() {
    let (sandbox, _hub, hosted) = planned(&["0002-pay charge", "0001-cart add"]);
    fs_err::create_dir(sandbox.repo().root().join("docs/features")).unwrap();
    hosted.ci(|commit| {
        vec![if commit.has("fixed") { Run::passing("lint") } else { Run::failing("test", "boom") }]
    });
    let script = script()
        .without("document-story")
        .reply("document-story", json!({"status": "blocked"}))
        .reply("document-story", json!({"status": "not_required"}))
        .step("fix-ci", "touch fixed", json!({"status": "fixed"}));

    assert!(park(&sandbox, &script, "ci-operator").contains("has not run again"));
    // The epic that was set aside has none.
    let pulls = hosted.pulls();
    assert!(pulls.len() == 1 && pulls[0].merged.is_none() && pulls[0].body.contains("0001-cart"));

    hosted.commit("feat/cart", "corrected", "by a colleague");
    hosted.allow(&["squash"]);
    let token = Token::new("GH_TOKEN", TOKEN);
    let github = Client::connect_with(sandbox.repo().root(), Some(token)).unwrap().unwrap();
    assert_eq!(github.merge(1, &github.pull(1).unwrap().head).unwrap(), Merged::Yes);
    hosted.git(&["branch", "-D", "feat/cart"]);
    coder(&sandbox, &script).run().exits(1).stderr_has("acme: merged");
    assert_eq!(hosted.pulls().len(), 1);
}

#[test]
fn a_rejected_push_stops_the_run_and_costs_no_second_fix() {
    let (sandbox, _hub, hosted) = planned(&["0001-cart add"]);
    let script = script().step("fix-ci", "touch fixed", json!({"status": "fixed"}));
    hosted.ci(|commit| vec![if commit.has("fixed") { Run::passing("ci") } else { Run::failing("ci", "") }]);
    let refuse =
        "while read -r _ new _; do git cat-file -e $new:fixed && echo frozen today && exit 1; done; exit 0";
    sandbox.stand_in("pre-receive", refuse);
    hosted.git(&["config", "core.hooksPath", &sandbox.path("bin").display().to_string()]);

    coder(&sandbox, &script).run().exits(1).stderr_has("frozen today");
    assert!(hosted.pulls()[0].merged.is_none());

    hosted.git(&["config", "--unset", "core.hooksPath"]);
    coder(&sandbox, &script).run().success().stdout_has("acme: merged");
    assert_eq!(times(&sandbox, "fix-ci"), 1);
}

#[test]
fn protection_and_an_unpushed_base_each_wait_for_a_person() {
    let (sandbox, _hub, hosted) = planned(&["0001-cart add"]);
    let (repo, script) = (sandbox.repo(), script());
    hosted.protect(Protection::Review);
    assert!(park(&sandbox, &script, "merge-operator").contains("required review"));

    hosted.protect(Protection::UpToDate);
    hosted.commit("main", "theirs", "");
    let mine = repo.git(["commit-tree", "-p", "main", "-m", "Mine", "main^{tree}"]);
    repo.git(["branch", "--force", "main", &mine]);
    assert!(park(&sandbox, &script, "merge-operator").contains("was not moved"));
    assert_eq!(repo.git(["rev-parse", "main"]), mine);

    repo.git(["branch", "--force", "main", "origin/main"]);
    coder(&sandbox, &script).run().success();
    assert!(repo.has("theirs") && repo.has("notes/add.md"));
    assert!(hosted.pulls()[0].body.contains("### add\n\n| Criterion | Proved by |"));
}

#[test]
fn only_a_failure_that_repeats_and_has_a_log_costs_a_turn() {
    let (sandbox, hub, hosted) = planned(&["0001-cart add"]);
    hosted.ci(|_| vec![Run::concluded("ci", "action_required")]);
    assert!(park(&sandbox, &script(), "ci-operator").contains("need approval: ci"));
    hosted.ci(|_| vec![Run::concluded("ci", "startup_failure")]);
    assert!(park(&sandbox, &script(), "ci-operator").contains("no job started"));

    hosted.commit("feat/cart", "more", "");
    hosted.ci(|it| vec![if it.repeats == 0 { Run::failing("ci", "by chance") } else { Run::passing("ci") }]);
    coder(&sandbox, &script()).run().success().stdout_has("(CI passed: ci)");
    assert_eq!(hub.effects().iter().filter(|it| matches!(it, Effect::RanAgain { .. })).count(), 2);
    assert_eq!(times(&sandbox, "fix-ci"), 0);
}

#[test]
fn a_late_rule_and_a_merge_queue_need_no_answer() {
    let (sandbox, hub, hosted) = planned(&["0001-cart add"]);
    hosted.protect(Protection::Unnamed);
    let mut running = coder(&sandbox, &script()).spawn();
    running.wait_until("it asks", || hosted.pulls().first().is_some_and(|pull| !pull.comments.is_empty()));

    hosted.protect(Protection::Queue);
    running.wait_until("it joins the queue", || {
        hub.effects().iter().any(|it| matches!(it, Effect::Enqueued { .. }))
    });
    hosted.work_off_queue(true);
    running.wait().success().stdout_has("acme: merged");
    assert!(!hub.requests().iter().any(|request| request.starts_with("PUT")));
}

#[test]
fn a_story_gets_a_pull_request_that_review_and_fix_ci_can_work_on() {
    let (sandbox, _hub, hosted) = planned(&["0001-cart add"]);
    let finding =
        json!({"file": "notes/add.md", "issue": "It is terse.", "required_fix": "Say more.", "score": 90});
    let images = "cd docs/specs/add/qa; mkdir -p screenshots; echo ignored.png > .gitignore
        touch 1.png 2.png 3.png 4.png 5.JPG 6.png screenshots/ignored.png 'screenshots/a](b) c.png'";
    let script = script()
        .without("code-review")
        .reply("code-review", json!({"status": "findings", "findings": [finding]}))
        .also("audit-qa", images)
        .step("fix-ci", "touch fixed; git add fixed loose; git commit -qm Fix", json!({"status": "fixed"}));
    coder(&sandbox, &script)
        .param("mode", "story")
        .param("story", "add")
        .param("rigor", "full")
        .run()
        .success()
        .stdout_has("/pull/1");
    assert!(hosted.pulls()[0].body.starts_with("Write the note of add."));
    let (body, pushed) = (hosted.pulls()[0].body.clone(), hosted.git(&["rev-parse", "add"]));
    let shown: Vec<_> = body.lines().filter(|line| line.starts_with("![")).collect();
    let link = |file| format!("(../blob/{pushed}/docs/specs/add/qa/{file}?raw=true)");
    assert_eq!(shown[0], format!(r"![a\](b) c]{}", link("screenshots/a%5D%28b%29%20c.png")));
    assert_eq!(shown[5..], [format!("![5]{}", link("5.JPG"))]);
    assert!(body.contains("| Criterion | Proved by |"));

    let flow = |name| sandbox.command("workhorse-coder").args(["run", name]).script(&script);
    flow("review").param("branch", "add").param("rigor", "full").run().success();
    assert!(hosted.pulls()[0].comments[0].contains("It is terse."));

    sandbox.repo().write("loose", "unfinished");
    hosted
        .ci(|commit| vec![if commit.has("fixed") { Run::passing("ci") } else { Run::failing("ci", "boom") }]);
    flow("fix_ci").run().success();
    assert_eq!(hosted.git(&["diff", "--name-only", &pushed, "add"]), "fixed");
    assert_eq!((sandbox.repo().read("loose").as_str(), &hosted.pulls()[0].merged), ("unfinished", &None));
}

#[test]
fn a_branch_on_github_is_taken_up_or_named_before_any_turn() {
    let (sandbox, _hub, hosted) = planned(&["0001-cart add"]);
    let repo = sandbox.repo();
    hosted.git(&["branch", "feat/cart", "main"]);
    hosted.commit("feat/cart", "old", "work");
    coder(&sandbox, &script()).run().exits(1).stderr_has("someone else's");

    repo.write("old", "work").commit("Squash the branch");
    coder(&sandbox, &script()).run().exits(1).stderr_has("delete the branch on the host");
    assert_eq!(times(&sandbox, "plan-story"), 0);
}

#[test]
fn each_flow_has_runs_of_its_own() {
    let (sandbox, ..) = planned(&[]);
    for flow in ["default", "fix"] {
        sandbox.command("workhorse-coder").args(["run", flow]).script(&script()).run().success();
    }
    sandbox.command("workhorse-coder").arg("status").run().stdout_has("coder-p").stdout_has("coder-fix-p");
}

#[test]
fn a_dry_run_walks_a_queue() {
    let sandbox = Sandbox::new();
    sandbox.command("workhorse-coder").args(["run", "--dry-run"]).run().success();
    sandbox.command("workhorse-coder").args(["run", "fix_ci", "--dry-run"]).run().success();
    assert_eq!(sandbox.repo().branch(), "main");
}
