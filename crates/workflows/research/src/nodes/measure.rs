//! Running a gate's command on a clean checkout of a commit, one seed at a time and outside any turn.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text_if_present, remove};
use workhorse_kit::authorship::Elsewhere;
use workhorse_kit::clean::{CleanCheckout, Commits};
use workhorse_kit::git::{Repo, Sha};
use workhorse_kit::workspace::{NamedRepo, Workspace};
use workhorse_process::{Runner, redact};

use super::experiment::{Ended, Experiment};
use super::record::today;
use crate::paths::inside;
use crate::program::{Attempt, Program, Results, Run, Standard, is_metric};

/// In the checkout, which is all that a confined command may write.
const OUTPUT: &str = ".workhorse-experiment";
const MOST_METRICS: usize = 200;

/// The attempt that is about to be measured, on the commit at hand.
#[node]
pub(crate) fn begin_attempt(at: &Paths, program: &Program, gate: &str) -> Result<Attempt> {
    let head = Repo::find(&program.root(at))?.map(|repo| repo.head()).transpose()?.flatten();
    Ok(Attempt {
        gate: gate.into(),
        number: Results::read(at, program)?.of_gate(gate).len() + 1,
        date: today(),
        commit: head.map(|sha| sha.to_string()),
        ..Attempt::default()
    })
}

/// What to run.
#[derive(Clone, Serialize)]
pub(crate) struct Order {
    commit: Option<String>,
    command: String,
    seed: Option<u64>,
    minutes: u32,
    data: Vec<String>,
    /// Tells this measurement from an earlier one of the same commit.
    attempt: (String, usize),
}

/// One seed's numbers, or why there are none.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Measured {
    Run(Run),
    Problem(String),
}

impl Order {
    pub(crate) fn new(attempt: &Attempt, standard: &Standard, seed: Option<u64>) -> Self {
        let marks = &standard.marks;
        Self {
            commit: attempt.commit.clone(),
            command: marks.command.clone(),
            seed,
            minutes: marks.time_limit(),
            data: marks.data.clone(),
            attempt: (attempt.gate.clone(), attempt.number),
        }
    }
}

impl Attempt {
    /// Takes in one seed's result, and says whether the next seed is worth running.
    pub(crate) fn take(&mut self, measured: Measured, standard: &Standard) -> bool {
        self.command.clone_from(&standard.marks.command);
        match measured {
            Measured::Problem(why) => self.problem = Some(why),
            Measured::Run(run) => {
                let missing = standard.metrics().into_iter().filter(|name| !run.metrics.contains_key(*name));
                let missing: Vec<_> = missing.map(|name| format!("`{name}`")).collect();
                self.problem = (!missing.is_empty())
                    .then(|| format!("The file `$METRICS` has no number for {}.", missing.join(", ")));
                self.runs.push(run);
            }
        }
        self.problem.is_none()
    }
}

#[node(stub = Measured::Run(Run::default()))]
pub(crate) fn run_seed(at: &Paths, program: &Program, order: &Order) -> Result<Measured> {
    let bench = Bench::open(at, program, order.commit.as_deref())?;
    let (output, metrics) = (bench.dir.join(OUTPUT), bench.dir.join(OUTPUT).join("metrics.json"));
    let limit = Duration::from_mins(order.minutes.into());
    let experiment =
        Experiment::new(&at.run_dir, &serde_json::to_string(&(order, &bench.dir))?, &output, limit);
    let mut setup = None;
    if !(experiment.is_under_way()? && bench.is_unchanged()?) {
        experiment.abandon();
        setup = bench.prepare()?;
        if let Some(problem) = bench.lend(&order.data)? {
            return Ok(Measured::Problem(problem));
        }
        let seed = order.seed.unwrap_or_default().to_string();
        experiment.start(
            &bench.runner().env("SEED", seed).env("METRICS", &metrics),
            &order.command,
            &bench.dir,
        )?;
    }
    let (ended, seconds, said) = experiment.wait()?;
    let numbers = match ended {
        Ended::Well => read_metrics(&metrics),
        Ended::Badly(how) => Err(how),
    };
    experiment.forget()?;
    Ok(match numbers {
        Ok(metrics) => Measured::Run(Run { seed: order.seed, seconds, metrics }),
        Err(how) => {
            let seed = order.seed.map_or_else(String::new, |seed| format!(" on seed {seed}"));
            let said = (!said.trim().is_empty()).then(|| format!("Its output ended:\n{}", said.trim_end()));
            let setup = setup.map(|why| format!("Before that, {why}"));
            let parts = [Some(format!("`{}` {how}{seed}.", order.command)), said, setup];
            let text = parts.into_iter().flatten().collect::<Vec<_>>().join("\n");
            let text =
                bench.clean.as_ref().map_or_else(|| text.clone(), |it| it.checkout.in_users_terms(&text));
            Measured::Problem(redact(&text).into_owned())
        }
    })
}

