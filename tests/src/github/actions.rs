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
}

/// The commit whose runs are being asked for.
pub struct Commit<'a> {
    /// Its id.
    pub sha: &'a str,
    /// How often they were asked for before.
    pub polls: usize,
    bare: &'a Bare,
}

type Script = Box<dyn FnMut(&Commit) -> Vec<Run> + Send>;

#[derive(Default)]
pub(super) struct Actions {
    pub(super) script: Option<Script>,
    polls: BTreeMap<String, usize>,
    /// Every run that was listed, with its commit. A run's id, and its job's, is its place here, from 1.
    runs: Vec<(String, Run)>,
}

impl Run {
    /// One that has not completed.
    pub fn pending(name: &str) -> Self {
        Self { name: name.to_owned(), conclusion: None, log: None }
    }

    /// One that succeeded.
    pub fn passing(name: &str) -> Self {
        Self::concluded(name, "success")
    }

    /// One whose job failed with this log.
    pub fn failing(name: &str, log: &str) -> Self {
        Self { log: Some(log.to_owned()), ..Self::concluded(name, "failure") }
    }

    /// One with any conclusion, and no log.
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
            let polls = self.polls.entry(sha.to_owned()).or_default();
            for run in script(&Commit { sha, polls: *polls, bare }) {
                match self.runs.iter_mut().find(|(of, known)| of == sha && known.name == run.name) {
                    Some((_, known)) => *known = run,
                    None => self.runs.push((sha.to_owned(), run)),
                }
            }
            *polls += 1;
        }
        let mut runs: Vec<_> = (1..=self.runs.len()).rev().filter_map(|id| self.describe(id)).collect();
        runs.retain(|run| sha.is_none_or(|sha| run["head_sha"] == sha));
        request.page(&runs, |page| json!({"total_count": runs.len(), "workflow_runs": page}))
    }

    pub(super) fn list_jobs(&self, id: &str, request: &Request) -> Option<Response> {
        Some(
            request.page(&[self.describe(id.parse().ok()?)?], |page| json!({"total_count": 1, "jobs": page})),
        )
    }

    pub(super) fn log(&self, id: &str) -> Option<&str> {
        self.run(id.parse().ok()?)?.1.log.as_deref()
    }

    fn run(&self, id: usize) -> Option<&(String, Run)> {
        self.runs.get(id.checked_sub(1)?)
    }

    fn describe(&self, id: usize) -> Option<Value> {
        let (sha, run) = self.run(id)?;
        let status = if run.conclusion.is_some() { "completed" } else { "in_progress" };
        Some(
            json!({"id": id, "name": run.name, "head_sha": sha, "status": status, "conclusion": run.conclusion}),
        )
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
