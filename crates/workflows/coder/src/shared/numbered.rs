//! Things that a person is asked to accept, by their numbers.

use std::fmt::Display;

use workhorse_kit::gate::Acceptance;

const LISTED: usize = 200;

/// How the fact starts that something was accepted before any work.
pub(crate) const AT_THE_START: &str = "accepted at the start: ";

/// A numbered list.
pub(crate) fn listed(findings: impl IntoIterator<Item: Display>) -> String {
    let mut findings = findings.into_iter();
    let mut lines: Vec<_> =
        (1..=LISTED).zip(findings.by_ref()).map(|(number, it)| format!("{number}. {it}")).collect();
    lines.extend(Some(findings.count()).filter(|more| *more > 0).map(|more| format!("… and {more} more")));
    lines.join("\n")
}

/// The findings that an answer accepts.
pub(crate) fn accepted_by<'a, T>(answer: &str, findings: &'a [T]) -> Vec<&'a T> {
    Acceptance::read(answer).among(findings, |_| None)
}

/// The fact that a person lets a service go without its tests.
pub(crate) fn untested_is_accepted(service: &str) -> String {
    format!("{AT_THE_START}no test command for {service}")
}
