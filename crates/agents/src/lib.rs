//! Launches, supervises and recovers coding-agent CLIs.
