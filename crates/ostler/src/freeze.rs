//! Freezing: recording what a story or seed said when it was approved, so that `doctor` sees any change.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::error::refuse;
use crate::{Book, Epic, Error, Result, Seed, Written};

/// Something that can be frozen.
#[derive(Clone, Copy)]
pub(crate) enum Frozen<'a> {
    Story(&'a Epic, &'a str),
    Seed(&'a Seed),
}

impl Book {
    /// Freezes the story with this slug, else the seed with this id, as it is now.
    pub fn freeze(&self, key: &str, by: Option<&str>, note: Option<&str>) -> Result<Written> {
        let epics = self.epics();
        let story = epics.iter().find(|epic| epic.entry(key).is_some()).map(|epic| Frozen::Story(epic, key));
        let subject = story.or_else(|| epics.iter().find_map(|epic| epic.seed(key)).map(Frozen::Seed));
        let subject = subject.ok_or_else(|| Error::not_found("story or seed", key))?;
        let kind = if story.is_some() { "story" } else { "seed" };
        self.edit_frozen(|frozen| {
            let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%:z").to_string();
            let mut entry = json!({ "kind": kind, "hash": subject.hash(self)?, "approvedAt": now });
            for (name, value) in
                [("approvedBy", by), ("note", note)].into_iter().filter(|(_, value)| value.is_some())
            {
                entry[name] = value.into();
            }
            frozen.insert(key.to_owned(), entry);
            Ok(())
        })?;
        Ok(format!("froze the {kind} `{key}`").into())
    }

    /// Lets a frozen story or seed change again.
    pub fn unfreeze(&self, key: &str) -> Result<Written> {
        self.edit_frozen(|frozen| {
            frozen.shift_remove(key).map(drop).ok_or_else(|| Error::not_found("frozen story or seed", key))
        })?;
        Ok(format!("unfroze `{key}`").into())
    }

    fn edit_frozen(&self, edit: impl FnOnce(&mut Map<String, Value>) -> Result<()>) -> Result<()> {
        let lock = self.lock()?;
        let path = self.paths.id_registry();
        let name = self.paths.relative(&path);
        let Some(mut registry) = self.registry()? else {
            refuse!("there is no `{name}`; `ostler create` makes it with the first id")
        };
        let Value::Object(frozen) = registry.entry("frozen").or_insert_with(|| json!({})) else {
            refuse!("`frozen` in `{name}` must be an object");
        };
        edit(frozen)?;
        lock.write_json(&path, &registry)
    }
}

impl Frozen<'_> {
    /// The first 16 hex digits of the SHA-256 of its content.
    pub(crate) fn hash(self, book: &Book) -> Result<String> {
        let content = match self {
            Self::Seed(seed) => seed_json(seed),
            Self::Story(epic, slug) => {
                let story =
                    book.story_path(epic, slug).map(|path| book.document(path)).transpose()?.flatten();
                let story = story.ok_or_else(|| Error::not_found("`story.md` for", slug))?;
                workhorse_files::without_bom(story.text()).replace("\r\n", "\n")
            }
        };
        let start =
            Sha256::digest(content).iter().take(8).fold(0, |number, &byte| number << 8 | u64::from(byte));
        Ok(format!("{start:016x}"))
    }
}

/// The seed as Python's `json.dumps` writes it with sorted keys, so that both tools get one hash.
fn seed_json(seed: &Seed) -> String {
    let quoted = |text: &String| Value::from(text.as_str()).to_string();
    let field = |values: &[String]| match values {
        [] => "\"\"".to_owned(),
        [one] => quoted(one),
        many => format!("[{}]", many.iter().map(quoted).collect::<Vec<_>>().join(", ")),
    };
    let own = [("id", &seed.id), ("status", &seed.status), ("summary", &seed.summary)];
    let mut entries: BTreeMap<_, _> =
        own.into_iter().map(|(key, value)| (key.to_owned(), quoted(value))).collect();
    entries.extend(seed.fields.iter().map(|(label, values)| (label.clone(), field(values))));
    let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{}: {value}", quoted(key))).collect();
    format!("{{{}}}", entries.join(", "))
}
