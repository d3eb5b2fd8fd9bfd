//! Claude Code.

use jiff::Timestamp;
use serde_json::Value;
use workhorse_engine::agent::{SkillRules, Usage};

use super::json::{self, items, text};
use super::{Backend, Ending, Facts, Invocation, Reader, UNSUPERVISED, schema};
use crate::failure::one_line;
use crate::{Billing, Class, Failure, Request, Settings};

pub(super) const BACKEND: Backend = Backend {
    name: "claude",
    install: "npm install -g @anthropic-ai/claude-code",
    compacts: true,
    billing: Billing::Cost,
    skills: SkillRules {
        folders: &[super::CLAUDE_SKILLS],
        prompt_folders: &[".claude/commands"],
        folders_at_home: &[super::CLAUDE_SKILLS],
        prompt_folders_at_home: &[".claude/commands"],
        reads_extra_dirs: true,
        load_prefix: Some('/'),
    },
    belongings: super::belongings::CLAUDE,
    permissions: |settings| if settings.root { ROOT_PERMISSIONS } else { UNSUPERVISED },
    invoke: |request, settings| Ok(invoke(request, settings)),
};

const NAMED_DENIALS: usize = 5;
const ROOT_PERMISSIONS: &str = "as root, allowed to edit files and run any shell command without asking";

fn invoke(request: &Request, settings: &Settings) -> Invocation {
    let tuning = request.tuning;
    let (must_compact, wants_object) = (request.compacting, request.task.shape.is_some());
    let mut call = Invocation::new(Stream { must_compact, wants_object, ..Stream::default() });
    call.args(["-p", "--output-format", "stream-json", "--verbose"]);
    if settings.root {
        call.args(["--permission-mode", "acceptEdits", "--allowedTools", "Bash,Skill,WebFetch,WebSearch"]);
    } else {
        call.args(["--dangerously-skip-permissions"]);
    }
    call.option("--model", &tuning.model)
        .option("--effort", &tuning.effort)
        .option("--max-turns", tuning.max_turns.map(|turns| turns.to_string()))
        .option("--max-budget-usd", tuning.max_budget_usd.map(|dollars| dollars.to_string()))
        .option("--json-schema", request.schema.and_then(schema::plain).map(|schema| schema.to_string()))
        .option("--add-dir", &request.task.extra_dirs)
        .option("--resume", request.session.map(|session| &session.id));
    call
}

#[derive(Default)]
struct Stream {
    /// A compaction was asked for and has not been confirmed.
    must_compact: bool,
    wants_object: bool,
    has_background_tasks: bool,
    /// The reset of the allowance that last refused a request.
    resets: Option<Timestamp>,
    result: Option<Result<String, Failure>>,
}

impl Reader for Stream {
    fn line(&mut self, line: &str, facts: &mut Facts) {
        let Some(event) = json::event(line, facts) else { return };
        match (text(&event["type"]), text(&event["subtype"])) {
            ("system", "init") => {
                facts.name_session(text(&event["session_id"]));
                self.result = None;
                facts.back_to_work();
            }
            ("system", "background_tasks_changed") => {
                self.has_background_tasks = !items(&event["tasks"]).is_empty();
            }
            ("system", "compact_boundary") => self.must_compact = false,
            ("rate_limit_event", _) => {
                let info = &event["rate_limit_info"];
                let resets = info["resetsAt"].as_i64().filter(|_| info["status"] == "rejected");
                self.resets = resets.and_then(|seconds| Timestamp::from_second(seconds).ok());
            }
            ("assistant", _) => {
                self.result = None;
                facts.back_to_work();
                for block in
                    items(&event["message"]["content"]).iter().filter(|block| block["type"] == "tool_use")
                {
                    if block["name"] != "StructuredOutput" {
                        facts.act(text(&block["name"]), json::subject(&block["input"]));
                    }
                }
            }
            ("result", _) => {
                facts.usage += usage(&event);
                for denied in items(&event["permission_denials"]).iter().take(NAMED_DENIALS) {
                    let call =
                        format!("{} {}", text(&denied["tool_name"]), json::subject(&denied["tool_input"]));
                    tracing::warn!("claude's permissions denied it this: {}", one_line(&call, 200));
                }
                let result = self.judge(&event);
                if !result.as_ref().is_ok_and(|reply| self.is_interim(&event, reply)) {
                    facts.settle();
                }
                self.result = Some(result);
            }
            _ => {}
        }
    }

