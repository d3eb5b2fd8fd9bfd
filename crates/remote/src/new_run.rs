//! Saving a run that has not begun.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use workhorse_engine::Paths;
use workhorse_engine::params::{Params, run_id};
use workhorse_kit::git::{Contents, Refs, Repo, Swap};
use workhorse_kit::workspace::NamedRepo;
use workhorse_runs::paths::absolute;
use workhorse_runs::words::without_credentials;

use crate::note::Note;
use crate::saved::{SavedRun, anchored};
use crate::{Job, Machine, SavedStatus, remote_url};

/// A run as the operator asks for it.
pub struct NewRun {
    /// The workflow's name.
    pub workflow: &'static str,
    /// A sub-flow to run alone.
    pub flow: Option<String>,
    /// By default, a digest of the repository's name, the flow and the params.
    pub run_id: Option<String>,
    /// The repository to take along.
    pub repo_dir: PathBuf,
    /// Its params, less those that name a folder of this machine.
    pub params: Params,
    /// Further options of `run`, for its first start.
    pub options: Vec<String>,
    /// The name or URL of the git remote that is to hold it.
    pub remote: String,
}

/// A run that has passed every check.
pub struct Checked {
    pub(crate) saved: SavedRun,
    job: Job,
}

impl NewRun {
    /// Refuses a run that cannot move between machines. It changes nothing.
    pub fn check(self, machine: &dyn Machine) -> Result<Checked> {
        let Self { workflow, flow, run_id: id, repo_dir, params, options, remote } = self;
        let repo = Repo::open(&repo_dir)?;
        check_fit(&repo, &repo_dir, &params)?;
        let launch_dir = absolute(".", machine.launch_dir())
            .strip_prefix(repo.root())
            .map(PathBuf::from)
            .unwrap_or_default();

        let identity = json!([repo.root().file_name().map(|name| name.to_string_lossy()), flow, params]);
        let id = id.unwrap_or_else(|| run_id(&Params::from_iter([("job".into(), identity)])));
        let job = Job {
            workflow: workflow.to_owned(),
            run_id: id,
            flow,
            params,
            launch_dir,
            origin: repo.origin_url()?.map(|url| anchored(repo.root(), &without_credentials(&url))),
            options,
        };
        let name = format!("{}-{}", job.workflow, job.run_id);
        let saved = SavedRun::new(machine, repo, &remote_url(machine, &remote)?, &name)?;
        ensure!(
            !saved.portable.has_secret(&serde_json::to_string(&job.params)?),
            "a param holds a secret, and params are saved on the remote; set it in each worker's environment"
        );
        Ok(Checked { saved, job })
    }
}

impl Checked {
    /// The run's name, `<workflow>-<id>`.
    pub fn name(&self) -> &str {
        &self.saved.name
    }

    /// Saves the run, unless the remote has it already; then this gives its status there.
    pub fn save(&self) -> Result<Option<SavedStatus>> {
        let Self { saved, job } = self;
        if saved.find()?.is_none() {
            let first = saved.repo.snapshot(&Contents {
                previous: None,
                refs: &starting_refs(&saved.repo)?,
                work: None,
                files: &BTreeMap::new(),
                note: &saved.encode(&Note::new(job.clone()))?,
            })?;
            if saved.swap(None, &first)? == Swap::Made {
                if !saved.repo.is_clean()? {
                    tracing::warn!("the run starts from HEAD, without your uncommitted changes");
                }
                return Ok(None);
            }
        }
        let (_, earlier) = saved.fetch()?;
        ensure!(
            (&earlier.job.flow, &earlier.job.params) == (&job.flow, &job.params),
            "`{}` was submitted with another flow or other params; choose another --run-id",
            saved.name
        );
        Ok(Some(earlier.status))
    }
}

/// Refuses a run that would work outside the one checkout that travels with it.
fn check_fit(repo: &Repo, repo_dir: &std::path::Path, params: &Params) -> Result<()> {
    let root = repo.root();
    ensure!(repo_dir == root, "a submitted run works at the top of its repository, `{}`", root.display());
    repo.head()?.context("the repository has no commit to start from; make one")?;
    let Paths { workspace_file, docs_path, .. } = Paths::from_params(params);
    ensure!(
        workspace_file.is_none() && docs_path.is_none_or(|docs| repo.relative(docs).is_ok()),
        "a submitted run takes one repository along, so it has no `workspace_file` and no `docs_path` outside \
         it; use `run` for this one"
    );
    Ok(())
}

/// The present branch and the usual bases. The operator's other branches are nobody else's business.
fn starting_refs(repo: &Repo) -> Result<Refs> {
    let mut wanted = NamedRepo::open(repo.root())?.git.base_candidates()?;
    wanted.extend(repo.current_branch()?.into_iter().chain(repo.default_branch()?));
    let is_wanted = |name: &String| {
        let branch = name.strip_prefix("refs/heads/").or_else(|| name.strip_prefix("refs/remotes/origin/"));
        branch.map_or(name == "HEAD", |branch| branch == "HEAD" || wanted.iter().any(|it| it == branch))
    };
    let mut refs = repo.refs()?;
    refs.direct.retain(|name, _| is_wanted(name));
    refs.symbolic.retain(|name, _| is_wanted(name));
    Ok(refs)
}
