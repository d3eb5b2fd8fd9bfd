//! Rust's macros that hold tests or assertions. A parser sees only tokens in them, so they are laid open.

use super::tokens::{Token, inside, is_at, pieces};

/// The source with such macros spelled as plain items, if it has any. Every byte that stays keeps its place.
///
/// A macro that declares tests becomes a module, one that asserts becomes a function, and a call such as
/// `proptest! { … }` gives way to the tests in it.
pub(super) fn laid_open(source: &str, tokens: &[Token]) -> Option<String> {
    let (mut text, mut at) = (Text(source.as_bytes().to_vec()), 0);
    while let Some(rest) = tokens.get(at..).filter(|rest| !rest.is_empty()) {
        at += match rest {
            [keyword, _, rest @ ..] if keyword.is("macro_rules!") => 2 + text.definition(keyword, rest),
            [_, bang, open, ..] if bang.is("!") && open.is("{") => 2 + text.invocation(rest),
            _ => 1,
        };
    }
    String::from_utf8(text.0).ok().filter(|text| text != source)
}

struct Text(Vec<u8>);

impl Text {
    /// Lays open the rules that `rest` starts with, and says how many tokens they have.
    fn definition(&mut self, keyword: &Token, rest: &[Token]) -> usize {
        let group = pieces(rest).next().unwrap_or_default();
        let [open, rules @ .., _] = group else { return group.len() };
        let is_a_module = has_tests(rules);
        let asserts = rules.windows(2).any(|it| it[0].text.starts_with("assert") && it[1].is("!"));
        if !open.is("{") || !(is_a_module || asserts) {
            return group.len();
        }
        self.write(&[*keyword], if is_a_module { "mod" } else { "fn" });
        let mut is_a_body = false;
        for piece in pieces(rules) {
            match piece {
                [open, body @ .., close] if is_a_body => {
                    self.write(&[*open], "");
                    self.write(&[*close], if is_a_module { "" } else { ";" });
                    self.repetitions(body);
                }
                _ => self.write(piece, ""),
            }
            is_a_body = piece[0].is("=>");
        }
        if !is_a_module && let Some(arrow) = rules.iter().position(|it| it.is("=>")) {
            self.write(&group[..=arrow + 1], "(){");
        }
        group.len()
    }

    /// The same for `name! { … }`, but for the count of its first two tokens.
    fn invocation(&mut self, call: &[Token]) -> usize {
        let group = pieces(&call[2..]).next().unwrap_or_default();
        let items = inside(group).unwrap_or_default();
        let parts: Vec<_> = pieces(items).collect();
        let functions: Vec<_> = parts.windows(3).filter(|it| it[0][0].is("fn")).collect();
        if has_tests(items) && !functions.is_empty() {
            self.write(&call[..3], "");
            self.write(&group[group.len() - 1..], "");
            // Their parameters need not be Rust.
            for function in functions {
                self.write(inside(function[2]).unwrap_or_default(), "");
            }
        }
        group.len()
    }

    /// Leaves one round of each `$( … ),*`.
    fn repetitions(&mut self, body: &[Token]) {
        for (at, open) in body.iter().enumerate().filter(|(_, it)| it.is("(")) {
            let Some(dollar) = open.start.checked_sub(1).filter(|it| self.0.get(*it) == Some(&b'$')) else {
                continue;
            };
            let end = at + pieces(&body[at..]).next().map_or(1, <[Token]>::len);
            let signs = if is_at(body, Some(end), "* + ?") { 1 } else { 2 };
            self.0[dollar..open.end].fill(b' ');
            self.write(&body[end - 1..body.len().min(end + signs)], "");
        }
    }

    /// Puts `text`, and then spaces, in the place of these tokens.
    fn write(&mut self, tokens: &[Token], text: &str) {
        let bytes = tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.start..last.end);
        let mut text = text.bytes();
        self.0.get_mut(bytes).unwrap_or_default().fill_with(|| text.next().unwrap_or(b' '));
    }
}

fn has_tests(tokens: &[Token]) -> bool {
    tokens.windows(3).any(|it| it[0].is("[ ::") && it[1].is("test") && it[2].is("] ("))
}
