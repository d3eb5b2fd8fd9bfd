//! The `tally` sample in a fresh repository, and an agent whose every turn a test can replace.

#![expect(clippy::unwrap_used, reason = "a broken stage fails its test")]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use workhorse_engine::testing::{self, Ending, FnAgent, Task};
use workhorse_engine::{Result, ensure};
use workhorse_process::Exec;

pub(crate) const STORY: &str = "docs/epics/0001-counting/stories/count-words/story.md";
pub(crate) const QUESTION_FILE: &str = "docs/epics/0001-counting/stories/count-words/context.md";
pub(crate) const SPEC: &str = "docs/specs/count-words";

pub(crate) struct Stage {
    folder: tempfile::TempDir,
    /// Each prompt's steps. The last one repeats.
    script: RefCell<BTreeMap<String, Vec<Step>>>,
    tasks: RefCell<Vec<Task>>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Step {
    #[serde(default)]
    pub(crate) run: String,
    pub(crate) reply: Value,
}

/// A step that only replies.
pub(crate) fn reply(reply: Value) -> Step {
    step("", reply)
}

/// A step that runs shell text first. It may use `$STORY` and `$SPEC`.
pub(crate) fn step(run: &str, reply: Value) -> Step {
    Step { run: run.into(), reply }
}

impl Stage {
    /// The sample, committed on `main`, with the demo's script.
    pub(crate) fn new() -> Self {
        Self::of("coder")
    }

    /// The same for any folder of `examples/`.
    pub(crate) fn of(example: &str) -> Self {
        let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../examples").join(example);
        let script =
            workhorse_files::yaml::from_str(&fs_err::read_to_string(example.join("script.yml")).unwrap());
        let stage = Self {
            folder: tempfile::tempdir().unwrap(),
            script: RefCell::new(script.unwrap()),
            tasks: RefCell::default(),
        };
        fs_err::create_dir(stage.root()).unwrap();
        assert!(
            Exec::new("cp").arg("-R").arg(example.join("repo/.")).arg(stage.root()).run().unwrap().success()
        );
        stage.init(&stage.root());
        stage
    }

    /// The story, implemented and no more, with a resolver that never has an answer.
    pub(crate) fn implemented() -> Self {
        let stage = Self::new();
        stage.sh(&stage.usual("implement-plan", "mkdir -p $SPEC").run);
        stage.on(
            "resolve-operator",
            [reply(json!({"decision": "escalated", "answer": "A person must look."}))],
        );
        stage
    }

    /// Makes a folder a repository with all its files committed, whatever the user's own git config says.
    pub(crate) fn init(&self, folder: &Path) {
        let init = "git init -q -b main && git config user.name test && git config user.email test@example.invalid \
            && git config commit.gpgsign false && git config core.hooksPath .git/hooks && git add -A && git commit -qm sample";
        self.sh_in(folder, init).unwrap();
    }

    pub(crate) fn root(&self) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join("tally")
    }

    /// Replaces a prompt's steps.
    pub(crate) fn on(&self, prompt: &str, steps: impl IntoIterator<Item = Step>) -> &Self {
        self.script.borrow_mut().insert(prompt.into(), steps.into_iter().collect());
        self
    }

    /// A prompt's next step, with more shell text after its own.
    pub(crate) fn usual(&self, prompt: &str, then: &str) -> Step {
        let usual = self.script.borrow()[prompt][0].clone();
        Step { run: format!("{}\n{then}", usual.run), ..usual }
    }

    /// Runs or resumes a flow on the story. `None` means that it waits for an answer.
    pub(crate) fn try_run(&self, flow: &str, params: &Value) -> Result<Option<Ending>> {
        let agent = FnAgent::new({
            let (script, root) = (self.script.clone(), self.root());
            move |task: &Task| {
                let mut script = script.borrow_mut();
                let steps =
                    script.get_mut(&task.name).unwrap_or_else(|| panic!("`{}` was not expected", task.name));
                let Step { run, reply } = if steps.len() > 1 { steps.remove(0) } else { steps[0].clone() };
                shell(&root, &task.dir, &run, &task.brief)?;
                Ok(reply.as_str().map_or_else(|| reply.to_string(), Into::into))
            }
        });
        let mut options = testing::options(&self.root(), params, agent.clone());
        options.flow = Some(flow.into());
        let ending = testing::run_to_gate(&workhorse_workflow_coder::registry(), options);
        for task in agent.tasks() {
            if let Some(steps) = self.script.borrow_mut().get_mut(&task.name).filter(|steps| steps.len() > 1)
            {
                steps.remove(0);
            }
            self.tasks.borrow_mut().push(task);
        }
        ending
    }

