//! Running the product under test.
//!
//! The stack is up only while a node needs it. So a resume never trusts a server that died with the
//! last process, no fixer meets a taken port, and each run tests the code as it is now. A manifest
//! that allows reuse opts out of that, and its stack stays up.

use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_kit::credentials;
use workhorse_kit::qa::regression::{self, Located, Report};
use workhorse_kit::qa::run::{self, Summary};
use workhorse_kit::qa::stack::{self, Manifest, Reuse, Stack};
use workhorse_kit::qa::{Host, Interrupted, Verdict};
use workhorse_kit::workspace::Workspace;

use super::case::Case;

/// The inner error says why the product could not be started.
type Started<T> = std::result::Result<T, String>;

#[node(stub = Ok(Summary::new(Verdict::Passed, "", Vec::new())))]
pub(super) fn run_plan(at: &Paths, case: &Case) -> Result<Started<Summary>> {
    let spec = case.spec(at);
    // Agents have had the packet within reach since it was built.
    case.work.packet(at, spec.dir())?;
    with_stack(at, case, |host| {
        info!(activity = true, "running the QA plan");
        let secret =
            |name: &str| credentials::secret(name).filter(|_| host.withheld.iter().all(|it| it != name));
        run::run(&spec, &run::Options { secret: &secret, ..run::Options::new(host) })
    })
}

/// Runs the regression suite of each service in the plan that has one.
#[node(stub = Ok(Report { status: Verdict::Passed, runs: Vec::new() }))]
pub(super) fn run_regression(at: &Paths, case: &Case) -> Result<Started<Report>> {
    let (spec, workspace) = (case.spec(at), Workspace::of(at)?);
    let suites = regression::suites(&spec, |service| {
        let repo = workspace.member(&service.repo).ok()?;
        let declared =
            repo.settings.service_command(&repo.name, &service.path, &service.kind, |it| &it.regression);
        Some(Located { repo: repo.path.clone(), declared: declared.map(Into::into) })
    });
    match suites {
        Err(unreadable) => Ok(Err(unreadable)),
        Ok(suites) if suites.is_empty() => Ok(Ok(Report { status: Verdict::Passed, runs: Vec::new() })),
        Ok(suites) => with_stack(at, case, |host| {
            info!(activity = true, "running the regression suites");
            regression::run(&spec, &suites, host)
        }),
    }
}

/// Runs the `stop` recipe of a stack that was left up for reuse, if it has one.
#[node]
pub(super) fn stop_stack(at: &Paths, case: &Case) -> Result<()> {
    let (spec, manifest) = (case.spec(at), Path::new(&case.work.manifest));
    if Manifest::load(spec.repo(), manifest).ok().flatten().is_some_and(|it| is_reusable(&it)) {
        warn_of(stack::stop(spec.repo(), manifest, &host(at)?)?);
    }
    Ok(())
}

fn with_stack<T>(
    at: &Paths,
    case: &Case,
    work: impl FnOnce(&Host) -> Result<T, Interrupted>,
) -> Result<Started<T>> {
    let (host, name) = (host(at)?, &case.work.manifest);
    let manifest = match Manifest::load(case.spec(at).repo(), Path::new(name)) {
        Ok(Some(manifest)) => manifest,
        Ok(None) => return Ok(Ok(work(&host)?)),
        Err(problems) => {
            return Ok(Err(format!("`{name}` is not usable:\n\n{}", super::trail::bullets(problems))));
        }
    };
    info!(activity = true, "starting the product from `{name}`");
    let result = manifest.ensure(&at.run_dir.join("qa-stack.log"), &host).and_then(|stack| match stack {
        Stack::Failed { failed_step, error } => {
            Ok(Err(format!("`{name}` failed at `{failed_step}`: {error}")))
        }
        Stack::Ready { .. } | Stack::Skipped => work(&host).map(Ok),
    });
    if !is_reusable(&manifest) {
        warn_of(manifest.shut_down(&host)?);
    }
    Ok(result?)
}

fn is_reusable(manifest: &Manifest) -> bool {
    manifest.identity.is_some()
        && match manifest.reuse {
            Reuse::Always => true,
            Reuse::IfFresh => manifest.fresh.is_some(),
            Reuse::Never => false,
        }
}

/// An agent wrote these commands, so they get no token that the agent did not.
fn host(at: &Paths) -> Result<Host> {
    let withheld = credentials::token_variables(Workspace::of(at)?.members().iter().map(|repo| &repo.path));
    Ok(Host { withheld, ..Host::default() })
}

fn warn_of(problem: Option<String>) {
    if let Some(problem) = problem {
        warn!("the product did not stop cleanly: {problem}");
    }
}
