//! What a maintainer would want pointed out in a range of commits.

mod dependencies;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;
use workhorse_files::PathKind;

use crate::git::{HeldBack, Repo, RepoPath, Result, Sha};

/// Losing this many more lines than are added is a large deletion.
const MANY_LINES: u64 = 200;

/// The comments and attributes that switch a linter or a type checker off.
static SILENCERS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        (?: \# | // | /\* | <!-- ) \s* (
            (?i: noqa ) \b | (?: type | pyright | ty ) : \s* ignore | mypy: \s* ignore-errors | (?: ruff | flake8 ) : \s* noqa
          | pylint: \s* disable | nosec \b | rubocop: (?: disable | todo ) | shellcheck \s+ disable | credo:disable
          | (?: eslint | oxlint | stylelint ) -disable | biome-ignore | deno-lint-ignore | @ts- (?: ignore | nocheck | expect-error )
          | nolint \b | lint:ignore | NOLINT | NOSONAR | phpcs: (?: ignore | disable ) | swiftlint:disable
        )
        | ^ \s* ( \#!?\[ (?: allow | expect ) \( [^),]* | \#pragma \s+ warning \s+ disable )
        | ( @Suppress (?: Warnings | Lint )? \( [^)]* | @phpstan-ignore | @psalm-suppress )";
    Regex::new(pattern).expect("the pattern is a constant")
});

/// One thing to look at. It displays as a phrase that follows "the work".
#[derive(Debug, Clone, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say what the fields are")]
#[non_exhaustive]
pub enum Remark {
    /// A commit holds what ours never do.
    Unfit(HeldBack),
    /// A manifest names packages that it did not.
    NewDependencies { manifest: RepoPath, names: Vec<String> },
    /// New lines switch a lint off. `how` is the first one's comment or attribute.
    SilencedLint { file: RepoPath, lines: Vec<usize>, how: String },
    /// New code of the product may be there only for its tests. `how` reads after the file's name.
    Doubtful { file: PathBuf, how: String },
    /// Code and tests have lost many lines, beyond those that replace them.
    LargeDeletion { lines: u64, most_from: RepoPath },
}

/// A changed file's text before and after. It is empty where the file is absent.
struct Rewritten {
    path: RepoPath,
    old: String,
    new: String,
}

/// The remarks on the commits of `since..until`, the most pressing first.
pub fn between(repo: &Repo, since: &Sha, until: &Sha) -> Result<Vec<Remark>> {
    let (mut manifests, mut code, mut losses) = (Vec::new(), Vec::new(), BTreeMap::new());
    let (mut added, mut removed) = (0, 0);
    for (path, counts) in repo.lines_changed(since, until)? {
        let files = match PathKind::of(repo.root(), &path) {
            PathKind::Manifest => &mut manifests,
            PathKind::Source | PathKind::Test => {
                (added, removed) = (added + counts.added, removed + counts.removed);
                losses.insert(counts.removed.saturating_sub(counts.added), path.clone());
                &mut code
            }
            _ => continue,
        };
        let text = |rev| {
            Ok::<_, crate::git::Error>(
                String::from_utf8_lossy(&repo.file_at(rev, &path)?.unwrap_or_default()).into_owned(),
            )
        };
        // Before the first commit, `since` is the empty tree.
        files.push(Rewritten { old: text(since)?, new: text(until)?, path });
    }

    let unfit = repo.unfit_in(repo.resolve(since)?.as_slice(), until)?;
    let mut remarks: Vec<_> = unfit.into_iter().map(Remark::Unfit).collect();
    #[cfg(feature = "symbols")]
    remarks.extend(doubtful_code(&code));
    remarks.extend(new_dependencies(&manifests));
    remarks.extend(silenced_lints(&code));
    let deletion = losses.pop_last().zip(removed.checked_sub(added).filter(|lines| *lines >= MANY_LINES));
    remarks.extend(deletion.map(|((_, most_from), lines)| Remark::LargeDeletion { lines, most_from }));
    Ok(remarks)
}

#[cfg(feature = "symbols")]
fn doubtful_code(files: &[Rewritten]) -> Vec<Remark> {
    let change = |file: &Rewritten| workhorse_guard::Change {
        path: file.path.to_path_buf(),
        old: Some(file.old.clone()),
        new: Some(file.new.clone()),
    };
    let found = workhorse_guard::doubtful_code(&files.iter().map(change).collect::<Vec<_>>());
    found.into_iter().map(|it| Remark::Doubtful { file: it.path, how: it.detail }).collect()
}

/// One that moves from manifest to manifest is not new.
fn new_dependencies(manifests: &[Rewritten]) -> Vec<Remark> {
    let known: BTreeSet<_> =
        manifests.iter().flat_map(|file| dependencies::named_in(&file.path, &file.old)).collect();
    let remark = |file: &Rewritten| {
        let names: Vec<_> =
            dependencies::named_in(&file.path, &file.new).difference(&known).cloned().collect();
        (!names.is_empty()).then(|| Remark::NewDependencies { manifest: file.path.clone(), names })
    };
    manifests.iter().filter_map(remark).collect()
}

/// A line that has moved is not new, and nor is one that was edited in a file that has no more of them than it had.
fn silenced_lints(files: &[Rewritten]) -> Vec<Remark> {
    fn silencing(text: &str) -> Vec<(usize, &str)> {
        (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| SILENCERS.is_match(line)).collect()
    }
    let mut moved = HashSet::new();
    for file in files {
        let kept: HashSet<_> = silencing(&file.new).into_iter().map(|(_, line)| line).collect();
        moved.extend(
            silencing(&file.old).into_iter().map(|(_, line)| line).filter(|line| !kept.contains(line)),
        );
    }
    let remark = |file: &Rewritten| {
        let (mut old, mut new) = (silencing(&file.old), silencing(&file.new));
        if new.len() <= old.len() {
            return None;
        }
        new.retain(|(_, line)| match old.iter().position(|(_, was)| was == line) {
            Some(at) => {
                old.remove(at);
                false
            }
            None => !moved.contains(line),
        });
        let how = SILENCERS.captures(new.first()?.1)?.iter().skip(1).flatten().next()?.as_str().to_owned();
        let closing =
            [('(', ")"), ('[', "]")].map(|(open, close)| if how.contains(open) { close } else { "" });
        let how = how + &closing.concat();
        Some(Remark::SilencedLint {
            file: file.path.clone(),
            lines: new.iter().map(|(n, _)| *n).collect(),
            how,
        })
    };
    files.iter().filter_map(remark).collect()
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unfit(held) => write!(f, "has a commit in which {held}"),
            Self::NewDependencies { manifest, names } => {
                let what = if names.len() == 1 { "a dependency" } else { "dependencies" };
                write!(f, "adds {what} to `{manifest}`: `{}`", names.join("`, `"))
            }
            Self::SilencedLint { file, lines, how } => {
                let first = lines.first().unwrap_or(&1);
                write!(f, "suppresses a lint at `{file}:{first}`, with `{how}`")?;
                match lines.len() {
                    0 | 1 => Ok(()),
                    all => write!(f, " ({all} places in that file)"),
                }
            }
            Self::Doubtful { file, how } => write!(f, "has code in `{}` that {how}", file.display()),
            Self::LargeDeletion { lines, most_from } => {
                write!(f, "deletes {lines} more lines of code than it adds, the most from `{most_from}`")
            }
        }
    }
}
