//! What two or more of coder's machines use.

pub(crate) mod backlog;
pub(crate) mod branch_fix;
pub(crate) mod branches;
pub(crate) mod changes;
pub(crate) mod findings;
pub(crate) mod lookout;
pub(crate) mod numbered;
pub(crate) mod operator;
mod other_stories;
pub(crate) mod packet;
pub(crate) mod paths;
pub(crate) mod plan;
pub(crate) mod pulls;
pub(crate) mod qa_fixes;
pub(crate) mod queue;
pub(crate) mod receipt;
pub(crate) mod refuted;
pub(crate) mod remarks;
pub(crate) mod schemas;
pub(crate) mod service_gates;
pub(crate) mod span;
pub(crate) mod stack;
pub(crate) mod status;
pub(crate) mod story;
pub(crate) mod suites;
pub(crate) mod text;
pub(crate) mod trial;
