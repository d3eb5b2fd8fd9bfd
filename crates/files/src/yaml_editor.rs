//! Changes to a YAML text that leave its comments, order and style alone.
//!
//! `yaml-edit` makes each edit, and the reader has the last word: an edit is kept only if the result reads
//! as the old document with that one change.

use std::fmt::Write;

use yaml_edit::path::YamlPath;
use yaml_edit::{Document, YamlFile};

use crate::yaml::{self, Mapping, Value};

/// What YAML 1.1 or a later version takes for something other than text.
const RESERVED: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];

/// A YAML text that is being changed. A path is a list of keys, from the top.
#[derive(Debug)]
pub struct Editor {
    text: String,
    tree: Value,
}

/// An edit that would have changed something else too, such as through an alias.
#[derive(Debug, thiserror::Error)]
#[error("it is written in a way that cannot be changed safely; write `{0}` into it yourself")]
pub struct Refused(String);

impl Editor {
    /// Starts from this text, which may be empty.
    pub fn new(text: &str) -> Result<Self, yaml::Error> {
        Ok(Self { tree: yaml::from_str(text)?, text: text.into() })
    }

    /// The text as it is now.
    pub fn into_text(self) -> String {
        self.text
    }

    /// Whether there is a value other than null.
    pub fn has(&self, path: &[&str]) -> bool {
        !self.get(path).is_null()
    }

    /// Sets a text, in the quotes of the one that it replaces.
    pub fn set(&mut self, path: &[&str], text: &str) -> Result<(), Refused> {
        self.change(path, text.into(), |document, at, quote| {
            let old = document.try_get_path(at).ok().map(|old| old.to_string()).unwrap_or_default();
            put(document, at, &like(&old, text, quote))
        })
    }

    /// Sets `true` or `false`.
    pub fn set_flag(&mut self, path: &[&str], flag: bool) -> Result<(), Refused> {
        self.change(path, flag.into(), |document, at, _| document.try_set_path(at, flag).ok())
    }

    /// Appends an item, unless the list has it. A lone name counts as a list of one.
    pub fn add_to_list(&mut self, path: &[&str], item: &str) -> Result<(), Refused> {
        let mut list = match self.get(path) {
            Value::Null => Vec::new(),
            Value::Sequence(list) => list.clone(),
            lone => vec![lone.clone()],
        };
        if list.iter().any(|has| has == item) {
            return Ok(());
        }
        list.push(item.into());
        self.change(path, list.clone().into(), |document, at, quote| {
            if let Some(items) = document.try_get_path(at).ok().and_then(|old| old.as_sequence().cloned()) {
                let sibling = items.last().map(|it| it.to_string()).unwrap_or_default();
                items.push(like(&sibling, item, quote).parse::<Document>().ok()?.as_scalar()?);
                return Some(());
            }
            let items: Option<Vec<_>> = list.iter().map(|it| it.as_str().map(quote)).collect();
            put(document, at, &format!("[{}]", items?.join(", ")))
        })
    }

    fn get(&self, path: &[&str]) -> &Value {
        path.iter().fold(&self.tree, |node, key| &node[*key])
    }

    /// Tries the edit with as few quotes as will do, since inside brackets more texts need them.
    fn change(
        &mut self,
        path: &[&str],
        value: Value,
        edit: impl Fn(&Document, &str, Quote) -> Option<()>,
    ) -> Result<(), Refused> {
        let wanted = format!("{}: {}", path.join("."), serde_json::to_string(&value).unwrap_or_default());
        let expected = with(self.tree.clone(), path, value);
        let escaped = |key: &&str| key.replace('\\', r"\\").replace('.', r"\.").replace('[', r"\[");
        let at = path.iter().map(escaped).collect::<Vec<_>>().join(".");
        let edited = [scalar as Quote, double_quoted].into_iter().find_map(|quote| {
            let file: YamlFile = self.text.parse().ok()?;
            edit(&file.ensure_document(), &at, quote)?;
            Self::new(&with_line_ends(&self.text, file.to_string()))
                .ok()
                .filter(|edited| Some(&edited.tree) == expected.as_ref())
        });
        *self = edited.ok_or(Refused(wanted))?;
        Ok(())
    }
}

type Quote = fn(&str) -> String;

/// The library takes the spaces after a plain value for part of it. Where an edit added no line, they are put back.
fn with_line_ends(old: &str, new: String) -> String {
    let (was, is) = (old.split_inclusive('\n'), new.split_inclusive('\n'));
    if was.clone().count() != is.clone().count() {
        return new;
    }
    was.zip(is).flat_map(|(was, is)| [is.trim_end(), &was[was.trim_end().len()..]]).collect()
}

/// Sets a scalar or a list that is given as YAML.
fn put(document: &Document, at: &str, yaml: &str) -> Option<()> {
    let value: Document = yaml.parse().ok()?;
    match value.as_sequence() {
        Some(list) => document.try_set_path(at, list).ok(),
        None => document.try_set_path(at, value.as_scalar()?).ok(),
    }
}

