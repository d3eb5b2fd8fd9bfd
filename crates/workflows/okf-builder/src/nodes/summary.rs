//! What the operator is told at the end.

use std::fmt;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::book::coverage::Inventory;
use workhorse_kit::book::doctor::Options;
use workhorse_kit::worklist::State;
use workhorse_kit::workspace::Workspace;

use super::coverage::Tally;
use crate::shared::paths::{List, Scope, open_book};
use crate::shared::text::listed;
use crate::shared::worklist::Worklist;
use crate::walkthrough::Walk;

/// A build that converged.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Built {
    pub(crate) book: String,
    pub(crate) coverage: Tally,
    #[serde(flatten)]
    pub(crate) loose_ends: LooseEnds,
    pub(crate) walk: Walk,
    /// The stale pages that had a turn, each with the code that had changed.
    #[serde(default)]
    pub(crate) refreshed: Vec<String>,
    /// How many explanations had no second reader, because a script had no steps for one.
    #[serde(default)]
    pub(crate) unread: usize,
}

/// What a complete book can still leave for a person.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct LooseEnds {
    /// Items that were given up.
    blocked: Vec<String>,
    /// The book's `doctor` errors that a waiver excuses.
    waived_errors: Vec<String>,
    /// Files that changed during the run, although no turn had any business with them.
    changed_elsewhere: Vec<String>,
    /// The source whose symbols cannot be read.
    #[serde(default)]
    by_file: Vec<String>,
    /// No item had a turn, and git sees no change since the run began.
    #[serde(default)]
    was_current: bool,
}

/// The repository as the run found it.
pub(crate) fn baseline(at: &Paths) -> Result<Baseline> {
    Ok(Baseline::take(&Workspace::of(at)?.repos()?)?)
}

#[node]
pub(crate) fn find_loose_ends(
    at: &Paths,
    scope: &Scope,
    baseline: &Baseline,
    had_turns: bool,
) -> Result<LooseEnds> {
    let (book, worklist) = (open_book(at)?, Worklist::load(at, scope, List::Build)?);
    // The check has passed since, so a repair that was given up no longer matters.
    let blocked = worklist.items(State::Blocked).filter(|item| !item.kind.is_repair());
    let findings = book.doctor(&Options::default())?.findings;
    let waived = findings.iter().filter(|finding| finding.waived && scope.holds(&finding.path));

    let paths = book.paths();
    let [pages, evidence] = [&scope.book, &scope.specs_root].map(|folder| scope.locate(at, folder));
    let ours = [pages, evidence, paths.backlog().into(), paths.doctor_waivers(), paths.id_registry()];
    let (repos, mut changed) = (Workspace::of(at)?.repos()?, Vec::new());
    for repo in &repos {
        changed.extend(baseline.own_paths(repo)?.into_iter().map(|path| repo.git.root().join(path)));
    }
    changed.retain(|file| !file.starts_with(&at.run_dir));
    let foreign = changed.iter().filter(|file| !ours.iter().any(|ours| file.starts_with(ours)));
    Ok(LooseEnds {
        blocked: blocked.map(ToString::to_string).collect(),
        waived_errors: waived.map(|finding| format!("{} {}", finding.code, finding.reference)).collect(),
        changed_elsewhere: foreign.map(|file| paths.relative(file)).collect(),
        was_current: !had_turns && !repos.is_empty() && changed.is_empty(),
        by_file: Inventory::read(&scope.locate(at, scope.inventory()))?.by_file,
    })
}

impl fmt::Display for Built {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let LooseEnds { blocked, waived_errors, changed_elsewhere, by_file, was_current } = &self.loose_ends;
        let Self { book, coverage, unread, .. } = self;
        if *unread == 0 {
            writeln!(f, "The book in {book} is complete: {coverage}.")?;
        } else {
            writeln!(
                f,
                "The book in {book} is not checked: {coverage}, but {unread} explanation(s) had no second reader. \
                 Give the script steps for `check-explanations`."
            )?;
        }
        writeln!(f, "{}", self.walk)?;
        for (heading, entries) in [
            ("Looked at again, as their code had changed", &self.refreshed),
            ("Counted by file, as their symbols cannot be read", by_file),
            ("Given up after three tries, so read these pages with care", blocked),
            ("Errors that are waived until the source is fixed; see the backlog", waived_errors),
            ("Changed outside the book during the run; if that was not you, undo it", changed_elsewhere),
        ] {
            if !entries.is_empty() {
                writeln!(f, "{heading}:{}", listed(entries))?;
            }
        }
        f.write_str(if *was_current {
            "The book is current, so this run changed nothing."
        } else {
            "Nothing is committed. Read the pages, then commit them."
        })
    }
}
