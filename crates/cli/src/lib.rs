//! The command line of a workhorse workflow.
