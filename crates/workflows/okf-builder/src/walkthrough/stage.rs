//! The app and the browser, which outlive the turns that use them.
//!
//! What the walkthrough starts is noted on disk first, so that it is stopped even after a crash, and
//! nothing else ever is.

use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text_if_present};
use workhorse_kit::qa::Host;
use workhorse_kit::qa::browser::{self, Launched};
use workhorse_kit::qa::stack::Stack;

use super::contract::Contract;
use crate::shared::paths::Scope;

const RECORD: &str = "started.json";
const PROFILE_PREFIX: &str = "workhorse-browser-";

/// What the walkthrough has started and not yet stopped.
#[derive(Default, Serialize, Deserialize)]
struct Started {
    app: Option<Contract>,
    /// The process that started the app. After a crash, what answers may be somebody else's.
    #[serde(default)]
    by: u32,
    /// The browser's data, in a temporary folder.
    profile: Option<PathBuf>,
    browser: Option<Launched>,
}

/// Has the app serve, or says why it will not. One that the walkthrough did not start is never used, since its
/// data may be somebody's.
#[node(volatile, stub = Ok(()))]
pub(super) fn start_app(at: &Paths, scope: &Scope, contract: &Contract) -> Result<Result<(), String>> {
    let (mut started, manifest) = (Started::read(at, scope)?, contract.manifest(at, scope));
    let mut ours = contract.clone();
    if manifest.is_serving() {
        if started.app.is_none() {
            return Ok(Err(format!(
                "something already answers at {}, and only an app that the run starts is walked; stop it, or give the \
                 server's page another port",
                contract.entry_url
            )));
        } else if started.by == std::process::id() {
            return Ok(Ok(()));
        }
        // Somebody else's app may hold the port, and the recipe might stop that one.
        ours.stop = None;
    }
    (started.app, started.by) = (Some(ours), std::process::id());
    started.save(at, scope)?;
    Ok(match manifest.ensure(&scope.locate(at, scope.walk_file("app.log")), &host(at))? {
        Stack::Ready { .. } | Stack::Skipped => Ok(()),
        Stack::Failed { error, .. } => Err(error),
    })
}

/// The address of the walkthrough's own browser, or why there is none. No other browser is ever used:
/// it may be signed in to somebody's accounts.
#[node(volatile, stub = Ok("http://127.0.0.1:9222".into()))]
pub(super) fn start_browser(at: &Paths, scope: &Scope) -> Result<Result<String, String>> {
    let mut started = Started::read(at, scope)?;
    if let Some(browser) = started.browser.take().filter(|browser| browser.identity.is_running()) {
        return Ok(Ok(browser.cdp_url));
    }
    let profile = match started.profile().filter(|profile| profile.is_dir()) {
        Some(profile) => profile.to_owned(),
        None => tempfile::Builder::new().prefix(PROFILE_PREFIX).tempdir()?.keep(),
    };
    started.profile = Some(profile.clone());
    started.save(at, scope)?;
    let browser =
        match browser::launch(&host(at), &profile, &scope.locate(at, scope.walk_file("browser.log"))) {
            Ok(browser) => browser,
            Err(browser::Error::Interrupted(interrupted)) => bail!(interrupted),
            Err(browser::Error::Browser(why) | browser::Error::Page(why)) => return Ok(Err(why)),
        };
    started.browser = Some(browser.clone());
    started.save(at, scope)?;
    Ok(Ok(browser.cdp_url))
}

/// Stops what the walkthrough started.
#[node]
pub(super) fn shut_down(at: &Paths, scope: &Scope) -> Result<()> {
    let started = Started::read(at, scope)?;
    if let Some(profile) = started.profile() {
        browser::end_launched(profile);
        if profile.exists()
            && let Err(error) = fs_err::remove_dir_all(profile)
        {
            warn!("the browser's profile is left behind: {error}");
        }
    }
    if let Some(app) = started.app
        && let Some(problem) = app.manifest(at, scope).shut_down(&host(at))?
    {
        warn!("the app's `stop` failed: {problem}");
    }
    Started::default().save(at, scope)
}

fn host(at: &Paths) -> Host {
    Host::new(workhorse_kit::runner(at))
}

impl Started {
    fn read(at: &Paths, scope: &Scope) -> Result<Self> {
        let file = scope.locate(at, scope.walk_file(RECORD));
        let Some(text) = read_text_if_present(&file, MIB)? else { return Ok(Self::default()) };
        json::from_str(&text).with_context(|| format!("cannot read `{}`; delete it", file.display()))
    }

    /// The folder will be deleted, so an edited record must not be able to name just any.
    fn profile(&self) -> Option<&Path> {
        let profile = self.profile.as_deref()?;
        profile.file_name()?.to_str()?.starts_with(PROFILE_PREFIX).then_some(profile)
    }

    fn save(&self, at: &Paths, scope: &Scope) -> Result<()> {
        scope.save(at, &scope.walk_file(RECORD), self)
    }
}
