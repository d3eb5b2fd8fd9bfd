//! Matches a state's calls with those that an earlier process stored in the same visit to the state.
//!
//! Turns and sub-flows are *paid* calls. They are matched in their order, and one that no call takes up stops
//! the run, unless the state says that it may go. Any other call is matched only among those that lie between the
//! same two paid calls, since it saw the work as it was then.

use anyhow::{Result, bail};
use tracing::warn;

use crate::event::CallKind;
use crate::store::record::{ANY_ARGUMENTS, RunState};

/// One visit to a state.
#[derive(Default)]
pub(crate) struct Visit {
    /// The state and its flow, for messages.
    place: String,
    discards: &'static [&'static str],
    /// The stored calls that no call has taken up yet, in the order in which the state made them.
    earlier: Vec<Earlier>,
    /// The highest position that a call has had.
    highest: u32,
    /// A volatile node has another result, or a failed call was made again. So the state may rightly go another way.
    pub(crate) may_differ: bool,
    /// This very build gave a node other arguments than it did before.
    is_erratic: bool,
}

/// A stored call.
#[derive(Clone)]
pub(crate) struct Earlier {
    pub(crate) position: u32,
    pub(crate) digest: String,
    pub(crate) is_finished: bool,
    before: Option<u32>,
    kind: CallKind,
    name: String,
    /// Another build of the program made it, so its arguments may have had another form.
    is_foreign: bool,
}

/// A call that a state is about to make.
pub(crate) struct Sought<'a> {
    pub(crate) kind: CallKind,
    /// Its name, and its former ones.
    pub(crate) names: &'a [&'a str],
    /// Whether a stored call of that name had the same arguments.
    pub(crate) is_same: &'a dyn Fn(&Earlier) -> bool,
}

/// Where a call is, or goes, in the journal.
pub(crate) struct Slot {
    pub(crate) position: u32,
    /// The position of the stored paid call that this new call comes before.
    pub(crate) before: Option<u32>,
    /// The digest of the stored call that it takes up.
    pub(crate) stored: Option<String>,
}

