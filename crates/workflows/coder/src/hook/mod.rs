//! What follows when a `pre-commit` hook objects to the work.

mod flow;

pub(crate) use flow::{HookRepairs, Objection, objection_in};
