//! Whether something already listens where the code under test is about to.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::Duration;

use url::Url;

use crate::http;

const PATIENCE: Duration = Duration::from_secs(3);

/// The port of `url`, if that is on this machine and a server holds it.
///
/// A reverse proxy that says it has nothing behind it holds no port of the app's.
pub(crate) fn held(url: &str) -> Option<u16> {
    let addresses = Url::parse(url).ok()?.socket_addrs(|| None).ok()?;
    let is_local = |address: &&SocketAddr| TcpListener::bind((address.ip(), 0)).is_ok();
    let open =
        addresses.iter().filter(is_local).find(|at| TcpStream::connect_timeout(at, PATIENCE).is_ok())?;
    let is_gateway = http::get(url, PATIENCE).is_ok_and(|response| matches!(response.status, 502..=504));
    (!is_gateway).then_some(open.port())
}

/// Why nothing can be proved while `port` is held, and what to do.
pub(crate) fn refusal(port: u16) -> String {
    format!(
        "port {port} is held by a server that this run did not start, which would answer in place of the code \
         under test; its owner must stop it (`lsof -i :{port}` names it), or the app must use a free port"
    )
}
