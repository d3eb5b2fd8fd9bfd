//! Reads, checks and edits a repository's plan and documentation graph.
