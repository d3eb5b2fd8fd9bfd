//! Which run the arguments mean.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use workhorse_engine::Paths;
use workhorse_engine::params::{Params, run_id};
use workhorse_engine::run::{Mode, Position};
use workhorse_runs::{DRY_RUN, Runs, is_submitted, is_unfinished};

use super::{Args, params};
use crate::App;
use crate::environment::Environment;

/// A run directory, and what to do with it. Working it out changes nothing.
pub(super) struct Target {
    pub(super) dir: PathBuf,
    pub(super) id: String,
    pub(super) mode: Mode,
    pub(super) params: Params,
    /// Where the run is, if this process will go on with it.
    pub(super) resumes: Option<Position>,
    pub(super) repo_dir: PathBuf,
}

impl Target {
    pub(super) fn of(App { registry, .. }: &App, env: &Environment, args: &Args) -> Result<Self> {
        let declared = registry.params(args.flow.as_deref())?;
        let mut params = params::given(args, env, &declared)?;
        let runs = env.runs(registry.name(), args.runs_dir.as_deref());
        let named = args.resume_run.as_ref().map(|name| runs.find(name));
        let named = named.or_else(|| args.resume_latest.then(|| runs.latest_unfinished())).transpose()?;

        let (dir, id, mode) = if let Some(dir) = named {
            let name = dir.file_name().unwrap_or_default().to_string_lossy();
            let id = name.strip_prefix(&format!("{}-", registry.name())).unwrap_or(&name).to_owned();
            (dir, id, Mode::Resume)
        } else {
            params::add_ambient(&mut params, registry, env, &declared)?;
            let id = if args.dry_run { Some(DRY_RUN.to_owned()) } else { args.run_id.clone() };
            // The main flow comes first. Another has runs of its own, even with the same params.
            let flow = registry.flows().skip(1).find(|(name, _)| args.flow.as_deref() == Some(name));
            let prefix = flow.map(|(name, _)| format!("{name}-")).unwrap_or_default();
            let id = id.unwrap_or_else(|| {
                let id = format!("{prefix}{}", run_id(&params));
                let moved = (!runs.dir(&id).exists()).then(|| id_before_move(&runs, &prefix, &params));
                moved.flatten().unwrap_or(id)
            });
            let is_name = !id.is_empty() && !id.contains(['/', '\\']);
            ensure!(is_name, "the run id `{id}` must be a plain name; choose the folder with --runs-dir");
            (runs.dir(&id), id, if args.no_cache || args.dry_run { Mode::Fresh } else { Mode::Auto })
        };
        ensure!(
            args.dry_run || id != DRY_RUN,
            "`{DRY_RUN}` holds the stand-ins of --dry-run; choose another run"
        );

        ensure!(
            !is_submitted(&dir),
            "`{}` is a copy of a submitted run; go on with `control resume`",
            env.shown(&dir)
        );

        // The engine reports a journal that cannot be read, once it holds the lock.
        let resumes = Position::read(&dir).ok().flatten().filter(|earlier| match mode {
            Mode::Resume => true,
            Mode::Auto => is_unfinished(&earlier.phase),
            _ => false,
        });
        let given = params.get("repo_dir").and_then(|dir| dir.as_str()).map(PathBuf::from);
        let repo_dir =
            resumes.as_ref().map(|run| run.repo_dir.clone()).or(given).unwrap_or_else(|| env.repo_dir());
        if let Some(run) = resumes.as_ref().filter(|run| run.first_repo_dir != repo_dir) {
            workhorse_kit::git::keep_former_name(&repo_dir, &run.first_repo_dir);
        }
        Ok(Self { dir, id, mode, params, resumes, repo_dir })
    }

    /// Where the run works. One that is resumed keeps the paths that it began with.
    pub(super) fn paths(&self) -> Paths {
        let mut at = Paths::from_params(self.resumes.as_ref().map_or(&self.params, |run| &run.inputs));
        at.repo_dir.clone_from(&self.repo_dir);
        at.run_dir.clone_from(&self.dir);
        at
    }
}

/// The id of the unfinished run that these params began before their repository moved, and it with that.
fn id_before_move(runs: &Runs, prefix: &str, params: &Params) -> Option<String> {
    let now = Path::new(params.get("repo_dir")?.as_str()?);
    runs.of_every_workflow().ok()?.into_iter().find_map(|dir| {
        let run = Position::read(&dir).ok()??;
        let mut then = params.clone();
        for name in ["repo_dir", "launch_dir"] {
            if let Some(value) = then.get_mut(name)
                && let Ok(below) = Path::new(value.as_str()?).strip_prefix(now)
            {
                *value = run.first_repo_dir.join(below).components().as_path().to_string_lossy().into();
            }
        }
        let id = format!("{prefix}{}", run_id(&then));
        (run.repo_dir == now && is_unfinished(&run.phase) && runs.dir(&id) == dir).then_some(id)
    })
}
