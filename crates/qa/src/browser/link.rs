//! The connection to a browser, made blocking. Events are read whenever a caller waits.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::target::SessionId;
use chromiumoxide::error::CdpError;
use chromiumoxide::types::{CallId, CdpJsonEventMessage, Message};
use chromiumoxide::{Command, Connection};
use futures_util::StreamExt;
use tokio::runtime::Runtime;

use super::Error;
use crate::host::pause;
use crate::http;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// Events stay JSON: a browser newer than our protocol types sends some that those cannot parse.
pub(super) struct Link {
    connection: Connection<CdpJsonEventMessage>,
    runtime: Runtime,
    /// The tab that commands go to; the browser itself until there is one.
    pub session: Option<SessionId>,
}

impl Link {
    /// `cdp_url` is the browser's `http://` address, or its `ws://` one.
    pub(super) fn connect(cdp_url: &str) -> Result<Self, Error> {
        let absent =
            |why: &dyn std::fmt::Display| Error::Browser(format!("no browser answers at `{cdp_url}`: {why}"));
        let socket = if http::is_url(cdp_url) {
            let about = http::get(&http::below(cdp_url, "json/version"), CONNECT_TIMEOUT)
                .map_err(|why| absent(&why))?;
            let about: serde_json::Value = serde_json::from_str(&about.body).unwrap_or_default();
            about["webSocketDebuggerUrl"]
                .as_str()
                .ok_or_else(|| absent(&"it is some other server"))?
                .to_owned()
        } else {
            cdp_url.to_owned()
        };
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|why| absent(&why))?;
        let connected = runtime
            .block_on(async { tokio::time::timeout(CONNECT_TIMEOUT, Connection::connect(socket)).await });
        let connection = connected.map_err(|why| absent(&why))?.map_err(|why| absent(&why))?;
        Ok(Self { connection, runtime, session: None })
    }

    /// Queues a command, which goes out with the next [`Self::receive`].
    pub(super) fn send(&mut self, command: &impl Command) -> Result<CallId, Error> {
        serde_json::to_value(command)
            .and_then(|params| {
                self.connection.submit_command(command.identifier(), self.session.clone(), params)
            })
            .map_err(|error| Error::Browser(error.to_string()))
    }

    /// The next message, if one comes within a moment.
    pub(super) fn receive(&mut self) -> Result<Option<Message>, Error> {
        let next = self.runtime.block_on(async {
            tokio::time::timeout(Duration::from_millis(25), self.connection.next()).await
        });
        pause(Duration::ZERO)?;
        match next {
            Ok(Some(Ok(message))) => Ok(Some(message)),
            Err(_) | Ok(Some(Err(CdpError::InvalidMessage(..)))) => Ok(None),
            Ok(Some(Err(error))) => Err(Error::Browser(format!("the browser has gone: {error}"))),
            Ok(None) => Err(Error::Browser("the browser has gone".to_owned())),
        }
    }
}
