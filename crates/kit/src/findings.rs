//! What a check made by code reports: all its problems at once.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::repair::Judgement;

/// One problem.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind, such as `unknown-repo`.
    pub code: String,
    /// The file or thing that has it.
    pub subject: String,
    /// What is wrong, and what would fix it.
    pub message: String,
}

/// A check's problems. None is a pass. As text it is a Markdown list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Findings(pub Vec<Finding>);

impl Findings {
    /// Adds a problem.
    pub fn add(&mut self, code: &str, subject: impl fmt::Display, message: impl fmt::Display) {
        self.0.push(Finding {
            code: code.into(),
            subject: subject.to_string(),
            message: message.to_string(),
        });
    }

    /// Whether the check passed.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// As a repair loop's judge gives it.
    pub fn judgement(self) -> Judgement<Self> {
        if self.is_empty() { Judgement::Pass } else { Judgement::Fail(self) }
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let line =
            |Finding { code, subject, message }: &Finding| format!("- `{subject}`: {message} ({code})");
        f.write_str(&self.0.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}
