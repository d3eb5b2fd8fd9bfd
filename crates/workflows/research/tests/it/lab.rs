//! A repository with a program of two gates, and an agent that does each job well unless a test steps in.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::{Value, json};
use tempfile::TempDir;
use workhorse_engine::testing::{self, Ending, FnAgent, Options, Task};
use workhorse_engine::{Result, bail};
use workhorse_process::Exec;

pub(crate) const RESTATE: &str = "restate-marks";
pub(crate) const IMPLEMENT: &str = "implement-experiment";
pub(crate) const CHECK: &str = "gate-check";
pub(crate) const REWORK: &str = "rework-experiment";
pub(crate) const LEAD: &str = "research-lead-review";
pub(crate) const REVIVE: &str = "revive-gate";
pub(crate) const REDIRECT: &str = "define-new-direction";
pub(crate) const GOAL: &str = "lead-goal-review";
pub(crate) const EXTEND: &str = "extend-program";
pub(crate) const WAITS: &str = "waits";

const README: &str = "# P\n\n## North star\n\n### Frozen target\n\n| Field | Value |\n|---|---|\n\
    | Threshold | 0.92 |\n\n## Program kill criteria\n\nBelow 0.5.\n\n## Gate ladder\n\n| Gate | Title |\n|---|---|\n";
const PROGRESS: &str = "# Progress\n\n## Status\n\n| Gate | Status |\n|---|---|\n";

/// Scores that pass, that miss, and that trip the kill criterion.
pub(crate) const GOOD: &str = "0.93";
pub(crate) const POOR: &str = "0.61";
pub(crate) const FATAL: &str = "0.21";

type Step = Box<dyn FnOnce(&Folder) -> Result<Value>>;

pub(crate) struct Lab {
    pub(crate) repo: Folder,
    pub(crate) params: Value,
    steps: Rc<RefCell<BTreeMap<&'static str, VecDeque<Step>>>>,
    tasks: Rc<RefCell<Vec<Task>>>,
    _temporary: TempDir,
}

