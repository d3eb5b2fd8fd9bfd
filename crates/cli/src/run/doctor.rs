//! `doctor`: what a run started here would find, without starting one.

use std::process::ExitCode;
use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;
use workhorse_agents::Agents;
use workhorse_engine::agent::Agent;
use workhorse_engine::budget::Amount;
use workhorse_engine::doctor::{Check, Status};
use workhorse_engine::{Paths, ensure};
use workhorse_runs::words;

use super::args::AgentArgs;
use super::dry::Absent;
use super::{Args, Setup, Target, split_param};
use crate::App;
use crate::console;
use crate::environment::Environment;

#[derive(clap::Args)]
pub(crate) struct DoctorArgs {
    /// Set a param that says where a run works, such as its repository
    #[arg(long, value_name = "KEY=PATH")]
    param: Vec<String>,
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    agent: AgentArgs,
}

impl DoctorArgs {
    pub(crate) fn run(self, app: &App, env: &Environment) -> Result<ExitCode> {
        let Self { param, json, agent } = self;
        for pair in &param {
            let (key, _) = split_param(pair)?;
            ensure!(
                Paths::PARAMS.contains(&key),
                "`doctor` takes only the params {}, not `{key}`",
                Paths::PARAMS.join(", ")
            );
        }
        // It stands in for the run directory, whose links put the tools on `PATH`.
        let scratch = tempfile::tempdir()?;
        let runs_dir = Some(scratch.path().to_owned());
        let args = Args { param, agent, runs_dir, ..Args::default() };
        let target = Target::of(app, env, &args)?;
        let paths = target.paths();
        let repo_dir = &paths.repo_dir;
        ensure!(
            repo_dir.is_dir(),
            "the repository `{}` is not a folder; check `repo_dir`",
            repo_dir.display()
        );

        let mut checks = Check::all("config", || general(app, env, &args, target));
        checks.extend(app.registry.examine(&paths));
        let blocked = checks.iter().filter(|check| check.status == Status::Blocked).count();
        for check in &mut checks {
            check.detail = words::plain(check.detail.trim());
        }
        console::print(&if json {
            json!({ "version": 1, "ready": blocked == 0, "checks": checks }).to_string()
        } else {
            table(&checks) + &verdict(app, blocked)
        })?;
        Ok(if blocked == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// The checks of every command, through the same set-up as a run's.
fn general(app: &App, env: &Environment, args: &Args, target: Target) -> Result<Vec<Check>> {
    let setup = Setup::check(app, env, args, target)?;
    setup.children.install()?;
    let options = setup.options(env, args, Rc::new(Absent(setup.settings.clone())))?;
    let files: Vec<String> = setup.models.source.files.iter().map(|file| env.shown(file)).collect();
    let config = if files.is_empty() { "none; the defaults apply".into() } else { files.join(", ") };

    let mut checks = vec![Check::ready("config", config)];
    checks.extend(setup.models.config().warnings.iter().map(|warning| Check::advice("config", warning)));
    checks.push(super::sandbox::examine());
    match Agents::new(setup.settings.clone()) {
        Ok(agents) => {
            checks.extend(agents.examine());
            checks.extend(Check::all("budget", || daily_budget(env, &setup, &agents)));
        }
        Err(error) => checks.push(Check::blocked("agent", error)),
    }
    let (cli, repo_dir) = (&setup.models.cli, &setup.target.repo_dir);
    checks.extend(app.registry.examine_prompts(
        options.surroundings,
        &workhorse_agents::cli_named(cli),
        repo_dir,
    ));
    Ok(checks)
}

fn daily_budget(env: &Environment, setup: &Setup, agents: &Agents) -> Result<Vec<Check>> {
    let Some(today) = setup.ledger(env).day_of(Timestamp::now())? else { return Ok(Vec::new()) };
    agents.check_costs()?;
    let spent = format!("{} of today's {} is spent", today.spent.shown(), today.limit.shown());
    Ok(vec![if today.spent.reaches(today.limit) {
        Check::advice(
            "budget",
            format!("{spent}, so a run would pause; raise `daily_budget_usd`, or wait a day"),
        )
    } else {
        Check::ready("budget", spent)
    }])
}

fn table(checks: &[Check]) -> String {
    let width = checks.iter().map(|check| check.subject.len()).max().unwrap_or(0);
    let row = |Check { subject, status, detail, .. }: &Check| {
        let status = match status {
            Status::Ready => "ready",
            Status::Advice => "advice",
            Status::Blocked => "BLOCKED",
        };
        let head = format!("{status:7}  {subject:width$}  ");
        let lines: Vec<&str> = detail.lines().filter(|line| !line.trim().is_empty()).collect();
        format!("{head}{}\n", lines.join(&format!("\n{}", " ".repeat(head.len()))))
    };
    checks.iter().map(row).collect()
}

fn verdict(app: &App, blocked: usize) -> String {
    match blocked {
        0 => format!("\nNothing here would stop a run. Next: {} --help", app.name()),
        1 => "\n1 thing would stop a run. Fix it, then run `doctor` again.".into(),
        _ => format!("\n{blocked} things would stop a run. Fix them, then run `doctor` again."),
    }
}
