//! Choosing the finished runs that go.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use workhorse_engine::run::Position;
use workhorse_runs::{Runs, is_submitted, is_unfinished, paths};

use crate::Removal;

/// How long ago a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Age(Duration);

impl FromStr for Age {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        const UNITS: [(&str, u64); 5] = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400), ("w", 604_800)];
        let seconds = |(unit, seconds): (&str, u64)| {
            Some(text.strip_suffix(unit)?.parse::<u64>().ok()?.saturating_mul(seconds))
        };
        let seconds = UNITS.into_iter().find_map(seconds).or((text == "0").then_some(0));
        let seconds = seconds.context("give a whole number and one of s, m, h, d and w, such as 30d")?;
        Ok(Self(Duration::from_secs(seconds)))
    }
}

/// The runs that would go, and those that were asked for and stay. Working it out changes nothing.
#[derive(Default)]
pub struct Pruning {
    going: Vec<Removal>,
    kept: Vec<(PathBuf, anyhow::Error)>,
}

impl Pruning {
    /// The finished runs of every workflow that are at least this old.
    pub fn by_age(runs: &Runs, Age(least): Age) -> Result<Self> {
        let is_old = |dir: &PathBuf| {
            let run = Position::read(dir).ok().flatten().filter(|run| !is_unfinished(&run.phase));
            let age = run.and_then(|run| run.left_at).map(|left| Timestamp::now().duration_since(left));
            age.is_some_and(|age| age.try_into().unwrap_or(Duration::ZERO) >= least)
        };
        Ok(Self::of(runs.of_every_workflow()?.into_iter().filter(is_old).collect()))
    }

    /// These runs, whatever their age.
    pub fn by_name(runs: &Runs, names: &[PathBuf]) -> Result<Self> {
        let mut dirs = names.iter().map(|name| runs.find(name)).collect::<Result<Vec<_>>>()?;
        dirs.sort();
        dirs.dedup();
        Ok(Self::of(dirs))
    }

    fn of(dirs: Vec<PathBuf>) -> Self {
        let mut plan = Self::default();
        for dir in dirs {
            match removal_of_finished(&dir) {
                Ok(removal) => plan.going.push(removal),
                Err(why) => plan.kept.push((dir, why)),
            }
        }
        plan
    }

    /// Whether no run would go.
    pub fn is_empty(&self) -> bool {
        self.going.is_empty()
    }

    /// Whether a run that was asked for stays.
    pub fn keeps_any(&self) -> bool {
        !self.kept.is_empty()
    }

    /// What would go, and why the others stay.
    pub fn describe(&self, launch_dir: &Path) -> String {
        let list = |heading: &str, items: Vec<String>| {
            (!items.is_empty()).then(|| format!("{heading}\n  {}", items.join("\n  ")))
        };
        let going = self.going.iter().map(|removal| removal.describe(launch_dir));
        let kept = self.kept.iter().map(|(dir, why)| format!("{}: {why:#}", paths::shown(dir, launch_dir)));
        let lists = [
            list("These go, and their commits stay on their branches:", going.collect()),
            list("These are kept:", kept.collect()),
        ];
        workhorse_runs::words::any_of(lists, "\n")
            .unwrap_or("No finished run is that old; see `prune --help` for the age.".into())
    }

    /// Removes the runs, and says how many. One that cannot be removed holds up no other.
    pub fn apply(&self) -> Result<String> {
        // A question at the terminal may have been open for hours.
        let apply = |planned: &Removal| removal_of_finished(planned.dir())?.apply(false);
        let faults: Vec<_> = self.going.iter().filter_map(|removal| apply(removal).err()).collect();
        let removed = self.going.len() - faults.len();
        let news = format!("Removed {removed} run{}.", if removed == 1 { "" } else { "s" });
        let faults: Vec<_> = faults.iter().map(|fault| format!("{fault:#}")).collect();
        ensure!(faults.is_empty(), "{}\n{news}", faults.join("\n"));
        Ok(news)
    }
}

fn removal_of_finished(dir: &Path) -> Result<Removal> {
    ensure!(!is_submitted(dir), "it is a submitted run");
    let removal = Removal::of(dir)?;
    if Position::read(dir)?.is_some_and(|run| is_unfinished(&run.phase)) {
        bail!("it is not finished; to give it up, use `control discard`");
    }
    removal.objection().map_or(Ok(removal), |why| Err(anyhow!(why)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_age_needs_its_unit() {
        let seconds = |text: &str| text.parse::<Age>().ok().map(|Age(age)| age.as_secs());
        assert_eq!(["0", "90m", "2d"].map(seconds), [Some(0), Some(5400), Some(172_800)]);
        assert_eq!(["30", "", "d", "-1d", "1.5h", "1é"].map(seconds), [None; 6]);
    }
}
