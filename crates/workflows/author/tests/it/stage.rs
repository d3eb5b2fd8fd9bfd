//! A repository with a backlog, and an agent whose every turn a test can replace.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::PathBuf;
use std::rc::Rc;

use serde_json::{Value, json};
use workhorse_engine::testing::{self, Ending, FnAgent, Task};
use workhorse_engine::{Result, bail};
use workhorse_kit::book::{Book, Story, doctor};
use workhorse_process::Exec;

use crate::agent::Scene;

pub(crate) const BACKLOG: &str = "docs/backlog.md";
pub(crate) const ONE_ITEM: &str = "## Reports\n\n- Export CSV\n";
pub(crate) const TWO_EPICS: &str =
    "## Reports\n\n- Export CSV\n- Export PDF\n\n## Accounts\n\n- Reset password\n";

type Behaviour = Rc<dyn Fn(&Scene) -> Value>;

pub(crate) struct Stage {
    repo: Repo,
    _folder: tempfile::TempDir,
    behaviours: RefCell<BTreeMap<String, Behaviour>>,
    tasks: Rc<RefCell<Vec<Task>>>,
}

#[derive(Clone)]
pub(crate) struct Repo {
    pub(crate) root: PathBuf,
    pub(crate) epics: &'static str,
    pub(crate) features: &'static str,
}

/// Runs a test twice: with the usual doc roots, and with moved ones.
pub(crate) fn with_backlog(backlog: &str, test: impl Fn(&Stage)) {
    for (epics, features) in [("docs/epics", "docs/features"), ("plan/work", "manual")] {
        let stage = Stage::outside_git(epics, features);
        if epics != "docs/epics" {
            let roots = format!("organization:\n  docRoots:\n    epics: {epics}\n    features: {features}\n");
            stage.write("ostler.yml", &roots);
        }
        stage.write(BACKLOG, backlog);
        stage.init().commit();
        test(&stage);
    }
}

impl Stage {
    pub(crate) fn outside_git(epics: &'static str, features: &'static str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let repo = Repo { root: folder.path().canonicalize().unwrap(), epics, features };
        Self { repo, _folder: folder, behaviours: RefCell::default(), tasks: Rc::default() }
    }

    /// Replaces what the agent does for a prompt. A null reply is an agent that breaks down.
    pub(crate) fn on(&self, prompt: &str, behaviour: impl Fn(&Scene) -> Value + 'static) -> &Self {
        self.behaviours.borrow_mut().insert(prompt.into(), Rc::new(behaviour));
        self
    }

    pub(crate) fn always(&self, prompt: &str, reply: Value) -> &Self {
        self.on(prompt, move |_| reply.clone())
    }

    /// Replaces a prompt's first turn only.
    pub(crate) fn first(&self, prompt: &str, behaviour: impl Fn(&Scene) -> Value + 'static) -> &Self {
        self.on(prompt, move |scene| if scene.earlier == 0 { behaviour(scene) } else { scene.usual() })
    }

    pub(crate) fn as_usual(&self, prompt: &str) -> &Self {
        self.behaviours.borrow_mut().remove(prompt);
        self
    }

    /// Starts or resumes a run; the param `flow` names a sub-flow. `None` means that it waits for an answer.
    pub(crate) fn try_run(&self, params: &Value) -> Result<Option<Ending>> {
        let (repo, tasks, behaviours) =
            (self.repo.clone(), self.tasks.clone(), self.behaviours.borrow().clone());
        let agent = FnAgent::new(move |task: &Task| {
            let earlier = tasks.borrow().iter().filter(|other| other.name == task.name).count();
            tasks.borrow_mut().push(task.clone());
            let scene = Scene { repo: &repo, task, earlier };
            match behaviours.get(&task.name).map_or_else(|| scene.usual(), |behaviour| behaviour(&scene)) {
                Value::Null => bail!("the agent broke down"),
                Value::String(text) => Ok(text),
                reply => Ok(reply.to_string()),
            }
        });
        let mut options = testing::options(&self.root, params, agent);
        options.flow = options.params.remove("flow").and_then(|flow| flow.as_str().map(Into::into));
        options.dry_run = options.params.remove("dry_run").is_some();
        testing::run_to_gate(&workhorse_workflow_author::registry(), options)
    }

    /// Runs to a good end, and gives the result.
    #[track_caller]
    pub(crate) fn finish(&self, params: &Value) -> Value {
        match self.try_run(params).unwrap() {
            Some(Ending::Done { result, .. }) => result,
            other => panic!("the run did not finish: {other:?} after {:?}", self.asked()),
        }
    }

    #[track_caller]
    pub(crate) fn plan(&self) -> Value {
        self.finish(&json!({}))
    }

