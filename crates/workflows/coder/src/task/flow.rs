use std::num::{NonZeroU32, NonZeroUsize};

use workhorse_engine::prelude::*;
use workhorse_kit::git::Sha;

use super::host::POLL_SECONDS;
use super::issues::{Issues, Source};
use super::job::{Job, Tree};
use super::one::{Task, open_worktree, set_up};
use super::plan::{Order, plan};
use super::summary::Summary;
use crate::shared::branches::Branch;
use crate::start::StartingPoint;

const LANES: NonZeroUsize = NonZeroUsize::new(3).expect("3 is not 0");

/// Turns a sentence or an issue into one proved commit, on a branch of its own. The command `task` sets its params.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Tasks {
    /// What to do. Each is a task of its own.
    #[param(default)]
    requests: Vec<String>,
    /// The issues to take instead, each as `#123` or its URL.
    #[param(default)]
    issues: Vec<String>,
    /// The label of the issues to take instead.
    #[param(default)]
    label: String,
    /// Keep looking for issues with that label.
    #[param(default)]
    watch: bool,
    /// The pause between two looks at the code host, in seconds.
    #[param(default = POLL_SECONDS)]
    poll_seconds: NonZeroU32,
    /// The branch to go on with.
    #[param(default)]
    continued: String,
    /// The branch to build on. Default: the base branch.
    #[param(default)]
    on: String,
    /// Push each branch, and open a pull request where that is possible.
    #[param(default)]
    pr: bool,
    /// How many tasks are built at once.
    #[param(default = LANES)]
    lanes: NonZeroUsize,
    /// Where the branch and its base are, so that bringing it up to date again is another run.
    #[param(default, internal)]
    heads: Vec<Option<Sha>>,
}

#[flow(output = Summary)]
impl Tasks {
    #[stub(vec![Job::stub()])]
    fn setup(&self, at: &Paths) -> Result<Vec<Job>> {
        if let Some(source) = self.source() {
            return source.check(at).map(|()| Vec::new());
        }
        let (requests, continued, on) = (self.requests.clone(), self.continued.clone(), self.on.clone());
        plan(at, &Order { requests, continued, on, pr: self.pr, issue: None })
    }

    /// All the tasks of a run start from one commit, so what is wrong with that is asked once.
    async fn start(&mut self, cx: &mut Cx, jobs: &[Job]) -> Next<Self> {
        if let Some(source) = self.source() {
            return goto!(take_issues { source });
        }
        if let Some(job) = jobs.first().filter(|job| job.head.is_none()) {
            cx.node(open_worktree(job, Tree::Work, &job.start)).await?;
            cx.node(set_up(job, Tree::Work)).await?;
            let start = StartingPoint::new().with_branch(Some(Branch::Story(job.key())));
            let start = start.with_checkout(Some(cx.paths().repo_dir.clone()));
            cx.flow_at(job.paths(Tree::Work), start).await?;
        }
        goto!(work)
    }

    async fn work(&mut self, cx: &mut Cx, jobs: &[Job]) -> Next<Self> {
        let task = |job: &Job| Task::new(job.clone(), self.pr);
        let summary = Summary(match jobs {
            [job] => vec![cx.flow(task(job)).await?],
            jobs => cx.each(self.lanes.get(), jobs.iter().map(|job| (job.key(), task(job)))).await?,
        });
        if summary.is_success() { done(summary) } else { fail(summary.to_string()) }
    }

    async fn take_issues(&mut self, cx: &mut Cx, source: Source) -> Next<Self> {
        let summary = cx.flow(Issues::new(source, self.on.clone(), self.lanes, self.poll_seconds)).await?;
        if summary.is_success() { done(summary) } else { fail(summary.to_string()) }
    }

    fn source(&self) -> Option<Source> {
        if self.label.is_empty() {
            (!self.issues.is_empty()).then(|| Source::Named(self.issues.clone()))
        } else {
            Some(Source::Labelled { label: self.label.clone(), watch: self.watch })
        }
    }
}
