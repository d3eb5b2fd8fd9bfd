//! The smallest workhorse workflow.
