use std::collections::{BTreeMap, BTreeSet};

use workhorse_engine::prelude::*;
use workhorse_kit::github::{Merged, Offline, Pull};
use workhorse_kit::repair::Attempts;

use super::nodes::{
    check_merge, claim_branch_heads, commit_rest, go_home, has_conflicts, merge_base, merge_proved,
    propose_epic, prune_queue, return_to_branch, sync_base,
};
use super::turns::FixMerge;
use crate::checks::Checks;
use crate::fix_ci::{CiStatus, FixCi, Judged};
use crate::proof::ProveCommit;
use crate::shared::branch_fix::BranchFixStatus;
use crate::shared::branches::{Home, Homes, Tip};
use crate::shared::changes::take_baseline;
use crate::shared::operator::ask_a_person;
use crate::shared::paths::{STACK_MANIFEST, bare_slug, epic_branch};
use crate::shared::pulls::{Proposed, comment, repos_on};
use crate::shared::remarks::{Remarks, list_remarks};

const MERGE_FIXES: u32 = 2;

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
    Merged { repo: String, url: String, without_ci: bool },
    OnBranch { repo: String, offline: Offline },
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
        for repo in &self.repos {
            let was_open = match self.proposed.get(repo) {
                Some(Proposed::Merged(_)) => continue,
                earlier => matches!(earlier, Some(Proposed::Open(_))),
            };
            let base = &Home::of(&self.homes, repo)?.base;
            let proposed = cx.node(propose_epic(repo, &self.epic, base, was_open)).await?;
            self.proposed.insert(repo.clone(), proposed);
        }
        // GitHub starts no runs for a pull request that conflicts.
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
                Err(red) => return goto!(gate { blocker: Blocker::Ci, repo, why: red.reason }),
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
        for (repo, pull) in self.open_pulls() {
            match cx.node(merge_proved(&repo, pull.number, &proved)).await? {
                Merged::Yes => {
                    info!("merged {}", pull.url);
                    self.unchecked.extend(
                        verdicts
                            .iter()
                            .filter(|it| it.repo == repo && it.status == CiStatus::Unavailable)
                            .map(|it| it.repo.clone()),
                    );
                    self.proposed.insert(repo, Proposed::Merged(pull));
                }
                Merged::HeadMoved if self.may_update(&repo) => return goto!(open_pr),
                Merged::HeadMoved | Merged::Conflict | Merged::Behind => {
                    return goto!(fix_merge { repo, base: pull.base });
                }
                Merged::Blocked(words) => {
                    let why = format!("GitHub will not merge {}: {words}", pull.url);
                    return goto!(gate { blocker: Blocker::Merge, repo, why });
                }
            }
        }
        goto!(sync)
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
        let fix = cx.turn(turn).in_dir(&conflict.before.dir).await?;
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
        let (branch, gate) = (self.branch(), blocker.gate());
        cx.node(comment(&repo, &branch, None, &format!("The run waits for a person.\n\n{why}"))).await?;
        let reason = format!(
            "{why}\n\nMend it on `{branch}`, here or on GitHub, or merge the pull request yourself. Once you \
             answer, the run pushes the branch and looks at everything again."
        );
        ask_a_person(cx, gate, &self.epic, &mut self.blocks, reason).await?;
        self.merge_fixes.clear();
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
                    deliveries.push(Delivery::Merged { repo: repo.clone(), url, without_ci });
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
            "The epic is merged. The local `{base}` of `{repo}` has commits that GitHub's lacks ({unpushed} in \
             all), so it was not moved. Push them, or keep them on another branch and reset `{base}` to \
             `origin/{base}`."
        );
        ask_a_person(cx, Blocker::Merge.gate(), &self.epic, &mut self.blocks, reason).await?;
        goto!(sync)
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
    fn gate(self) -> &'static str {
        match self {
            Self::Ci => "ci-operator",
            Self::Merge => "merge-operator",
        }
    }
}
