//! The ref that holds a run, as one repository sees it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use workhorse_kit::credentials::{Token, checkout_token};
use workhorse_kit::git::{Remote, Repo, Sha, Swap};
use workhorse_runs::words::without_credentials;

use crate::Machine;
use crate::note::Note;
use crate::portable::Portable;

pub(crate) struct SavedRun {
    pub(crate) repo: Repo,
    /// The run's name, `<workflow>-<id>`.
    pub(crate) name: String,
    pub(crate) url: String,
    token: Option<Token>,
    pub(crate) portable: Portable,
}

impl SavedRun {
    pub(crate) fn new(machine: &dyn Machine, repo: Repo, url: &str, name: &str) -> Result<Self> {
        check_name(name)?;
        let portable = Portable::new(machine, repo.root())?;
        Ok(Self { repo, name: name.to_owned(), url: url.to_owned(), token: checkout_token(None)?, portable })
    }

    /// The latest save; `None` if the remote has no such run.
    pub(crate) fn find(&self) -> Result<Option<(Sha, Note)>> {
        let found = self.repo.fetch_ref(self.remote(), &self.full_name());
        let Some(save) = found.with_context(|| format!("cannot read from the remote `{}`", self.url))? else {
            return Ok(None);
        };
        let read = || Note::parse(&self.portable.inbound(&String::from_utf8(self.repo.note_of(&save)?)?));
        let note = read().with_context(|| format!("cannot use `{}` on `{}`", self.full_name(), self.url))?;
        Ok(Some((save, note)))
    }

    /// The latest save.
    pub(crate) fn fetch(&self) -> Result<(Sha, Note)> {
        self.find()?.with_context(|| {
            format!(
                "`{}` has no run `{}`; workers and `submit` must name the same --remote",
                self.url, self.name
            )
        })
    }

    /// Makes `new` the latest save, unless somebody has saved since `old`.
    pub(crate) fn swap(&self, old: Option<&Sha>, new: &Sha) -> Result<Swap> {
        let swapped = self.repo.swap_ref(self.remote(), &self.full_name(), old, new);
        swapped.with_context(|| format!("cannot save to the remote `{}`", self.url))
    }

    pub(crate) fn encode(&self, note: &Note) -> Result<Vec<u8>> {
        Ok(self.portable.outbound(&serde_json::to_string_pretty(note)?).into_bytes())
    }

    fn remote(&self) -> Remote<'_> {
        Remote::new(&self.url, self.token.as_ref())
    }

    fn full_name(&self) -> String {
        format!("refs/workhorse/runs/{}", self.name)
    }
}

/// A run's name is part of a ref and of a path.
pub(crate) fn check_name(name: &str) -> Result<()> {
    ensure!(
        name.len() <= 100
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)),
        "`{name}` cannot name a submitted run; choose a --run-id of letters, digits, `-` and `_`"
    );
    Ok(())
}

/// The URL that `--remote` means: a remote of the repository here, a folder, or itself.
pub fn remote_url(machine: &dyn Machine, given: &str) -> Result<String> {
    let repo = Repo::find(machine.launch_dir()).ok().flatten();
    let named = repo.and_then(|repo| Some(anchored(repo.root(), repo.remote_urls(given).ok()?.first()?)));
    let url = named.unwrap_or_else(|| anchored(machine.launch_dir(), given));
    ensure!(
        without_credentials(&url) == url,
        "the remote's URL holds a credential; leave it out, and put the token in WORKHORSE_GIT_TOKEN"
    );
    Ok(url)
}

/// Refuses a remote that cannot be read.
#[cfg(feature = "temporal")]
pub(crate) fn check_remote(url: &str) -> Result<()> {
    let (scratch, token) = (tempfile::tempdir()?, checkout_token(None)?);
    let asked = Repo::init(scratch.path())?.remote_head(Remote::new(url, token.as_ref()), "main");
    asked.map(drop).with_context(|| format!("cannot read from the remote `{url}`"))
}

/// A URL that means the same from any folder.
pub(crate) fn anchored(base: &Path, url: &str) -> String {
    base.join(url).canonicalize().map_or_else(|_| url.to_owned(), |path| path.to_string_lossy().into_owned())
}
