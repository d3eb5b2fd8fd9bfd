//! Makes the stored runs of a release.

use std::path::Path;

use super::archive::Archive;
use super::cases::{self, Case, Cut};
use crate::Sandbox;
use crate::github::{Hub, Run};
use crate::sandbox::on_host_path;

/// Starts each case that `release` lacks with the commands in `programs`, kills it, and stores what is left.
pub fn record(programs: &Path, release: &str) {
    let programs = fs_err::canonicalize(programs).unwrap();
    for case in cases::ALL {
        let folder = super::folder(release, case);
        if !folder.exists() {
            interrupted(case, &programs).write(&folder);
        }
    }
}

fn interrupted(case: &Case, programs: &Path) -> Archive {
    let mut sandbox = Sandbox::new();
    let hub = matches!(case.cut, Cut::Ci).then(|| Hub::start(&mut sandbox));
    case.fill(&sandbox);
    if let Some(hub) = &hub {
        // The stand-in's port differs each time, so the file that names it is in no commit.
        sandbox.repo().write("agents.yml", hub.agents_yml()).write(".git/info/exclude", "/agents.yml\n");
        hub.host(&sandbox.repo()).ci(|_| vec![Run::pending("ci")]);
    }

    let marks = sandbox.write("tmp/marks", "");
    let hold = |nth| format!("echo >> '{0}'; [ $(wc -l < '{0}') -lt {nth} ] || sleep 600", marks.display());
    let mut script = (case.script)();
    match case.cut {
        Cut::Turn(prompt, nth) => script = script.also(prompt, &hold(nth)),
        Cut::BothLanes(prompt) => script = script.also(prompt, &hold(1)),
        Cut::Commit => {
            let (git, hold) = (on_host_path("git").unwrap(), hold(1));
            let shell =
                format!(r#"case " $* " in *" commit "*) {hold};; esac; exec '{}' "$@""#, git.display());
            sandbox.stand_in("git", &shell);
        }
        Cut::Question | Cut::Ci => {}
    }

    let mut run = case.with_args(sandbox.program(programs.join(case.program()))).script(&script).spawn();
    let marked = |times| fs_err::read(&marks).unwrap().len() == times;
    let polls = || hub.iter().flat_map(Hub::requests).filter(|it| it.contains("/actions/runs")).count();
    match case.cut {
        Cut::Turn(_, nth) => run.wait_until("the turn is held", || marked(nth)),
        Cut::BothLanes(_) => run.wait_until("both turns are held", || marked(2)),
        Cut::Commit => run.wait_until("the commit is held", || marked(1)),
        Cut::Question => run.wait_for_stderr("context.md"),
        Cut::Ci => run.wait_until("the checks are polled", || polls() > 1),
    }
    run.kill();
    Archive::of(&sandbox, programs, hub.as_ref().map(Hub::url))
}
