//! Splits shell text into its simple commands. It expands nothing.

/// A simple command, and the operator after it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Piece<'a> {
    pub(super) text: &'a str,
    /// `&&`, `||`, `|`, `&`, `;`, a newline, a bracket, `#` for a comment, or nothing at the end.
    pub(super) then: &'a str,
}

impl Piece<'_> {
    /// Its words without quotes or redirections. `None` if a quote is left open.
    pub(super) fn words(&self) -> Option<Vec<String>> {
        shlex::split(&re!(r"\s(\d?>>?|&>|<)\s*[^\s'\x22]+").replace_all(self.text, ""))
    }
}

pub(super) fn split(text: &str) -> Vec<Piece<'_>> {
    let bytes = text.as_bytes();
    let mut pieces = Vec::new();
    // What closes each quote or `$(` that is open.
    let mut open = Vec::new();
    let (mut start, mut at) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        let before = at.checked_sub(1).map_or(b' ', |at| bytes[at]);
        let after = bytes.get(at + 1).copied();
        let mut operator = 0;
        match (open.last().copied(), byte) {
            (Some(closer), _) if closer == byte => drop(open.pop()),
            (Some(b'\''), _) => {}
            (_, b'\\') => at += 1,
            (_, b'(') if before == b'$' => open.push(b')'),
            (Some(b'"'), _) => {}
            (_, b'\'' | b'"' | b'`') => open.push(byte),
            (Some(_), b'(') => open.push(b')'),
            (None, b'#') if before.is_ascii_whitespace() => {
                pieces.push(Piece { text: text[start..at].trim(), then: "#" });
                at = text[at..].find('\n').map_or(text.len(), |end| at + end);
                start = at;
                continue;
            }
            (None, b'&' | b'|') if after == Some(byte) => operator = 2,
            (None, b'&') if before == b'>' || after == Some(b'>') => {}
            (None, b'&' | b'|' | b';' | b'\n' | b'(' | b')') => operator = 1,
            _ => {}
        }
        if operator > 0 {
            pieces.push(Piece { text: text[start..at].trim(), then: &text[at..at + operator] });
            start = at + operator;
        }
        at += operator.max(1);
    }
    pieces.push(Piece { text: text[start..].trim(), then: "" });
    pieces
}
