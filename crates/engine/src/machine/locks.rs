//! Named locks, by which flows that run at once take turns.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::Cx;
use crate::event::is_below;

/// The locks of a run.
#[derive(Default)]
pub(crate) struct Locks {
    by_name: RefCell<BTreeMap<String, Arc<Mutex<()>>>>,
    held: RefCell<BTreeMap<Claim, OwnedMutexGuard<()>>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    /// First, so that a caller's locks are taken again before its sub-flow's.
    scope: String,
    name: String,
}

/// A lock from [`Cx::lock`]. Dropping it lets the next flow in.
#[must_use = "the lock is released when this is dropped"]
pub struct Held {
    locks: Rc<Locks>,
    claim: Claim,
}

impl Cx {
    /// Waits until no other flow of the run holds the lock with this name. First come, first served.
    ///
    /// Other flows get in while the holder's one sub-flow waits for an answer, and after a crash, since a lock
    /// is not journaled. So the call that commits must check what it relies on. A flow that asks for a
    /// lock that it or its caller holds waits for ever.
    pub async fn lock(&self, name: &str) -> Held {
        let claim = Claim { scope: self.scope.clone(), name: name.to_owned() };
        self.run.locks.take(claim.clone()).await;
        Held { locks: self.run.locks.clone(), claim }
    }

    /// Lets go of the locks that this flow's callers hold, for as long as `wait` lasts. Those above its
    /// lane stay held, since their flows go on meanwhile.
    pub(crate) async fn without_locks(&self, wait: impl Future<Output = Result<()>>) -> Result<()> {
        let locks = &self.run.locks;
        let waits_too =
            |outer: &str| is_below(&self.scope, outer) && !self.scope[outer.len()..].contains('@');
        let claims: Vec<Claim> = {
            let mut held = locks.held.borrow_mut();
            held.extract_if(.., |claim, _| waits_too(&claim.scope)).map(|(claim, _)| claim).collect()
        };
        wait.await?;
        for claim in claims {
            locks.take(claim).await;
        }
        Ok(())
    }
}

impl Locks {
    async fn take(&self, claim: Claim) {
        let lock = self.by_name.borrow_mut().entry(claim.name.clone()).or_default().clone();
        let guard = lock.lock_owned().await;
        self.held.borrow_mut().insert(claim, guard);
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.locks.held.borrow_mut().remove(&self.claim);
    }
}
