//! The context of a running flow, and the replay that every effect goes through.

use std::cell::{Ref, RefMut};
use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tracing::warn;

use super::lanes::Lanes;
use super::parking::Parking;
use super::shared::Shared;
use super::visit::{Slot, Sought, Visit};
use crate::declared::NodeInfo;
use crate::event::{CallKind, Event, Wait};
use crate::file_names::folder_of;
use crate::store::Store;
use crate::store::record::{Call, Frame, MAX_RESULT_DEPTH, Record, depth};
use crate::store::views;
use crate::{Labels, Paths, digest};

/// A state's door to the world.
///
/// Each result is journaled before the state sees it. When a resume runs the state again, the calls
/// that it made before are served from the journal. If it no longer asks for a finished turn or for a
/// sub-flow, the run stops. So a state must decide from its params, its flow's fields and these results alone.
///
/// ```
/// # use workhorse_engine::prelude::*;
/// # #[flow]
/// # struct Epic { stories: Vec<String> }
/// #[flow]
/// struct Story {
///     slug: String,
/// }
/// # #[flow(output = bool)]
/// # impl Story { async fn start(&mut self, _: &mut Cx) -> Next<Self> { done(true) } }
///
/// #[flow]
/// impl Epic {
///     async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
///         let began = cx.now()?;
///         let stories = self.stories.iter().map(|slug| (slug.clone(), Story::new(slug.clone())));
///         let passed = cx.each(2, stories).await?;
///         cx.activity(format!("built {} stories since {began}", passed.len()));
///         if passed.contains(&false) { fail("a story did not pass") } else { done(()) }
///     }
/// }
/// ```
pub struct Cx {
    pub(crate) run: Rc<Shared>,
    pub(crate) scope: String,
    pub(crate) paths: Arc<Paths>,
    pub(crate) labels: Labels,
    pub(crate) visit: Visit,
    pub(crate) lanes: Lanes,
}

/// A call that a state is making.
pub(crate) struct Ticket {
    pub(crate) position: u32,
    pub(crate) kind: CallKind,
    pub(crate) name: String,
    pub(crate) digest: String,
    /// The digest of the stored call that it takes up.
    pub(crate) stored: Option<String>,
    pub(crate) build: String,
    before: Option<u32>,
}

impl Cx {
    pub(crate) fn new(run: Rc<Shared>, scope: String, paths: Arc<Paths>, labels: Labels) -> Self {
        Self { run, scope, paths, labels, visit: Visit::default(), lanes: Lanes::default() }
    }

    /// The ambient paths.
    pub fn paths(&self) -> &Paths {
        &self.paths
    }

    /// Tells watchers what the run is doing, until it is told something else.
    pub fn activity(&self, line: impl Into<String>) {
        self.emit(&Event::Activity(line.into()));
    }

    /// The time, which a resume sees unchanged.
    pub fn now(&mut self) -> Result<Timestamp> {
        self.effect("now", &Value::Null, |_| Ok(Timestamp::now()))
    }

    /// Waits. The end is fixed at the first call, so a resume waits only for what is left.
    pub async fn sleep(&mut self, duration: Duration) -> Result<()> {
        let until = self.now()?.checked_add(duration)?;
        if self.run.dry_run || until <= Timestamp::now() {
            return Ok(());
        }
        self.tell_activity(super::Activity::Waiting)?;
        self.emit(&Event::Waiting(Wait::Timer(until)));
        // Short naps against the wall clock: a timer does not count the time that a laptop sleeps.
        while let Ok(left) = Duration::try_from(Timestamp::now().duration_until(until)) {
            self.run.check_deadline()?;
            self.check_halt()?;
            tokio::time::sleep(left.min(Duration::from_secs(5))).await;
        }
        self.emit(&Event::WaitOver);
        Ok(())
    }

