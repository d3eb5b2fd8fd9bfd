//! Runs that a release's commands were killed in, which every later build must resume.
//!
//! `tests/fixtures/stored/README.md` says how they are made.

mod agent;
mod archive;
mod cases;
mod record;

use std::path::{Path, PathBuf};

pub use record::record;

use crate::github::{Hosted, Hub, Run};
use crate::{Cmd, Sandbox, Script, fixture};
use archive::Archive;
use cases::{Case, Cut};

/// A stored run, unpacked into a sandbox of its own.
pub struct Stored {
    /// Where it is.
    pub sandbox: Sandbox,
    /// What the agent does from here on.
    pub script: Script,
    case: &'static Case,
    github: Option<(Hub, Hosted)>,
}

impl Stored {
    /// Unpacks one case of a release.
    pub fn unpack(release: &str, case: &str) -> Self {
        let case = cases::ALL.iter().find(|it| it.name == case).unwrap();
        let mut sandbox = Sandbox::new();
        let hub = matches!(case.cut, Cut::Ci).then(|| Hub::start(&mut sandbox));
        Archive::read(&folder(release, case)).unpack(&sandbox, hub.as_ref().map(Hub::url));
        let github = hub.map(|hub| {
            let repo = sandbox.repo();
            repo.git(["config", "--remove-section", "remote.origin"]);
            let hosted = hub.host(&repo);
            hosted.git(&["symbolic-ref", "HEAD", "refs/heads/main"]);
            repo.git(["remote", "set-head", "origin", "main"]);
            hosted.open_pull(&repo.branch(), "main");
            hosted.ci(|_| vec![Run::passing("ci")]);
            (hub, hosted)
        });
        Self { sandbox, script: (case.script)(), case, github }
    }

    /// The command that started the run, with today's build.
    pub fn command(&self) -> Cmd<'_> {
        self.case.with_args(self.sandbox.command(&self.case.program())).script(&self.script)
    }

    /// The prompts of the turns since it was unpacked, in order. It must still be the only run.
    #[track_caller]
    pub fn paid(&self) -> Vec<String> {
        self.sandbox.repo().run_dir().asked()
    }

    /// The repository on the GitHub stand-in, for a run that ships.
    #[track_caller]
    pub fn hosted(&self) -> &Hosted {
        &self.github.as_ref().unwrap().1
    }
}

fn folder(release: &str, case: &Case) -> PathBuf {
    fixture("stored").join(Path::new(release).join(case.name))
}
