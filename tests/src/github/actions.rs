//! Scripted Actions runs. Each run has one job, whose log is served from another origin, as GitHub's are.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::State;
use super::bare::Bare;
use super::http::{Request, Response};

/// One workflow run.
#[derive(Debug, Clone)]
pub struct Run {
    name: String,
    conclusion: Option<&'static str>,
    log: Option<String>,
    event: &'static str,
    /// It is another app's check, and no run of Actions.
    is_outside: bool,
}

/// The commit whose runs are being asked for.
pub struct Commit<'a> {
    /// Its id.
    pub sha: &'a str,
    /// How often they were asked for before.
    pub polls: usize,
    /// How often one was run again.
    pub repeats: usize,
    bare: &'a Bare,
}

type Script = Box<dyn FnMut(&Commit) -> Vec<Run> + Send>;

#[derive(Default)]
pub(super) struct Actions {
    pub(super) script: Option<Script>,
    polls: BTreeMap<String, usize>,
    /// Every run that was listed, with its commit. A run's id, and its job's, is its place here, from 1.
    runs: Vec<(String, Run)>,
    /// The ids of those that were run again, once for each time.
    repeated: Vec<usize>,
    /// Each with its commit, the newest first.
    pub(super) statuses: Vec<(String, Value)>,
}

impl Run {
    /// One that has not completed.
    pub fn pending(name: &str) -> Self {
        Self { name: name.to_owned(), conclusion: None, log: None, event: "pull_request", is_outside: false }
    }

    /// One that succeeded.
    pub fn passing(name: &str) -> Self {
        Self::concluded(name, "success")
    }

    /// One whose job failed with this log.
    pub fn failing(name: &str, log: &str) -> Self {
        Self { log: Some(log.to_owned()), ..Self::concluded(name, "failure") }
    }

    /// The same, started by another event than `pull_request`.
    pub fn on(self, event: &'static str) -> Self {
        Self { event, ..self }
    }

    /// The same, as another app's check.
    pub fn outside(self) -> Self {
        Self { is_outside: true, ..self }
    }

    /// One with any conclusion, whose job took no step and has no log.
    pub fn concluded(name: &str, conclusion: &'static str) -> Self {
        Self { conclusion: Some(conclusion), ..Self::pending(name) }
    }
}

impl Commit<'_> {
    /// The text of one of its files, less the final line break.
    pub fn read(&self, file: &str) -> Option<String> {
        self.bare.git(&["show", &format!("{}:{file}", self.sha)]).ok()
    }

    /// Whether it has a file.
    pub fn has(&self, file: &str) -> bool {
        self.read(file).is_some()
    }
}

impl Actions {
    pub(super) fn list_runs(&mut self, bare: &Bare, request: &Request) -> Response {
        let sha = request.query("head_sha");
        if let (Some(sha), Some(script), None) = (sha, &mut self.script, request.query("page"))
            && bare.git(&["cat-file", "-e", sha]).is_ok()
        {
            let repeats = self.repeated.iter().filter(|id| self.runs[**id - 1].0 == sha).count();
            let polls = self.polls.entry(sha.to_owned()).or_default();
            for run in script(&Commit { sha, polls: *polls, repeats, bare }) {
                match self.runs.iter_mut().find(|(of, known)| of == sha && known.name == run.name) {
                    Some((_, known)) => *known = run,
                    None => self.runs.push((sha.to_owned(), run)),
                }
            }
            *polls += 1;
        }
        let runs = self.listed(sha.unwrap_or_default(), false, |id, run| {
            let attempt = 1 + self.repeated.iter().filter(|it| **it == id).count();
            json!({"event": run.event, "run_attempt": attempt, "path": format!(".github/workflows/{}.yml", run.name)})
        });
        request.page(&runs, |page| json!({"total_count": runs.len(), "workflow_runs": page}))
    }

    pub(super) fn list_checks(&self, sha: &str, request: &Request) -> Response {
        let checks = self.listed(sha, true, |_, _| json!({"app": {"slug": "other-ci"}}));
        request.page(&checks, |page| json!({"total_count": checks.len(), "check_runs": page}))
    }

    fn listed(&self, sha: &str, is_outside: bool, more: impl Fn(usize, &Run) -> Value) -> Vec<Value> {
        let runs = self
            .runs
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, (of, run))| of == sha && run.is_outside == is_outside);
        runs.filter_map(|(at, (_, run))| self.describe(at + 1, more(at + 1, run))).collect()
    }

    pub(super) fn list_jobs(&self, id: &str, request: &Request) -> Option<Response> {
        let steps = Vec::from_iter(self.log(id).map(|_| json!({"name": "test"})));
        let job = self.describe(id.parse().ok()?, json!({"steps": steps}))?;
        Some(request.page(&[job], |page| json!({"total_count": 1, "jobs": page})))
    }

    pub(super) fn run_again(&mut self, id: &str) -> Option<()> {
        let id = id.parse().ok().filter(|id| self.run(*id).is_some())?;
        self.repeated.push(id);
        Some(())
    }

    pub(super) fn statuses_of(&self, sha: &str) -> Vec<Value> {
        self.statuses.iter().filter(|(of, _)| of == sha).map(|(_, status)| status.clone()).collect()
    }

    /// Whether the latest result of a status is not green.
    pub(super) fn is_unstable(&self, sha: &str) -> bool {
        let statuses = self.statuses_of(sha);
        let latest = statuses.iter().rev().map(|it| (it["context"].to_string(), &it["state"]));
        latest.collect::<BTreeMap<_, _>>().values().any(|state| *state != "success")
    }

    pub(super) fn log(&self, id: &str) -> Option<&str> {
        self.run(id.parse().ok()?)?.1.log.as_deref()
    }

    fn run(&self, id: usize) -> Option<&(String, Run)> {
        self.runs.get(id.checked_sub(1)?)
    }

    fn describe(&self, id: usize, mut more: Value) -> Option<Value> {
        let (sha, run) = self.run(id)?;
        let status = if run.conclusion.is_some() { "completed" } else { "in_progress" };
        let common = json!({"id": id, "name": run.name, "head_sha": sha, "status": status, "conclusion": run.conclusion});
        more.as_object_mut()?.extend(common.as_object()?.clone());
        Some(more)
    }
}

/// The log store is a third party, so it turns away a client that shows it the token.
pub(super) fn serve_log(state: &State, request: &Request) -> Response {
    if request.header("authorization").is_some() {
        return Response::error(400, "The token was sent to the log store");
    }
    let log =
        request.uri.path()[1..].split_once('/').and_then(|(repo, id)| state.repos.get(repo)?.actions.log(id));
    log.map_or_else(Response::not_found, |log| Response::new(200, log))
}
