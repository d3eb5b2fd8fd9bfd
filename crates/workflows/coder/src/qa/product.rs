//! The nodes that need the product up.

use workhorse_engine::prelude::*;
use workhorse_kit::qa::Verdict;
use workhorse_kit::qa::regression::{self, Report, Suite};
use workhorse_kit::qa::run::Summary;
use workhorse_kit::worker;
use workhorse_kit::workspace::{CommandKind, Service, Workspace};

use super::case::Case;
use crate::shared::plan::Plan;
use crate::shared::stack::{Afterwards, Ground, Started, run_qa_plan, stop_reused};

#[node(stub = Ok(Summary::new(Verdict::Passed, "", Vec::new())))]
pub(super) fn run_plan(at: &Paths, case: &Case) -> Result<Started<Summary>> {
    let spec = case.spec(at);
    // Agents have had the packet within reach since it was built.
    case.work.packet(at, spec.dir())?;
    // The evidence is sealed, so a worker that lacked one ignored log would have to prove the story again.
    worker::carry(at, spec.dir())?;
    Ground::users(at, spec.repo())?
        .with_stack(&case.work.manifest, Afterwards::Reuse, |host| Ok(run_qa_plan(&spec, host)?))
}

/// Runs the regression suite of each service that the plan names or the work touches.
#[node(stub = Ok(Report { status: Verdict::Passed, runs: Vec::new() }))]
pub(super) fn run_regression(at: &Paths, case: &Case) -> Result<Started<Report>> {
    let spec = case.spec(at);
    let suites = match Plan::read(at, &case.work.story) {
        Ok(plan) => suites(at, case, &plan)?,
        Err(unreadable) => return Ok(Err(format!("{unreadable:#}"))),
    };
    if suites.is_empty() {
        return Ok(Ok(Report { status: Verdict::Passed, runs: Vec::new() }));
    }
    Ground::users(at, spec.repo())?.with_stack(&case.work.manifest, Afterwards::Reuse, |host| {
        info!(activity = true, "running the regression suites");
        Ok(regression::run(&spec, &suites, host)?)
    })
}

fn suites(at: &Paths, case: &Case, plan: &Plan) -> Result<Vec<Suite>> {
    let (workspace, mut suites) = (Workspace::of(at)?, Vec::new());
    let declaring = workspace
        .members()
        .iter()
        .filter(|member| member.settings.services.values().any(|commands| commands.regression.is_some()));
    for member in declaring {
        let project = member.project();
        let planned = plan.services.iter().filter(|service| service.repo == member.name);
        let mut services: Vec<_> = planned.map(|it| Service::new(&it.path, &it.kind)).collect();
        if let Some(repo) = workspace.repo(&member.name)? {
            let changed = case.work.extent(at, &repo)?.own.into_iter().map(|path| repo.git.root().join(path));
            let changed = changed.filter_map(|path| Some(path.strip_prefix(&member.path).ok()?.to_owned()));
            let mut touched = project.touched(changed);
            touched.retain(|it| services.iter().all(|planned| planned.path != it.path));
            services.extend(touched);
        }
        suites.extend(project.commands(&services, CommandKind::Regression).into_iter().map(|command| {
            Suite {
                service: format!("{}::{}", member.name, command.dir.display()),
                dir: member.path.join(command.dir),
                command: command.text,
                limit: member.settings.workspace.check_timeout,
            }
        }));
    }
    Ok(suites)
}

/// Runs the `stop` recipe of a stack that was left up for reuse, if it has one.
#[node]
pub(super) fn stop_stack(at: &Paths, case: &Case) -> Result<()> {
    stop_reused(at, case.spec(at).repo(), &case.work.manifest)
}
