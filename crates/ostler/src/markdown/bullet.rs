//! List items, and the `- label: value` fields they make.

use indexmap::IndexMap;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Span, trimmed, walk};

const MARKS: [char; 3] = ['*', '_', '`'];

/// An item of a `-`, `*`, `+` or numbered list.
#[derive(Debug, Clone)]
pub struct Bullet {
    /// The source of its first paragraph, each line trimmed.
    pub text: String,
    /// Its first line, from 1.
    pub line: usize,
    /// From its marker to the end of its last child.
    pub span: Span,
    /// Where `text` is.
    pub text_span: Span,
    /// The items nested in it.
    pub children: Vec<Bullet>,
    /// Where its list starts, which tells two lists apart.
    pub(crate) list: usize,
}

impl Bullet {
    /// The lower-case label and the value of `label: value`, however the label is emphasised.
    pub fn labelled(&self) -> Option<(String, &str)> {
        let (label, value) = split_label(&self.text)?;
        Some((label.to_lowercase(), &self.text[value]))
    }

    /// The id and the rest of `[id] rest`, past any task box. Other text, a link too, gives `("", text)`.
    pub fn bracketed(&self) -> (&str, &str) {
        fn split(text: &str) -> Option<(&str, &str)> {
            let (id, rest) = text.strip_prefix('[')?.split_once(']')?;
            (!rest.starts_with('(')).then(|| (id.trim(), rest.trim()))
        }
        match split(&self.text) {
            Some(("" | "x" | "X", rest)) => split(rest).unwrap_or(("", rest)),
            other => other.unwrap_or(("", &self.text)),
        }
    }

    /// The items nested in it at any depth, in file order.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        walk(&self.children, |bullet| &bullet.children)
    }

    /// Where the value of a labelled bullet is in its document's `text`.
    pub(crate) fn value_span(&self, text: &str) -> Option<Span> {
        let (_, value) = split_label(&text[self.text_span.clone()])?;
        Some(value.start + self.text_span.start..value.end + self.text_span.start)
    }
}

/// The bare label and the place of the value. Marks opened before the label may close on either side
/// of the colon or at the very end, and are never part of the value.
fn split_label(text: &str) -> Option<(&str, Span)> {
    let (left, right) = text.split_once(':')?;
    let mut value = left.len() + 1..text.len();
    let unmarked = left.trim_start_matches(MARKS);
    if unmarked.len() < left.len() && !unmarked.contains(['*', '`']) && !unmarked.trim_end().ends_with('_') {
        let closing: String = left[..left.len() - unmarked.len()].chars().rev().collect();
        if right.starts_with(&closing) {
            value.start += closing.len();
        } else if right.ends_with(&closing) {
            value.end -= closing.len();
        }
    }
    Some((left.trim_matches(|c: char| MARKS.contains(&c) || c.is_whitespace()), trimmed(text, value)))
}

/// A section's labelled bullets, by lower-case label, in written order.
///
/// A field's values are its own, then the text of each nested item. In JSON none is `""`, one a string
/// and more a list.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fields(IndexMap<String, Vec<String>>);

impl Fields {
    pub(super) fn of(bullets: &[Bullet]) -> Self {
        let mut fields = IndexMap::<_, Vec<_>>::with_capacity(bullets.len());
        for bullet in bullets {
            let Some((label, value)) = bullet.labelled() else { continue };
            let values = std::iter::once(value).chain(bullet.descendants().map(|child| child.text.as_str()));
            fields
                .entry(label)
                .or_default()
                .extend(values.filter(|value| !value.is_empty()).map(str::to_owned));
        }
        Self(fields)
    }

    /// Whether the field is there, even with no value.
    pub fn has(&self, label: &str) -> bool {
        self.0.contains_key(label)
    }

    /// A field's first value, or `""`.
    pub fn first(&self, label: &str) -> &str {
        self.values(label).first().map_or("", String::as_str)
    }

    /// All of a field's values.
    pub fn values(&self, label: &str) -> &[String] {
        self.0.get(label).map_or(&[], Vec::as_slice)
    }

    /// Each label with its values.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.0.iter().map(|(label, values)| (label.as_str(), values.as_slice()))
    }
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.0.len()))?;
        for (label, values) in self.iter() {
            match values {
                [] | [_] => map.serialize_entry(label, self.first(label))?,
                _ => map.serialize_entry(label, values)?,
            }
        }
        map.end()
    }
}
