use std::fmt;
use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::repair::{Repair, RepairEnd};

use super::nodes::{commit_setup, configure, init_book, init_repo, install_packs, make_skeleton, scaffold};
use super::readiness::{Readiness, list_warnings};
use super::target::{Scaffold, Target, listed};
use super::turns::{Applied, ApplyConventions};

const REPAIRS: u32 = 2;

/// Makes a directory a repository that the workflows can run in. Run it again to add a service.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Genesis {
    /// The directory. It is made if it is missing.
    target: String,
    /// The service's name.
    #[param(default)]
    service: String,
    /// The service's folder in the target. Default: its name, else the target itself.
    #[param(default)]
    service_root: String,
    /// The shell command that makes the service's skeleton, in its folder.
    #[param(default)]
    init_cmd: String,
    /// The file in the service's folder that proves that `init_cmd` worked.
    #[param(default)]
    marker: String,
    /// The files that mark a folder as a service, comma-separated. Default: `marker`.
    #[param(default)]
    markers: String,
    /// The skill packs for `farrier` to install, comma-separated.
    #[param(default)]
    packs: String,
    /// What `farrier` is to scaffold, each as `ID` or `ID:FOLDER`, comma-separated.
    #[param(default)]
    scaffolds: String,
    /// The workflows that the repository uses, comma-separated.
    #[param(default = "coder")]
    workflows: String,
    /// The agent CLIs to install skills for: `claude`, `codex` or `copilot`, comma-separated.
    #[param(default = "claude")]
    assistants: String,
    /// Where a relative `target` starts. Default: the working directory.
    #[param(default, internal)]
    launch_dir: String,

    #[memory]
    baseline: Baseline,
}

#[flow(output = Ready)]
impl Genesis {
    #[stub(Target::default())]
    fn setup(&self, at: &Paths) -> Result<Target> {
        ensure!(!self.target.trim().is_empty(), "name the directory to prepare with --param target=DIR");
        let or =
            |given: &str, usual: &str| if given.trim().is_empty() { usual } else { given }.trim().to_owned();
        let site = Target {
            dir: at.absolute(&self.launch_dir).join(self.target.trim()),
            service_root: or(&self.service_root, &self.service),
            init_cmd: self.init_cmd.trim().into(),
            marker: self.marker.trim().into(),
            markers: listed(&or(&self.markers, &self.marker)),
            packs: listed(&self.packs),
            scaffolds: listed(&self.scaffolds).iter().map(|item| Scaffold::from(item.as_str())).collect(),
            workflows: listed(&self.workflows),
            assistants: listed(&self.assistants),
            ..Target::default()
        };
        site.surveyed()
    }

    // The repository comes first, or the book would bind to one that encloses the target.
    async fn start(&mut self, cx: &mut Cx, site: &Target) -> Next<Self> {
        self.baseline = cx.node(init_repo(site)).await?;
        if site.needs_skeleton { goto!(skeleton) } else { goto!(config) }
    }

    // Before anything else is written, since generators refuse a folder that holds files.
    async fn skeleton(&mut self, cx: &mut Cx, site: &Target) -> Next<Self> {
        if cx.node(make_skeleton(site)).await? {
            return goto!(config);
        }
        fail(format!(
            "`{}` succeeded but left no `{}`; check the params `init_cmd` and `marker`",
            site.init_cmd,
            site.marker_path().display()
        ))
    }

    async fn config(&mut self, cx: &mut Cx, site: &Target) -> Next<Self> {
        cx.node(configure(site)).await?;
        goto!(farrier)
    }

    async fn farrier(&mut self, cx: &mut Cx, site: &Target) -> Next<Self> {
        cx.node(install_packs(&site.dir)).await?;
        for item in &site.scaffolds {
            cx.node(scaffold(&site.dir, item)).await?;
        }
        cx.node(init_book(&site.dir)).await?;
        if site.needs_skeleton { goto!(conventions) } else { goto!(verify) }
    }

    async fn conventions(&mut self, cx: &mut Cx, site: &Target) -> Next<Self> {
        let turn = ApplyConventions {
            target_dir: &site.dir,
            service_root: site.service_dir(),
            marker_path: site.marker_path(),
        };
        let conventions = cx.turn(turn).in_dir(&site.dir).await?;
        if conventions.status == Applied::Blocked {
            warn!("the conventions were not applied: {}", conventions.notes);
        }
        goto!(verify)
    }

    async fn verify(&mut self, cx: &mut Cx, site: &Target) -> Next<Self> {
        match cx.flow(Repair::new(Readiness(site.clone()), REPAIRS)).await? {
            RepairEnd::Passed => goto!(commit),
            RepairEnd::Spent(why) | RepairEnd::Blocked(why) => fail(format!(
                "`{}` is not ready, and what this run wrote there is not committed:\n\n{why}",
                site.dir.display()
            )),
        }
    }

    async fn commit(&mut self, cx: &mut Cx, site: &Target) -> Next<Self> {
        let (commit, uncommitted) = cx.node(commit_setup(site, &self.baseline)).await?;
        let warnings = cx.node(list_warnings(site)).await?;
        let backlog = cx.node(init_book(&site.dir)).await?;
        done(Ready { target: site.dir.clone(), commit, uncommitted, warnings, backlog })
    }

    fn labels(&self) -> Labels {
        [("work_id", self.service.clone())].into()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Ready {
    target: PathBuf,
    commit: Option<String>,
    /// How many files that were there before are in no commit.
    uncommitted: usize,
    warnings: Vec<String>,
    /// From the target.
    backlog: String,
}

impl fmt::Display for Ready {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.commit {
            Some(commit) => writeln!(f, "`{}` is ready, as of commit {commit}.", self.target.display())?,
            None => writeln!(f, "`{}` is ready, and needed no change.", self.target.display())?,
        }
        if self.uncommitted > 0 {
            writeln!(f, "Files that are not committed: {}. See `git status`.", self.uncommitted)?;
        }
        self.warnings.iter().try_for_each(|warning| writeln!(f, "Note: {warning}."))?;
        write!(
            f,
            "Next: list what to build in `{}`, a bullet each, and run `workhorse-author` there.",
            self.backlog
        )
    }
}
