//! `workhorse-coder run genesis` where it needs a new repository or another program.

use workhorse_tests::{Sandbox, Script};

#[test]
fn a_folder_inside_another_repo_gets_its_own_and_keeps_its_secrets_out() {
    let sandbox = Sandbox::new();
    let (outer, shop) = (sandbox.repo(), sandbox.repo_at("acme/shop"));
    let before = outer.write("shop/.env", "KEY=1\n").head();
    let script = Script::new();
    let genesis = || {
        let run = sandbox.command("workhorse-coder").args(["run", "genesis"]).script(&script);
        run.param("target", "shop").param("scaffolds", "notes:web").run()
    };

    let stopped = genesis();
    assert!(!stopped.stderr_has("pipx install farrier").status.success());
    sandbox.stand_in("farrier", r#"echo "$@" > called"#);
    genesis().success().stdout_has("are not committed: 1");

    assert_eq!(
        shop.read("called"),
        format!("scaffold notes --param dir=web --repo {}\n", shop.root().display())
    );
    assert_eq!(
        shop.git(["log", "--format=%s"]),
        "chore(shop): set up the repository for the workflows\nInitial commit"
    );
    assert_eq!(shop.git(["ls-files"]), "README.md\nagents.yml\ncalled\ndocs/backlog.md");
    assert_eq!(shop.status(), ["?? .env"]);
    assert!(outer.head() == before && !outer.has("docs"));
}
