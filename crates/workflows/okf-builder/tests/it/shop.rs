//! A repository with one small service, and the means to run the workflow on it.

use std::path::PathBuf;
use std::process::Command;
use std::rc::Rc;

use serde_json::{Value, json};
use workhorse_engine::testing::{self, Ending, FnAgent, Options, Task};
use workhorse_engine::{Failure, Result};

pub(crate) const WORKLIST: &str = ".agents/okf-build/shop.worklist.json";
pub(crate) const READ: &str = "check-explanations";
pub(crate) const ALL_UNITS: &str = "`shop/cart.py::add`, `shop/cart.py::total`";

#[derive(Clone)]
pub(crate) struct Shop {
    root: PathBuf,
    _folder: Rc<tempfile::TempDir>,
}

/// How a run ended, and what it asked on the way.
pub(crate) struct Ran {
    ending: Ending,
    /// The turns of all but the second reader.
    pub(crate) tasks: Vec<Task>,
    pub(crate) readings: Vec<Task>,
}

impl Shop {
    /// Source, and no book.
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let shop = Self { root: folder.path().canonicalize().unwrap(), _folder: Rc::new(folder) };
        shop.write("shop/cart.py", "def add(): pass\ndef total(): pass\n");
        shop.write(".gitignore", ".agents/runs/\n");
        shop.git(&["init", "--quiet"]);
        shop.git(&["add", "--all"]);
        shop.git(&["-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-qm", "Start"]);
        shop
    }

    /// Source, and a book that is complete.
    pub(crate) fn documented() -> Self {
        let shop = Self::new();
        shop.cite(ALL_UNITS);
        shop.page("flows/buy", "flow", "- start: a cart");
        shop
    }

    pub(crate) fn cite(&self, references: &str) {
        self.page(
            "concepts/cart",
            "concept",
            &format!("- code: {references}\n\nIt holds what a customer chose, and sums up."),
        );
    }

    pub(crate) fn page(&self, name: &str, of_type: &str, body: &str) {
        let text = format!("---\ntype: {of_type}\n---\n# A page\n\n{body}\n");
        self.write(&format!("docs/features/shop/{name}.md"), text);
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.root.join(file)
    }

    pub(crate) fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        workhorse_files::replace_unsynced(&self.path(file), content).unwrap();
    }

    pub(crate) fn read(&self, file: &str) -> String {
        fs_err::read_to_string(self.path(file)).unwrap()
    }

    pub(crate) fn json(&self, file: &str) -> Value {
        serde_json::from_str(&self.read(file)).unwrap()
    }

    pub(crate) fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(&self.root).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        let output = git.args(args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs the build for the service `shop`.
    pub(crate) fn build(
        &self,
        params: &Value,
        agent: impl Fn(&Shop, &Task) -> Result<Value> + 'static,
    ) -> Ran {
        self.run(params, |_| {}, agent).unwrap()
    }

    /// An error is a refusal. The second reader approves everything, unless `agent` gives verdicts.
    pub(crate) fn run(
        &self,
        params: &Value,
        adjust: impl FnOnce(&mut Options),
        agent: impl Fn(&Shop, &Task) -> Result<Value> + 'static,
    ) -> Result<Ran> {
        let shop = self.clone();
        let agent = FnAgent::new(move |task| {
            let reply = agent(&shop, task)?;
            let approves = task.name == READ && reply.get("verdicts").is_none();
            Ok(if approves { approval(task) } else { reply }.to_string())
        });
        let mut options = testing::options(&self.root, params, agent.clone());
        options.params.entry("service").or_insert("shop".into());
        adjust(&mut options);
        let ending = testing::run(&workhorse_workflow_okf_builder::registry(), options)?;
        let (readings, tasks) = agent.tasks().into_iter().partition(|task| task.name == READ);
        Ok(Ran { ending, tasks, readings })
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn done(&self) -> (&Value, &str) {
        let Ending::Done { result, summary, .. } = &self.ending else { panic!("{:?}", self.ending) };
        (result, summary)
    }

    #[track_caller]
    pub(crate) fn failed(&self) -> &Failure {
        let Ending::Failed(failure) = &self.ending else { panic!("{:?}", self.ending) };
        failure
    }

    #[track_caller]
    pub(crate) fn stopped(&self) -> String {
        let Ending::Stopped(error) = &self.ending else { panic!("{:?}", self.ending) };
        format!("{error:#}")
    }

    pub(crate) fn count(&self, prompt: &str) -> usize {
        self.tasks.iter().filter(|task| task.name == prompt).count()
    }

    /// The references that second readers were asked about.
    pub(crate) fn read(&self) -> Vec<&str> {
        self.readings.iter().flat_map(entries).map(|(code, _)| code).collect()
    }

    /// The kind and target of each item that had a turn.
    pub(crate) fn items(&self) -> Vec<String> {
        self.tasks.iter().filter_map(item_of).collect()
    }
}

/// The references that a second reader is asked about, each with the last line of its code.
pub(crate) fn entries(task: &Task) -> Vec<(&str, &str)> {
    let entries = task.brief.split("\n## Rules").next().unwrap().split("\n### `").skip(1);
    entries
        .map(|it| {
            (it.split('`').next().unwrap(), it.lines().rfind(|it| it.starts_with("    ")).unwrap_or_default())
        })
        .collect()
}

fn approval(task: &Task) -> Value {
    let verdicts = entries(task).into_iter().map(|(code, line)| json!({"code": code, "line": line}));
    json!({"verdicts": verdicts.collect::<Vec<_>>()})
}

pub(crate) fn item_of(task: &Task) -> Option<String> {
    task.brief.lines().find_map(|line| Some(line.strip_prefix("## Your item: ")?.replace('`', "")))
}

/// A reply that fits every prompt: all is well, and these layers are still to do.
pub(crate) fn found(targets: &[&str]) -> Value {
    let discovered: Vec<_> =
        targets.iter().map(|target| json!({"kind": "layer", "target": target})).collect();
    json!({"doc_status": "documented", "walk_status": "confirmed", "discovered": discovered})
}

/// An agent that claims success and does nothing.
#[expect(clippy::unnecessary_wraps, reason = "it is an agent")]
pub(crate) fn idle(_: &Shop, _: &Task) -> Result<Value> {
    Ok(found(&[]))
}

pub(crate) fn recheck_only() -> Value {
    json!({"recheck_only": true})
}
