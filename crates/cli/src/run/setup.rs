//! Turns the arguments, the environment and the config into what the engine and the agent take.

use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use jiff::tz::TimeZone;
use serde_json::{Value, json};
use tracing::warn;
use workhorse_agents::Settings;
use workhorse_engine::agent::Agent;
use workhorse_engine::budget::BudgetFlags;
use workhorse_engine::run::{Limits, Manifest, Options, Surroundings};
use workhorse_kit::git::Repo;
use workhorse_kit::workspace::repo_name;
use workhorse_runs::words::without_credentials;
use workhorse_telemetry as telemetry;

use super::children::Children;
use super::{Args, Target};
use crate::App;
use crate::config::{Models, Source};
use crate::environment::Environment;
use crate::ledger::Ledger;

/// A run's settings, all read and checked before anything is changed.
pub(super) struct Setup {
    pub(super) target: Target,
    pub(super) models: Rc<Models>,
    pub(super) children: Children,
    pub(super) settings: Settings,
    pub(super) telemetry: Option<telemetry::Settings>,
}

impl Setup {
    pub(super) fn check(app: &App, env: &Environment, args: &Args, target: Target) -> Result<Self> {
        let recorded =
            target.resumes.as_ref().and_then(|run| run.profile.clone()).filter(|_| args.agent.cli.is_none());
        let source = Source::find(env, args.agent.config.as_deref());
        let models = Rc::new(Models::choose(
            env,
            source,
            args.agent.cli.clone(),
            args.agent.profile.clone().or(recorded),
        )?);
        let children =
            Children::new(app, env, &target.repo_dir, &target.dir, &models.source, &models.config())?;

        let at = target.paths();
        if !args.dry_run {
            super::sandbox::install(app, env, &models.source, &models.config(), &at)?;
        }
        let tuner = models.clone();
        let mut settings = Settings {
            fallbacks: models.fallbacks(&models.cli),
            script: args.agent.script.as_ref().map(|script| env.absolute(script)),
            runner: workhorse_kit::runner(&at),
            env: children.for_agent(env),
            root: rustix::process::geteuid().is_root(),
            zone: TimeZone::system,
            tuning: Rc::new(move |cli, power| tuner.tuning(cli, power)),
            ..Settings::new(&models.cli)
        };
        settings.apply_variables(|name| env.text(name))?;
        Ok(Self { target, models, children, settings, telemetry: read_telemetry(env)? })
    }

    pub(super) fn show_warnings(&self) {
        for warning in &self.models.config().warnings {
            warn!("{warning}");
        }
    }

    pub(super) fn ledger(&self, env: &Environment) -> Ledger {
        let models = self.models.clone();
        Ledger::new(env, &self.models.cli, move || models.daily_budget_usd())
    }

    pub(super) fn options(&self, env: &Environment, args: &Args, agent: Rc<dyn Agent>) -> Result<Options> {
        let Target { dir, id, mode, params, repo_dir, .. } = &self.target;
        let manifest = match &args.agent.context_file {
            Some(path) => Some(Manifest::read(path)?),
            None => Manifest::find(repo_dir, &self.models.cli)?,
        };
        let mut options = Options::new(dir, params.clone(), agent);
        options.run_id.clone_from(id);
        options.flow.clone_from(&args.flow);
        options.mode = *mode;
        options.dry_run = args.dry_run;
        options.profile = self.models.profile();
        options.surroundings =
            Surroundings { manifest, repo_name: repo_name(repo_dir), home: env.path("HOME") };
        options.limits = limits(env)?;
        options.budget = BudgetFlags { usd: args.budget_usd, turns: args.budget_turns };
        if !args.dry_run {
            options.daily = Some(Rc::new(self.ledger(env)));
            options.describe_repo = describe_repo;
            options.head_of = |dir| Some(Repo::find(dir).ok()??.head().ok()??.to_string());
        }
        Ok(options)
    }
}

fn limits(env: &Environment) -> Result<Limits> {
    let mut limits = Limits::default();
    if let Some(most) = env.parsed::<i64>("WORKHORSE_MAX_TRANSITIONS", "a whole number")?.filter(|n| *n > 0) {
        limits.max_transitions = most.try_into().unwrap_or(u32::MAX - 1);
    }
    limits.max_runtime_setting = "WORKHORSE_MAX_RUNTIME_S";
    limits.max_runtime = env.seconds(limits.max_runtime_setting)?;
    limits.gate_poll = env.seconds("WORKHORSE_AWAIT_POLL_S")?.unwrap_or(limits.gate_poll);
    Ok(limits)
}

fn describe_repo(dir: &Path) -> Value {
    let Ok(Some(repo)) = Repo::find(dir) else { return json!({ "path": dir.to_string_lossy() }) };
    json!({
        "path": dir.to_string_lossy(),
        "root": repo.root().to_string_lossy(),
        "origin": repo.origin_url().ok().flatten().map(|url| without_credentials(&url)),
        "head": repo.head().ok().flatten(),
        "branch": repo.current_branch().ok().flatten(),
        "dirty": repo.is_clean().ok().map(|clean| !clean),
    })
}

fn read_telemetry(env: &Environment) -> Result<Option<telemetry::Settings>> {
    let variables = |name: &str| env.text(name);
    let destinations = telemetry::Destination::all(&variables, env.flag("WORKHORSE_OTEL"))?;
    if destinations.is_empty() {
        return Ok(None);
    }
    let heartbeat = env.seconds("WORKHORSE_OTEL_HEARTBEAT_S")?;
    let standard = env.parsed("OTEL_METRIC_EXPORT_INTERVAL", "a whole number of milliseconds")?;
    let metrics_every = env.seconds("WORKHORSE_OTEL_METRIC_EXPORT_S")?;
    let metrics_every = metrics_every.or(standard.map(std::time::Duration::from_millis));
    Ok(Some(telemetry::Settings::new(&variables, destinations, heartbeat, metrics_every)))
}
