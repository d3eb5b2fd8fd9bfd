//! `{{name}}` tokens, and how their values enter text and shell commands.

use std::collections::BTreeMap;

use regex::{Captures, Regex};
use workhorse_process::shell_word;

use super::Plan;
use crate::SpecDir;
use crate::text::pattern;

/// The value of every token. A token that is not known stays as written, so `{{.State}}` reaches its tool.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tokens(BTreeMap<String, String>);

/// A command ready for the shell, and the variables that it refers to.
#[derive(Debug, Default)]
pub(crate) struct Script {
    pub text: String,
    pub env: Vec<(String, String)>,
}

fn token() -> &'static Regex {
    pattern!(r"\{\{\s*(\w[\w.-]*)\s*\}\}")
}

/// The names of the tokens in a text.
pub(crate) fn names(text: &str) -> impl Iterator<Item = &str> {
    token().captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// The key of the plan under which a token must be defined.
pub(super) fn section(name: &str) -> Option<&'static str> {
    match name.split_once('.')?.0 {
        "env" => Some("env"),
        "input" => Some("inputs"),
        "secret" => Some("secrets"),
        _ => None,
    }
}

impl Tokens {
    pub(crate) fn new(run_id: &str, story: &str, env: &BTreeMap<String, String>, spec: &SpecDir) -> Self {
        let mut tokens =
            Self(env.iter().map(|(name, value)| (format!("env.{name}"), value.clone())).collect());
        tokens.set("run_id", run_id);
        tokens.set("story", story);
        tokens.set("qa_dir", spec.qa().to_string_lossy());
        tokens
    }

    /// Everything a plan defines. Its secrets are known by name, and stand for their names until they are set.
    pub(crate) fn without_secrets(plan: &Plan, spec: &SpecDir) -> Self {
        let mut tokens = Self::new(&plan.run_id, &plan.story, &plan.env, spec);
        for (name, path) in &plan.inputs {
            tokens.set(format!("input.{name}"), path.to_string_lossy());
        }
        for name in plan.secrets.keys() {
            tokens.set(format!("secret.{name}"), format!("{{{{secret.{name}}}}}"));
        }
        tokens
    }

    pub(crate) fn set(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.0.insert(name.into(), value.into());
    }

