//! What a check reports.

use std::fmt;
use std::path::{Path, PathBuf};

/// A broken rule: where, what, and how to fix it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Finding {
    pub(super) file: PathBuf,
    pub(super) line: usize,
    pub(super) severity: Severity,
    problem: String,
    remedy: String,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Severity {
    Error,
    /// Listed, and fails nothing.
    Note,
}

impl Finding {
    pub(super) fn new(
        file: &Path,
        line: usize,
        problem: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self {
            file: file.into(),
            line,
            severity: Severity::Error,
            problem: problem.into(),
            remedy: remedy.into(),
        }
    }

    pub(super) fn into_note(self) -> Self {
        Self { severity: Severity::Note, ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, severity, problem, remedy } = self;
        let label = match severity {
            Severity::Error => "error",
            Severity::Note => "note",
        };
        write!(f, "{}:{line}: {label}: {problem}\n  remedy: {remedy}", file.display())
    }
}
