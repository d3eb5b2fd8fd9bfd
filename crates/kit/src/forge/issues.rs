//! Issues as requests for work, and what a run says and asks there.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::adapter::{Change, Event, Issue, Post, WirePull, decode};
use super::posts::signed;
use super::text::{closed_by, visible};
use super::{Client, Pull, Result};

const WORKING: &str = "status";
const ENDED: &str = "status, ended";
const QUESTION: &str = "question ";

/// What an issue asks for, in only those words that people with write access wrote or vouched for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// The issue's number.
    pub number: u64,
    /// Its page.
    pub url: String,
    /// Its title.
    pub title: String,
    /// Its text, then the comments on it.
    pub text: String,
}

impl Client {
    /// The open issues, oldest first, that somebody with write access gave this label, that no open pull
    /// request closes, and on which no run has since ended, or asked and had no answer.
    pub fn labelled(&self, label: &str) -> Result<Vec<u64>> {
        self.retrying(|| {
            // Gitea ignores a label that it does not know, and lists everything.
            let listed = self.forge.list("/issues", &[("state", "open"), ("labels", label)])?;
            let mut issues: Vec<Issue> = decode("/issues", listed)?;
            issues.retain(|issue| issue.pull_request.is_none() && issue.has_label(label));
            if issues.is_empty() {
                return Ok(Vec::new());
            }
            let pulls: Vec<WirePull> = decode("/pulls", self.forge.list("/pulls", &[("state", "open")])?)?;
            let taken: Vec<_> =
                pulls.iter().filter_map(|pull| pull.body.as_deref()).flat_map(closed_by).collect();
            let mut numbers = Vec::new();
            for issue in issues.iter().filter(|issue| !taken.contains(&issue.number)) {
                let events = self.forge.events(issue.number)?;
                let Some(labelled) = self.vouched_at(issue, &events, Some(label))? else { continue };
                let comments = self.forge.comments(issue.number)?;
                let ended = self.find_own(&comments, |key| key == ENDED)?;
                let is_older = |post: &Post| post.updated_at.is_some_and(|at| at < labelled);
                if ended.into_iter().chain(self.unanswered(&comments)?).all(is_older) {
                    numbers.push(issue.number);
                }
            }
            numbers.sort_unstable();
            Ok(numbers)
        })
    }