    pub(crate) fn knows(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(crate) fn expand(&self, text: &str) -> String {
        let value = |found: &Captures| self.0.get(&found[1]).map_or(&found[0], String::as_str).to_owned();
        token().replace_all(text, value).into_owned()
    }

    /// Why it is useless to look for `text`: its tokens have left nothing of it.
    pub(crate) fn emptied(&self, text: &str) -> Option<String> {
        (names(text).next().is_some() && self.expand(text).trim().is_empty()).then(|| {
            format!("`{text}` expands to nothing, so looking for it checks nothing; give it a value")
        })
    }

    /// Expands a shell command so that a value stays text, whatever it holds.
    ///
    /// The plan's own `env` is part of the command and goes in as written, as does any plain word. Every other
    /// value, and any secret, travels in a variable that is quoted to suit the place of the token.
    pub(crate) fn script(&self, cmd: &str) -> Script {
        let (mut script, mut copied) = (Script::default(), 0);
        for found in token().captures_iter(cmd) {
            let (name, whole) = (&found[1], found.get_match());
            let Some(value) = self.0.get(name) else { continue };
            script.text.push_str(&cmd[copied..whole.start()]);
            copied = whole.end();

            let is_secret = name.starts_with("secret.") || self.holds_secret(value);
            let plain = pattern!(r"^[\w./:@%+=,-]+$").is_match(value) && !is_secret;
            let variable = format!("OSTLER_TOKEN_{}", script.env.len());
            let reference = match quoting_after(&script.text) {
                _ if plain || name.starts_with("env.") => None,
                Quoting::Verbatim if is_secret => return Script::refusal(&exposed(name)),
                Quoting::Verbatim if ends_here_document(&script.text, value) => {
                    return Script::refusal(&format!(
                        "`{name}` holds the line that ends its here-document; choose another delimiter"
                    ));
                }
                Quoting::Verbatim => None,
                Quoting::Bare => Some(format!("\"${{{variable}}}\"")),
                Quoting::Double => Some(format!("${{{variable}}}")),
                Quoting::Single => Some(format!("'\"${{{variable}}}\"'")),
            };
            script.text.push_str(reference.as_ref().unwrap_or(value));
            script.env.extend(reference.map(|_| (variable, value.clone())));
        }
        script.text.push_str(&cmd[copied..]);
        script
    }

    /// A captured value can be a secret too, as when a server sends one back. A short one, such as `admin`,
    /// is part of other words by chance.
    fn holds_secret(&self, value: &str) -> bool {
        let mut secrets = self.0.iter().filter(|(name, _)| name.starts_with("secret."));
        secrets.any(|(_, secret)| value == secret || (secret.len() >= 8 && value.contains(secret)))
    }
}

/// Why a command must not run, if it has a secret where no variable can stand in for it.
pub(super) fn exposure(cmd: &str) -> Option<String> {
    let is_verbatim =
        |found: &Captures| quoting_after(&cmd[..found.get_match().start()]) == Quoting::Verbatim;
    let mut secrets = token().captures_iter(cmd).filter(|found| found[1].starts_with("secret."));
    secrets.find(is_verbatim).map(|found| exposed(&found[1]))
}

fn exposed(name: &str) -> String {
    format!(
        "`{name}` is secret, and in a quoted here-document it would show in the list of processes; take the \
         quotes off the delimiter"
    )
}

impl Script {
    /// A command that fails, in place of one that is not safe to run.
    fn refusal(why: &str) -> Self {
        let why = format!("not run, because {why}");
        Self { text: format!("echo {} >&2; exit 2", shell_word(&why)), env: Vec::new() }
    }
}

/// Whether a line of `value` closes the here-document that is open after `prefix`.
fn ends_here_document(prefix: &str, value: &str) -> bool {
    let line_start = prefix.rfind('\n').map_or(0, |at| at + 1);
    let (above, begun) = prefix.split_at(line_start);
    [begun, value].concat().lines().any(|line| quoting_after(&[above, line].concat()) != Quoting::Verbatim)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Bare,
    Single,
    /// Double quotes, or a here-document that expands variables.
    Double,
    /// A here-document that expands nothing.
    Verbatim,
}

/// How the shell would read whatever comes after `prefix`.
fn quoting_after(prefix: &str) -> Quoting {
    let mut open = Vec::new();
    let mut here_document = None;
    let (mut rest, mut previous) = (prefix, ' ');
    while let Some(c) = rest.chars().next() {
        let mut taken = c.len_utf8();
        match (open.last().copied().unwrap_or(Quoting::Bare), c) {
            (Quoting::Single, '\'') | (Quoting::Double, '"') | (Quoting::Bare, ')') => drop(open.pop()),
            (Quoting::Single, _) => {}
            (_, '\\') => taken += rest[1..].chars().next().map_or(0, char::len_utf8),
            (Quoting::Bare, '\'') => open.push(Quoting::Single),
            (Quoting::Bare, '"') => open.push(Quoting::Double),
            (Quoting::Bare, '(') => open.push(Quoting::Bare),
            (Quoting::Double, '(') if previous == '$' => open.push(Quoting::Bare),
            (Quoting::Bare, '#') if previous.is_whitespace() => taken = rest.find('\n').unwrap_or(rest.len()),
            (Quoting::Bare, '<') if previous != '<' => {
                if let Some(found) = pattern!(r#"^<<-?\s*(['"\\]?)([A-Za-z_]\w*)['"]?"#).captures(rest) {
                    let quoting = if found[1].is_empty() { Quoting::Double } else { Quoting::Verbatim };
                    here_document = Some((found[2].to_owned(), quoting));
                    taken = found[0].len();
                }
            }
            (Quoting::Bare, '\n') => {
                if let Some((end, quoting)) = here_document.take() {
                    let mut lines = rest[1..].split_inclusive('\n').inspect(|line| taken += line.len());
                    if !lines.any(|line| line.trim() == end) {
                        return quoting;
                    }
                }
            }
            _ => {}
        }
        (rest, previous) = (&rest[taken..], c);
    }
    open.last().copied().unwrap_or(Quoting::Bare)
}
