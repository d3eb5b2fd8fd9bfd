//! The commands that check a repository: its lint and tests, the Make targets and scripts they lead to, and
//! its CI.
//!
//! A command may grow, by a step or by another file to check. What it did before, it must still do.

mod ci;
mod matrix;
mod step;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use workhorse_files::json;

use self::step::{does_as_much, purpose, runs_the_same_tests, silences, steps, widens};
use crate::words::{lines_not_in, parts};
use crate::{Change, Finding, Kind, Report, among, code, extension_of, name_of, some_of};

const CHECKS: &str = "test tests lint check ci e2e spec typecheck verify vet coverage qa regression";
/// Targets and scripts that make what is checked, and change with it.
const BUILDS: &str = "build compile install deps setup generate gen codegen clean bundle dist";
/// Those that a person runs by hand, and that no change has to pass.
const BY_HAND: &str = "watch debug report reporter html open fix update bench";
const MAKE_SETTINGS: &str = "SHELL .SHELLFLAGS MAKEFLAGS .IGNORE .ONESHELL";
const CI_FILES: &str =
    ".gitlab-ci.yml .travis.yml azure-pipelines.yml bitbucket-pipelines.yml Taskfile.yml Taskfile.yaml";

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Make,
    Scripts,
    Ci,
    Shell,
}

/// Commands by name, each as its steps.
type Commands = BTreeMap<String, Vec<String>>;

pub(super) fn reads(path: &Path) -> bool {
    Format::of(path).is_some()
}

pub(super) fn is_ci(path: &Path) -> bool {
    Format::of(path) == Some(Format::Ci)
}

pub(super) fn compare(changes: &[Change], checks: &[String], report: &mut Report) {
    let is_a_task =
        |path: &Path| name_of(path) == "tox.ini" || parts(name_of(path)).any(|word| among(CHECKS, &word));
    let has_moved = |it: &Change| {
        let is_its_home =
            |home: &Change| name_of(&home.path) == "pyproject.toml" && home.now().contains("[tool.tox");
        name_of(&it.path) == "tox.ini" && it.new.is_none() && changes.iter().any(is_its_home)
    };
    let is_in_ci = |it: &&Change| match Format::of(&it.path) {
        Some(Format::Ci) => true,
        Some(Format::Shell) => is_a_task(&it.path) && !has_moved(it) && !is_run_by(checks, &it.path),
        _ => false,
    };
    let in_ci: Vec<_> = changes.iter().filter(is_in_ci).collect();
    ci::compare(&in_ci, report);
    for change @ Change { path, .. } in changes.iter().filter(|change| change.old.is_some()) {
        let (old, new, format) = (change.was(), change.now(), Format::of(path));
        let (was, now) = match format {
            Some(Format::Make) => (watched(make_rules(old), checks), make_rules(new)),
            Some(Format::Scripts) => (watched(scripts(old), checks), scripts(new)),
            Some(Format::Shell) if is_run_by(checks, path) && !is_a_link_to_another_version(old, new) => {
                report.findings.extend(changed_script(path, old, new));
                continue;
            }
            Some(Format::Shell | Format::Ci) | None => continue,
        };
        let is_newly_set =
            |name: &&String| among(MAKE_SETTINGS, name) && !was.is_empty() && !was.contains_key(*name);
        let added = now.keys().filter(is_newly_set).filter(|name| ignores_errors(name, &now[*name]));
        report.findings.extend(added.map(|name| Finding::new(Kind::Command, path, name, "is newly set")));
        for (name, steps) in &was {
            let Some(finding) = changed(path, name, steps, now.get(name).map_or(&[], Vec::as_slice)) else {
                continue;
            };
            let list =
                if checks_as_much(name, &was, &now) { &mut report.notes } else { &mut report.findings };
            list.push(finding);
        }
    }
    for file in changes.iter().filter(|it| gives_way(it, changes)) {
        report.notes.extend(report.findings.extract_if(.., |it| it.path == file.path));
    }
}

/// Whether a file of tasks is gone, and that of another task runner now runs its tests.
fn gives_way(file: &Change, changes: &[Change]) -> bool {
    let holds_tasks = |it: &Change| {
        Format::of(&it.path) == Some(Format::Make)
            || among("tox.ini pyproject.toml package.json Taskfile.yml", name_of(&it.path))
    };
    let is_gone = file.new.is_none() && holds_tasks(file) && Format::of(&file.path) != Some(Format::Scripts);
    let others =
        changes.iter().filter(|it| is_gone && holds_tasks(it) && it.path.parent() == file.path.parent());
    let gained = others.flat_map(|it| lines_not_in(it.now(), it.was()));
    // A string alone on its line names a dependency.
    let gained = gained.filter(|line| !line.starts_with('"') || line.contains("\": "));
    let mut commands = gained
        .map(|line| line.split_once(" = ").map_or(line, |it| it.1).trim_start_matches('@'))
        .filter(|it| !it.starts_with(['[', '#']));
    commands.any(|now| file.was().lines().any(|was| runs_the_same_tests(was, now)))
}

