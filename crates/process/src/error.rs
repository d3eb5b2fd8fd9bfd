use std::io;
use std::path::PathBuf;

/// Why a command gave no result. A non-zero exit or a timeout is a result, not an error.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages explain the fields")]
#[non_exhaustive]
pub enum Error {
    /// The program does not exist.
    #[error("`{program}` was not found; install it or add its folder to PATH")]
    #[non_exhaustive]
    NotFound { program: String },
    /// The working directory does not exist.
    #[error("cannot run `{program}` in {}: there is no such directory", dir.display())]
    #[non_exhaustive]
    NoDirectory { program: String, dir: PathBuf },
    /// The system refused to start the program, or to let us talk to it.
    #[error("cannot run `{program}`: {cause}")]
    #[non_exhaustive]
    Io { program: String, cause: io::Error },
    /// The system would not make the sandbox, so the program was not started.
    #[error("cannot make the sandbox for `{program}`: {cause}; `doctor` says what to do")]
    #[non_exhaustive]
    NoSandbox { program: String, cause: io::Error },
    /// The output passed the limit given to [`Exec::complete`](crate::Exec::complete).
    #[error("`{program}` printed more than the limit of {limit} bytes")]
    #[non_exhaustive]
    TooMuchOutput { program: String, limit: usize },
    /// This process is shutting down, so the command was cut short or never started.
    #[error("`{program}` was interrupted because the run is stopping")]
    #[non_exhaustive]
    Interrupted { program: String },
}
