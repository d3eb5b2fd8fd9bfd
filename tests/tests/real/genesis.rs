//! `genesis` with the real `farrier`, from a library on disk.

use workhorse_tests::{Script, json, real};

const SKILL: &str =
    "---\nname: shell-standards\ndescription: How we write shell.\ntags: [cli, standards]\n---\n# Shell\n";

#[test]
fn farrier_installs_the_packs_that_genesis_declares_and_the_next_turn_is_told_of_them() {
    let mut sandbox = real::sandbox(&["farrier", "make"]);
    sandbox.write("library/packs/shell.yml", "skills: [shell/shell-standards]\n");
    sandbox.write("library/library/skills/shell/shell-standards/SKILL.md", SKILL);
    sandbox.write(
        "library/scaffolds/notes.yml",
        "notes:\n  params: {dir: notes}\n  tree:\n    $dir/NOTES.md: Notes\n",
    );
    sandbox.set_env("STABLEMATE_FETCH_BASE", "0");
    sandbox.set_env("FARRIER_LIBRARY_DIR", sandbox.path("library"));
    let targets = r"printf 'lint:\n\tsh -n cli/main.sh\ntest:\n\tsh cli/main.sh\n' >> Makefile";
    let script = Script::new().step("apply-genesis-conventions", targets, json!({"status": "applied"}));
    let genesis = || {
        let run = sandbox.command("workhorse-coder").args(["run", "genesis"]).script(&script);
        let run = run.param("target", "../shop").param("packs", "shell").param("scaffolds", "notes:cli");
        run.param("service", "cli").param("init_cmd", "echo true > main.sh").param("marker", "main.sh").run()
    };

    genesis().success().never_says("Note:");

    let (shop, skill) = (sandbox.repo_at("shop"), ".claude/skills/shop-shell-standards/SKILL.md");
    let committed = shop.files_in("HEAD");
    for file in [skill, "cli/NOTES.md", "cli/main.sh", "agents.yml"] {
        assert!(committed.iter().any(|it| it == file), "{file} is not in {committed:?}");
    }
    assert_eq!(shop.status(), [""; 0]);
    assert!(sandbox.repo().run_dir().turns()[0].prompt().contains(skill));
    genesis().success().stdout_has("needed no change");
}
