//! Scripted trouble.

use std::time::SystemTime;

use super::http::{Request, Response};

/// An error to answer with in place of the real reply: once, to the next request, unless told otherwise.
#[derive(Debug, Clone)]
#[must_use]
pub struct Fault {
    pub(super) response: Response,
    pub(super) after_effect: bool,
    method: &'static str,
    fragment: &'static str,
    times: usize,
}

impl Fault {
    /// An error of the API's, with its message.
    pub fn error(status: u16, message: &str) -> Self {
        Self::with(Response::error(status, message))
    }

    /// An error page of a proxy's, which is not JSON.
    pub fn status(status: u16) -> Self {
        Self::with(Response::new(status, "<html>Something went wrong</html>"))
    }

    /// The hourly limit, spent until some seconds from now.
    pub fn rate_limit(resets_in: u64) -> Self {
        let reset = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + resets_in;
        let response = Response::error(403, "API rate limit exceeded").header("x-ratelimit-remaining", "0");
        Self::with(response.header("x-ratelimit-reset", reset.to_string()))
    }

    /// The limit on bursts, with its `retry-after` in seconds.
    pub fn secondary_rate_limit(retry_after: u64) -> Self {
        let response = Response::error(429, "You have exceeded a secondary rate limit");
        Self::with(response.header("retry-after", retry_after.to_string()))
    }

    /// Only for requests of this method whose path or query holds `fragment`.
    pub fn on(self, method: &'static str, fragment: &'static str) -> Self {
        Self { method, fragment, ..self }
    }

    /// For this many requests.
    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    /// Until [`Hub::recover`](super::Hub::recover).
    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    /// The request takes effect, and only its reply is lost.
    pub fn after_effect(self) -> Self {
        Self { after_effect: true, ..self }
    }

    fn with(response: Response) -> Self {
        Self { response, after_effect: false, method: "", fragment: "", times: 1 }
    }

    pub(super) fn strike(&mut self, request: &Request) -> Option<Self> {
        let method_fits = self.method.is_empty() || request.method == self.method;
        if !method_fits || !request.uri.to_string().contains(self.fragment) {
            return None;
        }
        self.times = self.times.checked_sub(1)?;
        Some(self.clone())
    }
}
