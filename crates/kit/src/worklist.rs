//! A list of work kept in a JSON file, and read again for every pick, so any run carries on where the
//! last one ended.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use workhorse_files::{MIB, json, read_text_if_present, replace};

/// A stored list: a JSON array of objects, or one key of a JSON object. Keys that it does not know,
/// on the items or beside the list, survive a rewrite. Changes reach the disk on [`save`](Self::save).
#[derive(Debug, Clone)]
pub struct Worklist {
    /// The items, in file order.
    pub items: Vec<Item>,
    /// What the file holds beside a list that is kept under a key.
    pub siblings: Map<String, Value>,
    file: PathBuf,
    key: Option<String>,
    scheme: Scheme,
}

/// One piece of work. Every key is optional; `id`, `status` and `order` have a meaning here.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Item(Map<String, Value>);

/// Which statuses mean what. Any other, or none, is pending.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scheme {
    /// Finished.
    pub done: &'static [&'static str],
    /// Picked and not yet finished.
    pub active: &'static [&'static str],
    /// Given up on.
    pub blocked: &'static [&'static str],
}

/// Where an item stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "see `Scheme`")]
pub enum State {
    Done,
    Active,
    Blocked,
    Pending,
}

/// How many items stand where. It displays as progress, `3/12`, and any list of [`State`]s collects into one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "see `Scheme`")]
#[non_exhaustive]
pub struct Counts {
    pub total: usize,
    pub done: usize,
    pub active: usize,
    pub blocked: usize,
    pub pending: usize,
}

/// Why a list cannot be used. It never reads as "nothing left".
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is not a list of objects.
    #[error("the worklist `{}` is not usable: {reason}; fix it, or delete it to start over", file.display())]
    #[expect(missing_docs, reason = "the message says what the fields are")]
    Corrupt { file: PathBuf, reason: String },
    /// An item does not fit the type asked for, or a value is no JSON object.
    #[error("a worklist item has the wrong shape: {0}")]
    Shape(#[from] serde_json::Error),
    /// The file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Worklist {
    /// Reads the list that is the whole of `file`, or the one under `key`. A missing file is an empty list.
    pub fn load(file: &Path, key: Option<&str>) -> Result<Self, Error> {
        let corrupt = |reason: String| Error::Corrupt { file: file.to_owned(), reason };
        let mut list = Self::empty(file, key);
        let Some(text) = read_text_if_present(file, 256 * MIB)? else { return Ok(list) };
        let items = match (json::from_str(&text).map_err(|error| corrupt(error.to_string()))?, key) {
            (items, None) => items,
            (Value::Object(siblings), Some(key)) => {
                list.siblings = siblings;
                // The emptied key stays, to keep its place among the others.
                list.siblings.get_mut(key).ok_or_else(|| corrupt(format!("it has no `{key}`")))?.take()
            }
            (_, Some(key)) => return Err(corrupt(format!("it is not an object with `{key}`"))),
        };
        list.items = serde_json::from_value(items).map_err(|error| corrupt(error.to_string()))?;
        Ok(list)
    }

    /// A list with nothing in it, which on saving replaces whatever `file` holds.
    pub fn empty(file: &Path, key: Option<&str>) -> Self {
        let (file, key) = (file.to_owned(), key.map(str::to_owned));
        Self { items: vec![], siblings: Map::new(), file, key, scheme: Scheme::DEFAULT }
    }

    /// Reads statuses by another scheme than [`Scheme::DEFAULT`].
    pub fn with_scheme(self, scheme: Scheme) -> Self {
        Self { scheme, ..self }
    }

    /// Replaces the file in one step.
    pub fn save(&self) -> Result<(), Error> {
        let text = match &self.key {
            None => json::to_string(&self.items)?,
            Some(key) => {
                let mut document = self.siblings.clone();
                document.insert(key.clone(), serde_json::to_value(&self.items)?);
                json::to_string(&document)?
            }
        };
        Ok(replace(&self.file, text)?)
    }

    /// The item to work on: an active one, so that a crash picks it again, else the first pending by `order`.
    pub fn next(&self, skip: &[&str]) -> Option<&Item> {
        self.items.get(self.next_position(skip)?)
    }

    /// Where in [`items`](Self::items) the [`next`](Self::next) item is, for lists whose items have no id.
    pub fn next_position(&self, skip: &[&str]) -> Option<usize> {
        let first = |state| {
            let open = self.items.iter().enumerate().filter(|(_, item)| {
                self.state(item) == state && !item.id().is_some_and(|id| skip.contains(&id.as_str()))
            });
            open.min_by(|(_, one), (_, other)| one.order().total_cmp(&other.order())).map(|(at, _)| at)
        };
        first(State::Active).or_else(|| first(State::Pending))
    }

    /// Where an item stands.
    pub fn state(&self, item: &Item) -> State {
        self.scheme.state(item.status().unwrap_or_default())
    }

    /// Sets the status of the items with this id. Returns whether there was one.
    pub fn mark(&mut self, id: &str, status: &str) -> bool {
        let mut matched = false;
        for item in self.items.iter_mut().filter(|item| item.id().as_deref() == Some(id)) {
            item.set("status", status);
            matched = true;
        }
        matched
    }

    /// How many items stand where.
    pub fn counts(&self) -> Counts {
        self.items.iter().map(|item| self.state(item)).collect()
    }
}

impl Item {
    /// An item with the fields of a struct.
    pub fn new(fields: &impl Serialize) -> Result<Self, Error> {
        Ok(serde_json::from_value(serde_json::to_value(fields)?)?)
    }

    /// The item as the caller's own type.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Error> {
        Ok(T::deserialize(&self.0)?)
    }

    /// Overwrites the keys that a struct has, and keeps all others.
    pub fn update(&mut self, fields: &impl Serialize) -> Result<(), Error> {
        self.0.extend(Self::new(fields)?.0);
        Ok(())
    }

    /// Sets one key.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }

    /// Its id, written as text or as a number.
    pub fn id(&self) -> Option<String> {
        match self.0.get("id")? {
            Value::Number(number) => Some(number.to_string()),
            other => other.as_str().map(str::to_owned),
        }
    }

    /// Its status word.
    pub fn status(&self) -> Option<&str> {
        self.0.get("status")?.as_str()
    }

    fn order(&self) -> f64 {
        self.0.get("order").and_then(Value::as_f64).unwrap_or(0.0)
    }
}

impl Scheme {
    /// The statuses `done`, `active` and `blocked` mean what they say.
    pub const DEFAULT: Self = Self { done: &["done"], active: &["active"], blocked: &["blocked"] };

    /// What a status word means.
    pub fn state(&self, status: &str) -> State {
        [(self.done, State::Done), (self.active, State::Active), (self.blocked, State::Blocked)]
            .into_iter()
            .find_map(|(words, state)| words.contains(&status).then_some(state))
            .unwrap_or(State::Pending)
    }
}

impl FromIterator<State> for Counts {
    fn from_iter<I: IntoIterator<Item = State>>(states: I) -> Self {
        let mut counts = Self::default();
        for state in states {
            counts.total += 1;
            match state {
                State::Done => counts.done += 1,
                State::Active => counts.active += 1,
                State::Blocked => counts.blocked += 1,
                State::Pending => counts.pending += 1,
            }
        }
        counts
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.done, self.total)
    }
}
