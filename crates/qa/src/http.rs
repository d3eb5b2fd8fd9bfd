//! One blocking GET, for probing servers.

use std::error::Error;
use std::time::Duration;

use http_body_util::{BodyExt, Empty};
use hyper::Uri;
use hyper::body::Bytes;
use hyper::header::LOCATION;
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::Connect;
use hyper_util::rt::TokioExecutor;

const BODY_LIMIT: usize = 1024 * 1024;
const MOST_REDIRECTS: usize = 5;

pub(crate) struct Response {
    pub status: u16,
    /// Its first mebibyte.
    pub body: String,
}

pub(crate) fn is_url(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

/// Fetches `url`, following redirects that stay on its server. The error says why nothing answered.
pub(crate) fn get(url: &str, timeout: Duration) -> Result<Response, String> {
    let fetch = async {
        let uri: Uri = url.parse()?;
        let client = Client::builder(TokioExecutor::new());
        if uri.scheme_str() == Some("https") {
            #[expect(deprecated, reason = "it steers to post-quantum key exchange, which ring does not have")]
            let tls = HttpsConnectorBuilder::new().with_native_roots()?.https_only().enable_http1().build();
            follow(&client.build(tls), uri).await
        } else {
            follow(&client.build_http(), uri).await
        }
    };
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|e| e.to_string())?;
    let result = runtime.block_on(async { tokio::time::timeout(timeout, fetch).await });
    // A name lookup that hangs must not hold us up.
    runtime.shutdown_background();
    result.map_err(|_| format!("no answer within {} s", timeout.as_secs_f64()))?.map_err(|error| {
        let causes = std::iter::successors(Some(&*error), |&error| error.source());
        causes.last().map(ToString::to_string).unwrap_or_default()
    })
}

async fn follow<C>(client: &Client<C, Empty<Bytes>>, mut uri: Uri) -> Result<Response, Box<dyn Error>>
where
    C: Connect + Clone + Send + Sync + 'static,
{
    let mut redirects = 0;
    loop {
        let mut response = client.get(uri.clone()).await?;
        let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
        let next = location.and_then(|to| join(&uri.to_string(), to).parse::<Uri>().ok());
        let next = next.filter(|next| next.scheme() == uri.scheme() && next.authority() == uri.authority());
        if let Some(next) = next.filter(|_| response.status().is_redirection() && redirects < MOST_REDIRECTS)
        {
            (uri, redirects) = (next, redirects + 1);
            continue;
        }
        let mut body = Vec::new();
        while body.len() < BODY_LIMIT
            && let Some(frame) = response.frame().await
        {
            body.extend(frame?.into_data().unwrap_or_default());
        }
        body.truncate(BODY_LIMIT);
        return Ok(Response {
            status: response.status().as_u16(),
            body: String::from_utf8_lossy(&body).into_owned(),
        });
    }
}

/// `to` as seen from `base`: whole if it has a scheme, from the server's root if it starts with `/`, else below.
pub(crate) fn join(base: &str, to: &str) -> String {
    if crate::text::pattern!(r"^([a-z][a-z0-9+.-]*://|about:|data:)").is_match(to) {
        return to.to_owned();
    }
    let host_from = base.find("://").map_or(0, |at| at + 3);
    match base[host_from..].find('/') {
        Some(path_from) if to.starts_with('/') => format!("{}{to}", &base[..host_from + path_from]),
        _ => below(base, to),
    }
}

/// `path` appended to `base`, with one slash between.
pub(crate) fn below(base: &str, path: &str) -> String {
    format!("{}/{}", base.trim_end_matches('/'), path.trim_start_matches('/'))
}
