//! What two or more machines use.

pub(crate) mod backlog;
pub(crate) mod demands;
pub(crate) mod gate;
pub(crate) mod names;
pub(crate) mod paths;
pub(crate) mod record;
pub(crate) mod reply;
pub(crate) mod rules;
pub(crate) mod survey;
