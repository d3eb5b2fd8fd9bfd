//! The pause before a launch that no budget allows.
//!
//! The open question is in the journal, and each flow that is held does the same thing: it looks at the
//! budgets and the question file, and acts on what it finds. That step has no `await`, so the first flow
//! to run it asks the question, or takes the answer, for all of them.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use tracing::info;

use super::answers::Answers;
use crate::Cx;
use crate::budget::question::{Answer, Meter, Reached};
use crate::budget::{Amount, Asked, Budget, BudgetState, Limit};
use crate::event::{Event, Wait};
use crate::gate::{GateFile, Status, without_markers};
use crate::store::record::Record;

const GATE: &str = "budget.md";

impl Cx {
    /// Returns once every budget allows another launch.
    pub(crate) async fn admit(&self) -> Result<()> {
        self.check_halt()?;
        self.restore_question()?;
        let (mut waiting_on, mut answers) = (None, None);
        loop {
            let asked = self.review()?;
            let now_on = asked.as_ref().map(|asked| asked.at);
            if waiting_on.is_some() && waiting_on != now_on {
                self.emit(&Event::WaitOver);
            }
            let Some(Asked { reached, question, .. }) = asked else { break };
            if waiting_on != now_on {
                self.tell_activity(super::Activity::Waiting)?;
                self.store().views.flush();
                let repeat = self.run.spending.announced.replace(now_on) == now_on;
                let (path, until) = (self.budget_gate(), reached.until());
                self.emit(&Event::Waiting(Wait::Budget { path, question, until, repeat }));
                waiting_on = now_on;
            }
            self.check_boundary()?;
            match &answers {
                Some(answers) => Answers::next_look(answers).await,
                None => answers = Some(Answers::to(&[self.budget_gate()], self.run.limits.gate_poll)),
            }
        }
        if self.run.spending.counts_money(self.budget_state().budget)? {
            self.run.agent.check_costs()?;
        }
        Ok(())
    }

    /// Settles the open question if it can, and gives the one that is open afterwards.
    fn review(&self) -> Result<Option<Asked>> {
        let mut fault = None;
        if let Some(asked) = self.budget_state().asked {
            if let Some(reached) = self.reached()?.find(|now| now.is_same_budget(asked.reached)) {
                // A file that cannot be read counts as unanswered, as for any question.
                let Some(gate) = GateFile::read(&self.budget_gate()).ok().filter(GateFile::is_open) else {
                    return Ok(Some(asked));
                };
                match reached.read(&answer_in(&gate, &asked.question)) {
                    Ok(answer) => self.obey(&answer)?,
                    Err(why) => fault = Some(why),
                }
            } else {
                self.close_question(
                    self.budget_state().budget,
                    "The budget has changed, so this needs no answer.",
                )?;
            }
        }
        ensure!(!self.run.spending.told_to_stop.get(), "you answered `stop` at its budget");
        self.reached()?.next().map(|reached| self.ask_about(reached, fault)).transpose()
    }

    fn reached(&self) -> Result<impl Iterator<Item = Reached>> {
        let spending = &self.run.spending;
        let today = spending.today()?;
        let state = &self.store().state;
        let Budget { usd, turns } = state.budget_state.budget;
        let spent = state.used.total_cost_usd.unwrap_or(0.0);
        let taken = state.turns_taken() + spending.in_flight.get();
        let each = [
            usd.and_then(|limit| Meter::if_used_up(spent, limit)).map(Reached::Usd),
            turns.and_then(|limit| Meter::if_used_up(taken, limit)).map(Reached::Turns),
            today.and_then(|day| Some(Reached::Daily(Meter::if_used_up(day.spent, day.limit)?, day.ends_at))),
        ];
        Ok(each.into_iter().flatten())
    }

    fn obey(&self, answer: &Answer) -> Result<()> {
        fn now<T: Amount>(what: &str, limit: Limit<T>) -> String {
            format!("{what} is now {}.", limit.bound().map_or("unlimited".into(), Amount::shown))
        }
        let (spending, budget) = (&self.run.spending, self.budget_state().budget);
        match *answer {
            Answer::Usd(limit) => {
                self.close_question(Budget { usd: limit.bound(), ..budget }, &now("The budget", limit))
            }
            Answer::Turns(limit) => {
                self.close_question(Budget { turns: limit.bound(), ..budget }, &now("The budget", limit))
            }
            Answer::Daily(limit) => {
                spending.daily.iter().try_for_each(|daily| daily.raise(limit))?;
                self.close_question(budget, &now("Today's budget", limit))
            }
            Answer::Stop => {
                spending.told_to_stop.set(true);
                self.close_question(budget, "The run stops here.")
            }
        }
    }

    /// The new budget and the end of the question are one record, so no answer is applied twice.
    fn close_question(&self, budget: Budget, news: &str) -> Result<()> {
        let budget_state = BudgetState { budget, asked: None, ..self.budget_state() };
        self.store().commit(Record::BudgetState(budget_state))?;
        info!("{news}");
        let mut gate = GateFile::read(&self.budget_gate())?;
        gate.set_status(Status::Consumed);
        gate.append(news);
        Ok(gate.save()?)
    }

    /// At any crash in here, the file has no answer that could be taken for one to the new question.
    fn ask_about(&self, reached: Reached, fault: Option<String>) -> Result<Asked> {
        let path = self.budget_gate();
        let mut gate = GateFile::read(&path)?;
        gate.set_status(Status::Consumed);
        gate.save()?;

        let question = fault.into_iter().chain([reached.question()]).collect::<Vec<_>>().join("\n\n");
        let from_repo = path.strip_prefix(self.store().state.repo_dir()).unwrap_or(&path).to_owned();
        let asked = Asked { gate: from_repo, at: Timestamp::now(), reached, question };
        let budget_state = BudgetState { asked: Some(asked.clone()), ..self.budget_state() };
        self.store().commit(Record::BudgetState(budget_state))?;
        self.restore_question()?;
        Ok(asked)
    }

    /// Writes the journal's open question to the question file, unless it is there.
    fn restore_question(&self) -> Result<()> {
        let Some(asked) = self.budget_state().asked else { return Ok(()) };
        let mut gate = GateFile::read(&self.budget_gate())?;
        if gate.text().trim().is_empty() || gate.status().is_some_and(|word| word == Status::Consumed.word())
        {
            gate.arm(&asked.question);
            gate.save()?;
        }
        Ok(())
    }

    fn budget_state(&self) -> BudgetState {
        self.store().state.budget_state.clone()
    }

    fn budget_gate(&self) -> PathBuf {
        self.paths.run_dir.join(GATE)
    }
}

/// The lines of the last round that the operator wrote.
fn answer_in(gate: &GateFile, question: &str) -> String {
    let round = without_markers(gate.last_round());
    let own = round.lines().filter(|line| !question.lines().any(|asked| asked.trim() == line.trim()));
    own.collect::<Vec<_>>().join("\n")
}
