//! Google's Gemini CLI. An API failure exits with the HTTP status modulo 256.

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
                let stats = &event["stats"];
                facts.usage = Usage {
                    input_tokens: stats["input_tokens"].as_u64(),
                    output_tokens: stats["output_tokens"].as_u64(),
                    cache_read_input_tokens: stats["cached"].as_u64(),
                    ..Usage::default()
                };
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
            _ if says(&["quota will reset"]) => Class::Cap(None),
            _ if says(&["Suggested retry after", "fetch failed", "terminated"]) => Class::Transient,
            (_, Some(code @ 144..=255)) => Class::of_response(u64::try_from(code + 256).ok(), &self.error),
            _ => Class::of_response(None, &self.error),
        };
        Some(Err(Failure::new(class, &self.error)))
    }
}
