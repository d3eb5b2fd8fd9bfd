//! The steps of CI that test or lint, and what decides whether they run and count.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use workhorse_files::yaml;

use super::step::{does_as_much, purpose, silences, steps, widens};
use super::{matrix, texts};
use crate::words::{identifiers, lines_not_in, parts};
use crate::{Change, Finding, Kind, Report, among, extension_of, some_of};

const MAY_FAIL: &str = "continue-on-error continueOnError allow_failure";
const CONDITIONS: &str = "if condition when rules only except";
/// A condition with one of these spreads the work over jobs, or orders it.
const ROUTINE: &str = "matrix runner always cancelled success succeeded steps needs inputs draft repository repository_owner on_success";
const TRUNKS: &str = "main master develop dev trunk default";

/// Something that CI runs, or an event that starts it.
#[derive(PartialEq)]
struct Step {
    text: String,
    job: String,
    /// What may keep it from running, or its failure from counting.
    conditions: BTreeSet<String>,
}

pub(super) fn compare(files: &[&Change], report: &mut Report) {
    let read = |text: fn(&Change) -> &str| -> Vec<Vec<Step>> {
        files.iter().map(|it| read(&it.path, text(it))).collect()
    };
    let (before, after) = (read(Change::was), read(Change::now));
    // A job may move to another file.
    let (all_before, all_after): (Vec<_>, Vec<_>) =
        (before.iter().flatten().collect(), after.iter().flatten().collect());
    for ((file, steps), own) in files.iter().zip(&before).zip(&after) {
        let (old, new) = (parsed(file.was()), parsed(file.now()));
        for job in steps.iter().map(|it| &it.job).collect::<BTreeSet<_>>() {
            if own.iter().any(|it| it.job == *job) {
                matrix::compare(&file.path, job, [&old, &new], report);
            }
        }
        for was in steps.iter().filter(|step| !silences(&step.text)) {
            if was.is_an_event() {
                report.findings.extend(was.lost_event(own, &file.path));
                continue;
            }
            let is_fresh = |it: &Step| all_before.iter().all(|old| old.text != it.text);
            // What another job ran already makes up for nothing, unless this job is gone.
            let has_its_job = own.iter().any(|it| it.job == was.job);
            let is_its_own = |it: &&&Step| !has_its_job || it.job == was.job || !all_before.contains(it);
            let same = all_after.iter().filter(is_its_own).filter(|it| {
                widens(&was.text, &it.text)
                    || (is_fresh(it) && !it.is_an_event() && does_as_much(&was.text, &it.text))
            });
            let same: Vec<_> = same.copied().collect();
            let is_its_kind = |it: &&Step| !it.is_an_event() && purpose(&it.text) == purpose(&was.text);
            let is_narrowed = own.iter().filter(is_its_kind).any(is_fresh);
            let is_for_review = same.is_empty() && !is_narrowed && hands_over(file);
            let list = if is_for_review { &mut report.notes } else { &mut report.findings };
            list.extend(was.lost_from(&same, &file.path));
        }
    }
}

/// Whether a file newly calls an action, a workflow or a script, which may do what a lost step did.
fn hands_over(file: &Change) -> bool {
    lines_not_in(file.now(), file.was()).into_iter().any(|line| {
        let (key, value) = line.trim_start_matches("- ").split_once(": ").unwrap_or_default();
        let called = value.split(['@', ' ']).find(|it| !among("sh bash", it)).unwrap_or_default();
        let prepares = parts(called).any(|it| among("setup install checkout cache upload download", &it));
        let is_a_call =
            key == "uses" || key == "run" && (called.contains('/') || value.contains("${{ matrix."));
        is_a_call
            && !prepares
            && !called.starts_with('/')
            && !among("echo true", called)
            && !file.was().contains(if key == "uses" { called } else { value })
    })
}

fn parsed(text: &str) -> Value {
    yaml::from_str::<yaml::Value>(text)
        .ok()
        .and_then(|file| serde_json::to_value(file).ok())
        .unwrap_or_default()
}

impl Step {
    fn is_an_event(&self) -> bool {
        self.text.starts_with("on: ")
    }

    /// A workflow must still start for a change, by a push or by its pull request.
    fn lost_event(&self, now: &[Self], path: &Path) -> Option<Finding> {
        let starts = |it: &Self| it.is_an_event() && it.conditions.len() <= self.conditions.len();
        let is_covered = now.iter().any(|it| starts(it) && (it.text == self.text || it.text != "on: push"));
        let same: Vec<_> = now.iter().filter(|it| it.text == self.text).collect();
        // With no step left, the steps are what is reported.
        self.lost_from(&same, path).filter(|_| !is_covered && now.iter().any(|it| !it.is_an_event()))
    }

