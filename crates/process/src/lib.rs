//! Child processes with time limits, bounded output and secrets.
