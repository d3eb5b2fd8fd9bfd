//! The prompts that fix a pull request's branch.

use workhorse_engine::testing::Gallery;

use super::snapshot;
use crate::fix_ci::turns::{FailedJob, RepairCi};
use crate::ship::turns::FixMerge;

pub(super) fn render(gallery: &mut Gallery) {
    let (ci_branch, ci_epic) = ("feat/cart", "cart");
    let jobs = vec![
        FailedJob { name: "unit tests".into(), log: Some("/acme/.agents/runs/r/ci-logs/7-unit.log".into()) },
        FailedJob { name: "deploy preview".into(), log: None },
    ];
    snapshot(
        gallery,
        &RepairCi {
            ci_branch,
            ci_epic,
            ci_summary: "checks#7(failure)",
            jobs,
            unfinished: &["TODO.txt".into()],
        },
    );
    snapshot(
        gallery,
        &FixMerge { ci_branch, ci_epic, ci_base: "main", conflicts: &["cart.js".into()], unfinished: &[] },
    );
}
