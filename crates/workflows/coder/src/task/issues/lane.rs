//! One issue, from reading it to its last status.

use std::num::NonZeroU32;
use std::time::Duration;

use workhorse_engine::prelude::*;

use super::nodes::{plan_issue, set_status};
use crate::shared::branches::Branch;
use crate::shared::text::fenced;
use crate::shared::topic::Topic;
use crate::start::StartingPoint;
use crate::task::host::relay_questions;
use crate::task::job::Tree;
use crate::task::one::{Pushed, Task, open_worktree, set_up};
use crate::task::summary::Outcome;

const WORKING: &str = "Work on this has begun. This comment will show the result.";

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Errand {
    Take {
        number: u64,
        seat: usize,
    },
    /// Lets the time between two looks pass.
    Pause,
}

/// Builds an issue, and keeps its status comment. It gives nothing if the issue cannot be taken.
#[flow]
pub(super) struct IssueLane {
    errand: Errand,
    label: Option<String>,
    on: String,
    poll_seconds: NonZeroU32,
}

#[flow(output = Option<Outcome>)]
impl IssueLane {
    /// A lock is released at a question, so an issue that waits for an answer holds up no other.
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let Errand::Take { number, seat } = self.errand else {
            cx.sleep(Duration::from_secs(self.poll_seconds.get().into())).await?;
            return done(None);
        };
        let _seat = cx.lock(&format!("seat {seat}")).await;
        // Two fetches of one branch get in each other's way.
        let fetching = cx.lock("fetch").await;
        let planned = cx.node(plan_issue(number, self.label.clone(), &self.on)).await?;
        drop(fetching);
        // Also before a refusal: the time of the last edit tells whether a label is newer.
        cx.node(set_status(number, WORKING, false)).await?;
        let job = match planned {
            Ok(job) => job,
            Err(why) => {
                warn!("{why}");
                cx.node(set_status(number, &format!("This is not taken: {why}."), true)).await?;
                return done(None);
            }
        };

        let _questions = relay_questions(cx.paths(), &job, number, self.poll_seconds);
        cx.node(open_worktree(&job, Tree::Work, &job.start)).await?;
        cx.node(set_up(&job, Tree::Work)).await?;
        let start = StartingPoint::new()
            .with_branch(Some(Branch::Story(job.key())))
            .with_gate(Topic::Start.name(&job.key()));
        cx.flow_at(job.paths(Tree::Work), start.with_checkout(Some(cx.paths().repo_dir.clone()))).await?;
        let outcome = cx.flow(Task::new(job, true)).await?;
        cx.node(set_status(number, &self.last_status(&outcome), true)).await?;
        done(Some(outcome))
    }

    fn last_status(&self, Outcome { receipt, pushed, .. }: &Outcome) -> String {
        let Some(why) = &receipt.failure else {
            return match pushed {
                Some(Pushed::Proposed(url)) => format!("This is built and proved: {url}"),
                Some(Pushed::Only(_)) | None => format!("This is built and proved, on `{}`.", receipt.branch),
            };
        };
        let mut parts = vec!["No change could be proved, so nothing is pushed.".into(), fenced("text", why)];
        if receipt.commit.is_some() {
            parts.push(format!("The work is kept on `{}`, on the machine that did it.", receipt.branch));
        }
        if let Some(label) = &self.label {
            parts.push(format!("To have it tried again, take the label `{label}` off and put it back."));
        }
        parts.join("\n\n")
    }
}