    /// Runs a flow on the story to its end, and gives its result.
    #[track_caller]
    pub(crate) fn finish(&self, flow: &str) -> Value {
        self.finish_with(flow, &on_story(flow))
    }

    #[track_caller]
    pub(crate) fn finish_with(&self, flow: &str, params: &Value) -> Value {
        match self.try_run(flow, params).unwrap() {
            Some(Ending::Done { result, .. }) => result,
            other => panic!("after {:?} the run is not done: {other:?}", self.asked()),
        }
    }

    /// Runs a flow on the story until it waits on the story's question, and gives that file.
    #[track_caller]
    pub(crate) fn park(&self, flow: &str) -> String {
        let ending = self.try_run(flow, &on_story(flow)).unwrap();
        assert!(ending.is_none(), "after {:?} the run does not wait: {ending:?}", self.asked());
        self.read(QUESTION_FILE)
    }

    /// Runs a flow on the story until it stops, and gives the reason.
    #[track_caller]
    pub(crate) fn stop(&self, flow: &str) -> String {
        match self.try_run(flow, &on_story(flow)).unwrap() {
            Some(Ending::Stopped(error)) => format!("{error:#}"),
            other => panic!("after {:?} the run has not stopped: {other:?}", self.asked()),
        }
    }

    /// Answers the story's question as an operator would.
    pub(crate) fn answer(&self, text: &str) {
        self.write(
            QUESTION_FILE,
            &format!("{}\n{text}\n", self.read(QUESTION_FILE).replacen("AWAITING_OPERATOR", "ANSWERED", 1)),
        );
    }

    /// The prompts asked so far, in every run.
    pub(crate) fn asked(&self) -> Vec<String> {
        self.tasks.borrow().iter().map(|task| task.name.clone()).collect()
    }

    /// Each task that had this prompt.
    pub(crate) fn tasks(&self, prompt: &str) -> Vec<Task> {
        self.tasks.borrow().iter().filter(|task| task.name == prompt).cloned().collect()
    }

    pub(crate) fn times(&self, prompt: &str) -> usize {
        self.tasks(prompt).len()
    }

    pub(crate) fn status(&self) -> String {
        self.sh("sed -n 's/^status: //p' \"$STORY\"")
    }

    pub(crate) fn read(&self, file: &str) -> String {
        fs_err::read_to_string(self.root().join(file)).unwrap()
    }

    pub(crate) fn write(&self, file: &str, text: &str) {
        workhorse_files::replace_unsynced(&self.root().join(file), text).unwrap();
    }

    /// Runs shell text in the repository, and gives what it printed.
    #[track_caller]
    pub(crate) fn sh(&self, text: &str) -> String {
        self.sh_in(&self.root(), text).unwrap()
    }

    fn sh_in(&self, dir: &Path, text: &str) -> Result<String> {
        shell(&self.root(), dir, text, "")
    }
}

/// The params that point a flow at the sample's story, with every review.
pub(crate) fn on_story(flow: &str) -> Value {
    match flow {
        "default" => json!({"mode": "story", "story": "count-words", "rigor": "full"}),
        _ => json!({"story": "count-words", "rigor": "full"}),
    }
}

fn shell(root: &Path, dir: &Path, text: &str, prompt: &str) -> Result<String> {
    let shell =
        Exec::shell(format!("set -e\n{text}")).env("STORY", root.join(STORY)).env("SPEC", root.join(SPEC));
    let output = shell.dir(dir).stdin(prompt.to_owned()).run()?;
    ensure!(output.success(), "`{text}` {}: {}", output.exit, output.tail(2000));
    Ok(output.stdout.text().trim_end().to_owned())
}
