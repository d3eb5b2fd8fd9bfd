//! The flow, node and turn attributes of the workhorse engine.
