//! Whether a resolver's sources say what it quotes from them.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_files::{MIB, read_text};

use super::{Resolution, Source};
use crate::workspace::Workspace;

/// Fewer characters than this are found in any file, and settle nothing.
const SHORTEST_QUOTE: usize = 6;

/// The resolution, with only the sources that hold their quote and have not been written `since`, which is
/// in nanoseconds from the Unix epoch.
#[node]
pub(super) fn check_sources(at: &Paths, resolution: &Resolution, since: Option<i64>) -> Result<Resolution> {
    let workspace = Workspace::of(at)?;
    let members = workspace.members().iter().map(|member| member.path.as_path());
    let roots: Vec<&Path> =
        [at.repo_dir.as_path(), workspace.docs_root()].into_iter().chain(members).collect();

    let mut checked = Resolution { grounded: Vec::new(), ..resolution.clone() };
    for source in &resolution.grounded {
        let files = roots.iter().map(|root| root.join(&source.file)).filter(|file| file.is_file());
        // Several folders may have a file of that name, and `None`, for no flaw, is the least.
        let flaw =
            files.map(|file| flaw(source, &file, since)).min().unwrap_or(Some("there is no such file"));
        if let Some(flaw) = flaw {
            warn!("the resolver's source `{}` does not count: {flaw}", source.file);
            checked.tried.push(format!("`{}`, which does not count: {flaw}", source.file));
        } else {
            checked.grounded.push(source.clone());
        }
    }
    Ok(checked)
}

fn flaw(source: &Source, file: &Path, since: Option<i64>) -> Option<&'static str> {
    let (Ok(text), Ok(metadata)) = (read_text(file, 16 * MIB), file.metadata()) else {
        return Some("it cannot be read as text");
    };
    // The time of the last change, unlike that of the last modification, is not kept by a copy or a move.
    let changed = metadata.ctime().saturating_mul(1_000_000_000).saturating_add(metadata.ctime_nsec());
    if since.is_some_and(|since| changed >= since) {
        Some("it was written during the resolver's own turn")
    } else if plain(&source.quote).chars().count() < SHORTEST_QUOTE {
        Some("too little of it is quoted")
    } else if holds(&text, &source.quote) || holds(&without_link_targets(&text), &source.quote) {
        None
    } else {
        Some("the quote is not in it")
    }
}

/// Whether the text has the quote's words. An ellipsis in the quote stands for any words.
fn holds(text: &str, quote: &str) -> bool {
    let (text, quote) = (plain(text), plain(&quote.replace('…', "...")));
    let mut pieces = quote.split("...").map(|piece| piece.trim_matches(['.', ',', ';', ':']));
    pieces.try_fold(text.as_str(), |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
}

/// The text without what wrapping, Markdown, a comment's marks or a change of case would alter.
fn plain(text: &str) -> String {
    let lines = text.lines().map(|line| line.trim_start_matches(['>', '#', '/', '!', '+', ' ', '\t']));
    let is_mark = |c: &char| c.is_whitespace() || "*_`[]|\\\"'‘’“”-–—\u{feff}".contains(*c);
    lines.flat_map(str::chars).filter(|c| !is_mark(c)).flat_map(char::to_lowercase).collect()
}

fn without_link_targets(text: &str) -> String {
    let mut parts = text.split("](");
    let first = parts.next().into_iter();
    first.chain(parts.map(|part| part.split_once(')').map_or(part, |(_, rest)| rest))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "> We **never** store a\r\n> card's number; see [the policy](p.md) for `n < 5`.\n";

    #[test]
    fn a_quote_is_found_through_wrapping_and_marks() {
        for quote in ["we never store a card’s number.", "“We never … see the policy for n < 5”"] {
            assert!(holds(&without_link_targets(TEXT), quote), "{quote}");
        }
    }

    #[test]
    fn a_quote_that_says_something_else_is_not_found() {
        for quote in ["We store a card's number", "for n > 5", "the policy ... We never"] {
            assert!(!holds(&without_link_targets(TEXT), quote), "{quote}");
        }
    }
}
