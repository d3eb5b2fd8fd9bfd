//! From finished work to a branch that holds it.

mod flow;
mod nodes;

pub(crate) use flow::{Land, Landed, Made, Subject, stamp_passed};
