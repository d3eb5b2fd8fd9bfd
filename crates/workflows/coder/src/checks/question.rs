//! What a person is asked about findings, and what their answer accepts.

use std::fmt::Display;

use workhorse_kit::gate::Acceptance;

use super::nodes::Flagged;
use crate::shared::text::fenced;

const LISTED: usize = 200;

pub(super) fn question(findings: &[Flagged], plea: &str, patch: &str) -> String {
    let mut parts = vec![
        "The tests are weaker than they were before this work, and only you can allow that. To allow it, make \
         the first line of your answer `accept all`, or `accept 1 3` for only some. A reason may follow a \
         colon. Any other answer accepts nothing, and goes to the agent as an instruction."
            .to_owned(),
        listed(findings),
    ];
    parts.extend(
        (!plea.trim().is_empty()).then(|| format!("The agent says that it is needed: {}", plea.trim())),
    );
    parts.push(fenced("diff", patch));
    parts.join("\n\n")
}

/// A numbered list.
pub(super) fn listed(findings: impl IntoIterator<Item: Display>) -> String {
    let mut findings = findings.into_iter();
    let mut lines: Vec<_> =
        (1..=LISTED).zip(findings.by_ref()).map(|(number, it)| format!("{number}. {it}")).collect();
    lines.extend(Some(findings.count()).filter(|more| *more > 0).map(|more| format!("… and {more} more")));
    lines.join("\n")
}

/// The findings that an answer accepts.
pub(super) fn accepted_by<'a, T>(answer: &str, findings: &'a [T]) -> Vec<&'a T> {
    Acceptance::read(answer).among(findings, |_| None)
}
