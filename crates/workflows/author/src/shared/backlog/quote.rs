//! The words of one item, and whether two texts mean the same item.

use std::fmt;

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::{Document, one_line};

/// An item, or somebody's words for one.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Quote {
    pub id: Option<String>,
    text: String,
}

/// The parts of `[x] [id] text`.
pub(super) struct Parts<'a> {
    pub ticked: bool,
    /// All that follows the task box.
    pub body: &'a str,
    pub id: Option<&'a str>,
    pub text: &'a str,
}

impl<'a> Parts<'a> {
    pub(super) fn of(bullet: &'a str) -> Self {
        // A bracket that runs straight into more text is a link.
        let bracket = |text: &'a str| {
            let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
            rest.chars().next().is_none_or(char::is_whitespace).then(|| (inside.trim(), rest.trim_start()))
        };
        let (ticked, body) = match bracket(bullet) {
            Some((mark @ ("" | "x" | "X"), body)) => (!mark.is_empty(), body),
            _ => (false, bullet),
        };
        match bracket(body).filter(|(id, _)| !id.is_empty() && !id.contains(char::is_whitespace)) {
            Some((id, text)) => Self { ticked, body, id: Some(id), text },
            None => Self { ticked, body, id: None, text: body },
        }
    }
}

impl Quote {
    /// Reads an id, an item's text, or its whole line.
    pub(crate) fn parse(words: &str) -> Result<Self> {
        let line = one_line(words);
        let pasted = Document::parse(line.as_str())?;
        let bullet = pasted.walk_bullets().next().map(|bullet| &bullet.text);
        let heading = pasted.sections().first().filter(|it| it.level > 0).map(|it| &it.title);
        let line = bullet.or(heading).unwrap_or(&line);
        Ok(Parts::of(line).into())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.words().is_empty()
    }

    /// Its text; its id, if that is all it has.
    pub(crate) fn words(&self) -> &str {
        self.id.as_deref().filter(|_| self.text.is_empty()).unwrap_or(&self.text)
    }

    /// By id where both have one, else by the whole text, and never by a part of it.
    pub(crate) fn names(&self, item: &Self) -> bool {
        let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        let says = |text: &str| !text.is_empty() && plain(text) == plain(&item.text);
        match (&self.id, &item.id) {
            (Some(own), Some(id)) => own == id || says(&self.to_string()),
            (None, Some(id)) => self.text == *id || says(&self.text),
            (_, None) => says(&self.text) || says(&self.to_string()),
        }
    }
}

impl From<Parts<'_>> for Quote {
    fn from(parts: Parts) -> Self {
        Self { id: parts.id.map(str::to_owned), text: one_line(parts.text) }
    }
}

impl fmt::Display for Quote {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.id {
            Some(id) => f.write_str(format!("[{id}] {}", self.text).trim_end()),
            None => f.write_str(&self.text),
        }
    }
}
