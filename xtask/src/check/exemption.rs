//! Comments that exempt a few lines from a check.

use super::finding::Finding;
use super::tree::Tree;

/// Drops the findings that an exemption covers, and adds one for each exemption that is bare or covers nothing.
pub(super) fn apply(check: &str, tree: &Tree, mut findings: Vec<Finding>) -> Vec<Finding> {
    let marker = format!("allow({check})");
    let mut faulty = Vec::new();
    for (file, text) in tree.texts() {
        for (index, line) in text.lines().enumerate() {
            let Some(reason) = reason(line, &marker) else { continue };
            let first = index + 1;
            if reason.is_empty() {
                let remedy = format!("write `{marker}: <why the rule does not apply here>`");
                faulty.push(Finding::new(file, first, "this exemption gives no reason", remedy));
                continue;
            }
            let length = text.lines().skip(index).take_while(|line| !line.trim().is_empty()).count();
            let before = findings.len();
            findings
                .retain(|finding| finding.file != file || !(first..first + length).contains(&finding.line));
            if findings.len() == before {
                let remedy = "remove it; it covers only the lines up to the next blank one";
                faulty.push(Finding::new(file, first, "this exemption covers nothing", remedy));
            }
        }
    }
    findings.extend(faulty);
    findings
}

/// What follows the marker, if that opens a comment of Rust, TOML or Tera.
fn reason<'a>(line: &'a str, marker: &str) -> Option<&'a str> {
    let (before, after) = line.split_once(marker)?;
    let opens_comment = ["//", "#", "{#-"].iter().any(|opener| before.trim_end().ends_with(opener));
    let comment = after.split("#}").next()?;
    opens_comment.then(|| comment.trim_matches([':', ' ', '-']))
}
