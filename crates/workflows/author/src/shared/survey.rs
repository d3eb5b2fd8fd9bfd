//! What both surveys keep: the frozen list of units, the check that none was skipped, and their results.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use serde_json::{Value, json};
use workhorse_engine::prelude::*;
use workhorse_files::{json, replace};
use workhorse_kit::fence::Fence;
use workhorse_kit::findings::Findings;
use workhorse_kit::git::{Repo, Sha};
use workhorse_kit::worklist::{Item, Worklist};

use super::names::counted;
use super::paths::SurveyDir;
use super::record::{Record, RecordRules};

const UNITS: &str = "units";
const FILE_NAME_LIMIT: usize = 200;

/// One thing to assess.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Unit {
    pub id: String,
    pub path: String,
    pub kind: String,
    pub status: Status,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Pending,
    Assessed,
    Clean,
    Blocked,
}

impl Unit {
    pub(crate) const FOLDER: &str = "folder";
    pub(crate) const FILE: &str = "file";

    pub(crate) fn pending(id: &str, kind: &str) -> Self {
        Self { id: id.into(), path: id.into(), kind: kind.into(), status: Status::Pending }
    }
}

impl Status {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Assessed => "assessed",
            Self::Clean => "clean",
            Self::Blocked => "blocked",
        }
    }
}

/// The inventory. One that is missing or corrupt is an error, and never "nothing left".
pub(crate) fn inventory(at: &Paths, dir: &SurveyDir) -> Result<Worklist> {
    let file = at.repo_dir.join(dir.inventory());
    ensure!(file.exists(), "the inventory `{}` is gone; restore it, or start a new run", dir.inventory());
    Ok(Worklist::load(&file, Some(UNITS))?)
}

/// The inventory's units. Only [`check_survey`] speaks of malformed ones.
pub(crate) fn units(at: &Paths, dir: &SurveyDir) -> Result<Vec<Unit>> {
    Ok(inventory(at, dir)?.items.iter().filter_map(|item| item.read().ok()).collect())
}

/// Writes the first inventory. `source` is the key and the path that say what it was made from.
pub(crate) fn freeze(
    at: &Paths,
    dir: &SurveyDir,
    source: (&str, &str),
    units: &[impl Serialize],
) -> Result<()> {
    let mut list = Worklist::empty(&at.repo_dir.join(dir.inventory()), Some(UNITS));
    list.siblings.extend([("version".into(), 1.into()), (source.0.into(), source.1.into())]);
    list.items = units.iter().map(Item::new).collect::<Result<_, _>>()?;
    Ok(list.save()?)
}

/// The ids that could not have a record of their own.
pub(crate) fn record_clashes<'a>(dir: &SurveyDir, ids: impl IntoIterator<Item = &'a str>) -> Findings {
    let (mut owners, mut findings) = (std::collections::HashMap::new(), Findings::default());
    for id in ids {
        let record = dir.record(id);
        if record.len() > dir.records().len() + FILE_NAME_LIMIT {
            findings.add("long-id", id, "this id is too long to name a record after");
        } else if let Some(other) = owners.insert(record.clone(), id) {
            findings.add(
                "record-clash",
                id,
                format!("it and `{other}` would both be recorded in `{record}`"),
            );
        }
    }
    findings
}

/// The commit that is checked out, if there is one.
#[node]
pub(crate) fn head_commit(at: &Paths) -> Result<Option<Sha>> {
    Ok(Repo::find(&at.repo_dir)?.map(|repo| repo.head()).transpose()?.flatten())
}

/// Whether every unit has a valid record, and none that the inventory had at `start` is gone.
#[node]
pub(crate) fn check_survey(
    at: &Paths,
    dir: &SurveyDir,
    rules: RecordRules,
    start: Option<Sha>,
) -> Result<Findings> {
    let (mut findings, mut units) = (Findings::default(), Vec::new());
    for (position, item) in inventory(at, dir)?.items.iter().enumerate() {
        let name = item.id().unwrap_or_else(|| format!("unit {}", position + 1));
        match item.read::<Unit>() {
            Ok(unit) => units.push(unit),
            Err(_) if serde_json::from_value::<Status>(item.status().into()).is_err() => {
                findings.add("bad-status", name, "its `status` must be pending, assessed, clean or blocked");
            }
            Err(error) => findings.add("malformed-unit", name, error),
        }
    }
    for unit in &units {
        check_unit(at, dir, rules, unit, &mut findings);
    }

    let ids: HashSet<_> = units.iter().map(|unit| &unit.id).collect();
    for before in committed_units(at, dir, start)?.iter().filter(|unit| !ids.contains(&unit.id)) {
        if !units.iter().any(|unit| Path::new(&unit.path).starts_with(&before.path)) {
            findings.add("dropped-unit", &before.id, "the committed inventory has this unit; put it back");
        }
    }
    Ok(findings)
}

