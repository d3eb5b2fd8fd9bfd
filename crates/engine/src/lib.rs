//! Checkpointed state machines that drive a coding agent.
