//! Testing a workflow in the test's own process.
//!
//! ```standalone_crate
//! use workhorse_engine::prelude::*;
//! use workhorse_engine::testing::{self, Ending, FnAgent};
//! # static PROMPTS: workhorse_engine::PromptDir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/tests/it/prompts");
//!
//! #[flow]
//! #[derive(JsonSchema)]
//! struct Echo {
//!     word: String,
//! }
//!
//! #[flow(output = String)]
//! impl Echo {
//!     async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
//!         done(cx.turn(Say { word: &self.word }).await?)
//!     }
//! }
//!
//! #[turn(prompt = "say", reply = String)]
//! struct Say<'a> {
//!     word: &'a str,
//! }
//!
//! let (repo, agent) = (tempfile::tempdir()?, FnAgent::new(|_| Ok("hello".into())));
//! let options = testing::options(repo.path(), &serde_json::json!({ "word": "hello" }), agent.clone());
//! let ending = testing::run(&Registry::new::<Echo>("echo", &PROMPTS), options)?;
//!
//! assert!(matches!(ending, Ending::Done { summary, .. } if summary == "hello"));
//! assert_eq!(agent.asked(), ["say"]);
//! # anyhow::Ok(())
//! ```

mod names;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::Value;

pub use self::names::StoredNames;
#[doc(inline)]
pub use crate::agent::{Agent, Task, TurnOptions};
use crate::agent::{AgentCli, LocalBoxFuture, Session, SkillRules, Spent, TurnRecorder, Usage};
use crate::prompts::{Prompter, Render};
#[doc(inline)]
pub use crate::run::{Ending, Limits, Mode, Options};
use crate::run::{Run, Surroundings};
use crate::{Registry, Turn, digest, params, reply};

const TIMEOUT: Duration = Duration::from_hours(1);

/// Workflows' own tests put skills here, and their snapshots show these paths, so it stays as it is.
const SKILLS: &str = ".claude/skills";

/// The CLI that a test's prompts are rendered for.
fn stand_in() -> AgentCli {
    let (folders, prompt_folders) = (&[SKILLS], &[".claude/commands"]);
    let skills = SkillRules {
        folders,
        prompt_folders,
        reads_extra_dirs: true,
        load_prefix: Some('/'),
        ..SkillRules::default()
    };
    AgentCli { name: "stand-in".into(), skills }
}

/// Options for a run in `repo_dir`, with its run directory inside. `params` is a JSON object.
pub fn options(repo_dir: &Path, params: &Value, agent: Rc<dyn Agent>) -> Options {
    let mut params = params.as_object().cloned().unwrap_or_default();
    params.insert("repo_dir".into(), repo_dir.to_string_lossy().into());
    let mut options = Options::new(repo_dir.join(".agents/runs/test"), params, agent);
    options.limits.gate_poll = Duration::from_millis(5);
    options
}

/// Starts or resumes a run and drives it to its ending. An error is a refusal.
pub fn run(registry: &Registry, options: Options) -> Result<Ending> {
    let run = Run::open(registry, options)?;
    Ok(runtime()?.block_on(run.drive()))
}

/// As [`run`], but gives `None` as soon as the run waits for an answer, leaving it as a crash would. The question
/// of a parked flow counts once nothing else is left to do.
pub fn run_to_gate(registry: &Registry, options: Options) -> Result<Option<Ending>> {
    let run = Run::open(registry, options)?;
    let at_shut_gate = async {
        let shut = |path: &PathBuf| crate::gate::GateFile::read(path).is_ok_and(|gate| !gate.is_open());
        while !run.blocking_questions().iter().any(shut) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    Ok(runtime()?.block_on(async {
        tokio::select! {
            ending = run.drive() => Some(ending),
            () = at_shut_gate => None,
        }
    }))
}

fn runtime() -> Result<tokio::runtime::Runtime> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?)
}

/// An agent that is a function from a task to the text of its reply. A bad reply stops the run.
pub struct FnAgent<F> {
    reply: F,
    asked: RefCell<Vec<Task>>,
}

impl<F: Fn(&Task) -> Result<String>> FnAgent<F> {
    /// The function may also edit files, as an agent would.
    pub fn new(reply: F) -> Rc<Self> {
        Rc::new(Self { reply, asked: RefCell::default() })
    }

    /// Every task so far.
    pub fn tasks(&self) -> Vec<Task> {
        self.asked.borrow().clone()
    }

    /// The name of each prompt asked so far.
    pub fn asked(&self) -> Vec<String> {
        self.asked.borrow().iter().map(|task| task.name.clone()).collect()
    }
}

impl<F: Fn(&Task) -> Result<String>> Agent for FnAgent<F> {
    fn cli(&self) -> AgentCli {
        stand_in()
    }

    fn silence_timeout(&self, options: &TurnOptions) -> Duration {
        options.timeout.unwrap_or(TIMEOUT)
    }

