//! What code that is not ours may write and read. `docs/sandbox.md` says what it promises.

mod denial;
mod git;
mod places;
mod rules;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use self::denial::Denials;
pub(crate) use self::rules::{Access, Rules};
use crate::environment::secret_names;

static INSTALLED: Mutex<Option<Arc<Sandbox>>> = Mutex::new(None);

/// The limits that hold for every command of a run. A [`Runner`](crate::Runner) adds where each one works.
pub struct Sandbox {
    vars: BTreeMap<OsString, OsString>,
    allowed: Allowed,
    secrets: BTreeSet<OsString>,
    caches: Vec<PathBuf>,
    kept: Mutex<Kept>,
}

/// What the user has allowed beyond the defaults.
#[derive(Debug, Clone, Default)]
pub struct Allowed {
    /// Absolute paths that may be written.
    pub write: Vec<PathBuf>,
    /// Absolute paths that may be read, though they hold a login.
    pub read: Vec<PathBuf>,
    /// Secret variables that are passed on. A name may end in `*`.
    pub variables: Vec<String>,
}

/// What an agent CLI keeps for itself. A place starts with `~` or with a `$VARIABLE`, and is passed over if that
/// is not set.
#[derive(Debug, Clone, Copy, Default)]
pub struct Belongings {
    /// The folders that it must write. They are made if they are missing.
    pub state: &'static [&'static str],
    /// Within those, what names programs that the user's own sessions would start. It may only read these.
    pub settings: &'static [&'static str],
    /// Its logins, which are hidden from everything else.
    pub logins: &'static [&'static str],
    /// The secret variables that it is given. A name may end in `*`.
    pub variables: &'static [&'static str],
}

/// What is kept from every command.
#[derive(Clone, Default)]
struct Kept {
    protected: BTreeSet<PathBuf>,
    sealed: BTreeSet<PathBuf>,
    hidden: BTreeSet<PathBuf>,
    /// What each copy of a checkout stands for, and shares with it.
    copies: BTreeMap<PathBuf, (PathBuf, Vec<PathBuf>)>,
}

/// Where the commands of one runner work.
#[derive(Debug, Clone, Default)]
pub(crate) struct Grants {
    pub(crate) checkouts: Vec<PathBuf>,
    /// Checkouts that it had before, which must not count as scratch if they lie in a temporary folder.
    pub(crate) former: Vec<PathBuf>,
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) own: Belongings,
}

impl Sandbox {
    /// For a user with this environment, who may have these agent CLIs.
    pub fn new(vars: &BTreeMap<OsString, OsString>, allowed: Allowed, agents: &[Belongings]) -> Self {
        let var = |name: &str| vars.get(OsStr::new(name)).cloned();
        let logins = agents.iter().flat_map(|agent| agent.logins).chain(places::LOGINS);
        let mut secrets = secret_names(vars);
        secrets.retain(|name| !is_among(name, &allowed.variables));
        let mut hidden: BTreeSet<_> = places::expand(logins, &var).into_iter().collect();
        for socket in places::SOCKETS.iter().filter(|name| !is_among(name.as_ref(), &allowed.variables)) {
            hidden.extend(var(socket).map(PathBuf::from).filter(|path| path.is_absolute()));
            secrets.insert(socket.into());
        }
        let kept = Mutex::new(Kept { hidden, ..Kept::default() });
        Self { vars: vars.clone(), allowed, secrets, caches: places::caches(&var), kept }
    }

    /// Makes it this process's sandbox, or with `None` leaves the process without one.
    pub fn install(sandbox: Option<Arc<Self>>) {
        *locked(&INSTALLED) = sandbox;
    }

    /// This process's sandbox.
    pub fn installed() -> Option<Arc<Self>> {
        locked(&INSTALLED).clone()
    }

    /// Keeps later commands from changing, moving or removing what is at this absolute path.
    pub fn protect(&self, path: impl Into<PathBuf>) {
        locked(&self.kept).protected.insert(path.into());
    }

    /// Keeps later commands from changing a file that lies among those that they work on, and that git may track.
    /// Its folder can still be moved, and a command that may use git can change it, as a merge must. A relative
    /// path counts from the root of each checkout.
    pub fn seal(&self, file: impl Into<PathBuf>) {
        locked(&self.kept).sealed.insert(file.into());
    }

    /// Has `copy` stand for the checkout `original`: what is protected or sealed there is so in the copy, and a
    /// command in the copy may write the original's `shared` paths. All are real paths.
    #[doc(hidden)]
    pub fn pair(&self, copy: &Path, original: &Path, shared: Vec<PathBuf>) {
        locked(&self.kept).copies.insert(copy.into(), (original.into(), shared));
    }

    /// Keeps later commands from reading, or connecting to, what is at this absolute path.
    pub fn hide(&self, path: impl Into<PathBuf>) {
        locked(&self.kept).hidden.insert(path.into());
    }

    /// The secret variables that a command with these belongings does not inherit.
    pub(crate) fn withheld(&self, own: Belongings) -> impl Iterator<Item = &OsString> {
        self.secrets.iter().filter(move |name| !is_among(name, own.variables))
    }

    fn path(&self, variable: &str) -> Option<PathBuf> {
        self.vars.get(OsStr::new(variable)).and_then(|path| real(path.as_ref()))
    }
}

fn is_among(name: &OsStr, patterns: &[impl AsRef<str>]) -> bool {
    let name = name.to_string_lossy();
    patterns
        .iter()
        .map(AsRef::as_ref)
        .any(|pattern| pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start)))
}

/// Where an absolute path leads, if anything is there.
fn real(path: &Path) -> Option<PathBuf> {
    // Most of the paths asked about are missing, which one call tells.
    (path.is_absolute() && path.exists()).then(|| path.canonicalize().ok()).flatten()
}

fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}
