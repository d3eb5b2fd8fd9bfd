//! Keys that are nearly ours. Any other key may be somebody else's, and is left in peace.

use workhorse_files::nearly;
use workhorse_files::yaml::Value;

use super::{Code, Finding};
use crate::config::{CONFIG_FILES, read_yaml};
use crate::markdown::{Document, Section};
use crate::plan::{entry_sections, seed_sections};
use crate::{Book, Result};

const ORGANIZATION: [&str; 3] = ["name", "profile", "docRoots"];
const DOC_ROOTS: [&str; 4] = ["epics", "features", "knowledge", "specs"];
const EPIC: [&str; 4] = ["type", "id", "title", "status"];
const STORY: [&str; 5] = ["type", "id", "slug", "status", "surface"];
const ENTRY: [&str; 6] = ["title", "id", "covers", "depends on", "phase", "effort"];
const SEED: [&str; 7] =
    ["status", "surface", "legacySurface", "currentState", "backing", "prerequisites", "sourceBullet"];
/// What other tools call `depends on`.
const DEPENDS_ON: [&str; 7] =
    ["depends on", "depends", "dependencies", "deps", "blocked by", "requires", "needs"];

/// The slips in the config files, up to the one that is used.
pub(super) fn in_config(book: &Book) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for file in CONFIG_FILES {
        let settings = read_yaml(book.paths.root(), file)?;
        let organization = &settings["organization"];
        let mut own = Vec::new();
        // The top of an `agents` file is checked with the rest of that file.
        if file.starts_with("ostler.") {
            own.extend(slips(keys(&settings), &["organization"]));
            let misplaced = keys(&settings).filter(|key| is_like(key, &ORGANIZATION[1..]));
            own.extend(misplaced.map(|key| ignored(key, "it belongs under `organization`")));
        }
        own.extend(slips(keys(organization), &ORGANIZATION));
        let misplaced = keys(organization).filter(|key| is_like(key, &DOC_ROOTS));
        own.extend(misplaced.map(|key| ignored(key, "it belongs under `docRoots`")));
        own.extend(slips(keys(&organization["docRoots"]), &DOC_ROOTS));
        let profile = organization["profile"].as_str().filter(|it| !matches!(*it, "full" | "exploration"));
        own.extend(profile.map(|it| ignored(&format!("profile: {it}"), "write `full` or `exploration`")));
        findings.extend(own.into_iter().map(|finding| finding.at(file, 0)));
        if organization.is_mapping() {
            break;
        }
    }
    Ok(findings)
}

pub(super) fn in_epic(path: &str, epic: &Document) -> Vec<Finding> {
    let mut findings: Vec<_> = slips(epic.front_matter().keys(), &EPIC).map(|it| it.at(path, 1)).collect();
    let mut check = |sections: &[Section], known: &[&str]| {
        for field in sections.iter().flat_map(|section| &section.bullets) {
            let Some((label, _)) = field.labelled() else { continue };
            if known.iter().any(|it| it.eq_ignore_ascii_case(&label)) {
                continue;
            }
            let is_dependency = known.contains(&DEPENDS_ON[0]) && is_like(&label, &DEPENDS_ON);
            let meant = nearly(&label, known.iter().copied()).or(is_dependency.then_some(DEPENDS_ON[0]));
            findings.extend(meant.map(|meant| misspelt(&label, meant).at(path, field.line)));
        }
    };
    check(seed_sections(epic), &SEED);
    check(entry_sections(epic), &ENTRY);
    findings
}

pub(super) fn in_story(path: &str, story: &Document) -> Vec<Finding> {
    let front = story.front_matter();
    let says_something = |key: &&str| {
        front.text(key).is_some()
            || front.yaml(key).and_then(Value::as_sequence).is_some_and(|it| !it.is_empty())
    };
    let misplaced = front.keys().filter(|key| is_like(key, &DEPENDS_ON)).filter(says_something);
    let misplaced = misplaced.map(|key| ignored(key, "list those stories under `## Dependencies`"));
    slips(front.keys(), &STORY).chain(misplaced).map(|finding| finding.at(path, 1)).collect()
}

fn keys(mapping: &Value) -> impl Iterator<Item = &str> {
    mapping.as_mapping().into_iter().flatten().filter_map(|(key, _)| key.as_str())
}

fn is_like(key: &str, known: &[&str]) -> bool {
    known.contains(&key) || nearly(key, known.iter().copied()).is_some()
}

fn slips<'a>(keys: impl Iterator<Item = &'a str>, known: &[&str]) -> impl Iterator<Item = Finding> {
    keys.filter_map(|key| Some(misspelt(key, nearly(key, known.iter().copied())?)))
}

fn misspelt(key: &str, meant: &str) -> Finding {
    ignored(key, &format!("did you mean `{meant}`?"))
}

fn ignored(key: &str, advice: &str) -> Finding {
    Code::IgnoredKey.finding(key, format!("`{key}` is ignored; {advice}"))
}
