//! A syntax tree's leaves. Comments, layout, TypeScript's casts and the style of quotes are gone, and the same
//! few questions can be asked of every language, even inside a Rust macro.

use std::collections::BTreeMap;
use std::ops::Range;

use tree_sitter::Tree;

use crate::among;

const TEXTS: &str = "string template_string regex interpreted_string_literal raw_string_literal rune_literal \
    string_literal char_literal character_literal encapsed_string heredoc nowdoc";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Token<'a> {
    /// For a string, what is between its quotes.
    pub(super) text: &'a str,
    pub(super) class: Class,
    pub(super) start: usize,
    pub(super) end: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Name,
    Text,
    /// A number or a truth value.
    Scalar,
    /// A keyword, an operator or a null.
    Syntax,
}

pub(super) fn tokenize<'a>(tree: &Tree, source: &'a str) -> Vec<Token<'a>> {
    let (mut tokens, mut cursor) = (Vec::new(), tree.walk());
    let mut casts = Vec::<Range<usize>>::new();
    loop {
        let node = cursor.node();
        if matches!(node.kind(), "as_expression" | "satisfies_expression" | "non_null_expression") {
            casts.extend(node.child(0).map(|value| value.end_byte()..node.end_byte()));
        }
        casts.pop_if(|cast| cast.end <= node.start_byte());
        let is_a_cast = casts.iter().any(|cast| cast.contains(&node.start_byte()));
        let (is_text, is_comment) = (
            !is_a_cast && node.is_named() && among(TEXTS, node.kind()),
            is_a_cast || node.kind().ends_with("comment"),
        );
        if !is_text && !is_comment && cursor.goto_first_child() {
            continue;
        }
        let Range { start, end } = node.byte_range();
        let text = source.get(start..end).unwrap_or_default();
        if is_text {
            tokens.push(Token { text: unquoted(text), class: Class::Text, start, end });
        } else if !is_comment && !matches!(text.trim(), "" | "$") {
            // The `true` of `t.true(…)` is no value.
            let is_a_property = node.kind() == "property_identifier";
            let class = if is_a_property { Class::Name } else { class_of(text, node.is_named()) };
            tokens.push(Token { text, class, start, end });
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return tokens;
            }
        }
    }
}

fn unquoted(literal: &str) -> &str {
    const QUOTES: [char; 3] = ['"', '\'', '`'];
    let after_prefix = literal.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '#');
    after_prefix.trim_end_matches('#').trim_matches(QUOTES)
}

fn class_of(text: &str, is_named: bool) -> Class {
    match text {
        "true" | "false" | "True" | "False" | "TRUE" | "FALSE" => Class::Scalar,
        "None" | "nil" | "null" | "undefined" => Class::Syntax,
        _ if text.starts_with(|c: char| c.is_ascii_digit()) => Class::Scalar,
        _ if is_named && text.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '$')) => {
            Class::Name
        }
        _ => Class::Syntax,
    }
}

impl Token<'_> {
    /// Whether it is one of these words or signs, and no string that happens to hold one.
    pub(super) fn is(&self, list: &str) -> bool {
        self.class != Class::Text && among(list, self.text)
    }

    pub(super) fn is_literal(&self) -> bool {
        matches!(self.class, Class::Text | Class::Scalar)
    }
}

/// Whether there is a token at `at`, and it is one of these.
pub(super) fn is_at(tokens: &[Token], at: Option<usize>, list: &str) -> bool {
    at.and_then(|at| tokens.get(at)).is_some_and(|token| token.is(list))
}

/// The pieces at the outermost level: single tokens, and whole groups with their brackets.
pub(super) fn pieces<'t, 'a>(mut tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    std::iter::from_fn(move || {
        let mut depth = 0_usize;
        let last = tokens.iter().position(|token| {
            match (token.class, token.text) {
                (Class::Syntax, "(" | "[" | "{" | "#[") => depth += 1,
                (Class::Syntax, ")" | "]" | "}") => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth == 0
        });
        let piece;
        (piece, tokens) = tokens.split_at(last.map_or(tokens.len(), |last| last + 1));
        (!piece.is_empty()).then_some(piece)
    })
}

/// What is between a group's brackets; `None` for a single token.
pub(super) fn inside<'t, 'a>(piece: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    match piece {
        [_, inner @ .., _] => Some(inner),
        _ => None,
    }
}

/// An expression without the brackets around all of it.
pub(super) fn bare<'t, 'a>(mut tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    for _ in 0..8 {
        match tokens {
            [open, inner @ .., _] if open.is("(") && pieces(tokens).count() == 1 => tokens = inner,
            _ => break,
        }
    }
    tokens
}

/// The number that the tokens spell, if they are nothing else.
pub(super) fn number(tokens: &[Token]) -> Option<f64> {
    let (sign, digits) = match tokens {
        [minus, digits] if minus.is("-") => (-1.0, digits),
        [digits] => (1.0, digits),
        _ => return None,
    };
    let digits = Some(digits).filter(|it| it.class == Class::Scalar)?.text.replace('_', "");
    Some(sign * digits.trim_end_matches(['L', 'l', 'f', 'd', 'n']).parse::<f64>().ok()?)
}

/// Splits at each of these separators that is in no bracket.
pub(super) fn split<'t, 'a>(tokens: &'t [Token<'a>], separators: &str) -> Vec<&'t [Token<'a>]> {
    let (mut parts, mut start, mut at) = (Vec::new(), 0, 0);
    for piece in pieces(tokens) {
        if matches!(piece, [token] if token.is(separators)) {
            parts.push(&tokens[start..at]);
            start = at + 1;
        }
        at += piece.len();
    }
    parts.push(&tokens[start..]);
    parts.retain(|part| !part.is_empty());
    parts
}

