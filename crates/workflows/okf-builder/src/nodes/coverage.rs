//! The measure of the book against the source.

use std::collections::HashSet;
use std::fmt;

use serde_json::json;
use workhorse_engine::doctor::Check;
use workhorse_engine::prelude::*;
use workhorse_kit::book::NodeType;
use workhorse_kit::book::coverage::{Coverage, Inventory, Waiver, Waivers};
use workhorse_kit::git::Repo;

use crate::shared::paths::{Scope, open_book};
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
    if let Some(warning) = not_counted(&inventory(at, scope, excludes)?.uncounted) {
        warn!("{warning}");
    }
    Ok(())
}

/// Joins the source, as it is now, with the book.
#[node]
pub(crate) fn scan_coverage(at: &Paths, scope: &Scope, excludes: &[String]) -> Result<Scan> {
    let (inventory, graph) = (inventory(at, scope, excludes)?, open_book(at)?.graph());
    let waivers = Waivers::read(&scope.locate(at, &scope.waivers))?;
    let Coverage { covered, total, waived, missing, .. } =
        Coverage::of(&inventory, &graph, &scope.service, &waivers);
    let pages = |of_type| graph.files_of(of_type).filter(|node| scope.holds(&node.path)).count();

    let head = Repo::find(&scope.locate(at, ""))?.map(|repo| repo.head()).transpose()?.flatten();
    let commit = head.as_ref().map_or("", |head| head.short());
    let record = json!({
        "covered": covered, "total": total, "waived": waived, "screens": pages(NodeType::Screen),
        "generated_from": { "sourceRoot": scope.source, "excludes": excludes, "commit": commit },
    });
    scope.save(at, &scope.coverage(), &record)?;
    scope.save(at, &scope.missing(), &json!({ "surface": scope.service, "missing": missing }))?;
    Ok(Scan {
        tally: Tally { covered, total, waived },
        missing: listed(&missing.iter().map(|unit| &unit.code).collect::<Vec<_>>()),
        lacks_journeys: pages(NodeType::Flow) == 0,
        lacks_runbooks: pages(NodeType::Runbook) == 0 && !inventory.operational.is_empty(),
    })
}

/// Adds a recheck's waivers to the book's. One that names no unit of the source is dropped.
#[node]
pub(crate) fn record_waivers(at: &Paths, scope: &Scope, waived: &[Waived]) -> Result<()> {
    let inventory = Inventory::read(&scope.locate(at, scope.inventory()))?;
    let units: HashSet<_> = inventory.units.iter().map(|unit| unit.code.as_str()).collect();
    let mut waivers = Vec::new();
    for Waived { code, reason } in waived {
        if units.contains(code.trim()) {
            waivers.push(Waiver { code: code.trim().to_owned(), reason: reason.clone() });
        } else {
            warn!("not waiving `{code}`: the source has no such unit");
        }
    }
    Ok(Waivers::add(&scope.locate(at, &scope.waivers), &waivers)?)
}

/// For `doctor`: whether there is source to document. A run's params can leave out a file that cannot be read.
pub(crate) fn examine(at: &Paths) -> Vec<Check> {
    // A book that cannot be opened is reported once, by its own check.
    let Ok(book) = open_book(at) else { return Vec::new() };
    Check::all("source", || {
        let Inventory { units, errors, uncounted, .. } = Inventory::scan(book.paths(), ".", &[])?;
        let counted = match errors.first() {
            None => Check::ready("source", format!("{} unit(s) to account for", units.len())),
            Some(why) if units.is_empty() => {
                Check::blocked("source", format!("{why}; run in the service's repository"))
            }
            Some(why) => {
                Check::advice("source", format!("{why}; fix that, or leave it out with `source_excludes`"))
            }
        };
        let uncounted = not_counted(&uncounted).filter(|_| !units.is_empty());
        Ok([counted].into_iter().chain(uncounted.map(|why| Check::advice("source", why))).collect())
    })
}

fn not_counted(source: &[String]) -> Option<String> {
    let advice = "coverage cannot read this source, so a complete book may still leave it out";
    (!source.is_empty()).then(|| format!("{advice}: {}", source.join("; ")))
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
