//! From finished work to a branch that holds it.

mod flow;
mod nodes;

pub(crate) use flow::{Land, Landed, Made, Subject, fold_status, stamp_passed};
