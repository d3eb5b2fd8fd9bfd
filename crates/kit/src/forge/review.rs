//! What reviewers have said on a pull request and have had no reply to.

use serde::{Deserialize, Serialize};

use super::adapter::{Post, Stance, Thread};
use super::posts::signed;
use super::text::visible;
use super::{Client, Result};

/// A thread, a review's text or a comment, whose last word is that of a person with write access.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Point {
    /// It names that last word, so a thread in which somebody writes again is a new point.
    pub id: String,
    /// Its page.
    pub url: String,
    /// The place in the diff, for a thread.
    pub place: Option<Place>,
    /// What was said, with each speaker's name.
    pub text: String,
}

/// A place in a pull request's diff.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Place {
    /// The file.
    pub path: String,
    /// The line at the time; `None` for the whole file.
    pub line: Option<u64>,
    /// The line is one of the file as it was before the change.
    pub is_removed: bool,
    /// The diff down to that line.
    pub hunk: String,
}

impl Client {
    /// The points that await a reply. A resolved thread has none, nor has the text of an approval, nor
    /// the answer to a question from [`Self::ask`].
    pub fn points(&self, number: u64) -> Result<Vec<Point>> {
        self.retrying(|| {
            let (threads, comments) = (self.forge.threads(number)?, self.forge.comments(number)?);
            let mut points = Vec::new();
            for thread in threads.iter().filter(|thread| !thread.is_resolved) {
                let point = self.point("thread", &thread.posts)?;
                points.extend(point.map(|point| Point { place: Some(thread.place.clone()), ..point }));
            }
            let reviews = self.forge.reviews(number)?;
            for (at, review) in reviews.iter().enumerate() {
                let mut theirs = reviews[at..].iter().filter(|it| it.post.author() == review.post.author());
                if review.stance != Stance::Dismissed && !theirs.any(|it| it.stance == Stance::Approves) {
                    points.extend(self.point("review", std::slice::from_ref(&review.post))?);
                }
            }
            let mut is_asked = false;
            for comment in &comments {
                is_asked |= self.is_question(comment)?;
                let point = self.point("comment", std::slice::from_ref(comment))?;
                points.extend(point.filter(|_| !std::mem::take(&mut is_asked)));
            }
            let mut open = Vec::new();
            for point in points {
                if !self.has_reply(&point, &threads, &comments)? {
                    open.push(point);
                }
            }
            Ok(open)
        })
    }

    /// Replies to a point, in its thread if it has one, unless it has our reply already.
    pub fn reply(&self, number: u64, point: &Point, text: &str) -> Result<()> {
        self.retrying(|| {
            let (threads, comments) = (self.forge.threads(number)?, self.forge.comments(number)?);
            if self.has_reply(point, &threads, &comments)? {
                return Ok(());
            }
            let holds_it = |it: &&Thread| it.posts.iter().any(|post| id_of("thread", post) == point.id);
            let key = reply_key(&point.id);
            match threads.iter().find(holds_it) {
                Some(thread) => self.forge.reply(number, thread, &signed(&key, text)),
                None => self.forge.add_comment(
                    number,
                    &signed(&key, &format!("In reply to [this comment]({}):\n\n{text}", point.url)),
                ),
            }
        })
    }

    fn point(&self, kind: &str, posts: &[Post]) -> Result<Option<Point>> {
        let (mut said, mut last) = (Vec::new(), None);
        for post in posts {
            if let Some(words) = self.words_of(post)? {
                said.push(format!("{}: {words}", post.author()));
                last = Some(post);
            } else if self.key_of(post)?.is_some() {
                said.push(format!("You replied: {}", visible(post.body())));
            }
        }
        let text = said.join("\n\n");
        Ok(last.map(|post| Point { id: id_of(kind, post), url: post.html_url.clone(), place: None, text }))
    }

    fn has_reply(&self, point: &Point, threads: &[Thread], comments: &[Post]) -> Result<bool> {
        let (posts, key) = (threads.iter().flat_map(|thread| &thread.posts), reply_key(&point.id));
        Ok(self.find_own(posts.chain(comments), |it| it == key)?.is_some())
    }
}

pub(super) fn id_of(kind: &str, post: &Post) -> String {
    format!("{kind}-{}", post.id)
}

pub(super) fn reply_key(id: &str) -> String {
    format!("reply to {id}")
}
