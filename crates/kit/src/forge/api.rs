//! Requests to a host's API: paging, redirects, errors, and when to try again.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use http::{HeaderMap, Method};
use http_body_util::{BodyExt, Full};
use octocrab::{FromResponse, Octocrab, Page};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use url::Url;
use workhorse_process::{is_stopping, redact};

use super::{Error, Result, transport};
use crate::credentials::Token;

const REQUEST_LIMIT: Duration = Duration::from_mins(2);
/// The hourly rate limit is waited out; nothing longer is.
const LONGEST_WAIT: Duration = Duration::from_mins(65);
/// Only a job's log is ever larger, and its end is what matters.
const BODY_LIMIT: usize = 16 * 1024 * 1024;
pub(super) const MAX_PAGES: usize = 100;
const MAX_REDIRECTS: usize = 5;

/// The API of one repo. Its methods make one try.
pub(super) struct Api {
    /// By origin, since a log is served from another.
    clients: Mutex<BTreeMap<String, Octocrab>>,
    runtime: Runtime,
    root: Url,
    repo_path: String,
    token: Token,
}

pub(super) struct Reply {
    request: String,
    status: u16,
    headers: HeaderMap,
    pub(super) body: Vec<u8>,
}

pub(super) fn retrying<T>(pauses: &[Duration], operation: impl Fn() -> Result<T>) -> Result<T> {
    let mut pauses = pauses.iter();
    loop {
        let result = operation();
        let (Err(error @ Error::Unavailable { wait, .. }), Some(&pause)) = (&result, pauses.next()) else {
            return result;
        };
        let pause = pause.max(wait.unwrap_or_default());
        if pause > LONGEST_WAIT {
            return result;
        }
        tracing::warn!("{error} (in {} s)", pause.as_secs());
        if !sleep(pause) {
            return result;
        }
    }
}

impl Api {
    pub(super) fn new(root: &Url, slug: &str, token: &Token) -> Result<Self> {
        if !token.secret().expose().bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Setup(format!("{} holds characters that no token has", token.variable())));
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (root, repo_path, token) = (root.clone(), format!("/repos/{slug}"), token.clone());
        Ok(Self { clients: Mutex::default(), runtime, root, repo_path, token })
    }

    pub(super) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(&Method::GET, path, None)?.json()
    }

    pub(super) fn query<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Result<T> {
        let mut url = self.url(path);
        url.query_pairs_mut().extend_pairs(query);
        self.follow(&Method::GET, url, None)?.json()
    }

    /// For a route that is about no repo.
    pub(super) fn get_from_root<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.follow(&Method::GET, self.below_root(path), None)?.json()
    }

    /// The `data` of GitHub's reply. A refusal comes with the status 200, and is given as a 404 if the server
    /// is too old for the query, or else as a 422.
    pub(super) fn graphql(&self, query: &str, variables: &Value) -> Result<Value> {
        let mut url = self.root.clone();
        url.set_path(&format!("{}/graphql", self.root.path().trim_end_matches('/').trim_end_matches("/v3")));
        let reply =
            self.follow(&Method::POST, url, Some(&json!({"query": query, "variables": variables})))?;
        let body: Value = reply.json()?;
        let (error, request) = (&body["errors"][0], reply.request);
        let message = redact(error["message"].as_str().unwrap_or("no message")).into_owned();
        if error.is_null() {
            Ok(body["data"].clone())
        } else if error["type"] == "RATE_LIMITED" || message.contains("Something went wrong") {
            Err(Error::Unavailable { request, reason: message, wait: Some(Duration::from_mins(1)) })
        } else {
            let status = if error["extensions"]["code"] == "undefinedField" { 404 } else { 422 };
            Err(Error::Refused { request, status, message })
        }
    }

    /// Every page of one of GitHub's listings.
    pub(super) fn pages(&self, path: &str, query: &[(&str, &str)]) -> Result<Vec<Page<Value>>> {
        let mut url = self.url(path);
        url.query_pairs_mut().extend_pairs(query).append_pair("per_page", "100");
        let mut pages = vec![];
        loop {
            let reply = self.follow(&Method::GET, url, None)?;
            let mut page = self.runtime.block_on(reply.page())?;
            let next = page.next.take();
            pages.push(page);
            match next {
                None => return Ok(pages),
                Some(next) if pages.len() < MAX_PAGES => {
                    url = Url::parse(&next.to_string()).map_err(|why| reply.unreadable(why))?;
                }
                Some(_) => return Err(reply.unreadable(format!("it has more than {MAX_PAGES} pages"))),
            }
        }
    }

    pub(super) fn send(&self, method: &Method, path: &str, body: Option<&Value>) -> Result<Reply> {
        self.follow(method, self.url(path), body)
    }

    fn url(&self, path: &str) -> Url {
        self.below_root(&format!("{}{path}", self.repo_path))
    }

    fn below_root(&self, path: &str) -> Url {
        let mut url = self.root.clone();
        url.set_path(&format!("{}{path}", self.root.path().trim_end_matches('/')));
        url
    }

    fn client(&self, url: &Url) -> Result<Octocrab> {
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        let origin = url.origin().ascii_serialization();
        if !clients.contains_key(&origin) {
            clients.insert(origin.clone(), self.runtime.block_on(async { transport::to(url) })?);
        }
        Ok(clients[&origin].clone())
    }

    /// A renamed repo and a job's log both answer with a redirect. Octocrab's own handling would turn a
    /// redirected POST into a GET, whose success would be taken for the write's.
    fn follow(&self, method: &Method, mut url: Url, body: Option<&Value>) -> Result<Reply> {
        let request = format!("{method} {}", url.path());
        let unavailable = |reason, wait| Error::Unavailable { request: request.clone(), reason, wait };
        for _ in 0..=MAX_REDIRECTS {
            let client = self.client(&url)?;
            let exchange = async {
                tokio::time::timeout(REQUEST_LIMIT, self.exchange(&client, method, &url, body)).await
            };
            let (head, body) = match self.runtime.block_on(exchange) {
                Ok(answer) => answer.map_err(|error| unavailable(cause(&error), None))?,
                Err(_) => return Err(unavailable("it did not answer in time".to_owned(), None)),
            };
            let reply =
                Reply { request: request.clone(), status: head.status.as_u16(), headers: head.headers, body };
            match (reply.status, reply.header("location")) {
                (200..300, _) => return Ok(reply),
                (300..400, Some(location)) => {
                    url = url.join(location).map_err(|why| reply.unreadable(why))?;
                }
                _ => return Err(reply.into_error(self.token.variable())),
            }
        }
        Err(Error::Unreadable { request, reason: "it redirects without end".to_owned() })
    }

    async fn exchange(
        &self,
        client: &Octocrab,
        method: &Method,
        url: &Url,
        body: Option<&Value>,
    ) -> octocrab::Result<(http::response::Parts, Vec<u8>)> {
        let mut request = http::Request::builder().method(method).uri(url.as_str());
        request = request.header("accept", "application/vnd.github+json").header("user-agent", "workhorse");
        if url.origin() == self.root.origin() {
            request = request.header("authorization", format!("Bearer {}", self.token.secret().expose()));
        }
        let (head, mut stream) = client.execute(client.build_request(request, body)?).await?.into_parts();
        let mut bytes = vec![];
        while let Some(frame) = stream.frame().await {
            bytes.extend_from_slice(&frame?.into_data().unwrap_or_default());
            if bytes.len() > 2 * BODY_LIMIT {
                bytes.drain(..bytes.len() - BODY_LIMIT);
            }
        }
        Ok((head, bytes))
    }
}

