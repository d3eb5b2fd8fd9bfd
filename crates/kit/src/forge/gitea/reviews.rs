//! Gitea's reviews. Its API has no threads and no replies, only the comments of each review.

use std::collections::BTreeMap;

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Gitea;
use crate::forge::adapter::{Forge, Post, Review, Stance, Thread, decode};
use crate::forge::posts::claimed_key;
use crate::forge::review::{id_of, reply_key};
use crate::forge::{Place, Result};

#[derive(Deserialize)]
struct WireReview {
    state: String,
    dismissed: bool,
    comments_count: u64,
    commit_id: String,
    #[serde(flatten)]
    post: Post,
}

#[derive(Deserialize)]
struct WireComment {
    path: String,
    /// The line in the new file, or 0.
    position: u64,
    original_position: u64,
    diff_hunk: String,
    resolver: Option<Value>,
    #[serde(flatten)]
    post: Post,
}

impl Gitea {
    fn submitted(&self, number: u64) -> Result<Vec<WireReview>> {
        let mut all: Vec<WireReview> =
            decode("reviews", self.list(&format!("/pulls/{number}/reviews"), &[])?)?;
        all.retain(|review| !["PENDING", "REQUEST_REVIEW"].contains(&review.state.as_str()));
        all.sort_by_key(|review| review.post.id);
        Ok(all)
    }

    pub(super) fn read_reviews(&self, number: u64) -> Result<Vec<Review>> {
        let review = |wire: WireReview| {
            let stance = match wire.state.as_str() {
                "APPROVED" | "REQUEST_CHANGES" if wire.dismissed => Stance::Dismissed,
                "APPROVED" => Stance::Approves,
                "REQUEST_CHANGES" => Stance::RequestsChanges,
                _ => Stance::Comments,
            };
            Review { post: wire.post, stance }
        };
        Ok(self.submitted(number)?.into_iter().map(review).collect())
    }

    /// A reply in the browser joins the review that it answers. Ours is a review of its own, which its key ties
    /// to the thread.
    pub(super) fn read_threads(&self, number: u64) -> Result<Vec<Thread>> {
        let mut threads: Vec<Thread> = Vec::new();
        for review in self.submitted(number)?.into_iter().filter(|review| review.comments_count > 0) {
            let mut comments: Vec<WireComment> =
                self.api.get(&format!("/pulls/{number}/reviews/{}/comments", review.post.id))?;
            comments.sort_by_key(|comment| comment.post.id);
            let mut places = BTreeMap::new();
            for wire in comments {
                let key = claimed_key(&wire.post);
                let is_answered = |post: &Post| key == Some(&reply_key(&id_of("thread", post)));
                let answered = threads.iter().position(|thread| thread.posts.iter().any(is_answered));
                let place = (wire.path.clone(), wire.position, wire.original_position);
                let at = *places.entry(place).or_insert(answered.unwrap_or(threads.len()));
                if let Some(thread) = threads.get_mut(at) {
                    thread.posts.push(wire.post);
                    thread.posts.sort_by_key(|post| post.id);
                    continue;
                }
                let (line, is_removed) =
                    (Some(wire.position.max(wire.original_position)), wire.position == 0);
                threads.push(Thread {
                    place: Place { path: wire.path, line, is_removed, hunk: wire.diff_hunk },
                    commit: review.commit_id.clone(),
                    is_resolved: wire.resolver.is_some(),
                    posts: vec![wire.post],
                });
            }
        }
        Ok(threads)
    }

    pub(super) fn review_the_same_line(&self, number: u64, thread: &Thread, body: &str) -> Result<()> {
        let Place { path, line, is_removed, .. } = &thread.place;
        let side = if *is_removed { "old_position" } else { "new_position" };
        let comment = json!({"path": path, side: line, "body": body});
        let review = json!({"event": "COMMENT", "commit_id": thread.commit, "comments": [comment]});
        self.api.send(&Method::POST, &format!("/pulls/{number}/reviews"), Some(&review)).map(drop)
    }
}
