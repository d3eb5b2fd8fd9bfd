//! Additions to a YAML file that leave its comments, order and style alone.
//!
//! The place for each is found in the text. The parser has the last word: an edit is kept only if the
//! result reads as the old document plus that one addition.

mod layout;
mod render;
#[cfg(test)]
mod tests;

use std::ops::Range;

use workhorse_engine::{Context, Result, anyhow};
use workhorse_files::without_bom;
use workhorse_files::yaml::{self, Value};

use layout::{Collection, column, line_end, token, value_of};
use render::{block, flow, like};

pub(super) struct Editor {
    text: String,
    tree: Value,
}

impl Editor {
    pub(super) fn new(text: &str) -> Result<Self> {
        Ok(Self { tree: yaml::from_str(text)?, text: text.into() })
    }

    pub(super) fn into_text(self) -> String {
        self.text
    }

    /// Sets a value, unless there is one other than null.
    pub(super) fn set_if_absent(&mut self, path: &[&str], value: Value) -> Result<()> {
        if self.get(path).is_null() { self.change(path, value) } else { Ok(()) }
    }

    /// Appends the items that a list lacks. A lone name counts as a list of one.
    pub(super) fn add_to_list(&mut self, path: &[&str], items: &[String]) -> Result<()> {
        for item in items {
            let mut list = match self.get(path) {
                Value::Null => Vec::new(),
                Value::Sequence(list) => list.clone(),
                lone => vec![lone.clone()],
            };
            if !list.iter().any(|has| has == item) {
                list.push(item.as_str().into());
                self.change(path, list.into())?;
            }
        }
        Ok(())
    }

    fn get(&self, path: &[&str]) -> &Value {
        path.iter().fold(&self.tree, |node, key| &node[*key])
    }

    /// `value` is new, or what was there with one more item.
    fn change(&mut self, path: &[&str], value: Value) -> Result<()> {
        let wanted = format!("`{}: {}`", path.join("."), flow(&value));
        let edited = self.edited(path, &value).and_then(|text| Self::new(&text).ok());
        let expected = with(self.tree.clone(), path, value);
        *self = edited
            .filter(|edited| Some(&edited.tree) == expected.as_ref())
            .ok_or_else(|| anyhow!("write {wanted} into it yourself"))
            .context("it is written in a way that cannot be added to safely")?;
        Ok(())
    }

    fn edited(&self, path: &[&str], value: &Value) -> Option<String> {
        let text = self.text.as_str();
        let (mut span, mut node) = (text.len() - without_bom(text).len()..text.len(), &self.tree);
        // The column of the key that owns `span`, if that is in a block.
        let mut owner = None;
        for (depth, key) in path.iter().enumerate() {
            let rest = || with(Value::Null, &path[depth..], value.clone());
            if node.is_null() {
                return Some(self.filled(span, depth == 0, owner, &rest()?));
            }
            let entries = Collection::at(text, span).filter(|_| node.is_mapping())?;
            let Some(entry) = entries.entry(text, key) else {
                return Some(self.appended(&entries, &rest()?));
            };
            owner = (!entries.is_flow()).then(|| column(text, entry.start));
            (span, node) = (value_of(text, entry)?, &node[*key]);
        }
        match node {
            Value::Null => Some(self.filled(span, false, owner, value)),
            Value::Sequence(_) => {
                let added = Value::from(vec![value.as_sequence()?.last()?.clone()]);
                Some(self.appended(&Collection::at(text, span)?, &added))
            }
            Value::String(_) => {
                let lone = token(text, span)?;
                let added = like(value.as_sequence()?.last()?, &text[lone.clone()]);
                Some(self.spliced(lone.clone(), &format!("[{}, {added}]", &text[lone])))
            }
            _ => None,
        }
    }

    /// Puts a value where there is none, or a null.
    fn filled(&self, span: Range<usize>, is_root: bool, owner: Option<usize>, value: &Value) -> String {
        let is_collection = value.is_mapping() || value.is_sequence();
        match (token(&self.text, span.clone()), owner) {
            (Some(null), _) => self.spliced(null, &flow(value)),
            (None, _) if is_root => {
                let gap = if span.is_empty() || self.text.ends_with('\n') { "" } else { "\n" };
                self.spliced(span.end..span.end, &format!("{gap}{}\n", block(value, 0, self.step())))
            }
            (None, Some(column)) if is_collection => self.spliced(
                span.end..span.end,
                &format!("\n{}", block(value, column + self.step(), self.step())),
            ),
            (None, _) => self.spliced(span.start..span.start, &format!(" {}", flow(value))),
        }
    }

    /// Adds the one entry or item of `added` at the end of a collection.
    fn appended(&self, to: &Collection, added: &Value) -> String {
        let (text, last) = (self.text.as_str(), to.items.last());
        let sibling = last.map_or("", |last| &text[last.clone()]);
        let item = added.get(0).map(|item| like(item, sibling.trim_start_matches(['-', ' '])));
        let Some(close) = to.close else {
            let (indent, end) = last.map_or((0, text.len()), |last| (column(text, last.start), last.end));
            let lines = item
                .map_or_else(|| block(added, indent, self.step()), |item| format!("{:indent$}- {item}", ""));
            return self.spliced(end..end, &format!("\n{lines}"));
        };
        let item = item.unwrap_or_else(|| render::entries(added));
        let Some(last) = last else { return self.spliced(close..close, &item) };
        let end = line_end(text, last.end);
        if end > close {
            return self.spliced(last.end..last.end, &format!(", {item}"));
        }
        // One to a line, and what follows the last one stays with it.
        let (rest, indent) = (&text[last.end..end], column(text, last.start));
        let (before, after) = if rest.trim_start().starts_with(',') { ("", ",") } else { (",", "") };
        self.spliced(last.end..end, &format!("{before}{rest}\n{:indent$}{item}{after}", ""))
    }

    /// The text with `new` in place of `old`, in the file's own line endings.
    fn spliced(&self, old: Range<usize>, new: &str) -> String {
        let new = if self.text.contains("\r\n") { new.replace('\n', "\r\n") } else { new.into() };
        format!("{}{new}{}", &self.text[..old.start], &self.text[old.end..])
    }

    /// How far the file indents.
    fn step(&self) -> usize {
        let content =
            self.text.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#'));
        let indents = content.map(|line| line.len() - line.trim_start_matches(' ').len());
        indents.filter(|indent| *indent > 0).min().unwrap_or(2)
    }
}

/// `node` with `value` at `path`; `None` if the path leads through something other than mappings.
fn with(node: Value, path: &[&str], value: Value) -> Option<Value> {
    let Some((key, below)) = path.split_first() else { return Some(value) };
    let mut entries = match node {
        Value::Null => yaml::Mapping::new(),
        Value::Mapping(entries) => entries,
        _ => return None,
    };
    let inner = with(entries.get(*key).cloned().unwrap_or_default(), below, value)?;
    entries.insert((*key).into(), inner);
    Some(entries.into())
}
