//! The engine's side of a turn in flight.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::Loan;
use crate::agent::{BadReply, Launch, LocalBoxFuture, Spent, TurnRecorder, Usage};
use crate::event::{Event, TurnEvent};
use crate::file_names::{file_name, folder_of};
use crate::history::Bill;
use crate::machine::cx::Ticket;
use crate::machine::{Activity, Busy};
use crate::store::record::{OpenTurn, Record};
use crate::{Cx, digest, store};

pub(super) struct JournalRecorder<'a> {
    cx: &'a Cx,
    ticket: &'a Ticket,
    chain: Option<&'a str>,
    /// The copy that the turn is taken in, if it is.
    loan: Option<&'a dyn Loan>,
    accept: &'a dyn Fn(&str) -> Result<Value, BadReply>,
    last_folder: RefCell<Option<PathBuf>>,
    used: Cell<Usage>,
    in_flight: Cell<bool>,
    busy: Cell<Option<Busy>>,
    /// The turn waits for a cap, a retry or a person, so it can be dropped at no cost.
    pub(super) is_waiting: Cell<bool>,
}

impl<'a> JournalRecorder<'a> {
    pub(super) fn new(
        cx: &'a Cx,
        ticket: &'a Ticket,
        chain: Option<&'a str>,
        loan: Option<&'a dyn Loan>,
        accept: &'a dyn Fn(&str) -> Result<Value, BadReply>,
    ) -> Self {
        Self {
            cx,
            ticket,
            chain,
            loan,
            accept,
            last_folder: RefCell::default(),
            used: Cell::default(),
            in_flight: Cell::default(),
            busy: Cell::default(),
            is_waiting: Cell::default(),
        }
    }

    /// Leaves the accepted reply beside the prompt that got it.
    pub(super) fn file(&self, reply: &Value) {
        if let Some(folder) = &*self.last_folder.borrow() {
            let store = self.cx.store();
            store.views.output(folder, reply);
            store.views.json(folder.join("context_after.json"), &json!({}));
        }
    }

    fn set_in_flight(&self, now: bool) {
        match (self.in_flight.replace(now), now) {
            (false, true) => self.cx.run.spending.launch_started(),
            (true, false) => self.cx.run.spending.launch_ended(),
            _ => {}
        }
    }

    fn turn(&self, progress: Value) -> OpenTurn {
        let Ticket { position, name, digest, build, .. } = self.ticket;
        OpenTurn {
            position: *position,
            prompt: name.clone(),
            digest: digest.clone(),
            progress,
            build: build.clone(),
        }
    }
}

impl Drop for JournalRecorder<'_> {
    fn drop(&mut self) {
        self.set_in_flight(false);
    }
}

impl TurnRecorder for JournalRecorder<'_> {
    fn progress(&self) -> Option<Value> {
        let Ticket { position, name, digest, stored, .. } = self.ticket;
        let turn = self.cx.frame().ok()?.turn.clone()?;
        let is_same = turn.digest == *digest || Some(&turn.digest) == stored.as_ref();
        (turn.position == *position && turn.prompt == *name && is_same).then_some(turn.progress)
    }

    fn save(&self, progress: Value) -> Result<()> {
        self.cx.store().commit(Record::Progress { scope: self.cx.scope.clone(), turn: self.turn(progress) })
    }

    fn admit(&self) -> LocalBoxFuture<'_, Result<()>> {
        Box::pin(self.cx.admit())
    }

    fn open(&self, prompt: &str) -> Result<Launch> {
        (self.cx.run.keep)()?;
        self.cx.store().reserve_room()?;
        match self.loan {
            Some(loan) => self.cx.tell_activity(Activity::Waiting).map(|()| loan.begin())?,
            None => self.busy.set(self.cx.busy(Activity::Turn)?),
        }
        self.set_in_flight(true);
        let run_dir = &self.cx.paths.run_dir;
        let mut store = self.cx.store();
        store.commit(Record::Opened)?;
        let (generation, seq) = (store.state.generation, store.state.turn_seq);
        let folder =
            run_dir.join("turns").join(format!("{generation:03}-{seq:05}-{}", folder_of(&self.ticket.name)));
        store::write_now(&folder.join("prompt.md"), prompt)?;
        store.views.text(run_dir.join("turn_seq"), seq.to_string());
        // An agent may look at the run directory, and people do while it works.
        store.views.flush();

        let unique = format!("{} {} {}", folder.display(), std::process::id(), Timestamp::now());
        self.last_folder.replace(Some(folder.clone()));
        let closed_before = store.state.launches.get(&self.ticket.name).copied().unwrap_or(0);
        Ok(Launch { id: digest::sha1_hex(&unique), folder, closed_before, opened_at: Timestamp::now() })
    }

    fn close(&self, launch: &Launch, spent: Spent, progress: Value) -> Result<()> {
        let Spent { session, usage, free } = spent;
        // Before the journal: after a crash in between the launch is closed again, and charged only once.
        self.cx.run.spending.charge(launch, usage.total_cost_usd);
        self.set_in_flight(false);
        let chain = self.chain.map(str::to_owned).zip(session.clone());
        let scope = self.cx.scope.clone();
        self.cx.store().commit(Record::Closed { scope, turn: self.turn(progress), usage, chain, free })?;

        let mut used = self.used.get();
        used += usage;
        self.used.set(used);
        self.last_folder.replace(Some(launch.folder.clone()));
        let node_folder = self.cx.folder(&self.ticket.name);
        let store = self.cx.store();
        store.views.json(node_folder.join("usage.json"), &used);
        store.views.json(launch.folder.join("usage.json"), &Bill { usage, free });
        if let Some(session) = session {
            let dir = store.views.dir(&self.cx.scope);
            store.views.text(dir.join(".session_id"), &session.id);
            if let Some(chain) = self.chain {
                store.views.text(dir.join(".sessions").join(file_name(chain)), &session.id);
            }
            let line = json!({
                "node": folder_of(&self.ticket.name),
                "session_id": session.id,
                "generation": store.state.generation,
                "seq": store.state.turn_seq,
                "ts": Timestamp::now().as_second(),
                "backend": session.cli,
                "head": (self.cx.run.head_of)(&self.cx.paths.repo_dir),
            });
            store.views.log(self.cx.paths.run_dir.join("sessions.jsonl"), &line);
        }
        let total = store.state.used;
        drop(store);
        self.cx.emit(&Event::Used(total));
        self.loan.map_or(Ok(()), Loan::take_back)?;
        (self.cx.run.keep)()?;
        self.busy.take();
        self.cx.tell_activity(Activity::Nodes)
    }

    fn accept(&self, text: &str) -> Result<Value, BadReply> {
        // A reply by hand is there already.
        let file = self.last_folder.borrow().as_ref().map(|folder| folder.join("reply.md"));
        if let Some(file) = file.filter(|file| !file.exists()) {
            self.cx.store().views.text(file, text);
        }
        (self.accept)(text)
    }

    fn report(&self, event: TurnEvent) {
        self.is_waiting.set(matches!(event, TurnEvent::Waiting(_)));
        if self.is_waiting.get()
            && let Err(error) = self.cx.tell_activity(Activity::Waiting)
        {
            tracing::warn!("{error:#}");
        }
        if let (TurnEvent::Action(action), Some(folder)) = (&event, &*self.last_folder.borrow()) {
            self.cx.store().views.text(folder.join(crate::history::ACTION), action);
        }
        self.cx.emit(&Event::Turn(event));
    }
}
