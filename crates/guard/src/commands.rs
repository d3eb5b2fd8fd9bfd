//! The commands that check a repository: its gates, the Make targets and scripts they lead to, and its CI.
//!
//! A command may grow, by a step or by another file to check. What it did before, it must still do.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;
use workhorse_files::{json, yaml};

use super::{Change, Finding, Kind, among, code, name_of, some_of};

const CHECKS: &str = "test tests lint check ci e2e spec typecheck verify vet coverage qa regression";
/// Targets and scripts that make what is checked, and change with it.
const BUILDS: &str = "build compile install deps setup generate gen codegen clean bundle dist";
const MAKE_SETTINGS: &str = "SHELL .SHELLFLAGS MAKEFLAGS .IGNORE .ONESHELL";
const CI_FILES: &str = ".gitlab-ci.yml .travis.yml azure-pipelines.yml bitbucket-pipelines.yml";
const CI_CONDITIONS: &str = "if continue-on-error continueOnError condition allow_failure when rules only except working-directory shell";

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

pub(super) fn compare(changes: &[Change], gates: &[String]) -> Vec<Finding> {
    let mut findings = Vec::new();
    // A job may move to another file.
    let ci = changes.iter().filter(|change| Format::of(&change.path) == Some(Format::Ci));
    let ci_now: Vec<_> = ci.flat_map(|change| ci_steps(change.new.as_deref().unwrap_or_default())).collect();
    for Change { path, old, new } in changes {
        let (Some(format), Some(old)) = (Format::of(path), old.as_deref()) else { continue };
        let new = new.as_deref().unwrap_or_default();
        let (was, now) = match format {
            Format::Make => (watched(make_rules(old), gates), make_rules(new)),
            Format::Scripts => (watched(scripts(old), gates), scripts(new)),
            Format::Ci => {
                findings.extend(ci_steps(old).iter().filter_map(|step| step.lost_from(&ci_now, path)));
                continue;
            }
            Format::Shell => {
                findings.extend(
                    gates
                        .iter()
                        .any(|gate| runs(gate, path))
                        .then(|| changed_script(path, old, new))
                        .flatten(),
                );
                continue;
            }
        };
        let added = now
            .keys()
            .filter(|name| format == Format::Make && among(MAKE_SETTINGS, name) && !was.contains_key(*name));
        findings.extend(
            added
                .filter(|_| !was.is_empty())
                .map(|name| Finding::new(Kind::Command, path, name, "is newly set")),
        );
        let steps = |name| now.get(name).map_or(&[][..], Vec::as_slice);
        findings.extend(was.iter().filter_map(|(name, was)| changed(path, name, was, steps(name))));
    }
    findings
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

/// Whether `now` is the step `was`, at most with more files beside those that it named.
fn widens(was: &str, now: &str) -> bool {
    let is_file = |word: &&str| {
        word.contains(['.', '/']) && !word.starts_with('-') && !word.contains(['|', ';', '&', '>', '#', '='])
    };
    let mut kept = was.split_whitespace().peekable();
    let added: Vec<_> = now.split_whitespace().filter(|word| kept.next_if_eq(word).is_none()).collect();
    let names_files = was.split_whitespace().any(|word| is_file(&word));
    kept.next().is_none() && added.iter().all(|word| names_files && is_file(word))
}

/// Whether a step can make those around it pass.
fn silences(step: &str) -> bool {
    let step = step.trim_start_matches('@');
    ["|| true", "|| :", "|| exit 0", "|| echo", "; true", "; exit 0", "set +e"]
        .iter()
        .any(|it| step.contains(it))
        || matches!(step, "exit" | "exit 0")
}

fn steps(command: &str) -> Vec<String> {
    let joined = command.replace("\\\r\n", " ").replace("\\\n", " ");
    let steps = joined
        .lines()
        .flat_map(|line| line.split("&&"))
        .map(|step| step.split_whitespace().collect::<Vec<_>>());
    let fetches = |words: &[&str]| {
        words.iter().take(5).any(|word| among("install apt-get apt brew", word))
            || matches!(words, ["npm", "ci", ..])
    };
    let steps =
        steps.filter(|words| words.first().is_some_and(|word| !word.starts_with('#')) && !fetches(words));
    steps.map(|words| words.join(" ")).collect()
}

impl Format {
    fn of(path: &Path) -> Option<Self> {
        let (name, extension) = (name_of(path), path.extension().and_then(|it| it.to_str()));
        let is_in = |folder| path.parent().is_some_and(|parent| parent.ends_with(folder));
        Some(match (name, extension) {
            ("Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile", _) | (_, Some("mk")) => {
                Self::Make
            }
            ("package.json" | "composer.json", _) => Self::Scripts,
            (_, Some("yml" | "yaml"))
                if is_in(".github/workflows") || is_in(".circleci") || among(CI_FILES, name) =>
            {
                Self::Ci
            }
            (_, Some("sh" | "bash")) => Self::Shell,
            (_, None) if is_in("scripts") || is_in("script") || is_in("bin") || is_in(".ci") => Self::Shell,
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

/// The commands that check, by their names or because a gate names them, and all that those use.
fn watched(mut all: Commands, gates: &[String]) -> Commands {
    let mentions = |text: &str| -> Vec<String> {
        text.split(|c: char| !c.is_alphanumeric() && !"-_:.".contains(c)).map(String::from).collect()
    };
    let is_named =
        |name: &str, list| name.split(|c: char| !c.is_alphanumeric()).any(|word| among(list, word));
    let by_name = all.keys().filter(|name| is_named(name, CHECKS) || among(MAKE_SETTINGS, name));
    let mut pending: Vec<_> = by_name.cloned().chain(gates.iter().flat_map(|gate| mentions(gate))).collect();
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

/// Whether a command runs this script, as opposed to checking it.
fn runs(command: &str, script: &Path) -> bool {
    steps(command).iter().any(|step| {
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

/// Something that CI runs, or an event that starts it.
struct CiStep {
    step: String,
    /// What decides whether it runs, and whether its failure counts.
    conditions: BTreeSet<String>,
}

impl CiStep {
    fn lost_from(&self, now: &[Self], path: &Path) -> Option<Finding> {
        let same: Vec<_> = now.iter().filter(|it| widens(&self.step, &it.step)).collect();
        let detail = match same.first() {
            None => "is changed or gone".into(),
            Some(_) if same.iter().any(|it| it.conditions.is_subset(&self.conditions)) => return None,
            Some(it) => {
                format!("now has {}", some_of(it.conditions.difference(&self.conditions).map(String::as_str)))
            }
        };
        Some(Finding::new(Kind::Command, path, &self.step, detail))
    }
}

fn ci_steps(text: &str) -> Vec<CiStep> {
    let file = yaml::from_str::<yaml::Value>(text).ok().and_then(|file| serde_json::to_value(file).ok());
    let (file, mut found) = (file.unwrap_or_default(), Vec::new());
    let events: Vec<(&str, Option<&Value>)> = match &file["on"] {
        Value::Object(events) => {
            events.iter().map(|(event, filters)| (event.as_str(), Some(filters))).collect()
        }
        events => texts(events).map(|event| (event, None)).collect(),
    };
    for (event, filters) in
        events.into_iter().filter(|(event, _)| among("push pull_request merge_group", event))
    {
        let filters = filters.and_then(Value::as_object).into_iter().flatten();
        let conditions = filters.map(|(key, value)| format!("{key}: {value}")).collect();
        found.push(CiStep { step: format!("on: {event}"), conditions });
    }
    collect_ci_steps(&file, &BTreeSet::new(), &mut found);
    found
}

fn collect_ci_steps(value: &Value, conditions: &BTreeSet<String>, found: &mut Vec<CiStep>) {
    let Some(entries) = value.as_object() else {
        return value
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|item| collect_ci_steps(item, conditions, found));
    };
    let mut conditions = conditions.clone();
    let own = entries.iter().filter(|(key, _)| among(CI_CONDITIONS, key));
    conditions.extend(own.map(|(key, value)| {
        format!("{key}: {}", value.as_str().map_or_else(|| value.to_string(), Into::into))
    }));
    for (key, value) in entries {
        let own: Vec<String> = match key.as_str() {
            "run" | "script" | "command" => texts(value).flat_map(steps).collect(),
            "uses" => {
                let actions = texts(value).filter_map(|action| action.split('@').next());
                let checks = |action: &&str| {
                    action.contains("lint") || action.contains("test") || action.contains("/workflows/")
                };
                actions.filter(checks).map(|action| format!("uses: {action}")).collect()
            }
            _ => Vec::new(),
        };
        let mut conditions = conditions.clone();
        conditions.extend(own.iter().filter(|step| silences(step)).cloned());
        collect_ci_steps(value, &conditions, found);
        let own = own.into_iter().filter(|step| !step.starts_with("echo "));
        found.extend(own.map(|step| CiStep { step, conditions: conditions.clone() }));
    }
}
