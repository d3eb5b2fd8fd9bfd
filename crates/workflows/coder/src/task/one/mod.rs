//! One task, from making its worktree to handing over its branch.

mod catch_up;
mod finish;
mod flow;
mod push;
mod worktree;

pub(super) use catch_up::{Ground, merge_message};
pub(super) use flow::Task;
pub(super) use push::{Destination, PARAGRAPH, Pushed};
pub(super) use worktree::{note_saved, open_worktree, set_up};
