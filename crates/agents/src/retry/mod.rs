//! Retries: launches an agent again and again until the engine accepts a reply.
//!
//! This module does the I/O. [`decide`] decides, [`asks`] words the prompts, and [`progress`] is all
//! that survives a crash.

mod asks;
mod cli_list;
mod decide;
mod progress;

use std::cell::RefCell;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use workhorse_engine::agent::{Launch, Spent, Task, TurnRecorder};
use workhorse_engine::event::{TurnEvent, Wait};
use workhorse_process::Identity;

pub(crate) use self::cli_list::CliList;
use self::decide::{Pause, Rules, Step};
use self::progress::{Ask, Flight, Progress, Stage};
use crate::REVIEW_POWER;
use crate::clock::{after, between};
use crate::{Agents, Class, Failure, Kind, Launcher, Outcome, Price, Request, Watch};

pub(crate) async fn answer(agents: &Agents, task: &Task, recorder: &dyn TurnRecorder) -> Result<Value> {
    let progress = Progress::resume(recorder.progress(), task)?;
    Turn { agents, task, recorder, progress: RefCell::new(progress) }.run().await
}

pub(crate) fn end_leftovers(progress: &Value) {
    if let Some(flight) = Flight::in_saved(progress) {
        flight.end();
    }
}

struct Turn<'a> {
    agents: &'a Agents,
    task: &'a Task,
    recorder: &'a dyn TurnRecorder,
    progress: RefCell<Progress>,
}

