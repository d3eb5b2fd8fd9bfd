//! The subcommands that run outside any run.

pub(crate) mod checkout;
pub(crate) mod doctor;
pub(crate) mod init;
pub(crate) mod verify;