impl Reply {
    pub(super) fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|why| self.unreadable(why))
    }

    fn unreadable(&self, reason: impl std::fmt::Display) -> Error {
        Error::Unreadable { request: self.request.clone(), reason: reason.to_string() }
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    async fn page<T: DeserializeOwned>(&self) -> Result<Page<T>> {
        // Octocrab knows the other listings' keys.
        let listing: Value = self.json()?;
        let body = Full::from(listing.get("check_runs").unwrap_or(&listing).to_string())
            .map_err(|never| match never {});
        let mut response = http::Response::new(body);
        response.headers_mut().clone_from(&self.headers);
        Page::from_response(response).await.map_err(|error| self.unreadable(cause(&error)))
    }

    fn into_error(self, token_variable: &str) -> Error {
        let mut message = self.message();
        let (wait, status) = (self.rate_limit(&message), self.status);
        if wait.is_some() || status >= 500 {
            return Error::Unavailable {
                request: self.request,
                reason: format!("{message} ({status})"),
                wait,
            };
        }
        // A private repo that the token cannot see is a 404.
        if matches!(status, 401 | 403 | 404) {
            message = format!("{message}; check that the token in {token_variable} is valid and has access");
        }
        Error::Refused { request: self.request, status, message }
    }

    /// The host's `message`, and those of its `errors`, which hold the reason for a 422.
    fn message(&self) -> String {
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let details = body["errors"].as_array().into_iter().flatten().map(|error| {
            let text = error.as_str().or(error["message"].as_str());
            text.map_or_else(|| error.to_string(), str::to_owned)
        });
        let summary = body["message"].as_str().unwrap_or("no message").to_owned();
        redact(&std::iter::once(summary).chain(details).collect::<Vec<_>>().join(": ")).into_owned()
    }

    /// How long to stay away, if this is a rate limit and not a lack of permission: both can be a 403.
    fn rate_limit(&self, message: &str) -> Option<Duration> {
        if !matches!(self.status, 403 | 429) {
            return None;
        }
        let seconds = |name| self.header(name)?.parse().ok().map(Duration::from_secs);
        let until_reset = || {
            let reset =
                seconds("x-ratelimit-reset").filter(|_| self.header("x-ratelimit-remaining") == Some("0"))?;
            Some(reset.saturating_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?))
        };
        let unspecified = self.status == 429 || message.to_lowercase().contains("rate limit");
        seconds("retry-after").or_else(until_reset).or(unspecified.then_some(Duration::from_mins(1)))
    }
}

/// The innermost cause, which is the one that names the trouble.
fn cause(error: &octocrab::Error) -> String {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// Returns false at once when the run is told to stop.
fn sleep(pause: Duration) -> bool {
    let started = Instant::now();
    while let Some(left) = pause.checked_sub(started.elapsed()).filter(|_| !is_stopping()) {
        std::thread::sleep(left.min(Duration::from_millis(200)));
    }
    !is_stopping()
}
