//! Error responses, modelled on the providers' documented ones.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{AppendHeaders, IntoResponse, Response};
use serde_json::{Value, json};

use super::Fault;
use super::answer::event_stream;
use super::request::Dialect;

const UNSCRIPTED: &str = "the scripted model has no cue for this prompt";

pub(super) fn response(dialect: Dialect, fault: Fault) -> Response {
    let (status, error) = match dialect {
        Dialect::Messages => anthropic(fault),
        Dialect::Responses | Dialect::Chat => openai(fault),
        Dialect::Gemini => google(fault),
    };
    let headers = match (fault, dialect) {
        (Fault::Overflow, Dialect::Responses) => {
            return event_stream(
                dialect,
                &[json!({"type": "response.failed", "response": {"error": error}})],
            );
        }
        (Fault::RateLimit(seconds), _) => vec![("retry-after", seconds.to_string())],
        (Fault::UsageCap(reset), Dialect::Messages) => vec![
            ("anthropic-ratelimit-unified-status", "rejected".to_owned()),
            ("anthropic-ratelimit-unified-reset", reset.to_string()),
            ("anthropic-ratelimit-unified-representative-claim", "five_hour".to_owned()),
        ],
        _ => Vec::new(),
    };
    let body = Json(json!({"type": "error", "error": error}));
    (StatusCode::from_u16(status).unwrap(), AppendHeaders(headers), body).into_response()
}

fn anthropic(fault: Fault) -> (u16, Value) {
    let (status, kind, message) = match fault {
        Fault::Server => (500, "api_error", "Internal server error"),
        Fault::RateLimit(_) | Fault::UsageCap(_) => {
            (429, "rate_limit_error", "This request would exceed your rate limit.")
        }
        Fault::Overflow => {
            (400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum")
        }
        Fault::BadKey => (401, "authentication_error", "invalid x-api-key"),
        Fault::NoCredit => {
            (400, "invalid_request_error", "Your credit balance is too low to access the API.")
        }
        Fault::Unscripted => (400, "invalid_request_error", UNSCRIPTED),
    };
    (status, json!({"type": kind, "message": message}))
}

fn openai(fault: Fault) -> (u16, Value) {
    let (status, code, message) = match fault {
        Fault::Server => (500, "server_error", "The server had an error while processing your request."),
        Fault::RateLimit(_) => (429, "rate_limit_exceeded", "Rate limit reached for requests per min."),
        Fault::UsageCap(_) => (429, "usage_limit_reached", "The usage limit has been reached"),
        Fault::Overflow => {
            (400, "context_length_exceeded", "This model's maximum context length is 128000 tokens.")
        }
        Fault::BadKey => (401, "invalid_api_key", "Incorrect API key provided."),
        Fault::NoCredit => (429, "insufficient_quota", "You exceeded your current quota."),
        Fault::Unscripted => (400, "invalid_request_error", UNSCRIPTED),
    };
    let mut error = json!({"type": code, "code": code, "message": message});
    if let Fault::UsageCap(reset) = fault {
        (error["plan_type"], error["resets_at"]) = (json!("plus"), json!(reset));
    }
    (status, error)
}

fn google(fault: Fault) -> (u16, Value) {
    let (code, status, message) = match fault {
        Fault::Server => (500, "INTERNAL", "An internal error has occurred."),
        Fault::RateLimit(_) | Fault::UsageCap(_) => {
            (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.")
        }
        Fault::Overflow => {
            (400, "INVALID_ARGUMENT", "The input token count exceeds the maximum number of tokens allowed.")
        }
        Fault::BadKey => (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
        Fault::NoCredit => (403, "PERMISSION_DENIED", "Billing is not enabled for this project."),
        Fault::Unscripted => (400, "INVALID_ARGUMENT", UNSCRIPTED),
    };
    let mut error = json!({"code": code, "status": status, "message": message});
    if let Fault::UsageCap(_) = fault {
        let violations = json!([{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]);
        error["details"] =
            json!([{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": violations}]);
    }
    (code, error)
}
