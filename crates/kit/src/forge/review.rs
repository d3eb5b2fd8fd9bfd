//! What reviewers have said on a pull request and have had no reply to.

use serde::{Deserialize, Serialize};
use workhorse_files::phrase::{shortened, single_spaced};

use super::adapter::{Post, Stance, Thread};
use super::posts::signed;
use super::text::visible;
use super::{Client, Result};

const QUOTED_CHARS: usize = 200;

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
    /// It is the text of a review whose threads await replies. A reply to one of those settles it too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_cover_note: bool,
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
            let (mut points, mut covering) = (Vec::new(), Vec::new());
            for thread in threads.iter().filter(|thread| !thread.is_resolved) {
                let point = self.point("thread", &thread.posts)?;
                covering.extend(point.iter().flat_map(|_| &thread.posts).filter_map(|post| post.review));
                points.extend(point.map(|point| Point { place: Some(thread.place.clone()), ..point }));
            }
            let reviews = self.forge.reviews(number)?;
            for (at, review) in reviews.iter().enumerate() {
                let mut theirs = reviews[at..].iter().filter(|it| it.post.author() == review.post.author());
                let stands =
                    review.stance != Stance::Dismissed && !theirs.any(|it| it.stance == Stance::Approves);
                if stands && !self.has_reply_in_a_thread(review.post.id, &threads)? {
                    let is_cover_note = covering.contains(&review.post.id);
                    let point = self.point("review", std::slice::from_ref(&review.post))?;
                    points.extend(point.map(|point| Point { is_cover_note, ..point }));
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
            let answered = threads.iter().find_map(|thread| {
                Some((thread, thread.posts.iter().find(|post| id_of("thread", post) == point.id)?))
            });
            let body = |opening: &str| signed(&reply_key(&point.id), &format!("{opening}\n\n{text}"));
            match answered {
                Some((thread, _)) if self.forge.nests_replies() => {
                    self.forge.reply(number, thread, &body(""))
                }
                Some((thread, post)) => {
                    self.forge.reply(number, thread, &body(&quoted(&visible(post.body()))))
                }
                None => {
                    let opening =
                        format!("In reply to [this comment]({}):\n\n{}", point.url, quoted(&point.text));
                    self.forge.add_comment(number, &body(&opening))
                }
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
        Ok(last.map(|post| Point {
            id: id_of(kind, post),
            url: post.html_url.clone(),
            text,
            ..Point::default()
        }))
    }

    /// Whether we have replied below one of the comments that came with a review.
    fn has_reply_in_a_thread(&self, review: u64, threads: &[Thread]) -> Result<bool> {
        let since =
            threads.iter().flat_map(|it| it.posts.iter().skip_while(|post| post.review != Some(review)));
        Ok(self.find_own(since, |_| true)?.is_some())
    }

    fn has_reply(&self, point: &Point, threads: &[Thread], comments: &[Post]) -> Result<bool> {
        let (posts, key) = (threads.iter().flat_map(|thread| &thread.posts), reply_key(&point.id));
        Ok(self.find_own(posts.chain(comments), |it| it == key)?.is_some())
    }
}

/// The start of somebody's words, as a block quote of one line.
fn quoted(words: &str) -> String {
    format!("> {}", shortened(&single_spaced(words), QUOTED_CHARS))
}

pub(super) fn id_of(kind: &str, post: &Post) -> String {
    format!("{kind}-{}", post.id)
}

pub(super) fn reply_key(id: &str) -> String {
    format!("reply to {id}")
}
