//! The story gate: where a blocked flow gets its answer.

use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::gate::{Authority, Block, OperatorGate, Resolution, Resolver};

use super::paths::GATE_FILE;
use super::story::{Story, StoryVars};

/// The gate for a flow's next block. `blocks` is the flow's count of them.
pub(crate) fn story_gate(
    story: &Story,
    blocks: &mut u32,
    stage: &str,
    reason: String,
) -> OperatorGate<FromRecord> {
    *blocks += 1;
    let block =
        Block { number: *blocks, stage: stage.into(), reason, file: story.file.with_file_name(GATE_FILE) };
    OperatorGate::new(block, FromRecord(story.clone()))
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
