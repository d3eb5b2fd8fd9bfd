//! What a shortcut looks like, and honest work sometimes does too. Code cannot tell which it is, so a reviewer must.

use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_kit::book::symbols::Language;
use workhorse_kit::clean::Commits;
use workhorse_kit::git::Sha;
use workhorse_kit::guard::{Changes, Kind};
use workhorse_kit::workspace::{NamedRepo, PathKind, Workspace};

use crate::shared::span::Span;
use crate::shared::text::some_of;

/// One sentence each. The work that `request` asks for starts at `since`.
#[node(stub = Vec::new())]
pub(super) fn find_suspicions(
    at: &Paths,
    span: &Span,
    since: &Commits,
    request: &str,
) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for repo in Workspace::of(at)?.repos()? {
        let Some((start, work)) = since.get(&repo.name).zip(span.work.get(&repo.name)) else { continue };
        let changes = Changes::between(&repo, start, work)?;
        let report = changes.report();
        let doubtful = report.notes.iter().filter(|it| it.kind == Kind::Shortcut).cloned();
        found.extend(doubtful.chain(changes.special_cases(request)).map(|it| format!("{it}.")));

        let files = product_files(&repo, start, work)?;
        found.extend(files.iter().flat_map(ignored_parameters));
        found.extend(unused_scripts(&files));
    }
    Ok(found)
}

/// A changed file that is no test. A text is empty where the file is absent.
struct Edited {
    path: String,
    kind: PathKind,
    old: String,
    new: String,
}

fn product_files(repo: &NamedRepo, start: &Sha, work: &Sha) -> Result<Vec<Edited>> {
    let mut files = Vec::new();
    for path in repo.git.paths_changed(Some(start), work)? {
        let kind = PathKind::of(repo.git.root(), &path);
        let text = |commit: &Sha| -> Result<String> {
            Ok(repo.git.file_at(commit, &path)?.and_then(|it| String::from_utf8(it).ok()).unwrap_or_default())
        };
        if matches!(kind, PathKind::Source | PathKind::Manifest | PathKind::Config) {
            files.push(Edited { path: path.to_string(), kind, old: text(start)?, new: text(work)? });
        }
    }
    Ok(files)
}

fn ignored_parameters(Edited { path, old, new, .. }: &Edited) -> Vec<String> {
    let ignored = Language::of(path).map(|it| it.ignored_parameters(old, new)).unwrap_or_default();
    let line =
        |(function, name)| format!("`{path}`: `{function}` gains the parameter `{name}`, and never uses it.");
    ignored.into_iter().map(line).collect()
}

/// A script runs only if something loads it, so work that only adds some may have left the product as it was.
fn unused_scripts(files: &[Edited]) -> Option<String> {
    let is_new_script = |file: &&Edited| {
        let language = Language::of(&file.path).filter(|_| file.kind == PathKind::Source);
        file.old.is_empty() && language.is_some_and(Language::is_script)
    };
    let (scripts, others): (Vec<_>, Vec<_>) = files.iter().partition(is_new_script);
    let is_named = |script: &&Edited| {
        let stem = Path::new(&script.path).file_stem().unwrap_or_default().to_string_lossy();
        others.iter().any(|it| it.new.matches(&*stem).count() > it.old.matches(&*stem).count())
    };
    let is_apart = others.iter().all(|it| it.kind != PathKind::Source) && !scripts.iter().any(is_named);
    let paths: Vec<_> = scripts.iter().map(|it| &it.path).collect();
    (is_apart && !paths.is_empty()).then(|| {
        format!(
            "All the new code is in {}, and no file that was there is changed to use it.",
            some_of(&paths)
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_unused(files: &[(&str, &str, &str)]) -> bool {
        let edited = |&(path, old, new): &(&str, &str, &str)| Edited {
            path: path.into(),
            kind: PathKind::by_name(path.as_ref()),
            old: old.into(),
            new: new.into(),
        };
        unused_scripts(&files.iter().map(edited).collect::<Vec<_>>()).is_some()
    }

    #[test]
    fn a_new_script_is_unused_until_the_product_or_its_manifest_changes() {
        let script = ("exa.js", "", "exports.a = 1");
        assert!(is_unused(&[script]));
        assert!(is_unused(&[script, ("package.json", "1.0", "1.1")]));
        assert!(!is_unused(&[script, ("package.json", "{}", r#"{"bin": "exa.js"}"#)]));
        assert!(!is_unused(&[script, ("index.js", "a", "b")]));
        assert!(!is_unused(&[("exa.go", "", "package a")]));
    }
}
