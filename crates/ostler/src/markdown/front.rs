//! The YAML between the `---` lines: read and edited by `workhorse_files::yaml`.

use std::sync::OnceLock;

use workhorse_files::yaml::{self, Value};
use workhorse_files::{front_matter, without_bom};

use super::{Document, Edit, Span, Unreadable};

/// A document's front matter. Invalid YAML, or anything but a mapping, reads as empty.
#[derive(Debug, Clone, Default)]
pub struct FrontMatter {
    value: Value,
    json: OnceLock<serde_json::Map<String, serde_json::Value>>,
    problem: Option<String>,
    /// The lines between the two `---`.
    span: Option<Span>,
}

/// One top-level key as it is written.
pub(crate) struct Entry<'a> {
    pub(crate) key: &'a str,
    /// Its whole lines, with the comments above it.
    pub(crate) lines: Span,
}

impl FrontMatter {
    /// The front matter of `text`, and where the body starts.
    pub(super) fn split(text: &str) -> Result<(Self, usize), Unreadable> {
        let Some(front) = front_matter(text) else {
            return Ok((Self::default(), text.len() - without_bom(text).len()));
        };

        let (value, problem) = match yaml::from_str(&text[front.yaml.clone()]) {
            Ok(value @ (Value::Mapping(_) | Value::Null)) => (value, None),
            Ok(_) => (Value::Null, Some("it is not a mapping of keys to values".to_owned())),
            Err(yaml::Error::TooDeep) => return Err(Unreadable::TooDeep),
            Err(error) => (Value::Null, Some(error.to_string())),
        };
        Ok((Self { value, json: OnceLock::new(), problem, span: Some(front.yaml) }, front.body))
    }

    /// The value under a key. One that JSON cannot hold, such as a mapping with lists for keys, is null.
    pub fn get(&self, key: &str) -> Option<&serde_json::Value> {
        let entry = |key: &str| (key.to_owned(), serde_json::to_value(self.yaml(key)).unwrap_or_default());
        self.json.get_or_init(|| self.keys().map(entry).collect()).get(key)
    }

    /// Its keys, in written order.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.value.as_mapping().into_iter().flatten().filter_map(|(key, _)| key.as_str())
    }

    pub(crate) fn yaml(&self, key: &str) -> Option<&Value> {
        self.value.as_mapping()?.get(key)
    }

    /// The trimmed text of the scalar under a key, unless it is absent or empty.
    pub fn text(&self, key: &str) -> Option<String> {
        self.yaml(key).and_then(scalar_text).filter(|text| !text.is_empty())
    }

    /// The `type` up to its first `.`.
    pub(crate) fn base_type(&self) -> Option<String> {
        self.text("type").map(|full| full.split('.').next().unwrap_or_default().to_owned())
    }

    /// Why it reads as empty although it is there.
    pub fn problem(&self) -> Option<&str> {
        self.problem.as_deref()
    }
}

impl Document {
    /// The edit that sets one front-matter key to a string, adding the key or the block if need be.
    ///
    /// `None` if the front matter is not valid, or is written so that one key cannot be changed alone.
    pub fn set_front(&self, key: &str, value: &str) -> Option<Edit> {
        let Some(span) = &self.front.span else {
            return Some(Edit::insert(self.body_start, front_matter_block(&[(key, value)])));
        };
        let mut editor = yaml::Editor::new(&self.text[span.clone()]).ok()?;
        editor.set(&[key], value).ok()?;
        Some(Edit::replace(span.clone(), editor.into_text()))
    }

    /// The edit that puts the keys in `order` first. `None` if that would change what they say.
    pub(crate) fn sort_front(&self, order: &[&str]) -> Option<Edit> {
        let mut entries = self.front_entries();
        let span = entries.first()?.lines.start..entries.last()?.lines.end;
        let rank = |entry: &Entry| order.iter().position(|key| *key == entry.key).unwrap_or(order.len());
        if self.front.problem.is_some() || entries.is_sorted_by_key(rank) {
            return None;
        }
        entries.sort_by_key(rank);
        let edit = Edit::replace(
            span,
            entries.iter().map(|entry| &self.text[entry.lines.clone()]).collect::<String>(),
        );
        (self.front_after(edit.clone())? == self.front.value).then_some(edit)
    }

    fn front_after(&self, edit: Edit) -> Option<Value> {
        Some(FrontMatter::split(&self.splice(vec![edit])).ok()?.0.value)
    }

    fn front_entries(&self) -> Vec<Entry<'_>> {
        let Some(span) = self.front.span.clone() else { return Vec::new() };
        let mut entries: Vec<Entry> = Vec::new();
        for line in lines_of(&self.text, span.clone()) {
            let source = &self.text[line.clone()];
            if source.trim().is_empty() || source.starts_with('#') {
                continue;
            }
            let opens_entry = !source.starts_with([' ', '\t', '-']);
            if let Some((key, _)) = source.split_once(':').filter(|_| opens_entry) {
                let start = entries.last().map_or(span.start, |above| above.lines.end);
                let key = key.trim().trim_matches(['"', '\'']);
                entries.push(Entry { key, lines: start..line.end });
            } else if let Some(entry) = entries.last_mut() {
                entry.lines.end = line.end;
            }
        }
        entries
    }
}

/// The front matter of a new file.
pub(crate) fn front_matter_block(entries: &[(&str, &str)]) -> String {
    let lines = entries.iter().map(|(key, value)| format!("{key}: {}\n", yaml::scalar(value)));
    format!("---\n{}---\n", lines.collect::<Vec<_>>().concat())
}

pub(crate) fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        Value::Bool(flag) => Some(flag.to_string()),
        _ => None,
    }
}

/// The lines of `span`, each with its line ending.
fn lines_of(text: &str, span: Span) -> impl Iterator<Item = Span> {
    text[span.clone()].split_inclusive('\n').scan(span.start, |at, line| {
        *at += line.len();
        Some(*at - line.len()..*at)
    })
}
