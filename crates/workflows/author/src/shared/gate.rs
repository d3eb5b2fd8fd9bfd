//! What this workflow's questions to the operator have in common.

use std::path::Path;

use workhorse_engine::gate::GateFile;
use workhorse_engine::prelude::*;
use workhorse_kit::gate::{Authority, Block, Resolution, Resolver};

use super::paths::Layout;

/// How many blocks of one count an agent may try to answer.
pub(crate) const RESOLVER_TURNS: u32 = 2;

/// Counts the blocks that share one resolver budget.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Blocks(u32);

impl Blocks {
    pub(crate) fn next(&mut self, stage: &str, file: &str, reason: String) -> Block {
        self.0 += 1;
        Block::new(self.0, stage, reason, file)
    }
}

/// A block, as a resolver's prompt knows it.
#[derive(Serialize)]
pub(crate) struct Blocked<'a> {
    block_stage: &'a str,
    block_notes: &'a str,
    context_path: &'a Path,
}

impl<'a> From<&'a Block> for Blocked<'a> {
    fn from(block: &'a Block) -> Self {
        Self { block_stage: &block.stage, block_notes: &block.reason, context_path: &block.file }
    }
}

/// The resolver of questions about epics and stories.
#[derive(Serialize, Deserialize)]
pub(crate) struct Planner {
    #[serde(flatten)]
    layout: Layout,
    /// Empty when the block concerns no one epic.
    epic_dir: String,
}

impl Planner {
    pub(crate) fn new(layout: &Layout, epic_dir: &str) -> Self {
        Self { layout: layout.clone(), epic_dir: epic_dir.into() }
    }
}

#[turn(prompt = "resolve-operator", reply = Resolution, power = "high")]
pub(crate) struct ResolveOperator<'a> {
    #[serde(flatten)]
    pub planner: &'a Planner,
    #[serde(flatten)]
    pub block: Blocked<'a>,
}

impl Resolver for Planner {
    const TURNS: u32 = RESOLVER_TURNS;
    const AUTHORITY: Authority = Authority::Choose;

    async fn resolve(&self, cx: &mut Cx, block: &Block) -> Result<Resolution> {
        cx.turn(ResolveOperator { planner: self, block: block.into() }).await
    }
}

/// The position of the first group of parked questions in which one needs no more waiting; failing that, 0.
#[node]
pub(crate) fn first_answered(at: &Paths, groups: &[Vec<String>]) -> Result<usize> {
    let is_settled = |file: &String| {
        let file = at.repo_dir.join(file);
        !file.exists() || GateFile::read(&file).is_ok_and(|gate| gate.is_open())
    };
    Ok(groups.iter().position(|gates| gates.iter().any(is_settled)).unwrap_or(0))
}
