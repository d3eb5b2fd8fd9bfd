//! Runs a real command on a small sample repository from `examples/`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::commands;
use crate::shell::{self, Run};

/// One workflow's demo. `examples/<workflow>` holds its sample `repo`, its `params.json` and its agent's `script.yml`.
struct Demo {
    workflow: &'static str,
    /// The sample repository's folder name.
    repo: &'static str,
    /// Files worth opening afterwards, each with what it is.
    sights: &'static [(&'static str, &'static str)],
}

/// The demo of `workhorse-coder task`. Each other one is named after its command.
const TASK: &str = "task";

const DEMOS: &[Demo] = &[
    Demo { workflow: TASK, repo: "tally-task", sights: &[] },
    Demo {
        workflow: "coder",
        repo: "tally",
        sights: &[
            ("docs/specs/count-words", "the QA plan and its receipt"),
            ("docs/features/tally/cli.md", "the book, with the new command"),
        ],
    },
    Demo {
        workflow: "author",
        repo: "tally-plan",
        sights: &[("docs/epics", "the queue, the epics and their stories")],
    },
    Demo {
        workflow: "research",
        repo: "buckets",
        sights: &[
            ("research/two-choices/PROGRESS.md", "the verdict, and each gate's numbers"),
            ("lab", "the experiments"),
        ],
    },
    Demo {
        workflow: "okf-builder",
        repo: "pantry",
        sights: &[
            ("docs/features/pantry", "the book"),
            ("docs/specs", "what the browser showed, given Python 3 and Chromium"),
        ],
    },
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The workflow to show.
    #[arg(default_value = TASK, value_parser = DEMOS.iter().map(|demo| demo.workflow).collect::<Vec<_>>())]
    workflow: String,
    /// A real agent CLI, such as `claude`, in place of the script. It spends your account's allowance.
    #[arg(long)]
    cli: Option<String>,
    /// A command that is built already, such as an installed one.
    #[arg(long, value_name = "PATH")]
    program: Option<PathBuf>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let demo = DEMOS.iter().find(|demo| demo.workflow == args.workflow).context("there is no such demo")?;
    let example = shell::root().join("examples").join(demo.workflow);
    let command = if demo.workflow == TASK { "coder" } else { demo.workflow };
    let program = match &args.program {
        Some(program) => fs_err::canonicalize(program)?,
        None => commands::build_as_tested(&[command.to_owned()])?.remove(0),
    };
    let repo = shell::target_dir().join("demo").join(demo.repo);
    make_repo(&example.join("repo"), &repo)?;
    let before = git(&repo).args(["rev-parse", "HEAD"]).read()?;

    let mut run = in_repo(&program, &repo, "run");
    run.args((demo.workflow == TASK).then_some(TASK)).arg("--params-file").arg(example.join("params.json"));
    if let Some(cli) = &args.cli {
        run.args(["--cli", cli]);
    } else {
        eprintln!(
            "The agent in this demo is a script, and everything else is real. For a real one, add --cli claude.\n"
        );
        run.args(["--cli", "script", "--script"]).arg(example.join("script.yml"));
    }
    run.run()?;

    let range = format!("{}..", before.trim());
    if !git(&repo).args(["rev-list", &range]).read()?.trim().is_empty() {
        eprintln!("\nThe commits:\n");
        git(&repo).args(["--no-pager", "log", "--reverse", "--stat", "--format=%n%h %s", &range]).run()?;
    }
    eprintln!("\nThe repository is {}", repo.display());
    for (path, what) in demo.sights {
        eprintln!("  {path:<32} {what}");
    }
    let report = in_repo(&program, &repo, "report").read()?;
    eprintln!(
        "\nThe run's report has its path, timeline, cost and every prompt and reply. Open it in a browser:"
    );
    eprintln!("  {}", repo.join(report.trim_end()).display());
    Ok(())
}

fn in_repo(program: &Path, repo: &Path, subcommand: &str) -> Command {
    let mut command = shell::command(program);
    // The environment may point at a real repository, and the demo must never work there.
    for variable in ["AGENT_REPO_DIR", "AGENT_RUNS_DIR", "CODER_WORKSPACE", "CODER_DOCS_PATH"] {
        command.env_remove(variable);
    }
    command.current_dir(repo).arg(subcommand);
    command
}

/// Makes `repo` anew: a git repository with the sample as its one commit.
pub(crate) fn make_repo(sample: &Path, repo: &Path) -> Result<()> {
    if repo.exists() {
        fs_err::remove_dir_all(repo)?;
    }
    fs_err::create_dir_all(repo)?;
    shell::command("cp").arg("-R").arg(sample.join(".")).arg(repo).run()?;
    for args in [
        &["init", "--quiet", "--initial-branch=main"][..],
        &["config", "user.name", "workhorse demo"],
        &["config", "user.email", "demo@example.invalid"],
        &["config", "commit.gpgsign", "false"],
        &["add", "--all"],
        &["commit", "--quiet", "--message=Add the sample"],
    ] {
        git(repo).args(args).run()?;
    }
    Ok(())
}

fn git(repo: &Path) -> Command {
    let mut git = shell::command("git");
    git.current_dir(repo);
    git
}
