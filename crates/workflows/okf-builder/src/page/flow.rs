use workhorse_engine::prelude::*;

use crate::shared::investigate::{Investigate, Investigation, Sources};
use crate::shared::item::Item;
use crate::shared::paths::Scope;

/// Writes one page while other lanes write theirs.
#[flow]
pub(crate) struct Page {
    scope: Scope,
    source_excludes: String,
    item: Item,
}

#[flow(output = Investigation)]
impl Page {
    fn labels(&self) -> Labels {
        [("work_id", self.item.target.clone())].into()
    }

    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let sources = Sources::of(cx.paths(), &self.scope, &self.source_excludes);
        let turn = Investigate { sources, item: (&self.item).into(), has_company: true };
        done(cx.turn(turn).in_dir(&self.scope.root).await?)
    }
}
