use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::time::Duration;

use workhorse_engine::prelude::*;
use workhorse_kit::forge::{Merged, Offline, Pull, Readiness};
use workhorse_kit::repair::Attempts;

use super::nodes::{
    check_merge, claim_branch_heads, commit_rest, go_home, has_conflicts, look_at_pull, merge_base,
    merge_proved, propose_epic, prune_queue, return_to_branch, sync_base,
};
use super::turns::FixMerge;
use crate::checks::Checks;
use crate::fix_ci::{CiStatus, FixCi, Judged, NOT_RUN_AGAIN};
use crate::proof::{ProveCommit, Proved};
use crate::shared::branch_fix::BranchFixStatus;
use crate::shared::branches::{Home, Homes, Tip};
use crate::shared::changes::take_baseline;
use crate::shared::lookout::Lookout;
use crate::shared::operator::{ask_a_person, place_gate};
use crate::shared::paths::{STACK_MANIFEST, bare_slug, epic_branch};
use crate::shared::pulls::{Proposed, comment, repos_on};
use crate::shared::remarks::{Remarks, list_remarks};
use crate::task::Respond;

const MERGE_FIXES: u32 = 2;
/// How often the host is asked to merge a pull request that looks ready, or to take it into its queue.
const SUBMISSIONS: usize = 2;

/// Opens, checks and merges a finished epic's pull requests, then leaves each repository at its new tip.
///
/// Whatever may have changed a branch leads back to `open_pr`, so every merge follows a fresh verdict
/// on the very commit that it merges.
#[flow]
pub(crate) struct Ship {
    epic: String,
    homes: Homes,
    ci_poll_seconds: u32,
    ci_wait_seconds: u32,
    #[param(default = STACK_MANIFEST.into())]
    qa_stack_manifest: String,

