//! Lanes: sub-flows that run beside the flow that started them, across its transitions.

use std::collections::BTreeSet;

use anyhow::{Error, Result, anyhow, ensure};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tracing::warn;

use super::drive;
use super::parking::Parking;
use super::shared::Paused;
use super::subflow::keyed_names;
use crate::event::{CallKind, is_below};
use crate::store::record::{Frame, Record};
use crate::{Cx, Flow, Paths};

/// The lanes of one flow that this process drives.
#[derive(Default)]
pub(crate) struct Lanes {
    /// Each gives its scope. Its result is in the journal.
    tasks: JoinSet<Result<String>>,
    scopes: BTreeSet<String>,
}

impl Cx {
    /// Adds a lane: a sub-flow that starts at the next [`Self::next_lane`], and then runs on beside this
    /// flow, whatever state that is in. If a lane with this key is under way, nothing happens.
    ///
    /// The key names the lane's own journal scope, conversations and folders. The flow must take the
    /// result of every lane before it ends.
    pub fn spawn<F: Flow>(&mut self, key: &str, flow: &F) -> Result<()> {
        let names = keyed_names::<F>(Some(key));
        let calls: Vec<Value> = names.iter().map(|name| json!(name)).collect();
        let ticket = self.ticket(CallKind::Engine, &["spawn"], &calls)?;
        if let Some(()) = self.replay(&ticket)? {
            return Ok(());
        }
        let name = self.name_of::<F>(Some(key));
        let lane = self.child(&name, Paths::default());
        if lane.frame().is_err() {
            let frame = drive::first_frame(flow, &lane.paths, lane.run.dry_run)?;
            self.put_frame(&name, Frame { lane: Some(key.to_owned()), ..frame })?;
        }
        self.record(&ticket, &()).map(drop)
    }

    /// Waits for a lane of the flow `F` to end, and gives its key and result. `None` if there is none.
    ///
    /// A lane's error is this call's. Before an error leaves the flow, the other lanes finish the turn
    /// or node in flight, so that nothing paid for is thrown away; those that wait stop at once.
    pub async fn next_lane<F: Flow>(&mut self) -> Result<Option<(String, F::Output)>> {
        let calls: Vec<Value> = F::INFO.names().map(Value::from).collect();
        let ticket = self.ticket(CallKind::Engine, &["next_lane"], &calls)?;
        if let Some(ended) = self.replay(&ticket)? {
            return Ok(ended);
        }
        loop {
            let lanes = self.lane_frames(|frame| F::INFO.is_called(&frame.flow));
            if lanes.is_empty() {
                return ticket.decode(&self.record(&ticket, &Value::Null)?);
            }
            for (key, _) in lanes.iter().filter(|(_, result)| result.is_none()) {
                self.drive_lane::<F>(key);
            }
            if let Some((key, result)) = lanes.into_iter().find_map(|(key, result)| Some((key, result?))) {
                let (scope, lane) =
                    (self.scope.clone(), format!("{}/{}", self.scope, self.name_of::<F>(Some(&key))));
                let result = json!([key, result]);
                let ended = ticket.decode(&result)?;
                let (position, call) = (ticket.position, ticket.call(result));
                self.store().commit(Record::Collected { scope, position, call, lane })?;
                return Ok(ended);
            }
            let is_parkable = self.is_parkable();
            ensure!(!is_parkable || self.lanes_at_work::<F>() > 0, Parking);
            self.run_lanes::<F>(is_parkable).await?;
        }
    }

    /// Runs the lanes of the flow `F` until fewer than `most` are at work, since the others wait for answers.
    /// Gives `false` if one ends first, whose result [`Self::next_lane`] then has.
    pub async fn room_for_lane<F: Flow>(&mut self, most: usize) -> Result<bool> {
        let ticket = self.ticket(CallKind::Engine, &["room_for_lane"], &[Value::Null])?;
        if let Some(has_room) = self.replay(&ticket)? {
            return Ok(has_room);
        }
        loop {
            let lanes = self.lane_frames(|frame| F::INFO.is_called(&frame.flow));
            let has_ended = lanes.iter().any(|(_, result)| result.is_some());
            if has_ended || self.lanes_at_work::<F>() < most {
                return ticket.decode(&self.record(&ticket, &!has_ended)?);
            }
            for (key, _) in &lanes {
                self.drive_lane::<F>(key);
            }
            self.run_lanes::<F>(true).await?;
        }
    }