/// `node` with `value` at `path`; `None` if the path leads through something other than mappings.
fn with(node: Value, path: &[&str], value: Value) -> Option<Value> {
    let Some((key, below)) = path.split_first() else { return Some(value) };
    let mut entries = match node {
        Value::Null => Mapping::new(),
        Value::Mapping(entries) => entries,
        _ => return None,
    };
    let inner = with(entries.get(*key).cloned().unwrap_or_default(), below, value)?;
    entries.insert((*key).into(), inner);
    Some(entries.into())
}

/// A text quoted as its `sibling` is.
fn like(sibling: &str, text: &str, otherwise: Quote) -> String {
    match sibling.trim_start().chars().next() {
        Some('"') => double_quoted(text),
        Some('\'') if !text.contains(needs_escape) => single_quoted(text),
        _ => otherwise(text),
    }
}

/// A text as the YAML value of a key, quoted unless both YAML 1.1 and 1.2 read it back unchanged.
pub fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_alphabetic() || c == '/')
        && !text.contains(needs_escape)
        && !RESERVED.iter().any(|word| word.eq_ignore_ascii_case(text))
        && yaml::from_str::<Value>(&format!("key: {text}")).is_ok_and(|read| read["key"] == text);
    if is_plain { text.to_owned() } else { double_quoted(text) }
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn double_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            _ if needs_escape(c) => drop(write!(quoted, "\\u{:04x}", u32::from(c))),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_root(text: &str, root: &str) -> Result<String, String> {
        let mut yaml = Editor::new(text).unwrap();
        yaml.add_to_list(&["ws", "roots"], root).map_err(|why| why.to_string())?;
        Ok(yaml.into_text())
    }

    #[test]
    fn an_item_is_added_in_the_style_of_its_surroundings() {
        let cases = [
            ("", "ws:\n  roots: [web]\n"),
            ("# Ours.", "# Ours.\nws:\n  roots: [web]\n"),
            ("---\n", "---\nws:\n  roots: [web]\n"),
            ("%YAML 1.1\n---\na: 1\n...\n", "%YAML 1.1\n---\na: 1\nws:\n  roots: [web]\n...\n"),
            ("a: |\n  ws:\n  # text\n", "a: |\n  ws:\n  # text\nws:\n  roots: [web]\n"),
            ("ws:\n    type: mono", "ws:\n    type: mono\n    roots: [web]"),
            ("ws: # later\nb: 2\n", "ws: # later\n  roots: [web]\nb: 2\n"),
            ("ws: ~\n", "ws:\n  roots: [web]\n"),
            ("ws: &ws\n  roots: []\n", "ws: &ws\n  roots: [web]\n"),
            ("ws:\n  roots:\n  - api # ours\n  b: 2\n", "ws:\n  roots:\n  - api # ours\n  - web\n  b: 2\n"),
            ("'ws' :\n  roots:\n    - 'api'\n", "'ws' :\n  roots:\n    - 'api'\n    - 'web'\n"),
            ("ws:\n  roots: api # ours\n", "ws:\n  roots: [api, web] # ours\n"),
            ("ws:\n  roots: [ \"a]\", it's ] # [x]\n", "ws:\n  roots: [ \"a]\", it's, web ] # [x]\n"),
            ("ws: {a: 'x, y', b: [1]}\n", "ws: {a: 'x, y', b: [1], roots: [web]}\n"),
            (r#"{"ws":{"roots":["api"]}}"#, r#"{"ws":{"roots":["api", "web"]}}"#),
            ("\u{feff}ws:\r\n  roots:\r\n    - é\r\n", "\u{feff}ws:\r\n  roots:\r\n    - é\r\n    - web\r\n"),
        ];
        for (before, after) in cases {
            assert_eq!(with_root(before, "web").as_deref(), Ok(after), "{before:?}");
            assert_eq!(with_root(after, "web").unwrap(), after);
        }
    }

    #[test]
    fn text_stays_text() {
        for root in ["no", "1.0", "*.csproj", "a: b", "#x", "a\"b: ", "a, b"] {
            let quoted = serde_json::to_string(root).unwrap();
            assert_eq!(with_root("ws: {roots: []}", root).unwrap(), format!("ws: {{roots: [{quoted}]}}"));
        }
    }

    #[test]
    fn any_folder_can_be_a_key() {
        for key in [".", "apps/web.v2", "acme::api", "no", "[id]", "a b"] {
            for before in ["", "services:\n  api: {lint: x}\n", "services: {}\n"] {
                let mut yaml = Editor::new(before).unwrap();
                for kind in ["lint", "test"] {
                    yaml.set(&["services", key, kind], r#"PATH="$PWD/bin:$PATH" run 'a[b]' && c"#).unwrap();
                }
            }
        }
    }

    #[test]
    fn an_edit_that_would_change_anything_else_is_refused() {
        for text in ["ws: &w\n  roots: [api]\nother: *w\n", "ws: mono\n", "- a\n"] {
            let refusal = with_root(text, "web").unwrap_err();
            assert!(refusal.contains("write `ws.roots: [") && refusal.contains("web"), "{refusal}");
        }
    }
}
