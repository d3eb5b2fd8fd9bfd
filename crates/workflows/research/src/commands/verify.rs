//! `verify`, which measures the passed gates again. It runs no agent and writes nothing.

use std::path::{Path, PathBuf};

use clap::Parser;
use workhorse_engine::prelude::*;
use workhorse_engine::{Command, Invocation, Printed};
use workhorse_kit::git::Repo;

use crate::nodes::measure::{Order, begin_attempt, run_seed};
use crate::nodes::setup::select;
use crate::paths::{LEDGER, inside};
use crate::program::{Documents, GoalStatus, Holds, Ledger, Plan, Program, Showing, Status};

const MOST_NAMED: usize = 5;
const ABOUT: &str = "Measure the gates that have passed again, on a clean checkout of HEAD and with no agent";

pub(crate) const VERIFY: Command = Command::new("verify", ABOUT, verify);

#[derive(Parser)]
#[command(about = ABOUT)]
struct Arguments {
    /// The gates to measure [default: all that have passed]
    #[arg(value_name = "GATE")]
    gates: Vec<String>,
    /// The program's folder, from the repository's root [default: as for `run`]
    #[arg(long, value_name = "FOLDER")]
    program: Option<PathBuf>,
}

fn verify(call: &Invocation) -> Result<Printed> {
    let (arguments, at) = (Arguments::try_parse_from(&call.args)?, &call.paths);
    let root = fs_err::canonicalize(&at.repo_dir)?;
    let (folder, _) = select(&root, &arguments.program.unwrap_or_default(), &call.launch_dir)?;
    let program = Program::read(at, Path::new("."), &inside(&root, folder)?)?;
    let plan = Plan::read(&Documents::read(at, &program)?)?;
    let is_reached =
        Ledger::read(&root.join(program.file(LEDGER)))?.status == Status::Concluded(GoalStatus::Reached);

    let passed: Vec<_> =
        plan.gates().filter(|gate| gate.has_passed()).map(|gate| gate.name.clone()).collect();
    ensure!(
        !passed.is_empty(),
        "no gate of `{}` has passed; is its result branch checked out?",
        program.program_dir
    );
    if let Some(gate) = arguments.gates.iter().find(|gate| !crate::program::has_gate(&passed, gate)) {
        bail!("`{gate}` is not among the gates that have passed: {}", passed.join(", "));
    }
    let last_of_target = plan.deciding_gate().map(|gate| &gate.name);
    let (mut blocks, mut all_hold) = (Vec::new(), true);
    for gate in if arguments.gates.is_empty() { &passed } else { &arguments.gates } {
        let Some(standard) = plan.standard(gate) else {
            all_hold = false;
            blocks.push(format!("{gate}: unverified, as it has no Marks that can be read"));
            continue;
        };
        let mut attempt = begin_attempt(&program, gate).run(at)?;
        for seed in standard.seeds() {
            let measured = run_seed(&program, &Order::new(&attempt, &standard, seed)).run(at)?;
            if !attempt.take(measured, &standard) {
                break;
            }
        }
        attempt.compare(&standard);
        let carries_the_goal = is_reached && last_of_target.is_some_and(|it| it.eq_ignore_ascii_case(gate));
        let holds = attempt.showing() == Showing::Met
            && (!carries_the_goal || attempt.target.iter().all(|it| it.holds == Holds::Yes));
        all_hold &= holds;
        blocks.push(format!("{gate}: {}\n{}", if holds { "passed" } else { "failed" }, attempt.details()));
    }
    blocks.extend(unmeasured(&root)?);
    Ok(Printed::new(blocks.join("\n\n"), all_hold))
}

/// Names the uncommitted changes, which a clean checkout does not have.
fn unmeasured(root: &Path) -> Result<Option<String>> {
    let Some(repo) = Repo::find(root)? else { return Ok(None) };
    let dirty = repo.status()?.dirty;
    let mut names: Vec<_> =
        dirty.iter().take(MOST_NAMED).map(|it| format!("`{}`", it.path.display())).collect();
    names.extend((dirty.len() > MOST_NAMED).then(|| format!("and {} more", dirty.len() - MOST_NAMED)));
    Ok((!names.is_empty()).then(|| {
        format!(
            "HEAD was measured, without the uncommitted changes to {}. Commit them to have them measured.",
            names.join(", ")
        )
    }))
}
