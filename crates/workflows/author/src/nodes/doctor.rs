//! Author's own part of `doctor`.

use workhorse_engine::Paths;
use workhorse_engine::doctor::Check;

use super::intake::require_items;
use crate::shared::paths::Layout;

/// Whether the default mode has something to plan.
pub(crate) fn backlog(at: &Paths) -> Vec<Check> {
    Check::all("backlog", || {
        let layout = Layout::resolve(at, "", "")?;
        require_items(at, &layout)?;
        Ok(vec![Check::ready("backlog", format!("{} has open items", layout.backlog))])
    })
}
