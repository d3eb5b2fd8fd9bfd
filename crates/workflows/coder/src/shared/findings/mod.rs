//! A reviewer's findings. One about behaviour comes with a command, so code decides whether it is real and
//! when it is fixed. Each keeps its id to the end.

mod nodes;

use std::fmt;

use workhorse_engine::prelude::*;
use workhorse_kit::clean::Commits;

pub(crate) use self::nodes::{run_findings, settle_findings};
use crate::shared::text::fenced;

const MOST_FINDINGS: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Raised {
    pub(crate) kind: Kind,
    /// What is wrong and what would be right, in a sentence or two.
    pub(crate) text: String,
    /// The file that it is about, from the repository's root.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) file: String,
    /// For `behaviour`: a shell script that fails while the defect is there, and exits with 0 once it is fixed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) command: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// Something that was asked for is missing or wrong, or something that worked no longer does.
    #[serde(alias = "behavior")]
    Behaviour,
    /// A change that nobody asked for, and that the request does not need.
    Unasked,
    /// Anything else. It holds nothing up, and is shown to the maintainer.
    Taste,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Answer {
    /// The finding's number.
    pub(crate) finding: usize,
    /// Why you left it as it is.
    pub(crate) reason: String,
}

/// Every finding on a piece of work. Its id is its place here, from 1.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Findings(Vec<Finding>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Finding {
    #[serde(flatten)]
    raised: Raised,
    /// The work that the reviewer saw. Only a change after it can be a fix.
    on: Commits,
    status: Status,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    /// The builder has to act, and is told this.
    Open(String),
    /// Its command fails, and the builder gives this reason. The reviewer decides.
    Disputed(String),
    Fixed,
    /// It stays as it is, for this reason of the builder's.
    Answered(String),
    /// Its command did not show it, in this way.
    Dropped(String),
    /// It is only for the maintainer to see.
    Noted,
}

/// What can be told of a reply's findings without running them.
pub(crate) fn check_raised(raised: &[Raised]) -> Result<(), String> {
    let lacks = |it: &Raised| it.kind == Kind::Behaviour && it.command.trim().is_empty();
    if raised.len() > MOST_FINDINGS {
        Err(format!("give at most {MOST_FINDINGS} findings, the worst first"))
    } else if raised.iter().any(lacks) {
        Err("a finding of the kind `behaviour` needs a `command` that shows it".into())
    } else {
        Ok(())
    }
}

impl Findings {
    /// What the builder has to fix or answer, if anything.
    pub(crate) fn open(&self) -> Option<String> {
        self.described(|status| if let Status::Open(news) = status { Some(news.clone()) } else { None })
    }

    /// What the reviewer has to uphold or withdraw, if anything. See [`run_findings`].
    pub(crate) fn disputed(&self) -> Option<String> {
        self.described(|status| match status {
            Status::Disputed(reason) => Some(format!("The builder answers:\n\n{}", fenced("text", reason))),
            _ => None,
        })
    }

    /// Whether the builder has been told to take something out.
    pub(crate) fn asks_for_less(&self) -> bool {
        self.0.iter().any(|it| it.raised.kind == Kind::Unasked)
    }

    /// A line for each, for the maintainer.
    pub(crate) fn lines(&self) -> Vec<String> {
        self.0.iter().map(Finding::to_string).collect()
    }

    fn described(&self, news: impl Fn(&Status) -> Option<String>) -> Option<String> {
        let describe = |(id, Finding { raised, status, .. }): (usize, &Finding)| {
            let file = if raised.file.is_empty() { String::new() } else { format!(", in `{}`", raised.file) };
            let mut parts = vec![format!("### Finding {id}{file}"), raised.text.clone()];
            parts.extend((raised.kind == Kind::Behaviour).then(|| fenced("sh", &raised.command)));
            parts.push(news(status)?);
            Some(parts.join("\n\n"))
        };
        let all: Vec<_> = (1..).zip(&self.0).filter_map(describe).collect();
        (!all.is_empty()).then(|| all.join("\n\n"))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = &self.raised.text;
        match &self.status {
            Status::Fixed => write!(f, "Fixed: {text}"),
            Status::Open(_) => write!(f, "Not fixed: {text}"),
            Status::Disputed(reason) | Status::Answered(reason) => {
                write!(f, "Left as it is: {text} The builder says: {reason}")
            }
            Status::Dropped(how) => write!(f, "Dropped, since its command {how}: {text}"),
            Status::Noted => write!(f, "Remark: {text}"),
        }
    }
}