    /// The repositories that have the branch, the book's last.
    #[memory]
    repos: Vec<String>,
    #[memory]
    proposed: BTreeMap<String, Proposed>,
    /// The repositories that have no CI.
    #[memory]
    unchecked: BTreeSet<String>,
    #[memory]
    merge_fixes: BTreeMap<String, Attempts>,
    #[memory]
    blocks: u32,
    #[memory]
    remarks: Remarks,
    /// The names of the checks that passed, in each repository that is merged.
    #[memory]
    green: BTreeMap<String, String>,
    /// The question is about something that the host does not show, so only a change there can answer it.
    #[memory]
    needs_a_change: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Shipped {
    pub(crate) deliveries: Vec<Delivery>,
    pub(crate) homes: Homes,
    #[serde(default, skip_serializing_if = "Remarks::is_empty")]
    pub(crate) remarks: Remarks,
}

/// What became of an epic's work in one repository.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(crate) enum Delivery {
    Merged {
        repo: String,
        url: String,
        without_ci: bool,
        #[serde(default)]
        green: String,
    },
    OnBranch {
        repo: String,
        offline: Offline,
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Blocker {
    Ci,
    Merge,
}

#[flow(output = Shipped, progress("blocks"))]
impl Ship {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        cx.node(return_to_branch(&self.epic, &self.homes)).await?;
        let baseline = cx.node(take_baseline()).await?;
        cx.node(prune_queue(&self.epic, &baseline)).await?;
        self.repos = cx.node(repos_on(&self.branch())).await?;
        goto!(open_pr)
    }

    async fn open_pr(&mut self, cx: &mut Cx) -> Next<Self> {
        self.needs_a_change = true;
        for repo in &self.repos {
            let was_open = match self.proposed.get(repo) {
                Some(Proposed::Merged(_)) => continue,
                earlier => matches!(earlier, Some(Proposed::Open(_))),
            };
            let base = &Home::of(&self.homes, repo)?.base;
            let proposed = cx.node(propose_epic(repo, &self.epic, base, was_open)).await?;
            self.proposed.insert(repo.clone(), proposed);
        }
        // A host starts no runs for a pull request that conflicts.
        for (repo, pull) in self.open_pulls() {
            if cx.node(has_conflicts(&repo, &pull.base)).await? {
                return goto!(fix_merge { repo, base: pull.base });
            }
        }
        let mut remarks = Remarks::default();
        for repo in &self.repos {
            remarks.extend(cx.node(list_remarks(repo, &Home::of(&self.homes, repo)?.base)).await?);
        }
        self.remarks = remarks;
        goto!(ci)
    }

    async fn ci(&mut self, cx: &mut Cx) -> Next<Self> {
        let mut verdicts = Vec::new();
        for (repo, _) in self.open_pulls() {
            let watch = FixCi::new().with_repo(repo.clone()).with_branch(self.branch());
            let watch = watch.with_ci_poll_seconds(self.ci_poll_seconds);
            match cx.try_flow(watch.with_ci_wait_seconds(self.ci_wait_seconds)).await? {
                Ok(end) => verdicts.extend(end.repos),
                Err(red) => {
                    self.needs_a_change = red.class == NOT_RUN_AGAIN;
                    return goto!(gate { blocker: Blocker::Ci, repo, why: red.reason });
                }
            }
        }
        goto!(merge { verdicts })
    }

    // A CI fix, a merge of the base or a person may have changed the code since any story was proved.
    async fn merge(&mut self, cx: &mut Cx, verdicts: Vec<Judged>) -> Next<Self> {
        let mut heads = BTreeMap::new();
        for (repo, pull) in self.open_pulls() {
            let Some(head) = verdicts.iter().find(|it| it.repo == repo).and_then(|it| it.head.clone()) else {
                let why = format!("{} is no longer open, so its CI was not read.", pull.url);
                self.needs_a_change = false;
                return goto!(gate { blocker: Blocker::Merge, repo, why });
            };
            heads.insert(repo, (pull.base, head));
        }
        let Some(first) = heads.keys().next().cloned() else { return goto!(sync) };
        let claim = cx.node(claim_branch_heads(&self.epic, &heads, &self.qa_stack_manifest)).await?;
        let proved = match cx.flow(ProveCommit::new(claim)).await? {
            Ok(proved) => proved,
            Err(refuted) => {
                let why = format!(
                    "`{}` is not merged, since its last commit is not proved. {refuted}",
                    self.branch()
                );
                return goto!(gate { blocker: Blocker::Merge, repo: first, why });
            }
        };
        goto!(submit { proved, verdicts, looks: 0, refusals: Vec::new() })
    }

    // One look at the first pull request that is still open. `refusals` are the host's, for that one.
    async fn submit(
        &mut self,
        cx: &mut Cx,
        proved: Proved,
        verdicts: Vec<Judged>,
        looks: u32,
        refusals: Vec<String>,
    ) -> Next<Self> {
        let Some((repo, pull)) = self.open_pulls().into_iter().next() else { return goto!(sync) };
        if looks > 0 {
            cx.sleep(Duration::from_secs(self.ci_poll_seconds.into())).await?;
        }
        let is_late = looks.saturating_mul(self.ci_poll_seconds) >= self.ci_wait_seconds;
        let held = |why: &dyn std::fmt::Display| format!("{} is not merged: {why}.", pull.url);
        let look = cx.node(look_at_pull(&repo, pull.number)).await?;
        if look.awaits_response {
            return goto!(respond { number: pull.number });
        }
        let merged = match look.readiness {
            Readiness::Ready if refusals.len() >= SUBMISSIONS => {
                let why = held(&format!(
                    "the host has not merged it, and last said: {}",
                    refusals[SUBMISSIONS - 1]
                ));
                return goto!(gate { blocker: Blocker::Merge, repo, why });
            }
            Readiness::Ready | Readiness::Merged => {
                cx.node(merge_proved(&repo, pull.number, &proved)).await?
            }
            Readiness::Conflict => Merged::Conflict,
            Readiness::Behind => Merged::Behind,
            why @ (Readiness::Undecided | Readiness::Waiting(_)) if !is_late => {
                cx.activity(format!("waiting for {}: {why}", pull.url));
                return goto!(submit { proved, verdicts, looks: looks + 1, refusals });
            }
            why @ (Readiness::Undecided
            | Readiness::Waiting(_)
            | Readiness::Held(_)
            | Readiness::ChangesRequested(_)) => {
                self.needs_a_change = false;
                return goto!(gate { blocker: Blocker::Merge, repo, why: held(&why) });
            }
        };
        match merged {
            Merged::Yes => {
                info!("merged {}", pull.url);
                for verdict in verdicts.iter().filter(|it| it.repo == repo) {
                    self.unchecked.extend((verdict.status == CiStatus::Unavailable).then(|| repo.clone()));
                    self.green.insert(repo.clone(), verdict.green.clone());
                }
                self.proposed.insert(repo, Proposed::Merged(pull));
                goto!(submit { proved, verdicts, looks: 0, refusals: Vec::new() })
            }
            Merged::HeadMoved if self.may_update(&repo) => goto!(open_pr),
            Merged::HeadMoved | Merged::Conflict | Merged::Behind => {
                goto!(fix_merge { repo, base: pull.base })
            }
            Merged::Blocked(words) => {
                let refusals = [refusals, vec![words]].concat();
                goto!(submit { proved, verdicts, looks: looks + 1, refusals })
            }
        }
    }

    // A response that fails has said so on the pull request, which then waits for a person.
    async fn respond(&mut self, cx: &mut Cx, number: u64) -> Next<Self> {
        let pause = NonZeroU32::new(self.ci_poll_seconds).unwrap_or(NonZeroU32::MIN);
        if let Err(failure) =
            cx.try_flow(Respond::new().with_number(Some(number)).with_poll_seconds(pause)).await?
        {
            warn!("{failure}");
        }
        goto!(open_pr)
    }

    // A base that git can merge by itself costs no turn.
    async fn fix_merge(&mut self, cx: &mut Cx, repo: String, base: String) -> Next<Self> {
        let branch = self.branch();
        if !self.may_update(&repo) {
            let why = format!("`{branch}` of `{repo}` still cannot be merged after {MERGE_FIXES} updates.");
            return goto!(gate { blocker: Blocker::Merge, repo, why });
        }
        let Some(conflict) = cx.node(merge_base(&repo, &branch, &base)).await? else { return goto!(open_pr) };
        let (ci_epic, conflicts) = (bare_slug(&self.epic), &conflict.paths);
        let unfinished = conflict.before.unfinished();
        let turn = FixMerge { ci_branch: &branch, ci_epic, ci_base: &base, conflicts, unfinished };
        // This agent commits the merge itself, so the sandbox must let it use git.
        let dir = &conflict.before.dir;
        let fix = cx.turn(turn).in_dir(dir).with_dirs([dir.join(".git")]).in_place(true).await?;
        let problem = cx.node(check_merge(&repo, &conflict)).await?;
        if problem.is_none() {
            let checks = Checks::new(conflict.before.baseline.clone()).with_repo(repo.clone());
            cx.flow(checks.with_merged(Some(conflict.base_head.clone()))).await?;
            cx.node(commit_rest(&repo, &conflict)).await?;
        }
        let problem = match (fix.status, problem) {
            (BranchFixStatus::Fixed, None) => return goto!(open_pr),
            (BranchFixStatus::Fixed, Some(problem)) => {
                format!("The agent said it was resolved, but {problem}.")
            }
            (BranchFixStatus::Failed, _) => format!("The agent could not resolve it: {}", fix.notes),
        };
        let why = format!("`{branch}` of `{repo}` conflicts with `{base}`. {problem}");
        goto!(gate { blocker: Blocker::Merge, repo, why })
    }

    async fn gate(&mut self, cx: &mut Cx, blocker: Blocker, repo: String, why: String) -> Next<Self> {
        let (branch, gate) = (self.branch(), blocker.question_name());
        cx.node(comment(&repo, &branch, None, &format!("The run waits for a person.\n\n{why}"))).await?;
        let reason = format!(
            "{why}\n\nFix it on `{branch}`, here or on the host, or merge the pull request yourself. The run goes \
             on by itself when the pull request turns green or is merged. If you answer, it pushes the branch \
             and looks at everything again."
        );
        let _lookout = self.post_lookout(cx, gate, repo).await?;
        ask_a_person(cx, gate, &self.epic, &mut self.blocks, reason).await?;
        self.merge_fixes.clear();
        for (repo, pull) in self.open_pulls() {
            if cx.node(look_at_pull(&repo, pull.number)).await?.awaits_response {
                return goto!(respond { number: pull.number });
            }
        }
        goto!(open_pr)
    }

    async fn sync(&mut self, cx: &mut Cx) -> Next<Self> {
        let (mut homes, mut deliveries) = (self.homes.clone(), Vec::new());
        for repo in self.repos.clone() {
            let mut home = Home::of(&homes, &repo)?.clone();
            match self.proposed.get(&repo).cloned() {
                Some(Proposed::Merged(Pull { url, .. })) => {
                    home.tip = match cx.node(sync_base(&repo, &home.base)).await? {
                        Ok(tip) => tip,
                        Err(unpushed) => return goto!(diverged { repo, base: home.base, unpushed }),
                    };
                    let without_ci = self.unchecked.contains(&repo);
                    let green = self.green.get(&repo).cloned().unwrap_or_default();
                    deliveries.push(Delivery::Merged { repo: repo.clone(), url, without_ci, green });
                }
                Some(Proposed::Offline(offline)) => {
                    home.tip = Tip::Branch(self.branch());
                    deliveries.push(Delivery::OnBranch { repo: repo.clone(), offline });
                }
                Some(Proposed::NothingNew | Proposed::Open(_)) | None => {}
            }
            cx.node(go_home(&repo, &home)).await?;
            homes.insert(repo, home);
        }
        done(Shipped { deliveries, homes, remarks: self.remarks.clone() })
    }

    async fn diverged(&mut self, cx: &mut Cx, repo: String, base: String, unpushed: usize) -> Next<Self> {
        let reason = format!(
            "The epic is merged. The local `{base}` of `{repo}` has commits that the host's lacks ({unpushed} in \
             all), so it was not moved. Push them, or keep them on another branch and reset `{base}` to \
             `origin/{base}`."
        );
        ask_a_person(cx, Blocker::Merge.question_name(), &self.epic, &mut self.blocks, reason).await?;
        goto!(sync)
    }

    /// Has the question answered when the pull request no longer needs a person.
    async fn post_lookout(&self, cx: &mut Cx, gate: &str, repo: String) -> Result<Option<Lookout>> {
        let Some((_, pull)) = self.open_pulls().into_iter().find(|(name, _)| *name == repo) else {
            return Ok(None);
        };
        let first =
            if self.needs_a_change { Some(cx.node(look_at_pull(&repo, pull.number)).await?) } else { None };
        let file = cx.node(place_gate(gate, &self.epic)).await?;
        Ok(Some(Lookout::post(cx.paths(), &file, self.ci_poll_seconds, move |at, _| {
            let now = look_at_pull(&repo, pull.number).run(at)?;
            let is_news = now.awaits_response || (now.lets_go_on() && first.as_ref() != Some(&now));
            Ok(is_news.then(|| format!("Answered by the run, of {}: {}.", pull.url, now.readiness)))
        })))
    }

    /// In the order to merge them.
    fn open_pulls(&self) -> Vec<(String, Pull)> {
        let open = |repo: &String| match self.proposed.get(repo)? {
            Proposed::Open(opened) => Some((repo.clone(), opened.pull.clone())),
            Proposed::NothingNew | Proposed::Offline(_) | Proposed::Merged(_) => None,
        };
        self.repos.iter().filter_map(open).collect()
    }

    /// Whether a repository may be brought up to date once more.
    fn may_update(&mut self, repo: &str) -> bool {
        self.merge_fixes.entry(repo.into()).or_default().take(MERGE_FIXES)
    }

    fn branch(&self) -> String {
        epic_branch(&self.epic)
    }
}

impl Blocker {
    fn question_name(self) -> &'static str {
        match self {
            Self::Ci => "ci-operator",
            Self::Merge => "merge-operator",
        }
    }
}
