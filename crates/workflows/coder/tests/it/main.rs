//! Coder's flows, run in this process over real git repositories, with a function for an agent.

#![allow(clippy::disallowed_methods, reason = "a test runs programs of its own choice")]

mod checkout;
mod checks;
mod dev;
mod docs;
mod dream;
mod fix;
mod genesis;
mod hollow;
mod lanes;
mod lean;
mod old_tests;
mod parking;
mod proof;
mod qa;
mod queue;
mod receipts;
mod review;
mod stage;
mod starting;
mod story;
mod verdicts;
