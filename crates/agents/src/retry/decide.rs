//! The response to each class of failure. Nothing here does I/O or reads a clock.

use std::time::Duration;

use jiff::Timestamp;
use workhorse_engine::agent::TurnOptions;
use workhorse_engine::event::Wait;

use super::progress::{Ask, Holds, Progress, Stage, Tally};
use super::spoken;
use crate::{Class, Failure, Kind, RetryPolicy};

/// A turn's third cut at the wall-clock limit stops the run: each one cost hours of a model's time.
const MOST_OVERTIMES: u32 = 3;
/// How often a failure that may well come again is given another try.
const UNEXPLAINED_RETRIES: u32 = 3;
const REFRAME_STEP: Duration = Duration::from_secs(10);
/// How much of a bad reply is kept, to show to an agent that cannot remember it.
const QUOTED_REPLY: usize = 4000;

/// What follows a launch.
pub(super) enum Step {
    Go,
    Recover {
        action: &'static str,
        why: String,
        pause: Option<Pause>,
    },
    Wait(Pause),
    /// The cause, and what the operator can do about it.
    Stop(String),
}

#[derive(Clone, Copy)]
pub(super) struct Pause {
    pub(super) kind: fn(Timestamp) -> Wait,
    pub(super) length: Duration,
}

/// All that a decision depends on, besides the turn's progress.
pub(super) struct Rules<'a> {
    pub(super) policy: &'a RetryPolicy,
    pub(super) options: TurnOptions,
    pub(super) cli: &'a str,
    pub(super) kind: Kind,
    /// How many CLIs the run has.
    pub(super) clis: u32,
}

impl Rules<'_> {
    /// How long a capped CLI rests, given how far off it says its reset is.
    pub(super) fn cap_wait(&self, to_reset: Option<Duration>) -> Duration {
        let policy = self.policy;
        let wait = to_reset.map_or(policy.cap_default_wait, |wait| {
            wait.min(policy.cap_max_wait).saturating_add(policy.cap_margin)
        });
        if policy.cap_probe.is_zero() { wait } else { wait.min(policy.cap_probe) }
    }
}

impl Progress {
    /// Decides what follows `failure`. `reply` is the text that was refused, if there was one.
    pub(super) fn recover(&mut self, failure: &Failure, reply: &str, rules: &Rules) -> Step {
        self.stage = Stage::Ready;
        let (cli, message) = (rules.cli, failure.message.trim_end_matches('.'));
        let why = format!("{cli}: {message}");
        if !matches!(failure.class, Class::NoStart { .. }) {
            self.tally.exec_retries = 0;
        }
        match failure.class {
            Class::Transient => self.retry(&why, rules),
            Class::Silent | Class::Overtime => self.after_cut(failure, &why, rules),
            Class::NoStart { installed } => self.start_again(installed, why, rules),
            Class::Cap(_) => self.note_cap(why, rules),
            Class::Overflow => self.compact(why, rules),
            Class::LostSession if self.session.is_some() => {
                self.forget_conversation();
                Step::Recover { action: "new_conversation", why, pause: None }
            }
            Class::Rejected | Class::Unknown => self.retry_unexplained(failure.class, &why, rules),
            Class::BadReply if self.ask == Ask::Compact => self.reframe(&why, rules),
            Class::BadReply => self.correct(&failure.message, reply, rules),
            Class::Limit => {
                self.stop(format!("{why}; raise max_budget_usd or max_turns in the config and resume"))
            }
            Class::Fatal | Class::LostSession => self.stop(match rules.kind {
                Kind::Cli { .. } => format!("{why}; check {cli}'s login, credit and model, then resume"),
                Kind::Script | Kind::Manual => format!("{message}; fix it and resume"),
            }),
        }
    }

    /// Every CLI is at its cap, and the first is free again after `length`.
    pub(super) fn wait_for_cap(&mut self, length: Duration, rules: &Rules) -> Step {
        let left = rules.policy.cap_wait_budget.saturating_sub(self.tally.cap_waited);
        if left.is_zero() {
            let waited = spoken(self.tally.cap_waited);
            return self
                .stop(format!("{} is still at its usage cap after {waited}; {CAP_ADVICE}", rules.cli));
        }
        self.tally.cap_waited += length.min(left);
        Step::Wait(Pause { kind: Wait::Cap, length: length.min(left) })
    }

    fn note_cap(&mut self, why: String, rules: &Rules) -> Step {
        self.tally.caps += 1;
        if self.tally.caps > rules.policy.max_cap_waits.saturating_mul(rules.clis) {
            return self.stop(format!("{why} (met {} times); {CAP_ADVICE}", self.tally.caps));
        }
        Step::Recover { action: "cap_wait", why, pause: None }
    }

