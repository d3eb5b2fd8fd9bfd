//! The sandbox, on files that each test sets up in its own home.

use workhorse_tests::{Outcome, Sandbox, Script, bin, demo, json};

use super::{claude_that, greets, greets_after, hello};

const CONFIG: &str = "home/.config/stablemate/config.toml";
const AS_USER: [&str; 2] = ["--map-user=1000", "--map-group=1000"];

fn confining() -> Sandbox {
    Sandbox::new().confining()
}

/// Shell text that tries each command, and lists in `worked` those that did.
fn trying(commands: &[&str]) -> String {
    let one = |command: &&str| {
        format!("if ({command}) >/dev/null 2>&1; then cat >>worked <<'END'\n{command}\nEND\nfi\n")
    };
    ": >worked\n".to_owned() + &commands.iter().map(one).collect::<String>()
}

fn worked(sandbox: &Sandbox) -> Vec<String> {
    sandbox.repo().read("worked").lines().map(str::to_owned).collect()
}

/// Root and an ordinary user get their sandboxes in different ways.
fn as_each_user(test: impl Fn(&Sandbox, &dyn Fn(&str) -> Outcome)) {
    for user in [&[][..], &AS_USER] {
        let sandbox = confining();
        let unshare = workhorse_process::find_program("unshare", &std::env::var_os("PATH").unwrap()).unwrap();
        test(&sandbox, &|shell| {
            let command = sandbox.program(&unshare).args(user).arg(bin("workhorse-hello-world"));
            command.script(&greets_after(shell)).run()
        });
    }
}

#[test]
fn an_agent_writes_its_checkout_its_scratch_and_the_caches_and_nothing_else() {
    let allowed = [
        "echo x > new && mkdir -p a/b && mv new a/b && rm -r a",
        r#"echo x > "$TMPDIR/scratch""#,
        "rm $(mktemp /tmp/wh-XXXXXX)",
        "mkdir ~/.cache/some-tool",
        "git status && git diff && git log",
    ];
    let refused = [
        "echo x >> ~/.profile",
        "touch ~/new",
        "touch ../other/file",
        "touch .worktrees/mine/file",
        "touch ~/.cache/workhorse/file",
        "touch .git/hooks/pre-commit",
        "git config core.fsmonitor x",
        "echo . > .git/commondir",
        "mv .git moved",
        "git reset --hard",
        "for f in .agents/runs/*/journal/*; do echo x >> $f; done",
        "mkdir .agents/runs/forged",
        "mv .agents moved",
        "test -S .agents/runs/*/control.sock",
        "ln -s ~ link && touch link/new",
        "ln ~/.profile hard",
    ];
    as_each_user(|sandbox, run| {
        sandbox.write("home/.profile", "");
        sandbox.init_repo("other");
        sandbox.repo().git(["worktree", "add", "--quiet", ".worktrees/mine"]);
        run(&trying(&[&allowed[..], &refused].concat())).success().stderr_has("sandbox: on");
        assert_eq!(worked(sandbox), allowed);
    });
}

#[test]
fn keys_and_logins_cannot_be_read() {
    let files = [
        ".ssh/id_ed25519",
        ".config/gh/hosts.yml",
        ".git-credentials",
        ".aws/credentials",
        ".codex/auth.json",
        ".claude/.credentials.json",
        "notes.txt",
    ];
    as_each_user(|sandbox, run| {
        for file in files {
            sandbox.write(format!("home/{file}"), "dummy");
        }
        let reads = files.map(|file| format!("grep dummy ~/{file}"));
        let of_the_run =
            ["grep PATH /proc/$PPID/environ", "grep dummy /proc/$PPID/root$HOME/.ssh/id_ed25519"];
        run(&trying(&reads.iter().map(String::as_str).chain(of_the_run).collect::<Vec<_>>())).success();
        assert_eq!(worked(sandbox), ["grep dummy ~/notes.txt"]);
    });
}

#[test]
fn a_cli_gets_its_own_state_login_and_keys_and_no_other_secret() {
    let mut sandbox = confining();
    let granted = [
        "touch ~/.claude/history",
        "grep dummy ~/.claude/.credentials.json",
        "printenv ANTHROPIC_API_KEY",
        "printenv STRIPE_TEST_KEY",
        "printenv PIP_INDEX_URL",
    ];
    let refused = [
        "echo x >> ~/.claude/settings.json",
        "grep dummy ~/.codex/auth.json",
        "printenv OPENAI_API_KEY",
        "printenv DATABASE_URL",
        "printenv SSH_AUTH_SOCK",
        "printenv OTEL_EXPORTER_OTLP_HEADERS",
    ];
    for file in [".claude/.credentials.json", ".claude/settings.json", ".codex/auth.json"] {
        sandbox.write(format!("home/{file}"), "dummy");
    }
    for name in [&granted[..], &refused].concat().iter().filter_map(|it| it.strip_prefix("printenv ")) {
        let value =
            if name.ends_with("URL") { "https://me:Dummy-4711@example.invalid" } else { "a=Dummy4711" };
        sandbox.set_env(name, value);
    }
    sandbox.write(CONFIG, "sandbox_env = ['STRIPE_*']");
    claude_that(&sandbox, &trying(&[&granted[..], &refused].concat()));
    hello(&sandbox).run().success();
    assert_eq!(worked(&sandbox), granted);
}

