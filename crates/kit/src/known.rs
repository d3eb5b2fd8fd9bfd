//! Answers that cannot change, since their key is a digest of all that they follow from, such as one of git's ids.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

/// Enough for several lanes, each with a base and a few drafts.
const KEPT: usize = 64;

/// The latest answers to one question, for the whole process.
pub(crate) struct Known<K, V>(Mutex<VecDeque<(K, V)>>);

impl<K: PartialEq, V: Clone> Known<K, V> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(VecDeque::new()))
    }

    /// The answer for `key`, which `find` gives unless it is known. An error is not kept.
    pub(crate) fn or_find<E>(&self, key: K, find: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        let all = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, answer)) = all().iter().find(|(known, _)| *known == key) {
            return Ok(answer.clone());
        }
        let (answer, mut all) = (find()?, all());
        all.truncate(KEPT - 1);
        all.push_front((key, answer.clone()));
        Ok(answer)
    }
}
