//! One response: a commit if any point needs one, and then a reply to each.

use std::num::NonZeroU32;

use workhorse_engine::prelude::*;
use workhorse_kit::forge::{FailedRun, Place, Point, Pull};
use workhorse_kit::git::Sha;

use super::plan::plan_response;
use super::send::{Sent, adopt_response, post_reply, push_response};
use crate::shared::text::{bullets, fenced, literal, literal_up_to};
use crate::task::host::relay_questions;
use crate::task::job::Job;
use crate::task::make::turns::{Handling, Reply};
use crate::task::one::{PARAGRAPH, Task};
use crate::task::receipt::{Receipt, Shown};

const NOT_FIXED: &str =
    "My change for this is not pushed; my comment on the pull request says why. How should I go on?";

/// Gives what it has done, as an error if its change is not pushed.
#[flow]
pub(super) struct Round {
    pull: Pull,
    points: Vec<Point>,
    red: Vec<FailedRun>,
    poll_seconds: NonZeroU32,

    #[memory]
    replies: Vec<Reply>,
    /// What a maintainer would want to know of the change.
    #[memory]
    remarks: Vec<String>,
    /// What the branch has been asked for and has proved, with this change last.
    #[memory]
    requests: Vec<String>,
    #[memory]
    is_checkout_behind: bool,
}

#[flow(output = Result<String, String>)]
impl Round {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let job = cx.node(plan_response(&self.pull, &self.points, &self.red)).await?;
        let receipt = self.build(cx, &job).await?;
        let account = &receipt.account;
        self.replies.clone_from(&account.replies);
        self.replies.sort_by_key(|reply| reply.point);
        if account.is_only_words() {
            return goto!(reply { end: Ok(job.start) });
        }
        let earlier = job.earlier.as_ref().map(|it| it.account.clone()).unwrap_or_default();
        let is_new = |it: &&Shown| earlier.criteria.iter().all(|old| old.criterion != it.criterion);
        let proved = account.criteria.iter().filter(is_new).map(|Shown { criterion, before }| {
            format!("Newly proved: {} `{}` {before}.", criterion.text, criterion.proof)
        });
        let notes = account.notes.iter().filter(|note| !earlier.notes.contains(note)).cloned();
        self.remarks = proved.chain(account.findings.lines()).chain(notes).collect();
        self.requests = [receipt.earlier_requests.clone(), vec![account.subject.clone()]].concat();
        goto!(push { onto: job.start.clone(), job, receipt })
    }

    async fn push(&mut self, cx: &mut Cx, job: Job, receipt: Receipt, onto: Sha) -> Next<Self> {
        let unpushed = |why: &str| {
            let kept = receipt.commit.as_ref().map(|_| {
                format!("\n\nThe work is kept on `{}`, on the machine that did it.", receipt.branch)
            });
            Err(format!("{}{}", fenced("text", why), kept.unwrap_or_default()))
        };
        let (Some(commit), None) = (receipt.commit.clone(), &receipt.failure) else {
            return goto!(reply { end: unpushed(receipt.failure.as_deref().unwrap_or_default()) });
        };
        match cx.node(push_response(&self.pull, &receipt.branch, &commit, &onto)).await? {
            Sent::Refused(why) => goto!(reply { end: unpushed(&why) }),
            Sent::Behind(theirs) => {
                info!("`{}` has new commits. The change goes on top, and is proved again", self.pull.branch);
                let job = Job {
                    request: None,
                    review: None,
                    branch: receipt.branch.clone(),
                    head: Some(commit.clone()),
                    start: commit,
                    base_branch: self.pull.branch.clone(),
                    base: theirs.clone(),
                    earlier: Some(receipt),
                    ..job
                };
                let receipt = self.build(cx, &job).await?;
                goto!(push { job, receipt, onto: theirs })
            }
            Sent::Pushed => {
                let (built_on, Pull { branch, base, .. }) = (receipt.branch.clone(), self.pull.clone());
                let earlier_requests = self.requests.clone();
                let receipt =
                    Receipt { branch, base_branch: base, request: None, earlier_requests, ..receipt };
                self.is_checkout_behind = cx.node(adopt_response(&self.pull, &built_on, &receipt)).await?;
                goto!(reply { end: Ok(commit) })
            }
        }
    }

    /// `end` is the pull request's head, or why the change is not there.
    async fn reply(&mut self, cx: &mut Cx, end: Result<Sha, String>) -> Next<Self> {
        let note = match &end {
            Err(why) => {
                Some(format!("My change for the review of {} is not pushed.\n\n{why}", self.pull.head))
            }
            Ok(_) if self.remarks.is_empty() => None,
            Ok(head) => Some(format!(
                "Worth a look in {head}:\n\n{}",
                bullets(self.remarks.iter().map(|it| literal(it)))
            )),
        };
        if let Some(note) = &note {
            cx.node(post_reply(self.pull.number, None, note)).await?;
        }
        let mut lines = Vec::new();
        for Reply { point, handling, text } in &self.replies {
            let (words, point) = (literal_up_to(text, PARAGRAPH), self.points.get(point.saturating_sub(1)));
            let (how, posted) = match (handling, &end) {
                (Handling::Fixed, Ok(head)) => ("Fixed", format!("Fixed in {head}. {words}")),
                (Handling::Fixed, Err(_)) => ("Not fixed", NOT_FIXED.to_owned()),
                (Handling::Answered, _) => ("Answered", words),
                (Handling::Asked, _) => ("Asked back", words),
            };
            let posted = match point {
                Some(_) => posted,
                None => format!("On the red CI of {}:\n\n{posted}", self.pull.head),
            };
            cx.node(post_reply(self.pull.number, point.cloned(), &posted)).await?;
            let place = match point.map(|it| it.place.as_ref()) {
                Some(Some(Place { path, line: Some(line), .. })) => format!("{path}:{line}"),
                Some(Some(place)) => place.path.clone(),
                Some(None) => "the pull request".into(),
                None => "CI".into(),
            };
            lines.push(format!("{how}, on {place}: {text}"));
        }
        let Pull { url, branch, .. } = &self.pull;
        let lines = bullets(lines);
        done(match end {
            Err(why) => {
                Err(format!("{url} has its replies, and the change is not pushed.\n\n{lines}\n\n{why}"))
            }
            Ok(head) => {
                let pull = self
                    .is_checkout_behind
                    .then(|| format!("\n\nYour `{branch}` lacks that; `git pull` there."));
                Ok(format!(
                    "{url} has its replies, and is at {}.\n\n{lines}{}",
                    head.short(),
                    pull.unwrap_or_default()
                ))
            }
        })
    }

    async fn build(&self, cx: &mut Cx, job: &Job) -> Result<Receipt> {
        let _questions = relay_questions(cx.paths(), job, self.pull.number, self.poll_seconds);
        Ok(cx.flow(Task::new(job.clone(), false)).await?.receipt)
    }
}