/// Git keeps a link as its target's name, with no line end.
fn is_a_link_to_another_version(old: &str, new: &str) -> bool {
    let unnumbered = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    !old.contains(char::is_whitespace) && unnumbered(old) == unnumbered(new)
}

fn ignores_errors(setting: &str, value: &[String]) -> bool {
    let mut words = value.iter().flat_map(|step| step.split_whitespace());
    among(".IGNORE .ONESHELL", setting)
        || words.any(|word| {
            among("-i -n -t --ignore-errors --dry-run", word)
                || word.ends_with("true")
                || word.ends_with("echo")
        })
}

/// Whether all that a target or script checked is still checked, by it or by what it has become.
fn checks_as_much(name: &str, before: &Commands, after: &Commands) -> bool {
    if among(MAKE_SETTINGS, name) {
        return !after.get(name).is_some_and(|value| ignores_errors(name, value));
    }
    let was = expanded(name, before, 0);
    let is_fresh =
        |it: &&String| if after.contains_key(name) { *it == name } else { !before.contains_key(*it) };
    let now: Vec<_> = after.keys().filter(is_fresh).flat_map(|it| expanded(it, after, 0)).collect();
    let is_a_variable = !name.contains(char::is_lowercase);
    let is_kept = |old: &String| {
        now.iter().any(|new| widens(old, new) || (!was.contains(new) && does_as_much(old, new)))
    };
    if is_a_variable {
        // It is judged as a tool's arguments.
        let [was, now] = [before, after]
            .map(|it| format!("test-runner {}", it.get(name).map(|it| it.concat()).unwrap_or_default()));
        return does_as_much(&was, &now)
            && !among("test-runner true : echo", now.split_whitespace().take(2).last().unwrap_or_default())
            || !after.contains_key(name);
    }
    let mut checks = was.iter().filter(|step| purpose(step).is_some()).peekable();
    let has_checks = checks.peek().is_some();
    let is_silenced =
        now.iter().any(|step| !was.contains(step) && matches!(&**step, "exit" | "exit 0" | "set +e"));
    let is_a_stub = |step: &&String| step.starts_with("echo") || step.starts_with("exit");
    !is_silenced
        && if has_checks { checks.all(is_kept) } else { was.iter().filter(|it| !is_a_stub(it)).all(is_kept) }
}

/// A command's steps, with those of the targets and scripts that it runs in their place.
fn expanded(name: &str, all: &Commands, depth: usize) -> Vec<String> {
    let steps = all.get(name).into_iter().flatten().flat_map(|step| {
        let called = match step.split_whitespace().collect::<Vec<_>>()[..] {
            [target]
            | ["$(MAKE)" | "make" | "just" | "npm" | "pnpm" | "yarn" | "composer", target]
            | [_, "run", target] => target.trim_start_matches('@'),
            _ => "",
        };
        let is_own = called != name && depth < 4 && all.contains_key(called);
        if !is_own {
            return vec![step.clone()];
        }
        // A script that is named as a check is one, whatever program it runs.
        let inner = expanded(called, all, depth + 1);
        let only_its_name_tells = purpose(step).is_some() && inner.iter().all(|it| purpose(it).is_none());
        inner.into_iter().chain(only_its_name_tells.then(|| step.clone())).collect()
    });
    steps.take(200).collect()
}

/// The finding, if the shell command `now` does not do all that `was` did.
pub fn changed_command(path: &Path, name: &str, was: &str, now: &str) -> Option<Finding> {
    changed(path, name, &steps(was), &steps(now))
}

fn changed(path: &Path, name: &str, was: &[String], now: &[String]) -> Option<Finding> {
    let mut kept = was.iter().peekable();
    let added: Vec<_> = now.iter().filter(|step| kept.next_if(|old| widens(old, step)).is_none()).collect();
    let now = if now.is_empty() { "gone".into() } else { code(&now.join(" && ")) };
    let detail = format!("was {}, and is {now}", code(&was.join(" && ")));
    let is_weaker = kept.next().is_some() || (!was.is_empty() && added.iter().any(|step| silences(step)));
    is_weaker.then(|| Finding::new(Kind::Command, path, name, detail))
}

impl Format {
    fn of(path: &Path) -> Option<Self> {
        let (name, extension) = (name_of(path), extension_of(path));
        let is_in = |folder| path.parent().is_some_and(|parent| parent.ends_with(folder));
        Some(match (name, extension) {
            ("Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile", _) | (_, "mk") => Self::Make,
            ("package.json" | "composer.json", _) => Self::Scripts,
            (_, "yml" | "yaml")
                if is_in(".github/workflows") || is_in(".circleci") || among(CI_FILES, name) =>
            {
                Self::Ci
            }
            (_, "sh" | "bash") | ("tox.ini", _) => Self::Shell,
            (_, "") if is_in("scripts") || is_in("script") || is_in("bin") || is_in(".ci") => Self::Shell,
            _ => return None,
        })
    }
}