/// The tokens as one text that neither a formatter nor the import of a type would change.
pub(super) fn spelling(tokens: &[Token]) -> String {
    spelled(tokens, |token| token.text)
}

/// The same, with every literal blanked.
pub(super) fn shape(tokens: &[Token]) -> String {
    spelled(tokens, |token| if token.is_literal() { "_" } else { token.text })
}

fn spelled<'a>(tokens: &[Token<'a>], text: impl Fn(&Token<'a>) -> &'a str) -> String {
    let mut words = Vec::new();
    for token in tokens.iter().filter(|token| !token.is(", ;")) {
        while let [.., module, "::"] = words[..]
            && str::starts_with(module, char::is_lowercase)
            && token.text.starts_with(char::is_uppercase)
            && token.text.contains(char::is_lowercase)
        {
            words.truncate(words.len() - 2);
        }
        words.push(text(token));
    }
    words.join(" ")
}

/// The literals, with strings broken into words so that a row written as `"1, 2, 3"` holds its numbers.
pub(super) fn values(tokens: &[Token]) -> Vec<String> {
    let mut values = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match token.class {
            Class::Scalar if is_at(tokens, at.checked_sub(1), "-") => values.push(format!("-{}", token.text)),
            Class::Scalar => values.push(token.text.to_lowercase()),
            Class::Text if !is_caption(tokens, at) => values.extend(words(token.text)),
            Class::Text | Class::Name | Class::Syntax => {}
        }
    }
    values
}

/// What is left of `values` when each of `taken` has cancelled one.
pub(super) fn without(values: &[String], taken: &[String]) -> Vec<String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for value in taken {
        *counts.entry(value).or_default() += 1;
    }
    let is_left = |value: &&String| {
        counts.get_mut(value.as_str()).filter(|count| **count > 0).map(|count| *count -= 1).is_none()
    };
    values.iter().filter(is_left).cloned().collect()
}

pub(super) fn holds(have: &[String], wanted: &[String]) -> bool {
    without(wanted, have).is_empty()
}

pub(super) fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '.' | '_'));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// A string that is for people to read, and that a rewrite is free to drop.
pub(super) fn is_caption(tokens: &[Token], at: usize) -> bool {
    let after =
        |signs, names| is_at(tokens, at.checked_sub(1), signs) && is_at(tokens, at.checked_sub(2), names);
    after("(", "Run subTest step Log Logf log print println Fatal Fatalf Errorf Skip Skipf as because")
        || after(": =", "desc description id label msg")
        || (after("(", "expect expect_err") && is_at(tokens, at.checked_sub(3), ".") && at > 3)
}

pub(super) fn names<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    tokens.iter().filter(|token| token.class == Class::Name).map(|token| token.text)
}

/// The names that are called.
pub(super) fn callees<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    tokens.windows(2).filter(|pair| pair[0].class == Class::Name && pair[1].is("(")).map(|pair| pair[0].text)
}

/// The names that are reached through another.
pub(super) fn members<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    tokens
        .windows(2)
        .filter(|pair| pair[0].is(". -> ?.") && pair[1].class == Class::Name)
        .map(|pair| pair[1].text)
}

/// A call, or a run of them: `expect(a).not.toBe(b)` has the names `expect`, `not` and `toBe`, and two groups.
pub(super) struct Chain<'t, 'a> {
    /// Without a leading `self` or `this`.
    pub(super) names: Vec<&'a str>,
    /// What is between each pair of brackets, and the name before them.
    pub(super) groups: Vec<(&'a str, &'t [Token<'a>])>,
}

impl<'t, 'a> Chain<'t, 'a> {
    pub(super) fn of(tokens: &'t [Token<'a>]) -> Self {
        let (mut names, mut groups) = (Vec::new(), Vec::new());
        for piece in pieces(tokens) {
            match (piece, inside(piece)) {
                (_, Some(inner)) => groups.push((names.last().copied().unwrap_or_default(), inner)),
                ([token], _) if token.class == Class::Name && !token.is("self this") => {
                    names.push(token.text);
                }
                _ => {}
            }
        }
        Self { names, groups }
    }

    pub(super) fn first(&self) -> &'a str {
        self.names.first().copied().unwrap_or_default()
    }

    pub(super) fn last(&self) -> &'a str {
        self.names.last().copied().unwrap_or_default()
    }

    pub(super) fn has(&self, list: &str) -> bool {
        self.names.iter().any(|name| among(list, name))
    }
}
