//! What only the main machine does.

pub(crate) mod commit;
pub(crate) mod replan;
pub(crate) mod report;
