//! What a tab's events say: where it is in loading, and what went wrong out of sight.

use std::collections::HashMap;
use std::time::Instant;

use serde::Serialize;
use serde_json::Value;

use super::mask::excerpt;

/// Past this many entries, a list takes only responses that failed.
const MOST_ENTRIES: usize = 2000;

#[derive(Default)]
pub(super) struct Watch {
    pub main_frame: String,
    /// How many times the main frame has arrived somewhere.
    pub arrivals: u64,
    /// Whether it has asked to go somewhere and not yet arrived.
    pub leaving: bool,
    /// Each open request's method and address, by id.
    requests: HashMap<String, (String, String)>,
    last_traffic: Option<Instant>,
    /// The addresses that have answered since the last thing a user did.
    pub answered: Vec<String>,
    pub diagnostics: Diagnostics,
    /// The first error that a script threw, or a promise was rejected with, and that nothing caught.
    pub uncaught: Option<String>,
}

/// What a screenshot does not show.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Diagnostics {
    console_errors: Vec<String>,
    failed_requests: Vec<FailedRequest>,
    responses: Vec<Response>,
    /// The text of each alert, confirmation and prompt. All were accepted.
    dialogs: Vec<String>,
}

#[derive(Debug, Serialize)]
struct FailedRequest {
    method: String,
    url: String,
    error: String,
}

#[derive(Debug, Serialize)]
struct Response {
    method: String,
    url: String,
    status: u64,
}

impl Diagnostics {
    /// The first few 5xx responses, as a sentence.
    pub(crate) fn server_errors(&self) -> Option<String> {
        let failed = self.responses.iter().filter(|response| response.status >= 500).take(3);
        let each: Vec<_> =
            failed.map(|Response { method, url, status }| format!("{status} to {method} {url}")).collect();
        (!each.is_empty()).then(|| format!("the server answered {}", each.join(", ")))
    }
}

impl Watch {
    /// Whether no request has been open for half a second.
    pub(super) fn is_idle(&self) -> bool {
        self.requests.is_empty() && self.last_traffic.is_none_or(|at| at.elapsed().as_millis() >= 500)
    }

    pub(super) fn see(&mut self, method: &str, params: &Value) {
        let text = |pointer| params.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let in_main_frame = text("/frameId") == self.main_frame || text("/frame/id") == self.main_frame;
        match method {
            "Page.frameRequestedNavigation" if in_main_frame => {
                self.leaving = text("/disposition") == "currentTab";
            }
            "Page.frameStoppedLoading" | "Page.downloadWillBegin" if in_main_frame => self.leaving = false,
            "Page.frameNavigated" | "Page.navigatedWithinDocument" if in_main_frame => {
                (self.arrivals, self.leaving) = (self.arrivals + 1, false);
            }
            "Page.javascriptDialogOpening" => {
                keep(&mut self.diagnostics.dialogs, text("/message").to_owned());
            }
            "Runtime.exceptionThrown" => {
                let described = text("/exceptionDetails/exception/description");
                let thrown =
                    [described, text("/exceptionDetails/exception/value"), text("/exceptionDetails/text")];
                let thrown = thrown.into_iter().find(|said| !said.is_empty()).unwrap_or_default();
                self.uncaught.get_or_insert_with(|| thrown.to_owned());
                self.console_error(thrown);
            }
            "Runtime.consoleAPICalled" if matches!(text("/type"), "error" | "assert") => {
                let said = |argument: &Value| {
                    let value = argument.get("description").unwrap_or(&argument["value"]);
                    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
                };
                self.console_error(
                    &params["args"].as_array().into_iter().flatten().map(said).collect::<Vec<_>>().join(" "),
                );
            }
            _ if method.starts_with("Network.") => self.see_traffic(method, params),
            _ => {}
        }
    }

    fn console_error(&mut self, text: &str) {
        keep(&mut self.diagnostics.console_errors, excerpt(text, 4000));
    }

    fn see_traffic(&mut self, event: &str, params: &Value) {
        let text = |pointer| params.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
        let id = text("/requestId");
        let (method, url) = self.requests.get(&id).cloned().unwrap_or_default();
        let mut respond = |key: &str| {
            let Some(status) = params[key]["status"].as_u64().filter(|_| !url.is_empty()) else { return };
            self.answered.push(url.clone());
            let responses = &mut self.diagnostics.responses;
            if responses.len() < MOST_ENTRIES * if status >= 400 { 2 } else { 1 } {
                responses.push(Response { method: method.clone(), url: url.clone(), status });
            }
        };
        match event {
            "Network.requestWillBeSent" if !text("/request/url").starts_with("data:") => {
                respond("redirectResponse");
                self.requests.insert(id, (text("/request/method"), text("/request/url")));
            }
            // The answer ends the wait: a stream, or a body that nobody reads, never finishes.
            "Network.responseReceived" => {
                respond("response");
                self.requests.remove(&id);
            }
            "Network.loadingFailed" | "Network.loadingFinished" => {
                if self.requests.remove(&id).is_some()
                    && params["canceled"] != true
                    && params.get("errorText").is_some()
                {
                    keep(
                        &mut self.diagnostics.failed_requests,
                        FailedRequest { method, url, error: text("/errorText") },
                    );
                }
            }
            _ => return,
        }
        self.last_traffic = Some(Instant::now());
    }
}

fn keep<T>(list: &mut Vec<T>, entry: T) {
    if list.len() < MOST_ENTRIES {
        list.push(entry);
    }
}
