use workhorse_engine::prelude::*;
use workhorse_kit::gate::{OperatorGate, OperatorMode, Unanswered};
use workhorse_kit::repair::{Repair, RepairEnd, Repaired};

use super::nodes::{Pick, check_coverage, epic_exists, pick_story, source_items};
use super::turns::{Coverage, Seeding, WriteEpic, split};
use crate::shared::backlog::{guard_backlog, prune_backlog};
use crate::shared::gate::{Blocks, Planner, first_answered};
use crate::shared::paths::EpicJob;
use crate::story::{Parked, Story};

/// Plans one epic. If only parked stories are left, it says so and can be resumed later.
#[flow]
pub(crate) struct Epic {
    job: EpicJob,
    operator_mode: OperatorMode,
    #[param(default)]
    resumed: Option<Carried>,
    #[memory]
    carried: Carried,
    #[memory]
    written: String,
}

/// What outlasts a pause.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Carried {
    parked: Vec<Parked>,
    seed_blocks: Blocks,
    split_blocks: Blocks,
}

/// An epic with nothing left but stories that wait for a person.
#[derive(Serialize, Deserialize)]
pub(crate) struct Unfinished {
    job: EpicJob,
    carried: Carried,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Stage {
    WriteEpic,
    StorySplit,
    Coverage,
}

#[flow(output = Option<Unfinished>, progress("story"))]
impl Epic {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let Some(carried) = &self.resumed else { return goto!(author_epic) };
        self.carried = carried.clone();
        let gates: Vec<_> = carried.parked.iter().map(|story| vec![story.gate().to_owned()]).collect();
        let parked = self.carried.parked.remove(cx.node(first_answered(&gates)).await?);
        goto!(write_story { story: parked.resume(self.operator_mode).with_unanswered(self.unanswered()) })
    }

    async fn author_epic(&mut self, cx: &mut Cx) -> Next<Self> {
        let undo = guard_backlog(cx, &self.job.layout).await?;
        let reply = cx.turn(WriteEpic { job: &self.job, rework_notes: "" }).await?;
        undo.end(cx).await?;
        if let Some(why) = reply.objection() {
            return goto!(ask { stage: Stage::WriteEpic, why });
        }
        match cx.flow(Repair::new(Seeding(self.job.clone()), 3)).await? {
            RepairEnd::Passed => goto!(split_stories),
            RepairEnd::Spent(why) | RepairEnd::Blocked(why) => goto!(ask { stage: Stage::WriteEpic, why }),
        }
    }

    async fn split_stories(&mut self, cx: &mut Cx) -> Next<Self> {
        match split(cx, &self.job, "").await? {
            Repaired::Tried => goto!(review_coverage),
            Repaired::GaveUp(why) => goto!(ask { stage: Stage::StorySplit, why }),
        }
    }

    /// The split is settled before any story's body is paid for.
    async fn review_coverage(&mut self, cx: &mut Cx) -> Next<Self> {
        match cx.flow(Repair::new(Coverage(self.job.clone()), 3)).await? {
            RepairEnd::Passed => goto!(next_story),
            RepairEnd::Spent(why) | RepairEnd::Blocked(why) => goto!(ask { stage: Stage::Coverage, why }),
        }
    }

    async fn ask(&mut self, cx: &mut Cx, stage: Stage, why: String) -> Next<Self> {
        let (blocks, name) = match stage {
            Stage::WriteEpic => (&mut self.carried.seed_blocks, "write-epic"),
            Stage::StorySplit => (&mut self.carried.split_blocks, "story-split"),
            Stage::Coverage => (&mut self.carried.split_blocks, "coverage"),
        };
        let block = blocks.next(name, &self.job.context_path, why);
        let planner = Planner::new(&self.job.layout, &self.job.epic_dir);
        cx.flow(OperatorGate::new(block, planner).with_mode(self.operator_mode)).await?;
        if !cx.node(epic_exists(&self.job)).await? {
            return done(None);
        }
        match stage {
            Stage::WriteEpic => goto!(author_epic),
            Stage::StorySplit | Stage::Coverage => goto!(split_stories),
        }
    }

    async fn next_story(&mut self, cx: &mut Cx) -> Next<Self> {
        let parked: Vec<_> = self.carried.parked.iter().map(|story| story.slug().to_owned()).collect();
        match cx.node(pick_story(&self.job, &parked)).await? {
            Pick::Story { job, new_screen, written } => {
                self.written = written.to_string();
                let story = Story::new(*job, self.operator_mode).with_new_screen(new_screen);
                goto!(write_story { story: story.with_unanswered(self.unanswered()) })
            }
            Pick::Nothing if parked.is_empty() => goto!(finish),
            Pick::Nothing => done(Some(Unfinished { job: self.job.clone(), carried: self.carried.clone() })),
            Pick::NoEpic => done(None),
        }
    }

    async fn write_story(&mut self, cx: &mut Cx, story: Story) -> Next<Self> {
        self.carried.parked.extend(cx.flow(story).await?);
        goto!(next_story)
    }

    async fn finish(&mut self, cx: &mut Cx) -> Next<Self> {
        if !cx.node(check_coverage(&self.job)).await?.is_empty() {
            return goto!(review_coverage, because = "the split changed while its stories were written");
        }
        let items = cx.node(source_items(&self.job)).await?;
        cx.node(prune_backlog(&self.job.layout, &self.job.epic_dir, &items)).await?;
        done(None)
    }

    /// With nobody watching, one story must not hold up the rest.
    fn unanswered(&self) -> Unanswered {
        match self.operator_mode {
            OperatorMode::Auto => Unanswered::Park,
            _ => Unanswered::Wait,
        }
    }

    fn labels(&self) -> Labels {
        let epic = &self.job.epic;
        [("work_id", epic.clone()), ("epic", epic.clone()), ("progress", self.written.clone())]
            .into_iter()
            .collect()
    }
}

impl Unfinished {
    pub(crate) fn name(&self) -> &str {
        &self.job.epic
    }

    /// The files in which its stories wait.
    pub(crate) fn gates(&self) -> Vec<String> {
        self.carried.parked.iter().map(|story| story.gate().to_owned()).collect()
    }

    /// The flow that waits for one of its stories, and goes on from there.
    pub(crate) fn resume(self, operator_mode: OperatorMode) -> Epic {
        Epic::new(self.job, operator_mode).with_resumed(Some(self.carried))
    }
}
