//! What both the build and the walkthrough use.

pub(crate) mod brief;
pub(crate) mod confine;
pub(crate) mod doctor;
pub(crate) mod investigate;
pub(crate) mod item;
pub(crate) mod paths;
pub(crate) mod reading;
pub(crate) mod text;
pub(crate) mod worklist;
