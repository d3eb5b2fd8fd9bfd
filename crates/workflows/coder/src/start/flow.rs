use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::gate::{Block, Nobody, Opening, OperatorGate};

use super::nodes::{Obstacle, check_starting_point, take_settings};
use crate::shared::branches::Branch;
use crate::shared::numbered::{AT_THE_START, accepted_by, listed};
use crate::shared::topic::{Topic, file_named};

/// Runs the checks on the code as it is committed, and asks about whatever would make their verdict on the
/// work worthless. It comes before the baseline is taken, so what a person fixes meanwhile stays theirs.
#[flow]
pub(crate) struct StartingPoint {
    /// The story that is about to be built, if it is just one.
    #[param(default)]
    story: String,
    /// The branch that the work will be committed on, if it will be.
    #[param(default)]
    branch: Option<Branch>,
    /// The user's own `repo_dir`, if the work is done in a worktree. They edit the settings there.
    #[param(default)]
    checkout: Option<PathBuf>,
    /// How the question's file is named, where several of these run at once.
    #[param(default = Topic::Start.name(""))]
    gate: String,
    #[memory]
    blocks: u32,
}

#[flow(output = (), progress("blocks"))]
impl StartingPoint {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let accepted = cx.remembered()?.into_iter().filter(|fact| fact.starts_with(AT_THE_START)).collect();
        let obstacles = cx.node(check_starting_point(&self.story, self.branch.clone(), &accepted)).await?;
        if obstacles.is_empty() { done(()) } else { goto!(ask { obstacles }) }
    }

    async fn ask(&mut self, cx: &mut Cx, obstacles: Vec<Obstacle>) -> Next<Self> {
        self.blocks += 1;
        let how = match self.checkout {
            None => "Fix the cause and answer `done`",
            Some(_) => "Commit a fix and start the task anew, or edit `agents.yml` and answer `done`",
        };
        let question = format!(
            "This is in the way before any work has begun:\n\n{}\n\nThe checks run in a clean checkout of the last \
             commit, with `agents.yml` as it is on disk. {how}, or answer `accept` to go \
             on as each point says.",
            listed(&obstacles)
        );
        let file = file_named(cx.paths(), &self.gate);
        let gate = OperatorGate::new(Block::new(self.blocks, "starting point", question, file), Nobody);
        let opening = Opening::new("Something is in the way before any work has begun. Will you fix it?")
            .recommend("done", "I have fixed it. Look again.")
            .offer("accept", "Go on all the same, as each point below says.");
        let answer = cx.flow(gate.with_opening(Some(opening))).await?.unwrap_or_default().text;
        cx.remember(accepted_by(&answer, &obstacles).iter().map(|obstacle| obstacle.acceptance.clone()))?;
        if let Some(checkout) = &self.checkout {
            cx.node(take_settings(checkout)).await?;
        }
        goto!(start)
    }
}
