//! OpenAI's Codex CLI. Its failures have only text.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::Value;
use workhorse_engine::agent::{SkillRules, Usage};

use super::json::{self, items, text};
use super::{Backend, Ending, Facts, Invocation, Reader, UNSUPERVISED, schema, share};
use crate::failure::pattern;
use crate::{Billing, Class, Failure, Request, Settings};

pub(super) const BACKEND: Backend = Backend {
    name: "codex",
    install: "npm install -g @openai/codex",
    compacts: false,
    billing: Billing::Tokens,
    skills: SkillRules {
        folders: &[super::SHARED_SKILLS],
        prompt_folders: &[".agents/prompts"],
        folders_at_home: &[super::SHARED_SKILLS],
        load_prefix: Some('$'),
        ..super::PLAIN_SKILLS
    },
    belongings: super::belongings::CODEX,
    permissions: |_| UNSUPERVISED,
    invoke,
};

fn invoke(request: &Request, _: &Settings) -> Result<Invocation> {
    let used_before = request.session.map(|session| session.used).unwrap_or_default();
    let mut call = Invocation::new(Stream { used_before, ..Stream::default() });
    let effort = request.tuning.effort.as_deref().map(Value::from);
    call.args(["exec"])
        .option("--add-dir", &request.task.extra_dirs)
        .args(request.session.map(|_| "resume"))
        .args(["--json", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"])
        // Unlike `--disable`, this is no error in a version that lacks the feature.
        .args(["-c", "features.unbounded_connection_retries=false"])
        .option("-m", &request.tuning.model)
        .option("-c", effort.map(|quoted| format!("model_reasoning_effort={quoted}")));
    if let Some(schema) = request.schema.and_then(schema::strict) {
        let path = request.launch.folder.join("schema.json");
        workhorse_files::replace_unsynced(&path, schema.to_string())?;
        call.option("--output-schema", [path]);
    }
    call.args(request.session.map(|session| &session.id)).args(["-"]);
    Ok(call)
}

#[derive(Default)]
struct Stream {
    /// It reports totals for the whole thread.
    used_before: Usage,
    message: String,
    /// These also occur in good turns.
    notice: Option<Failure>,
    result: Option<Result<String, Failure>>,
}

impl Reader for Stream {
    fn line(&mut self, line: &str, facts: &mut Facts) {
        let Some(event) = json::event(line, facts) else { return };
        let item = &event["item"];
        match (text(&event["type"]), text(&item["type"])) {
            ("thread.started", _) => facts.name_session(text(&event["thread_id"])),
            ("item.completed", "agent_message") => text(&item["text"]).clone_into(&mut self.message),
            ("item.started", "command_execution") => facts.act("run", text(&item["command"])),
            ("item.started", "mcp_tool_call") => facts.act(text(&item["server"]), text(&item["tool"])),
            ("item.completed", "file_change") => {
                for change in items(&item["changes"]) {
                    facts.act(text(&change["kind"]), text(&change["path"]));
                }
            }
            ("error", _) => self.notice = Some(failure(text(&event["message"]))),
            ("turn.completed", _) => {
                facts.usage = share(usage(&event["usage"]), self.used_before);
                self.result = Some(Ok(self.message.clone()));
                facts.settle();
            }
            ("turn.failed", _) => {
                self.result = Some(Err(failure(text(&event["error"]["message"]))));
                facts.settle();
            }
            _ => {}
        }
    }

    fn verdict(&self, ending: &Ending) -> Option<Result<String, Failure>> {
        self.result.clone().or_else(|| ending.refusal("no rollout found", Class::LostSession))
    }

    fn last_error(&self) -> Option<Failure> {
        self.notice.clone()
    }
}

fn failure(message: &str) -> Failure {
    static STATUS: LazyLock<Regex> = LazyLock::new(|| pattern(r"status:? ([45][0-9]{2})\b"));
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    let class = match STATUS.captures(message).and_then(|found| found[1].parse().ok()) {
        // The provider refused our schema; the next attempt goes without it.
        _ if says(&["invalid_json_schema", "Invalid schema"]) => Class::BadReply,
        _ if says(&["Quota exceeded", "Missing environment variable"]) => Class::Fatal,
        None if says(&["high demand", "stream disconnected"]) => Class::Transient,
        status => Class::of_response(status, message),
    };
    Failure::new(class, message)
}

fn usage(tokens: &Value) -> Usage {
    Usage {
        input_tokens: tokens["input_tokens"].as_u64(),
        output_tokens: tokens["output_tokens"].as_u64(),
        cache_read_input_tokens: tokens["cached_input_tokens"].as_u64(),
        cache_creation_input_tokens: tokens["cache_write_input_tokens"].as_u64(),
        reasoning_output_tokens: tokens["reasoning_output_tokens"].as_u64(),
        total_cost_usd: None,
    }
}
