//! The walkthrough: a tour of the app, after which nothing that it started is left running.

use workhorse_engine::prelude::*;

use super::contract::{Contract, find_contract};
use super::evidence::{queue_unconfirmed, survey_screens};
use super::outcome::Walk;
use super::stage::shut_down;
use super::tour::Tour;
use crate::shared::paths::Scope;
use crate::shared::reading::find_unread;

/// Starts a documented web app, walks its screens in a browser, and corrects the book from what renders.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Walkthrough {
    /// The book to walk: a folder under the features root.
    #[param(default)]
    service: String,
    /// Where to start the app if its page does not say. Empty means the folder named like the service, else the root.
    #[param(default)]
    source_path: String,
    /// End, with the rest kept for the next run, after walking this many items. 0 means no limit.
    #[param(default)]
    max_items: u32,
}

#[flow(output = Walk, ambient("docs_path"))]
impl Walkthrough {
    #[stub(Scope { service: "example".into(), ..Scope::default() })]
    fn setup(&self, at: &Paths) -> Result<Scope> {
        Scope::of(at, &self.service, &self.source_path)
    }

    fn labels(&self) -> Labels {
        [("service", self.service.clone())].into()
    }

    async fn start(&mut self, cx: &mut Cx, scope: &Scope) -> Next<Self> {
        if scope.service.is_empty() {
            return done(Walk::skipped("no `service` was named"));
        }
        if cx.node(survey_screens(scope)).await?.screen_count == 0 {
            return done(Walk::skipped("the book has no screen"));
        }
        let contract = cx.node(find_contract(scope)).await?;
        cx.node(queue_unconfirmed(scope)).await?;
        goto!(tour { contract })
    }

    async fn tour(&mut self, cx: &mut Cx, scope: &Scope, contract: Contract) -> Next<Self> {
        let toured = cx.flow(Tour::new(scope.clone(), contract, self.max_items)).await;
        if let Err(error) = cx.clean_up(shut_down(scope)).await {
            warn!("the app or the browser may still be running: {error:#}");
        }
        let (status, items_walked) = toured?;
        if items_walked > 0 && cx.node(find_unread(scope)).await?.count > 0 {
            info!("the book awaits its second reader, which only a whole build has");
        }
        done(Walk { status, is_webapp: true, items_walked, screens: cx.node(survey_screens(scope)).await? })
    }
}