impl Lab {
    /// The program is `p`, and its code goes in `lab`.
    pub(crate) fn new() -> Self {
        let temporary = TempDir::new().unwrap();
        let repo = Folder(temporary.path().canonicalize().unwrap().join("acme"));
        repo.write("p/program.yml", "code_root: lab\n");
        repo.write("p/README.md", README);
        repo.write("p/PROGRESS.md", PROGRESS);
        repo.add_gate("G0");
        repo.add_gate("G1");
        // The workflow runs git with this process's environment, so a developer's config is overridden.
        repo.sh("git init -qb main; git config user.name Tester; git config user.email tester@example.com
                 git config commit.gpgsign false; git config core.hooksPath .git/hooks
                 git config maintenance.auto false; git add .; git commit -qm start");
        let params = json!({ "program": "p" });
        Self { repo, params, steps: Rc::default(), tasks: Rc::default(), _temporary: temporary }
    }

    /// Queues what the agent does the next time it gets this prompt.
    pub(crate) fn on(&self, prompt: &'static str, step: impl FnOnce(&Folder) -> Value + 'static) -> &Self {
        self.steps.borrow_mut().entry(prompt).or_default().push_back(Box::new(|repo| Ok(step(repo))));
        self
    }

    pub(crate) fn replies(&self, prompt: &'static str, replies: impl IntoIterator<Item = Value>) -> &Self {
        replies.into_iter().fold(self, |lab, reply| lab.on(prompt, |_| reply))
    }

    /// The next builder writes an experiment with this score.
    pub(crate) fn builds(&self, prompt: &'static str, gate: &'static str, score: &'static str) -> &Self {
        self.on(prompt, move |repo| repo.build("lab", gate, score))
    }

    /// The agent does this and is then cut short, the next time it gets this prompt.
    pub(crate) fn cut_short(&self, prompt: &'static str, step: impl FnOnce(&Folder) + 'static) -> &Self {
        self.steps.borrow_mut().entry(prompt).or_default().push_back(Box::new(|repo| {
            step(repo);
            bail!("the agent is down")
        }));
        self
    }

    /// The agent is down the next time it gets this prompt.
    pub(crate) fn outage(&self, prompt: &'static str) -> &Self {
        self.cut_short(prompt, |_| {})
    }

    pub(crate) fn run(&self) -> String {
        self.run_with(|_| {})
    }

    /// The ending as text: the summary, [`WAITS`], or `stopped:` or `refused:` and the reason.
    pub(crate) fn run_with(&self, change: impl FnOnce(&mut Options)) -> String {
        let (steps, tasks) = (self.steps.clone(), self.tasks.clone());
        let agent = FnAgent::new(move |task: &Task| {
            let repo = Folder(task.dir.clone());
            let step = steps.borrow_mut().get_mut(task.name.as_str()).and_then(VecDeque::pop_front);
            let reply = step.map_or_else(|| Ok(repo.diligently(task)), |step| step(&repo))?;
            let reply = repo.with_evidence(task, reply);
            tasks.borrow_mut().push(task.clone());
            Ok(reply.to_string())
        });
        let mut options = testing::options(&self.repo.0, &self.params, agent);
        change(&mut options);
        match testing::run_to_gate(&workhorse_workflow_research::registry(), options) {
            Ok(Some(Ending::Done { summary, .. })) => summary,
            Ok(Some(Ending::Failed(failure))) => format!("failed: {failure}"),
            Ok(Some(Ending::Stopped(error))) => format!("stopped: {error:#}"),
            Ok(None) => WAITS.into(),
            Err(error) => format!("refused: {error:#}"),
        }
    }

    #[track_caller]
    pub(crate) fn reaches_its_goal(&self) {
        says(&self.run(), &["reached its goal"]);
    }

    pub(crate) fn asked(&self) -> Vec<String> {
        self.tasks.borrow().iter().map(|task| task.name.clone()).collect()
    }

    /// The text of each turn that had this prompt.
    pub(crate) fn briefs(&self, prompt: &str) -> Vec<String> {
        self.tasks.borrow().iter().filter(|task| task.name == prompt).map(|task| task.brief.clone()).collect()
    }

    pub(crate) fn answer(&self, words: &str) {
        let gate = self.read("p/BLOCKED.md").replacen("AWAITING_OPERATOR", "ANSWERED", 1);
        self.write("p/BLOCKED.md", &(gate + words));
    }

    pub(crate) fn add_origin(&self) {
        self.sh("git clone -q --bare . ../origin.git; git remote add origin ../origin.git");
    }
}

impl Deref for Lab {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.repo
    }
}

pub(crate) struct Folder(pub(crate) PathBuf);

impl Folder {
    pub(crate) fn write(&self, file: &str, text: &str) {
        workhorse_files::replace_unsynced(&self.0.join(file), text).unwrap();
    }

    pub(crate) fn read(&self, file: impl AsRef<Path>) -> String {
        fs_err::read_to_string(self.0.join(file)).unwrap()
    }

    pub(crate) fn edit(&self, file: &str, from: &str, to: &str) {
        says(&self.read(file), &[from]);
        self.write(file, &self.read(file).replacen(from, to, 1));
    }

    #[track_caller]
    pub(crate) fn sh(&self, text: &str) -> String {
        let shell = Exec::shell(format!("set -e\n{text}")).dir(&self.0).env("GIT_CONFIG_GLOBAL", "/dev/null");
        let output = shell.run().unwrap();
        assert!(output.success(), "`{text}` failed: {}", output.tail(2000));
        output.stdout.text().trim_end().to_owned()
    }

    pub(crate) fn add_gate(&self, gate: &str) {
        self.write("p/README.md", &format!("{}| **{gate}** | Test |\n", self.read("p/README.md")));
        self.edit("p/PROGRESS.md", "|---|---|\n", &format!("|---|---|\n| {gate} | NOT STARTED |\n"));
        let document = "## 4. Success gate\n\nAt least 0.9.\n\n## 7. Result slot\n";
        self.write(&format!("p/{gate}_test.md"), &format!("# {gate}\n\n{document}"));
    }

