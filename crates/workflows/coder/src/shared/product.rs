//! What a repository has, so that prompts can leave out the rest.

use workhorse_engine::prelude::*;

use super::paths;
use super::story::Story;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Product {
    /// It keeps a feature book.
    pub(crate) has_book: bool,
    /// A stack manifest says how to start it.
    pub(crate) has_stack: bool,
}

#[node]
pub(crate) fn describe_product(at: &Paths, story: &Story, manifest: &str) -> Result<Product> {
    let has_stack = at.absolute(story.docs_root.join(manifest)).is_file();
    Ok(Product { has_book: paths::has_pages(&paths::book(at)?), has_stack })
}
