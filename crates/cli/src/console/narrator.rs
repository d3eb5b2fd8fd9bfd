//! Tells the run's events as lines. On a terminal the fleeting ones go to the footer instead.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use tracing::Level;
use workhorse_engine::event::{Event, Observer, TurnEvent, Wait};
use workhorse_runs::paths::shown;
use workhorse_runs::words::{command_line, cost, in_lane, joined, quoted, span};

use super::board::{self, board};
use super::{say, tagged};
use crate::environment::Environment;

/// How much of a question is printed; the file has the rest.
const QUESTION_LINES: usize = 20;

pub(crate) struct Narrator {
    launch_dir: PathBuf,
    /// How the operator calls `control` on this run.
    control: String,
    has_footer: bool,
    names_prompts: bool,
    /// The work items that have had their line.
    named: RefCell<HashSet<String>>,
}

impl Narrator {
    pub(crate) fn new(env: &Environment, control: String) -> Self {
        let is_capable = env.text("TERM").is_some_and(|name| name != "dumb");
        let has_footer = is_capable && std::io::stderr().is_terminal();
        let names_prompts = env.flag("WORKHORSE_PRINT_PROMPT").unwrap_or(!has_footer);
        Self {
            launch_dir: env.launch_dir.clone(),
            control,
            has_footer,
            names_prompts,
            named: RefCell::default(),
        }
    }

    pub(crate) fn show_footer(&self) {
        if self.has_footer {
            board::show();
        }
    }

    pub(crate) fn hide_footer() {
        board::hide();
    }

    fn turn(&self, scope: &str, event: &TurnEvent) {
        let Some((name, since)) = board().call(scope) else { return };
        let line = match event {
            TurnEvent::Waiting(wait) => Some(self.wait(scope, wait)),
            TurnEvent::Recovery(step, why) => Some(format!("{}: {why}", step.replace('_', " "))),
            _ if !tracing::enabled!(Level::INFO) => None,
            TurnEvent::Launched { cli, model, effort, prompt, .. } => {
                let agent = joined([Some(cli.clone()), model.clone(), effort.clone()], " ");
                let prompt = self.names_prompts.then(|| format!("the prompt is {}", self.shown(prompt)));
                (prompt.is_some() || !self.has_footer)
                    .then(|| joined([Some(format!("asking {agent}")), prompt], "; "))
            }
            TurnEvent::Action(action) => (!self.has_footer).then(|| action.clone()),
            TurnEvent::Finished { usage, failure, .. } => {
                let how = failure.map_or("answered".into(), |class| format!("no answer ({class})"));
                Some(joined([Some(format!("{how} after {}", span(since.elapsed()))), cost(usage)], ", "))
            }
            TurnEvent::Output | TurnEvent::WaitOver => None,
        };
        if let Some(line) = line {
            // Several flows at once are told apart by their keys.
            let key = in_lane(scope).map(|(_, key, _)| key.to_owned());
            tagged(&joined([key, Some(name)], " "), &line);
        }
    }

    fn wait(&self, scope: &str, wait: &Wait) -> String {
        match wait {
            Wait::Operator { path, question } | Wait::Budget { path, question, .. } => {
                let path = self.shown(path);
                // Another lane may have a question too by the time that the command is run.
                let which = in_lane(scope).map(|_| command_line(["--gate", &path]));
                let control = joined([Some(self.control.clone()), which], " ");
                let how = format!(
                    "Write your answer in {path} and set its first line to `STATUS: ANSWERED`, or run:\n\
                     {control} --text '…'"
                );
                joined(
                    ["waiting for your answer".into(), quoted(question, QUESTION_LINES), how].map(Some),
                    "\n",
                )
            }
            Wait::Reply(path) => {
                format!("waiting for your reply in {}, to the prompt.md beside it", self.shown(path))
            }
            Wait::Cap(_) | Wait::Retry(_) | Wait::Reframe(_) | Wait::Timer(_) => board::waiting(wait),
        }
    }

    fn is_new(&self, work: &str) -> bool {
        self.named.borrow_mut().insert(work.to_owned())
    }

    fn shown(&self, path: &Path) -> String {
        shown(path, &self.launch_dir)
    }
}

impl Observer for Narrator {
    fn observe(&self, scope: &str, event: &Event) {
        board().apply(scope, event);
        let is_chatty = tracing::enabled!(Level::INFO);
        match event {
            Event::State { state, labels, because, .. } if is_chatty => {
                let (work, stage) = board::place(scope, state, labels);
                if tracing::enabled!(Level::DEBUG) {
                    say(joined([work.clone(), Some(format!("→ {stage}"))], " "));
                }
                if let Some(work) = work.as_ref().filter(|work| !self.has_footer && self.is_new(work)) {
                    say(format!("working on {work}"));
                }
                if because.is_some() {
                    say(joined([work, because.clone()], ": "));
                }
            }
            Event::Activity(line) if is_chatty && !self.has_footer => say(line),
            Event::Waiting(wait) if !matches!(wait, Wait::Budget { repeat: true, .. }) => {
                say(self.wait(scope, wait));
            }
            Event::Turn(event) => self.turn(scope, event),
            _ => {}
        }
    }
}
