//! What a live run does with each control request.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;
use workhorse_agents::{Agents, Settings};
use workhorse_engine::agent::Agent;
use workhorse_engine::budget::{Budget, BudgetFlags, Limit};
use workhorse_engine::gate::GateFile;
use workhorse_engine::run::Run;
use workhorse_process::Exec;
use workhorse_runs::OpenGate;

use super::{Interruption, Launch, Setup};
use crate::console::say;
use crate::control::{Question, Request, Steered};

pub(super) struct Steering<'a> {
    pub(super) run: &'a Run,
    pub(super) setup: &'a Setup,
    pub(super) launch: &'a RefCell<Launch>,
    pub(super) interrupt: UnboundedSender<Interruption>,
    /// What follows once the client has its reply.
    pub(super) pending: Cell<Option<Interruption>>,
    /// Whether a pause between two states is the end of this process, and no reload.
    pub(super) stops_at_boundary: Cell<bool>,
}

impl Steered for Steering<'_> {
    fn handle(&self, request: Request) -> Result<Value> {
        let given = |text: Option<String>| text.filter(|text| !text.is_empty());
        match request {
            Request::Status => Ok(self.status()),
            Request::Questions => {
                Ok(json!({ "ok": true, "questions": serde_json::to_value(self.questions())? }))
            }
            Request::Answer { path, body } => {
                let (run, path) = (self.run.position(), given(path));
                let gate = OpenGate::of(&run, path.as_deref().map(Path::new))?;
                Ok(json!({ "ok": true, "path": gate.answer(&body.unwrap_or_default())?.to_string_lossy() }))
            }
            Request::Pause => {
                self.stops_at_boundary.set(true);
                self.run.pause_at_boundary();
                Ok(json!({ "ok": true, "action": "pause" }))
            }
            Request::Budget { usd, turns } => {
                let (usd, turns) =
                    (given(usd).map(|usd| usd.parse()), given(turns).map(|turns| turns.parse()));
                self.set_budget(BudgetFlags {
                    usd: usd.transpose().map_err(anyhow::Error::msg)?,
                    turns: turns.transpose().map_err(anyhow::Error::msg)?,
                })
            }
            Request::Stop => {
                self.pending.set(Some(Interruption::Stop { by: "`control stop`", code: 130 }));
                Ok(json!({ "ok": true, "action": "stop" }))
            }
            Request::Reload { at_boundary, cli } => {
                self.reload(at_boundary == Some(true), given(cli).as_deref())
            }
            Request::SwitchProfile { profile } => self.switch_profile(&profile),
        }
    }

    fn replied(&self) {
        if let Some(interruption) = self.pending.take() {
            let _ = self.interrupt.send(interruption);
        }
    }
}

impl Steering<'_> {
    fn status(&self) -> Value {
        let run = self.run.position();
        json!({
            "attached": true,
            "workflow": run.workflow,
            "run": run.run_id,
            "run_dir": self.setup.target.dir.to_string_lossy(),
            "pid": run.pid,
            "state": run.state,
            "flow": run.flow,
            "seq": run.seq,
            "waiting_on": run.waiting_on.first().map(|gate| gate.to_string_lossy()),
        })
    }

    fn questions(&self) -> Vec<Question> {
        let unanswered = self.run.position().waiting_on.into_iter().filter_map(|path| {
            let gate = GateFile::read(&path).ok().filter(|gate| !gate.is_open())?;
            let written = path.metadata().and_then(|file| file.modified()).ok();
            let since = written.and_then(|time| Timestamp::try_from(time).ok());
            Some(Question { path, text: gate.open_question(), kind: "operator".into(), since })
        });
        unanswered.collect()
    }

    fn set_budget(&self, BudgetFlags { usd, turns }: BudgetFlags) -> Result<Value> {
        let run = self.run.position();
        let budget = Budget {
            usd: usd.map_or(run.budget.usd, Limit::bound),
            turns: turns.map_or(run.budget.turns, Limit::bound),
        };
        self.run.set_budget(budget)?;
        Ok(json!({ "ok": true, "action": "budget", "budget": budget }))
    }

    /// Whatever would keep the next process from starting is refused while this one can still go on.
    fn reload(&self, at_boundary: bool, cli: Option<&str>) -> Result<Value> {
        let mut launch = self.launch.borrow().clone();
        self.setup.models.source.read()?;
        let mut settings = self.setup.settings.clone();
        if let Some(cli) = cli {
            launch.set_cli(cli);
            let script = settings.script.filter(|_| cli == "script");
            settings =
                Settings { cli: cli.into(), fallbacks: self.setup.models.fallbacks(cli), script, ..settings };
        }
        self.check_agent(settings)?;
        #[expect(clippy::disallowed_methods, reason = "our own executable")]
        let trial = Exec::new(&launch.program).arg("version").timeout(Duration::from_secs(20)).run();
        let starts = trial.is_ok_and(|output| output.success());
        ensure!(starts, "`{}` does not start; install it again, then reload", launch.program.display());

        self.launch.replace(launch);
        if at_boundary {
            self.run.pause_at_boundary();
        } else {
            self.pending.set(Some(Interruption::Reload));
        }
        Ok(json!({ "ok": true, "action": "reload", "at_boundary": at_boundary, "cli": cli }))
    }

    fn check_agent(&self, settings: Settings) -> Result<()> {
        let agents = Agents::new(settings)?;
        if self.run.counts_money()? { agents.check_costs() } else { Ok(()) }
    }

    fn switch_profile(&self, name: &str) -> Result<Value> {
        self.setup.models.switch_profile(name, || self.check_agent(self.setup.settings.clone()))?;
        self.run.set_profile(name)?;
        // On a resume `--cli` would put the profile aside.
        let mut launch = self.launch.borrow_mut();
        launch.forget_cli();
        launch.save(&self.setup.target.dir);
        say(format!("the profile `{name}` applies from the next turn"));
        Ok(json!({ "ok": true, "action": "switch-profile", "profile": name }))
    }
}
