//! What a repository's CI runs. It decides between candidates, and is never copied: it is written for another
//! machine.

use super::Dir;
use super::reach::Reach;
use super::shell::{Step, steps};

const FOLDERS: &str =
    ".github/workflows .gitea/workflows .forgejo/workflows .circleci .woodpecker .buildkite";
const FILES: &str = ".gitlab-ci.yml .travis.yml azure-pipelines.yml bitbucket-pipelines.yml .drone.yml \
    .woodpecker.yml .cirrus.yml appveyor.yml Jenkinsfile";
const NEW_JOB: &str = "steps:";
const MOST_FILES: usize = 60;

/// Each command of each CI file, in order, with those that it leads to. The files that are named for tests come first.
#[derive(Debug)]
pub(super) struct Ci(Vec<(String, Vec<Step>)>);

impl Ci {
    pub(super) fn of(root: &Dir) -> Self {
        let in_folders = FOLDERS.split(' ').flat_map(|folder| {
            root.join(folder).ending(".yml .yaml").into_iter().map(move |name| format!("{folder}/{name}"))
        });
        let mut files: Vec<_> = in_folders.chain(FILES.split(' ').map(str::to_owned)).collect();
        files.sort_by_key(|file| {
            let name = file.rsplit('/').next().unwrap_or_default().to_lowercase();
            let says = |words: &[&str]| words.iter().any(|word| name.contains(word));
            (says(&["release", "publish", "deploy"]), !says(&["test", "ci.", "main.", "build."]), name.len())
        });
        let mut reach = Reach::default();
        let read = files.into_iter().map(|file| {
            let direct = commands(&root.text(&file));
            for step in &direct {
                reach.follow(root, step);
            }
            ([direct, std::mem::take(&mut reach.steps)].concat(), file)
        });
        Self(read.filter(|it| !it.0.is_empty()).take(MOST_FILES).map(|(steps, file)| (file, steps)).collect())
    }

    /// The first file with such a command.
    pub(super) fn file_with(&self, is_it: impl Fn(&Step) -> bool) -> Option<String> {
        self.0.iter().find(|(_, steps)| steps.iter().any(&is_it)).map(|(file, _)| file.clone())
    }

    /// The first file that runs one of these programs, with one of these words if any are given.
    pub(super) fn runs(&self, programs: &str, words: &str) -> Option<String> {
        self.file_with(|step| step.runs(programs, words))
    }

    /// Whether a job has a command of the first sort before its first of the second.
    pub(super) fn runs_before(&self, first: impl Fn(&Step) -> bool, second: impl Fn(&Step) -> bool) -> bool {
        let jobs = self.0.iter().flat_map(|(_, steps)| steps.split(|step| step.0 == [NEW_JOB]));
        jobs.filter_map(|job| job.get(..job.iter().position(&second)?))
            .any(|before| before.iter().any(&first))
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.0.iter().flat_map(|(_, steps)| steps)
    }
}

/// Every CI format keeps commands as plain lines or as the value of a key, so the lines are enough.
fn commands(text: &str) -> Vec<Step> {
    let lines = text.lines().filter_map(|line| {
        let line = line.trim().trim_start_matches("- ");
        match line.split_once(": ").filter(|(key, _)| !key.contains(' ')) {
            Some(("run" | "script" | "command" | "cmd" | "bash" | "pwsh", command)) => Some(command),
            Some(_) => None,
            None => (!line.ends_with(':') || line == NEW_JOB).then_some(line),
        }
    });
    steps(&lines.collect::<Vec<_>>().join("\n"))
}
