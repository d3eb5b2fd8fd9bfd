//! `qa`: decide whether a story works.
//!
//! No agent's reply creates a pass; an agent can only take one away. [`prove`] gets a plan written,
//! run and audited. The flow around it repairs whatever stands in the way, within budgets that
//! nothing refills, and ends with the regression suites and a last look at the code.

mod case;
mod flow;
mod nodes;
mod product;
pub(crate) mod prove;
mod trail;
pub(crate) mod turns;

pub(crate) use flow::Pass;
pub(crate) use flow::{Qa, QaEnd};
