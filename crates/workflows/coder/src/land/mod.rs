//! From finished work to a branch that holds it.

mod flow;
mod fold;
mod nodes;

pub(crate) use flow::{Land, Landed, Made, Subject, stamp_passed};
pub(crate) use fold::fold_status;
