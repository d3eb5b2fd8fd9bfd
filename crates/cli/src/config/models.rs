//! Which CLI runs, and with which model for each power tier.

use std::cell::{Cell, Ref, RefCell};

use anyhow::{Result, ensure};
use tracing::warn;
use workhorse_agents::{Price, REVIEW_POWER, Tuning};

use super::{Config, Prices, Source, Tier};
use crate::environment::Environment;

/// The operator's choice of agent, over a config that is read again before each turn.
pub(crate) struct Models {
    pub(crate) cli: String,
    pub(crate) source: Source,
    profile: RefCell<Option<String>>,
    /// `AGENT_MODEL`.
    run_model: Option<String>,
    last_good: RefCell<Config>,
    is_broken: Cell<bool>,
}

impl Models {
    pub(crate) fn choose(
        env: &Environment,
        source: Source,
        cli: Option<String>,
        profile: Option<String>,
    ) -> Result<Self> {
        let config = source.read()?;
        let cli = match &profile {
            Some(name) => Some(config.profile(name)?.cli.clone()),
            None => cli.or_else(|| env.text("AGENT_CLI")).or_else(|| config.default_cli.clone()),
        };
        Ok(Self {
            cli: cli.unwrap_or_else(|| "claude".into()),
            source,
            profile: RefCell::new(profile),
            run_model: env.text("AGENT_MODEL").or_else(|| env.text("AGENT_CLAUDE_MODEL")),
            last_good: RefCell::new(config),
            is_broken: Cell::new(false),
        })
    }

    /// The last good reading.
    pub(crate) fn config(&self) -> Ref<'_, Config> {
        self.last_good.borrow()
    }

    /// The profile that was asked for by name.
    pub(crate) fn profile(&self) -> Option<String> {
        self.profile.borrow().clone()
    }

    /// Takes up another profile of the same CLI, unless `check` fails with it.
    pub(crate) fn switch_profile(&self, name: &str, check: impl FnOnce() -> Result<()>) -> Result<()> {
        let config = self.source.read()?;
        let (ours, its) = (&self.cli, &config.profile(name)?.cli);
        ensure!(
            its == ours,
            "the profile `{name}` is for {its}, and the run uses {ours}; use `control switch-cli {its}` first"
        );
        self.last_good.replace(config);
        let before = self.profile.replace(Some(name.to_owned()));
        check().inspect_err(|_| *self.profile.borrow_mut() = before)
    }

    /// The CLIs that take over from `cli` at a usage cap.
    pub(crate) fn fallbacks(&self, cli: &str) -> Vec<String> {
        let config = self.config();
        let profile = config.profile_for(cli, self.profile().as_deref());
        profile.iter().flat_map(|profile| &profile.fallbacks).filter(|other| *other != cli).cloned().collect()
    }

    pub(crate) fn daily_budget_usd(&self) -> Option<f64> {
        self.read_again();
        self.config().daily_budget_usd.map(|usd| usd.0)
    }

    pub(crate) fn notify(&self) -> Option<String> {
        self.read_again();
        self.config().notify.clone().filter(|command| !command.trim().is_empty())
    }

    pub(crate) fn tuning(&self, cli: &str, power: Option<&str>) -> Tuning {
        self.read_again();
        let config = self.config();
        let mut powers = power.into_iter().chain((power == Some(REVIEW_POWER)).then_some("high"));
        let (tier, fallback) = if let Some(profile) = config.profile_for(cli, self.profile().as_deref()) {
            (powers.find_map(|power| profile.powers.get(power)), Some(&profile.default))
        } else {
            let mut by_cli = powers.filter_map(|power| config.power.get(power));
            (by_cli.find_map(|by_cli| by_cli.get(cli).or(by_cli.get("default"))), config.default.get(cli))
        };
        let [tier, fallback]: [Tier; 2] = [tier, fallback].map(|table| table.cloned().unwrap_or_default());
        // One CLI's model means nothing to another that takes over from it.
        let run_model = self.run_model.clone().filter(|_| cli == self.cli);
        let harnesses = [&config.harness, &config.cli].into_iter().filter_map(|by_cli| by_cli.get(cli));
        let model = [tier.model, run_model, fallback.model].into_iter().flatten().find(|it| !it.is_empty());
        let prices = model.as_ref().and_then(|model| config.prices.get(model));
        Tuning {
            model,
            price: prices.map(|&Prices { input, output, cache_read, cache_write }| Price {
                input: input.0,
                output: output.0,
                cache_read: cache_read.unwrap_or(input).0,
                cache_write: cache_write.unwrap_or(input).0,
            }),
            effort: [tier.effort, fallback.effort].into_iter().flatten().find(|effort| !effort.is_empty()),
            timeout_scale: tier.timeout_scale.or(fallback.timeout_scale),
            max_budget_usd: tier.max_budget_usd.or(fallback.max_budget_usd).map(|usd| usd.0),
            max_turns: tier.max_turns.or(fallback.max_turns),
            env: harnesses.flat_map(|harness| harness.env.clone()).collect(),
        }
    }

    /// A config that broke mid-run must not read as empty: that would change models in silence.
    fn read_again(&self) {
        let reading = self.source.read().and_then(|config| {
            self.profile().map(|name| config.profile(&name).map(drop)).transpose()?;
            Ok(config)
        });
        let was_broken = self.is_broken.replace(reading.is_err());
        match reading {
            Ok(config) => *self.last_good.borrow_mut() = config,
            Err(error) if !was_broken => warn!("the run keeps its last good settings, because {error:#}"),
            Err(_) => {}
        }
    }
}