    /// Lets the lanes run until one ends or, if `is_brief`, until it is time to look for their answers.
    async fn run_lanes<F: Flow>(&mut self, is_brief: bool) -> Result<()> {
        let (poll, next) = (self.run.limits.gate_poll, self.lanes.tasks.join_next());
        let ended = if is_brief { tokio::time::timeout(poll, next).await.ok() } else { Some(next.await) };
        match ended {
            Some(Some(Ok(scope))) => drop(self.lanes.scopes.remove(&scope?)),
            Some(Some(Err(crash))) => return Err(anyhow!("the workflow has a bug: {crash}")),
            Some(None) => return Err(anyhow!("a lane of `{}` has stopped; resume the run", F::INFO.name)),
            None => {}
        }
        Ok(())
    }

    fn lanes_at_work<F: Flow>(&self) -> usize {
        let lanes = self.lane_frames(|frame| F::INFO.is_called(&frame.flow));
        let scope = |key: &str| format!("{}/{}", self.scope, self.name_of::<F>(Some(key)));
        lanes.iter().filter(|(key, _)| !self.is_held_up(&scope(key))).count()
    }

    /// Whether this flow may go on from a point where nothing is in flight.
    pub(crate) fn check_boundary(&self) -> Result<()> {
        self.run.check_boundary()?;
        self.check_halt()
    }

    /// Whether this flow may begin or wait for more work, which it may not in a lane of a flow that is stopping.
    pub(crate) fn check_halt(&self) -> Result<()> {
        let is_halted = self.run.halting.borrow().iter().any(|outer| is_below(&self.scope, outer));
        ensure!(!is_halted, "another lane has stopped");
        Ok(())
    }

    /// Gives the error of [`Self::check_halt`], at the first moment that there is one and the flow `is_idle`.
    pub(crate) async fn halted(&self, is_idle: impl Fn() -> bool) -> Error {
        if !self.scope.contains('@') {
            return std::future::pending().await;
        }
        loop {
            match self.check_halt() {
                Err(error) if is_idle() => return error,
                _ => tokio::time::sleep(self.run.limits.gate_poll).await,
            }
        }
    }

    /// Lets the flow's ending through once none of its lanes runs.
    pub(crate) async fn wind_up<T>(&mut self, ended: Result<T>) -> Result<T> {
        let ended = ended.and_then(|output| match self.lane_frames(|_| true).first() {
            Some((key, _)) => Err(anyhow!("the workflow has a bug: it ended without the lane `{key}`")),
            None => Ok(output),
        });
        if let Err(error) = &ended
            && !self.lanes.tasks.is_empty()
        {
            if !error.is::<Paused>() && !error.is::<Parking>() {
                warn!("the other lanes stop at their next step, after this: {error:#}");
            }
            self.run.halting.borrow_mut().insert(self.scope.clone());
            while self.lanes.tasks.join_next().await.is_some() {}
            self.run.halting.borrow_mut().remove(&self.scope);
        }
        ended
    }

    /// The key of each wanted lane of this flow, and its result if it has one.
    fn lane_frames(&self, is_wanted: impl Fn(&Frame) -> bool) -> Vec<(String, Option<Value>)> {
        let store = self.run.store.borrow();
        let wanted = store.state.children(&self.scope).filter(|(_, frame)| is_wanted(frame));
        let result = |frame: &Frame| frame.result.clone().map(|[result]| result);
        wanted.filter_map(|(_, frame)| Some((frame.lane.clone()?, result(frame)))).collect()
    }

    fn drive_lane<F: Flow>(&mut self, key: &str) {
        let mut lane = self.child(&self.name_of::<F>(Some(key)), Paths::default());
        if self.lanes.scopes.insert(lane.scope.clone()) {
            self.lanes.tasks.spawn_local(async move {
                let output = lane.drive_to_end::<F>().await?;
                let result = serde_json::to_value(output)?;
                lane.store().commit(Record::Finished { scope: lane.scope.clone(), result })?;
                Ok(lane.scope)
            });
        }
    }
}