    pub(crate) fn set_status(&self, gate: &str, status: &str) {
        let (progress, start) = (self.read("p/PROGRESS.md"), format!("| {gate} |"));
        let row = progress.lines().find(|line| line.starts_with(&start)).unwrap();
        self.edit("p/PROGRESS.md", row, &format!("{start} {status} |"));
    }

    /// The seed is the last digit of the score.
    pub(crate) fn build(&self, root: &str, gate: &str, score: &str) -> Value {
        let script = format!(r#"echo "{{\"score\": {score}$SEED, \"control\": 0.1}}" > "$METRICS""#);
        self.write(&format!("{root}/experiments/{gate}/run.sh"), &script);
        json!({ "status": "ok", "notes": "I saw 0.777." })
    }

    /// The first number after these words.
    fn number(&self, file: &str, after: &str) -> String {
        let text = self.read(file);
        let digits =
            text.split(after).nth(1).unwrap().chars().take_while(|c| c.is_ascii_digit() || *c == '.');
        digits.collect::<String>().trim_end_matches('.').into()
    }

    /// Every gate but the first measures the target.
    pub(crate) fn restated(&self) -> Value {
        let gates = ["G0", "G1", "G2", "G3"]
            .into_iter()
            .filter(|gate| self.0.join(format!("p/{gate}_test.md")).exists());
        let gates = gates.map(|gate| {
            let pass = format!("score >= {}", self.number(&format!("p/{gate}_test.md"), "At least "));
            json!({
                "gate": gate, "seeds": [1, 2, 3], "pass": [pass], "kill": ["score < 0.5"], "report": ["control"],
                "measures_target": gate != "G0",
            })
        });
        let target = format!("score >= {}", self.number("p/README.md", "Threshold | "));
        json!({ "target": [target], "gates": gates.collect::<Vec<_>>() })
    }

    /// A judge quotes the experiment, unless the test has said what it quotes.
    fn with_evidence(&self, task: &Task, mut reply: Value) -> Value {
        if task.name == CHECK && reply.is_object() && reply.get("evidence").is_none() {
            let file = self.sh("git ls-files '*.sh' 2>/dev/null || find . -name '*.sh'");
            let file = file.lines().next().unwrap();
            let line = self.read(file).lines().rfind(|it| !it.starts_with('#')).unwrap().to_owned();
            let subjects = task.brief.lines().filter_map(|it| it.strip_prefix("- of `")?.split('`').next());
            reply["evidence"] = subjects.map(|of| json!({ "of": of, "file": file, "line": line })).collect();
        }
        reply
    }

    /// What a good agent does, from the prompt's title and the files alone.
    fn diligently(&self, task: &Task) -> Value {
        let gate = task.brief.lines().next().unwrap().rsplit(' ').next().unwrap();
        match task.name.as_str() {
            RESTATE => return self.restated(),
            IMPLEMENT | REWORK => {
                let root = task.brief.split("/experiments/").next().unwrap().rsplit('`').next().unwrap();
                return self.build(root, gate, GOOD);
            }
            CHECK => return check("approved"),
            GOAL => return json!({ "verdict": "reached" }),
            LEAD => return json!({ "verdict": "revive", "apparatus_fix": "Fix the loader." }),
            REVIVE => {}
            EXTEND => self.add_gate(&format!("G{}", self.read("p/README.md").matches("**G").count())),
            other => panic!("no test says how to answer `{other}`"),
        }
        json!("Written.")
    }
}

/// The reply of a judge that found no shortcut.
pub(crate) fn check(status: &str) -> Value {
    let flags =
        json!({ "lookup_flag": false, "oracle_route_flag": false, "repair_flag": false, "leak_flag": false });
    json!({ "status": status, "anti_shortcut_flags": flags, "zero_weights_changes_output": null, "failed_criteria": [] })
}

#[track_caller]
pub(crate) fn says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in: {text}");
    }
}
