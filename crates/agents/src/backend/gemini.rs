//! Google's Gemini CLI. An API failure exits with the HTTP status modulo 256.

use serde_json::Value;
use workhorse_engine::agent::Usage;
use workhorse_process::Exit;

use super::json::{self, text};
use super::{Backend, Ending, Facts, Invocation, Reader, UNSUPERVISED, append_reply};
use crate::run::tail;
use crate::{Billing, Class, Failure, Request};

pub(super) const BACKEND: Backend = Backend {
    name: "gemini",
    install: "npm install -g @google/gemini-cli",
    compacts: false,
    billing: Billing::Tokens,
    skills: super::PLAIN_SKILLS,
    belongings: super::belongings::GEMINI,
    permissions: |_| UNSUPERVISED,
    invoke: |request, _| Ok(invoke(request)),
};

fn invoke(request: &Request) -> Invocation {
    let mut call = Invocation::new(Stream::default());
    call.args(["--output-format", "stream-json", "--approval-mode", "yolo", "--skip-trust"])
        .option("-m", &request.tuning.model)
        .option("--include-directories", &request.task.extra_dirs)
        .option("--resume", request.session.map(|session| &session.id));
    call
}

#[derive(Default)]
struct Stream {
    /// What the model said after its last tool call.
    reply: String,
    error: String,
    succeeded: Option<bool>,
}

impl Reader for Stream {
    fn line(&mut self, line: &str, facts: &mut Facts) {
        let Some(event) = json::event(line, facts) else { return };
        match text(&event["type"]) {
            "init" => facts.name_session(text(&event["session_id"])),
            "message" if event["role"] == "assistant" => {
                append_reply(&mut self.reply, text(&event["content"]));
            }
            "tool_use" => {
                self.reply.clear();
                facts.act(text(&event["tool_name"]), json::subject(&event["parameters"]));
            }
            "error" => text(&event["message"]).clone_into(&mut self.error),
            "result" => {
                if let Some(message) = event["error"]["message"].as_str() {
                    message.clone_into(&mut self.error);
                }
                facts.usage = usage(&event["stats"]);
                self.succeeded = Some(event["status"] == "success");
                facts.settle();
            }
            _ => {}
        }
    }

    fn verdict(&self, ending: &Ending) -> Option<Result<String, Failure>> {
        let code = ending.exit.map(Exit::code);
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| self.error.contains(phrase));
        let class = match (self.succeeded, code) {
            (Some(true), _) => return Some(Ok(self.reply.clone())),
            (None, Some(41 | 55)) => return Some(Err(Failure::new(Class::Fatal, &tail(ending.stderr)))),
            (None, _) => return ending.refusal("Error resuming session", Class::LostSession),
            (_, Some(53)) => Class::Limit,
            (_, Some(0)) => Class::BadReply,
            _ if says(&["empty response"]) => Class::BadReply,
            // The plan does not include the model.
            _ if says(&["limit: 0,", "limit: 0\n"]) => Class::Fatal,
            _ if says(&["quota will reset"]) => Class::Cap(None),
            _ if says(&["Suggested retry after", "fetch failed", "terminated"]) => Class::Transient,
            (_, Some(code @ 144..=255)) => Class::of_response(u64::try_from(code + 256).ok(), &self.error),
            _ => Class::of_response(None, &self.error),
        };
        Some(Err(Failure::new(class, &self.error)))
    }
}

fn usage(stats: &Value) -> Usage {
    let [total, input, output] =
        ["total_tokens", "input_tokens", "output_tokens"].map(|key| stats[key].as_u64());
    // Thinking is billed as output, but shows only in the total.
    let beyond_input = total.zip(input).and_then(|(total, input)| total.checked_sub(input));
    Usage {
        input_tokens: input,
        output_tokens: output.max(beyond_input),
        cache_read_input_tokens: stats["cached"].as_u64(),
        ..Usage::default()
    }
}
