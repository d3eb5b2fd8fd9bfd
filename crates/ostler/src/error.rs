//! What can go wrong, in the terms a caller acts on.

/// The result of anything that reads or edits a book.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a book could not be read or edited. An edit that fails with any but `Io` has written nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system said no. The message names the path.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A config file cannot be used.
    #[error("cannot use `{path}`: {why}")]
    Config {
        /// The file, from the root.
        path: String,
        /// What is wrong with it.
        why: String,
    },
    /// The repository is in the ostler 4.0 format, which would be misread.
    #[error(
        "this repository is in the ostler 4.0 format (`{path}` {sign}); only the ostler 0.2 format is \
         supported, with dependencies in `epic.md` and pages under the features root"
    )]
    UnsupportedFormat {
        /// The file that gave it away, from the root.
        path: String,
        /// What about that file is of 4.0.
        sign: &'static str,
    },
    /// A file is there but cannot be read.
    #[error("cannot read `{path}`: {why}")]
    Unreadable {
        /// The file, from the root.
        path: String,
        /// What is wrong with it.
        why: String,
    },
    /// The book has nothing of that name.
    #[error("no {kind} `{name}`")]
    NotFound {
        /// What was looked for, such as `story`.
        kind: &'static str,
        /// The name given.
        name: String,
    },
    /// The edit was turned down.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    pub(crate) fn not_found(kind: &'static str, name: &str) -> Self {
        Self::NotFound { kind, name: name.to_owned() }
    }
}

/// Returns [`Error::Refused`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::Error::Refused(format!($($message)*))) };
}
pub(crate) use refuse;
