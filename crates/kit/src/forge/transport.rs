//! The connection to one origin, through the proxy that `HTTPS_PROXY` and `NO_PROXY` choose for it.

use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connect, HttpConnector};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioExecutor;
use octocrab::{AuthState, Octocrab, OctocrabBuilder};
use url::Url;

use super::{Error, Result};

/// A client that adds no token and follows no redirect. It must be made inside the runtime.
pub(super) fn to(url: &Url) -> Result<Octocrab> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    let direct = with_tls(tcp)?;
    // Plain HTTP goes to loopback alone, which no proxy can reach.
    let uri = url.as_str().parse().ok().filter(|_| url.scheme() == "https");
    let Some(proxy) = uri.and_then(|uri| Matcher::from_env().intercept(&uri)) else {
        return Ok(over(direct));
    };
    let tunnel = Tunnel::new(proxy.uri().clone(), direct);
    Ok(over(with_tls(proxy.basic_auth().cloned().into_iter().fold(tunnel, Tunnel::with_auth))?))
}

fn with_tls<C>(connector: C) -> Result<HttpsConnector<C>> {
    #[expect(deprecated, reason = "it steers to post-quantum key exchange, which ring does not have")]
    let builder = HttpsConnectorBuilder::new()
        .with_provider_and_native_roots(rustls::crypto::ring::default_provider())
        .map_err(|error| Error::Setup(error.to_string()))?;
    Ok(builder.https_or_http().enable_http1().wrap_connector(connector))
}

fn over(connector: impl Connect + Clone + Send + Sync + 'static) -> Octocrab {
    let client = hyper_util::client::legacy::Client::builder(TokioExecutor::new()).build(connector);
    let Ok(octocrab) = OctocrabBuilder::new_empty().with_service(client).with_auth(AuthState::None).build();
    octocrab
}
