//! Saving a run that has not begun.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use workhorse_engine::params::{Params, run_id};
use workhorse_kit::git::{Contents, DEFAULT_BASES, Refs, Repo, Swap};

use super::saved::anchored;
use super::{Job, Note, Saved, remote_url};
use crate::console::words::without_credentials;
use crate::environment::Environment;
use crate::{App, run};

#[derive(clap::Args)]
#[group(id = "put")]
pub(crate) struct Args {
    /// A sub-flow to run alone
    flow: Option<String>,
    /// Set a param; repeat it for more
    #[arg(long, value_name = "KEY=VALUE")]
    param: Vec<String>,
    /// Params as a JSON object; --param wins over it
    #[arg(long, value_name = "JSON")]
    params: Option<String>,
    /// Params as a JSON file; the other two win over it
    #[arg(long, value_name = "PATH")]
    params_file: Option<PathBuf>,
    /// Pause and ask once the run has spent this many US dollars
    #[arg(long, value_name = "USD|unlimited")]
    budget_usd: Option<String>,
    /// Pause and ask once it has taken this many turns
    #[arg(long, value_name = "N|unlimited")]
    budget_turns: Option<String>,
    /// Name the run [default: a digest of its params]
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    /// The git remote that holds the run, the same as the workers'
    #[arg(long, value_name = "NAME|URL")]
    remote: String,
}

/// A run that has passed every check.
pub(crate) struct Checked {
    pub(crate) saved: Saved,
    job: Job,
}

impl Args {
    /// Changes nothing.
    pub(crate) fn check(&self, app: &App, env: &Environment) -> Result<Checked> {
        let mut words: Vec<String> = self.param.iter().map(|pair| format!("--param={pair}")).collect();
        words.extend(self.params.iter().map(|params| format!("--params={params}")));
        words.extend(self.params_file.iter().map(|file| format!("--params-file={}", file.display())));
        let budgets = [("usd", &self.budget_usd), ("turns", &self.budget_turns)].into_iter();
        let options: Vec<_> =
            budgets.filter_map(|(of, limit)| Some(format!("--budget-{of}={}", limit.as_ref()?))).collect();
        words.extend(options.iter().chain(&self.flow).cloned());
        let mut params = run::Args::of(words)?.params_to_start(app, env)?;
        app.registry.check_params(self.flow.as_deref(), &params)?;

        let mut take = |name| params.shift_remove(name).and_then(|path| path.as_str().map(PathBuf::from));
        let (repo_dir, _) = (take("repo_dir").unwrap_or_else(|| env.repo_dir()), take("launch_dir"));
        let repo = Repo::open(&repo_dir)?;
        check_fit(&repo, &repo_dir, &params)?;
        let launch_dir = env.absolute(".").strip_prefix(repo.root()).map(PathBuf::from).unwrap_or_default();

        let identity = json!([repo.root().file_name().map(|name| name.to_string_lossy()), self.flow, params]);
        let id =
            self.run_id.clone().unwrap_or_else(|| run_id(&Params::from_iter([("job".into(), identity)])));
        let job = Job {
            workflow: app.registry.name().to_owned(),
            run_id: id,
            flow: self.flow.clone(),
            params,
            launch_dir,
            origin: repo.origin_url()?.map(|url| anchored(repo.root(), &without_credentials(&url))),
            options,
        };
        let name = format!("{}-{}", job.workflow, job.run_id);
        let saved = Saved::new(env, repo, &remote_url(env, &self.remote)?, &name)?;
        ensure!(
            !saved.portable.has_secret(&serde_json::to_string(&job.params)?),
            "a param holds a secret, and params are saved on the remote; set it in each worker's environment"
        );
        Ok(Checked { saved, job })
    }
}

impl Checked {
    /// Saves the run, unless the remote has it already; then this gives what it says there.
    pub(crate) fn put(self) -> Result<(Saved, Option<Note>)> {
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
                return Ok((saved, None));
            }
        }
        let (_, earlier) = saved.fetch()?;
        ensure!(
            (&earlier.job.flow, &earlier.job.params) == (&job.flow, &job.params),
            "`{}` was submitted with another flow or other params; choose another --run-id",
            saved.name
        );
        Ok((saved, Some(earlier)))
    }
}

/// Refuses a run that would work outside the one checkout that travels with it.
fn check_fit(repo: &Repo, repo_dir: &std::path::Path, params: &Params) -> Result<()> {
    let root = repo.root();
    ensure!(repo_dir == root, "a submitted run works at the top of its repository, `{}`", root.display());
    repo.head()?.context("the repository has no commit to start from; make one")?;
    let text = |name| params.get(name).and_then(Value::as_str).filter(|path| !path.is_empty());
    ensure!(
        text("workspace_file").is_none() && text("docs_path").is_none_or(|docs| repo.relative(docs).is_ok()),
        "a submitted run takes one repository along, so it has no `workspace_file` and no `docs_path` outside \
         it; use `run` for this one"
    );
    ensure!(
        params.get("lanes").is_none_or(|lanes| *lanes == 1),
        "a submitted run has one lane, since a lane's worktree cannot move to another worker; \
         submit a run for each epic, or use `run`"
    );
    Ok(())
}

/// The present branch and the usual bases. The operator's other branches are nobody else's business.
fn starting_refs(repo: &Repo) -> Result<Refs> {
    let named = [repo.current_branch()?, repo.default_branch()?];
    let wanted: Vec<&str> =
        named.iter().flatten().map(String::as_str).chain(DEFAULT_BASES.iter().copied()).collect();
    let is_wanted = |name: &String| {
        let branch = name.strip_prefix("refs/heads/").or_else(|| name.strip_prefix("refs/remotes/origin/"));
        branch.map_or(name == "HEAD", |branch| branch == "HEAD" || wanted.contains(&branch))
    };
    let mut refs = repo.refs()?;
    refs.direct.retain(|name, _| is_wanted(name));
    refs.symbolic.retain(|name, _| is_wanted(name));
    Ok(refs)
}
