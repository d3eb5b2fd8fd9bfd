//! Questions: Markdown files in which a run waits for an operator's answer.

mod file;
mod opening;

use std::path::PathBuf;

pub use self::file::{GateFile, QUESTIONS_HEADING, Status, without_markers};
pub use self::opening::{Choice, Opening};

/// A question for an operator, as in `goto!(consume, after = Gate::ask(file, question))`.
///
/// The wait has no time limit and survives restarts. It ends when the file's status is no longer
/// `AWAITING_OPERATOR`. A relative path is taken from the repository's root.
///
/// ```
/// # use workhorse_engine::prelude::*;
/// use workhorse_engine::gate::GateFile;
/// # #[flow]
/// # struct Deploy {}
///
/// #[flow(output = String)]
/// impl Deploy {
///     async fn start(&mut self, _: &mut Cx) -> Next<Self> {
///         goto!(answered, after = Gate::ask("deploy.md", "Which region?"))
///     }
///
///     async fn answered(&mut self, cx: &mut Cx) -> Next<Self> {
///         done(cx.node(read_answer("deploy.md")).await?)
///     }
/// }
///
/// #[node]
/// fn read_answer(at: &Paths, file: &str) -> Result<String> {
///     Ok(GateFile::read(&at.repo_dir.join(file))?.text().to_owned())
/// }
/// ```
#[derive(Debug, Clone)]
pub struct Gate {
    pub(crate) path: PathBuf,
    pub(crate) questions: Option<String>,
}

impl Gate {
    /// Adds the questions to the file, keeping its history, and marks it as awaiting an answer.
    pub fn ask(path: impl Into<PathBuf>, questions: impl Into<String>) -> Self {
        Self { path: path.into(), questions: Some(questions.into()) }
    }

    /// Waits for the answer to a question that [`Cx::arm`](crate::Cx::arm) asked earlier, and that may have
    /// been answered since.
    pub fn armed(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), questions: None }
    }
}