impl Visit {
    pub(crate) fn begin(
        run: &RunState,
        scope: &str,
        build: &str,
        place: String,
        discards: &'static [&'static str],
    ) -> Self {
        Self { place, discards, earlier: stored_calls(run, scope, build), ..Self::default() }
    }

    /// Forgets the calls that the journal has dropped, as it does after a failed call succeeds at last.
    pub(crate) fn refresh(&mut self, run: &RunState, scope: &str) {
        let Some(frame) = run.frames.get(scope) else { return };
        self.earlier.retain(|call| {
            let is_stored = match call.kind {
                _ if call.is_finished => {
                    frame.calls.get(&call.position).is_some_and(|it| it.digest == call.digest)
                }
                CallKind::Turn => frame.turn.as_ref().is_some_and(|turn| turn.position == call.position),
                _ => run.called_at(scope, call.position).next().is_some(),
            };
            if !is_stored && is_paid(call.kind) {
                warn!("{} is dropped, since a call before it has now succeeded", call.described());
            }
            is_stored
        });
    }

    pub(crate) fn slot(&mut self, sought: &Sought) -> Result<Slot> {
        let next = self.highest + 1;
        let positions = || self.earlier.iter().map(|call| call.position);
        let end = positions().fold(self.highest, u32::max) + 1;
        // An error is not stored, so a call that the state went on from has left a gap.
        let has_failed = end > next && !positions().any(|position| position == next);

        let (position, before, stored) = if has_failed {
            self.may_differ = true;
            (next, None, None)
        } else if let Some(index) = self.find(sought) {
            let passed = if is_paid(sought.kind) { self.let_go(index)? } else { 0 };
            let call = self.earlier.remove(index - passed);
            (call.position, call.before, Some(call.digest))
        } else if !is_paid(sought.kind)
            && self.earlier.iter().any(|call| is_paid(call.kind) || call.is_foreign)
        {
            (end, self.earlier.iter().find(|call| is_paid(call.kind)).map(|call| call.position), None)
        } else {
            self.end()?;
            (next, None, None)
        };
        self.highest = self.highest.max(position);
        Ok(Slot { position, before, stored })
    }

    /// Gives up the stored calls that are left, or refuses to.
    pub(crate) fn end(&mut self) -> Result<()> {
        self.let_go(self.earlier.len()).map(drop)
    }

    /// Lets a call whose stored result no longer fits its type run again, or refuses to.
    pub(crate) fn redo(&mut self, kind: CallKind, name: &str) -> Result<()> {
        let is_kept = is_paid(kind) && !self.discards.contains(&name);
        if is_kept || self.earlier.iter().any(|call| is_paid(call.kind)) {
            return self.refuse(&format!("the stored result of `{name}` no longer fits its type"));
        }
        self.end()
    }

    fn find(&mut self, sought: &Sought) -> Option<usize> {
        let is_bound = |call: &Earlier| is_paid(call.kind) && !self.discards.contains(&call.name.as_str());
        let reach = self.earlier.iter().position(is_bound).map_or(usize::MAX, |bound| bound + 1);
        let mut named = self.earlier.iter().enumerate().take(reach);
        let is_named =
            |call: &Earlier| call.kind == sought.kind && sought.names.contains(&call.name.as_str());
        let is_same = |call: &Earlier| call.digest == ANY_ARGUMENTS || (sought.is_same)(call);
        if let Some((index, _)) = named.clone().find(|(_, call)| is_named(call) && is_same(call)) {
            return Some(index);
        }

        let (index, call) = named.find(|(_, call)| is_named(call))?;
        let later = &self.earlier[index + 1..];
        let stands = match call.kind {
            // Made again now, it would see what the later calls did. The last call may simply be repeated.
            CallKind::Node => {
                !self.may_differ && later.iter().any(|later| call.is_foreign || is_paid(later.kind))
            }
            CallKind::Turn if !is_bound(call) => false,
            CallKind::Turn if self.may_differ => call.is_finished,
            CallKind::Turn => call.is_foreign,
            _ => false,
        };
        if stands {
            warn!("`{}` had other arguments before the run stopped; what it did then stands", call.name);
            self.is_erratic |= !call.is_foreign && !self.may_differ;
        }
        stands.then_some(index)
    }

    /// Gives up the first `count` stored calls, or refuses to.
    fn let_go(&mut self, count: usize) -> Result<usize> {
        let paid = || self.earlier[..count].iter().filter(|call| is_paid(call.kind));
        let may_go = |call: &&Earlier| {
            let was_cut_short = call.kind == CallKind::Turn && !call.is_finished;
            self.may_differ
                || self.discards.contains(&call.name.as_str())
                || was_cut_short && !self.is_erratic
        };
        if let Some(call) = paid().find(|call| !may_go(call)) {
            return self.refuse(&format!("it no longer asks for {} as it did", call.described()));
        }
        for call in paid() {
            warn!("{} is dropped, since {} no longer asks for it as it did", call.described(), self.place);
        }
        self.earlier.drain(..count);
        Ok(count)
    }

    fn refuse<T>(&self, cause: &str) -> Result<T> {
        bail!(
            "{} cannot go on without repeating paid work: {cause}. The workflow has changed since the run stopped, \
             or that state decides by something that is not journaled.\n\
             Finish the run with the build that began it, or accept the cost with `control rewind --to STATE`",
            self.place
        )
    }
}

impl Earlier {
    fn described(&self) -> String {
        let kind = if self.kind == CallKind::Turn { "turn" } else { "sub-flow" };
        format!("the {} {kind} `{}`", if self.is_finished { "finished" } else { "unfinished" }, self.name)
    }
}

fn is_paid(kind: CallKind) -> bool {
    matches!(kind, CallKind::Turn | CallKind::Flow)
}

fn stored_calls(run: &RunState, scope: &str, build: &str) -> Vec<Earlier> {
    let Some(frame) = run.frames.get(scope) else { return Vec::new() };
    let begun = |position, kind, name: &str, digest: &str, by: &str| Earlier {
        position,
        digest: digest.to_owned(),
        is_finished: false,
        before: None,
        kind,
        name: name.to_owned(),
        is_foreign: by != build,
    };
    let finished = frame.calls.iter().map(|(&position, call)| Earlier {
        is_finished: true,
        before: call.before,
        ..begun(position, call.kind, &call.name, &call.digest, &call.build)
    });
    let turn =
        frame.turn.iter().map(|it| begun(it.position, CallKind::Turn, &it.prompt, &it.digest, &it.build));
    let flows = run.children(scope).filter_map(|(name, frame)| {
        let (position, digest) = frame.caller.as_ref()?;
        Some(begun(*position, CallKind::Flow, name.split('@').next()?, digest, build))
    });

    // A call that was begun has taken the place of any other, and one call may run several sub-flows.
    let mut calls: Vec<Earlier> = turn.chain(flows).chain(finished).collect();
    calls.sort_by_key(|call| (call.before.unwrap_or(call.position), call.before.is_none(), call.position));
    calls.dedup_by_key(|call| call.position);
    calls
}