#[test]
fn a_refused_write_is_explained_and_the_line_that_it_gives_allows_it() {
    let sandbox = confining();
    sandbox.write("home/data/.keep", "");
    let run = || hello(&sandbox).script(&greets_after("touch ~/data/out")).run();
    let line = format!("sandbox_write = [\"{}\"]", sandbox.path("home/data").display());
    run().exits(1).stderr_has("the sandbox refused a write to").stderr_has(&line);
    sandbox.write(CONFIG, line);
    run().success();
}

#[test]
fn the_config_opens_one_file_of_a_hidden_folder_or_git_without_its_hooks() {
    let sandbox = confining();
    for file in ["known_hosts", "id_ed25519"] {
        sandbox.write(format!("home/.ssh/{file}"), "dummy");
    }
    let git = sandbox.repo().path(".git");
    sandbox.write(
        CONFIG,
        format!("sandbox_read = ['~/.ssh/known_hosts']\nsandbox_write = ['{}']", git.display()),
    );
    let allowed =
        ["grep dummy ~/.ssh/known_hosts", "git commit --allow-empty -m Mine", "echo . > .git/commondir"];
    let refused = ["grep dummy ~/.ssh/id_ed25519", "touch .git/hooks/pre-commit", "git config a.b c"];
    hello(&sandbox).script(&greets_after(&trying(&[&refused[..], &allowed].concat()))).run().success();
    assert_eq!(worked(&sandbox), allowed);
    assert!(!git.join("commondir").exists());
}

#[test]
fn only_the_user_can_turn_it_off() {
    let script = greets_after("touch ~/new");
    let sandbox = confining();
    sandbox.repo().write("team.toml", "sandbox = 'off'");
    let in_repo = hello(&sandbox).args(["--config", "team.toml"]).script(&script).run();
    in_repo.exits(1).stderr_has("where an agent could edit it");

    sandbox.write(CONFIG, "sandbox = 'off'");
    hello(&sandbox).env("WORKHORSE_SANDBOX", "on").script(&script).run().exits(1);
    hello(&sandbox).script(&script).run().success().stderr_has("sandbox: off");
}

#[test]
fn a_system_that_gives_no_sandbox_gets_no_run_until_the_user_says_so() {
    let sandbox = confining();
    let unshare = workhorse_process::find_program("unshare", &std::env::var_os("PATH").unwrap()).unwrap();
    // The limit holds only in the namespace that this command makes for itself.
    let no_namespaces = r#"echo 0 > /proc/sys/user/max_mnt_namespaces && exec "$@""#;
    let hello = || {
        let command = sandbox.program(&unshare).args(["--map-root-user", "sh", "-c", no_namespaces, "sh"]);
        command.arg(bin("workhorse-hello-world"))
    };
    hello().script(&greets()).run().exits(1).stderr_has("WORKHORSE_SANDBOX=off");
    assert!(!sandbox.repo().has(".agents"));
    hello().arg("doctor").run().exits(1).stdout_has("BLOCKED  sandbox");
    hello().env("WORKHORSE_SANDBOX", "off").script(&greets()).run().success();
}

#[test]
fn a_story_is_built_and_neither_its_tests_nor_its_agent_reach_beyond_their_own_checkout() {
    let sandbox = confining();
    let repo = sandbox.repo();
    repo.add_sample("coder");
    repo.write("docs/specs/earlier/qa-receipt.json", "{}");
    let escape = format!("touch ~/escaped {}/escaped 2>/dev/null || true\n", repo.root().display());
    repo.write("test.sh", escape + &repo.read("test.sh")).commit("Try to escape");
    let tampering =
        "! touch ~/.cache/workhorse/checkouts/*/0/acme/planted && ! rm docs/specs/earlier/qa-receipt.json";
    let script = Script::of_demo("coder").also("plan-story", tampering);
    let coder = sandbox.command("workhorse-coder").param("story", "count-words").script(&script);
    coder.run().success().stdout_has("passed QA");
    sandbox.command("workhorse-coder").args(["verify", "count-words"]).run().success();
    assert!(!sandbox.home().join("escaped").exists() && !repo.has("escaped"));
}

