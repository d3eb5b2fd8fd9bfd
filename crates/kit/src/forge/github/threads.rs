//! Review threads. REST has their comments, and only GraphQL knows which are resolved.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::GitHub;
use crate::forge::adapter::{Forge, Post, Thread, decode};
use crate::forge::{Place, Result};

const RESOLVED: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } } } } } }";

#[derive(Deserialize)]
struct Wire {
    in_reply_to_id: Option<u64>,
    path: String,
    original_line: Option<u64>,
    original_commit_id: String,
    side: Option<String>,
    diff_hunk: String,
    #[serde(flatten)]
    post: Post,
}

impl GitHub {
    pub(super) fn read_threads(&self, number: u64) -> Result<Vec<Thread>> {
        let mut comments: Vec<Wire> =
            decode("comments", self.list(&format!("/pulls/{number}/comments"), &[])?)?;
        comments.sort_by_key(|comment| comment.post.id);
        let resolved = if comments.is_empty() { BTreeSet::new() } else { self.resolved(number)? };
        let mut threads: Vec<Thread> = Vec::new();
        for wire in comments {
            let is_its = |it: &&mut Thread| it.posts.iter().any(|post| Some(post.id) == wire.in_reply_to_id);
            if let Some(thread) = threads.iter_mut().find(is_its) {
                thread.posts.push(wire.post);
                continue;
            }
            let is_removed = wire.side.as_deref() == Some("LEFT");
            threads.push(Thread {
                place: Place { path: wire.path, line: wire.original_line, is_removed, hunk: wire.diff_hunk },
                commit: wire.original_commit_id,
                is_resolved: resolved.contains(&wire.post.id),
                posts: vec![wire.post],
            });
        }
        Ok(threads)
    }

    /// The first comment of each resolved thread.
    fn resolved(&self, number: u64) -> Result<BTreeSet<u64>> {
        let (mut resolved, mut after) = (BTreeSet::new(), None);
        loop {
            let data = self.query(RESOLVED, number, after.as_deref())?;
            let page = &data["pullRequest"]["reviewThreads"];
            let threads =
                page["nodes"].as_array().into_iter().flatten().filter(|it| it["isResolved"] == true);
            let ids = threads.filter_map(|it| it["comments"]["nodes"][0]["fullDatabaseId"].as_str());
            resolved.extend(ids.filter_map(|id| id.parse::<u64>().ok()));
            let next = page["pageInfo"]["endCursor"].as_str().map(str::to_owned);
            if page["pageInfo"]["hasNextPage"] != true || next == after {
                return Ok(resolved);
            }
            after = next;
        }
    }
}
