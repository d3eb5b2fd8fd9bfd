//! Running findings' commands in the clean checkout.

use std::time::Duration;

use workhorse_engine::prelude::*;
use workhorse_kit::clean::Commits;
use workhorse_kit::workspace::Workspace;

use super::{Answer, Finding, Findings, Kind, Raised, Status};
use crate::shared::span::Span;
use crate::shared::suites::Suites;
use crate::shared::text::fenced;
use crate::shared::trial::{Plans, is_tested};

const LIMIT: Duration = Duration::from_mins(10);
const NO_SUCH_PROGRAM: i32 = 127;
const TAKE_IT_OUT: &str = "Nobody asked for this. Take it out, or answer why the request needs it.";
const NO_TEST: &str =
    "Its command passes now, but no test fails without the fix. Add one, or answer why none can.";

/// Adds what a reviewer has `raised` on the work to the `earlier` findings. A disputed one is upheld by raising
/// it again, with the same text or command, and is otherwise withdrawn.
#[node]
pub(crate) fn run_findings(
    at: &Paths,
    work: &Commits,
    earlier: &Findings,
    raised: &[Raised],
) -> Result<Findings> {
    let workspace = Workspace::of(at)?;
    let (suites, mut all) = (Suites::open(at, &workspace)?, earlier.0.clone());
    for raised in raised {
        let status = match raised.kind {
            Kind::Taste => Status::Noted,
            Kind::Unasked => Status::Open(TAKE_IT_OUT.into()),
            Kind::Behaviour => run(&suites, work, &raised.command)?,
        };
        let is_same = |old: &&mut Finding| {
            old.raised.text == raised.text
                || (raised.kind == Kind::Behaviour && old.raised.command == raised.command)
        };
        let finding = Finding { raised: raised.clone(), on: work.clone(), status };
        match all.iter_mut().find(is_same) {
            Some(old) if raised.kind == Kind::Behaviour && matches!(finding.status, Status::Open(_)) => {
                *old = finding
            }
            Some(_) => {}
            None => all.push(finding),
        }
    }
    for finding in &mut all {
        if let Status::Disputed(reason) = &finding.status {
            finding.status = Status::Answered(reason.clone());
        }
    }
    Ok(Findings(all))
}

/// The findings after a builder's turn that ended in `work`. One that was fixed is run again, and must stay so.
#[node]
pub(crate) fn settle_findings(
    at: &Paths,
    work: &Commits,
    findings: &Findings,
    answers: &[Answer],
) -> Result<Findings> {
    let workspace = Workspace::of(at)?;
    let (suites, mut all) = (Suites::open(at, &workspace)?, findings.0.clone());
    let mut tested: Option<(Commits, bool)> = None;
    for (id, finding) in (1..).zip(&mut all) {
        let answer = answers.iter().find(|it| it.finding == id).map(|it| it.reason.clone());
        let since = Span { base: finding.on.clone(), work: work.clone() };
        let mut changed = Vec::new();
        for repo in &suites.repos {
            changed.extend(since.changed(repo, &[""; 0])?);
        }
        finding.status = match (finding.raised.kind, &finding.status) {
            (Kind::Unasked, Status::Open(_)) => {
                let is_changed = changed.iter().any(|path| path.starts_with(&finding.raised.file));
                answer.map_or(if is_changed { Status::Fixed } else { Status::Noted }, Status::Answered)
            }
            (Kind::Behaviour, Status::Open(_)) if changed.is_empty() => {
                answer.map_or_else(|| finding.status.clone(), Status::Disputed)
            }
            (Kind::Behaviour, was @ (Status::Open(_) | Status::Fixed)) => {
                match run(&suites, work, &finding.raised.command)? {
                    still @ Status::Open(_) => answer.map_or(still, Status::Disputed),
                    _ if answer.is_some() || *was == Status::Fixed => Status::Fixed,
                    _ => {
                        let known = tested.take().filter(|(on, _)| *on == finding.on).map(|(_, is)| is);
                        let is_tested = known.map_or_else(|| is_tested(&suites, &since), Ok)?;
                        tested = Some((finding.on.clone(), is_tested));
                        if is_tested { Status::Fixed } else { Status::Open(NO_TEST.into()) }
                    }
                }
            }
            _ => continue,
        };
    }
    Ok(Findings(all))
}

/// Open if the command fails on the work, and dropped if it shows nothing.
fn run(suites: &Suites, work: &Commits, command: &str) -> Result<Status> {
    info!(activity = true, "running a finding's command");
    Plans(suites).install(work)?;
    let checkout = &suites.checkout;
    let output =
        checkout.runner().shell(checkout.in_own_terms(command), suites.root()).merged().run(LIMIT)?;
    Ok(if output.success() {
        Status::Dropped("does not fail".into())
    } else if output.exit.code() == NO_SUCH_PROGRAM {
        Status::Dropped("cannot start".into())
    } else {
        let said = fenced("text", &checkout.in_users_terms(&output.tail(3000)));
        Status::Open(format!("In a clean checkout of the work, that {}:\n\n{said}", output.exit))
    })
}
