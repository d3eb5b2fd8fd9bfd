//! Real processes, started and ended through the public API.

mod redact;
mod run;
mod tree;
