//! What only the main machine does.

pub(crate) mod claim;
pub(crate) mod park;
pub(crate) mod parked;
pub(crate) mod replan;
pub(crate) mod report;
pub(crate) mod select;
pub(crate) mod set_aside;
pub(crate) mod stacking;
pub(crate) mod story_pr;
