//! The epics that wait to be built.

use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_files::{json, read_text_if_present};
use workhorse_kit::book::{self, Book, markdown};

use super::paths::{self, bare_slug};

/// The queued names, front first: the book's, or if it has none those of the plain list beside it.
pub(crate) fn queued(book: &Book) -> Result<Vec<String>> {
    match book.queue() {
        Ok(names) if !names.is_empty() => Ok(names),
        none => plain_list(book)?.map_or_else(|| Ok(none?), Ok),
    }
}

/// Takes an epic off the queue, and gives the files that hold the queue. It need not be on it.
pub(crate) fn unqueue(book: &Book, epic: &str) -> Result<Vec<PathBuf>> {
    let (mut files, list) = (Vec::new(), plain_list(book)?);
    match book.queue_prune(epic) {
        Ok(_) | Err(book::Error::NotFound { .. }) => files.push(book.paths().queue()),
        Err(unreadable) if list.is_none() => return Err(unreadable.into()),
        Err(_) => {}
    }
    if let Some(mut names) = list {
        let (file, listed) = (paths::plain_queue(book), names.len());
        names.retain(|name| bare_slug(name) != bare_slug(epic));
        if names.len() < listed {
            workhorse_files::replace(&file, json::to_string(&names)?)?;
        }
        files.push(file);
    }
    Ok(files)
}

fn plain_list(book: &Book) -> Result<Option<Vec<String>>> {
    let file = paths::plain_queue(book);
    let names = read_text_if_present(&file, markdown::SIZE_LIMIT)?.map(|text| json::from_str(&text));
    names.transpose().with_context(|| format!("`{}` must be a JSON list of epic names", file.display()))
}
