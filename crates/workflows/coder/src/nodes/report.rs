//! What a run tells its operator at the end.

use std::collections::BTreeSet;
use std::fmt;

use workhorse_engine::prelude::*;

use super::select::Outlook;
use super::story_pr::StoryPulls;
use crate::land::Made;
use crate::shared::paths::epic_branch;
use crate::shared::remarks::Remarks;
use crate::ship::Delivery;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(crate) enum Report {
    /// The queue has been worked to its end.
    Worked(Tally),
    NothingToBuild(Outlook),
    Committed {
        story: String,
        commits: Vec<Made>,
        #[serde(flatten)]
        pulls: StoryPulls,
        stuck: Vec<String>,
        #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
        notes: BTreeSet<String>,
    },
    Dropped {
        story: String,
    },
    AlreadyDone {
        story: String,
        #[serde(flatten)]
        pulls: StoryPulls,
    },
}

/// What has become of the epics so far.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    /// How many stories have passed.
    pub(crate) stories: u32,
    pub(crate) finished: Vec<Finished>,
    pub(crate) set_aside: Vec<SetAside>,
    /// The backlog items that could not be fixed.
    pub(crate) stuck: Vec<String>,
    /// What did not stand in the way of a proof, and a maintainer would want to know.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) notes: BTreeSet<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Finished {
    pub(crate) epic: String,
    pub(crate) deliveries: Vec<Delivery>,
    #[serde(default, skip_serializing_if = "Remarks::is_empty")]
    pub(crate) remarks: Remarks,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct SetAside {
    pub(crate) epic: String,
    pub(crate) reason: String,
}

impl Tally {
    /// The epics that this run is through with.
    pub(crate) fn seen(&self) -> Vec<String> {
        let finished = self.finished.iter().map(|it| &it.epic);
        finished.chain(self.set_aside.iter().map(|it| &it.epic)).cloned().collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Worked(tally) => tally.fmt(f),
            Self::NothingToBuild(outlook) => outlook.fmt(f),
            Self::Dropped { story } => write!(f, "The new plan leaves nothing to build for `{story}`."),
            Self::AlreadyDone { story, pulls } => {
                write!(f, "`{story}` is done already. To build it again, set its status to `Not started`.")?;
                pulls.pr_urls.iter().try_for_each(|url| write!(f, "\nPull request: {url}"))
            }
            Self::Committed { story, commits, pulls, stuck, notes } => {
                writeln!(f, "`{story}` passed QA and is committed on the branch `{story}`:")?;
                commits.iter().try_for_each(|it| writeln!(f, "  {} {}", it.commit, it.subject))?;
                pulls.remarks.fmt(f)?;
                notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
                write_stuck(f, stuck)?;
                pulls
                    .offline
                    .iter()
                    .try_for_each(|(repo, why)| writeln!(f, "`{repo}` is not pushed: {why}."))?;
                pulls.pr_urls.iter().try_for_each(|url| writeln!(f, "Pull request: {url}"))?;
                let how = if pulls.pr_urls.is_empty() {
                    "the commits with `git log -p`"
                } else {
                    "the pull request"
                };
                write!(f, "Nothing was merged. Next: read {how}, then merge the branch.")
            }
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (finished, set_aside) = (self.finished.len(), self.set_aside.len());
        writeln!(f, "Stories passed: {}. Epics finished: {finished}, set aside: {set_aside}.", self.stories)?;
        self.finished.iter().try_for_each(|epic| epic.fmt(f))?;
        for SetAside { epic, reason } in &self.set_aside {
            writeln!(
                f,
                "`{epic}` is set aside and not merged; any work on it is on `{}`:",
                epic_branch(epic)
            )?;
            reason.lines().filter(|line| !line.is_empty()).try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        write_stuck(f, &self.stuck)?;

        let mut deliveries = self.finished.iter().flat_map(|it| &it.deliveries);
        if !deliveries.any(|it| matches!(it, Delivery::Merged { .. })) {
            write!(f, "Nothing was merged. ")?;
        }
        let is_local =
            |it: &&Finished| it.deliveries.iter().any(|it| matches!(it, Delivery::OnBranch { .. }));
        match self.finished.iter().rfind(is_local) {
            _ if set_aside > 0 => {
                write!(f, "Next: fix what is named above; the same command then goes on with those branches.")
            }
            Some(last) => write!(
                f,
                "Each local branch builds on the one before it. Next: read `{}`, then merge it.",
                epic_branch(&last.epic)
            ),
            None => write!(f, "Next: plan more with `workhorse-author run`."),
        }
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { epic, deliveries, remarks } = self;
        if deliveries.is_empty() {
            return writeln!(f, "`{epic}` is finished, and its base has all its work.");
        }
        writeln!(f, "`{epic}` is finished:")?;
        deliveries.iter().try_for_each(|delivery| match delivery {
            Delivery::Merged { repo, url, without_ci, green } => {
                let how = if *without_ci { " with no CI to judge it" } else { "" };
                let green = if green.is_empty() { String::new() } else { format!(" ({green})") };
                writeln!(f, "  {repo}: merged{how}, {url}{green}")
            }
            Delivery::OnBranch { repo, offline } => {
                writeln!(f, "  {repo}: on the local branch `{}`, since {offline}", epic_branch(epic))
            }
        })?;
        remarks.fmt(f)
    }
}

impl fmt::Display for Outlook {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "There is nothing to build: the queue is empty")?;
        match (self.open_epics.as_slice(), self.backlog_items) {
            (open @ [first, ..], _) => write!(
                f,
                ". These epics have open stories: {}.\nNext: queue one, as in `workhorse-coder ostler todo add {first}`.",
                open.join(", ")
            ),
            ([], 0) => write!(
                f,
                ", and so is the backlog.\nNext: list what you want in `{}`, and run `workhorse-author run`.",
                self.backlog
            ),
            ([], items) => write!(
                f,
                ". Open items in `{}`: {items}.\nNext: turn them into stories with `workhorse-author run`.",
                self.backlog
            ),
        }
    }
}

fn write_stuck(f: &mut fmt::Formatter, stuck: &[String]) -> fmt::Result {
    if stuck.is_empty() {
        return Ok(());
    }
    writeln!(f, "These fixes are stuck, and the backlog says why: {}.", stuck.join(", "))
}
