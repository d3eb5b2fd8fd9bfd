//! One pass over the walkthrough's worklist.

use workhorse_engine::prelude::*;

use super::contract::Contract;
use super::evidence::{is_confirmed, record_seen, scan_screens};
use super::outcome::Status;
use super::stage::{start_app, start_browser};
use super::turns::WalkthroughWeb;
use crate::shared::brief::Brief;
use crate::shared::confine::confine;
use crate::shared::doctor::{check_book, format_book, queue_repairs};
use crate::shared::item::{Discovery, Item};
use crate::shared::paths::{List, Scope};
use crate::shared::worklist::{Outcome, Pick, Progress, close_item, pick_item};

const MAX_ROUNDS: u32 = 3;

/// Walks each queued journey and screen. It gives how that ended, and how many items had a turn.
#[flow]
pub(super) struct Tour {
    scope: Scope,
    contract: Contract,
    max_items: u32,
    #[memory]
    progress: Progress,
    #[memory]
    round: u32,
}

#[flow(output = (Status, u32), progress("item"))]
impl Tour {
    fn labels(&self) -> Labels {
        self.progress.labels(&self.scope.service)
    }

    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(pick)
    }

    async fn pick(&mut self, cx: &mut Cx) -> Next<Self> {
        let next = cx.node(pick_item(&self.scope, List::Walk, self.progress.closed, self.max_items)).await?;
        match self.progress.note(next) {
            Pick::Item(item) if cx.node(is_confirmed(&self.scope, &item)).await? => {
                goto!(mark { item, discovered: Vec::new() }, because = "an earlier turn confirmed it")
            }
            Pick::Item(item) => goto!(look { item }),
            Pick::Dry => goto!(checkpoint),
            Pick::Held(left) => {
                cx.node(format_book(&self.scope)).await?;
                self.end(Status::Partial(format!("`max_items` is {} and {left} more remain", self.max_items)))
            }
        }
    }

    /// Reports that the book has already need only the scan.
    async fn look(&mut self, cx: &mut Cx, item: Item) -> Next<Self> {
        match self.start_up(cx).await? {
            Ok(cdp_url) => self.scan(cx, &cdp_url).await?,
            Err(status) => return self.end(status),
        }
        if cx.node(is_confirmed(&self.scope, &item)).await? {
            return goto!(
                mark { item, discovered: Vec::new() },
                because = "the browser shows what was reported"
            );
        }
        goto!(walk { item })
    }

    async fn walk(&mut self, cx: &mut Cx, item: Item) -> Next<Self> {
        let cdp_url = match self.start_up(cx).await? {
            Ok(cdp_url) => cdp_url,
            Err(status) => return self.end(status),
        };
        let turn = WalkthroughWeb {
            brief: Brief::of(cx.paths(), &self.scope),
            item: (&item).into(),
            entry_url: &self.contract.entry_url,
            screenshots_dir: &self.scope.screenshots,
            specs_root: &self.scope.specs_root,
            cdp_url: &cdp_url,
        };
        let undo = confine(cx, &self.scope, List::Walk).await?;
        let discovered = cx.turn(turn).in_dir(&self.scope.root).await?.discoveries();
        undo.end(cx).await?;
        self.scan(cx, &cdp_url).await?;
        self.progress.closed += 1;
        goto!(mark { item, discovered })
    }

    async fn mark(&mut self, cx: &mut Cx, item: Item, discovered: Vec<Discovery>) -> Next<Self> {
        cx.node(close_item(&self.scope, List::Walk, &item, Outcome::Finished, &discovered)).await?;
        goto!(pick)
    }

    async fn checkpoint(&mut self, cx: &mut Cx) -> Next<Self> {
        self.round += 1;
        let Some(faults) = cx.node(check_book(&self.scope, List::Walk)).await? else {
            return self.end(Status::Walked);
        };
        if self.round >= MAX_ROUNDS {
            return self
                .end(Status::Partial(format!("`ostler doctor` still finds {} error(s)", faults.count)));
        }
        cx.node(queue_repairs(&self.scope, List::Walk, self.round)).await?;
        goto!(pick, because = format!("doctor found {} error(s)", faults.count))
    }

    /// The browser's address, once it and the app are up.
    async fn start_up(&self, cx: &mut Cx) -> Result<Result<String, Status>> {
        if let Err(why) = cx.node(start_app(&self.scope, &self.contract)).await? {
            return Ok(Err(Status::Unavailable(format!("the app did not start: {why}"))));
        }
        let browser = cx.node(start_browser(&self.scope)).await?;
        Ok(browser.map_err(|why| Status::Unavailable(format!("the browser did not start: {why}"))))
    }

    async fn scan(&self, cx: &mut Cx, cdp_url: &str) -> Result<()> {
        let seen = cx.node(scan_screens(&self.scope, &self.contract.entry_url, cdp_url)).await?;
        cx.node(record_seen(&self.scope, &seen)).await
    }

    fn end(&self, status: Status) -> Next<Self> {
        done((status, self.progress.closed))
    }
}
