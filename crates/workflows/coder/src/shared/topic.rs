//! The questions of work that has no story's folder to ask in. Their files are in the run's, so no commit holds them.

use std::path::PathBuf;

use workhorse_engine::prelude::*;

use super::paths::QUESTION_FILE;

/// What such a question is about.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Topic {
    /// What the builder asks about the request.
    Request,
    /// The code that the work starts from.
    Start,
    /// Tests that the work has weakened.
    TestGuard,
    /// A hook that refuses the commit.
    Hook,
}

impl Topic {
    pub(crate) const ALL: [Self; 4] = [Self::Request, Self::Start, Self::TestGuard, Self::Hook];

    /// Names the question. `work` is a task's key, or empty where the run has one piece of work.
    pub(crate) fn name(self, work: &str) -> String {
        let topic = match self {
            Self::Request => return work.to_owned(),
            Self::Start => "start",
            Self::TestGuard => "test-guard",
            Self::Hook => "hook",
        };
        if work.is_empty() { topic.to_owned() } else { format!("{work}-{topic}") }
    }

    pub(crate) fn file(self, at: &Paths, work: &str) -> PathBuf {
        file_named(at, &self.name(work))
    }
}

/// The file of the question with this [name](Topic::name).
pub(crate) fn file_named(at: &Paths, name: &str) -> PathBuf {
    at.portable(&at.run_dir.join(format!("{name}-{QUESTION_FILE}")))
}
