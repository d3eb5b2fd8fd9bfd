//! Hiding secrets in text that is about to be logged, stored or exported.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{PoisonError, RwLock};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::Secret;

static KNOWN: RwLock<Redactor> = RwLock::new(Redactor::new());

const MASK: &str = "••••";
/// A value shorter than this would match ordinary words.
pub(crate) const DISTINCTIVE: usize = 8;
/// Prefixes of well-known tokens, each followed by at least [`TOKEN_BODY`] token characters.
const SHAPES: &[&str] = &["sk-", "ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "hvs.", "AKIA"];
const TOKEN_BODY: usize = 16;
/// The character that starts a terminal code, and how JSON, programs and shells write it.
const ESCAPES: &[&str] = &["\x1b", r"\u001b", r"\u001B", r"\u{1b}", r"\x1b", r"\x1B", r"\033", r"\e", "^["];
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Replaces with `••••` every [`Secret`] of 8 bytes or more made so far (raw, base64, URL- or
/// JSON-escaped) and anything shaped like a well-known token.
pub fn redact(text: &str) -> Cow<'_, str> {
    let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
    hide(text, |text| known.matches(text).chain(token_shapes(text)).collect())
}

pub(crate) fn remember(value: &str) {
    if value.len() >= DISTINCTIVE {
        KNOWN.write().unwrap_or_else(PoisonError::into_inner).learn(value);
    }
}

/// Hides a chosen set of secrets, however short, and nothing else.
#[derive(Clone, Default)]
pub struct Redactor {
    forms: Vec<String>,
}

impl Redactor {
    /// A redactor that knows no secret yet.
    pub const fn new() -> Self {
        Self { forms: Vec::new() }
    }

    /// Also hides `secret`.
    pub fn add(&mut self, secret: &Secret) {
        self.learn(secret.expose());
    }

    /// `text` with the secrets masked.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        hide(text, |text| self.matches(text).collect())
    }

    fn learn(&mut self, value: &str) {
        let in_url = utf8_percent_encode(value, URL_ESCAPED).to_string();
        let plain = [value.to_owned(), in_url.replace("%20", "+"), in_url, json_escaped(value)];
        for form in plain.into_iter().chain(base64_forms(value)) {
            if !form.is_empty() && !self.forms.contains(&form) {
                self.forms.push(form);
            }
        }
    }

    fn matches(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.forms.iter().flat_map(move |form| occurrences(text, form).map(|at| at..at + form.len()))
    }
}

impl std::fmt::Debug for Redactor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Redactor(..)")
    }
}

fn occurrences(text: &str, needle: &str) -> impl Iterator<Item = usize> {
    // `contains` is vectorised and nearly always says no.
    text.contains(needle).then(|| text.match_indices(needle).map(|(at, _)| at)).into_iter().flatten()
}

fn token_shapes(text: &str) -> impl Iterator<Item = Range<usize>> {
    let in_token = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    SHAPES.iter().flat_map(move |prefix| {
        let mut scanned = 0;
        occurrences(text, prefix).filter_map(move |at| {
            let (before, after) = (&text.as_bytes()[..at], &text.as_bytes()[at + prefix.len()..]);
            let starts_word = !before.last().is_some_and(u8::is_ascii_alphanumeric) || ends_in_escape(before);
            if !starts_word || at < scanned {
                return None;
            }
            let body = after.iter().take_while(|byte| in_token(byte)).count();
            scanned = at + prefix.len() + body;
            (body >= TOKEN_BODY && !is_slug(&after[..body])).then_some(at..scanned)
        })
    })
}

/// Whether the last letter or digit only ends a code, such as `\n`, `%3D` or a colour, and so is part of no word.
fn ends_in_escape(text: &[u8]) -> bool {
    match text {
        [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., b'%', a, b] | [.., b'\\', b'x', a, b] | [.., b'\\', b'u', _, _, a, b] => {
            a.is_ascii_hexdigit() && b.is_ascii_hexdigit()
        }
        [code @ .., _] => {
            let opening = code.iter().rposition(|byte| !matches!(byte, b'0'..=b'?'));
            opening.is_some_and(|at| {
                matches!(code[at], b'[' | b'(')
                    && ESCAPES.iter().any(|escape| code[..at].ends_with(escape.as_bytes()))
            })
        }
        [] => false,
    }
}

/// Short lower-case words with hyphens between, as in `add-sk-locale-to-the-menu`.
fn is_slug(text: &[u8]) -> bool {
    let is_word = |word: &[u8]| word.len() < TOKEN_BODY && !word.iter().any(u8::is_ascii_uppercase);
    text.split(|&byte| byte == b'-').all(is_word)
}

/// Masks what `find` sees in the text, and in the text without its colours, which may change inside a secret.
fn hide(text: &str, find: impl Fn(&str) -> Vec<Range<usize>>) -> Cow<'_, str> {
    let mut hidden = find(text);
    if text.contains('\x1b') {
        // Where each piece between two codes starts, in `plain` and in `text`.
        let (mut plain, mut starts, mut at) = (String::new(), Vec::<(usize, usize)>::new(), 0);
        for piece in text.split('\x1b') {
            let code = if at == 0 { 0 } else { code_length(piece.as_bytes()) };
            starts.push((plain.len(), at + code));
            plain.push_str(&piece[code..]);
            at += piece.len() + 1;
        }
        let in_text = |byte: usize| {
            let (from, to) = starts[starts.partition_point(|(from, _)| *from <= byte) - 1];
            to + byte - from
        };
        for found in find(&plain) {
            let end = in_text(found.end - 1) + 1;
            hidden.push(in_text(found.start)..end);
        }
    }
    mask(text, hidden)
}

/// How many of the bytes after an escape character are its code.
fn code_length(after: &[u8]) -> usize {
    let [b'[' | b'(', rest @ ..] = after else { return 0 };
    let parameters = rest.iter().take_while(|byte| matches!(byte, b'0'..=b'?')).count();
    if rest.get(parameters).is_some_and(u8::is_ascii_alphabetic) { parameters + 2 } else { 0 }
}

fn mask(text: &str, mut hidden: Vec<Range<usize>>) -> Cow<'_, str> {
    if hidden.is_empty() {
        return Cow::Borrowed(text);
    }
    hidden.sort_by_key(|range| range.start);
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for range in hidden {
        if range.start >= done {
            masked.push_str(&text[done..range.start]);
            masked.push_str(MASK);
        }
        done = done.max(range.end);
    }
    masked.push_str(&text[done..]);
    Cow::Owned(masked)
}

fn json_escaped(value: &str) -> String {
    let quoted = serde_json::Value::from(value).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Inside a longer encoded text (`user:token`) the value starts at any of three alignments. Each
/// form is the run of characters that depends on the value alone.
fn base64_forms(value: &str) -> impl Iterator<Item = String> {
    let forms = [STANDARD_NO_PAD, URL_SAFE_NO_PAD].into_iter().flat_map(move |engine| {
        let inner = [0, 1, 2].map(|shift: usize| {
            let encoded = engine.encode([&[0; 2][..shift], value.as_bytes()].concat());
            let own = (shift * 8).div_ceil(6)..(shift + value.len()) * 8 / 6;
            encoded.get(own).unwrap_or_default().to_owned()
        });
        inner.into_iter().chain([engine.encode(value)])
    });
    forms.filter(|form| form.len() >= DISTINCTIVE)
}