    fn answer<'a>(
        &'a self,
        task: &'a Task,
        recorder: &'a dyn TurnRecorder,
    ) -> LocalBoxFuture<'a, Result<Value>> {
        Box::pin(async move {
            if let Some(reply) =
                recorder.progress().and_then(|paid_for| recorder.accept(paid_for.as_str()?).ok())
            {
                return Ok(reply);
            }
            recorder.admit().await?;
            let launch = recorder.open(&task.prompt())?;
            self.asked.borrow_mut().push(task.clone());
            let text = (self.reply)(task)?;
            let fresh = || Session { cli: self.cli().name, id: launch.id.clone(), used: Usage::default() };
            let session = Some(task.session.clone().unwrap_or_else(fresh));
            recorder.close(&launch, Spent { session, ..Spent::default() }, text.as_str().into())?;
            Ok(recorder.accept(&text)?)
        })
    }

    fn end_leftovers(&self, _: &Value) {}
}

/// Renders a workflow's prompts for a repository whose only skills are for the web.
///
/// A prompt has never met the repository that it runs in, so one that names another stack is an error.
///
/// ```standalone_crate
/// # use workhorse_engine::{prelude::*, testing::Gallery};
/// # static PROMPTS: workhorse_engine::PromptDir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/tests/it/prompts");
/// # #[flow]
/// # #[derive(JsonSchema)]
/// # struct Main {}
/// # #[flow(output = u32)]
/// # impl Main { async fn start(&mut self, _: &mut Cx) -> Next<Self> { done(0) } }
/// # #[turn(prompt = "say", reply = String)]
/// # struct Say<'a> { word: &'a str }
/// # let (registry, repo) = (Registry::new::<Main>("echo", &PROMPTS), tempfile::tempdir()?);
/// let mut gallery = Gallery::new(&registry, repo.path())?;
/// let (name, text) = gallery.render(&Say { word: "hello" })?;
/// assert!(name == "say" && text.starts_with("Say hello."));
/// # anyhow::Ok(())
/// ```
pub struct Gallery {
    prompter: Prompter,
    repo_dir: PathBuf,
    unseen: BTreeSet<String>,
    crate_name: &'static str,
    variables: BTreeMap<String, BTreeSet<String>>,
}

impl Gallery {
    const STACKS: &[&str] = &[
        "android",
        "cargo",
        "dart",
        "django",
        "flutter",
        "golang",
        "gradle",
        "ios",
        "java",
        "kotlin",
        "pytest",
        "python",
        "rails",
        "rust",
        "swift",
        "terraform",
    ];

    /// Installs the skills in `repo_dir`, which should be an empty folder.
    pub fn new(registry: &Registry, repo_dir: &Path) -> Result<Self> {
        for capability in ["runbook", "standards", "tests", "qa"] {
            let skill = repo_dir.join(format!("{SKILLS}/web-{capability}/SKILL.md"));
            workhorse_files::replace_unsynced(&skill, format!("---\ntags: [web, {capability}]\n---\n"))?;
        }
        let surroundings = Surroundings { repo_name: "acme".into(), ..Surroundings::default() };
        let prompter = Prompter::new(registry.prompts, surroundings)?;
        Ok(Self {
            prompter,
            repo_dir: repo_dir.to_owned(),
            unseen: registry.prompt_names().into_iter().collect(),
            crate_name: registry.crate_name(),
            variables: BTreeMap::new(),
        })
    }

    /// The name for the prompt's snapshot, and the whole text that the agent would get.
    pub fn render<T: Turn>(&mut self, turn: &T) -> Result<(String, String)> {
        let variables = params::to_object(turn)?;
        self.variables.entry(T::PROMPT.to_owned()).or_default().extend(variables.keys().cloned());
        let brief = self.prompter.render(Render {
            name: T::PROMPT,
            variables: digest::spellings(variables, T::RENAMED).into_iter().flatten().collect(),
            cli: &stand_in(),
            repo_dir: &self.repo_dir,
            dir: &self.repo_dir,
            extra_dirs: &[],
            timeout: T::OPTIONS.timeout.unwrap_or(TIMEOUT),
            outputs: params::Params::new(),
        })?;
        let text = Task { brief, shape: reply::shape_of::<T::Reply>(), ..Task::default() }.prompt();
        for word in text.to_lowercase().split(|c: char| !c.is_alphanumeric()) {
            ensure!(!Self::STACKS.contains(&word), "the prompt `{}` names the stack `{word}`", T::PROMPT);
        }
        self.unseen.remove(T::PROMPT);
        Ok((T::PROMPT.replace('/', "__"), text))
    }

    /// The names that the workflow's runs store, with the variables of the prompts rendered so far.
    pub fn stored_names(&self) -> StoredNames {
        StoredNames::new(self.crate_name, self.variables.clone())
    }

    /// Checks that every prompt of the workflow was rendered.
    pub fn finish(self) -> Result<()> {
        let unseen = params::listed(self.unseen.iter().map(String::as_str));
        ensure!(self.unseen.is_empty(), "no test renders the prompts {unseen}");
        Ok(())
    }
}
