//! Parking: a story that waits for a person leaves the checkout, and the work that does not need it goes on.

use std::collections::BTreeMap;

use workhorse_engine::prelude::*;

/// The epic of each parked flow, by its key: a story's slug or, for an epic's lanes, its name.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Parked(BTreeMap<String, String>);

impl Parked {
    pub(crate) fn add(&mut self, key: &str, epic: &str) {
        self.0.insert(key.to_owned(), epic.to_owned());
    }

    /// Says whether it was parked.
    pub(crate) fn remove(&mut self, key: &str) -> bool {
        self.0.remove(key).is_some()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn keys(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    pub(crate) fn epics(&self) -> impl Iterator<Item = String> {
        self.0.values().cloned()
    }

    /// The keys of those that still wait.
    pub(crate) fn unanswered(&self, cx: &mut Cx) -> Result<Vec<String>> {
        if self.is_empty() { Ok(Vec::new()) } else { cx.unanswered() }
    }

    /// An epic in which one can go on.
    pub(crate) fn answered_epic(&self, cx: &mut Cx) -> Result<Option<String>> {
        let waiting = self.unanswered(cx)?;
        Ok(self.0.iter().find(|(key, _)| !waiting.contains(key)).map(|(_, epic)| epic.clone()))
    }

    /// Gives up those of `epic`, apart from the `spared`, and gives their keys. Their work stays on its branches.
    pub(crate) fn give_up(&mut self, cx: &mut Cx, epic: &str, spared: &[String]) -> Result<Vec<String>> {
        let dropped = self.0.extract_if(.., |key, own| own == epic && !spared.contains(key));
        let keys: Vec<_> = dropped.map(|(key, _)| key).collect();
        keys.iter().try_for_each(|key| cx.drop_parked(key))?;
        Ok(keys)
    }
}
