//! Where a Markdown file's front matter lies.

use std::ops::Range;

use crate::without_bom;

/// The places of a text's front matter and body, in bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrontMatter {
    /// The lines between the two `---`.
    pub yaml: Range<usize>,
    /// The start of the line after the second.
    pub body: usize,
}

/// Finds the front matter that a text begins with. One that is never closed is none.
///
/// ```
/// let text = "\u{feff}--- \r\ntags: [web]\r\n---\r\n# Title";
/// let front = workhorse_files::front_matter(text).unwrap();
/// assert_eq!((&text[front.yaml], &text[front.body..]), ("tags: [web]\r\n", "# Title"));
/// assert_eq!(workhorse_files::front_matter("---\ntags: [web]\n"), None);
/// ```
pub fn front_matter(text: &str) -> Option<FrontMatter> {
    let mut end = text.len() - without_bom(text).len();
    let mut lines = text[end..].split_inclusive('\n').map(|line| {
        end += line.len();
        end - line.len()..end
    });
    let is_fence = |line: &Range<usize>| text[line.clone()].trim_end() == "---";
    let (open, close) = (lines.next().filter(is_fence)?, lines.find(is_fence)?);
    Some(FrontMatter { yaml: open.end..close.start, body: close.end })
}
