//! All that a command would run, through scripts, targets and their prerequisites.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use super::recipes::Recipes;
use super::shell::{Harm, Step, steps};
use super::{Dir, among, node};

const MOST_TASKS: usize = 400;

/// The simple commands that a command leads to.
#[derive(Debug, Default)]
pub(super) struct Reach {
    pub(super) steps: Vec<Step>,
    seen: BTreeSet<(PathBuf, &'static str, String)>,
    manifests: BTreeMap<PathBuf, Rc<serde_json::Value>>,
    recipes: BTreeMap<(PathBuf, &'static str), Option<Rc<Recipes>>>,
}

impl Reach {
    /// The command's own words are not among the steps, so a task that only prints has none.
    pub(super) fn of(dir: &Dir, command: &str) -> Self {
        let mut reach = Self::default();
        for step in steps(command) {
            reach.follow(dir, &step);
        }
        reach
    }

    pub(super) fn harm(&self) -> Option<Harm> {
        self.steps.iter().filter_map(Step::harm).max()
    }

    pub(super) fn runs(&self, programs: &str, words: &str) -> bool {
        self.steps.iter().any(|step| step.runs(programs, words))
    }

    fn shell(&mut self, dir: &Dir, text: &str) {
        for line in text.lines() {
            let mut here = dir.clone();
            for step in steps(line) {
                if let [cd, folder] = &step.0[..]
                    && cd == "cd"
                {
                    here = here.join(folder);
                }
                self.follow(&here, &step);
                self.steps.push(step);
            }
        }
    }

    fn is_new(&mut self, dir: &Dir, tool: &'static str, name: &str) -> bool {
        self.seen.len() < MOST_TASKS && self.seen.insert((dir.folder.clone(), tool, name.to_owned()))
    }

    pub(super) fn follow(&mut self, dir: &Dir, step: &Step) {
        for program in ["make", "just"] {
            if let Some(words) = step.after(program) {
                let dir = moved(dir, words, "-C --directory");
                for target in words {
                    self.target(&dir, program, target);
                }
            }
        }
        if let Some(words) =
            step.after("npm pnpm yarn bun npm-run-all npm-run-all2 run-s run-p turbo lerna nx")
        {
            let dir = moved(dir, words, "--prefix --cwd --dir -C");
            let is_for_members = step.runs("turbo lerna nx", "")
                || step.has("-r --recursive --workspaces -ws workspaces workspace --workspace --filter -F");
            let dirs = if is_for_members { node::members(&dir) } else { vec![dir] };
            // `bun test` is Bun's own runner, and what follows `exec` is a program.
            let is_builtin = step.after("bun").is_some_and(|it| it.first().is_some_and(|it| it == "test"));
            let names = words.iter().take_while(|it| !among("-- exec dlx install ci", it) && !is_builtin);
            for name in names.map(|name| name.trim_start_matches("--target=")) {
                for dir in &dirs {
                    self.script(dir, name);
                }
            }
        }
        for name in
            step.0.iter().filter_map(|word| word.split_once(':')).filter(|it| among("npm pnpm yarn", it.0))
        {
            self.script(dir, name.1);
        }
        let referred = step.0.first().and_then(|word| word.strip_prefix('@'));
        let named = step.after("composer @composer").unwrap_or_default().iter().map(String::as_str);
        for name in named.chain(referred) {
            if self.is_new(dir, "composer", name) {
                self.shell(
                    dir,
                    &workhorse_files::json::strings(&dir.json("composer.json")["scripts"][name]).join("\n"),
                );
            }
        }
        let program =
            step.0.iter().find(|word| !word.contains('=') && !among("sh bash exec env -e -x", word));
        if let Some(file) = program.filter(|file| !file.starts_with('/') && file.contains(['/', '.']))
            && self.is_new(dir, "sh", file)
        {
            let text = dir.text(file);
            let is_shell = text.lines().next().is_some_and(|it| it.starts_with("#!") && it.contains("sh"));
            if (is_shell || file.rsplit('.').next() == Some("sh")) && !step.runs("gradlew mvnw", "") {
                self.shell(dir, &text.replace("\\\n", " "));
            }
        }
    }

    fn target(&mut self, dir: &Dir, program: &'static str, name: &str) {
        let recipes = self.recipes.entry((dir.folder.clone(), program));
        let recipes = recipes.or_insert_with(|| Recipes::of(dir, program).map(Rc::new)).clone();
        if let Some((needs, text)) = recipes.and_then(|it| it.target(name))
            && self.is_new(dir, program, name)
        {
            for need in &needs {
                self.target(dir, program, need);
            }
            self.shell(dir, &text);
        }
    }

    /// Runs the scripts of a `package.json` that a name or a pattern such as `lint:*` stands for.
    fn script(&mut self, dir: &Dir, pattern: &str) {
        if pattern.starts_with('-') || pattern == "run" {
            return;
        }
        // pnpm takes a regular expression, which nearly always gives only the start of the names.
        let is_in_name = |c: char| c.is_alphanumeric() || ":-_".contains(c);
        let start = pattern.strip_prefix("/^").and_then(|it| it.split(|c| !is_in_name(c)).next());
        let pattern = &*start.map_or_else(|| pattern.to_owned(), |start| format!("{start}**"));
        let manifest = self.manifests.entry(dir.folder.clone());
        let manifest = manifest.or_insert_with(|| Rc::new(dir.json("package.json"))).clone();
        let matches = |name: &str| match pattern.split_once('*') {
            Some((start, _)) => {
                !start.is_empty()
                    && name
                        .strip_prefix(start)
                        .is_some_and(|rest| pattern.contains("**") || !rest.contains(':'))
            }
            None => name == pattern,
        };
        let scripts = &manifest["scripts"];
        for name in scripts.as_object().into_iter().flat_map(|all| all.keys()).filter(|name| matches(name)) {
            if self.is_new(dir, "npm", name) {
                for stage in ["pre", "", "post"] {
                    self.shell(dir, scripts[format!("{stage}{name}")].as_str().unwrap_or_default());
                }
            }
        }
    }
}

/// The folder that one of these flags sends a tool to.
fn moved(dir: &Dir, words: &[String], flags: &str) -> Dir {
    words
        .windows(2)
        .find(|pair| among(flags, &pair[0]))
        .map_or_else(|| dir.clone(), |pair| dir.join(&pair[1]))
}
