//! Issues, comments and reviews, and the people who write them.

use serde_json::{Value, json};

use super::http::{Request, Response};
use super::{Effect, Hosted, RepoState, TOKEN};
use crate::host::{BOT, Host, MAINTAINER, Proposal, Stance};

/// Issues are numbered from here, so that a pull request's number stays its place in the list.
const FIRST_ISSUE: usize = 101;

#[derive(Default)]
pub(super) struct Talk {
    issues: Vec<Issue>,
    /// A post's id is its place here, from 1.
    posts: Vec<Post>,
    /// Seconds. Each thing that happens takes one.
    clock: usize,
}

struct Issue {
    who: String,
    title: String,
    body: String,
    edited_at: Option<String>,
    /// As `labeled` events.
    labels: Vec<Value>,
}

struct Post {
    on: usize,
    who: String,
    body: String,
    at: String,
    kind: Kind,
}

#[derive(Clone, PartialEq)]
enum Kind {
    Comment,
    Review(Stance),
    Inline { path: String, line: u64, commit: String, answers: Option<usize>, is_resolved: bool },
}

impl Talk {
    fn tick(&mut self) -> String {
        self.clock += 1;
        format!("2026-01-01T00:{:02}:{:02}Z", self.clock / 60, self.clock % 60)
    }

    fn add(&mut self, who: &str, on: usize, body: &str, kind: Kind) -> Value {
        let at = self.tick();
        self.posts.push(Post { on, who: who.into(), body: body.into(), at, kind });
        self.describe(self.posts.len())
    }

    fn issue(&mut self, number: impl TryInto<usize>) -> Option<&mut Issue> {
        self.issues.get_mut(number.try_into().ok()?.checked_sub(FIRST_ISSUE)?)
    }

    fn ids(&self, on: usize, is_wanted: impl Fn(&Kind) -> bool) -> Vec<usize> {
        let wanted = (1..).zip(&self.posts).filter(|(_, post)| post.on == on && is_wanted(&post.kind));
        wanted.map(|(id, _)| id).collect()
    }

    pub(super) fn comments(&self, on: usize) -> Vec<String> {
        self.ids(on, |kind| *kind == Kind::Comment).iter().map(|id| self.posts[id - 1].body.clone()).collect()
    }

    pub(super) fn is_approved(&self, on: usize) -> bool {
        !self.ids(on, |kind| *kind == Kind::Review(Stance::Approve)).is_empty()
    }

    fn describe(&self, id: usize) -> Value {
        let Post { on, who, body, at, kind } = &self.posts[id - 1];
        let page = format!("https://github.invalid/{on}#{id}");
        let mut post = json!({"id": id, "user": {"login": who}, "body": body, "html_url": page});
        let more = match kind {
            Kind::Comment => json!({"updated_at": at}),
            Kind::Review(Stance::Approve) => json!({"state": "APPROVED"}),
            Kind::Review(Stance::RequestChanges) => json!({"state": "CHANGES_REQUESTED"}),
            Kind::Review(Stance::Comment) => json!({"state": "COMMENTED"}),
            Kind::Inline { path, line, commit, answers, .. } => {
                if let Some(first) = answers {
                    post["in_reply_to_id"] = json!(first);
                } else {
                    let reviews = self.ids(*on, |kind| matches!(kind, Kind::Review(_)));
                    post["pull_request_review_id"] = json!(reviews.into_iter().rfind(|review| *review < id));
                }
                json!({"path": path, "original_line": line, "side": "RIGHT", "original_commit_id": commit, "diff_hunk": "@@ -1 +1 @@"})
            }
        };
        post.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        post
    }

    fn listing(&self, request: &Request, on: usize, is_wanted: impl Fn(&Kind) -> bool) -> Response {
        request.page(
            &self.ids(on, is_wanted).into_iter().map(|id| self.describe(id)).collect::<Vec<_>>(),
            |it| json!(it),
        )
    }

    /// What GraphQL tells of an issue.
    pub(super) fn last_edit(&mut self, number: usize) -> Value {
        json!({"lastEditedAt": self.issue(number).and_then(|issue| issue.edited_at.clone())})
    }

