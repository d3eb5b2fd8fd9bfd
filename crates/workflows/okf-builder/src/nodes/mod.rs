//! What only the build calls.

pub(crate) mod coverage;
pub(crate) mod digests;
pub(crate) mod queue;
pub(crate) mod stall;
pub(crate) mod summary;
