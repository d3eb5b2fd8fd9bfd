use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use serde_json::Value;
use workhorse_engine::agent::{Agent, AgentCli, LocalBoxFuture, Task, TurnOptions, TurnRecorder};
use workhorse_engine::doctor::Check;

use crate::backend::{BACKENDS, PLAIN_SKILLS};
use crate::clock::WallClock;
use crate::manual::Manual;
use crate::payer::billed_key;
use crate::retry::{self, CliList};
use crate::run::{Cli, is_installed};
use crate::script::Script;
use crate::{Clock, Kind, Launcher, REVIEW_POWER, Settings, Tuning};

/// The chosen agent CLI and its fallbacks, with retries.
///
/// Its futures need a tokio runtime with I/O and time enabled.
pub struct Agents {
    pub(crate) settings: Rc<Settings>,
    pub(crate) clis: CliList,
    pub(crate) clock: Rc<dyn Clock>,
    /// The power tiers that turns have asked for. A workflow's own are known in no other way.
    tiers: RefCell<BTreeSet<&'static str>>,
}

impl Agents {
    /// Checks that every CLI named is known and installed, or that the script can be followed.
    pub fn new(settings: Settings) -> Result<Self, SetupError> {
        Self::check_names(&settings)?;
        let settings = Rc::new(settings);
        let first = launcher(&settings.cli, &settings)?;
        let mut clis = CliList::new(first);
        for name in &settings.fallbacks {
            clis.add(launcher(name, &settings)?);
        }
        Ok(Self { settings, clis, clock: Rc::new(WallClock), tiers: RefCell::default() })
    }

    /// The part of [`new`](Self::new)'s checks that needs nothing installed: for a dry run.
    pub fn check_names(settings: &Settings) -> Result<(), SetupError> {
        let mut names = std::iter::once(&settings.cli).chain(&settings.fallbacks);
        if let Some(name) = names.find(|name| !known_clis().any(|known| known == *name)) {
            return Err(SetupError::Unknown(name.clone()));
        }
        let scripted =
            settings.cli == Script::NAME || settings.fallbacks.iter().any(|name| name == Script::NAME);
        match (scripted, &settings.script) {
            (true, None) => Err(SetupError::NoScript),
            (false, Some(_)) => Err(SetupError::UnusedScript(settings.cli.clone())),
            _ => Ok(()),
        }
    }

    /// The same retries over launchers and a clock of the caller's own. The names in `settings` are ignored.
    pub fn with_parts(
        settings: Settings,
        first: Box<dyn Launcher>,
        fallbacks: Vec<Box<dyn Launcher>>,
        clock: Rc<dyn Clock>,
    ) -> Self {
        let mut clis = CliList::new(first);
        for fallback in fallbacks {
            clis.add(fallback);
        }
        Self { settings: Rc::new(settings), clis, clock, tiers: RefCell::default() }
    }

    /// Asks each CLI for its version, and says who pays.
    pub fn examine(&self) -> Vec<Check> {
        let billing = self.billed_keys().map(|said| Check::advice("billing", said));
        self.clis.all().map(Launcher::examine).chain(billing).collect()
    }

    /// One line for the start banner: which agent runs, with what permissions, and at whose cost.
    pub fn describe(&self) -> String {
        let each = self.clis.all().map(|agent| format!("{}, {}", agent.name(), agent.describe()));
        let agents = each.collect::<Vec<_>>().join("; at a usage cap, ");
        self.billed_keys().fold(agents, |line, said| format!("{line}. {said}"))
    }

    /// Whether a person may be the one who takes a turn.
    pub fn is_by_hand(&self) -> bool {
        self.clis.all().any(|agent| agent.kind() == Kind::Manual)
    }

    fn billed_keys(&self) -> impl Iterator<Item = String> {
        self.clis.all().filter_map(|agent| billed_key(agent.name(), &self.settings))
    }
}

impl Agent for Agents {
    fn cli(&self) -> AgentCli {
        cli_named(self.clis.choose(None, self.clock.now()).0.name())
    }

    fn silence_timeout(&self, options: &TurnOptions) -> Duration {
        self.settings.limits.timeouts(options, &(self.settings.tuning)(&self.cli().name, options.power)).0
    }

