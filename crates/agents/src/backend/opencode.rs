//! opencode. It has no result event: a turn ends on a step that stops, or on an error.

use serde_json::Value;
use workhorse_engine::agent::Usage;

use super::json::{self, text};
use super::{Backend, Ending, Facts, Invocation, Reader, UNSUPERVISED, append_reply};
use crate::{Billing, Class, Failure, Request};

pub(super) const BACKEND: Backend = Backend {
    name: "opencode",
    install: "npm install -g opencode-ai",
    compacts: false,
    billing: Billing::Cost,
    skills: super::PLAIN_SKILLS,
    belongings: super::belongings::OPENCODE,
    permissions: |_| UNSUPERVISED,
    invoke: |request, _| Ok(invoke(request)),
};

/// It compacts and tries again by itself, without end; this many overflows in a row are final.
const MOST_OVERFLOWS: u32 = 3;

fn invoke(request: &Request) -> Invocation {
    let mut call = Invocation::new(Stream::default());
    call.args(["run", "--format", "json", "--auto", "--print-logs", "--log-level", "ERROR"])
        .option("-m", &request.tuning.model)
        .option("--variant", &request.tuning.effort);
    match request.session {
        Some(session) => call.args(["--session", &session.id]),
        // Without a title it asks the model for one.
        None => call.args(["--title", &request.task.name]),
    };
    call
}

#[derive(Default)]
struct Stream {
    step_text: String,
    step_used_tool: bool,
    /// The step in progress summarises the conversation, and is no reply.
    compacting: bool,
    overflows: u32,
    error: Option<Failure>,
    reply: Option<String>,
}

impl Reader for Stream {
    fn line(&mut self, line: &str, facts: &mut Facts) {
        let Some(event) = json::event(line, facts) else { return };
        let part = &event["part"];
        facts.name_session(text(&event["sessionID"]));
        if event["type"] == "step_finish" {
            facts.usage += usage(part);
        }
        match text(&event["type"]) {
            _ if self.overflows >= MOST_OVERFLOWS => {}
            "step_start" => self.go_on(facts),
            "text" if part["synthetic"] == true => self.go_on(facts),
            "text" => append_reply(&mut self.step_text, text(&part["text"])),
            "tool_use" => {
                (self.step_used_tool, self.overflows, self.error) = (true, 0, None);
                facts.act(text(&part["tool"]), json::subject(&part["state"]["input"]));
            }
            "step_finish" if self.compacting => self.compacting = false,
            "step_finish" if !self.step_used_tool && part["reason"] != "tool-calls" => {
                (self.reply, self.error) = (Some(std::mem::take(&mut self.step_text)), None);
                if part["reason"] == "stop" {
                    facts.settle();
                }
            }
            "error" => {
                let failure = failure(&event["error"]);
                self.compacting = failure.class == Class::Overflow;
                self.overflows += u32::from(self.compacting);
                (self.reply, self.error) = (None, Some(failure));
                if !self.compacting || self.overflows >= MOST_OVERFLOWS {
                    facts.settle();
                }
            }
            _ => {}
        }
    }

    fn verdict(&self, ending: &Ending) -> Option<Result<String, Failure>> {
        (self.reply.clone().map(Ok))
            .or_else(|| ending.refusal("ProviderModelNotFoundError", Class::Fatal))
            .or_else(|| self.error.clone().map(Err))
            .or_else(|| ending.refusal("Session not found", Class::LostSession))
    }
}

impl Stream {
    fn go_on(&mut self, facts: &mut Facts) {
        (self.step_text, self.step_used_tool, self.reply) = (String::new(), false, None);
        facts.back_to_work();
    }
}

fn failure(error: &Value) -> Failure {
    let data = &error["data"];
    let said =
        format!("{}: {} {}", text(&error["name"]), text(&data["message"]), text(&data["responseBody"]));
    let class = match (text(&error["name"]), data["statusCode"].as_u64()) {
        ("ContextOverflowError", _) => Class::Overflow,
        (_, None) if data["isRetryable"] == true => Class::Transient,
        (_, status) => Class::of_response(status, &said),
    };
    Failure::new(class, &said)
}

fn usage(step: &Value) -> Usage {
    let tokens = &step["tokens"];
    Usage {
        input_tokens: tokens["input"].as_u64(),
        output_tokens: tokens["output"].as_u64(),
        cache_read_input_tokens: tokens["cache"]["read"].as_u64(),
        cache_creation_input_tokens: tokens["cache"]["write"].as_u64(),
        reasoning_output_tokens: tokens["reasoning"].as_u64(),
        total_cost_usd: step["cost"].as_f64(),
    }
}
