//! Requests to the REST API: paging, redirects, errors, and when to try again.

use std::time::{Duration, Instant, SystemTime};

use http::{HeaderMap, Method};
use http_body_util::{BodyExt, Full};
use octocrab::{FromResponse, Octocrab, Page};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::runtime::Runtime;
use url::Url;
use workhorse_process::{is_stopping, redact};

use super::{Error, Result};
use crate::credentials::Token;

const REQUEST_LIMIT: Duration = Duration::from_mins(2);
/// The hourly rate limit is waited out; nothing longer is.
const LONGEST_WAIT: Duration = Duration::from_mins(65);
/// Only a job's log is ever larger, and its end is what matters.
const BODY_LIMIT: usize = 16 * 1024 * 1024;
const MAX_PAGES: usize = 100;
const MAX_REDIRECTS: usize = 5;

/// The API of one repo. Its methods make one try; [`Api::retrying`] goes around a whole operation, so
/// that a write whose reply was lost is looked for before it is sent again.
pub(super) struct Api {
    client: Octocrab,
    runtime: Runtime,
    repo_url: Url,
    token_variable: String,
    pub(super) pauses: Vec<Duration>,
}

pub(super) struct Reply {
    request: String,
    status: u16,
    headers: HeaderMap,
    pub(super) body: Vec<u8>,
}

impl Api {
    pub(super) fn new(base: &Url, slug: &str, token: &Token) -> Result<Self> {
        let (secret, token_variable) = (token.secret().expose(), token.variable().to_owned());
        if !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Setup(format!("{token_variable} holds characters that no token has")));
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        // Given a base path, octocrab would put it before the path of every URL, a log's included.
        // It sends the token to this origin only.
        let builder =
            Octocrab::builder().personal_token(secret).base_uri(base.origin().ascii_serialization());
        let client =
            runtime.block_on(async { builder?.build() }).map_err(|error| Error::Setup(cause(&error)))?;

        let mut repo_url = base.clone();
        repo_url.set_path(&format!("{}/repos/{slug}", base.path().trim_end_matches('/')));
        let pauses = [1, 2, 4, 8, 16].map(Duration::from_secs).to_vec();
        Ok(Self { client, runtime, repo_url, token_variable, pauses })
    }

    pub(super) fn retrying<T>(&self, operation: impl Fn() -> Result<T>) -> Result<T> {
        let mut pauses = self.pauses.iter();
        loop {
            let result = operation();
            let (Err(error @ Error::Unavailable { wait, .. }), Some(&pause)) = (&result, pauses.next())
            else {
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

    pub(super) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(&Method::GET, path, None)?.json()
    }

    /// Every page of a listing.
    pub(super) fn pages<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<Vec<Page<T>>> {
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
        let mut url = self.repo_url.clone();
        url.set_path(&format!("{}{path}", self.repo_url.path()));
        url
    }

    /// A renamed repo and a job's log both answer with a redirect. Octocrab's own handling would turn a
    /// redirected POST into a GET, whose success would be taken for the write's.
    fn follow(&self, method: &Method, mut url: Url, body: Option<&Value>) -> Result<Reply> {
        let request = format!("{method} {}", url.path());
        let unavailable = |reason, wait| Error::Unavailable { request: request.clone(), reason, wait };
        for _ in 0..=MAX_REDIRECTS {
            let exchange =
                async { tokio::time::timeout(REQUEST_LIMIT, self.exchange(method, &url, body)).await };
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
                _ => return Err(reply.into_error(&self.token_variable)),
            }
        }
        Err(Error::Unreadable { request, reason: "it redirects without end".to_owned() })
    }

    async fn exchange(
        &self,
        method: &Method,
        url: &Url,
        body: Option<&Value>,
    ) -> octocrab::Result<(http::response::Parts, Vec<u8>)> {
        let request = http::Request::builder().method(method).uri(url.as_str());
        let request =
            self.client.build_request(request.header("accept", "application/vnd.github+json"), body)?;
        let (head, mut stream) = self.client.execute(request).await?.into_parts();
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
        let body = Full::from(self.body.clone()).map_err(|never| match never {});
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

    /// GitHub's `message`, and those of its `errors`, which hold the reason for a 422.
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
