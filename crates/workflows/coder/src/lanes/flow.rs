use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use workhorse_engine::prelude::*;
use workhorse_kit::book::{Need, Selection};

use super::CHECKOUT_LOCK;
use super::lane::{Lane, LaneEnd};
use crate::build::Terms;
use crate::shared::paths;
use crate::shared::story::Story;

/// Builds an epic's stories, `count` at a time, until none is left that can start.
#[flow]
pub(crate) struct Lanes {
    epic: String,
    count: NonZeroUsize,
    terms: Terms,

    /// Every story that has had a lane.
    #[memory]
    begun: Vec<String>,
    #[memory]
    under_way: Vec<Story>,
    #[memory]
    built: Built,
    /// A lane that waits for an answer has left its place to another.
    #[memory]
    has_room: bool,
}

/// What the lanes have done.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Built {
    /// How many stories have joined the epic.
    pub(crate) stories: u32,
    /// How many of the epic's stories are done, of how many.
    pub(crate) progress: String,
    pub(crate) last: Option<Story>,
    #[serde(default)]
    pub(crate) notes: BTreeSet<String>,
    /// Why each story that was given up was.
    given_up: Vec<String>,
    /// Each story whose answer changes the epic, with that answer.
    replans: Vec<(Story, String)>,
}

/// Why the epic cannot simply go on.
pub(crate) enum Halt {
    Replan { story: Story, operator_notes: String },
    GaveUp { reason: String },
}

impl Built {
    /// A new plan comes first, since it may be what a story that was given up lacks.
    pub(crate) fn halt(&self) -> Option<Halt> {
        let Some((story, _)) = self.replans.first() else {
            return (!self.given_up.is_empty()).then(|| Halt::GaveUp { reason: self.given_up.join("\n\n") });
        };
        let notes: Vec<_> =
            self.replans.iter().map(|(it, notes)| format!("On `{}`: {notes}", it.slug)).collect();
        Some(Halt::Replan { story: story.clone(), operator_notes: notes.join("\n\n") })
    }
}

#[flow(output = Built, progress("begun"))]
impl Lanes {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(fill)
    }

    async fn fill(&mut self, cx: &mut Cx) -> Next<Self> {
        let _checkout = cx.lock(CHECKOUT_LOCK).await;
        let ready;
        (ready, self.built.progress) = cx.node(ready_story(&self.epic, &self.begun)).await?;
        let has_room = std::mem::take(&mut self.has_room) || self.under_way.len() < self.count.get();
        let Some(story) = ready.filter(|_| self.built.replans.is_empty()) else { return goto!(wait) };
        if !has_room {
            return goto!(full);
        }
        cx.spawn(&story.slug, &Lane::new(story.clone(), self.terms.clone()))?;
        self.begun.push(story.slug.clone());
        self.under_way.push(story);
        goto!(fill)
    }

    async fn full(&mut self, cx: &mut Cx) -> Next<Self> {
        self.has_room = cx.room_for_lane::<Lane>(self.count.get()).await?;
        if self.has_room { goto!(fill) } else { goto!(wait) }
    }

    async fn wait(&mut self, cx: &mut Cx) -> Next<Self> {
        let Some((slug, end)) = cx.next_lane::<Lane>().await? else { return done(self.built.clone()) };
        let story = self.under_way.extract_if(.., |story| story.slug == slug).next();
        let story = story.with_context(|| format!("no lane was begun for `{slug}`"))?;
        match end {
            LaneEnd::Joined { notes } => {
                self.built.notes.extend(notes);
                self.built.last = Some(story);
                self.built.stories += 1;
                goto!(fill, because = format!("`{slug}` has joined the epic"))
            }
            LaneEnd::GaveUp { reason } => {
                self.built.given_up.push(reason);
                goto!(fill, because = format!("`{slug}` is given up"))
            }
            LaneEnd::Replan { operator_notes } => {
                self.built.replans.push((story, operator_notes));
                goto!(fill, because = format!("`{slug}` needs a new plan, once the other lanes have ended"))
            }
        }
    }

    fn labels(&self) -> Labels {
        [("work_id", self.epic.clone()), ("progress", self.built.progress.clone())].into()
    }
}

/// A story that has not `begun` and whose dependencies are done, and how many of the epic's are done.
#[node(stub = (begun.is_empty().then(Story::stub), String::new()))]
fn ready_story(at: &Paths, epic: &str, begun: &[String]) -> Result<(Option<Story>, String)> {
    let next = paths::book(at)?.next_story(epic, Need::Build, begun)?;
    let story = match next.selection {
        Selection::Ready(story) => Some(Story::find(at, &story.slug, epic)?),
        Selection::Done | Selection::Blocked | Selection::NoStories | Selection::NoEpic => None,
    };
    Ok((story, format!("{}/{}", next.done, next.total)))
}
