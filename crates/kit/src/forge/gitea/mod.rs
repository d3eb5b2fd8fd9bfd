//! Gitea and Forgejo. They keep a branch's rules for every token, unless a merge asks to be forced.

mod merge;
mod reviews;

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use super::adapter::{Change, Event, Forge, Issue, Label, Review, Rules, Thread, User, WirePull, decode};
use super::api::{Api, MAX_PAGES};
use super::ci::Check;
use super::{Error, Merged, Pull, PullState, Result};
use crate::git::Sha;
use crate::workspace::MergeMethod;

pub(super) struct Gitea {
    api: Api,
}

impl Gitea {
    pub(super) fn new(api: Api) -> Self {
        Self { api }
    }

    fn page(&self, path: &str, query: &[(&str, &str)], page: usize) -> Result<Vec<Value>> {
        let page = page.to_string();
        let query = [query, &[("limit", "50"), ("page", &page)]].concat();
        Ok(self.api.query::<Option<_>>(path, &query)?.unwrap_or_default())
    }
}

impl Forge for Gitea {
    fn api(&self) -> &Api {
        &self.api
    }

    /// Some routes send no `Link`, and some give everything on every page. So it reads until nothing is new.
    fn list(&self, path: &str, query: &[(&str, &str)]) -> Result<Vec<Value>> {
        let (mut items, mut seen) = (Vec::new(), BTreeSet::new());
        for page in 1..=MAX_PAGES {
            let before = items.len();
            items.extend(
                self.page(path, query, page)?.into_iter().filter(|it| seen.insert(it["id"].as_u64())),
            );
            if items.len() == before {
                return Ok(items);
            }
        }
        let reason = format!("it has more than {MAX_PAGES} pages");
        Err(Error::Unreadable { request: format!("GET {path}"), reason })
    }

    fn own_login(&self) -> Result<String> {
        self.api.get_from_root::<User>("/user").map(|user| user.login)
    }

    /// Gitea shows the branch's head of today even after the merge.
    fn pull(&self, number: u64) -> Result<Pull> {
        let mut pull = Pull::from(self.wire(number)?);
        if pull.state == PullState::Merged {
            let refs: Value = self.api.get(&format!("/git/refs/pull/{number}/head"))?;
            let merged = refs.get(0).unwrap_or(&refs)["object"]["sha"].as_str();
            pull.head = merged.map_or(pull.head, Sha::new);
        }
        Ok(pull)
    }

    /// There is no filter by branch. Of the closed ones, only the last to change are looked at.
    fn pulls_of(&self, branch: &str, state: &str) -> Result<Vec<WirePull>> {
        let listed = match state {
            "open" => self.list("/pulls", &[("state", state)])?,
            _ => self.page("/pulls", &[("state", state), ("sort", "recentupdate")], 1)?,
        };
        let mut pulls: Vec<WirePull> = decode("/pulls", listed)?;
        pulls.retain(|it| it.head.label.as_deref() == Some(branch) && it.head.repo_id == it.base.repo_id);
        Ok(pulls)
    }

    fn rules(&self, pull: &Pull) -> Result<Rules> {
        self.read_rules(pull)
    }

    fn merge(&self, pull: &Pull, method: Option<MergeMethod>) -> Result<Merged> {
        self.send_merge(pull, method)
    }

    /// Every job of Actions is a status too, named `<workflow> / <job> (<event>)`.
    fn checks(&self, sha: &Sha) -> Result<Vec<Check>> {
        let mut statuses = self.list(&format!("/commits/{sha}/statuses"), &[])?;
        statuses.sort_by_key(|status| status["id"].as_u64());
        let checks = statuses.iter().map(|status| {
            let mut check = Check::of_status(status, "status");
            if check.name.ends_with("(push)") || check.name.ends_with("(pull_request)") {
                let ends = check.name.match_indices(" / ").map(|(at, _)| at);
                check.workflow = ends.map(|at| check.name[..at].to_owned()).collect();
            }
            (check.key.clone(), check)
        });
        Ok(checks.collect::<BTreeMap<_, _>>().into_values().collect())
    }

    fn workflow_folders(&self) -> &'static [&'static str] {
        &[".forgejo/workflows", ".gitea/workflows", ".github/workflows"]
    }

    fn enabled(&self, workflows: Vec<String>) -> Result<Vec<String>> {
        Ok(if self.api.get::<Value>("")?["has_actions"] == false { Vec::new() } else { workflows })
    }

    fn reviews(&self, number: u64) -> Result<Vec<Review>> {
        self.read_reviews(number)
    }

    fn threads(&self, number: u64) -> Result<Vec<Thread>> {
        self.read_threads(number)
    }

    fn nests_replies(&self) -> bool {
        false
    }

    fn reply(&self, number: u64, thread: &Thread, body: &str) -> Result<()> {
        self.review_the_same_line(number, thread, body)
    }

    /// The API shows no edits, only when anything last happened. A label's own trace can be a second late.
    fn edited_at(&self, issue: &Issue, _: &[Event]) -> Result<Option<Timestamp>> {
        let updated = issue.post.updated_at.and_then(|at| at.checked_sub(SignedDuration::from_secs(1)).ok());
        Ok(updated.or(Some(Timestamp::MAX)))
    }

    fn events(&self, number: u64) -> Result<Vec<Event>> {
        #[derive(Deserialize)]
        struct Wire {
            user: Option<User>,
            created_at: Timestamp,
            label: Option<Label>,
            /// `1` for a label that was put on.
            body: String,
        }
        let events: Vec<Wire> = decode("timeline", self.list(&format!("/issues/{number}/timeline"), &[])?)?;
        let labellings = events.into_iter().filter(|wire| wire.body == "1").filter_map(|wire| {
            Some(Event {
                by: wire.user?.login,
                at: wire.created_at,
                change: Change::Labelled(wire.label?.name),
            })
        });
        Ok(labellings.collect())
    }
}
