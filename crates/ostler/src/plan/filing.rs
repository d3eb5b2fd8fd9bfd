//! `backlog-items.json`: separate work that an agent met, on its way to the backlog.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use workhorse_files::{MIB, json, read_text_if_present};

use super::Vetted;
use super::backlog::heading_item;
use crate::error::refuse;
use crate::markdown::{Bullet, words};
use crate::{Book, Error, Result};

/// One entry of `backlog-items.json`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewItem {
    /// A few words that name it.
    pub id: String,
    /// The work.
    pub description: String,
    /// The backlog heading to put it under, if the backlog has that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
}

impl NewItem {
    /// The file's name in a spec folder.
    pub const FILE: &str = "backlog-items.json";
    /// The heading for an item that names none of the backlog's own.
    pub const SECTION: &str = "Filed by coder";

    /// Writes a skeleton to fill in. An existing file is refused unless `force` is set.
    pub fn scaffold(spec_dir: &Path, force: bool) -> Result<()> {
        if !force && spec_dir.join(Self::FILE).exists() {
            refuse!("`{}` exists already; pass --force to replace it", Self::FILE);
        }
        let text = json::to_string(&[Self::default()]).map_err(std::io::Error::from)?;
        Ok(workhorse_files::replace(&spec_dir.join(Self::FILE), text)?)
    }

    /// Checks the file in a spec folder, as [`Book::file_items`] will.
    pub fn vet(spec_dir: &Path) -> Vetted {
        match read(spec_dir) {
            Err(error) => Vetted::Error { error },
            Ok(None) => Vetted::Error { error: format!("there is no `{}` in the spec folder", Self::FILE) },
            Ok(Some(file)) => Self::all_in(&file).err().unwrap_or_default().into(),
        }
    }

    fn all_in(file: &Value) -> Result<Vec<Self>, Vec<String>> {
        let Some(entries) = file.get("items").unwrap_or(file).as_array() else {
            return Err(vec!["it must be a list of objects, each with `id` and `description`".into()]);
        };
        let (mut items, mut problems) = (Vec::new(), Vec::new());
        for (at, entry) in (1..).zip(entries) {
            match Self::deserialize(entry) {
                Ok(item) if words(&item.id).is_empty() || words(&item.description).is_empty() => {
                    problems.push(format!("item {at} needs words in both `id` and `description`"));
                }
                Ok(item) => items.push(item),
                Err(wrong) => problems.push(format!("item {at}: {wrong}")),
            }
        }
        if problems.is_empty() { Ok(items) } else { Err(problems) }
    }
}

impl Book {
    /// Moves a spec folder's items into the backlog and deletes their file. Gives the ids that were new.
    ///
    /// A malformed file is [`Error::Refused`], and is kept.
    pub fn file_items(&self, spec_dir: &Path) -> Result<Vec<String>> {
        let Some(file) = read(spec_dir).map_err(Error::Refused)? else { return Ok(Vec::new()) };
        let mut filed = Vec::new();
        for item in NewItem::all_in(&file).map_err(|problems| Error::Refused(problems.join("; ")))? {
            // `[x]` would be a ticked box.
            let item = if words(&item.id).concat().eq_ignore_ascii_case("x") {
                NewItem { id: "item-x".into(), ..item }
            } else {
                item
            };
            let backlog = self.backlog_document()?;
            let headings = backlog.walk_sections().filter_map(heading_item);
            // Nothing fuzzier counts: losing real scope is worse than a near-duplicate.
            let is_known = backlog.walk_bullets().map(Bullet::bracketed).chain(headings).any(|(id, text)| {
                BTreeSet::from_iter(words(id)) == BTreeSet::from_iter(words(&item.id))
                    || gist(text) == gist(&item.description)
            });
            if !is_known {
                let id = words(&item.id).join("-");
                let section = item.section.as_deref().filter(|title| backlog.find_section(title).is_some());
                self.backlog_add(&id, &item.description, section.or(Some(NewItem::SECTION)))?;
                filed.push(id);
            }
        }
        fs_err::remove_file(spec_dir.join(NewItem::FILE))?;
        Ok(filed)
    }
}

fn read(spec_dir: &Path) -> Result<Option<Value>, String> {
    let text =
        read_text_if_present(&spec_dir.join(NewItem::FILE), 4 * MIB).map_err(|error| error.to_string())?;
    text.map(|text| json::from_str(&text))
        .transpose()
        .map_err(|error| format!("it is not valid JSON: {error}"))
}

/// A description apart from its case, its punctuation and any note that it is blocked.
fn gist(description: &str) -> Vec<String> {
    words(description.split_once("(blocked").map_or(description, |(before, _)| before))
}
