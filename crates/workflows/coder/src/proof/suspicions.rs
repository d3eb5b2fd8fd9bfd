//! What a shortcut looks like, and honest work sometimes does too. Code cannot tell which it is, so a reviewer must.

use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_kit::book::symbols::Language;
use workhorse_kit::clean::Commits;
use workhorse_kit::git::{RepoPath, Sha, hunks};
use workhorse_kit::guard::{Changes, Kind, requested_documents, requested_use};
use workhorse_kit::workspace::{NamedRepo, PathKind, Workspace};

use crate::shared::span::Span;
use crate::shared::suites::failing_old_tests;
use crate::shared::text::some_of;
use crate::shared::trial::Criterion;

/// One sentence each. The work that `request` asks for starts at `since`.
/// `unchecked` are the hunks that nothing notices.
#[node(stub = Vec::new())]
pub(super) fn find_suspicions(
    at: &Paths,
    span: &Span,
    since: &Commits,
    criteria: &[Criterion],
    request: &str,
    unchecked: &[String],
) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for repo in Workspace::of(at)?.repos()? {
        let Some((start, work)) = since.get(&repo.name).zip(span.work.get(&repo.name)) else {
            continue;
        };
        let changes = Changes::between(&repo, start, work)?;
        let report = changes.report();
        let doubtful = report.notes.iter().filter(|it| it.kind == Kind::Shortcut).cloned();
        let tests = report.doubtful_tests(request, &failing_old_tests(at, span, &repo.name)?);
        let doubtful = doubtful.chain(changes.special_cases(request)).chain(changes.unread_options());
        found.extend(doubtful.chain(tests).map(|it| format!("{it}.")));

        let proofs: Vec<_> = criteria.iter().map(|it| &*it.proof).collect();
        let changed = repo.git.paths_changed(Some(start), work)?;
        // Prose may well tell of what is not built yet.
        let is_old_code =
            |path: &RepoPath| !changed.contains(path) && PathKind::by_name(path) != PathKind::Docs;
        let is_known = |word: &str| {
            repo.git.files_holding(word, &RepoPath::default()).is_ok_and(|it| it.iter().any(is_old_code))
        };
        found.extend(changes.unmet_terms(request, &proofs, &is_known));

        let files = product_files(&repo, start, work)?;
        found.extend(files.iter().flat_map(ignored_parameters));
        found.extend(unused_scripts(&files));
        for name in requested_documents(request) {
            let is_left =
                |path: &RepoPath| PathKind::by_name(path) == PathKind::Docs && !changed.contains(path);
            if let Some(path) = repo.git.relative(name).ok().filter(is_left)
                && repo.git.file_at(start, &path)?.is_some()
            {
                found.push(format!("The request asks for a change to `{path}`, and there is none."));
            }
        }
        for file in &files {
            found.extend(unchecked_uses(file, request, unchecked)?);
        }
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

fn unchecked_uses(
    Edited { path, old, new, .. }: &Edited,
    request: &str,
    unchecked: &[String],
) -> Result<Vec<String>> {
    let only_declares = [".d.ts", ".pyi"].iter().any(|it| path.ends_with(it));
    let (lines, mut found) = (new.lines().collect::<Vec<_>>(), Vec::new());
    for hunk in
        hunks(old, new)?.iter().filter(|it| !only_declares && unchecked.contains(&format!("{path}:{it}")))
    {
        let name = requested_use(request, old, lines.get(hunk.new.clone()).unwrap_or_default());
        found.extend(name.map(|it| {
            format!("`{path}` has code for `{it}` that can be undone, and no test or proof fails.")
        }));
    }
    found.dedup();
    Ok(found)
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
    fn code_for_a_name_of_the_request_must_be_noticed() {
        let file = Edited {
            path: "m.py".into(),
            kind: PathKind::Source,
            old: "a\n".into(),
            new: "a\nf(max_words)\n".into(),
        };
        let found =
            |unchecked: &str| unchecked_uses(&file, "Add max_words.", &[unchecked.into()]).unwrap().len();
        assert_eq!([found("m.py:2"), found("other.py:2")], [1, 0]);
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
