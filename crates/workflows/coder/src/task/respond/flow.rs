use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::time::Duration;

use workhorse_engine::prelude::*;
use workhorse_kit::forge::{FailedRun, Verdict};
use workhorse_kit::git::Sha;

use super::look::{Seen, Sight, find, has_a_log, look_at_review, repeat_run};
use super::round::Round;
use crate::fix_ci::WAIT_SECONDS;
use crate::task::host::POLL_SECONDS;

/// How many turns in a row red CI may cost with nobody saying anything.
const CI_FIXES: u32 = 3;

/// Answers a pull request's review and its red CI. The command `respond` sets its params.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Respond {
    /// The pull request: its number, URL or branch.
    #[param(default)]
    pull: String,
    /// Go on until it is merged or closed.
    #[param(default)]
    watch: bool,
    /// The pause between two looks at the code host, in seconds.
    #[param(default = POLL_SECONDS)]
    poll_seconds: NonZeroU32,
    /// In place of `pull`, from a flow that has opened it. A sub-flow's setup cannot ask the host.
    #[param(default, internal)]
    number: Option<u64>,

    #[memory]
    looks: u64,
    /// The runs that were started a second time.
    #[memory]
    repeated: BTreeSet<u64>,
    /// How many seconds their result is still waited for.
    #[memory]
    patience: u32,
    /// The last head whose red CI has been dealt with.
    #[memory]
    judged: Option<Sha>,
    #[memory]
    ci_fixes: u32,
}

#[flow(output = String, progress("looks"))]
impl Respond {
    #[stub(1)]
    fn setup(&self, at: &Paths) -> Result<u64> {
        if let Some(number) = self.number {
            return Ok(number);
        }
        ensure!(!self.pull.is_empty(), "name the pull request, as in `workhorse-coder respond 124`");
        find(at, &self.pull)
    }

    async fn start(&mut self, cx: &mut Cx, number: &u64) -> Next<Self> {
        self.looks += 1;
        match cx.node(look_at_review(*number, self.watch)).await? {
            Sight::Over(how) => done(how),
            Sight::Nothing => goto!(pause),
            Sight::Open(seen) => goto!(triage { seen: *seen }),
        }
    }

    /// CI alone costs a turn only when it has failed twice and left a log.
    async fn triage(&mut self, cx: &mut Cx, seen: Seen) -> Next<Self> {
        let Seen { pull, points, ci } = seen;
        let is_news = ci.verdict() == Verdict::Failed && self.judged.as_ref() != Some(&pull.head);
        let red: Vec<_> = ci.failing.iter().filter(|_| is_news).cloned().collect();
        for run in red.iter().filter(|run| run.attempt == 1) {
            if !self.repeated.contains(&run.id) && cx.node(repeat_run(&pull.head, run)).await? {
                info!("{run} is run again, in case it failed by chance");
                self.repeated.insert(run.id);
                self.patience = WAIT_SECONDS;
            }
        }
        // The host shows the first attempt for a moment longer.
        let is_stale = |run: &FailedRun| run.attempt == 1 && self.repeated.contains(&run.id);
        if self.patience > 0 && (ci.verdict() == Verdict::Pending || red.iter().any(is_stale)) {
            self.patience = self.patience.saturating_sub(self.poll_seconds.get());
            cx.activity(format!("waiting for the CI of {}", pull.url));
            return goto!(pause);
        }
        self.patience = 0;
        if is_news {
            self.judged = Some(pull.head.clone());
        }

        if !points.is_empty() || ci.verdict() == Verdict::Passed {
            self.ci_fixes = 0;
        }
        if points.is_empty() {
            if !(is_news && self.ci_fixes < CI_FIXES && cx.node(has_a_log(&red)).await?) {
                let idle = format!("{} has nothing that awaits a reply; {ci}.", pull.url);
                if !self.watch {
                    return if is_news {
                        fail(format!("{idle} It left no log for an agent."))
                    } else {
                        done(idle)
                    };
                }
                cx.activity(idle);
                return goto!(pause);
            }
            self.ci_fixes += 1;
        }
        match cx.flow(Round::new(pull, points, red, self.poll_seconds)).await? {
            Ok(said) | Err(said) if self.watch => {
                info!("{said}");
                goto!(pause)
            }
            Ok(said) => done(said),
            Err(said) => fail(said),
        }
    }

    async fn pause(&mut self, cx: &mut Cx) -> Next<Self> {
        cx.sleep(Duration::from_secs(self.poll_seconds.get().into())).await?;
        goto!(start)
    }
}
