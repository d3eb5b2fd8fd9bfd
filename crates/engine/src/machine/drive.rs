//! The loop that takes one flow from state to state.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};

use super::flow::Decision;
use super::transitions::Transitions;
use super::visit::Visit;
use crate::declared::{FlowInfo, Object, StateInfo};
use crate::event::Event;
use crate::store::record::{Checkpoint, Frame, Record};
use crate::{Cx, Failure, Flow, Paths, params};

/// Runs the flow in `cx`'s scope from its checkpoint to its end.
pub(crate) async fn drive<F: Flow>(cx: &mut Cx) -> Result<F::Output> {
    let ended = walk::<F>(cx).await;
    cx.wind_up(ended).await
}

async fn walk<F: Flow>(cx: &mut Cx) -> Result<F::Output> {
    let (mut flow, ctx) = restore::<F>(&*cx.frame()?)?;
    let frozen = params::to_object(&flow)?;
    let callers_labels = cx.labels.clone();
    let mut transitions = Transitions::new(F::INFO, cx.run.limits.max_transitions);
    let mut reason = None;
    cx.announce_parked();
    loop {
        // The state is read back from its checkpoint, so a live run sees just what a resume would.
        let checkpoint = cx.frame()?.checkpoint.clone();
        let (info, state) = state_of::<F>(&checkpoint)?;
        cx.check_boundary()?;
        if transitions.note_progress(&checkpoint) {
            cx.emit(&Event::Progressed);
        }
        transitions.count(&checkpoint)?;

        let place = format!("the state `{}` of `{}`", info.name, F::INFO.name);
        cx.visit = Visit::begin(&cx.run.store.borrow().state, &cx.scope, &cx.run.build, place, info.discards);
        cx.labels.clone_from(&callers_labels);
        cx.labels.extend(flow.labels().into_iter().filter(|(_, value)| !value.is_empty()));
        announce(cx, F::INFO, &checkpoint, reason);
        if let Some(gate) = &checkpoint.waiting_on {
            let gate = top_paths(cx).absolute(gate);
            cx.without_locks(cx.wait_at(&gate)).await?;
        }

        let step = flow.enter(cx, &ctx, state).await.map_err(|error| locate(error, &cx.scope, info.name))?;
        let (next, after, because) = match step.0 {
            Decision::Done(output) => return end_visit(cx).map(|()| output),
            Decision::Goto { state, after, because } => (state, after, because),
        };
        let (state, params) = split(&serde_json::to_value(next)?).context("a state has no name")?;
        ensure!(
            info.edges.iter().any(|(target, _)| *target == state),
            "the graph of `{}` has no edge from `{}` to `{state}`; make that `goto!` in the state or in a method that it calls",
            F::INFO.name,
            info.name,
        );
        if let Some((name, _)) =
            params::to_object(&flow)?.iter().find(|(name, now)| frozen.get(*name) != Some(now))
        {
            bail!(
                "`{}` changed the param `{name}`, which a resume would forget; make it `#[memory]`",
                info.name
            );
        }
        let gate = after.map(|gate| cx.arm(&gate)).transpose()?;
        end_visit(cx)?;
        let waiting_on = gate.map(|gate| top_paths(cx).portable(&cx.paths.absolute(gate)));
        let checkpoint = Checkpoint { state, params, memory: flow.memory()?, waiting_on };

        let mut store = cx.store();
        store.note(Record::Enter { scope: cx.scope.clone(), checkpoint })?;
        if !cx.scope.is_empty() {
            store.views.checkpoint(&store.state, &cx.scope);
        }
        reason = because;
    }
}

fn end_visit(cx: &mut Cx) -> Result<()> {
    cx.visit.refresh(&cx.run.store.borrow().state, &cx.scope);
    cx.visit.end()
}

/// Runs the flow's setup and puts it before its first state.
pub(crate) fn first_frame<F: Flow>(flow: &F, at: &Paths, dry_run: bool) -> Result<Frame> {
    Ok(Frame {
        flow: F::INFO.name.to_owned(),
        inputs: params::to_object(flow)?,
        ctx: serde_json::to_value(flow.set_up(at, dry_run)?)?,
        checkpoint: Checkpoint { state: "start".into(), memory: flow.memory()?, ..Checkpoint::default() },
        ..Frame::default()
    })
}

