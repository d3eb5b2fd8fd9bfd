//! What each stored run is, and where it was killed.

use super::agent;
use crate::{Cmd, Sandbox, Script, demo};

pub(super) struct Case {
    pub(super) name: &'static str,
    workflow: &'static str,
    args: &'static [&'static str],
    /// Fills the repository. Only the recorder calls it.
    sample: fn(&Sandbox, &str),
    pub(super) script: fn() -> Script,
    pub(super) cut: Cut,
}

/// The moment of the kill.
pub(super) enum Cut {
    /// The agent has done the work of this prompt's nth turn, and has not replied.
    Turn(&'static str, usize),
    /// The same, in the first turn of this prompt in each of two lanes.
    BothLanes(&'static str),
    /// A question waits for the operator.
    Question,
    /// Git is about to make the first commit.
    Commit,
    /// The pull request is open, and its checks are running.
    Ci,
}

const STORY: &[&str] = &["run", "--param=mode=story", "--param=story=count-words"];
const ASKING: &[&str] =
    &["run", "--param=mode=story", "--param=story=count-words", "--param=operator_mode=human"];
const FIX: &[&str] = &["run", "fix"];
const LANES: &[&str] = &["run", "--param=lanes=2"];
const SHIP: &[&str] = &["run", "--param=ci_poll_seconds=1"];

pub(super) const ALL: &[Case] = &[
    coder("coder-dev", STORY, of_demo, agent::story, Cut::Turn("implement-plan", 1)),
    coder("coder-lint-repair", STORY, of_demo, agent::lint, Cut::Turn("fix-lint", 2)),
    coder("coder-question", ASKING, of_demo, agent::question, Cut::Question),
    coder("coder-review", STORY, of_demo, agent::story, Cut::Turn("review-implementation", 1)),
    coder("coder-docs", STORY, of_demo, agent::story, Cut::Turn("review-story-documentation", 1)),
    coder("coder-qa", STORY, of_demo, agent::story, Cut::Turn("qa-story", 1)),
    coder("coder-commit", STORY, of_demo, agent::story, Cut::Commit),
    coder("coder-fix-check", FIX, backlog, agent::fix, Cut::Turn("qa-fix-item", 1)),
    coder("coder-fix-docs", FIX, backlog, agent::fix, Cut::Turn("document-story", 1)),
    coder("coder-lanes", LANES, two_stories, agent::queue, Cut::BothLanes("review-implementation")),
    coder("coder-join", LANES, two_stories, agent::conflict, Cut::Turn("repair-join", 1)),
    coder("coder-ci", SHIP, one_story, agent::queue, Cut::Ci),
    other("author", &["run"], || Script::of_demo("author"), Cut::Turn("write-story", 2)),
    other(
        "okf-builder",
        &["run", "--param=service=pantry"],
        || Script::of_demo("okf-builder"),
        Cut::Turn("investigate", 3),
    ),
    other(
        "research",
        &["run", "--param=program=research/two-choices"],
        || Script::of_demo("research"),
        Cut::Turn("gate-check", 2),
    ),
    other(
        "hello-world",
        &["run", "--param=name=Ada"],
        || Script::of_demo("hello-world"),
        Cut::Turn("greet", 1),
    ),
];

impl Case {
    pub(super) fn program(&self) -> String {
        format!("workhorse-{}", self.workflow)
    }

    /// The run is named, since the default name depends on where the repository is.
    pub(super) fn with_args<'a>(&self, command: Cmd<'a>) -> Cmd<'a> {
        command.args(self.args).arg("--run-id=stored")
    }

    pub(super) fn fill(&self, sandbox: &Sandbox) {
        (self.sample)(sandbox, self.workflow);
    }
}

const fn coder(
    name: &'static str,
    args: &'static [&'static str],
    sample: fn(&Sandbox, &str),
    script: fn() -> Script,
    cut: Cut,
) -> Case {
    Case { name, workflow: "coder", args, sample, script, cut }
}

const fn other(name: &'static str, args: &'static [&'static str], script: fn() -> Script, cut: Cut) -> Case {
    Case { name, workflow: name, args, sample: of_demo, script, cut }
}

fn of_demo(sandbox: &Sandbox, workflow: &str) {
    sandbox.repo().add_sample(workflow);
}

fn backlog(sandbox: &Sandbox, workflow: &str) {
    of_demo(sandbox, workflow);
    let backlog = "# Backlog\n\n## Filed by coder\n\n- [usage-code] Usage should exit 64\n";
    sandbox.repo().write("docs/backlog.md", backlog).commit("File an item");
}

fn one_story(sandbox: &Sandbox, _: &str) {
    sandbox.repo().write(".github/workflows/ci.yml", "");
    plan(sandbox, "a");
}

fn two_stories(sandbox: &Sandbox, _: &str) {
    plan(sandbox, "a b");
}

fn plan(sandbox: &Sandbox, stories: &str) {
    sandbox.repo().copy_from(demo("coder-queue").join("repo"));
    sandbox.sh(&format!("sh plan.sh 0001-cart {stories}")).run().success();
    sandbox.repo().commit("Plan");
}