    /// The page of a pull request's threads that follows a cursor. It holds two, so that paging is tried.
    pub(super) fn threads(&self, number: usize, after: Option<&str>) -> Value {
        let firsts = self.ids(number, |kind| matches!(kind, Kind::Inline { answers: None, .. }));
        let from = after.map_or(0, |cursor| cursor.parse().unwrap());
        let thread = |id: &usize| {
            let is_resolved = matches!(self.posts[id - 1].kind, Kind::Inline { is_resolved: true, .. });
            json!({"isResolved": is_resolved, "comments": {"nodes": [{"fullDatabaseId": id.to_string()}]}})
        };
        let info = json!({"hasNextPage": from + 2 < firsts.len(), "endCursor": (from + 2).to_string()});
        json!({"pageInfo": info, "nodes": firsts.iter().skip(from).take(2).map(thread).collect::<Value>()})
    }
}

impl RepoState {
    pub(super) fn route_talk(
        &mut self,
        request: &Request,
        path: &[&str],
        effects: &mut Vec<Effect>,
    ) -> Option<Response> {
        let number = path.iter().find_map(|part| part.parse::<usize>().ok()).unwrap_or_default();
        let (repo, body) = (self.name.clone(), request.field("body").unwrap_or_default());
        if request.method != "GET" && !(1..=65_536).contains(&body.chars().count()) {
            return Some(Response::error(422, "Validation Failed"));
        }
        Some(match (request.method.as_str(), path) {
            ("GET", ["collaborators", who, "permission"]) => {
                let permission = if [BOT, MAINTAINER].contains(who) { "write" } else { "read" };
                Response::json(200, &json!({"permission": permission}))
            }
            ("GET", ["issues"]) => {
                let mut issues: Vec<_> =
                    (FIRST_ISSUE..).map_while(|number| self.describe_issue(number)).collect();
                let has = |issue: &Value, label| {
                    issue["labels"].as_array().unwrap().contains(&json!({"name": label}))
                };
                issues.retain(|it| {
                    it["state"] == "open" && request.query("labels").is_none_or(|label| has(it, label))
                });
                request.page(&issues, |page| json!(page))
            }
            ("GET", ["issues", _]) => Response::json(200, &self.describe_issue(number)?),
            ("GET", ["issues", _, "events"]) => {
                request.page(&self.talk.issue(number)?.labels, |page| json!(page))
            }
            ("GET", ["issues", _, "comments"]) => {
                self.talk.listing(request, number, |kind| *kind == Kind::Comment)
            }
            ("GET", ["pulls", _, "reviews"]) => {
                self.talk.listing(request, number, |it| matches!(it, Kind::Review(_)))
            }
            ("GET", ["pulls", _, "comments"]) => {
                self.talk.listing(request, number, |kind| matches!(kind, Kind::Inline { .. }))
            }
            ("POST", ["issues", _, "comments"]) => {
                effects.push(Effect::Commented { repo, number });
                Response::json(201, &self.talk.add(BOT, number, &body, Kind::Comment))
            }
            ("PATCH", ["issues", "comments", _]) => {
                let at = self.talk.tick();
                let post = self.talk.posts.get_mut(number.checked_sub(1)?)?;
                (post.body, post.at) = (body, at);
                effects.push(Effect::Edited { repo, number: post.on });
                Response::json(200, &self.talk.describe(number))
            }
            ("POST", ["pulls", _, "comments", first, "replies"]) => {
                let reply = self.talk.reply(BOT, first.parse().ok()?, &body)?;
                effects.push(Effect::Commented { repo, number });
                Response::json(201, &reply)
            }
            _ => return None,
        })
    }

    fn describe_issue(&mut self, number: usize) -> Option<Value> {
        let page = format!("https://github.invalid/{number}");
        if let Some(pull) = self.pulls.get(number.checked_sub(1)?) {
            return Some(
                json!({"number": number, "title": pull.title, "state": "open", "labels": [], "pull_request": {"html_url": page}}),
            );
        }
        let state = if self.is_closed(number) { "closed" } else { "open" };
        let Issue { who, title, body, labels, .. } = self.talk.issue(number)?;
        let labels: Value = labels.iter().map(|event| event["label"].clone()).collect();
        Some(
            json!({"number": number, "title": title, "body": body, "state": state, "user": {"login": who}, "labels": labels, "html_url": page}),
        )
    }

    fn is_closed(&self, number: usize) -> bool {
        let closes =
            regex::Regex::new(&format!(r"(?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? #{number}\b"))
                .unwrap();
        self.pulls.iter().any(|pull| pull.merged.is_some() && closes.is_match(&pull.body))
    }
}