    fn lost_from(&self, same: &[&Self], path: &Path) -> Option<Finding> {
        let detail = match same.first() {
            None => "is changed or gone".into(),
            Some(_) if same.iter().any(|it| it.conditions.is_subset(&self.conditions)) => return None,
            Some(it) => {
                format!("now has {}", some_of(it.conditions.difference(&self.conditions).map(String::as_str)))
            }
        };
        Some(Finding::new(Kind::Command, path, &self.text, detail))
    }
}

fn read(path: &Path, text: &str) -> Vec<Step> {
    if !among("yml yaml", extension_of(path)) {
        // A script, or the commands of `tox.ini` among its other settings.
        let is_ini = extension_of(path) == "ini";
        let mut key = "";
        let lines = text.lines().filter_map(|line| {
            match line.split_once('=').filter(|_| is_ini && !line.starts_with([' ', '\t'])) {
                Some((name, value)) => {
                    key = name.trim();
                    (key == "commands").then_some(value)
                }
                None => (!is_ini || key == "commands" && !line.starts_with('[')).then_some(line),
            }
        });
        let mut found = Vec::new();
        add(steps(&lines.collect::<Vec<_>>().join("\n")), "", &BTreeSet::new(), &mut found);
        return found;
    }
    let (file, mut found) = (parsed(text), Vec::new());
    match file["jobs"].as_object() {
        Some(jobs) => jobs.iter().for_each(|(job, value)| collect(value, job, &BTreeSet::new(), &mut found)),
        None => collect(&file, "", &BTreeSet::new(), &mut found),
    }
    let events: Vec<(&str, Option<&Value>)> = match &file["on"] {
        _ if found.is_empty() => Vec::new(),
        Value::Object(events) => {
            events.iter().map(|(event, filters)| (event.as_str(), Some(filters))).collect()
        }
        events => texts(events).map(|event| (event, None)).collect(),
    };
    for (event, filters) in
        events.into_iter().filter(|(event, _)| among("push pull_request workflow_call", event))
    {
        let filters = filters.and_then(Value::as_object).into_iter().flatten();
        let conditions = filters
            .filter(|(key, value)| shuts_out(key, value))
            .map(|(key, value)| format!("{key}: {value}"));
        found.push(Step {
            text: format!("on: {event}"),
            job: String::new(),
            conditions: conditions.collect(),
        });
    }
    found
}

/// Whether an event's filter keeps an ordinary change to the code from starting the workflow.
fn shuts_out(filter: &str, value: &Value) -> bool {
    let is_trunk = |name: &str| among(TRUNKS, name) || name.starts_with('*');
    let is_prose = |path: &str| {
        parts(path).any(|word| among("md mdx rst txt doc docs license changelog readme github png", &word))
    };
    match filter {
        "branches" => !texts(value).any(|name| is_trunk(name) || name.contains(|c: char| c.is_ascii_digit())),
        "branches-ignore" => texts(value).any(is_trunk),
        "paths" => texts(value).all(is_prose),
        "paths-ignore" => !texts(value).all(is_prose),
        "types" => !texts(value).any(|it| it == "synchronize"),
        _ => false,
    }
}

fn collect(value: &Value, job: &str, conditions: &BTreeSet<String>, found: &mut Vec<Step>) {
    let Some(entries) = value.as_object() else {
        return value.as_array().into_iter().flatten().for_each(|item| collect(item, job, conditions, found));
    };
    let mut conditions = conditions.clone();
    for (key, value) in entries {
        if among(MAY_FAIL, key) || among(CONDITIONS, key) {
            let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
            let is_off = identifiers(&text).next() == Some("false") || text.contains("&& false");
            let is_routine = identifiers(&text).any(|word| among(ROUTINE, word));
            let counts = if among(MAY_FAIL, key) { !is_off && !is_routine } else { is_off || !is_routine };
            conditions.extend(counts.then(|| format!("{key}: {text}")));
        }
    }
    for (key, value) in entries {
        let own: Vec<String> = match key.as_str() {
            "run" | "script" | "command" | "cmds" | "cmd" => texts(value).flat_map(steps).collect(),
            "uses" => {
                let actions = texts(value).filter_map(|action| action.split('@').next());
                let actions = actions.filter(|it| {
                    !parts(it).any(|word| among("setup install upload report results coverage", &word))
                });
                actions.map(|action| format!("uses: {action}")).collect()
            }
            _ => Vec::new(),
        };
        collect(value, job, &conditions, found);
        add(own, job, &conditions, found);
    }
}

/// Adds those of a script's steps that check something.
fn add(script: Vec<String>, job: &str, conditions: &BTreeSet<String>, found: &mut Vec<Step>) {
    let (mut conditions, mut depth) = (conditions.clone(), 0_usize);
    for text in script {
        depth = (depth + usize::from(text.starts_with("if "))).saturating_sub(usize::from(text == "fi"));
        if text == "set +e" || (depth == 0 && matches!(&*text, "exit" | "exit 0")) {
            conditions.insert(text);
        } else if purpose(&text).is_some() {
            found.push(Step { text, job: job.into(), conditions: conditions.clone() });
        }
    }
}