    /// Runs until it waits in `gate`, and gives that file's text.
    #[track_caller]
    pub(crate) fn wait_in(&self, params: &Value, gate: &str) -> String {
        let ending = self.try_run(params).unwrap();
        assert!(ending.is_none(), "the run did not wait: {ending:?} after {:?}", self.asked());
        let text = self.read(gate);
        assert!(text.starts_with("STATUS: AWAITING_OPERATOR"), "{text}");
        text
    }

    /// Runs to a verdict against the work, and gives its reason.
    #[track_caller]
    pub(crate) fn fail(&self, params: &Value) -> String {
        match self.try_run(params).unwrap() {
            Some(Ending::Failed(failure)) => failure.reason,
            other => panic!("the run did not fail: {other:?}"),
        }
    }

    /// Runs until an error stops it, and gives that.
    #[track_caller]
    pub(crate) fn stop(&self, params: &Value) -> String {
        match self.try_run(params).unwrap() {
            None | Some(Ending::Done { .. } | Ending::Failed(_)) => {
                panic!("no stop after {:?}", self.asked())
            }
            Some(stopped) => format!("{stopped:?}"),
        }
    }

    #[track_caller]
    pub(crate) fn refusal(&self, params: &Value) -> String {
        format!("{:#}", self.try_run(params).unwrap_err())
    }

    pub(crate) fn asked(&self) -> Vec<String> {
        self.tasks.borrow().iter().map(|task| task.name.clone()).collect()
    }

    /// The text of each turn of a prompt; of every prompt, for `""`.
    pub(crate) fn briefs(&self, prompt: &str) -> Vec<String> {
        let tasks = self.tasks.borrow();
        tasks
            .iter()
            .filter(|task| prompt.is_empty() || task.name == prompt)
            .map(|it| it.brief.clone())
            .collect()
    }

    pub(crate) fn count(&self, prompt: &str) -> usize {
        self.briefs(prompt).len()
    }
}

impl Deref for Stage {
    type Target = Repo;

    fn deref(&self) -> &Repo {
        &self.repo
    }
}

impl Repo {
    /// Makes it a repository, whatever the user's own git config says.
    pub(crate) fn init(&self) -> &Self {
        self.sh(
            "git init -q -b main && git config user.name test && git config user.email test@example.invalid \
            && git config commit.gpgsign false && git config core.hooksPath .git/hooks \
            && echo .agents/runs > .git/info/exclude",
        );
        self
    }

    pub(crate) fn commit(&self) {
        self.sh("git add -A && git commit -qm setup --allow-empty");
    }

    #[track_caller]
    pub(crate) fn sh(&self, shell: &str) -> String {
        let output = Exec::shell(shell).dir(&self.root).run().unwrap();
        assert!(output.success(), "{shell}: {}", output.tail(2000));
        output.stdout.text().trim_end().to_owned()
    }

    pub(crate) fn subject(&self) -> String {
        self.sh("git log -1 --format=%s")
    }

    pub(crate) fn write(&self, file: &str, text: &str) -> &Self {
        workhorse_files::replace_unsynced(&self.root.join(file), text).unwrap();
        self
    }

    #[track_caller]
    pub(crate) fn read(&self, file: &str) -> String {
        fs_err::read_to_string(self.root.join(file)).unwrap()
    }

    pub(crate) fn json(&self, file: &str) -> Value {
        serde_json::from_str(&self.read(file)).unwrap()
    }

    #[track_caller]
    pub(crate) fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "no `{old}` in:\n{text}");
        self.write(file, &text.replacen(old, new, 1));
    }

    /// Answers a question as an operator would.
    pub(crate) fn answer(&self, gate: &str, answer: &str) {
        self.write(
            gate,
            &format!("{}\n{answer}\n", self.read(gate).replacen("AWAITING_OPERATOR", "ANSWERED", 1)),
        );
    }

    pub(crate) fn book(&self) -> Book {
        Book::open(&self.root).unwrap()
    }

    pub(crate) fn story(&self, slug: &str) -> Story {
        self.book().story(slug, None).unwrap()
    }

    /// A file beside the epics.
    pub(crate) fn in_epics(&self, file: &str) -> String {
        format!("{}/{file}", self.epics)
    }

    /// A file beside the story `export-csv`.
    pub(crate) fn in_story(&self, file: &str) -> String {
        self.in_epics(&format!("0001-reports/stories/export-csv/{file}"))
    }

    #[track_caller]
    pub(crate) fn assert_clean(&self) {
        assert_eq!(self.book().doctor(&doctor::Options::default()).unwrap().findings, []);
        assert_eq!(self.sh("git status --porcelain"), "");
    }
}

#[track_caller]
pub(crate) fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
