//! SIGINT, SIGTERM and SIGHUP. The first asks the run to stop; a second ends everything at once.

use std::future::poll_fn;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::task::Poll;

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::UnboundedSender;

use super::Interruption;
use crate::console::Narrator;

/// The exit code of the second signal, once it has come.
static SECOND: OnceLock<u8> = OnceLock::new();

/// The code to exit with after a stop. A second signal's kill frees the thread that waited for the children,
/// so either that thread or ours may end the process, and both must say the same.
pub(super) fn exit_code(of_the_stop: u8) -> ExitCode {
    ExitCode::from(SECOND.get().copied().unwrap_or(of_the_stop))
}

/// Listens on a thread of its own, since the run's thread blocks while it waits for children to end.
pub(super) fn forward(to: UnboundedSender<Interruption>) -> Result<()> {
    let mut wanted =
        vec![(SignalKind::interrupt(), "SIGINT", 130), (SignalKind::terminate(), "SIGTERM", 143)];
    if !is_hangup_ignored() {
        wanted.push((SignalKind::hangup(), "SIGHUP", 129));
    }
    let runtime = super::runtime()?;
    let mut streams = Vec::new();
    for (kind, name, code) in wanted {
        let _inside = runtime.enter();
        streams.push((signal(kind)?, name, code));
    }
    let mut next = move || {
        runtime.block_on(poll_fn(|cx| {
            let mut streams = streams.iter_mut();
            let came = streams
                .find_map(|(stream, name, code)| stream.poll_recv(cx).is_ready().then_some((*name, *code)));
            came.map_or(Poll::Pending, Poll::Ready)
        }))
    };
    std::thread::Builder::new().name("signals".into()).spawn(move || {
        let (by, code) = next();
        crate::console::hurry();
        let _ = to.send(Interruption::Stop { by, code });
        let (_, code) = next();
        let _ = SECOND.set(code);
        workhorse_process::kill_all();
        Narrator::hide_footer();
        std::process::exit(code.into());
    })?;
    Ok(())
}

/// As under `nohup`, whose user wants the run to outlive the terminal.
#[expect(unsafe_code, reason = "no safe interface reads a signal's disposition")]
fn is_hangup_ignored() -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with a null new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
