//! The limit on how long a flow may go round without progress.

use anyhow::{Result, ensure};

use crate::declared::{FlowInfo, Object};
use crate::store::record::Checkpoint;

/// Tells a long queue from an endless loop: progress refills it.
pub(super) struct Transitions {
    flow: &'static FlowInfo,
    limit: u32,
    made: u32,
    progress: Object,
}

impl Transitions {
    pub(super) fn new(flow: &'static FlowInfo, default: u32) -> Self {
        Self { flow, limit: flow.transitions.unwrap_or(default), made: 0, progress: Object::new() }
    }

    /// Tells whether the checkpoint shows progress.
    pub(super) fn note_progress(&mut self, checkpoint: &Checkpoint) -> bool {
        let mut progressed = false;
        for &name in self.flow.progress {
            if let Some(now) = checkpoint.params.get(name).or(checkpoint.memory.get(name))
                && self.progress.insert(name.to_owned(), now.clone()).is_none_or(|before| before != *now)
            {
                (self.made, progressed) = (0, true);
            }
        }
        progressed
    }

    pub(super) fn count(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        ensure!(
            self.made <= self.limit,
            "`{}` made {} transitions without progress and is at `{}`; see what loops in events.jsonl, then resume",
            self.flow.name,
            self.limit,
            checkpoint.state,
        );
        self.made += 1;
        Ok(())
    }
}
