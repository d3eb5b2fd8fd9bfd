//! A step, in the dialect and with the tools of the CLI that asked.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::request::Dialect;
use super::{INPUT_TOKENS, OUTPUT_TOKENS, Request, Step, errors};

/// What the model says.
enum Output {
    Text(String),
    /// A tool's name and its input: an object, or text for a free-form tool.
    Call(&'static str, Value),
}

pub(super) async fn to(request: &Request, step: Step) -> Response {
    let output = match step {
        Step::Text(text) => Output::Text(text),
        Step::Reply(object) if request.offers("StructuredOutput") => Output::Call("StructuredOutput", object),
        Step::Reply(object) => Output::Text(object.to_string()),
        Step::Run(command) => run(request, &command),
        Step::Write { path, content } => write(request, &path, &content),
        Step::Call(tool, input) => Output::Call(tool, input),
        Step::Fail(fault) => return errors::response(request.dialect, fault),
        Step::Cut => return cut(request),
        Step::Hang => std::future::pending().await,
    };
    match (request.streams(), request.dialect, output) {
        (false, Dialect::Messages, output) => Json(whole_message(request, &output)).into_response(),
        (false, Dialect::Gemini, output) => Json(gemini(&output)).into_response(),
        (false, _, output) => Json(chat(request, "message", &output)).into_response(),
        (true, dialect, output) => event_stream(dialect, &events(request, &output)),
    }
}

fn run(request: &Request, command: &str) -> Output {
    match request.dialect {
        Dialect::Messages => Output::Call("Bash", json!({"command": command})),
        Dialect::Responses if request.offers("exec") => Output::Call(
            "exec",
            format!("text(await tools.exec_command({}))", json!({"cmd": command})).into(),
        ),
        Dialect::Responses => Output::Call("exec_command", json!({"cmd": command})),
        Dialect::Chat => Output::Call("bash", json!({"command": command, "description": "scripted"})),
        Dialect::Gemini => Output::Call("run_shell_command", json!({"command": command})),
    }
}

fn write(request: &Request, path: &str, content: &str) -> Output {
    let added: String = content.lines().flat_map(|line| ["+", line, "\n"]).collect();
    let edit = format!("*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n");
    match request.dialect {
        Dialect::Messages => Output::Call("Write", json!({"file_path": path, "content": content})),
        Dialect::Responses if request.offers("exec") => {
            Output::Call("exec", format!("text(await tools.apply_patch({}))", json!(edit)).into())
        }
        Dialect::Responses => run(request, &format!("apply_patch <<'END_OF_PATCH'\n{edit}END_OF_PATCH")),
        Dialect::Chat if request.offers("create") => {
            Output::Call("create", json!({"path": path, "file_text": content}))
        }
        Dialect::Chat => Output::Call("write", json!({"filePath": path, "content": content})),
        Dialect::Gemini => Output::Call("write_file", json!({"file_path": path, "content": content})),
    }
}

fn events(request: &Request, output: &Output) -> Vec<Value> {
    match request.dialect {
        Dialect::Messages => message_events(request, output),
        Dialect::Responses => response_events(output),
        Dialect::Chat => vec![chat(request, "delta", output)],
        Dialect::Gemini => vec![gemini(output)],
    }
}

fn whole_message(request: &Request, output: &Output) -> Value {
    let (block, stop_reason) = match output {
        Output::Text(text) => (json!({"type": "text", "text": text}), "end_turn"),
        Output::Call(name, input) => {
            (json!({"type": "tool_use", "id": id(), "name": name, "input": input}), "tool_use")
        }
    };
    json!({
        "id": id(), "type": "message", "role": "assistant", "model": request.model(), "content": [block],
        "stop_reason": stop_reason, "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    })
}

fn message_events(request: &Request, output: &Output) -> Vec<Value> {
    let mut message = whole_message(request, output);
    let (mut block, stop_reason) = (message["content"][0].take(), message["stop_reason"].take());
    message["content"] = json!([]);
    let delta = match output {
        Output::Text(_) => {
            json!({"type": "text_delta", "text": std::mem::replace(&mut block["text"], json!(""))})
        }
        Output::Call(_, input) => {
            block["input"] = json!({});
            json!({"type": "input_json_delta", "partial_json": input.to_string()})
        }
    };
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": message["usage"]}),
        json!({"type": "message_stop"}),
    ]
}

fn response_events(output: &Output) -> Vec<Value> {
    let item = match output {
        Output::Text(text) => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
        Output::Call(name, Value::String(input)) => {
            json!({"type": "custom_tool_call", "call_id": id(), "name": name, "input": input})
        }
        Output::Call(name, input) => {
            json!({"type": "function_call", "call_id": id(), "name": name, "arguments": input.to_string()})
        }
    };
    let usage = json!({"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": TOKENS});
    let id = id();
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}

/// `key` is `delta` in a stream and `message` otherwise.
fn chat(request: &Request, key: &str, output: &Output) -> Value {
    let (said, reason) = match output {
        Output::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Output::Call(name, input) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let call = json!({"index": 0, "id": id(), "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
    };
    json!({
        "id": id(), "created": 0, "model": request.model(),
        "object": if request.streams() { "chat.completion.chunk" } else { "chat.completion" },
        "choices": [{"index": 0, key: said, "finish_reason": reason}],
        "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "total_tokens": TOKENS},
    })
}

fn gemini(output: &Output) -> Value {
    let part = match output {
        Output::Text(text) => json!({"text": text}),
        Output::Call(name, input) => json!({"functionCall": {"name": name, "args": input}}),
    };
    json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS, "totalTokenCount": TOKENS},
    })
}

pub(super) fn event_stream(dialect: Dialect, events: &[Value]) -> Response {
    let end = if dialect == Dialect::Chat { "data: [DONE]\n\n" } else { "" };
    (EVENT_STREAM, events.iter().map(frame).collect::<String>() + end).into_response()
}

fn cut(request: &Request) -> Response {
    let first = frame(&events(request, &Output::Text("Cut".into()))[0]);
    let start = stream::iter([Ok(first[..first.len() / 2].to_owned())]);
    let drop_connection = stream::once(async {
        // Lets the start reach the client first.
        tokio::time::sleep(Duration::from_millis(50)).await;
        Err(std::io::Error::other("scripted"))
    });
    (EVENT_STREAM, Body::from_stream(start.chain(drop_connection))).into_response()
}

fn frame(event: &Value) -> String {
    let name = event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
    format!("{name}data: {event}\n\n")
}

fn id() -> String {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    format!("scripted_{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

const TOKENS: u64 = INPUT_TOKENS + OUTPUT_TOKENS;
const EVENT_STREAM: [(axum::http::HeaderName, &str); 1] = [(CONTENT_TYPE, "text/event-stream")];