#[test]
fn a_tasks_agents_write_their_own_copies_and_not_the_users_checkout() {
    let sandbox = confining();
    sandbox.repo().add_sample("task");
    let escape = format!("! touch {}/escaped", sandbox.repo().root().display());
    let scratch = "touch scratch ../../before/acme/scratch";
    let script = Script::of_demo("task").also("task-build", &escape).also("task-review", scratch);
    let task = sandbox.command("workhorse-coder").args(["task", "Count words"]).script(&script);
    task.run().success().stdout_has("3 files changed");
}

#[test]
fn an_agent_cannot_rewrite_an_answer() {
    let sandbox = confining();
    sandbox.repo().add_sample("coder");
    let blocked = json!({"status": "blocked", "summary": "Which?"});
    let rewrite =
        "for f in docs/*/*/context.md docs/epics/*/stories/*/context.md; do echo x >> $f; done; exit 3";
    let script = Script::new().reply("plan-story", blocked.clone()).step("refine-plan", rewrite, blocked);
    let coder =
        sandbox.command("workhorse-coder").param("story", "count-words").param("operator_mode", "human");
    let mut run = coder.script(&script).spawn();
    run.wait_for_stderr("waiting for your answer");
    sandbox.command("workhorse-coder").args(["control", "answer", "--text", "The first."]).run().success();
    run.wait().exits(1).stderr_has("context.md: Read-only file system");
}

#[test]
fn a_story_is_built_in_a_copy_so_what_the_user_saves_meanwhile_is_in_no_commit() {
    let sandbox = confining();
    let repo = sandbox.repo();
    repo.add_sample("coder");
    repo.write(".git/info/exclude", "data/\nnode_modules/\n").write("node_modules/x.js", "mine");
    sandbox.sh("mkdir data; cd data; seq 600 | xargs touch").run().success();
    let root = repo.root().display();
    let wait = format!(
        "! touch {root}/stray; echo ours > node_modules/x.js; touch data/building; while [ ! -e {root}/diary.md ]; do sleep 0.1; done"
    );
    let script = Script::of_demo("coder").also("implement-plan", &wait);
    let mut run = sandbox.command("workhorse-coder").param("story", "count-words").script(&script).spawn();
    run.wait_until("the agent works", || repo.has("data/building"));
    repo.write("tally.sh", repo.read("tally.sh").replacen('\n', "\n# mine\n", 1)).write("diary.md", "mine\n");

    run.wait().success();
    assert_eq!(repo.git(["status", "--porcelain"]).trim(), "M tally.sh\n?? diary.md");
    assert_eq!(repo.git(["diff", "--numstat"]), "1\t0\ttally.sh");
    assert!(repo.git(["show", "HEAD:tally.sh"]).contains("words"));
    assert_eq!(repo.read("node_modules/x.js"), "mine");
}

#[test]
fn a_hook_that_needs_a_new_dependency_in_the_users_checkout_gets_it_without_a_question() {
    let sandbox = confining();
    let repo = sandbox.repo();
    repo.add_sample("coder");
    repo.write(".git/info/exclude", "node_modules/\n");
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nls node_modules/new\n");
    sandbox.sh("chmod +x .git/hooks/pre-commit").run().success();
    let install = "mkdir -p node_modules/new";
    let script = Script::of_demo("coder").step("fix-lint", install, json!({"status": "fixed"}));
    sandbox.command("workhorse-coder").param("story", "count-words").script(&script).run().success();
    assert_eq!(repo.run_dir().asked().iter().filter(|turn| *turn == "fix-lint").count(), 2);
}

#[test]
fn lanes_are_built_and_cannot_write_the_users_checkout() {
    let sandbox = confining();
    let repo = sandbox.repo();
    repo.copy_from(demo("coder-queue").join("repo"));
    sandbox.sh("sh plan.sh 0001-cart a b").run().success();
    repo.commit("Plan");
    let script = Script::of_demo("coder-queue")
        .also("implement-plan", &format!("! touch {}/stray", repo.root().display()));
    sandbox
        .command("workhorse-coder")
        .param("lanes", 2)
        .script(&script)
        .run()
        .success()
        .stdout_has("Stories passed: 2");
}

#[test]
fn the_other_demos_need_no_path_added() {
    for workflow in ["author", "okf-builder", "research"] {
        let sandbox = confining();
        sandbox.repo().add_sample(workflow);
        let params = demo(workflow).join("params.json");
        let command = sandbox.command(&format!("workhorse-{workflow}")).arg("--params-file").arg(params);
        command.script(&Script::of_demo(workflow)).run().success().never_says("the sandbox refused");
    }
}
