//! Answers that are kept for the whole process.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

/// Enough for several lanes, each with a base and a few drafts.
const KEPT: usize = 64;

/// The latest answers to one question. They cannot change, since their key is a digest of all that they follow from,
/// such as one of git's ids.
pub(crate) struct Known<K, V> {
    answers: Mutex<VecDeque<(K, V)>>,
    most: usize,
}

impl<K: PartialEq, V: Clone> Known<K, V> {
    pub(crate) const fn new() -> Self {
        Self::keeping(KEPT)
    }

    pub(crate) const fn keeping(most: usize) -> Self {
        Self { answers: Mutex::new(VecDeque::new()), most }
    }

    /// The answer for `key`, which `find` gives unless it is known. An error is not kept.
    pub(crate) fn or_find<E>(&self, key: K, find: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        let all = || self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, answer)) = all().iter().find(|(known, _)| *known == key) {
            return Ok(answer.clone());
        }
        let (answer, mut all) = (find()?, all());
        all.truncate(self.most - 1);
        all.push_front((key, answer.clone()));
        Ok(answer)
    }
}

/// Answers that do change, each with what tells how to bring it up to date.
pub(crate) struct Latest<K, S>(Known<K, Arc<Mutex<Option<S>>>>);

impl<K: PartialEq, S> Latest<K, S> {
    /// Few are kept, since one may listen to a tree, which takes from an allowance of the user's.
    pub(crate) const fn new() -> Self {
        Self(Known::keeping(8))
    }

    /// Hands `next` the last state of `key`, and keeps the one that it gives. After an error there is none. Callers
    /// with one key take turns.
    pub(crate) fn update<T, E>(
        &self,
        key: K,
        next: impl FnOnce(Option<S>) -> Result<(S, T), E>,
    ) -> Result<T, E> {
        let slot = self.0.or_find(key, || Ok(Arc::default()))?;
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let (state, answer) = next(slot.take())?;
        *slot = Some(state);
        Ok(answer)
    }
}
