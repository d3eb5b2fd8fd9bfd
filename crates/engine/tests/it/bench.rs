//! A throwaway repository, an agent that says what it is told to, and the flows that most tests share.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::{Value, json};
use tempfile::TempDir;
use workhorse_engine::agent::Task;
use workhorse_engine::prelude::*;
use workhorse_engine::run::{Ending, Mode, Options, Position};
use workhorse_engine::testing::{self, FnAgent};
use workhorse_engine::{Flow, PromptDir};

static PROMPTS: PromptDir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/tests/it/prompts");

pub(crate) fn registry<F: Flow<Output: Display> + JsonSchema>() -> Registry {
    Registry::new::<F>("test-bench", &PROMPTS)
}

/// The paid turn: the agent replies with the word.
#[turn(prompt = "say", reply = String, stub = "stand-in".into())]
pub(crate) struct Say<'a> {
    pub(crate) word: &'a str,
}

/// Leaves a line in the file `trace`.
#[node]
pub(crate) fn trace(at: &Paths, line: &str) -> Result<()> {
    let mut file = fs_err::OpenOptions::new().create(true).append(true).open(at.repo_dir.join("trace"))?;
    Ok(writeln!(file, "{line}")?)
}

#[node]
pub(crate) fn exists(at: &Paths, file: &str) -> Result<bool> {
    Ok(at.repo_dir.join(file).exists())
}

/// Says `<name>1`, then in a second state `<name>2` and `<name>3`.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Three {
    #[param(default = "a")]
    name: String,
    #[memory]
    said: Vec<String>,
}

#[flow(output = String)]
impl Three {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        ensure!(cx.output::<String>("say").is_err(), "a new flow sees an old output");
        self.said.push(cx.turn(Say { word: &format!("{}1", self.name) }).await?);
        goto!(rest { from: 2 })
    }

    #[alias("remainder")]
    async fn rest(&mut self, cx: &mut Cx, from: u32) -> Next<Self> {
        cx.node(trace(&self.name)).await?;
        for number in from..=3 {
            self.said.push(cx.turn(Say { word: &format!("{}{number}", self.name) }).await?);
        }
        done(self.said.join(" "))
    }
}

pub(crate) fn three(name: &str) -> Three {
    Three::new().with_name(name.into())
}

pub(crate) struct Bench {
    pub(crate) repo: PathBuf,
    pub(crate) params: Value,
    answered: Rc<RefCell<Vec<(String, Task)>>>,
    outage: Rc<RefCell<Option<String>>>,
    _folder: TempDir,
}

impl Bench {
    pub(crate) fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let repo = folder.path().canonicalize().unwrap().join("repo");
        fs_err::create_dir(&repo).unwrap();
        Self { repo, params: json!({}), answered: Rc::default(), outage: Rc::default(), _folder: folder }
    }

    pub(crate) fn options(&self) -> Options {
        let (answered, outage) = (self.answered.clone(), self.outage.clone());
        let agent = FnAgent::new(move |task: &Task| {
            let word = task.brief.trim().trim_start_matches("Say ").split(". ").next().unwrap().to_owned();
            ensure!(outage.borrow_mut().take_if(|at| *at == word).is_none(), "the agent is down");
            answered.borrow_mut().push((word.clone(), task.clone()));
            Ok(word)
        });
        testing::options(&self.repo, &self.params, agent)
    }

    pub(crate) fn try_with<F: Flow<Output: Display> + JsonSchema>(
        &self,
        change: impl FnOnce(&mut Options),
    ) -> Result<Ending> {
        let mut options = self.options();
        // Each top flow stands for a build of its own.
        options.build = std::any::type_name::<F>().into();
        change(&mut options);
        testing::run(&registry::<F>(), options)
    }

    #[track_caller]
    pub(crate) fn run<F: Flow<Output: Display> + JsonSchema>(&self) -> String {
        self.run_with::<F>(|_| {})
    }

    /// The ending as one line: the summary, or `failed:`, `stopped:` or `refused:` and the reason.
    pub(crate) fn run_with<F: Flow<Output: Display> + JsonSchema>(
        &self,
        change: impl FnOnce(&mut Options),
    ) -> String {
        match self.try_with::<F>(change) {
            Ok(Ending::Done { summary, .. }) => summary,
            Ok(Ending::Failed(failure)) => format!("failed: {failure}"),
            Ok(Ending::Stopped(error)) => format!("stopped: {error:#}"),
            Err(error) => format!("refused: {error:#}"),
        }
    }

    pub(crate) fn resume<F: Flow<Output: Display> + JsonSchema>(&self) -> String {
        self.run_with::<F>(|options| options.mode = Mode::Resume)
    }

    /// Runs until the agent is asked for `word`, and leaves the run stopped there.
    #[track_caller]
    pub(crate) fn stop_at<F: Flow<Output: Display> + JsonSchema>(&self, word: &str) {
        self.outage.replace(Some(word.into()));
        says(&self.run::<F>(), &["stopped:", "the agent is down"]);
    }

    /// Runs until a question has no answer, and leaves the run as a crash would.
    #[track_caller]
    pub(crate) fn crash_at_question<F: Flow<Output: Display> + JsonSchema>(&self) {
        let mut options = self.options();
        options.build = std::any::type_name::<F>().into();
        let ending = testing::run_to_gate(&registry::<F>(), options).unwrap();
        assert!(ending.is_none(), "{ending:?}");
    }

    /// Each word that the agent was paid for, over all runs.
    pub(crate) fn paid(&self) -> Vec<String> {
        self.answered.borrow().iter().map(|(word, _)| word.clone()).collect()
    }

    pub(crate) fn tasks(&self) -> Vec<Task> {
        self.answered.borrow().iter().map(|(_, task)| task.clone()).collect()
    }

    pub(crate) fn write(&self, file: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        workhorse_files::replace_unsynced(&self.repo.join(file), content).unwrap();
    }

    pub(crate) fn read(&self, file: impl AsRef<Path>) -> String {
        fs_err::read_to_string(self.repo.join(file)).unwrap()
    }

    pub(crate) fn in_run(&self, file: &str) -> PathBuf {
        self.repo.join(".agents/runs/test").join(file)
    }

    pub(crate) fn view(&self, file: &str) -> Value {
        serde_json::from_str(&self.read(self.in_run(file))).unwrap()
    }

    pub(crate) fn edit_checkpoint(&self, edit: impl FnOnce(&mut Value)) {
        let mut checkpoint = self.view("checkpoint.json");
        edit(&mut checkpoint);
        self.write(self.in_run("checkpoint.json"), checkpoint.to_string());
    }

    pub(crate) fn position(&self) -> Position {
        Position::read(&self.in_run("")).unwrap().unwrap()
    }

    /// Every file of the repository, with its bytes.
    pub(crate) fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let files = walkdir::WalkDir::new(&self.repo).into_iter().map(|entry| entry.unwrap().into_path());
        files.filter(|path| path.is_file()).map(|path| (path.clone(), fs_err::read(path).unwrap())).collect()
    }
}

#[track_caller]
pub(crate) fn says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in: {text}");
    }
}