    /// Our last question, if nobody with write access has spoken since.
    fn unanswered<'a>(&self, comments: &'a [Post]) -> Result<Option<&'a Post>> {
        for post in comments.iter().rev() {
            if self.words_of(post)?.is_some() {
                break;
            }
            if self.is_question(post)? {
                return Ok(Some(post));
            }
        }
        Ok(None)
    }

    pub(super) fn is_question(&self, post: &Post) -> Result<bool> {
        Ok(self.key_of(post)?.is_some_and(|key| key.starts_with(QUESTION)))
    }

    /// The open pull requests whose merge would close an issue.
    pub fn pulls_closing(&self, number: u64) -> Result<Vec<Pull>> {
        let listed = self.retrying(|| self.forge.list("/pulls", &[("state", "open")]))?;
        let mut pulls: Vec<WirePull> = decode("/pulls", listed)?;
        pulls.retain(|pull| pull.body.as_deref().is_some_and(|body| closed_by(body).contains(&number)));
        Ok(pulls.into_iter().map(Pull::from).collect())
    }

    /// What an open issue asks for, or why it cannot be taken.
    ///
    /// The text of somebody without write access counts only if a person who has it labelled the issue, with
    /// `label` if one is given, and it has not changed since. Their comments never count, unless quoted.
    pub fn request(&self, number: u64, label: Option<&str>) -> Result<Result<Request, String>> {
        self.retrying(|| {
            let issue: Issue = self.forge.api().get(&format!("/issues/{number}"))?;
            let url = issue.post.html_url.clone();
            if issue.pull_request.is_some() {
                return Ok(Err(format!("{url} is a pull request, not an issue")));
            }
            if issue.state != "open" {
                return Ok(Err(format!("{url} is closed; reopen it first")));
            }
            if let Some(label) = label.filter(|label| !issue.has_label(label)) {
                return Ok(Err(format!("{url} no longer has the label `{label}`")));
            }
            let (mut comments, mut has_quote) = (Vec::new(), false);
            for post in self.forge.comments(number)? {
                if let Some(words) = self.words_of(&post)? {
                    has_quote |= words.lines().any(|line| line.starts_with('>'));
                    comments.push(format!("{} commented:\n\n{words}", post.author()));
                } else if self.is_question(&post)? {
                    comments.push(format!("You asked:\n\n{}", visible(post.body())));
                }
            }
            let (title, body) = match self.doubt(&issue, label)? {
                None => (visible(&issue.title), visible(issue.post.body())),
                Some(_) if has_quote => (format!("Issue {number}"), String::new()),
                Some(doubt) => return Ok(Err(format!("{url} {doubt}, or quote it in a comment"))),
            };
            let parts: Vec<_> = std::iter::once(body).chain(comments).filter(|it| !it.is_empty()).collect();
            Ok(Ok(Request { number, url, title, text: parts.join("\n\n") }))
        })
    }

    /// Why an issue's own title and text may not reach an agent.
    fn doubt(&self, issue: &Issue, label: Option<&str>) -> Result<Option<&'static str>> {
        if self.is_writer(issue.post.author())? {
            return Ok(None);
        }
        let events = self.forge.events(issue.number)?;
        Ok(match self.vouched_at(issue, &events, label)? {
            None => Some("was written by somebody without write access; read it and give it a label"),
            Some(at) if self.forge.edited_at(issue, &events)?.is_some_and(|edited| edited > at) => Some(
                "was written by somebody without write access, and may have changed since it was labelled; \
                 read it, take the label off and put it back",
            ),
            Some(_) => None,
        })
    }

    /// When somebody with write access last put on a label that the issue still has.
    fn vouched_at(&self, issue: &Issue, events: &[Event], label: Option<&str>) -> Result<Option<Timestamp>> {
        let mut latest = None;
        for it in
            issue.labels.iter().filter(|it| label.is_none_or(|label| it.name.eq_ignore_ascii_case(label)))
        {
            let change = Change::Labelled(it.name.clone());
            if let Some(event) = events.iter().rfind(|event| event.change == change)
                && self.is_writer(&event.by)?
            {
                latest = latest.max(Some(event.at));
            }
        }
        Ok(latest)
    }

    /// Writes an issue's one status comment, or edits it. After one that `has_ended`, [`Self::labelled`]
    /// passes the issue over until it is labelled again.
    pub fn set_status(&self, number: u64, text: &str, has_ended: bool) -> Result<()> {
        let body = signed(if has_ended { ENDED } else { WORKING }, text);
        self.retrying(|| {
            let comments = self.forge.comments(number)?;
            match self.find_own(&comments, |key| [WORKING, ENDED].contains(&key))? {
                Some(post) if post.body().trim() == body => Ok(()),
                Some(post) => self.forge.edit_comment(post.id, &body),
                None => self.forge.add_comment(number, &body),
            }
        })
    }

    /// Puts a question to an issue or a pull request, once for each `id`. Gives what people with write access have said since.
    pub fn ask(&self, number: u64, id: &str, question: &str) -> Result<Option<String>> {
        let key = format!("{QUESTION}{:.12}", hex::encode(Sha256::digest(id)));
        self.retrying(|| {
            let comments = self.forge.comments(number)?;
            let Some(asked) = self.find_own(&comments, |it| it == key)? else {
                return self.forge.add_comment(number, &signed(&key, question)).map(|()| None);
            };
            let mut answers = Vec::new();
            for post in comments.iter().filter(|post| post.id > asked.id) {
                answers.extend(self.words_of(post)?);
            }
            Ok((!answers.is_empty()).then(|| answers.join("\n\n")))
        })
    }
}

impl Issue {
    fn has_label(&self, label: &str) -> bool {
        self.labels.iter().any(|it| it.name.eq_ignore_ascii_case(label))
    }
}
