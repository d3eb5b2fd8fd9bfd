//! Walks the running web app and corrects the book from what renders.

mod contract;
mod evidence;
mod flow;
mod outcome;
mod stage;
mod tour;
mod turns;

pub(crate) use flow::Walkthrough;
pub(crate) use outcome::Walk;
#[cfg(test)]
pub(crate) use turns::WalkthroughWeb;