impl Turn<'_> {
    async fn run(&self) -> Result<Value> {
        loop {
            let stage = self.progress.borrow().stage.clone();
            let step = match stage {
                Stage::Ready => self.launch_next().await?,
                Stage::InFlight(flight) => self.pick_up(*flight).await?,
                Stage::Replied { cli, text } => match self.recorder.accept(&text) {
                    Ok(reply) => return Ok(reply),
                    Err(bad) => self.decide(&cli, &Failure::new(Class::BadReply, &bad.0), &text),
                },
            };
            self.take(step).await?;
        }
    }

    async fn launch_next(&self) -> Result<Step> {
        self.recorder.admit().await?;
        let now = self.agents.clock.now();
        let holder = self.progress.borrow().holder().map(str::to_owned);
        let second = self.agents.clis.second().filter(|_| self.task.options.power == Some(REVIEW_POWER));
        let (launcher, capped_until) = self.agents.clis.choose(holder.as_deref().or(second), now);
        if let Some(until) = capped_until {
            return Ok(self
                .progress
                .borrow_mut()
                .wait_for_cap(between(now, until), &self.rules(launcher.name())));
        }
        self.progress.borrow_mut().hand_to(launcher.name());
        let prompt = asks::prompt(self.task, &self.progress.borrow());
        let launch = self.recorder.open(&prompt)?;
        // Saved before the launch, so that a resume finds the process by its marker.
        self.save(|progress| progress.start(launcher.name(), launch.clone()))?;
        self.supervise(launcher, &launch, &prompt).await
    }

    /// Takes over a launch that an earlier process left.
    async fn pick_up(&self, flight: Flight) -> Result<Step> {
        flight.end();
        if let Some(outcome) = flight.outcome {
            let price = (self.agents.settings.tuning)(&flight.cli, self.task.options.power).price;
            return self.finish(&flight.cli, &flight.launch, outcome, price);
        }
        match self.agents.clis.named(&flight.cli) {
            Some(manual) if manual.kind() == Kind::Manual && flight.launch.folder.is_dir() => {
                self.supervise(manual, &flight.launch, "").await
            }
            _ => {
                self.progress.borrow_mut().interrupted();
                Ok(Step::Go)
            }
        }
    }

    async fn supervise(&self, launcher: &dyn Launcher, launch: &Launch, prompt: &str) -> Result<Step> {
        let (task, settings) = (self.task, &self.agents.settings);
        let tuning = (settings.tuning)(launcher.name(), task.options.power);
        let (silence, wall) = settings.limits.timeouts(&task.options, &tuning);
        let (session, compacting, enforce_shape) = {
            let progress = self.progress.borrow();
            (progress.session.clone(), progress.ask == Ask::Compact, progress.enforces_shape())
        };
        let schema = task.shape.as_ref().map(|shape| &shape.schema).filter(|_| enforce_shape);
        self.recorder.report(TurnEvent::Launched {
            cli: launcher.name().to_owned(),
            model: tuning.model.clone(),
            effort: tuning.effort.clone(),
            timeout_s: silence.as_secs(),
            prompt: launch.folder.join("prompt.md"),
        });
        let (session, tuning) = (session.as_ref(), &tuning);
        let request = Request { task, launch, prompt, compacting, session, schema, tuning, silence, wall };
        let outcome = launcher.launch(&request, self).await?;
        self.finish(launcher.name(), launch, outcome, tuning.price)
    }

    /// Records how a launch ended, and decides what follows.
    fn finish(&self, cli: &str, launch: &Launch, mut outcome: Outcome, price: Option<Price>) -> Result<Step> {
        outcome.usage = self.agents.clis.priced(cli, outcome.usage, price);
        let free = outcome.is_free();
        let session = self.progress.borrow_mut().finished(cli, &outcome);
        let failure = outcome.reply.as_ref().err().map(|failure| failure.class.name());
        self.recorder.report(TurnEvent::Finished { session: outcome.session, usage: outcome.usage, failure });
        let step = match outcome.reply {
            Ok(text) => {
                self.progress.borrow_mut().replied(cli, text);
                Step::Go
            }
            Err(failure) => self.decide(cli, &failure, ""),
        };
        // A conversation that has been given up is not one for a chain to continue.
        let session = session.filter(|_| self.progress.borrow().session.is_some());
        self.recorder.close(
            launch,
            Spent { session, usage: outcome.usage, free },
            self.progress.borrow().saved()?,
        )?;
        Ok(step)
    }

    fn decide(&self, cli: &str, failure: &Failure, reply: &str) -> Step {
        let rules = self.rules(cli);
        if let Class::Cap(reset) = failure.class {
            let now = self.agents.clock.now();
            self.agents.clis.rest(cli, after(now, rules.cap_wait(reset.map(|reset| between(now, reset)))));
        }
        self.progress.borrow_mut().recover(failure, reply, &rules)
    }

    fn rules<'a>(&'a self, cli: &'a str) -> Rules<'a> {
        let clis = &self.agents.clis;
        let kind = clis.named(cli).map_or(Kind::Cli { compacts: false }, Launcher::kind);
        Rules {
            policy: &self.agents.settings.retry_policy,
            options: self.task.options,
            cli,
            kind,
            clis: clis.count(),
        }
    }

    async fn take(&self, step: Step) -> Result<()> {
        match step {
            Step::Go => Ok(()),
            Step::Recover { action, why, pause } => {
                self.recorder.report(TurnEvent::Recovery(action, why));
                match pause {
                    Some(pause) => self.wait(pause).await,
                    None => Ok(()),
                }
            }
            Step::Wait(pause) => self.wait(pause).await,
            Step::Stop(why) => {
                self.recorder.report(TurnEvent::Recovery("exhausted", why.clone()));
                self.save(|_| {})?;
                Err(anyhow!(why))
            }
        }
    }

    async fn wait(&self, Pause { kind, length }: Pause) -> Result<()> {
        let (clock, tick) = (&self.agents.clock, self.agents.settings.retry_policy.tick);
        let until = after(clock.now(), length);
        let end = until.min(self.task.deadline.unwrap_or(Timestamp::MAX));
        self.recorder.report(TurnEvent::Waiting(kind(until)));
        while !tick.is_zero() && between(clock.now(), end) > tick {
            clock.sleep_until(after(clock.now(), tick)).await;
            tracing::info!("`{}` tries again in {}", self.task.name, spoken(between(clock.now(), until)));
        }
        clock.sleep_until(end).await;
        self.recorder.report(TurnEvent::WaitOver);
        if end < until {
            let reason = if matches!(kind(until), Wait::Cap(_)) { "a usage cap" } else { "a retry" };
            bail!(
                "the run's time limit passed while `{}` waited for {reason}; raise WORKHORSE_MAX_RUNTIME_S and resume",
                self.task.name
            );
        }
        Ok(())
    }

    fn save(&self, change: impl FnOnce(&mut Progress)) -> Result<()> {
        change(&mut self.progress.borrow_mut());
        self.recorder.save(self.progress.borrow().saved()?)
    }

    fn save_flight(&self, change: impl FnOnce(&mut Flight)) -> Result<()> {
        self.save(|progress| {
            if let Stage::InFlight(flight) = &mut progress.stage {
                change(flight);
            }
        })
    }
}

impl Watch for Turn<'_> {
    fn started(&self, process: Identity) -> Result<()> {
        self.save_flight(|flight| flight.process = process)
    }

    fn session(&self, id: &str) -> Result<()> {
        self.save_flight(|flight| flight.session = Some(id.to_owned()))
    }

    fn replied(&self, outcome: Option<&Outcome>) -> Result<()> {
        self.save_flight(|flight| flight.outcome = outcome.cloned())
    }

    fn report(&self, event: TurnEvent) {
        self.recorder.report(event);
    }
}

/// A length of time for a person, such as `1h 5m`.
fn spoken(length: Duration) -> String {
    format!("{:#}", SignedDuration::from_secs(length.as_secs().try_into().unwrap_or(i64::MAX)))
}
