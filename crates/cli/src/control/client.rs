//! The asking side of the control socket.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{POINTER, REQUEST_BYTES, Request, SOCKET};

const PATIENCE: Duration = Duration::from_mins(1);

/// The run's reply, or `None` if nothing listens. A refusal is an error.
pub(crate) fn ask(run_dir: &Path, request: &Request) -> Result<Option<Value>> {
    let mut message = serde_json::to_value(request)?;
    message["requested_at"] = json!(Timestamp::now());
    let line = format!("{message}\n");
    ensure!(
        line.len() <= REQUEST_BYTES,
        "a request can hold 64 KiB; write a longer answer in the question file"
    );

    let elsewhere = fs_err::read_to_string(run_dir.join(POINTER)).ok().map(|path| PathBuf::from(path.trim()));
    let Ok(mut socket) = UnixStream::connect(elsewhere.unwrap_or_else(|| run_dir.join(SOCKET))) else {
        return Ok(None);
    };
    socket.set_read_timeout(Some(PATIENCE))?;
    let mut reply = String::new();
    let exchange =
        socket.write_all(line.as_bytes()).and_then(|()| BufReader::new(socket).read_line(&mut reply));
    ensure!(
        exchange.is_ok_and(|bytes| bytes > 0),
        "the run did not answer; see how it is with `control status`"
    );
    let reply: Value = serde_json::from_str(&reply).context("the run's answer is not JSON")?;
    if reply["ok"] == false {
        bail!("{}", reply["error"].as_str().unwrap_or("the run refused"));
    }
    Ok(Some(reply))
}
