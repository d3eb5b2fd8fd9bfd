//! The ostler command.
