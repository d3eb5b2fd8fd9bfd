//! What people do and see on a code host, for the tests that run against every kind.

/// The owner of the token that the commands get.
pub const BOT: &str = "octo";
/// Somebody with write access.
pub const MAINTAINER: &str = "maintainer";
/// Somebody without.
pub const STRANGER: &str = "stranger";

/// How a review ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Stance {
    Approve,
    RequestChanges,
    Comment,
}

/// A pull request as a person sees it.
#[derive(Debug, Clone)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Proposal {
    pub number: u64,
    pub branch: String,
    pub body: String,
    pub is_merged: bool,
}

/// One hosted repo. `who` is one of the logins above.
pub trait Host {
    /// The token of [`BOT`].
    fn token(&self) -> String;
    /// Gives the new issue's number.
    fn open_issue(&self, who: &str, title: &str, body: &str) -> u64;
    /// Replaces an issue's text, later than all that has happened to it.
    fn edit_issue(&self, who: &str, number: u64, body: &str);
    /// Takes a label off an issue if it has it, and puts it on, later than all that has happened to it.
    fn label(&self, who: &str, number: u64, label: &str);
    /// Whether an issue is closed.
    fn is_closed(&self, number: u64) -> bool;
    /// Comments on an issue or a pull request.
    fn say(&self, who: &str, number: u64, text: &str);
    /// The comments on an issue or a pull request, oldest first.
    fn said(&self, number: u64) -> Vec<String>;
    /// Submits a review, with comments that are each a file, a line and a text.
    fn review(&self, who: &str, number: u64, stance: Stance, body: &str, inline: &[(&str, u64, &str)]);
    /// The comments on one line of a pull request's diff, oldest first.
    fn said_at(&self, number: u64, file: &str, line: u64) -> Vec<String>;
    /// Posts a commit status: `pending`, `failure` or `success`.
    fn status(&self, sha: &str, name: &str, state: &str);
    /// Its pull requests, oldest first.
    fn proposals(&self) -> Vec<Proposal>;
    /// Adds a file to a branch, as a colleague would.
    fn add_file(&self, branch: &str, file: &str, content: &str);
    /// Runs git in the host's own copy; it must succeed.
    fn git(&self, args: &[&str]) -> String;
}