impl Talk {
    /// As on GitHub, only a thread's first comment takes replies.
    fn reply(&mut self, who: &str, first: usize, body: &str) -> Option<Value> {
        let post = self.posts.get(first.checked_sub(1)?)?;
        let Kind::Inline { path, line, commit, answers: None, .. } = post.kind.clone() else { return None };
        Some(self.add(
            who,
            post.on,
            body,
            Kind::Inline { path, line, commit, answers: Some(first), is_resolved: false },
        ))
    }

    fn at_line(&self, number: u64, file: &str, at: u64) -> Vec<usize> {
        self.ids(
            index(number),
            |kind| matches!(kind, Kind::Inline { path, line, .. } if path == file && *line == at),
        )
    }
}

fn index(number: u64) -> usize {
    number.try_into().unwrap()
}

impl Hosted {
    /// Writes in the thread on a line.
    pub fn reply(&self, who: &str, number: u64, (file, line): (&str, u64), text: &str) {
        self.with(|repo| repo.talk.reply(who, repo.talk.at_line(number, file, line)[0], text)).unwrap();
    }

    /// Resolves the thread on a line.
    pub fn resolve(&self, number: u64, (file, line): (&str, u64)) {
        self.with(|repo| {
            let first = repo.talk.at_line(number, file, line)[0];
            if let Kind::Inline { is_resolved, .. } = &mut repo.talk.posts[first - 1].kind {
                *is_resolved = true;
            }
        });
    }
}

impl Host for Hosted {
    fn token(&self) -> String {
        TOKEN.into()
    }

    fn open_issue(&self, who: &str, title: &str, body: &str) -> u64 {
        let [who, title, body] = [who, title, body].map(str::to_owned);
        self.with(|repo| {
            repo.talk.issues.push(Issue { who, title, body, edited_at: None, labels: vec![] });
            (FIRST_ISSUE + repo.talk.issues.len() - 1) as u64
        })
    }

    fn edit_issue(&self, _: &str, number: u64, body: &str) {
        self.with(|repo| {
            let (at, issue) = (repo.talk.tick(), repo.talk.issue(number).unwrap());
            (issue.body, issue.edited_at) = (body.into(), Some(at));
        });
    }

    fn label(&self, who: &str, number: u64, label: &str) {
        self.with(|repo| {
            let event = json!({"event": "labeled", "actor": {"login": who}, "label": {"name": label}, "created_at": repo.talk.tick()});
            repo.talk.issue(number).unwrap().labels.push(event);
        });
    }

    fn is_closed(&self, number: u64) -> bool {
        self.with(|repo| repo.is_closed(index(number)))
    }

    fn say(&self, who: &str, number: u64, text: &str) {
        self.with(|repo| repo.talk.add(who, index(number), text, Kind::Comment));
    }

    fn said(&self, number: u64) -> Vec<String> {
        self.with(|repo| repo.talk.comments(index(number)))
    }

    fn review(&self, who: &str, number: u64, stance: Stance, body: &str, inline: &[(&str, u64, &str)]) {
        self.with(|repo| {
            let (on, heads) = (index(number), repo.bare.heads());
            repo.talk.add(who, on, body, Kind::Review(stance));
            for &(path, line, text) in inline {
                let (path, commit) = (path.into(), heads[&repo.pulls[on - 1].branch].clone());
                repo.talk.add(
                    who,
                    on,
                    text,
                    Kind::Inline { path, line, commit, answers: None, is_resolved: false },
                );
            }
        });
    }

    fn said_at(&self, number: u64, file: &str, line: u64) -> Vec<String> {
        self.with(|it| {
            it.talk.at_line(number, file, line).iter().map(|id| it.talk.posts[id - 1].body.clone()).collect()
        })
    }

    fn status(&self, sha: &str, name: &str, state: &str) {
        self.with(|repo| {
            repo.actions.statuses.insert(0, (sha.into(), json!({"context": name, "state": state})));
        });
    }

    fn proposals(&self) -> Vec<Proposal> {
        let pulls = (1..).zip(self.pulls());
        pulls
            .map(|(number, it)| Proposal {
                number,
                branch: it.branch,
                body: it.body,
                is_merged: it.merged.is_some(),
            })
            .collect()
    }

    fn add_file(&self, branch: &str, file: &str, content: &str) {
        self.commit(branch, file, content);
    }

    fn git(&self, args: &[&str]) -> String {
        Self::git(self, args)
    }
}
