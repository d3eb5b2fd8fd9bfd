//! Flows that run inside a state of another.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, ensure};
use futures_util::StreamExt;
use heck::ToSnakeCase;
use serde_json::{Value, json};

use super::cx::Ticket;
use super::drive;
use super::visit::{Earlier, Sought};
use crate::declared::{Object, ParamInfo};
use crate::event::{CallKind, Event};
use crate::file_names::file_name;
use crate::store::record::{Frame, Record, RunState};
use crate::{Cx, Failure, Flow, Paths, digest, params};

impl Cx {
    /// Runs a sub-flow to its end. A resume goes on inside it, at any depth.
    pub async fn flow<F: Flow>(&mut self, flow: F) -> Result<F::Output> {
        self.flow_at(Paths::default(), flow).await
    }

    /// As [`Self::flow`], with other paths for it and all that it calls. An empty one changes nothing.
    pub async fn flow_at<F: Flow>(&mut self, paths: Paths, flow: F) -> Result<F::Output> {
        let inputs = serde_json::to_value(&flow)?;
        let ticket = self.flow_ticket::<F>(&inputs, &[(None, &inputs)])?;
        if let Some(result) = self.replay(&ticket)? {
            return Ok(result);
        }
        self.begin(&ticket, json!({ "flow": F::INFO.name }));
        let result = self.descend(&ticket, &self.name_of::<F>(None), paths, &flow).await;
        self.finish(&ticket, result)
    }

    /// As [`Self::flow`], but a sub-flow that fails hands its [`Failure`] to this state.
    pub async fn try_flow<F: Flow>(&mut self, flow: F) -> Result<Result<F::Output, Failure>> {
        let call = json!({ "try": serde_json::to_value(&flow)? });
        let ticket = self.flow_ticket::<F>(&call, &[(None, &call["try"])])?;
        if let Some(result) = self.replay(&ticket)? {
            return Ok(result);
        }
        self.begin(&ticket, json!({ "flow": F::INFO.name }));
        let result = self.descend(&ticket, &self.name_of::<F>(None), Paths::default(), &flow).await;
        // If the state passes the failure on, that is its own verdict, and a resume must run it afresh.
        let taken = |failure| Err(Failure { origin: None, ..failure });
        self.finish(&ticket, result.map(Ok).or_else(|error| error.downcast().map(taken)))
    }

    /// Runs sub-flows, up to `at_once` at a time, and gives their results in order.
    ///
    /// Each key names one flow's own journal scope, conversations and folders. After an error no
    /// more are started, but those in flight run to their end, so that no paid turn is thrown away.
    pub async fn each<F: Flow>(
        &mut self,
        at_once: usize,
        flows: impl IntoIterator<Item = (String, F)>,
    ) -> Result<Vec<F::Output>> {
        let flows: Vec<(String, F)> = flows.into_iter().collect();
        let keys: BTreeSet<&String> = flows.iter().map(|(key, _)| key).collect();
        ensure!(keys.len() == flows.len(), "two `{}` flows that run at once have the same key", F::INFO.name);
        let call = serde_json::to_value(&flows)?;
        let named = flows.iter().enumerate().map(|(index, (key, _))| (Some(key.as_str()), &call[index][1]));
        let ticket = self.flow_ticket::<F>(&call, &named.collect::<Vec<_>>())?;
        if let Some(results) = self.replay(&ticket)? {
            return Ok(results);
        }
        self.begin(&ticket, json!({ "flow": F::INFO.name }));

        let halted = Cell::new(false);
        let lanes = flows.iter().enumerate().map(async |(index, (key, flow))| {
            if halted.get() {
                return None;
            }
            let result = self.one_of_each(&ticket, key, flow).await;
            halted.set(halted.get() || result.is_err());
            Some((index, result))
        });
        let ended: Vec<_> =
            futures_util::stream::iter(lanes).buffer_unordered(at_once.max(1)).collect().await;
        let mut ended: Vec<_> = ended.into_iter().flatten().collect();
        ended.sort_by_key(|(index, _)| *index);
        self.finish(&ticket, ended.into_iter().map(|(_, result)| result).collect())
    }

    /// `flows` has the key and params of each sub-flow that the call runs.
    pub(super) fn flow_ticket<F: Flow>(
        &mut self,
        call: &Value,
        flows: &[(Option<&str>, &Value)],
    ) -> Result<Ticket> {
        let digest = digest::of_arguments(call, &self.paths.repo_dir);
        let (run, scope) = (self.run.clone(), self.scope.clone());
        let is_same = |earlier: &Earlier| {
            earlier.digest == digest || was_called_so::<F>(&run.store.borrow().state, &scope, earlier, flows)
        };
        let names = keyed_names::<F>(None);
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let sought = Sought { kind: CallKind::Flow, names: &names, is_same: &is_same };
        let mut ticket = self.ticket_for(&sought, digest.clone())?;
        // The frames of its sub-flows know the call by that.
        ticket.digest = ticket.stored.clone().unwrap_or(digest);
        Ok(ticket)
    }

