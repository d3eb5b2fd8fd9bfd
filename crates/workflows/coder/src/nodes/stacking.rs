//! A run of one story ends on that story's branch. The next story starts there only if it has to, and then says so.

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::workspace::{NamedRepo, Workspace};

use crate::shared::branches::{Home, Homes, STORY_TRAILER, Start};
use crate::shared::span::base_of;
use crate::shared::story::Story;

/// The homes with the base in place of another story's branch; or, with the reason why not, as they are.
#[node(stub = (homes.clone(), None))]
pub(crate) fn leave_other_story(at: &Paths, story: &Story, homes: &Homes) -> Result<(Homes, Option<String>)> {
    let (book, entry) = story.in_book(at)?;
    let is_other_story = |branch: &String| *branch != story.slug && book.story(branch, None).is_ok();
    let mut apart = homes.clone();
    for repo in Workspace::of(at)?.repos()? {
        let Some(other) = repo.git.current_branch()?.filter(is_other_story) else { continue };
        let base = repo.git.base_branch(Some(&other))?;
        if let Some(why) = why_it_is_needed(at, &repo, story, &entry.depends_on, (&other, &base))? {
            let note = format!(
                "`{}` is built on the branch `{other}`, since {why}. Merge `{other}` first.",
                story.slug
            );
            warn!("{note}");
            return Ok((homes.clone(), Some(note)));
        }
        info!("`{}` starts from `{base}`, and not from the branch of `{other}`", story.slug);
        apart.insert(repo.name, Home { start: Start::Branch(base.clone()), base });
    }
    Ok((apart, None))
}

fn why_it_is_needed(
    at: &Paths,
    repo: &NamedRepo,
    story: &Story,
    dependencies: &[String],
    (other, base): (&str, &str),
) -> Result<Option<String>> {
    let git = &repo.git;
    if git.is_ancestor("HEAD", base)? {
        return Ok(None);
    }
    for dependency in dependencies {
        if !git.unmerged_with_trailer("HEAD", STORY_TRAILER, dependency)?.is_empty() {
            return Ok(Some(format!("it depends on `{dependency}`")));
        }
    }
    for file in git.those_inside([at.absolute(&story.file)]) {
        if git.file_at(base, &file)?.is_none() && git.file_at("HEAD", &file)?.is_some() {
            return Ok(Some(format!("`{base}` does not have its story")));
        }
    }
    for cut_from in base_of(std::slice::from_ref(repo), &Baseline::default(), other)?.values() {
        if !git.is_ancestor(cut_from, base)? {
            return Ok(Some(format!("that holds other work which `{base}` lacks")));
        }
    }
    Ok(None)
}
