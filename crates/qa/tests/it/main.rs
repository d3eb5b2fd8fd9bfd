//! QA through real git, real processes and real sockets.

#![allow(clippy::disallowed_methods, reason = "a test runs programs of its own choice")]
#![expect(clippy::unwrap_used, reason = "a helper that cannot set up its test should fail it")]

#[cfg(feature = "browser")]
mod browser;
mod evidence;
mod files;
mod hygiene;
mod mobile;
mod plan;
mod qa_context;
mod regression;
mod runner;
mod session;
mod stack;
mod support;
mod vet;
