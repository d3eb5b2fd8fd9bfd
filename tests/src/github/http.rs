//! A loopback server around a plain blocking function.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::Query;
use axum::http::{HeaderMap, Method, Uri};
use serde_json::{Value, json};

use crate::loopback::Server;

pub(super) struct Request {
    pub(super) method: Method,
    pub(super) uri: Uri,
    pub(super) body: Bytes,
    query: BTreeMap<String, String>,
    headers: HeaderMap,
}

#[derive(Debug, Clone)]
pub(super) struct Response {
    pub(super) status: u16,
    headers: Vec<(String, String)>,
    pub(super) body: Vec<u8>,
}

pub(super) fn start(serve: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Server {
    let serve = Arc::new(serve);
    let handler = move |method, uri, Query(query), headers, body| async move {
        let request = Request { method, uri, body, query, headers };
        let response = tokio::task::spawn_blocking(move || serve(&request)).await.unwrap();
        let head = axum::http::Response::builder().status(response.status);
        let head = response.headers.iter().fold(head, |head, (name, value)| head.header(name, value));
        head.body(axum::body::Body::from(response.body)).unwrap()
    };
    Server::start(axum::Router::new().fallback(handler))
}

impl Request {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(super) fn query(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    /// A string field of a JSON body.
    pub(super) fn field(&self, name: &str) -> Option<String> {
        serde_json::from_slice::<Value>(&self.body).ok()?[name].as_str().map(str::to_owned)
    }

    /// One page of a listing, which `wrap` turns into the body: 30 items unless asked, 100 at most.
    pub(super) fn page(&self, items: &[Value], wrap: impl Fn(&[Value]) -> Value) -> Response {
        let number =
            |name, default| self.query(name).map_or(default, |text| text.parse::<usize>().unwrap()).max(1);
        let (size, page) = (number("per_page", 30).min(100), number("page", 1));
        let last = items.len().div_ceil(size);
        let link = |(page, relation): (usize, &str)| {
            let kept =
                self.uri.query().unwrap_or_default().split('&').filter(|pair| !pair.starts_with("page="));
            let (host, query) = (self.header("host").unwrap(), kept.collect::<Vec<_>>().join("&"));
            format!("<http://{host}{}?{query}&page={page}>; rel=\"{relation}\"", self.uri.path())
        };
        let links = [(page - 1, "prev"), (page + 1, "next"), (last, "last"), (1, "first")];
        let links: Vec<_> =
            links.into_iter().filter(|(to, _)| *to != page && (1..=last).contains(to)).map(link).collect();

        let response = Response::json(200, &wrap(items.chunks(size).nth(page - 1).unwrap_or_default()));
        if links.is_empty() { response } else { response.header("link", links.join(", ")) }
    }
}

impl Response {
    pub(super) fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: vec![], body: body.into() }
    }

    pub(super) fn json(status: u16, body: &Value) -> Self {
        Self::new(status, body.to_string()).header("content-type", "application/json; charset=utf-8")
    }

    pub(super) fn error(status: u16, message: &str) -> Self {
        Self::json(status, &json!({"message": message, "status": status.to_string()}))
    }

    pub(super) fn not_found() -> Self {
        Self::error(404, "Not Found")
    }

    pub(super) fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }
}
