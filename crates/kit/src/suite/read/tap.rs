//! TAP, and the `spec` format of `node --test`.

use super::{NOT_LOADED, Outcome, Report, STOPPED, number, sections};

pub(super) fn read(output: &str) -> Vec<Report> {
    let spec = sections(output, re!(r"(?m)^ℹ tests \d+\n(ℹ \w+ [\d.]+\n?)+"), spec);
    if spec.is_empty() { streams(output) } else { spec }
}

/// Results by depth. A group's line follows those of its members, and gives them its name.
#[derive(Default)]
struct Tree(Vec<(usize, String, Outcome)>);

impl Tree {
    fn add(&mut self, depth: usize, name: &str, outcome: Outcome, report: &mut Report) {
        let members = self.0.iter_mut().rev().take_while(|(inner, ..)| *inner > depth);
        let (mut is_group, mut has_failure) = (false, false);
        for (inner, member, outcome) in members {
            (*inner, *member) = (depth, format!("{name} > {member}"));
            is_group = true;
            has_failure |= *outcome == Outcome::Failed;
        }
        // Node reports a file as a test when it crashes, or cannot be loaded.
        report.doubt(
            outcome == Outcome::Failed && !has_failure && re!(r"^\S+\.[cm]?[jt]sx?$").is_match(name),
            NOT_LOADED,
        );
        if !is_group || (outcome == Outcome::Failed && !has_failure) {
            self.0.push((depth, name.to_owned(), outcome));
        }
    }

    fn into_report(self, mut report: Report) -> Report {
        report.tests = self.0.into_iter().map(|(_, name, outcome)| (name, outcome)).collect();
        report.listing_all()
    }
}

/// One TAP document, which is whole when it has as many results as its plan says.
#[derive(Default)]
struct Stream {
    report: Report,
    tree: Tree,
    planned: Option<usize>,
    seen: usize,
}

impl Stream {
    fn finish(mut self) -> Option<Report> {
        self.report.doubt(self.planned != Some(self.seen), STOPPED);
        (self.seen > 0 || self.planned.is_some()).then(|| self.tree.into_report(self.report))
    }
}

fn streams(output: &str) -> Vec<Report> {
    let result = re!(r"^( *)(not )?ok(?: +\d+\b)?(?: +-)?(?: +(.*?))??(?: +# *((?i:skip|todo))?.*)?$");
    let mut reports = Vec::new();
    let mut stream = Stream::default();
    // Tape names assertions, under a comment that names their test.
    let mut heading = "";
    let is_tape = !output.contains("# Subtest") && re!(r"(?m)^# tests \d+\n# pass  \d").is_match(output);
    let mut block_end: Option<String> = None;
    let (mut at, mut follows_result) = (0, false);
    for line in output.lines() {
        at += line.len() + 1;
        let was_result = std::mem::take(&mut follows_result);
        if let Some(end) = &block_end {
            let cause = re!(r"^ +failureType: '(hookFailed|cancelledByParent)'");
            stream.report.doubt(cause.is_match(line), NOT_LOADED);
            block_end = (line != end).then(|| end.clone());
        } else if was_result && line.trim_start() == "---" {
            block_end = Some(line.replace("---", "..."));
        } else if line.starts_with("TAP version ") {
            reports.extend(std::mem::take(&mut stream).finish());
        } else if let Some(plan) = re!(r"^1\.\.(\d+)( +#.*)?$").captures(line) {
            if stream.planned.is_some() {
                reports.extend(std::mem::take(&mut stream).finish());
            }
            stream.planned = Some(number(&plan[1]));
            stream.report.end = Some(at);
        } else if let Some(found) = result.captures(line).filter(|found| found[1].len() % 4 == 0) {
            let depth = found[1].len();
            if depth == 0 && stream.planned == Some(stream.seen) {
                reports.extend(std::mem::take(&mut stream).finish());
            }
            let outcome = match (found.get(4), found.get(2)) {
                (Some(_), _) => Outcome::Skipped,
                (None, Some(_)) => Outcome::Failed,
                (None, None) => Outcome::Passed,
            };
            let title = found.get(3).map_or("test", |title| title.as_str()).replace("\\#", "#");
            let title = if is_tape { format!("{heading} > {title}") } else { title };
            stream.tree.add(depth, &title, outcome, &mut stream.report);
            stream.seen += usize::from(depth == 0);
            stream.report.end = stream.report.end.map(|_| at);
            follows_result = true;
        } else if let Some(comment) = line.strip_prefix("# ") {
            heading = comment;
        } else {
            stream.report.doubt(line.trim_start().starts_with("Bail out!"), STOPPED);
        }
    }
    reports.extend(stream.finish());
    reports
}

fn spec(report: &mut Report, text: &str, summary: &str) {
    let mut tree = Tree::default();
    for found in re!(r"(?m)^( *)([✔✖﹣⚠▶]) (.*) \([\d.]+ms\)( # .*)?$").captures_iter(text) {
        let outcome = match &found[2] {
            _ if found.get(4).is_some() => Outcome::Skipped,
            "✔" | "▶" => Outcome::Passed,
            "✖" => Outcome::Failed,
            _ => Outcome::Skipped,
        };
        tree.add(found[1].len(), &found[3], outcome, report);
    }
    *report = tree.into_report(std::mem::take(report));
    report.doubt(!summary.contains("ℹ cancelled 0"), NOT_LOADED);
}