    fn retry(&mut self, why: &str, rules: &Rules) -> Step {
        let (policy, done) = (rules.policy, self.tally.retries);
        let length = backoff(policy.backoff_base, policy.backoff_cap, done);
        let waited = self.tally.retry_waited.saturating_add(length);
        if done >= policy.max_retries || waited > policy.retry_wait_budget {
            let over = spoken(self.tally.retry_waited);
            return self
                .stop(format!("{why} (after {done} retries over {over}); resume when the service is back"));
        }
        (self.tally.retries, self.tally.retry_waited) = (done + 1, waited);
        let why = format!("{why} (retry {} of {})", done + 1, policy.max_retries);
        Step::Recover { action: "retry", why, pause: Some(Pause { kind: Wait::Retry, length }) }
    }

    /// A rejected conversation is left at once. With an unknown failure it gets one more try.
    fn retry_unexplained(&mut self, class: Class, why: &str, rules: &Rules) -> Step {
        let (policy, done) = (rules.policy, self.tally.unexplained_retries);
        let is_left = self.session.is_some() && (class == Class::Rejected || done > 0);
        let most = UNEXPLAINED_RETRIES.min(policy.max_retries);
        if is_left || done >= most {
            self.forget_conversation();
        }
        if done >= most {
            return self
                .stop(format!("{why} (after {done} retries); read the turn's transcript, then resume"));
        }
        self.tally.unexplained_retries += 1;
        let why = format!("{why} (retry {} of {most})", done + 1);
        if is_left && done == 0 {
            return Step::Recover { action: "new_conversation", why, pause: None };
        }
        let length = backoff(policy.backoff_base, policy.backoff_cap, done);
        Step::Recover { action: "retry", why, pause: Some(Pause { kind: Wait::Retry, length }) }
    }

    fn after_cut(&mut self, failure: &Failure, why: &str, rules: &Rules) -> Step {
        if self.ask == Ask::Task || matches!(self.ask, Ask::AfterCut(_)) {
            self.ask = Ask::AfterCut(failure.message.clone());
        }
        self.tally.overtimes += u32::from(failure.class == Class::Overtime);
        if self.tally.overtimes >= MOST_OVERTIMES {
            return self.stop(format!(
                "{why}, for the third time; read its transcript, then resume or raise AGENT_WALL_TIMEOUT_S"
            ));
        }
        self.retry(why, rules)
    }

    fn start_again(&mut self, installed: bool, why: String, rules: &Rules) -> Step {
        let (policy, done) = (rules.policy, self.tally.exec_retries);
        if done >= policy.max_exec_retries {
            return if installed {
                self.retry(&why, rules)
            } else {
                self.stop(format!("{why}, then resume"))
            };
        }
        self.tally.exec_retries += 1;
        let length = backoff(policy.exec_base, policy.exec_cap, done);
        Step::Recover { action: "exec_retry", why, pause: Some(Pause { kind: Wait::Retry, length }) }
    }

    fn compact(&mut self, why: String, rules: &Rules) -> Step {
        let possible = rules.kind == (Kind::Cli { compacts: true }) && self.session.is_some();
        if !possible || self.ask == Ask::Compact || self.tally.compactions >= rules.policy.max_compactions {
            return self.reframe(&why, rules);
        }
        self.tally.compactions += 1;
        self.ask = Ask::Compact;
        Step::Recover { action: "compact", why, pause: None }
    }

    fn correct(&mut self, fault: &str, reply: &str, rules: &Rules) -> Step {
        let why = format!("the reply cannot be used: {fault}");
        if self.tally.corrections >= rules.options.retries.unwrap_or(rules.policy.max_corrections) {
            return self.reframe(&why, rules);
        }
        self.tally.corrections += 1;
        let reply = reply[reply.ceil_char_boundary(reply.len().saturating_sub(QUOTED_REPLY))..].to_owned();
        self.ask = Ask::Correction { fault: fault.to_owned(), reply };
        Step::Recover { action: "retry", why, pause: None }
    }

    fn reframe(&mut self, why: &str, rules: &Rules) -> Step {
        (self.session, self.holds, self.ask) = (None, Holds::Nothing, Ask::Task);
        let done = self.tally.reframes;
        if done >= rules.options.reframes.unwrap_or(rules.policy.max_reframes) {
            return self.stop(format!(
                "{why} (after {done} new starts); read the turn's prompt and transcript, \
                 then resume, perhaps with a stronger model"
            ));
        }
        (self.tally.reframes, self.tally.corrections) = (done + 1, 0);
        let left = rules.policy.reframe_wait_budget.saturating_sub(self.tally.reframe_waited);
        let length = REFRAME_STEP.saturating_mul(done + 1).min(left);
        self.tally.reframe_waited += length;
        // The pause gives a provider time to recover, and a stand-in has none.
        let paced = matches!(rules.kind, Kind::Cli { .. }) && !length.is_zero();
        let pause = paced.then_some(Pause { kind: Wait::Reframe, length });
        Step::Recover { action: "reframe", why: why.to_owned(), pause }
    }

    /// Whoever resumes the run has fixed something, and gets all the retries again.
    fn stop(&mut self, why: String) -> Step {
        self.tally = Tally::default();
        Step::Stop(why)
    }
}

const CAP_ADVICE: &str = "resume after the reset, or on another CLI with --cli";

fn backoff(base: Duration, cap: Duration, done: u32) -> Duration {
    base.saturating_mul(2_u32.saturating_pow(done)).min(cap)
}