    /// The latest result, in this flow, of the node or prompt with this name.
    pub fn output<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        // Journaled, or a resume would find here the results of calls that this state made later.
        let latest = self.effect("output", &json!(name), |cx| {
            let frame = cx.frame()?;
            let nodes = inventory::iter::<NodeInfo>().filter(|node| node.name == name);
            let mut names = std::iter::once(name).chain(nodes.flat_map(|node| node.aliases.iter().copied()));
            Ok(names.find_map(|name| frame.outputs.get(name)).map(|result| [result.clone()]))
        })?;
        let [result] = latest.with_context(|| format!("`{name}` has not run in this flow"))?;
        T::deserialize(result).with_context(|| format!("the output of `{name}` has another type"))
    }

    /// Journals facts for the rest of the run, where every flow can read them. They are never forgotten,
    /// so this is for what is rare, such as an operator's ruling.
    pub fn remember(&mut self, facts: impl IntoIterator<Item = String>) -> Result<()> {
        let facts = BTreeSet::from_iter(facts);
        self.effect("remember", &json!(facts), |cx| cx.store().note(Record::Remembered(facts)))
    }

    /// All that any flow of this run has told [`Self::remember`].
    pub fn remembered(&mut self) -> Result<BTreeSet<String>> {
        self.effect("remembered", &Value::Null, |cx| Ok(cx.store().state.remembered.clone()))
    }

    /// The file of each installed skill among `names`, from the repository's root. A name that
    /// resolves to none is a warning.
    pub fn skill_files(&mut self, names: &[String]) -> Result<Vec<PathBuf>> {
        self.effect("skill_files", &json!(names), |cx| {
            let repo_dir = &cx.paths.repo_dir;
            let skills = cx.run.prompter.skills(&cx.run.agent.cli(), repo_dir, repo_dir, &[]);
            let file = |name: &String| {
                let file = skills.path_of(name).map(PathBuf::from);
                if file.is_none() {
                    tracing::warn!("the skill `{name}` is not installed");
                }
                file
            };
            Ok(names.iter().filter_map(file).collect())
        })
    }

    /// Something small that the engine itself does for a state, once.
    pub(crate) fn effect<T: Serialize + DeserializeOwned>(
        &mut self,
        name: &str,
        arguments: &Value,
        effect: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let ticket = self.ticket(CallKind::Engine, &[name], std::slice::from_ref(arguments))?;
        match self.replay(&ticket)? {
            Some(result) => Ok(result),
            None => self.record(&ticket, &effect(self)?).and_then(|result| ticket.decode(&result)),
        }
    }

    /// Finds a call's place in the journal. Its present name and arguments come first, and any former ones after.
    pub(crate) fn ticket(&mut self, kind: CallKind, names: &[&str], arguments: &[Value]) -> Result<Ticket> {
        let digests: Vec<_> =
            arguments.iter().map(|it| digest::of_arguments(it, &self.paths.repo_dir)).collect();
        let sought = Sought { kind, names, is_same: &|earlier| digests.contains(&earlier.digest) };
        self.ticket_for(&sought, digests[0].clone())
    }

    pub(crate) fn ticket_for(&mut self, sought: &Sought, digest: String) -> Result<Ticket> {
        self.visit.refresh(&self.run.store.borrow().state, &self.scope);
        let Slot { position, before, stored } = self.visit.slot(sought)?;
        let (name, build) = (sought.names[0].to_owned(), self.run.build.clone());
        Ok(Ticket { position, kind: sought.kind, name, digest, stored, build, before })
    }

    /// The journaled result of the call, if an earlier process finished it.
    pub(crate) fn replay<T: DeserializeOwned>(&mut self, ticket: &Ticket) -> Result<Option<T>> {
        match self.stored_call(ticket)?.map(|call| ticket.decode(&call.result)).transpose() {
            Err(error) => {
                warn!("{error:#}");
                self.visit.redo(ticket.kind, &ticket.name).map(|()| None)
            }
            served => served,
        }
    }

    pub(crate) fn stored_call(&self, ticket: &Ticket) -> Result<Option<Call>> {
        let is_taken_up =
            |call: &&Call| call.kind == ticket.kind && Some(&call.digest) == ticket.stored.as_ref();
        Ok(self.frame()?.calls.get(&ticket.position).filter(is_taken_up).cloned())
    }

    /// Announces a call that runs live. `extras` go into its line of the event log.
    pub(crate) fn begin(&self, ticket: &Ticket, extras: Value) {
        self.log(folder_of(&ticket.name), "enter", extras);
        self.emit(&Event::Began(ticket.kind, ticket.name.clone()));
    }

    /// Journals a live call's result and announces its end. The state gets the result as a resume
    /// would, by way of JSON, so the two cannot differ.
    pub(crate) fn finish<T: Serialize + DeserializeOwned>(
        &self,
        ticket: &Ticket,
        result: Result<T>,
    ) -> Result<T> {
        let result = result.and_then(|result| self.record(ticket, &result));
        // A dry run leaves its prompts. What its stand-ins gave is no news.
        if let Ok(result) = &result
            && !self.run.dry_run
        {
            self.store().views.output(&self.folder(&ticket.name), result);
        }
        self.end(ticket, result.as_ref().err());
        ticket.decode(&result?)
    }

    pub(crate) fn end(&self, ticket: &Ticket, error: Option<&anyhow::Error>) {
        if error.is_none() {
            self.log(folder_of(&ticket.name), "done", json!({ "next": null }));
        }
        let error = error.filter(|error| !error.is::<Parking>());
        self.emit(&Event::Ended(ticket.kind, ticket.name.clone(), error.map(|error| format!("{error:#}"))));
    }

    pub(crate) fn record(&self, ticket: &Ticket, result: &impl Serialize) -> Result<Value> {
        let Ticket { position, name, .. } = ticket;
        let result =
            serde_json::to_value(result).with_context(|| format!("cannot store the result of `{name}`"))?;
        ensure!(
            depth(&result) <= MAX_RESULT_DEPTH,
            "the result of `{name}` is over {MAX_RESULT_DEPTH} levels deep"
        );
        let call = ticket.call(result.clone());
        self.store().commit(Record::Call { scope: self.scope.clone(), position: *position, call })?;
        Ok(result)
    }

    /// Where the views of a node, prompt or sub-flow go.
    pub(crate) fn folder(&self, name: &str) -> PathBuf {
        views::folder(&self.paths.run_dir, &self.scope, name)
    }

    pub(crate) fn log(&self, node: &str, phase: &str, extras: Value) {
        let store = self.run.store.borrow();
        store.views.event(&store.state, &self.scope, node, phase, extras);
    }

    pub(crate) fn emit(&self, event: &Event) {
        self.run.store.borrow().views.happened(&self.scope, event);
        self.run.observer.observe(&self.scope, event);
    }

    pub(crate) fn store(&self) -> RefMut<'_, Store> {
        self.run.store.borrow_mut()
    }

    pub(crate) fn frame(&self) -> Result<Ref<'_, Frame>> {
        let frame = Ref::filter_map(self.run.store.borrow(), |store| store.state.frames.get(&self.scope));
        frame.ok().with_context(|| format!("the journal has no flow `{}`", self.scope))
    }
}

impl Ticket {
    pub(crate) fn call(&self, result: Value) -> Call {
        let (name, digest, build) = (self.name.clone(), self.digest.clone(), self.build.clone());
        Call {
            kind: self.kind,
            name,
            digest,
            result,
            inputs: BTreeMap::new(),
            build,
            before: self.before,
            has_varied: false,
        }
    }

    pub(crate) fn decode<T: DeserializeOwned>(&self, result: &Value) -> Result<T> {
        T::deserialize(result)
            .with_context(|| format!("the stored result of `{}` does not fit its type", self.name))
    }
}
