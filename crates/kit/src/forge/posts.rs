//! Whose words count, and how our own comments are known again.
//!
//! The token may be a person's, so the author does not tell our comments from theirs. Each of ours
//! starts with a hidden line that holds a key.

use std::sync::PoisonError;

use super::adapter::Post;
use super::text::{TEXT_LIMIT, cut, harmless, visible};
use super::{Client, Result};

const OPENING: &str = "<!-- workhorse: ";
const CLOSING: &str = " -->";

impl Client {
    /// Comments on a pull request or an issue, unless we have said just this there.
    pub fn comment(&self, number: u64, text: &str) -> Result<()> {
        let body = signed("note", text);
        self.retrying(|| {
            let same = |post: &Post| [body.as_str(), text.trim()].contains(&post.body().trim());
            if self.forge.comments(number)?.iter().any(same) {
                return Ok(());
            }
            self.forge.add_comment(number, &body)
        })
    }

    pub(super) fn is_writer(&self, login: &str) -> Result<bool> {
        let mut known = self.writers.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(login) {
            // An app's login has brackets, and an app steers nothing.
            let is_person = login.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
            known.insert(login.into(), is_person && !login.is_empty() && self.forge.may_write(login)?);
        }
        Ok(known[login])
    }

    /// The key of a post that this or another run made. Anybody can type the line, so the author counts too.
    pub(super) fn key_of<'a>(&self, post: &'a Post) -> Result<Option<&'a str>> {
        let Some(key) = claimed_key(post) else { return Ok(None) };
        let own = self.own_login.get().cloned().map_or_else(|| self.forge.own_login(), Ok)?;
        let own = self.own_login.get_or_init(|| own);
        Ok((post.author() == own || self.is_writer(post.author())?).then_some(key))
    }

    /// The first of our posts whose key is wanted.
    pub(super) fn find_own<'a>(
        &self,
        posts: impl IntoIterator<Item = &'a Post>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Option<&'a Post>> {
        for post in posts.into_iter().filter(|post| claimed_key(post).is_some_and(&is_wanted)) {
            if self.key_of(post)?.is_some() {
                return Ok(Some(post));
            }
        }
        Ok(None)
    }

    /// What a person with write access said, as a reader sees it. Nothing else may reach an agent.
    pub(super) fn words_of(&self, post: &Post) -> Result<Option<String>> {
        let words = visible(post.body());
        let counts = !words.is_empty() && claimed_key(post).is_none() && self.is_writer(post.author())?;
        Ok(counts.then_some(words))
    }
}

pub(super) fn claimed_key(post: &Post) -> Option<&str> {
    post.body().lines().next()?.trim_end().strip_prefix(OPENING)?.strip_suffix(CLOSING)
}

pub(super) fn signed(key: &str, text: &str) -> String {
    cut(&format!("{OPENING}{key}{CLOSING}\n\n{}", harmless(text.trim())), TEXT_LIMIT)
}
