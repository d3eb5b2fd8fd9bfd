//! The measure of the book against the source.

use std::fmt;

use serde_json::json;
use workhorse_engine::doctor::Check;
use workhorse_engine::prelude::*;
use workhorse_kit::book::NodeType;
use workhorse_kit::book::coverage::{Coverage, Inventory, Reading, UnitKind, Waiver, Waivers};
use workhorse_kit::book::symbols::Language;
use workhorse_kit::git::Repo;

use crate::shared::paths::{Scope, open_book};
use crate::shared::reading::record::Record;
use crate::shared::text::listed;
use crate::turns::Waived;

/// What a scan found. The units themselves are in [`Scope::missing`].
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Scan {
    pub(crate) tally: Tally,
    /// The first of the missing units, a line each.
    pub(crate) missing: String,
    pub(crate) lacks_journeys: bool,
    /// The project declares ways to run it, and the book has no runbook.
    pub(crate) lacks_runbooks: bool,
    #[serde(default)]
    pub(crate) rests_on_waivers: bool,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    covered: usize,
    total: usize,
    waived: usize,
}

/// Lists the units of the source for the turns to read. Source that cannot be read stops the run:
/// no agent can repair a blind instrument.
#[node]
pub(crate) fn take_inventory(at: &Paths, scope: &Scope, excludes: &[String]) -> Result<()> {
    let inventory = inventory(at, scope, excludes)?;
    for warning in unread(&inventory) {
        warn!("{warning}");
    }
    Ok(())
}

/// Joins the source, as it is now, with the book.
#[node]
pub(crate) fn scan_coverage(at: &Paths, scope: &Scope, excludes: &[String]) -> Result<Scan> {
    let (inventory, book) = (inventory(at, scope, excludes)?, open_book(at)?);
    let graph = book.graph();
    let waivers = Waivers::read(&scope.locate(at, &scope.waivers))?;
    let coverage = Coverage::of(book.paths(), &inventory, &graph, &scope.service, &waivers);
    let rests_on_waivers = coverage.rests_on_waivers();
    let Coverage { covered, total, waived, missing, unexplained, .. } = coverage;
    let pages = |of_type| graph.files_of(of_type).filter(|node| scope.holds(&node.path)).count();

    let head = Repo::find(&scope.locate(at, ""))?.map(|repo| repo.head()).transpose()?.flatten();
    let commit = head.as_ref().map_or("", |head| head.short());
    let awaits_reader = Reading::of(&scope.locate(at, &scope.book)).is_some();
    let record = |commit: &str| {
        let mut record = json!({
            "covered": covered, "total": total, "waived": waived, "screens": pages(NodeType::Screen),
            "generated_from": { "sourceRoot": scope.source, "excludes": excludes, "commit": commit },
        });
        if awaits_reader {
            (record["covered"], record["unread"]) = (0.into(), covered.into());
        }
        record
    };
    // A run that finds nothing new leaves nothing to commit.
    let is_same = |Record(it)| it == record(it["generated_from"]["commit"].as_str().unwrap_or_default());
    if !Record::read(at, scope).is_some_and(is_same) {
        scope.save(at, &scope.coverage(), &record(commit))?;
    }
    let list = json!({ "surface": scope.service, "missing": missing, "unexplained": unexplained });
    scope.save(at, &scope.missing(), &list)?;
    let line = |code: &String| {
        if unexplained.contains(code) { format!("{code} (cited, not explained)") } else { code.clone() }
    };
    Ok(Scan {
        tally: Tally { covered, total, waived },
        missing: listed(&missing.iter().map(|unit| line(&unit.code)).collect::<Vec<_>>()),
        rests_on_waivers,
        lacks_journeys: pages(NodeType::Flow) == 0,
        lacks_runbooks: pages(NodeType::Runbook) == 0 && !inventory.operational.is_empty(),
    })
}

/// Adds a recheck's waivers to the book's. Only a file that is known to declare nothing public is a turn's to waive.
#[node]
pub(crate) fn record_waivers(at: &Paths, scope: &Scope, waived: &[Waived]) -> Result<()> {
    let inventory = Inventory::read(&scope.locate(at, scope.inventory()))?;
    let may_waive = |code: &str| {
        let mut of_file = inventory.units.iter().filter(|unit| unit.path == code).peekable();
        of_file.peek().is_some()
            && of_file.all(|unit| unit.kind == UnitKind::Module)
            && Language::of(code).is_some()
    };
    let mut waivers = Vec::new();
    for Waived { code, reason } in waived {
        if may_waive(code.trim()) {
            waivers.push(Waiver { code: code.trim().to_owned(), reason: reason.clone() });
        } else {
            warn!("not waiving `{code}`: a turn may waive only a source file that declares nothing public");
        }
    }
    Ok(Waivers::add(&scope.locate(at, &scope.waivers), &waivers)?)
}

/// For `doctor`: whether there is source to document. A run's params can leave out a file that cannot be read.
pub(crate) fn examine(at: &Paths) -> Vec<Check> {
    // A book that cannot be opened is reported once, by its own check.
    let Ok(book) = open_book(at) else { return Vec::new() };
    Check::all("source", || {
        let inventory = Inventory::scan(book.paths(), ".", &[])?;
        let Inventory { units, errors, .. } = &inventory;
        let counted = match errors.first() {
            None => Check::ready("source", format!("{} unit(s) to account for", units.len())),
            Some(why) if units.is_empty() => {
                Check::blocked("source", format!("{why}; run in the service's repository"))
            }
            Some(why) => {
                Check::advice("source", format!("{why}; fix that, or leave it out with `source_excludes`"))
            }
        };
        Ok([counted].into_iter().chain(unread(&inventory).map(|why| Check::advice("source", why))).collect())
    })
}

/// What coverage can say less about.
fn unread(inventory: &Inventory) -> impl Iterator<Item = String> {
    let kinds = [
        (
            &inventory.by_file,
            "coverage cannot read the symbols of this source, so it counts each file as one unit",
        ),
        (&inventory.uncounted, "coverage cannot read this source, so a complete book may still leave it out"),
    ];
    let found = kinds.into_iter().filter(|(source, _)| !source.is_empty());
    found.map(|(source, advice)| format!("{advice}: {}", source.join("; ")))
}

fn inventory(at: &Paths, scope: &Scope, excludes: &[String]) -> Result<Inventory> {
    let inventory = Inventory::scan(open_book(at)?.paths(), &scope.source, excludes)?;
    ensure!(
        inventory.errors.is_empty(),
        "coverage cannot be measured:{}\nfix that and run the same command again, or choose another `source_path` \
         or `source_excludes`",
        listed(&inventory.errors)
    );
    scope.save(at, &scope.inventory(), &inventory)?;
    Ok(inventory)
}

impl Tally {
    pub(crate) fn missing(self) -> usize {
        self.total - self.covered
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} of {} source units are covered", self.covered, self.total)?;
        if self.waived > 0 { write!(f, ", {} of them by a waiver", self.waived) } else { Ok(()) }
    }
}
