//! `cargo xtask test-real`: the tests that need outside programs.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{self, Run};
use crate::tools::{self, Tool};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only the tests whose name holds this text, and install only what they need.
    filter: Option<String>,
    /// Build as `cargo test --workspace` does, and so reuse its work.
    #[arg(long)]
    workspace: bool,
    /// Arguments for the test binary, such as `--nocapture`.
    #[arg(last = true)]
    libtest: Vec<String>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    run_with(args, &[])
}

/// The tests that are otherwise cut short, at full length: the survey of many units, and a crash at every journal write.
pub(crate) fn soak() -> Result<()> {
    let survey = ["test", "--workspace", "--test=e2e", "--", "author::survey::"];
    let listing = shell::cargo().args(survey).arg("--list").read()?;
    ensure!(listing.contains(": test"), "tests/tests/e2e has no `author::survey` any more");
    shell::cargo().args(survey).env("WORKHORSE_SOAK", "1").run()?;

    let args = Args { filter: Some("crash::".into()), workspace: true, libtest: vec!["--nocapture".into()] };
    run_with(&args, &[("WORKHORSE_SOAK", "1")])
}

/// The README's picture of the served page, from the test that reads it.
pub(crate) fn screenshot() -> Result<()> {
    let folder = shell::target_dir().join("screenshots");
    fs_err::create_dir_all(&folder)?;
    let args = Args { filter: Some("serve::in_the_morning".into()), workspace: true, libtest: Vec::new() };
    run_with(&args, &[("WORKHORSE_SCREENSHOTS", &folder.to_string_lossy())])?;
    fs_err::copy(folder.join("serve.png"), shell::root().join("docs/serve.png"))?;
    eprintln!("docs/serve.png is rewritten; {} also has the page at a phone's width", folder.display());
    Ok(())
}

fn run_with(args: &Args, variables: &[(&str, &str)]) -> Result<()> {
    let packages = if args.workspace { "--workspace" } else { "--package=workhorse-tests" };
    let mut cargo_test = vec!["test", packages, "--test=real", "--"];
    cargo_test.extend(args.filter.as_deref());

    let listing = shell::cargo().args(&cargo_test).arg("--list").read()?;
    let tests: Vec<_> = listing.lines().filter_map(|line| line.strip_suffix(": test")).collect();
    ensure!(!tests.is_empty(), "no test in tests/tests/real matches the filter");

    // The tests build the commands that they drive, and cannot download by then.
    shell::cargo().args(["fetch", "--target=host-tuple"]).run()?;
    let mut sealed = loopback_only()?;
    sealed.envs(variables.iter().copied());
    for tool in tools::TABLE.iter().filter(|tool| tests.iter().any(|test| tool.is_needed_by(test))) {
        sealed.env(variable(tool), tool.install()?);
    }
    sealed.env("CARGO_NET_OFFLINE", "true").arg(env!("CARGO")).args(cargo_test).args(&args.libtest);
    ensure!(sealed.status()?.success(), "the tests against outside programs failed");
    Ok(())
}

/// The variable in which the test harness looks for a tool's path.
fn variable(tool: &Tool) -> String {
    format!("WORKHORSE_TOOL_{}", tool.name.to_uppercase().replace('-', "_"))
}

/// A command that runs its further arguments in a new network namespace, where only loopback exists.
fn loopback_only() -> Result<Command> {
    let ip = tools::IP.install()?;
    let as_root: &[&str] = &["--net"];
    let flags = [as_root, &["--net", "--map-root-user"]]
        .into_iter()
        .find(|flags| Command::new("unshare").args(*flags).arg("true").works())
        .context(
            "cannot make a network namespace with `unshare`\n\
             hint: these tests need Linux, and either root or unprivileged user namespaces",
        )?;
    let mut command = shell::command("unshare");
    command.args(flags).args(["sh", "-c", r#""$0" link set lo up && exec "$@""#]).arg(ip);
    Ok(command)
}
