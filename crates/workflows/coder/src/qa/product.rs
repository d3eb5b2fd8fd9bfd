//! The nodes that need the product up.

use workhorse_engine::prelude::*;
use workhorse_kit::authorship::{AgentsTree, Elsewhere};
use workhorse_kit::qa::regression::{self, Report, Suite};
use workhorse_kit::qa::run::Summary;
use workhorse_kit::qa::{Host, SpecDir, Verdict};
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
    with_product(at, case, |_, spec, host| Ok(run_qa_plan(spec, host)?))
}

/// Does `work` where the agents work, with the product up. The evidence goes to the story's own spec folder.
fn with_product<T>(
    at: &Paths,
    case: &Case,
    work: impl FnOnce(&AgentsTree, &SpecDir, &Host) -> Result<T>,
) -> Result<Started<T>> {
    let (spec, repos) = (case.spec(at), Workspace::of(at)?.repos()?);
    let tree = AgentsTree::refreshed(at)?;
    let _elsewhere = tree.is_copy().then(|| Elsewhere::begin(&repos)).transpose()?;
    let there = SpecDir::new(tree.place(spec.repo()), spec.dir());
    Ground::working(at, spec.repo(), &tree)?
        .with_stack(&case.work.manifest, Afterwards::Reuse, |host| work(&tree, &there, host))
}

/// Runs the regression suite of each service that the plan names or the work touches.
#[node(stub = Ok(Report { status: Verdict::Passed, runs: Vec::new() }))]
pub(super) fn run_regression(at: &Paths, case: &Case) -> Result<Started<Report>> {
    let mut suites = match Plan::read(at, &case.work.story) {
        Ok(plan) => suites(at, case, &plan)?,
        Err(unreadable) => return Ok(Err(format!("{unreadable:#}"))),
    };
    if suites.is_empty() {
        return Ok(Ok(Report { status: Verdict::Passed, runs: Vec::new() }));
    }
    with_product(at, case, |tree, spec, host| {
        info!(activity = true, "running the regression suites");
        for suite in &mut suites {
            suite.dir = tree.place(&suite.dir);
        }
        Ok(regression::run(spec, &suites, host)?)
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
