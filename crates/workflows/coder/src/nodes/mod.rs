//! What only the main machine does.

pub(crate) mod commit;
pub(crate) mod give_up;
pub(crate) mod replan;
pub(crate) mod report;
