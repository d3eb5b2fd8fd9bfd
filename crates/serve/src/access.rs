//! Who may see the page and post to it.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::PageState;

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
];

/// The secret. Every request has it in its address, since a cookie would go to every other port of this host too.
pub(crate) struct Key(String);

#[derive(Deserialize)]
struct Given {
    key: String,
}

impl Key {
    pub(crate) fn new() -> Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| anyhow!("cannot make the page's secret: {error}"))?;
        Ok(Self(hex::encode(bytes)))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// By digests, so that the time taken says nothing of the secret.
    fn is(&self, given: &str) -> bool {
        Sha256::digest(&self.0) == Sha256::digest(given)
    }
}

pub(crate) async fn guard(State(state): State<Arc<PageState>>, request: Request, next: Next) -> Response {
    let has_key = Query::<Given>::try_from_uri(request.uri()).is_ok_and(|given| state.key.is(&given.key));
    let mut response = if has_key && !is_from_another_site(request.headers()) {
        next.run(request).await
    } else {
        (StatusCode::FORBIDDEN, "Open the address that `serve` printed when it last started.\n")
            .into_response()
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// A browser names the origin of each post, and of each read by another site's script.
fn is_from_another_site(headers: &HeaderMap) -> bool {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    text(header::ORIGIN).is_some_and(|origin| {
        origin.split_once("://").is_none_or(|(_, host)| Some(host) != text(header::HOST))
    })
}
