//! A shell command in a plan, with what is asserted about its output.

use std::time::Duration;

use workhorse_files::phrase::listed;

use super::Mechanism;
use super::read::operation;
use super::tokens::Tokens;
use crate::SpecDir;
use crate::fields::Fields;
use crate::spec_dir::{LOG, MANIFEST};
use crate::text::pattern;

const ASSERTIONS: [&str; 3] = ["assert_contains", "expect_http", "assert_count"];

#[derive(Debug, Default)]
pub(crate) struct Command {
    pub id: Option<String>,
    pub label: Option<String>,
    pub cmd: String,
    pub timeout: Duration,
    pub out: Option<String>,
    pub assert_contains: Option<String>,
    pub expect_http: Option<u32>,
    pub assert_count: Option<u32>,
    /// Each key, with the path into stdout's JSON that fills it.
    pub capture: Vec<(String, String)>,
}

impl Command {
    pub(super) fn read_action(
        action: &Fields,
        how: Mechanism,
        spec: &SpecDir,
        tokens: &Tokens,
    ) -> Option<Self> {
        let (key, name) = operation(action)?;
        if (key, name.as_str()) != ("do", "command") {
            action.report(format_args!(
                "a `command` target has no `{key}: {name}`; use `do: command` with `cmd` and one of {}",
                listed(ASSERTIONS)
            ));
            return None;
        }
        Some(Self::read(action, how, spec, tokens))
    }

    pub(super) fn read(fields: &Fields, mechanism: Mechanism, spec: &SpecDir, tokens: &Tokens) -> Self {
        let command = Self {
            id: fields.text("id"),
            label: fields.text("label"),
            cmd: fields.need("cmd", "the shell command to run"),
            timeout: fields.timeout(60),
            out: fields.text("out").filter(|out| !out.is_empty()),
            assert_contains: fields.text("assert_contains"),
            expect_http: fields.number("expect_http", 100..=599),
            assert_count: fields.number("assert_count", 0..=u32::MAX),
            capture: fields.text_map("capture"),
        };

        let looks_like_one = |key: &str| key.starts_with("assert") || key.starts_with("expect_");
        for key in fields.keys().filter(|key| looks_like_one(key) && !ASSERTIONS.contains(&key.as_str())) {
            fields.report(format_args!("`{key}` would never be checked; use one of {}", listed(ASSERTIONS)));
        }
        if let Some(Err(problem)) = command.out.as_ref().map(|out| Self::out_name(spec, &tokens.expand(out)))
        {
            fields.report(problem);
        }
        if let Some(bare) = pattern!(r"(?:^|[^\w./-])(?:\./)?qa/(steps|asserts)/").captures(&command.cmd) {
            fields.report(format_args!(
                "commands run at the repository root, where `qa/{0}/` is another place; write `{{{{qa_dir}}}}/{0}/`",
                &bare[1]
            ));
        }
        let unstable =
            pattern!(r"\$\(\s*(date\b|uuidgen|openssl rand)|\$\{?RANDOM\b|\buuid\.uuid[14]\b|\buuid[14]\(");
        if let Some(found) = unstable.find(&command.cmd).filter(|_| mechanism != Mechanism::Fixture) {
            fields.report(format_args!(
                "`{}` differs on every call; generate the value once in a `fixture` scenario, `capture` it and reuse it",
                found.as_str()
            ));
        }
        command
    }

    /// The spec-relative name of an `out` file, which must be under `qa/` and not one of the runner's own.
    pub(crate) fn out_name(spec: &SpecDir, out: &str) -> Result<String, String> {
        let ours = |name: &str| [LOG, MANIFEST, "qa/steps", "qa/asserts"].contains(&name);
        spec.name_in_qa(out).filter(|name| !ours(name)).ok_or_else(|| {
            format!("`out` `{out}` must be a file of its own under the spec folder's `qa/`, such as `qa/steps/name.txt`")
        })
    }

    /// Whether it checks anything that a story could have changed.
    pub(super) fn asserts(&self) -> bool {
        let banner =
            pattern!(r"(?i)^([\w-]*[_ -])?(exit([_ -]?(code|status))?|return[_ -]?code|rc)\s*[:=]\s*0$");
        let telling = |text: &str| !text.is_empty() && !banner.is_match(text);
        self.expect_http.is_some()
            || self.assert_count.is_some()
            || self.assert_contains.as_deref().map(str::trim).is_some_and(telling)
    }
}