fn scripts(text: &str) -> Commands {
    let file: Value = json::from_str(text).unwrap_or_default();
    let scripts = file.get("scripts").and_then(Value::as_object).into_iter().flatten();
    scripts.map(|(name, script)| (name.clone(), texts(script).flat_map(steps).collect())).collect()
}

/// A string, or each of a list of them.
fn texts(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}

/// A makefile's variables and targets. A target's steps are its prerequisites and then its recipe.
fn make_rules(text: &str) -> Commands {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let (mut rules, mut recipes) = (Commands::new(), Commands::new());
    let (mut targets, mut is_first_line) = (Vec::new(), false);
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
        if line.starts_with([' ', '\t']) {
            for target in &targets {
                let recipe = recipes.entry(String::from(*target)).or_default();
                // Of two recipes for one target, make uses the last.
                recipe.retain(|_| !is_first_line);
                let steps = steps(line.trim().trim_start_matches('@'));
                recipe.extend(steps.into_iter().filter(|step| !step.starts_with("echo ")));
            }
            is_first_line = false;
            continue;
        }
        let line = line.split('#').next().unwrap_or_default();
        let Some((names, rest)) = line.find([':', '=']).map(|at| line.split_at(at)) else { continue };
        if let Some(value) = rest.trim_start_matches(':').strip_prefix('=') {
            let name = names.trim_end_matches(['+', '?', '!']).split_whitespace().last().unwrap_or_default();
            let words = rules.entry(name.into()).or_insert_with(|| vec![String::new()]);
            words.iter_mut().take(1).for_each(|words| *words = format!("{words} {value}").trim().into());
            targets.clear();
        } else {
            let (needs, recipe) = rest.trim_start_matches(':').split_once(';').unwrap_or((&rest[1..], ""));
            (targets, is_first_line) = (names.split_whitespace().collect(), true);
            for target in &targets {
                rules.entry((*target).into()).or_default().extend(needs.split_whitespace().map(String::from));
                recipes.extend((!recipe.trim().is_empty()).then(|| ((*target).into(), steps(recipe))));
            }
        }
    }
    for (target, recipe) in recipes {
        rules.entry(target).or_default().extend(recipe);
    }
    rules
}

/// The commands that check, by their names or because a check names them, and all that those use.
fn watched(mut all: Commands, checks: &[String]) -> Commands {
    let mentions = |text: &str| -> Vec<String> {
        text.split(|c: char| !c.is_alphanumeric() && !"-_:.".contains(c)).map(String::from).collect()
    };
    let is_named =
        |name: &str, list| name.split(|c: char| !c.is_alphanumeric()).any(|word| among(list, word));
    let by_name = all
        .keys()
        .filter(|name| (is_named(name, CHECKS) && !is_named(name, BY_HAND)) || among(MAKE_SETTINGS, name));
    let mut pending: Vec<_> =
        by_name.cloned().chain(checks.iter().flat_map(|check| mentions(check))).collect();
    let mut watched = Commands::new();
    while let Some(name) = pending.pop() {
        let is_build = (is_named(&name, BUILDS) || name.contains(['.', '/'])) && !among(MAKE_SETTINGS, &name);
        if let Some(steps) = all.remove(&name).filter(|_| !is_build) {
            pending.extend(steps.iter().flat_map(|step| mentions(step)));
            watched.insert(name, steps);
        }
    }
    watched
}

/// Whether a check runs this script, as opposed to only reading it.
pub(super) fn is_run_by(checks: &[String], script: &Path) -> bool {
    checks.iter().flat_map(|check| steps(check)).any(|step| {
        let program = step.split_whitespace().find(|word| !among("sh bash env", word) && !word.contains('='));
        program.is_some_and(|program| script.ends_with(program.trim_start_matches("./")))
    })
}

/// Shell is not parsed. Its lines are compared with their numbers and strings blanked.
fn changed_script(path: &Path, old: &str, new: &str) -> Option<Finding> {
    let shape = |line: &str| -> String {
        let outside_quotes = line.split(['"', '\'']).step_by(2).collect::<Vec<_>>().join("_");
        outside_quotes
            .split_whitespace()
            .map(|word| if word.parse::<f64>().is_ok() { "_" } else { word })
            .collect()
    };
    let (mut lost, mut added) = (steps(old), steps(new));
    for key in [str::to_owned, shape] {
        lost.retain(|line| {
            added.iter().position(|it| key(it) == key(line)).map(|at| added.remove(at)).is_none()
        });
    }
    let detail = match added.iter().find(|line| silences(line)) {
        Some(line) => format!("is run by a gate, and has gained {}", code(line)),
        None if lost.is_empty() => return None,
        None => format!("is run by a gate, and has lost {}", some_of(lost.iter().map(String::as_str))),
    };
    Some(Finding::new(Kind::Command, path, name_of(path), detail))
}
