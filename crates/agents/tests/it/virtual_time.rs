//! A clock that jumps, and launchers that are closures, so that days of retries take milliseconds.

use std::cell::Cell;
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use workhorse_agents::{Class, Clock, Failure, Kind, Launcher, Outcome, Request, Watch};
use workhorse_engine::agent::LocalBoxFuture;

pub(crate) const START: Timestamp = Timestamp::constant(1_800_000_000, 0);

pub(crate) struct VirtualClock(Cell<Timestamp>);

impl VirtualClock {
    pub(crate) fn new() -> Rc<Self> {
        Rc::new(Self(Cell::new(START)))
    }

    pub(crate) fn pass(&self, time: Duration) {
        self.0.set(self.0.get() + time);
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.now().duration_since(START).unsigned_abs()
    }
}

impl Clock for VirtualClock {
    fn now(&self) -> Timestamp {
        self.0.get()
    }

    fn sleep_until(&self, time: Timestamp) -> LocalBoxFuture<'_, ()> {
        self.0.set(self.now().max(time));
        Box::pin(async {})
    }
}

struct FnLauncher<F>(&'static str, F);

/// Only the one named `claude` compacts.
pub(crate) fn launcher(
    name: &'static str,
    launch: impl Fn(&Request, &dyn Watch) -> Result<Outcome> + 'static,
) -> Box<dyn Launcher> {
    Box::new(FnLauncher(name, launch))
}

impl<F: Fn(&Request, &dyn Watch) -> Result<Outcome>> Launcher for FnLauncher<F> {
    fn name(&self) -> &str {
        self.0
    }

    fn kind(&self) -> Kind {
        Kind::Cli { compacts: self.0 == "claude" }
    }

    fn describe(&self) -> String {
        "a closure".into()
    }

    fn launch<'a>(
        &'a self,
        request: &'a Request<'a>,
        watch: &'a dyn Watch,
    ) -> LocalBoxFuture<'a, Result<Outcome>> {
        Box::pin(async move { (self.1)(request, watch) })
    }
}

pub(crate) fn failed(class: Class) -> Outcome {
    Err(Failure::new(class, "it went wrong")).into()
}

pub(crate) fn said(text: &str) -> Outcome {
    Ok(text.to_owned()).into()
}

/// Runs a future that never really waits.
pub(crate) fn at_once<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => panic!("it waited on something other than the virtual clock"),
    }
}