    fn answer<'a>(
        &'a self,
        task: &'a Task,
        recorder: &'a dyn TurnRecorder,
    ) -> LocalBoxFuture<'a, anyhow::Result<Value>> {
        self.tiers.borrow_mut().extend(task.options.power);
        Box::pin(retry::answer(self, task, recorder))
    }

    fn end_leftovers(&self, progress: &Value) {
        retry::end_leftovers(progress);
    }

    fn check_costs(&self) -> anyhow::Result<()> {
        let mut tiers = vec!["low", "medium", "high", REVIEW_POWER];
        tiers.extend(self.tiers.borrow().iter().copied());
        for cli in self.clis.in_need_of_prices() {
            for power in std::iter::once(None).chain(tiers.iter().copied().map(Some)) {
                let Tuning { model, price: None, .. } = (self.settings.tuning)(cli, power) else { continue };
                let cli = cli.to_owned();
                return Err(match model {
                    Some(model) => SetupError::NoPrice { cli, model }.into(),
                    None => SetupError::NoModel(cli).into(),
                });
            }
        }
        Ok(())
    }
}

/// Every name that [`Settings::cli`] takes.
pub fn known_clis() -> impl Iterator<Item = &'static str> {
    BACKENDS.iter().map(|backend| backend.name).chain([Script::NAME, Manual::NAME])
}

/// What prompts need to know of the CLI with this name, installed or not.
pub fn cli_named(name: &str) -> AgentCli {
    let backend = BACKENDS.iter().find(|backend| backend.name == name);
    AgentCli { name: name.to_owned(), skills: backend.map_or(PLAIN_SKILLS, |backend| backend.skills) }
}

/// Why no agent can be set up from the settings.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages explain the fields")]
#[non_exhaustive]
pub enum SetupError {
    /// No such CLI is supported.
    #[error("`{0}` is not an agent CLI; choose one of: {known}", known = known_clis().collect::<Vec<_>>().join(", "))]
    Unknown(String),
    /// The CLI is not on the agent's `PATH`.
    #[error(
        "the agent CLI `{cli}` is not on PATH; install it with `{install}`, or choose another with --cli"
    )]
    Missing { cli: &'static str, install: &'static str },
    /// A money budget is set, and a model has no price.
    #[error(
        "a money budget cannot be kept: `{cli}` reports no cost, and the config has no price for `{model}`; \
         add `[prices.{model:?}]` with `input` and `output` in dollars per million tokens, \
         or bound the run with --budget-turns alone"
    )]
    NoPrice { cli: String, model: String },
    /// A money budget is set, and the CLI chooses its own model.
    #[error(
        "a money budget cannot be kept: `{0}` reports no cost, and the config names no model to price it by; \
         set `default.model` in its profile and add `[prices.\"MODEL\"]`, or bound the run with --budget-turns alone"
    )]
    NoModel(String),
    /// `script` has no file.
    #[error("--cli script needs the file of replies; add --script FILE")]
    NoScript,
    /// A script was given for a real CLI, which would spend money where none was meant to be.
    #[error("--script was given, but the agent is `{0}`; add --cli script, or drop --script")]
    UnusedScript(String),
    /// The script file cannot be followed.
    #[error(
        "cannot use the script {}: {cause}; it must map each prompt's name to a list of steps, \
         such as `greet: [{{run: \"true\", reply: {{greeting: hi}}}}]`",
        path.display()
    )]
    BadScript { path: PathBuf, cause: String },
}

fn launcher(name: &str, settings: &Rc<Settings>) -> Result<Box<dyn Launcher>, SetupError> {
    if let Some(backend) = BACKENDS.iter().find(|backend| backend.name == name) {
        if !is_installed(OsStr::new(name), settings, &(settings.tuning)(name, None)) {
            return Err(SetupError::Missing { cli: backend.name, install: backend.install });
        }
        return Ok(Box::new(Cli { backend, settings: settings.clone() }));
    }
    match &settings.script {
        Some(path) if name == Script::NAME => Ok(Box::new(Script::load(path, settings.clone())?)),
        _ => Ok(Box::new(Manual)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Price;

    #[test]
    fn a_money_budget_needs_the_price_of_the_reviewers_model_too() {
        let price = Price { input: 1.0, output: 1.0, cache_read: 1.0, cache_write: 1.0 };
        let mut settings = Settings::new("codex");
        settings.tuning = Rc::new(move |_: &str, power: Option<&str>| Tuning {
            model: Some(power.unwrap_or("usual").to_owned()),
            price: (power != Some(REVIEW_POWER)).then_some(price),
            ..Tuning::default()
        });
        let backend = BACKENDS.iter().find(|backend| backend.name == "codex").unwrap();
        let codex = Cli { backend, settings: Rc::new(settings.clone()) };
        let agents = Agents::with_parts(settings, Box::new(codex), Vec::new(), Rc::new(WallClock));
        let refusal = agents.check_costs().unwrap_err().to_string();
        assert!(refusal.contains("no price for `review`"), "{refusal}");
    }
}