fn read_metrics(file: &Path) -> Result<BTreeMap<String, f64>, String> {
    let text = read_text_if_present(file, MIB)
        .map_err(|error| format!("left a `$METRICS` that cannot be read ({error})"))?;
    let object: BTreeMap<String, Value> =
        json::from_str(&text.ok_or("did not write the file `$METRICS`")?)
            .map_err(|error| format!("wrote no JSON object to `$METRICS` ({error})"))?;
    let numbers = object.into_iter().filter_map(|(name, value)| Some((name, value.as_f64()?)));
    let metrics: BTreeMap<_, _> = numbers.filter(|(name, _)| is_metric(name)).collect();
    if metrics.len() > MOST_METRICS {
        return Err(format!("wrote more than {MOST_METRICS} metrics"));
    }
    Ok(metrics)
}

/// Where the command runs: a clean checkout, or outside git the folder itself.
struct Bench {
    at: Paths,
    dir: PathBuf,
    clean: Option<Clean>,
}

struct Clean {
    checkout: CleanCheckout,
    workspace: Workspace,
    commit: Sha,
    commits: Commits,
    _elsewhere: Elsewhere,
}

impl Bench {
    fn open(at: &Paths, program: &Program, commit: Option<&str>) -> Result<Self> {
        let mut at = at.clone();
        at.repo_dir = fs_err::canonicalize(program.root(&at))?;
        let Some(commit) = commit else { return Ok(Self { dir: at.repo_dir.clone(), at, clean: None }) };
        let (repo, workspace) = (NamedRepo::open(&at.repo_dir)?, Workspace::of(&at)?);
        let commit = repo.git.require(commit)?;
        let commits = Commits::from([(repo.name.clone(), commit.clone())]);
        let repos = [repo];
        let (checkout, elsewhere) =
            (CleanCheckout::open(&at, &workspace, &repos)?, Elsewhere::begin(&repos)?);
        Ok(Self {
            dir: checkout.place(&at.repo_dir),
            at,
            clean: Some(Clean { checkout, workspace, commit, commits, _elsewhere: elsewhere }),
        })
    }

    /// Whether nobody has put the checkout to another use since the command was started in it.
    fn is_unchanged(&self) -> Result<bool> {
        let Some(clean) = &self.clean else { return Ok(true) };
        Ok(Repo::open(&self.dir)?.head()?.as_ref() == Some(&clean.commit))
    }

    /// Gives the words of a set-up command that failed. The experiment may not need it.
    fn prepare(&self) -> Result<Option<String>> {
        let mut failure = None;
        if let Some(Clean { checkout, workspace, commits, .. }) = &self.clean {
            for member in workspace.members() {
                failure =
                    failure.or(checkout.install(commits, member, &member.project().services(), true)?);
            }
        }
        Ok(failure)
    }

    /// Links in the data that git does not hold, or says what is missing.
    fn lend(&self, data: &[String]) -> Result<Option<String>> {
        for path in data {
            let within =
                Path::new(path).components().all(|part| matches!(part, std::path::Component::Normal(_)));
            let (theirs, ours) = (self.at.repo_dir.join(path), self.dir.join(path.trim_end_matches('/')));
            if !within || !theirs.exists() {
                return Ok(Some(format!("The data `{path}` is not in the repository's folder.")));
            }
            if self.clean.is_some() {
                let parent = ours.parent().unwrap_or(&self.dir);
                // A committed link could lead the removal out of the checkout.
                inside(&self.dir, parent)?;
                remove(&ours)?;
                fs_err::create_dir_all(parent)?;
                fs_err::os::unix::fs::symlink(theirs, ours)?;
            }
        }
        Ok(None)
    }

    fn runner(&self) -> Runner {
        self.clean.as_ref().map_or_else(|| workhorse_kit::runner(&self.at), |clean| clean.checkout.runner())
    }
}
