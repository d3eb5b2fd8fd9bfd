//! What every prompt is told.

use std::path::PathBuf;

use workhorse_engine::prelude::*;

use super::item::{Item, Kind};
use super::paths::Scope;

/// Where the turn works.
#[derive(Serialize)]
pub(crate) struct Brief<'a> {
    service: &'a str,
    repo_root: PathBuf,
    features_root: &'a str,
    book: &'a str,
    source_root: &'a str,
}

/// The item that the turn works on.
#[derive(Serialize)]
pub(crate) struct Assignment<'a> {
    #[serde(rename = "item_kind")]
    kind: Kind,
    #[serde(rename = "item_target")]
    target: &'a str,
    #[serde(rename = "item_context")]
    context: &'a str,
}

impl<'a> Brief<'a> {
    pub(crate) fn of(at: &Paths, scope: &'a Scope) -> Self {
        let Scope { service, features_root, book, source, .. } = scope;
        Self { service, repo_root: scope.locate(at, ""), features_root, book, source_root: source }
    }
}

impl<'a> From<&'a Item> for Assignment<'a> {
    fn from(item: &'a Item) -> Self {
        Self { kind: item.kind, target: &item.target, context: &item.context }
    }
}
