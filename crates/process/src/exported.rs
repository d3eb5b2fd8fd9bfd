//! Variables for every child. Changing this process's own environment is unsound once it has threads.

use std::ffi::OsString;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

static EXPORTED: Mutex<Vec<(OsString, OsString)>> = Mutex::new(Vec::new());

/// Sets a variable for every later [`Exec`](crate::Exec), as if this process had inherited it.
pub fn export(name: impl Into<OsString>, value: impl Into<OsString>) {
    EXPORTED.lock().unwrap_or_else(PoisonError::into_inner).push((name.into(), value.into()));
}

pub(crate) fn apply(mut command: Command) -> Command {
    command.envs(EXPORTED.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned());
    command
}