    fn verdict(&self, ending: &Ending) -> Option<Result<String, Failure>> {
        self.result.clone().or_else(|| ending.refusal("No conversation found", Class::LostSession))
    }

    fn last_error(&self) -> Option<Failure> {
        self.resets.map(|resets| Failure::new(Class::Cap(Some(resets)), "the usage limit was reached"))
    }
}

impl Stream {
    /// Whether another result is to be expected. A resumed conversation may begin with one that no
    /// model gave, and an agent may end its message to wait for a command in the background.
    fn is_interim(&self, result: &Value, reply: &str) -> bool {
        result["num_turns"] == 0 || (self.has_background_tasks && self.wants_object && !reply.contains('{'))
    }

    fn judge(&self, result: &Value) -> Result<String, Failure> {
        let subtype = text(&result["subtype"]);
        if result["is_error"] != true && !subtype.starts_with("error") {
            return match &result["structured_output"] {
                _ if self.must_compact => {
                    Err(Failure::new(Class::Overflow, "the conversation was not compacted"))
                }
                Value::Null => Ok(text(&result["result"]).to_owned()),
                object => Ok(object.to_string()),
            };
        }
        let said: Vec<_> = items(&result["errors"]).iter().chain([&result["result"]]).map(text).collect();
        let said = said.join(" ");
        let class = match (subtype, text(&result["api_error"])) {
            ("error_max_budget_usd" | "error_max_turns", _) => Class::Limit,
            ("error_max_structured_output_retries", _) => Class::BadReply,
            (_, "usage_limit_reached") => Class::Cap(self.resets),
            (_, "connection_failed" | "request_timeout") => Class::Transient,
            (_, "no_credential") => Class::Fatal,
            _ if result["terminal_reason"] == "prompt_too_long" => Class::Overflow,
            _ if said.contains("No conversation found") => Class::LostSession,
            _ => match Class::of_response(result["api_error_status"].as_u64(), &said) {
                Class::Cap(_) => Class::Cap(self.resets),
                Class::Transient | Class::Unknown if self.resets.is_some() => Class::Cap(self.resets),
                class => class,
            },
        };
        Err(Failure::new(class, if said.trim().is_empty() { subtype } else { &said }))
    }
}

fn usage(result: &Value) -> Usage {
    // Where this field exists, `total_cost_usd` covers the whole conversation. `usage` leaves out subagents.
    let Some(models) = result["model_usage_since_last_result"].as_object() else {
        let tokens = &result["usage"];
        return Usage {
            input_tokens: tokens["input_tokens"].as_u64(),
            output_tokens: tokens["output_tokens"].as_u64(),
            cache_read_input_tokens: tokens["cache_read_input_tokens"].as_u64(),
            cache_creation_input_tokens: tokens["cache_creation_input_tokens"].as_u64(),
            reasoning_output_tokens: None,
            total_cost_usd: result["total_cost_usd"].as_f64(),
        };
    };
    let mut total = Usage::default();
    for model in models.values() {
        total += Usage {
            input_tokens: model["inputTokens"].as_u64(),
            output_tokens: model["outputTokens"].as_u64(),
            cache_read_input_tokens: model["cacheReadInputTokens"].as_u64(),
            cache_creation_input_tokens: model["cacheCreationInputTokens"].as_u64(),
            reasoning_output_tokens: model["thinkingTokens"].as_u64(),
            total_cost_usd: model["costUSD"].as_f64(),
        };
    }
    total
}
