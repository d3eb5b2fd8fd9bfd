//! The questions by which a blocked flow gets its answer.

use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::gate::{Authority, Block, Nobody, Opening, OperatorGate, Resolution, Resolver};

use super::paths::{self, QUESTION_FILE};
use super::story::{Story, StoryVars};

/// The question for a flow's next block. `blocks` is the flow's count of them.
pub(crate) fn story_question(
    story: &Story,
    blocks: &mut u32,
    stage: &str,
    reason: String,
) -> OperatorGate<FromRecord> {
    *blocks += 1;
    let block = Block::new(*blocks, stage, reason, story.file.with_file_name(QUESTION_FILE));
    OperatorGate::new(block, FromRecord(story.clone()))
}

/// Waits for a person. Their words are not used, since the next check shows what was done.
pub(crate) async fn ask_a_person(
    cx: &mut Cx,
    gate: &str,
    epic: &str,
    blocks: &mut u32,
    reason: String,
) -> Result<()> {
    *blocks += 1;
    let file = cx.node(place_gate(gate, epic)).await?;
    let opening =
        Opening::new(&format!("`{epic}` cannot be merged as it is. Will you see to what is named below?"))
            .recommend("done", "I have seen to it. Look again.");
    let block = Block::new(*blocks, gate, reason, file);
    cx.flow(OperatorGate::new(block, Nobody).with_opening(Some(opening))).await.map(drop)
}

#[node]
pub(crate) fn place_gate(at: &Paths, gate: &str, epic: &str) -> Result<PathBuf> {
    paths::question_file(at, gate, epic)
}

/// Answers only from what is written down.
#[derive(Serialize, Deserialize)]
pub(crate) struct FromRecord(Story);

impl Resolver for FromRecord {
    const TURNS: u32 = 3;
    const AUTHORITY: Authority = Authority::Cite;
    const REPLANS: bool = true;

    async fn resolve(&self, cx: &mut Cx, block: &Block) -> Result<Resolution> {
        let turn = ResolveOperator {
            story: self.0.vars(cx),
            block_stage: &block.stage,
            block_notes: &block.reason,
            context_path: cx.paths().repo_dir.join(&block.file),
        };
        self.0.turn(cx, turn).await
    }
}

#[turn(prompt = "resolve-operator", reply = Resolution, power = "high", stub = Resolution::default())]
pub(crate) struct ResolveOperator<'a> {
    #[serde(flatten)]
    pub(crate) story: StoryVars,
    pub(crate) block_stage: &'a str,
    pub(crate) block_notes: &'a str,
    pub(crate) context_path: PathBuf,
}
