//! What the operator, and the pull request, are told at the end.

use std::collections::BTreeMap;
use std::fmt;

use workhorse_engine::prelude::*;

use super::ship::{Branch, Pull};
use crate::shared::backlog::{Backlog, set_aside};
use crate::shared::names::counted;
use crate::shared::paths::Layout;
use crate::shared::survey::Surveyed;

/// The run's result.
#[derive(Serialize, Deserialize)]
pub(crate) struct Summary {
    #[serde(flatten)]
    pub pull: Pull,
    pub branch: Option<Branch>,
    pub plan: Option<Stock>,
    pub survey: Option<Surveyed>,
}

/// The work that is planned and not yet built, and what the backlog still holds.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Stock {
    epics_dir: String,
    /// Each epic's name, and how many stories it has left to build.
    epics: Vec<(String, usize)>,
    open_items: Vec<String>,
    /// Why some of those have no story.
    #[serde(default)]
    set_aside: BTreeMap<String, String>,
}

#[node]
pub(crate) fn take_stock(at: &Paths, layout: &Layout) -> Result<Stock> {
    let book = layout.book(at)?;
    let epics = book.epics_in_order()?.into_iter().map(|epic| {
        let to_build =
            book.stories(&epic).iter().filter(|story| story.is_authored() && !story.is_done()).count();
        (epic.name, to_build)
    });
    Ok(Stock {
        epics_dir: layout.epics_dir.clone(),
        epics: epics.filter(|(_, to_build)| *to_build > 0).collect(),
        open_items: Backlog::read(&book)?.open_items().iter().map(ToString::to_string).collect(),
        set_aside: set_aside(&book)?,
    })
}

impl Summary {
    pub(crate) fn of_survey(survey: Surveyed) -> Self {
        let pull = Pull::skipped("a parity survey commits nothing");
        Self { pull, branch: None, plan: None, survey: Some(survey) }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(plan) = &self.plan else { return self.survey.iter().try_for_each(|survey| survey.fmt(f)) };
        if let Some(survey) = &self.survey {
            writeln!(f, "{}\n", survey.findings())?;
        }
        writeln!(f, "{plan}\n")?;
        if let Some(branch) = &self.branch {
            write!(f, "The work is committed on `{}`. ", branch.name)?;
        }
        match &self.pull {
            Pull::Opened { pr_url } => write!(f, "Its pull request is {pr_url}")?,
            Pull::Exists { pr_url } => write!(f, "It was added to the open pull request {pr_url}")?,
            Pull::Skipped { pr_skip_reason } => write!(f, "No pull request was opened: {pr_skip_reason}.")?,
        }
        match self.branch.as_ref().filter(|branch| branch.name != branch.base) {
            _ if plan.epics.is_empty() => Ok(()),
            Some(Branch { base, .. }) => {
                write!(
                    f,
                    "\nNext: read the stories, merge the branch into `{base}`, then run `workhorse-coder run`."
                )
            }
            None => write!(f, "\nNext: read the stories, then run `workhorse-coder run`."),
        }
    }
}

impl fmt::Display for Stock {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.epics.is_empty() {
            write!(f, "No story is waiting to be built.")?;
        } else {
            writeln!(f, "Ready to build, in `{}`:", self.epics_dir)?;
            for (name, stories) in &self.epics {
                write!(f, "\n- `{name}`: {}", counted(*stories, "story", "stories"))?;
            }
        }
        if !self.open_items.is_empty() {
            writeln!(f, "\n\nStill open in the backlog:")?;
        }
        self.open_items.iter().try_for_each(|item| match self.set_aside.get(item) {
            Some(why) => write!(f, "\n- {item} ({why})"),
            None => write!(f, "\n- {item}"),
        })
    }
}
