//! The prompts of the built-in workhorse workflows.
