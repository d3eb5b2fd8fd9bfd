//! Author's own part of `doctor`.

use workhorse_engine::Paths;
use workhorse_engine::doctor::Check;

use super::intake::require_items;
use crate::shared::backlog::Backlog;
use crate::shared::paths::Layout;

/// Whether the default mode has something to plan.
pub(crate) fn backlog(at: &Paths) -> Vec<Check> {
    Check::all("backlog", || {
        let layout = Layout::resolve(at, "", "")?;
        require_items(at, &layout)?;
        let ready = Check::ready("backlog", format!("{} has open items", layout.backlog));
        let warnings =
            Backlog::read(&layout.book(at)?)?.warnings().map(|warnings| Check::advice("backlog", warnings));
        Ok([ready].into_iter().chain(warnings).collect())
    })
}
