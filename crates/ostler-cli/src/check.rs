//! `doctor` and `fmt`.

use std::path::PathBuf;

use clap::Args;
use ostler::doctor::{Options, Report};

use crate::context::{Context, Outcome, Unusable, verdict};

/// Check the whole book; exit 1 on any error
#[derive(Args)]
pub(crate) struct Doctor {
    /// Check only this epic, and what is frozen
    #[arg(long)]
    epic: Option<String>,
    /// Do not check front matter, or that every file can be read
    #[arg(long)]
    no_schema: bool,
}

/// Put feature pages in the canonical layout
#[derive(Args)]
pub(crate) struct Fmt {
    /// Files or folders, from the root [default: every page]
    paths: Vec<PathBuf>,
    /// Write nothing, and exit 1 if a file would change
    #[arg(long)]
    check: bool,
}

impl Doctor {
    pub(crate) fn run(self, cx: &Context) -> Outcome {
        let report = match cx.book()?.doctor(&Options { epic: self.epic, no_schema: self.no_schema }) {
            Err(unknown @ ostler::Error::NotFound { .. }) => Err(Unusable(unknown.to_string()))?,
            other => other?,
        };
        cx.report(&report, || doctor_text(&report))?;
        Ok(verdict(report.errors == 0))
    }
}

fn doctor_text(report: &Report) -> Vec<String> {
    let epics = report.epics.iter().map(|epic| {
        let (covered, active) = (epic.covered_active_seeds, epic.active_seed_count);
        let stories = if epic.story_count == 1 { "story" } else { "stories" };
        let seeds = if active == 1 { "seed" } else { "seeds" };
        format!("{}: {} {stories}, {covered} of {active} active {seeds} covered", epic.epic, epic.story_count)
    });
    let mut lines: Vec<_> = epics.collect();
    let mut findings: Vec<_> = report.findings.iter().collect();
    findings.sort_by_key(|finding| (finding.severity, finding.code.as_str()));
    for alike in
        findings.chunk_by(|a, b| (a.severity, a.code, &a.suggestion) == (b.severity, b.code, &b.suggestion))
    {
        lines.extend(alike.iter().map(ToString::to_string));
        lines.push(format!("  hint: {}", alike[0].suggestion));
    }
    lines.push(format!("{} error(s), {} warning(s)", report.errors, report.warnings));
    lines
}

impl Fmt {
    pub(crate) fn run(self, cx: &Context) -> Outcome {
        let book = cx.book()?;
        let (report, verb) = if self.check {
            (book.check_format(&self.paths)?, "would format")
        } else {
            (book.format(&self.paths)?, "formatted")
        };
        cx.report(&report, || {
            let changed = report.changed.iter().map(|path| format!("{verb} {path}"));
            let lines: Vec<_> =
                changed.chain(report.unreadable.iter().map(|why| format!("error: {why}"))).collect();
            if lines.is_empty() { vec!["nothing to format".to_owned()] } else { lines }
        })?;
        Ok(verdict(report.unreadable.is_empty() && (!self.check || report.changed.is_empty())))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn findings_of_one_code_keep_their_different_hints() {
        let finding = |suggestion: &str| {
            json!({
                "severity": "error", "code": "unreadable", "message": "", "epic": "", "ref": "", "path": "",
                "line": 0, "suggestion": suggestion, "fixable": false, "waived": false,
            })
        };
        let report = json!({
            "org": "", "profile": "full", "epics": [], "errors": 3, "warnings": 0,
            "findings": [finding("one"), finding("one"), finding("two")],
        });
        let mut lines = doctor_text(&serde_json::from_value(report).unwrap());
        lines.retain(|line| line.contains("hint"));
        assert_eq!(lines, ["  hint: one", "  hint: two"]);
    }
}