    async fn one_of_each<F: Flow>(&self, ticket: &Ticket, key: &str, flow: &F) -> Result<F::Output> {
        let name = self.name_of::<F>(Some(key));
        let result = self.descend(ticket, &name, Paths::default(), flow).await?;
        let scope = format!("{}/{name}", self.scope);
        self.store().commit(Record::Finished { scope, result: serde_json::to_value(&result)? })?;
        Ok(result)
    }

    /// Drives the sub-flow in the scope `name`, from where an earlier process left this very call.
    pub(super) async fn descend<F: Flow>(
        &self,
        ticket: &Ticket,
        name: &str,
        paths: Paths,
        flow: &F,
    ) -> Result<F::Output> {
        let mut cx = self.child(name, paths);
        let caller = Some((ticket.position, ticket.digest.clone()));
        let earlier =
            cx.frame().ok().filter(|frame| frame.caller == caller).map(|frame| frame.result.clone());
        match earlier {
            Some(Some([result])) => return ticket.decode(&result),
            Some(None) => {}
            None => {
                let frame = drive::first_frame(flow, &cx.paths, cx.run.dry_run)?;
                self.put_frame(name, Frame { caller, ..frame })?;
            }
        }
        cx.drive_to_end::<F>().await
    }

    /// The name of a sub-flow's scope. One that began under a former name of its flow keeps that.
    pub(crate) fn name_of<F: Flow>(&self, key: Option<&str>) -> String {
        let (mut names, store) = (keyed_names::<F>(key), self.run.store.borrow());
        let is_begun = |name: &String| store.state.frames.contains_key(&format!("{}/{name}", self.scope));
        names.swap_remove(names.iter().position(is_begun).unwrap_or(0))
    }

    /// The context of the sub-flow with this name.
    pub(crate) fn child(&self, name: &str, paths: Paths) -> Self {
        let (scope, paths) = (format!("{}/{name}", self.scope), Arc::new(self.paths.overridden_by(paths)));
        Self::new(self.run.clone(), scope, paths, self.labels.clone())
    }

    /// Begins the sub-flow with this name, in place of any earlier one.
    pub(crate) fn put_frame(&self, name: &str, frame: Frame) -> Result<()> {
        let (scope, folder) = (format!("{}/{name}", self.scope), self.folder(name));
        let mut store = self.store();
        store.views.remove(folder);
        store.note(Record::Frame { scope: scope.clone(), frame: Box::new(frame) })?;
        store.views.checkpoint(&store.state, &scope);
        Ok(())
    }

    pub(crate) async fn drive_to_end<F: Flow>(&mut self) -> Result<F::Output> {
        let result = Box::pin(drive::drive::<F>(self)).await;
        self.emit(&Event::Left);
        result
    }
}

/// The names that a sub-flow's scope may have, the present one first. Each of several that run at once has a key.
pub(crate) fn keyed_names<F: Flow>(key: Option<&str>) -> Vec<String> {
    let suffix = key.map(|key| match file_name(key) {
        safe if safe.ends_with(key) => format!("@{safe}"),
        // Two keys may have the same safe spelling.
        safe => format!("@{safe}-{:.8}", digest::sha1_hex(key)),
    });
    F::INFO.names().map(|name| name.to_snake_case() + suffix.as_deref().unwrap_or_default()).collect()
}

/// Whether a stored call with another digest asked for these very flows, when `F` had other params.
fn was_called_so<F: Flow>(
    run: &RunState,
    scope: &str,
    call: &Earlier,
    flows: &[(Option<&str>, &Value)],
) -> bool {
    let finished = run.frames.get(scope).and_then(|frame| frame.calls.get(&call.position));
    let earlier: Vec<(&str, &Object)> = match finished.filter(|_| call.is_finished) {
        Some(call) if call.inputs.len() != flows.len() => return false,
        Some(call) => call.inputs.iter().map(|(name, inputs)| (name.as_str(), inputs)).collect(),
        None => run.called_at(scope, call.position).map(|(name, frame)| (name, &frame.inputs)).collect(),
    };
    let now = |name: &str| {
        flows.iter().find(|(key, _)| keyed_names::<F>(*key).iter().any(|it| it == name))?.1.as_object()
    };
    let pairs: Option<Vec<_>> =
        earlier.into_iter().map(|(name, inputs)| Some((inputs, now(name)?))).collect();
    pairs.is_some_and(|pairs| {
        // With equal params it is the kind of call or the order of the flows that differs, and so would the result.
        (!call.is_finished || pairs.iter().any(|(earlier, now)| earlier != now))
            && pairs.iter().all(|(earlier, now)| has_same_params::<F>(earlier, now))
    })
}

/// Whether `F` can go on from the `earlier` params, and each that it still has is the same `now`. They are
/// read as today's types first, which fills in the defaults of fields that are new inside a param.
fn has_same_params<F: Flow>(earlier: &Object, now: &Object) -> bool {
    let read = params::decode::<F>(&Value::Object(earlier.clone())).and_then(|flow| params::to_object(&flow));
    let was_stored = |param: &&ParamInfo| {
        param.aliases.iter().chain([&param.name]).any(|name| earlier.contains_key(*name))
    };
    let mut kept = F::FIELDS
        .params
        .iter()
        .filter(was_stored)
        .map(|param| param.name)
        .chain(earlier.keys().map(String::as_str));
    read.is_ok_and(|read| kept.all(|name| read.get(name) == now.get(name)))
}
