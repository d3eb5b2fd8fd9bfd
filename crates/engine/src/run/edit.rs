//! An operator's edit of `checkpoint.json`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tracing::{info, warn};
use workhorse_files::{MIB, json, read_text};

use crate::params;
use crate::store::record::{Checkpoint, Frame, RunState};
use crate::store::views::CheckpointView;

/// The top frame that `checkpoint.json` asks for, if someone changed it. A file that is missing,
/// torn or older than the journal was left by a crash, and asks for nothing.
pub(super) fn hand_edit(dir: &Path, stored: Option<&RunState>) -> Result<Option<Frame>> {
    let path = dir.join("checkpoint.json");
    let Some(value) = read_text(&path, 64 * MIB).ok().and_then(|text| json::from_str::<Value>(&text).ok())
    else {
        warn!("`{}` is missing or does not parse, and is rebuilt from the journal", path.display());
        return Ok(None);
    };
    let view: CheckpointView = params::decode(&value).with_context(|| {
        format!("`{}` is not a checkpoint; fix it, or delete it to have it rebuilt", path.display())
    })?;
    // The same params name the same directory there, and a state of the same name may mean something else.
    ensure!(
        stored.is_some() || view.memory.is_some() || view.seq.is_none(),
        "`{}` is a run of the Python workhorse, which cannot go on here; finish it there, or start over \
         with --no-cache, which keeps its files in .previous",
        dir.display()
    );
    if view.seq.zip(stored).is_some_and(|(seq, stored)| seq < stored.seq) {
        info!("checkpoint.json is older than the journal, and is rebuilt from it");
        return Ok(None);
    }

    // A power cut can keep the view of a transition and lose its record, which is not synced. The run
    // makes that transition again, whereas an edit would end its lanes and all that they have paid for.
    let has_lanes = |stored: &RunState| stored.frames.values().any(|frame| frame.lane.is_some());
    if view.seq.zip(stored).is_some_and(|(seq, stored)| seq > stored.seq && has_lanes(stored)) {
        info!("checkpoint.json is ahead of the journal, and is rebuilt from it");
        return Ok(None);
    }

    let top = stored.and_then(|state| state.frames.get("")).cloned().unwrap_or_default();
    // A wait deep in a sub-flow shows here too, but does not belong to the top flow's state.
    let gate = stored.and_then(|state| Some(state.repo_dir().join(state.waiting_on()?)));
    let waiting_on =
        if view.waiting_on == gate { top.checkpoint.waiting_on.clone() } else { view.waiting_on };
    let memory = view.memory.unwrap_or_else(|| top.checkpoint.memory.clone());
    let edited = Frame {
        flow: view.flow.unwrap_or_else(|| top.flow.clone()),
        inputs: view.inputs.unwrap_or_else(|| top.inputs.clone()),
        ctx: view.ctx.unwrap_or_else(|| top.ctx.clone()),
        checkpoint: Checkpoint { state: view.state, params: view.params, memory, waiting_on },
        outputs: top.outputs.clone(),
        chains: top.chains.clone(),
        shared_chains: top.shared_chains.clone(),
        ..Frame::default()
    };
    let same = (&edited.flow, &edited.inputs, &edited.ctx, &edited.checkpoint)
        == (&top.flow, &top.inputs, &top.ctx, &top.checkpoint);
    if same {
        return Ok(None);
    }
    info!("checkpoint.json was edited; the run goes on from `{}`", edited.checkpoint.state);
    Ok(Some(edited))
}
