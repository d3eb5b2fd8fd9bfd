//! `coverage`: the join of a source inventory with the book.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ostler::coverage::{self, Inventory, Waivers};

use crate::context::{Context, Outcome, Unusable, verdict};

/// Check that the book explains every unit of the source and that no page is stale; exit 1 if not
#[derive(Args)]
pub(crate) struct Coverage {
    /// A saved inventory, such as the one that workhorse-okf-builder keeps
    #[arg(long, value_name = "FILE", required_unless_present = "source", conflicts_with = "source")]
    inventory: Option<PathBuf>,
    /// Read this source folder now, from the root
    #[arg(long, value_name = "DIR")]
    source: Option<String>,
    /// Paths or globs to leave out of --source, from that folder
    #[arg(long, value_name = "GLOB", value_delimiter = ',', conflicts_with = "inventory")]
    exclude: Vec<String>,
    /// Count only this service's citations
    #[arg(long, default_value = "", hide_default_value = true)]
    surface: String,
    /// The units that need no citation [default: the book's coverage-waivers.json]
    #[arg(long, value_name = "FILE")]
    waivers: Option<PathBuf>,
}

impl Coverage {
    pub(crate) fn run(self, cx: &Context) -> Outcome {
        let book = cx.book()?;
        let (inventory, waivers) = self.inputs(book.paths()).map_err(|error| Unusable(error.to_string()))?;
        let coverage =
            coverage::Coverage::of(book.paths(), &inventory, &book.graph(), &self.surface, &waivers);
        cx.report(&coverage, || {
            let missing = coverage.missing.iter().map(|unit| {
                let why = if coverage.unexplained.contains(&unit.code) {
                    "cited, not explained"
                } else {
                    "missing"
                };
                format!("{why}: {}", unit.code)
            });
            let stale = coverage.stale.iter().map(|stale| format!("stale: {stale}"));
            let unread = coverage.unread.iter().map(|book| {
                format!("unread: {book} awaits its second reader; run workhorse-okf-builder to the end")
            });
            let by_file = coverage.by_file.iter().map(|source| format!("counted by file: {source}"));
            let waivers =
                coverage.rests_on_waivers().then(|| "error: more than half of the units are waived".into());
            let errors = coverage.errors.iter().map(|error| format!("error: {error}"));
            let uncounted = coverage.uncounted.iter().map(|source| format!("not counted: {source}"));
            let coverage::Coverage { covered, total, waived, .. } = coverage;
            missing
                .chain(stale)
                .chain(unread)
                .chain(errors)
                .chain(waivers)
                .chain(by_file)
                .chain(uncounted)
                .chain([format!("{covered} of {total} units covered, {waived} by a waiver")])
                .collect()
        })?;
        Ok(verdict(coverage.is_complete()))
    }

    fn inputs(&self, paths: &ostler::Paths) -> Result<(Inventory, Waivers)> {
        let inventory = match &self.inventory {
            Some(file) => Inventory::read(file)?,
            None => Inventory::scan(paths, self.source.as_deref().unwrap_or("."), &self.exclude)?,
        };
        let usual = ostler::paths::waivers_path_under(&paths.feature_book(&self.surface)?);
        Ok((inventory, Waivers::read(self.waivers.as_ref().unwrap_or(&usual))?))
    }
}
