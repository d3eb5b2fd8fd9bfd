//! Nodes: plain functions whose results are journaled.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Activity;
use super::cx::Ticket;
use crate::declared::{NodeInfo, Object};
use crate::event::CallKind;
use crate::failure::bug;
use crate::store::record::{Call, Record};
use crate::{Cx, Failure, Paths, digest};

/// A call of a `#[node]` function, for [`Cx::node`] to make.
///
/// ```
/// # use workhorse_engine::prelude::*;
/// #[node(stub = true)]
/// fn has_file(at: &Paths, name: &str) -> Result<bool> {
///     Ok(at.repo_dir.join(name).is_file())
/// }
///
/// // In a state this is `cx.node(has_file("Cargo.toml")).await?`.
/// assert!(has_file("Cargo.toml").run(&Paths::of_repo("."))?);
/// # anyhow::Ok(())
/// ```
///
/// The function runs on a worker thread and may block. A crash between its effect and the journal
/// runs it again, so it must be safe to repeat. Its arguments identify the call on a resume: they
/// must serialize the same way every time, which a `HashSet` does not.
///
/// | Option | Meaning |
/// |---|---|
/// | `stub = value` | Its result in a dry run. Default: the type's `Default`. |
/// | `retries = 2` | How often to try again after an error. Default: never. |
/// | `volatile` | Its effect dies with the process, like a started server, so a resume runs it again. If its result has changed, later nodes and sub-flows that were given it run again too. |
/// | `aliases("old_name")` | Former names, which keep runs alive across a rename. An argument takes `#[alias("old_name")]`. |
#[must_use = "a node does nothing until it is given to `cx.node`"]
pub struct Node<T> {
    pub(crate) info: &'static NodeInfo,
    pub(crate) arguments: Result<Object>,
    pub(crate) paths: Option<Paths>,
    pub(crate) body: Body<T>,
}

/// Takes the ambient paths, and whether this is a dry run.
type Body<T> = Box<dyn Fn(&Paths, bool) -> Result<T> + Send>;

impl<T> Node<T> {
    /// Gives this call other paths. An empty one changes nothing.
    pub fn at(self, paths: Paths) -> Self {
        Self { paths: Some(paths), ..self }
    }

    /// Calls the function directly, with no journal: from another node, or from a test.
    pub fn run(&self, at: &Paths) -> Result<T> {
        (self.body)(at, false)
    }
}

impl Cx {
    /// Calls a node.
    pub async fn node<T: Serialize + DeserializeOwned + Send + 'static>(
        &mut self,
        node: Node<T>,
    ) -> Result<T> {
        let Node { info, arguments, paths, body } = node;
        let spellings: Vec<Value> =
            digest::spellings(arguments?, info.renamed).into_iter().map(Value::Object).collect();
        let ticket = self.ticket(CallKind::Node, &[&[info.name], info.aliases].concat(), &spellings)?;
        let arguments = &spellings[0];
        let replayed = match self.replay(&ticket)? {
            Some(result) if !info.volatile => return Ok(result),
            earlier => earlier.is_some(),
        };

        (self.run.keep)()?;
        let blueprint = info.module.split("::").next();
        self.begin(&ticket, self.run.with_stub(json!({ "blueprint": blueprint }), info.declares_stub));
        if !self.run.dry_run {
            let call = format!("# {}\n\n{arguments:#}\n", info.name);
            self.store().views.text(self.folder(info.name).join("prompt.md"), call);
        }

        let result = if let Some(swapped) = self.run.swaps.get(info.name) {
            swapped(arguments).and_then(|result| ticket.decode(&result))
        } else {
            self.work(info, paths, body).await
        };

        if replayed {
            self.end(&ticket, result.as_ref().err());
            let result = result?;
            self.note_variance(&ticket, &serde_json::to_value(&result)?)?;
            return Ok(result);
        }
        self.finish(&ticket, result)
    }

    /// Compares a volatile node's new result with its stored one, which stays, as do the calls that came after it.
    fn note_variance(&mut self, ticket: &Ticket, now: &Value) -> Result<()> {
        let Some(stored) = self.stored_call(ticket)? else { return Ok(()) };
        let is_other = *now != stored.result;
        self.visit.may_differ |= is_other || stored.has_varied;
        if is_other && !stored.has_varied {
            let call = Call { has_varied: true, ..stored };
            self.store().commit(Record::Call {
                scope: self.scope.clone(),
                position: ticket.position,
                call,
            })?;
        }
        Ok(())
    }

    /// Calls a node that ends what a sub-flow started, whether that finished or stopped.
    ///
    /// Nothing is journaled, so a stopped sub-flow still resumes where it was, and the node runs on
    /// every pass through the state.
    pub async fn clean_up(&self, node: Node<()>) -> Result<()> {
        let Node { info, paths, body, .. } = node;
        self.work(info, paths, body).await
    }

    async fn work<T: Send + 'static>(
        &self,
        info: &'static NodeInfo,
        paths: Option<Paths>,
        body: Body<T>,
    ) -> Result<T> {
        let at = paths.map_or_else(|| self.paths.clone(), |paths| Arc::new(self.paths.overridden_by(paths)));
        if self.run.dry_run {
            return body(&at, true);
        }
        let _busy = self.busy(Activity::Nodes)?;
        let worker = tokio::task::spawn_blocking(move || attempt(info, || body(&at, false)));
        worker.await.unwrap_or_else(|crash| {
            Err(match crash.try_into_panic() {
                Ok(panic) => bug(&format!("the node `{}`", info.name), &*panic),
                Err(_) => anyhow!("the node `{}` did not start, since the process is ending", info.name),
            })
        })
    }
}

fn attempt<T>(info: &NodeInfo, body: impl Fn() -> Result<T>) -> Result<T> {
    for _ in 0..info.retries {
        match body() {
            Err(error) if !error.is::<Failure>() => {
                tracing::warn!(event = "node_retry", "`{}` failed and is tried again: {error:#}", info.name);
            }
            settled => return settled,
        }
    }
    body()
}
