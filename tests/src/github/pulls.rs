//! Pull requests, their comments and their merges.

use serde_json::{Value, json};

use super::http::{Request, Response};
use super::{Effect, OWNER, RepoState};

/// A pull request. It is open until it is merged.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pull {
    /// The branch to merge.
    pub branch: String,
    /// The branch to merge it into.
    pub base: String,
    /// Its title.
    pub title: String,
    /// Its description.
    pub body: String,
    /// Its comments, oldest first.
    pub comments: Vec<String>,
    /// The head commit that was merged, once one is.
    pub merged: Option<String>,
}

/// A branch protection rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protection {
    /// Whatever has no conflict may be merged.
    None,
    /// An approval is needed. The token is an admin's, so a merge goes through all the same.
    Review,
    /// The branch must hold the base's head.
    UpToDate,
    /// Merge commits are refused, whatever the repo's settings say.
    LinearHistory,
    /// A ruleset allows only squashes. The token may bypass it.
    SquashOnly,
    /// There is a merge queue. The token may go round it.
    Queue,
    /// Something that the API does not name stands in the way. The token may bypass it.
    Unnamed,
}

impl RepoState {
    pub(super) fn number(&self, text: &str) -> Option<usize> {
        text.parse().ok().filter(|number| (1..=self.pulls.len()).contains(number))
    }

    pub(super) fn list_pulls(&self, request: &Request, url: &str) -> Response {
        // As on GitHub, a `head` without its `owner:` filters nothing.
        let branch = request.query("head").and_then(|head| head.split_once(':'));
        let state = request.query("state").unwrap_or("open");
        let wanted = (1..=self.pulls.len())
            .rev()
            .filter(|number| branch.is_none_or(|head| head == (OWNER, &self.pulls[number - 1].branch)));
        let mut pulls: Vec<_> = wanted.map(|number| self.describe(number, url)).collect();
        pulls.retain(|pull| state == "all" || pull["state"] == state);
        request.page(&pulls, |page| json!(page))
    }

    pub(super) fn get_pull(&self, number: usize, url: &str) -> Response {
        let state =
            if self.pulls[number - 1].merged.is_some() { "unknown" } else { self.mergeable_state(number) };
        let mut pull = self.describe(number, url);
        pull["mergeable"] = json!((state != "unknown").then_some(state != "dirty"));
        pull["mergeable_state"] = json!(state);
        Response::json(200, &pull)
    }

    pub(super) fn open_pull(&mut self, request: &Request, url: &str, effects: &mut Vec<Effect>) -> Response {
        let [branch, base, title, body] =
            ["head", "base", "title", "body"].map(|name| request.field(name).unwrap_or_default());
        let heads = self.bare.heads();
        let problem = if title.is_empty() {
            json!({"field": "title", "code": "missing_field"})
        } else if !heads.contains_key(&branch) {
            json!({"field": "head", "code": "invalid"})
        } else if !heads.contains_key(&base) {
            json!({"field": "base", "code": "invalid"})
        } else if self.pulls.iter().any(|pull| pull.merged.is_none() && pull.branch == branch) {
            json!({"code": "custom", "message": format!("A pull request already exists for {OWNER}:{branch}.")})
        } else if self.bare.contains(&heads[&base], &heads[&branch]) {
            json!({"code": "custom", "message": format!("No commits between {base} and {branch}")})
        } else {
            self.pulls.push(Pull { branch, base, title, body, comments: vec![], merged: None });
            effects.push(Effect::Opened { repo: self.name.clone(), number: self.pulls.len() });
            return Response::json(201, &self.describe(self.pulls.len(), url));
        };
        Response::json(422, &json!({"message": "Validation Failed", "errors": [problem]}))
    }

    pub(super) fn merge(&mut self, number: usize, request: &Request, effects: &mut Vec<Effect>) -> Response {
        let (pull, heads) = (&self.pulls[number - 1], self.bare.heads());
        let head = &heads[&pull.branch];
        let method = request.field("merge_method").unwrap_or("merge".into());
        if request.field("sha").is_some_and(|sha| sha != *head) {
            return Response::error(409, "Head branch was modified. Review and try the merge again.");
        }
        let linear = self.protection == Protection::LinearHistory;
        if !self.methods.contains(&method.as_str()) || (linear && method == "merge") {
            let kind = match method.as_str() {
                "merge" => "Merge commits",
                "squash" => "Squash merges",
                _ => "Rebase merges",
            };
            return Response::error(405, &format!("{kind} are not allowed on this repository."));
        }
        let sha = match self.mergeable_state(number) {
            "behind" => return Response::error(405, "1 of 1 required status checks are expected."),
            "clean" | "blocked" | "unstable" if pull.merged.is_none() => self.merge_by(number, &method),
            _ => None,
        };
        let Some(sha) = sha else { return Response::error(405, "Pull Request is not mergeable") };
        effects.push(Effect::Merged { repo: self.name.clone(), number });
        Response::json(
            200,
            &json!({"sha": sha, "merged": true, "message": "Pull Request successfully merged"}),
        )
    }

    pub(super) fn merge_by(&mut self, number: usize, method: &str) -> Option<String> {
        let (pull, heads) = (&self.pulls[number - 1], self.bare.heads());
        let subject = match method {
            "merge" => format!("Merge pull request #{number} from {OWNER}/{}", pull.branch),
            _ => format!("{} (#{number})", pull.title),
        };
        let head = &heads[&pull.branch];
        let sha = self.bare.merged(&heads[&pull.base], head, method, &subject)?;
        self.bare.set_head(&pull.base, &sha);
        self.bare.git(&["update-ref", &format!("refs/pull/{number}/head"), head]).unwrap();
        self.pulls[number - 1].merged = Some(head.clone());
        Some(sha)
    }

    pub(super) fn lacks_review(&self, number: usize) -> bool {
        self.protection == Protection::Review && !self.talk.is_approved(number)
    }

    fn mergeable_state(&self, number: usize) -> &'static str {
        let Pull { branch, base, .. } = &self.pulls[number - 1];
        let (up_to_date, heads) = (self.bare.contains(branch, base), self.bare.heads());
        let Some(head) = heads.get(branch) else { return "unknown" };
        self.bare.git(&["update-ref", &format!("refs/pull/{number}/head"), head]).unwrap();
        match self.protection {
            _ if !up_to_date && self.bare.merged(base, branch, "merge", "Trial").is_none() => "dirty",
            _ if self.lacks_review(number) => "blocked",
            Protection::Unnamed => "blocked",
            Protection::UpToDate if !up_to_date => "behind",
            _ if self.actions.is_unstable(head) => "unstable",
            _ => "clean",
        }
    }

    fn describe(&self, number: usize, url: &str) -> Value {
        let (pull, heads) = (&self.pulls[number - 1], self.bare.heads());
        json!({
            "number": number,
            "html_url": format!("{url}/{OWNER}/{}/pull/{number}", self.name),
            "state": if pull.merged.is_some() { "closed" } else { "open" },
            "merged_at": pull.merged.as_ref().map(|_| "2026-01-01T00:00:00Z"),
            "title": pull.title,
            "body": pull.body,
            "head": {"ref": pull.branch, "sha": pull.merged.as_ref().or(heads.get(&pull.branch))},
            "base": {"ref": pull.base, "sha": heads.get(&pull.base)},
        })
    }
}
