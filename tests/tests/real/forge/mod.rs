//! The same tests against a real Gitea and against the GitHub stand-in, whose every exchange is then held
//! to GitHub's published descriptions.

#![expect(clippy::unwrap_used, reason = "the set-up reports trouble by failing the test")]

mod contract;
mod described;
mod gitea;
mod github;
mod manual;
mod stories;
