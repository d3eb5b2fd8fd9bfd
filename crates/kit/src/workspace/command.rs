//! A service's commands, as values.

use std::fmt;
use std::path::PathBuf;

/// What a command is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CommandKind {
    /// Installs what the others need into a new checkout. Tools that fetch by themselves have none.
    Setup,
    /// Checks the code without running it.
    Lint,
    /// Runs the tests.
    Test,
    /// Runs the end-to-end suite, against the running product. Only `agents.yml` gives one.
    Regression,
}

impl CommandKind {
    /// Each kind, in the order that they run.
    pub const ALL: [Self; 4] = [Self::Setup, Self::Lint, Self::Test, Self::Regression];

    /// Its key in `agents.yml`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Setup => "setup",
            Self::Lint => "lint",
            Self::Test => "test",
            Self::Regression => "regression",
        }
    }
}

impl fmt::Display for CommandKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A shell command of a repository. It holds no absolute path, so it runs in any checkout.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Command {
    /// The shell text.
    pub text: String,
    /// Where it runs, from the repository's root; `.` for the root.
    pub dir: PathBuf,
    /// Where it came from.
    pub source: Source,
}

/// Where a command came from. Files are given from the repository's root.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    /// `agents.yml` gives it.
    Declared {
        /// The key under `services` or `lint`.
        key: String,
    },
    /// The repository's own files imply it.
    Detected {
        /// The manifest, lock file or task file.
        file: String,
        /// A CI file that runs the same tool or task.
        ci: Option<String>,
    },
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Declared { .. } => f.write_str(super::Settings::FILE),
            Self::Detected { file, ci: None } => f.write_str(file),
            Self::Detected { file, ci: Some(ci) } => write!(f, "{file} and {ci}"),
        }
    }
}

/// What a service has for one kind of command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Lookup {
    /// This command.
    Found(Command),
    /// `agents.yml` gives an empty command: the user wants none.
    TurnedOff,
    /// Nothing gives one that is safe to run.
    NotFound,
}

impl Lookup {
    /// The command, if there is one.
    pub fn found(self) -> Option<Command> {
        match self {
            Self::Found(command) => Some(command),
            Self::TurnedOff | Self::NotFound => None,
        }
    }
}
