//! The socket through which a live run is steered: one JSON line in, one JSON line out.

mod client;
mod server;

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) use self::client::ask;
pub(crate) use self::server::{Listener, Steered};

const SOCKET: &str = "control.sock";
/// Names the socket when the run's own path is too long for one.
const POINTER: &str = "control.sock.path";
const REQUEST_BYTES: usize = 64 * 1024;

/// What is asked of a run. Dashboards send it too, with every key, so `null` and `""` mean absent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
pub(crate) enum Request {
    Status,
    Questions,
    Answer { path: Option<String>, body: Option<String> },
    Stop,
    Pause,
    Budget { usd: Option<String>, turns: Option<String> },
    Reload { at_boundary: Option<bool>, cli: Option<String> },
    SwitchProfile { profile: String },
}

/// A question that waits for an answer.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Question {
    pub(crate) path: PathBuf,
    #[serde(rename = "question")]
    pub(crate) text: String,
    pub(crate) kind: String,
    pub(crate) since: Option<Timestamp>,
}
