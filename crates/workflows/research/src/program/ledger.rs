//! `ledger.yml`, which makes the budgets bound the program and not one launch.

use std::path::Path;

use workhorse_engine::prelude::*;

use super::{Flat, GoalStatus};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub(crate) status: Status,
    pub(crate) extensions: u32,
    pub(crate) lead_reviews: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    #[default]
    Active,
    Concluded(GoalStatus),
}

impl Ledger {
    /// No file is an active program that has spent nothing.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let file = Flat::read(path)?.unwrap_or_default();
        let wrong =
            |key: &str, kind: &str| anyhow!("`{key}` in `{}` must be {kind}; fix that line", path.display());
        let count =
            |key| file.get(key)?.map_or(Ok(0), |text| text.parse().map_err(|_| wrong(key, "a count")));
        let word = file.get("status")?.unwrap_or("active");
        let mut statuses = GoalStatus::ALL.map(Status::Concluded).into_iter().chain([Status::Active]);
        let status = statuses.find(|status| status.word().eq_ignore_ascii_case(word));
        Ok(Self {
            status: status.ok_or_else(|| wrong("status", "active, reached, banked or impossible"))?,
            extensions: count("extensions")?,
            lead_reviews: count("lead_reviews")?,
        })
    }

    pub(crate) fn write(self, path: &Path) -> Result<()> {
        let Self { status, extensions, lead_reviews } = self;
        let status = status.word();
        let text = format!(
            "# Kept by workhorse-research.\nstatus: {status}\nextensions: {extensions}\nlead_reviews: {lead_reviews}\n"
        );
        Ok(workhorse_files::replace(path, text)?)
    }
}

impl Status {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Concluded(GoalStatus::Reached) => "reached",
            Self::Concluded(GoalStatus::Banked) => "banked",
            Self::Concluded(GoalStatus::Impossible) => "impossible",
        }
    }
}
