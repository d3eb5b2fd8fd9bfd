//! The subcommands that run outside any run.

pub(crate) mod checkout;
pub(crate) mod doctor;
pub(crate) mod init;
mod missing_program;
pub(crate) mod verify;
