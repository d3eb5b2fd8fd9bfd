//! What all of a user's runs have spent, day by day.
//!
//! A day is one file that is only appended to. A launch's line carries its id and goes to the day on which
//! it began, so writing it again after a crash changes nothing.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use workhorse_engine::agent::Launch;
use workhorse_engine::budget::{DailyBudget, Limit, Today};
use workhorse_files::MIB;

use crate::environment::Environment;

const VERSION: u32 = 1;

pub(crate) struct Ledger {
    /// `None` for a user with no home.
    folder: Option<PathBuf>,
    zone: TimeZone,
    /// Gives `daily_budget_usd` as the config has it now.
    limit: Box<dyn Fn() -> Option<f64>>,
}

/// This is a stored format.
#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    #[serde(flatten)]
    entry: Option<Entry>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Spent { launch: String, usd: f64 },
    Raised(Limit<f64>),
}

impl Ledger {
    /// A scripted agent's money is not real, so it has a ledger of its own.
    pub(crate) fn new(env: &Environment, cli: &str, limit: impl Fn() -> Option<f64> + 'static) -> Self {
        let state = env.path("XDG_STATE_HOME").or_else(|| Some(env.path("HOME")?.join(".local/state")));
        let name = if cli == "script" { "scripted-spend" } else { "spend" };
        let folder = state.map(|state| state.join("workhorse").join(name));
        Self { folder, zone: TimeZone::system(), limit: Box::new(limit) }
    }

    /// What is spent on the day of `time`, if it has a bound. It changes nothing.
    pub(crate) fn day_of(&self, time: Timestamp) -> Result<Option<Today>> {
        let Some(mut limit) = (self.limit)() else { return Ok(None) };
        let path = self.file(time)?;
        let text = workhorse_files::read_text_if_present(&path, 64 * MIB)?.unwrap_or_default();
        let mut launches = BTreeMap::new();
        // A line that does not parse was torn by a crash, and the resume writes it again.
        for line in text.lines().filter_map(|line| serde_json::from_str::<Line>(line).ok()) {
            ensure!(line.version <= VERSION, "a newer program writes `{}`; upgrade this one", path.display());
            match line.entry {
                Some(Entry::Spent { launch, usd }) => drop(launches.insert(launch, usd)),
                Some(Entry::Raised(Limit::Of(usd))) => limit = limit.max(usd),
                Some(Entry::Raised(Limit::Unlimited)) => return Ok(None),
                None => {}
            }
        }
        let ends_at = self.date(time).tomorrow()?.to_zoned_datetime(self.zone.clone())?.timestamp();
        Ok(Some(Today { spent: launches.values().fold(0.0, |sum, usd| sum + usd), limit, ends_at }))
    }

    fn append(&self, time: Timestamp, entry: Entry) -> Result<()> {
        let line = serde_json::to_string(&Line { version: VERSION, entry: Some(entry) })?;
        let mut file = self.open(time)?;
        file.file().lock()?;
        // The line break comes first, so that it ends a torn line.
        file.write_all(format!("\n{line}").as_bytes())?;
        Ok(file.sync_data()?)
    }

    fn open(&self, time: Timestamp) -> Result<fs_err::File> {
        let path = self.file(time)?;
        let folder = path.parent().unwrap_or(&path);
        let made = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder);
        let file = made.and_then(|()| fs_err::File::options().create(true).append(true).open(&path));
        file.with_context(|| {
            format!("cannot keep the daily spend in `{}`; fix that, or set XDG_STATE_HOME", folder.display())
        })
    }

    fn file(&self, time: Timestamp) -> Result<PathBuf> {
        let folder =
            self.folder.as_ref().context("the daily spend has no place; set HOME or XDG_STATE_HOME")?;
        Ok(folder.join(format!("{}.jsonl", self.date(time))))
    }

    fn date(&self, time: Timestamp) -> Date {
        self.zone.to_datetime(time).date()
    }
}

impl DailyBudget for Ledger {
    fn today(&self) -> Result<Option<Today>> {
        let now = Timestamp::now();
        if (self.limit)().is_none() {
            return Ok(None);
        }
        // Better to find out now than after money is spent that cannot be noted.
        self.open(now)?;
        self.day_of(now)
    }

    fn charge(&self, launch: &Launch, usd: f64) -> Result<()> {
        // Noted with no budget too, so that one set at noon counts the morning.
        let noted = self.append(launch.opened_at, Entry::Spent { launch: launch.id.clone(), usd });
        noted.or_else(|error| (self.limit)().map_or(Ok(()), |_| Err(error)))
    }

    fn raise(&self, limit: Limit<f64>) -> Result<()> {
        self.append(Timestamp::now(), Entry::Raised(limit))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    const EVENING: &str = "2030-03-01T23:30:00-05:00";

    fn ledger(folder: &Path) -> Ledger {
        let zone = TimeZone::fixed(jiff::tz::offset(-5));
        Ledger { folder: Some(folder.into()), zone, limit: Box::new(|| Some(5.0)) }
    }

    fn at(time: &str) -> Timestamp {
        time.parse().unwrap()
    }

    fn launch(id: &str) -> Launch {
        Launch { id: id.into(), opened_at: at(EVENING), ..Launch::default() }
    }

    #[test]
    fn a_launch_counts_once_on_its_own_day_whatever_a_crash_left() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = ledger(folder.path());
        ledger.charge(&launch("a"), 1.0).unwrap();
        write!(ledger.open(at(EVENING)).unwrap(), "\n{{\"version\":1,\"spent\":{{\"lau").unwrap();
        for (id, usd) in [("b", 0.5), ("a", 1.0)] {
            ledger.charge(&launch(id), usd).unwrap();
        }
        ledger.append(at(EVENING), Entry::Raised(Limit::Of(8.0))).unwrap();

        let (midnight, next) = (at("2030-03-02T05:00:00Z"), at("2030-03-03T05:00:00Z"));
        assert_eq!(
            ledger.day_of(at(EVENING)).unwrap(),
            Some(Today { spent: 1.5, limit: 8.0, ends_at: midnight })
        );
        assert_eq!(ledger.day_of(midnight).unwrap(), Some(Today { spent: 0.0, limit: 5.0, ends_at: next }));
    }

    #[test]
    fn writers_at_once_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        std::thread::scope(|threads| {
            for run in 0..8 {
                let charge = move |turn| ledger(folder).charge(&launch(&format!("{run}-{turn}")), 0.25);
                threads.spawn(move || (0..10).try_for_each(charge).unwrap());
            }
        });
        assert_eq!(ledger(folder).day_of(at(EVENING)).unwrap().map(|day| day.spent), Some(20.0));
    }

    #[test]
    fn a_newer_format_is_not_read_as_nothing_spent() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = ledger(folder.path());
        write!(ledger.open(at(EVENING)).unwrap(), r#"{{"version":2,"paid":9}}"#).unwrap();
        assert!(ledger.day_of(at(EVENING)).unwrap_err().to_string().contains("upgrade"));
    }
}
