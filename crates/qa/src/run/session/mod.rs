//! Manual sessions: a run driven one command at a time, which writes the same log as a plan does.

mod check;
mod report;

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use workhorse_process::Identity;

pub use self::check::Check;
pub use self::report::{replay, report};
use super::context::{self, Context, Halt};
use super::ledger::{Ledger, Tally};
use super::record::{Assertion, Record};
use super::{Counts, command, daemons};
use crate::evidence::Artifact;
use crate::plan::tokens::Tokens;
use crate::plan::{Command, Daemon, Mechanism, ReadyCheck};
use crate::text::{file_stem, pattern};
use crate::{Host, SpecDir, Verdict};

const STATE: &str = "qa/qa-session.json";

/// Why a session's command was refused or could not finish.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(#[from] Halt);

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self(error.into())
    }
}

fn refuse<T>(why: impl Into<String>) -> Result<T, Error> {
    Err(Error(Halt::Fault(why.into())))
}

/// The open session of a spec folder.
pub struct Session<'a> {
    cx: Context<'a>,
    state: State,
    _only_writer: std::fs::File,
}

#[derive(Serialize, Deserialize)]
struct State {
    run_id: String,
    story: String,
    env: BTreeMap<String, String>,
    captures: BTreeMap<String, String>,
    daemons: Vec<(String, Identity)>,
    tally: Tally,
}

/// A command to run in a session.
#[derive(Debug, Clone)]
pub struct Step {
    /// Its name in the log.
    pub id: String,
    /// What it does.
    pub label: String,
    /// How it reaches the product.
    pub mechanism: Mechanism,
    /// The command, which runs in the spec folder.
    pub cmd: String,
    /// How long it may take.
    pub timeout: Duration,
    /// Each key, with the path into the output's JSON that fills it.
    pub capture: Vec<(String, String)>,
    /// A file under `qa/` for its output.
    pub out: Option<String>,
}

impl<'a> Session<'a> {
    /// Wipes `qa/` and opens a session. Each daemon is `NAME:COMMAND`, or `NAME:COMMAND:READY_URL`.
    pub fn start(
        spec: &'a SpecDir,
        host: &'a Host,
        run_id: &str,
        story: &str,
        env: BTreeMap<String, String>,
        daemons: &[String],
    ) -> Result<Self, Error> {
        let daemons = daemons.iter().map(|text| daemon(text)).collect::<Result<Vec<_>, _>>()?;
        let lock = context::lock(spec)?;
        if spec.join(STATE).exists() {
            return refuse("a session is already open here; end it with `ostler qa stop`");
        }
        super::end_leftovers(spec);
        crate::folder::require_only_ours(spec).or_else(refuse)?;
        spec.wipe()?;
        let ledger = Ledger::start(spec, &[], run_id, story, &env)?;
        let (run_id, story, tally) = (run_id.to_owned(), story.to_owned(), ledger.tally().clone());
        let state = State { run_id, story, env, captures: BTreeMap::new(), daemons: Vec::new(), tally };
        let mut session = Self::new(spec, host, ledger, state, lock);
        let running = daemons
            .iter()
            .map(|daemon| daemons::start(&mut session.cx, daemon))
            .collect::<Result<Vec<_>, _>>()?;
        session.state.daemons = running.into_iter().map(daemons::Running::detach).collect();
        session.save()?;
        Ok(session)
    }

    /// The session that [`Self::start`] opened.
    pub fn open(spec: &'a SpecDir, host: &'a Host) -> Result<Self, Error> {
        if !spec.join(STATE).exists() {
            return refuse(format!(
                "no session is open in `{}`; open one with `ostler qa start`",
                spec.dir().display()
            ));
        }
        let lock = context::lock(spec)?;
        let state: State =
            spec.read_json(STATE).or_else(|why| refuse(format!("{why}; delete it and start again")))?;
        Ok(Self::new(spec, host, Ledger::resume(spec, state.tally.clone())?, state, lock))
    }

    fn new(spec: &'a SpecDir, host: &'a Host, ledger: Ledger, state: State, lock: std::fs::File) -> Self {
        let cx = Context::new(
            spec,
            host,
            ledger,
            Tokens::new(&state.run_id, &state.story, &state.env, spec),
            Vec::new(),
        );
        let mut session = Self { cx, state, _only_writer: lock };
        session.state.captures.iter().for_each(|(key, value)| session.cx.tokens.set(key, value));
        session
    }

    fn save(&mut self) -> Result<(), Error> {
        self.state.tally = self.cx.ledger.tally().clone();
        Ok(self.cx.spec.write_json(STATE, &self.state)?)
    }

    /// Runs and logs a command. Returns why it failed, if it did.
    pub fn step(&mut self, step: Step) -> Result<Option<String>, Error> {
        let Step { id, label, mechanism, cmd, timeout, capture, out } = step;
        let command =
            Command { id: Some(id), label: Some(label), cmd, timeout, capture, out, ..Command::default() };
        let dir = self.cx.spec.dir();
        let ran = command::execute(&mut self.cx, &command, mechanism, dir, None)?;
        self.state.captures.extend(ran.step.captured);
        self.save()?;
        let exit = (!ran.exit.success())
            .then(|| format!("the command {}\n{}", ran.exit, ran.step.stderr).trim_end().to_owned());
        Ok(exit.or_else(|| ran.misses.into_iter().next()))
    }

    /// Makes and logs a check. Returns what it saw, if it failed.
    pub fn assert(
        &mut self,
        id: &str,
        label: &str,
        check: Check,
        params: &BTreeMap<String, String>,
    ) -> Result<Option<String>, Error> {
        let params = params.iter().map(|(key, value)| (key.clone(), self.cx.tokens.expand(value))).collect();
        let (passed, seen) = check.make(&params)?;
        let result =
            serde_json::json!({"check": check.name(), "params": params, "actual": seen, "passed": passed});
        self.cx.ledger.save_json(
            Artifact::new(format!("qa/asserts/{}.json", file_stem(id)), "assertion-result"),
            &result,
        )?;
        let (id, label, check) = (id.to_owned(), label.to_owned(), check.name().to_owned());
        self.cx.ledger.record(Assertion {
            id,
            label,
            check,
            result: passed.into(),
            ..Assertion::default()
        })?;
        self.save()?;
        Ok((!passed).then_some(seen))
    }

    /// Ends the daemons and closes the log.
    pub fn stop(self) -> Result<Counts, Error> {
        let Self { cx: Context { spec, mut ledger, .. }, state, _only_writer } = self;
        super::end_leftovers(spec);
        for (name, identity) in state.daemons.iter().rev() {
            identity.end();
            ledger.log(&Record::DaemonStop { name, pid: identity.pid() })?;
        }
        let counts = ledger.counts();
        ledger.settle()?;
        ledger
            .close(&state.run_id, if counts.fail_count == 0 { Verdict::Passed } else { Verdict::Failed })?;
        fs_err::remove_file(spec.join(STATE))?;
        Ok(counts)
    }
}

fn daemon(text: &str) -> Result<Daemon, Error> {
    let Some(parts) = pattern!(r"(?s)^([^:]+):(.+?)(?::(https?://\S+))?$").captures(text) else {
        return refuse(format!("`{text}` is not a daemon; write `NAME:COMMAND` or `NAME:COMMAND:READY_URL`"));
    };
    let ready_check = parts.get(3).map(|url| ReadyCheck::Url(url.as_str().to_owned()));
    Ok(Daemon {
        name: parts[1].to_owned(),
        cmd: parts[2].to_owned(),
        timeout: Duration::from_secs(30),
        ready_check,
    })
}
