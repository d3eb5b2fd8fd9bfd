//! What a team does with the built commands, on every host.

use workhorse_tests::host::Host;
use workhorse_tests::{Sandbox, Script, demo};

pub(super) struct Story {
    /// Fills the repository before it is hosted.
    pub(super) fill: fn(&Sandbox),
    pub(super) play: fn(&Sandbox, &dyn Host),
}

pub(super) const ALL: &[Story] =
    &[Story { fill: an_epic, play: a_red_status_holds_an_epic_until_it_is_green }];

fn an_epic(sandbox: &Sandbox) {
    sandbox.repo().copy_from(demo("coder-queue").join("repo"));
    sandbox.sh("sh plan.sh 0001-cart add").run().success();
}

fn a_red_status_holds_an_epic_until_it_is_green(sandbox: &Sandbox, host: &dyn Host) {
    let run = sandbox.command("workhorse-coder").arg("run").param("ci_poll_seconds", 2);
    let mut running = run.script(&Script::of_demo("coder-queue")).spawn();
    running.wait_until("it is proposed", || !host.proposals().is_empty());
    let head = host.git(&["rev-parse", "feat/cart"]);
    host.status(&head, "outside", "failure");
    running.wait_until("it says why it waits", || {
        host.said(1).iter().any(|it| it.contains("outside (failure)"))
    });
    assert!(!host.proposals()[0].is_merged);

    host.status(&head, "outside", "success");
    running.wait().success().stdout_has("(CI passed: outside)");
    assert!(host.proposals()[0].is_merged);
    assert_eq!(sandbox.repo().run_dir().times_asked("fix-ci"), 0);
}
