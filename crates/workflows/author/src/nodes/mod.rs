//! What only the main machine calls.

pub(crate) mod closing;
pub(crate) mod doctor;
pub(crate) mod intake;
pub(crate) mod ship;
pub(crate) mod summary;
pub(crate) mod whole;
