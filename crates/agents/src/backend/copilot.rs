//! GitHub's Copilot CLI.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use serde_json::Value;
use workhorse_engine::agent::{SkillRules, Usage};
use workhorse_files::{MIB, read_text};

use super::json::{self, text};
use super::{Backend, Ending, Facts, Invocation, Reader, UNSUPERVISED, share};
use crate::{Billing, Class, Failure, Request};

pub(super) const BACKEND: Backend = Backend {
    name: "copilot",
    install: "npm install -g @github/copilot",
    compacts: false,
    billing: Billing::Tokens,
    skills: SkillRules {
        folders: &[".github/skills", super::SHARED_SKILLS, super::CLAUDE_SKILLS],
        prompt_folders: &[".github/prompts"],
        folders_at_home: &[super::SHARED_SKILLS],
        load_prefix: Some('/'),
        ..super::PLAIN_SKILLS
    },
    belongings: super::belongings::COPILOT,
    permissions: |_| UNSUPERVISED,
    invoke: |request, _| Ok(invoke(request)),
};

fn invoke(request: &Request) -> Invocation {
    let usage_file = request.launch.folder.join("copilot-usage.json");
    let used_before = request.session.map(|session| session.used).unwrap_or_default();
    let mut call =
        Invocation::new(Stream { usage_file: usage_file.clone(), used_before, ..Stream::default() });
    call.args(["--output-format", "json", "--allow-all", "--no-ask-user"])
        .option("--model", &request.tuning.model)
        .option("--reasoning-effort", &request.tuning.effort)
        .option("--add-dir", &request.task.extra_dirs)
        .option("--usage-output-file", [usage_file]);
    // It names its conversation only at the end, too late for a crash, so we choose the id.
    let id = request.session.map_or_else(random_uuid, |session| session.id.clone());
    // `--session-id` would resume too, but silently starts afresh if the conversation is gone.
    call.args([format!("{}={id}", if request.session.is_some() { "--resume" } else { "--session-id" })]);
    call.session = Some(id);
    call.writes_launch_folder = true;
    call
}

fn random_uuid() -> String {
    let [high, low] = [0, 1].map(|half| format!("{:016x}", RandomState::new().hash_one(half)));
    format!("{}-{}-4{}-a{}-{}", &high[..8], &high[8..12], &high[13..], &low[1..4], &low[4..])
}

#[derive(Default)]
struct Stream {
    /// Its stream counts no tokens; this file has the conversation's totals.
    usage_file: PathBuf,
    used_before: Usage,
    reply: String,
    /// The provider's own answer to the last request that failed.
    response: String,
    error: Option<Failure>,
    exit_code: Option<i64>,
}

impl Reader for Stream {
    fn line(&mut self, line: &str, facts: &mut Facts) {
        let Some(event) = json::event(line, facts) else { return };
        let data = &event["data"];
        match text(&event["type"]) {
            "assistant.message" => {
                text(&data["content"]).clone_into(&mut self.reply);
                (self.response, self.error) = (String::new(), None);
            }
            "tool.execution_start" => facts.act(text(&data["toolName"]), json::subject(&data["arguments"])),
            "model.call_failure" => text(&data["errorMessage"]).clone_into(&mut self.response),
            "session.error" => self.error = Some(self.failure(data)),
            "result" => {
                self.exit_code = event["exitCode"].as_i64().or(Some(0));
                facts.settle();
            }
            _ => {}
        }
    }

    fn verdict(&self, ending: &Ending) -> Option<Result<String, Failure>> {
        match self.exit_code {
            Some(0) => Some(Ok(self.reply.clone())),
            Some(_) => self.error.clone().map(Err),
            None => (ending.refusal("No session, task, or name matched", Class::LostSession))
                .or_else(|| ending.refusal("No authentication information found", Class::Fatal)),
        }
    }

    fn last_error(&self) -> Option<Failure> {
        self.error.clone()
    }

    fn usage(&self) -> Option<Usage> {
        let report: Value = serde_json::from_str(&read_text(&self.usage_file, MIB).ok()?).ok()?;
        let mut total = Usage::default();
        for tokens in report["modelMetrics"].as_object()?.values().map(|model| &model["usage"]) {
            total += Usage {
                input_tokens: tokens["inputTokens"].as_u64(),
                output_tokens: tokens["outputTokens"].as_u64(),
                cache_read_input_tokens: tokens["cacheReadTokens"].as_u64(),
                cache_creation_input_tokens: tokens["cacheWriteTokens"].as_u64(),
                reasoning_output_tokens: tokens["reasoningTokens"].as_u64(),
                total_cost_usd: None,
            };
        }
        Some(share(total, self.used_before))
    }
}

impl Stream {
    fn failure(&self, error: &Value) -> Failure {
        let said = format!("{} {}", text(&error["message"]), self.response);
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
        let class = match (text(&error["errorType"]), error["statusCode"].as_u64()) {
            ("authentication", _) => Class::Fatal,
            (_, None) if says(&["No response was returned"]) => Class::BadReply,
            (_, None) if says(&["Could not connect", "Failed native model HTTP request"]) => Class::Transient,
            ("rate_limit", None) => Class::of_response(Some(429), &said),
            (_, status) => Class::of_response(status, &said),
        };
        Failure::new(class, &said)
    }
}
