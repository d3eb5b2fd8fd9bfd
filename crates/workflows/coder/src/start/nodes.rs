use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_kit::authorship::AgentsTree;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::clean::set_up_worktree;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::git::Repo;
use workhorse_kit::suite::End;
use workhorse_kit::workspace::{CommandKind, Workspace};

use crate::shared::branches::{Branch, signed};
use crate::shared::numbered::{AT_THE_START, untested_is_accepted};
use crate::shared::service_checks::{in_words, setting};
use crate::shared::span::base_of;
use crate::shared::suites::{Check, Chosen, OnBase, Suites, checks};
use crate::shared::text::{fenced, some_of};

/// A reason not to start.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Obstacle {
    /// The fact that a person has accepted it.
    pub(super) acceptance: String,
    text: String,
}

impl Obstacle {
    fn of_check(check: &Check) -> String {
        format!("{AT_THE_START}`{}` of {}", check.command.text, check.key())
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// What is in the way, apart from what has been `accepted`.
#[node]
pub(super) fn check_starting_point(
    at: &Paths,
    story: &str,
    branch: Option<Branch>,
    accepted: &BTreeSet<String>,
) -> Result<Vec<Obstacle>> {
    let workspace = Workspace::of(at)?;
    let suites = Suites::open(at, &workspace)?;
    let all: Chosen =
        workspace.members().iter().map(|member| (member, member.project().services())).collect();
    let mut obstacles = Vec::new();
    for check in suites.untested(&all) {
        let text = format!("{}\n\nIf you accept this, no test of it is run.", check.output);
        obstacles.push(Obstacle { acceptance: untested_is_accepted(&check.service), text });
    }

    let mut checks = checks(&all, &[CommandKind::Lint, CommandKind::Test]);
    checks.retain(|check| !accepted.contains(&Obstacle::of_check(check)));
    let base = base_of(&suites.repos, &Baseline::default(), story)?;
    let results = std::thread::scope(|scope| {
        // The agent's copy is set up meanwhile. If that fails, the first turn tries again and says why.
        scope.spawn(|| drop(AgentsTree::refreshed(at)));
        suites.on_base(&base, &checks, true)
    })?;
    let submodules = missing_submodules(&suites)?;
    for (check, base) in checks.iter().zip(results).filter_map(|(check, base)| Some((check, base?))) {
        let (text, failed) = (&check.command.text, base.run.failed());
        if base.run.is_explained() {
            if !failed.is_empty() {
                warn!(
                    "`{text}` fails already, before any work. These will not hold it up: {}{submodules}",
                    some_of(&failed)
                );
            }
            if let Some(why) = &base.setup {
                warn!("the checks use your own dependency folders, since {why}");
            }
        } else if check.is_left_out(Some(&base)) {
            warn!("`{text}` {} before any work, so it is left out of the checks", base.run.end);
        } else {
            let text = unusable(check, &base, &submodules);
            obstacles.push(Obstacle { acceptance: Obstacle::of_check(check), text });
        }
    }

    for repo in suites.repos.iter().filter(|_| branch.is_some()) {
        let slug = if story.is_empty() { "first-story" } else { story };
        let message =
            signed(Message::new(Kind::Feat, &repo.name, "add the first story"), branch.as_ref(), slug)
                .styled(&repo.git, &[])?;
        if let Some(words) = repo.git.objection_to(&message.to_string())? {
            let text = format!(
                "A hook of `{}` refuses our commit messages, such as `{}`:\n\n{}\n\nIf you accept this, the \
                 run stops at its first commit unless the hook agrees by then.",
                repo.name,
                message.subject(),
                fenced("text", &words)
            );
            obstacles.push(Obstacle { acceptance: format!("{AT_THE_START}the hook of {}", repo.name), text });
        }
    }
    obstacles.retain(|obstacle| !accepted.contains(&obstacle.acceptance));
    Ok(obstacles)
}

/// A paragraph for each repository whose tests may lack a submodule.
fn missing_submodules(suites: &Suites) -> Result<String> {
    let mut paragraphs = Vec::new();
    for repo in &suites.repos {
        let missing = repo.git.missing_submodules()?;
        paragraphs.extend((!missing.is_empty()).then(|| {
            format!(
                "\n\n`{}` has submodules that are not checked out: {}. If the tests need them, run `git submodule \
                 update --init --recursive` there.",
                repo.name,
                some_of(&missing)
            )
        }));
    }
    Ok(paragraphs.concat())
}

fn unusable(check: &Check, OnBase { run, setup }: &OnBase, submodules: &str) -> String {
    let (kind, path) = (check.kind, &check.service.path);
    let (what, line) = match &run.end {
        End::TimedOut => ("does not end in time".into(), "workspace: {check_timeout: 2h}".to_owned()),
        End::CannotStart => {
            ("cannot start".into(), setting(path, "setup", &format!("COMMAND, {kind}: COMMAND")))
        }
        End::Failed(_) | End::Passed => {
            let why = run.unexplained.as_deref().unwrap_or_default();
            (
                format!("fails already, and its failures cannot be told from new ones, since {why}"),
                setting(path, kind.name(), "COMMAND"),
            )
        }
    };
    let said = fenced("text", [setup.as_deref().unwrap_or_default(), &run.output].join("\n\n").trim());
    format!(
        "`{}`, the {kind} command of `{}` from {}, {what}:\n\n{said}{submodules}\n\nIf it needs another setting, add `{line}` to \
         `agents.yml`; `{kind}: \"\"` turns it off. If you accept this, making it pass is part of the work.",
        check.command.text,
        in_words(&check.key()),
        check.command.source,
    )
}

/// Sets the worktree up again, with the settings as they now are in the user's `checkout`.
#[node]
pub(super) fn take_settings(at: &Paths, checkout: &Path) -> Result<()> {
    Ok(set_up_worktree(at, &Repo::open(checkout)?)?)
}
