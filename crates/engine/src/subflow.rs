//! Flows that run inside a state of another.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, ensure};
use futures_util::StreamExt;
use heck::ToSnakeCase;
use serde_json::{Value, json};

use crate::cx::Ticket;
use crate::event::{CallKind, Event};
use crate::store::record::Record;
use crate::{Cx, Failure, Flow, Paths, digest, drive, store};

impl Cx {
    /// Runs a sub-flow to its end. A resume goes on inside it, at any depth.
    pub async fn flow<F: Flow>(&mut self, flow: F) -> Result<F::Output> {
        self.flow_at(Paths::default(), flow).await
    }

    /// As [`Self::flow`], with other paths for it and all that it calls. An empty one changes nothing.
    pub async fn flow_at<F: Flow>(&mut self, paths: Paths, flow: F) -> Result<F::Output> {
        let ticket = self.flow_ticket::<F>(&serde_json::to_value(&flow)?);
        if let Some(result) = self.replay(&ticket, &[])? {
            return Ok(result);
        }
        self.begin(&ticket, json!({ "flow": F::INFO.name }));
        let result = self.descend(&ticket, &ticket.name, paths, &flow).await;
        self.finish(&ticket, result)
    }

    /// As [`Self::flow`], but a sub-flow that fails hands its [`Failure`] to this state.
    pub async fn try_flow<F: Flow>(&mut self, flow: F) -> Result<Result<F::Output, Failure>> {
        let ticket = self.flow_ticket::<F>(&json!({ "try": flow }));
        if let Some(result) = self.replay(&ticket, &[])? {
            return Ok(result);
        }
        self.begin(&ticket, json!({ "flow": F::INFO.name }));
        let result = self.descend(&ticket, &ticket.name, Paths::default(), &flow).await;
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
        let ticket = self.flow_ticket::<F>(&serde_json::to_value(&flows)?);
        if let Some(results) = self.replay(&ticket, &[])? {
            return Ok(results);
        }
        self.begin(&ticket, json!({ "flow": F::INFO.name }));

        let halted = Cell::new(false);
        let lanes = flows.iter().enumerate().map(async |(index, (key, flow))| {
            if halted.get() {
                return None;
            }
            let result = self.lane(&ticket, key, flow).await;
            halted.set(halted.get() || result.is_err());
            Some((index, result))
        });
        let ended: Vec<_> =
            futures_util::stream::iter(lanes).buffer_unordered(at_once.max(1)).collect().await;
        let mut ended: Vec<_> = ended.into_iter().flatten().collect();
        ended.sort_by_key(|(index, _)| *index);
        self.finish(&ticket, ended.into_iter().map(|(_, result)| result).collect())
    }

    fn flow_ticket<F: Flow>(&mut self, inputs: &Value) -> Ticket {
        self.ticket(CallKind::Flow, &F::INFO.name.to_snake_case(), inputs)
    }

    async fn lane<F: Flow>(&self, ticket: &Ticket, key: &str, flow: &F) -> Result<F::Output> {
        let mut name = format!("{}@{}", ticket.name, store::file_name(key));
        if !name.ends_with(key) {
            // Two keys may have the same safe spelling.
            name = format!("{name}-{:.8}", digest::sha1_hex(key));
        }
        let result = self.descend(ticket, &name, Paths::default(), flow).await?;
        let scope = format!("{}/{name}", self.scope);
        self.store().commit(Record::Finished { scope, result: serde_json::to_value(&result)? })?;
        Ok(result)
    }

    /// Drives the sub-flow in the scope `name`, from where an earlier process left this very call.
    async fn descend<F: Flow>(
        &self,
        ticket: &Ticket,
        name: &str,
        paths: Paths,
        flow: &F,
    ) -> Result<F::Output> {
        let mut cx = Self {
            run: self.run.clone(),
            scope: format!("{}/{name}", self.scope),
            paths: Arc::new(self.paths.overridden_by(paths)),
            labels: self.labels.clone(),
            position: 0,
        };
        let caller = Some((ticket.position, ticket.digest.clone()));
        let earlier =
            cx.frame().ok().filter(|frame| frame.caller == caller).map(|frame| frame.result.clone());
        match earlier {
            Some(Some([result])) => return ticket.decode(&result),
            Some(None) => {}
            None => {
                let mut frame = drive::first_frame(flow, &cx.paths, cx.run.dry_run)?;
                frame.caller = caller;
                let folder = self.folder(name);
                let mut store = self.store();
                store.views.remove(folder);
                store.note(Record::Frame { scope: cx.scope.clone(), frame: Box::new(frame) })?;
                store.views.checkpoint(&store.state, &cx.scope);
            }
        }
        let result = Box::pin(drive::drive::<F>(&mut cx)).await;
        cx.emit(&Event::Left);
        result
    }
}
