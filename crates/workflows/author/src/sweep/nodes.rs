use std::collections::HashSet;

use workhorse_engine::prelude::*;
use workhorse_files::replace;
use workhorse_kit::findings::Findings;
use workhorse_kit::worklist::{Counts, Item, Scheme, Worklist};

use crate::shared::paths::SurveyDir;
use crate::shared::record::{Record, RecordRules};
use crate::shared::rules::Rules;
use crate::shared::survey::{Status, Unit, inventory, record_clashes};

/// The inventory is read and rewritten once a batch. A batch is this share of it, so the cost for each unit
/// is the same however long the list is.
const BATCHES: usize = 64;
/// A batch ends with its slowest unit, so each lane gets several.
const UNITS_PER_LANE: usize = 4;

const FINISHED: Scheme = Scheme { done: &["assessed", "clean", "blocked"], active: &[], blocked: &[] };

/// How one unit's flow ended.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    Recorded,
    Split,
    Blocked(String),
}

/// The next pending units, and how far the survey has come.
#[node]
pub(super) fn pick_units(at: &Paths, dir: &SurveyDir, lanes: usize) -> Result<(Vec<Unit>, Counts)> {
    let list = inventory(at, dir)?.with_scheme(FINISHED);
    let size = (list.items.len() / BATCHES).max(lanes.saturating_mul(UNITS_PER_LANE));
    let pending = list.items.iter().filter(|item| item.status() == Some(Status::Pending.word()));
    // A hand-made inventory may list an id twice.
    let mut seen = HashSet::new();
    let units =
        pending.filter_map(|item| item.read::<Unit>().ok()).filter(|unit| seen.insert(unit.id.clone()));
    Ok((units.take(size).collect(), list.counts()))
}

#[node]
pub(super) fn check_record(at: &Paths, dir: &SurveyDir, id: &str, rules: RecordRules) -> Result<Findings> {
    Ok(Record::read(at, dir, id, rules).err().unwrap_or_default())
}

/// Enters a batch's outcomes in the inventory.
#[node]
pub(super) fn settle_units(
    at: &Paths,
    dir: &SurveyDir,
    rules: RecordRules,
    outcomes: &[(Unit, Outcome)],
) -> Result<()> {
    let mut list = inventory(at, dir)?;
    let mut statuses = std::collections::HashMap::new();
    for (unit, outcome) in outcomes {
        let status = match outcome {
            Outcome::Recorded => {
                Record::read(at, dir, &unit.id, rules).map_or(Status::Blocked, |it| it.status)
            }
            Outcome::Blocked(why) => block(at, dir, unit, why)?,
            Outcome::Split => match split(at, dir, &mut list, unit) {
                Ok(()) => continue,
                Err(why) => {
                    block(at, dir, unit, &format!("it is too big to read, and cannot be split: {why:#}"))?
                }
            },
        };
        statuses.insert(unit.id.clone(), status);
    }
    for item in &mut list.items {
        if let Some(status) = item.id().and_then(|id| statuses.get(&id)) {
            item.set("status", status.word());
        }
    }
    Ok(list.save()?)
}

fn block(at: &Paths, dir: &SurveyDir, unit: &Unit, why: &str) -> Result<Status> {
    warn!("the unit `{}` is blocked: {why}", unit.id);
    let record = at.repo_dir.join(Record::file(at, dir, &unit.id));
    if !record.exists() {
        replace(&record, Record::stub(unit, why)?)?;
    }
    Ok(Status::Blocked)
}

/// Puts a folder's children in its place.
fn split(at: &Paths, dir: &SurveyDir, list: &mut Worklist, unit: &Unit) -> Result<()> {
    let ids: Vec<_> = list.items.iter().map(|item| item.id().unwrap_or_default()).collect();
    let Some(position) = ids.iter().position(|id| *id == unit.id) else { return Ok(()) };
    ensure!(unit.kind == Unit::FOLDER, "it is not a folder");

    let mut children = Rules::read(at, dir)?.unwrap_or_default().children(&at.repo_dir, &unit.path)?;
    children.retain(|child| !ids.contains(&child.id));
    ensure!(!children.is_empty(), "it holds nothing that is not hidden, excluded or listed already");
    let others = ids.iter().filter(|id| **id != unit.id);
    let clashes =
        record_clashes(dir, others.chain(children.iter().map(|child| &child.id)).map(String::as_str));
    ensure!(clashes.is_empty(), "{clashes}");

    let children = children.iter().map(Item::new).collect::<Result<Vec<_>, _>>()?;
    list.items.splice(position..=position, children);
    Ok(())
}
