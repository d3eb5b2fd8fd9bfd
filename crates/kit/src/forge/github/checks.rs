//! A commit's Actions runs, other apps' checks, and statuses.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

use super::GitHub;
use crate::forge::Result;
use crate::forge::adapter::{Forge, decode};
use crate::forge::ci::Check;
use crate::forge::error::if_shown;
use crate::forge::text::visible;
use crate::git::Sha;

#[derive(Deserialize)]
struct Run {
    id: u64,
    name: Option<String>,
    path: Option<String>,
    workflow_id: Option<u64>,
    event: Option<String>,
    head_sha: Sha,
    status: Option<String>,
    conclusion: Option<String>,
    #[serde(rename = "run_attempt")]
    attempt: Option<u64>,
}

impl GitHub {
    /// A token may be denied checks and statuses. A red one then still shows in the pull request's state.
    pub(super) fn read_checks(&self, sha: &Sha) -> Result<Vec<Check>> {
        let pages = self.api.pages("/actions/runs", &[("head_sha", sha)])?;
        let promised = pages.iter().filter_map(|page| usize::try_from(page.total_count?).ok()).max();
        let runs: Vec<Run> = decode("/actions/runs", pages.into_iter().flatten().collect())?;
        let runs: BTreeMap<_, _> = runs.into_iter().map(|run| (run.id, run)).collect();
        // A run that starts between two pages is on neither, and must not be taken to have passed.
        let unseen = promised.unwrap_or(0).saturating_sub(runs.len()).min(1);
        let mut checks = latest(&runs.into_values().filter(|run| run.head_sha == *sha).collect::<Vec<_>>());
        checks.extend(std::iter::repeat_n(Check::default(), unseen));

        let of_apps = if_shown(self.list(&format!("/commits/{sha}/check-runs"), &[]))?;
        checks.extend(of_apps.iter().filter(|it| it["app"]["slug"] != "github-actions").map(of_app));
        // The newest comes first.
        let statuses = if_shown(self.list(&format!("/commits/{sha}/statuses"), &[]))?;
        let mut seen = BTreeSet::new();
        let statuses = statuses.iter().map(|status| Check::of_status(status, "state"));
        checks.extend(statuses.filter(|check| seen.insert(check.key.clone())));
        Ok(checks)
    }
}

/// Those that no later run has taken the place of.
fn latest(runs: &[Run]) -> Vec<Check> {
    runs.iter().filter(|run| !runs.iter().any(|other| run.gave_way_to(other))).map(Run::check).collect()
}

fn of_app(run: &Value) -> Check {
    let text = |value: &Value| visible(value.as_str().unwrap_or_default());
    Check {
        id: run["id"].as_u64().unwrap_or_default(),
        name: text(&run["name"]),
        key: format!("check {}", text(&run["name"])),
        conclusion: run["conclusion"].as_str().filter(|_| run["status"] == "completed").map(str::to_owned),
        outside: Some(format!("{} {}", text(&run["output"]["title"]), text(&run["html_url"])).trim().into()),
        ..Check::default()
    }
}

impl Run {
    fn key(&self) -> String {
        self.workflow_id.map(|id| id.to_string()).or_else(|| self.name.clone()).unwrap_or_default()
    }

    /// A concurrency group cancels a run for a later one of any event. One that did nothing replaces nothing.
    fn gave_way_to(&self, other: &Self) -> bool {
        let is_later = other.id > self.id && other.key() == self.key();
        is_later
            && other.conclusion.as_deref() != Some("skipped")
            && (other.event == self.event || self.conclusion.as_deref() == Some("cancelled"))
    }

    fn check(&self) -> Check {
        let judges = self.event.as_deref().is_none_or(|event| ["push", "pull_request"].contains(&event));
        let file = self.path.as_deref().and_then(|path| path.split('@').next());
        Check {
            id: self.id,
            name: self.name.clone().unwrap_or_default(),
            key: self.key(),
            conclusion: match self.status.as_deref() {
                Some("completed") => self.conclusion.clone(),
                Some(status @ "action_required") => Some(status.into()),
                _ => None,
            },
            attempt: self.attempt.unwrap_or(1),
            outside: None,
            workflow: file
                .or(self.name.as_deref())
                .filter(|_| judges)
                .map(str::to_owned)
                .into_iter()
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::forge::{Ci, Verdict};

    /// Of completed runs, each as its workflow, event and conclusion, oldest first.
    fn verdict(runs: &[&str]) -> Verdict {
        let run = |(id, run): (usize, &&str)| {
            let words: Vec<_> = run.split(' ').collect();
            json!({"id": id, "name": words[0], "event": words[1], "conclusion": words[2], "head_sha": "a", "status": "completed"})
        };
        Ci::of(&latest(&decode("runs", runs.iter().enumerate().map(run).collect()).unwrap())).verdict()
    }

    #[test]
    fn the_latest_run_of_each_workflow_and_event_counts() {
        assert_eq!(verdict(&["a push failure", "a push success"]), Verdict::Passed);
        assert_eq!(verdict(&["a push cancelled", "a pull_request success"]), Verdict::Passed);
        assert_eq!(verdict(&["a push failure", "a pull_request success"]), Verdict::Failed);
        assert_eq!(verdict(&["a push success", "a push cancelled"]), Verdict::Failed);
        assert_eq!(verdict(&["a push cancelled", "b push success"]), Verdict::Failed);
        assert_eq!(verdict(&["a push failure", "a push skipped", "b push success"]), Verdict::Failed);
    }

    #[test]
    fn only_a_run_on_the_code_is_a_pass() {
        assert_eq!(verdict(&["a push skipped", "labels pull_request_target success"]), Verdict::NoRuns);
        assert_eq!(verdict(&["a pull_request action_required", "b push success"]), Verdict::Pending);
    }
}
