//! The manual's workflow file for GitHub Actions.

use workhorse_tests::real;

#[test]
fn actionlint_and_the_command_accept_it() {
    let manual = include_str!("../../../../docs/code-hosts.md");
    let (workflow, _) = manual.split_once("```yaml\n").unwrap().1.split_once("```").unwrap();
    let sandbox = real::sandbox(&["actionlint"]);
    let lint = |text: &str| sandbox.program("actionlint").arg("-").stdin(text).run();
    lint(workflow).success();
    lint(&workflow.replace("github.event.", "github.evnet.")).exits(1);

    let (_, words) = workflow.lines().find_map(|line| line.split_once("run: workhorse-coder ")).unwrap();
    sandbox.command("workhorse-coder").args(words.split(' ')).arg("--dry-run").run().success();
}
