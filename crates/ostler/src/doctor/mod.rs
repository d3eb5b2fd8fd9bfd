//! `doctor`: everything that is wrong with a book, in one pass over its files.

mod epics;
mod files;
mod finding;
mod keys;
mod knowledge;
mod pages;

use serde::{Deserialize, Serialize};

pub use epics::EpicSummary;
pub use finding::{Code, Finding, Severity};

use crate::graph::Graph;
use crate::paths::{bare_slug, file_name};
use crate::{Book, Error, Profile, Result};

/// What to leave out of a check. The default checks everything.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Check only this epic, and what is frozen. No feature page is read.
    pub epic: Option<String>,
    /// Do not check that each file can be read and has the front matter of its type.
    pub no_schema: bool,
}

/// What `doctor` found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The organization's name.
    pub org: String,
    /// Whether epics were read.
    pub profile: Profile,
    /// One row per epic checked.
    pub epics: Vec<EpicSummary>,
    /// How many findings are errors.
    pub errors: usize,
    /// How many are warnings, waived errors among them.
    pub warnings: usize,
    /// The findings, group by group.
    pub findings: Vec<Finding>,
}

impl Book {
    /// Checks the book. A file that cannot be read is a finding; only an unknown epic or bad config is an `Err`.
    pub fn doctor(&self, options: &Options) -> Result<Report> {
        let only = options.epic.as_deref().map(bare_slug);
        if let Some(epic) =
            only.filter(|&epic| !self.paths.epic_dirs().iter().any(|dir| bare_slug(&file_name(dir)) == epic))
        {
            return Err(Error::not_found("epic", options.epic.as_deref().unwrap_or(epic)));
        }
        let (mut findings, mut files) = (Vec::new(), files::Files::default());
        if only.is_none() {
            findings.extend(keys::in_config(self)?);
            let graph = self.graph();
            knowledge::check(self, &graph, &mut files, &mut findings);
            pages::check(self, &graph, &mut files, &mut findings)?;
        }
        let epics = epics::check(self, only, &mut files, &mut findings);
        if !options.no_schema {
            findings.extend(files.finish(self, only));
        }
        let findings = self.ordered_and_waived(findings);
        let errors = findings.iter().filter(|finding| finding.is_error()).count();
        let (org, profile) = (self.paths.org(), self.paths.profile());
        Ok(Report { org, profile, epics, errors, warnings: findings.len() - errors, findings })
    }

    /// What [`doctor`](Self::doctor) finds on the feature pages, with no story or spec read.
    pub fn doctor_pages(&self, graph: &Graph) -> Result<Vec<Finding>> {
        let (mut findings, mut files) = (Vec::new(), files::Files::default());
        pages::check(self, graph, &mut files, &mut findings)?;
        findings.extend(files.into_findings());
        Ok(self.ordered_and_waived(findings))
    }

    fn ordered_and_waived(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.sort_by_key(|finding| finding.code.group());
        let waivers = self.waivers();
        for finding in findings.iter_mut().filter(|finding| finding.is_error()) {
            if let Some(waiver) =
                waivers.iter().find(|waiver| waiver.covers(finding.code.as_str(), &finding.reference))
            {
                finding.waive(waiver);
            }
        }
        findings
    }
}
