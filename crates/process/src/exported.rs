//! Variables for every child. Changing this process's own environment is unsound once it has threads.

use std::ffi::{OsStr, OsString};
use std::process::Command;
use std::sync::{Mutex, OnceLock, PoisonError};

static EXPORTED: Mutex<Vec<(OsString, OsString)>> = Mutex::new(Vec::new());

static RUN_MARKER: OnceLock<String> = OnceLock::new();

/// Exports a variable by which a later process can find all that this one has left running. A command that goes on
/// despite a stop does not get it.
pub fn export_marker(name: &str, value: &str) {
    export(RUN_MARKER.get_or_init(|| name.to_owned()), value);
}

pub(crate) fn run_marker() -> Option<&'static String> {
    RUN_MARKER.get()
}

/// Sets a variable for every later [`Exec`](crate::Exec), as if this process had inherited it.
pub fn export(name: impl Into<OsString>, value: impl Into<OsString>) {
    EXPORTED.lock().unwrap_or_else(PoisonError::into_inner).push((name.into(), value.into()));
}

/// What a child would inherit for `name`.
pub(crate) fn inherited(name: &OsStr) -> Option<OsString> {
    let exported = EXPORTED.lock().unwrap_or_else(PoisonError::into_inner);
    let last = exported.iter().rfind(|(its, _)| its == name).map(|(_, value)| value.clone());
    // allow(check-no-env): children inherit it whether or not it is read here
    last.or_else(|| std::env::var_os(name))
}

pub(crate) fn apply(mut command: Command) -> Command {
    command.envs(EXPORTED.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned());
    command
}
