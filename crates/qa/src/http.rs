//! One blocking GET, for probing servers.

use std::error::Error;
use std::io::Read;
use std::time::{Duration, Instant};

use ureq::tls::{RootCerts, TlsConfig};
use url::Url;

const BODY_LIMIT: u64 = 1024 * 1024;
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
    follow(url, Instant::now() + timeout).map_err(|error| match error.downcast_ref() {
        Some(ureq::Error::Timeout(_)) => format!("no answer within {} s", timeout.as_secs_f64()),
        Some(ureq::Error::Io(cause)) => cause.to_string(),
        _ => error.to_string(),
    })
}

fn follow(url: &str, deadline: Instant) -> Result<Response, Box<dyn Error>> {
    #[expect(deprecated, reason = "it steers to post-quantum key exchange, which ring does not have")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    // A proxy would answer in the server's place.
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0);
    let agent = config.tls_config(tls.build()).build().new_agent();
    let (mut url, mut redirects) = (Url::parse(url)?, 0);
    loop {
        let left = deadline.saturating_duration_since(Instant::now());
        let response = agent.get(url.as_str()).config().timeout_global(Some(left)).build().call()?;
        let next = response.headers().get("location").and_then(|to| url.join(to.to_str().ok()?).ok());
        let follows = response.status().is_redirection() && redirects < MOST_REDIRECTS;
        if let Some(next) = next.filter(|next| follows && next.origin() == url.origin()) {
            (url, redirects) = (next, redirects + 1);
            continue;
        }
        let (status, mut body) = (response.status().as_u16(), Vec::new());
        response.into_body().into_reader().take(BODY_LIMIT).read_to_end(&mut body)?;
        return Ok(Response { status, body: String::from_utf8_lossy(&body).into_owned() });
    }
}

/// A plan's address `to`: whole if it has a scheme, from the server's root if it starts with `/`, else below `base`.
#[cfg(feature = "browser")]
pub(crate) fn join(base: &str, to: &str) -> String {
    let joined = Url::parse(&below(base, "")).and_then(|base| base.join(to));
    joined.map_or_else(|_| below(base, to), String::from)
}

/// `path` appended to `base`, with one slash between.
pub(crate) fn below(base: &str, path: &str) -> String {
    format!("{}/{}", base.trim_end_matches('/'), path.trim_start_matches('/'))
}