/// Checks that this program can go on from the frame.
pub(crate) fn validate<F: Flow>(frame: &Frame) -> Result<()> {
    restore::<F>(frame)?;
    state_of::<F>(&frame.checkpoint).map(drop)
}

fn restore<F: Flow>(frame: &Frame) -> Result<(F, F::Ctx)> {
    let unusable = || format!("the checkpoint of `{}` cannot be used", F::INFO.name);
    let mut flow: F = params::decode(&Value::Object(frame.inputs.clone())).with_context(unusable)?;
    memory_of::<F>(&frame.checkpoint).and_then(|memory| flow.recall(&memory)).with_context(unusable)?;
    Ok((flow, params::decode(&frame.ctx).context("its `ctx` has the wrong shape").with_context(unusable)?))
}

/// The stored memory, by today's names. None is lost unless the flow says so, since it may be a spent budget.
fn memory_of<F: Flow>(checkpoint: &Checkpoint) -> Result<Object> {
    let mut memory = Object::new();
    for (stored, value) in &checkpoint.memory {
        let mut fields = F::FIELDS.memory.iter();
        match fields.find(|(name, aliases)| name == stored || aliases.contains(&stored.as_str())) {
            Some((name, _)) => drop(memory.insert((*name).to_owned(), value.clone())),
            None => ensure!(
                F::INFO.forgets.contains(&stored.as_str()),
                "it holds the memory `{stored}`, which the flow no longer has; finish the run with the build that \
                 began it, or have the flow declare `#[memory(aliases(\"{stored}\"))]` or `#[flow(forgets(\"{stored}\"))]`"
            ),
        }
    }
    Ok(memory)
}

fn state_of<F: Flow>(checkpoint: &Checkpoint) -> Result<(&'static StateInfo, F::State)> {
    let Some(info) = F::INFO.state(&checkpoint.state) else {
        let states = params::listed(F::INFO.states.iter().map(|state| state.name));
        bail!("the checkpoint names the state `{}`, but `{}` has {states}", checkpoint.state, F::INFO.name);
    };
    let mut params = checkpoint.params.clone();
    for (old, now) in info.renamed {
        if let Some(value) = params.remove(*old) {
            params.insert((*now).to_owned(), value);
        }
    }
    if info.replaces.contains(&checkpoint.state.as_str()) {
        params.retain(|name, _| info.params.contains(&name.as_str()));
    }
    let state = params::decode(&json!({ info.name: params })).map_err(|error| {
        let params = params::listed(info.params.iter().copied());
        anyhow!("the checkpoint's params do not fit the state `{}`, which takes {params}: {error}", info.name)
    })?;
    Ok((info, state))
}

/// A checkpoint gives its question file from the top flow's repository, which is all that an outside reader
/// knows.
fn top_paths(cx: &Cx) -> Paths {
    Paths::of_repo(cx.store().state.repo_dir())
}

/// A state, which serializes as `{name: params}`, in its two parts.
fn split(state: &Value) -> Option<(String, Object)> {
    let (name, params) = state.as_object()?.iter().next()?;
    Some((name.clone(), params.as_object()?.clone()))
}

fn announce(cx: &Cx, flow: &FlowInfo, checkpoint: &Checkpoint, because: Option<String>) {
    let gate = checkpoint.waiting_on.as_ref().map(|gate| top_paths(cx).absolute(gate));
    cx.log(&checkpoint.state, "enter", json!({ "waiting_on": gate.map(|gate| gate.display().to_string()) }));
    let seq = cx.store().state.seq;
    cx.emit(&Event::State {
        flow: flow.name,
        state: checkpoint.state.clone(),
        seq,
        labels: cx.labels.clone(),
        because,
    });
}

/// Marks a failure with the state that gave the verdict.
fn locate(mut error: anyhow::Error, scope: &str, state: &str) -> anyhow::Error {
    if let Some(failure) = error.downcast_mut::<Failure>() {
        failure.origin.get_or_insert_with(|| (scope.to_owned(), state.to_owned()));
    }
    error
}