fn check_unit(at: &Paths, dir: &SurveyDir, rules: RecordRules, unit: &Unit, findings: &mut Findings) {
    let (id, file) = (&unit.id, Record::file(at, dir, &unit.id));
    let again = format!("set the unit's `status` to `pending` in `{}`", dir.inventory());
    if unit.status == Status::Pending {
        return findings.add("pending", id, "it has not been assessed");
    }
    if !at.repo_dir.join(&file).exists() {
        return findings.add("missing-record", id, format!("there is no `{file}`; {again}"));
    }
    match Record::read(at, dir, id, rules) {
        Err(problems) => {
            let problems: Vec<_> = problems.0.into_iter().map(|problem| problem.message).collect();
            findings.add("invalid-record", id, format!("in `{file}`, {}; {again}", problems.join("; ")));
        }
        Ok(record) if record.status != unit.status => {
            let (listed, recorded) = (unit.status.word(), record.status.word());
            findings.add(
                "status-mismatch",
                id,
                format!("it is listed as {listed}, but `{file}` says {recorded}"),
            );
        }
        Ok(record) if record.status == Status::Blocked && !record.accepted => {
            let gaps = record.open_gaps.join("; ");
            let ways = format!(
                "To try again, {again}; to go on without it, add `disposition: accepted` to `{file}`"
            );
            findings.add("blocked", id, format!("{}. {ways}", gaps.trim_end_matches('.')));
        }
        Ok(_) => {}
    }
}

fn committed_units(at: &Paths, dir: &SurveyDir, commit: Option<Sha>) -> Result<Vec<Unit>> {
    let Some((repo, commit)) = Repo::find(&at.repo_dir)?.zip(commit) else { return Ok(vec![]) };
    let Ok(file) = repo.relative(at.repo_dir.join(dir.inventory())) else { return Ok(vec![]) };
    let bytes = repo.file_at(&commit, file)?.unwrap_or_default();
    let inventory: Value = json::from_str(&String::from_utf8_lossy(&bytes)).unwrap_or_default();
    Ok(inventory[UNITS]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|unit| Unit::deserialize(unit).ok())
        .collect())
}

/// A survey's results, ready to be written.
pub(crate) struct Results<'a> {
    /// The survey's name, which marks what it writes.
    pub by: &'a str,
    /// The heading of its section of the backlog.
    pub heading: &'a str,
    pub bullets: Vec<String>,
    /// The key and the path that say what the manifest was made from.
    pub source: (&'a str, &'a str),
    /// The manifest's entry for every unit.
    pub units: Vec<Value>,
}

impl Results<'_> {
    /// Writes the backlog's section and the manifest. Doing it again changes no byte.
    pub(crate) fn write(self, at: &Paths, dir: &SurveyDir, backlog: &str) -> Result<Surveyed> {
        let Self { by, heading, bullets, source: (key, source), units } = self;
        let file = at.repo_dir.join(backlog);
        if !file.exists() {
            replace(&file, "# Backlog\n")?;
        }
        let begin = &format!("<!-- {by}:begin — generated; do not edit inside this fence -->");
        Fence { heading, begin, end: &format!("<!-- {by}:end -->") }.write(&file, &bullets.join("\n"))?;

        let manifest = json!({ "version": 1, "generatedBy": by, key: source, UNITS: units });
        replace(&at.repo_dir.join(dir.manifest()), json::to_string(&manifest)?)?;
        Ok(Surveyed {
            bullets: bullets.len(),
            units: units.len(),
            backlog: backlog.into(),
            records: dir.records(),
        })
    }
}

/// A survey's result.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Surveyed {
    bullets: usize,
    units: usize,
    backlog: String,
    records: String,
}

impl Surveyed {
    pub(crate) fn findings(&self) -> String {
        let (units, items) = (counted(self.units, "unit", "units"), counted(self.bullets, "item", "items"));
        format!(
            "Surveyed {units} and wrote {items} to `{}`. The records are in `{}`.",
            self.backlog, self.records
        )
    }
}

impl fmt::Display for Surveyed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} Nothing was committed.", self.findings())?;
        if self.bullets > 0 {
            write!(f, "\nNext: read the items, then plan them with `workhorse-author run`.")?;
        }
        Ok(())
    }
}
