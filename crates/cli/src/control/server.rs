//! The listening side of the control socket.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::StreamExt;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::UnixListener;
use tokio::time::{sleep, timeout};

use super::{POINTER, REQUEST_BYTES, Request, SOCKET};

/// Systems allow a socket's path little more than this.
const LONGEST_PATH: usize = 100;
const CLIENTS_AT_ONCE: usize = 32;
const PATIENCE: Duration = Duration::from_secs(10);

/// What requests are put to.
pub(crate) trait Steered {
    /// Gives the reply, or the reason for a refusal.
    fn handle(&self, request: Request) -> Result<Value>;

    /// The reply is on its way, so whatever ends the process may now happen.
    fn replied(&self);
}

/// A run's socket, which is removed with this value.
pub(crate) struct Listener {
    socket: UnixListener,
    run_dir: PathBuf,
    _elsewhere: Option<TempDir>,
}

impl Listener {
    /// The caller must hold the run's lock, and be inside a runtime.
    pub(crate) fn bind(run_dir: &Path) -> Result<Self> {
        remove_files(run_dir);
        let is_too_long = run_dir.join(SOCKET).as_os_str().len() > LONGEST_PATH;
        let private = || {
            tempfile::Builder::new().prefix("workhorse-").permissions(Permissions::from_mode(0o700)).tempdir()
        };
        let elsewhere = is_too_long.then(private).transpose()?;
        let path = elsewhere.as_ref().map_or(run_dir, TempDir::path).join(SOCKET);
        let socket =
            UnixListener::bind(&path).with_context(|| format!("cannot listen on `{}`", path.display()))?;
        fs_err::set_permissions(&path, Permissions::from_mode(0o600))?;
        if let Some(sandbox) = workhorse_process::Sandbox::installed() {
            // An agent must not answer its own run's questions.
            sandbox.hide(&path);
        }
        if is_too_long {
            workhorse_runs::private::write(&run_dir.join(POINTER), &path.to_string_lossy())?;
        }
        Ok(Self { socket, run_dir: run_dir.to_owned(), _elsewhere: elsewhere })
    }

    /// Answers clients until it is dropped. A slow or silent one holds up no other.
    pub(crate) async fn serve(&self, run: &impl Steered) {
        let clients = futures_util::stream::repeat(()).then(|()| self.socket.accept());
        let answer = async |client: std::io::Result<(_, _)>| match client {
            Ok((stream, _)) => converse(stream, run).await,
            // Out of file descriptors, most likely, which passes.
            Err(_) => sleep(Duration::from_secs(1)).await,
        };
        clients.for_each_concurrent(CLIENTS_AT_ONCE, answer).await;
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        remove_files(&self.run_dir);
    }
}

fn remove_files(run_dir: &Path) {
    for name in [SOCKET, POINTER] {
        let _ = fs_err::remove_file(run_dir.join(name));
    }
}

async fn converse(mut stream: impl AsyncRead + AsyncWrite + Unpin, run: &impl Steered) {
    let mut line = Vec::new();
    let mut reader = BufReader::new((&mut stream).take(REQUEST_BYTES as u64 + 1));
    let Ok(Ok(_)) = timeout(PATIENCE, reader.read_until(b'\n', &mut line)).await else { return };
    let reply = parse(&line).and_then(|request| run.handle(request));
    let reply = reply.unwrap_or_else(|error| json!({ "ok": false, "error": format!("{error:#}") }));
    let _ = timeout(PATIENCE, stream.write_all(format!("{reply}\n").as_bytes())).await;
    run.replied();
}

fn parse(line: &[u8]) -> Result<Request> {
    ensure!(line.len() <= REQUEST_BYTES, "the request is longer than the limit of 64 KiB");
    // By way of a map, since serde would also take the list `["stop"]` for a request.
    let fields: serde_json::Map<_, _> =
        serde_json::from_slice(line).context("the request is not a JSON object")?;
    serde_json::from_value(fields.into()).context("the request is not understood")
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[derive(Default)]
    struct Heard(RefCell<Vec<Request>>);

    impl Steered for Heard {
        fn handle(&self, request: Request) -> Result<Value> {
            self.0.borrow_mut().push(request);
            Ok(json!({ "ok": true }))
        }

        fn replied(&self) {}
    }

    /// The reply to these bytes, and the requests that reached the run.
    fn exchange(bytes: &[u8]) -> (Value, Vec<Request>) {
        let (run, mut reply) = (Heard::default(), Vec::new());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        runtime.block_on(converse(tokio::io::join(bytes, &mut reply), &run));
        assert_eq!(reply.iter().position(|byte| *byte == b'\n'), Some(reply.len() - 1), "not one line");
        (serde_json::from_slice(&reply).unwrap(), run.0.into_inner())
    }

    fn is_refused(bytes: &[u8]) -> bool {
        let (reply, heard) = exchange(bytes);
        reply["ok"] == false && reply["error"].is_string() && heard.is_empty()
    }

    #[test]
    fn a_dashboards_request_with_every_key_is_understood() {
        let line = br#"{"action":"reload","core":false,"at_boundary":true,"cli":"","profile":"","path":null,"body":""}"#;
        assert_eq!(exchange(line).1, [Request::Reload { at_boundary: Some(true), cli: Some(String::new()) }]);
    }

    #[test]
    fn what_only_resembles_a_stop_is_refused() {
        let padded = format!(r#"{{"action":"stop"}}{}"#, " ".repeat(REQUEST_BYTES));
        let deep = "[".repeat(10_000);
        for line in [
            "",
            "{}",
            "stop",
            r#""stop""#,
            r#"["stop"]"#,
            r#"{"action":3}"#,
            r#"{"action":"STOP"}"#,
            &padded,
            &deep,
        ] {
            assert!(is_refused(line.as_bytes()), "{line:.40}");
        }
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let words =
            prop::sample::select(vec!["status", "stop", "reload", "answer", "switch-profile", "", "x"]);
        let keys =
            prop::sample::select(vec!["action", "cli", "at_boundary", "path", "body", "profile", "stop"]);
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            (0..8).prop_map(Value::from),
            words.prop_map(Value::from)
        ];
        leaf.prop_recursive(3, 24, 5, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((keys.clone(), inner), 0..6).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn noise_is_refused(bytes: Vec<u8>) {
            prop_assert!(is_refused(&bytes));
        }

        #[test]
        fn a_request_cut_short_is_refused(cut in 0..17_usize) {
            let whole = br#"{"action":"stop"}"#;
            prop_assert!(is_refused(&whole[..cut]));
        }

        #[test]
        fn the_run_hears_only_the_action_that_was_named(message in any_json()) {
            for request in exchange(message.to_string().as_bytes()).1 {
                prop_assert_eq!(&json!(request)["action"], &message["action"]);
            }
        }
    }
}
