use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::gate::{Block, Nobody, Opening, OperatorGate};
use workhorse_kit::git;
use workhorse_kit::repair::{Attempts, Repaired};

use crate::shared::paths::QUESTION_FILE;
use crate::shared::service_checks::FixLint;
use crate::shared::story::Story;
use crate::shared::text::fenced;

const REPAIRS: u32 = 2;
const CHAIN: &str = "hook";

/// Has a turn remove what the hook objects to, or asks a person once that has failed. The caller then commits again.
#[flow]
pub(crate) struct RepairForHook {
    objection: Objection,
    story: Option<Story>,
    before: HookRepairs,
}

/// What a hook has said against a commit.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Objection {
    dir: PathBuf,
    hook: PathBuf,
    output: String,
}

/// What has been tried for one commit. The flow that commits keeps it in its memory.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct HookRepairs {
    attempts: Attempts,
    questions: u32,
    /// What a person last said.
    answer: String,
}

impl HookRepairs {
    /// The flow that deals with the next objection. Its output takes the place of this.
    pub(crate) fn repair(&self, objection: Objection, story: Option<&Story>) -> RepairForHook {
        RepairForHook::new(objection, story.cloned(), self.clone())
    }
}

/// Tells a hook's objection from the other ways in which a commit fails.
pub(crate) fn objection_in<T>(at: &Paths, committed: Result<T>) -> Result<Result<T, Objection>> {
    match committed.map_err(workhorse_engine::Error::downcast) {
        Ok(committed) => Ok(Ok(committed)),
        Err(Ok(git::Error::Objection(git::Objection { dir, hook, output, .. }))) => {
            Ok(Err(Objection { dir: at.portable(&dir), hook: at.portable(&hook), output }))
        }
        Err(Ok(other)) => Err(other.into()),
        Err(Err(other)) => Err(other),
    }
}

#[flow(output = HookRepairs)]
impl RepairForHook {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let (mut after, Objection { dir, hook, output }) = (self.before.clone(), &self.objection);
        if !after.attempts.take(REPAIRS) {
            return goto!(ask { notes: format!("{REPAIRS} repairs did not satisfy it.") });
        }
        let turn = FixLint {
            story: self.story.as_ref().map(|story| story.vars(cx)).unwrap_or_default(),
            service: "the pre-commit hook",
            cwd: cx.paths().absolute(dir),
            lint_command: &cx.paths().absolute(hook).display().to_string(),
            lint_output: output,
            operator_context: &after.answer,
            is_hook: true,
        };
        // The hook runs in the user's checkout, which may lack a dependency that the work adds.
        let is_last = !after.attempts.clone().take(REPAIRS);
        let fix = match &self.story {
            Some(story) => {
                story.turn_with(cx, turn, |ask| ask.in_dir(dir).chain(CHAIN).in_place(is_last)).await?
            }
            None => cx.turn(turn).in_dir(dir).chain(CHAIN).in_place(is_last).await?,
        };
        match fix.repaired() {
            Repaired::GaveUp(notes) => goto!(ask { notes }),
            _ => done(after),
        }
    }

    async fn ask(&mut self, cx: &mut Cx, notes: String) -> Next<Self> {
        let mut after = self.before.clone();
        after.questions += 1;
        let reason = format!(
            "The hook `{}` refuses the commit. {notes}\n\n{}\n\nFix the hook or the work, or say what the agent should \
             do. The commit is then tried again.",
            self.objection.hook.display(),
            fenced("text", &self.objection.output)
        );
        let file = match &self.story {
            Some(story) => story.file.with_file_name(QUESTION_FILE),
            None => cx.paths().portable(&cx.paths().run_dir.join(format!("hook-{QUESTION_FILE}"))),
        };
        let gate = OperatorGate::new(Block::new(after.questions, "commit", reason, file), Nobody);
        let opening = Opening::new("A hook refuses the commit, and the agent cannot satisfy it. What now?")
            .recommend("retry", "I have fixed the hook or the work. Try the commit again.");
        after.answer = cx.flow(gate.with_opening(Some(opening))).await?.unwrap_or_default().text;
        after.attempts = Attempts::default();
        done(after)
    }
}
