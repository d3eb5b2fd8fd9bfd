//! End-to-end tests of the workhorse commands.
