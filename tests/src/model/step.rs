use std::path::Path;

use serde_json::Value;

/// The model's answer to one request.
#[derive(Debug, Clone)]
pub enum Step {
    /// Ends the turn with this text.
    Text(String),
    /// Ends the turn with this object, through the CLI's structured output if it offers one.
    Reply(Value),
    /// Calls the CLI's shell tool.
    Run(String),
    /// Calls the CLI's tool for making a new file. To change a file that exists, use [`Step::Run`].
    Write {
        /// Absolute, since some CLIs insist.
        path: String,
        /// The whole file.
        content: String,
    },
    /// Calls any other tool of the CLI, by its name and input.
    Call(&'static str, Value),
    /// Answers with an error, as that dialect's provider words it.
    Fail(Fault),
    /// Begins an answer and drops the connection.
    Cut,
    /// Never answers.
    Hang,
}

/// A provider's refusal.
#[derive(Debug, Clone, Copy)]
pub enum Fault {
    /// A 500.
    Server,
    /// A plain 429, with `retry-after` in seconds.
    RateLimit(u64),
    /// A spent allowance that resets at this Unix time.
    UsageCap(u64),
    /// The context window is full.
    Overflow,
    /// The key is wrong.
    BadKey,
    /// The account has no credit.
    NoCredit,
    /// No script has a cue in the prompt: the test's own mistake.
    Unscripted,
}

impl Step {
    /// See [`Step::Text`].
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// See [`Step::Reply`].
    pub fn reply(object: Value) -> Self {
        Self::Reply(object)
    }

    /// See [`Step::Run`].
    pub fn run(shell: impl Into<String>) -> Self {
        Self::Run(shell.into())
    }

    /// See [`Step::Write`].
    pub fn write(path: impl AsRef<Path>, content: impl Into<String>) -> Self {
        Self::Write { path: path.as_ref().to_str().unwrap().to_owned(), content: content.into() }
    }
}
