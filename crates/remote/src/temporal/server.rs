//! Finding a Temporal server and talking to it.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use temporalio_client::{Client, ClientOptions, Connection, ConnectionOptions, TlsOptions, Url};
use workhorse_process::Secret;

use crate::{API_KEY, Machine};

const PATIENCE: Duration = Duration::from_secs(30);

/// A task queue, and where it is.
#[derive(Serialize, Deserialize)]
pub struct Server {
    pub(super) address: String,
    namespace: String,
    pub(super) queue: String,
}

impl Server {
    /// An address or a namespace that is not given comes from Temporal's own variable, or is the usual one.
    pub fn new(
        machine: &dyn Machine,
        address: Option<String>,
        namespace: Option<String>,
        queue: String,
    ) -> Self {
        let choose = |given: Option<String>, variable, usual: &str| {
            given.or_else(|| machine.variable(variable)).unwrap_or_else(|| usual.to_owned())
        };
        Self {
            address: choose(address, "TEMPORAL_ADDRESS", "localhost:7233"),
            namespace: choose(namespace, "TEMPORAL_NAMESPACE", "default"),
            queue,
        }
    }

    pub(super) async fn connect(&self, machine: &dyn Machine) -> Result<Client> {
        let key = machine.variable(API_KEY).map(Secret::new);
        let url = self.url(key.is_some())?;
        let tls = (url.scheme() == "https").then(|| TlsOptions::builder().build());
        let options = ConnectionOptions::new(url)
            .identity(identity())
            .maybe_tls_options(tls)
            .maybe_api_key(key.map(|key| key.expose().to_owned()))
            .dns_load_balancing(None)
            .build();
        let connection = self.call(Connection::connect(options)).await?.map_err(|error| {
            let cause = anyhow::Error::from(error).root_cause().to_string();
            self.unreachable(&cause)
        })?;
        Ok(Client::new(connection, ClientOptions::new(self.namespace.clone()).build())?)
    }

    /// Waits for the server's reply, but not for ever.
    pub(super) async fn call<T>(&self, call: impl Future<Output = T>) -> Result<T> {
        tokio::time::timeout(PATIENCE, call).await.map_err(|_| self.unreachable("it does not answer"))
    }

    fn url(&self, has_key: bool) -> Result<Url> {
        ensure!(!self.address.contains('@'), "the server's address holds a credential; use {API_KEY}");
        let scheme = match (self.address.contains("://"), has_key) {
            (true, _) => "",
            (false, true) => "https://",
            (false, false) => "http://",
        };
        let url = Url::parse(&format!("{scheme}{}", self.address));
        url.with_context(|| format!("`{}` is not a server's address; write it as HOST:PORT", self.address))
    }

    fn unreachable(&self, cause: &str) -> anyhow::Error {
        anyhow!(
            "cannot reach Temporal at `{}`: {cause}\nhint: start it, as with `temporal server start-dev`, or give --address",
            self.address
        )
    }
}

/// This process, as Temporal and `status` name it.
pub(super) fn identity() -> String {
    format!("{}@{}", std::process::id(), rustix::system::uname().nodename().to_string_lossy())
}
