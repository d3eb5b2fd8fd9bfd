//! A run's turns and time, sorted by work item and by stage.

use std::collections::HashMap;
use std::time::Duration;

use workhorse_engine::agent::Usage;
use workhorse_engine::history::{Bill, History, Launch, Span, Visit};

/// How many colours `style.css` has for stages.
const COLOURS: usize = 8;

pub(super) struct Groups<'a> {
    /// By the label `work_id`.
    pub(super) works: Vec<Group<'a>>,
    pub(super) stages: Vec<Group<'a>>,
}

/// What went into one work item or one stage.
#[derive(Default)]
pub(super) struct Group<'a> {
    pub(super) name: String,
    /// When any flow was at it, in order and with no overlap.
    pub(super) stays: Vec<Span>,
    pub(super) waits: Vec<Span>,
    pub(super) turns: Vec<Turn<'a>>,
}

#[derive(Clone)]
pub(super) struct Turn<'a> {
    pub(super) launch: &'a Launch,
    /// `None` unless the launch is known to have ended.
    pub(super) bill: Option<Bill>,
    pub(super) stage: String,
    /// The stage's colour.
    pub(super) colour: usize,
}

/// What some turns add up to.
#[derive(Default)]
pub(super) struct Sum {
    pub(super) turns: u64,
    pub(super) time: Duration,
    pub(super) usage: Usage,
}

impl<'a> Groups<'a> {
    /// `bills` has an entry for each of the history's launches.
    pub(super) fn of(history: &'a History, bills: &[Option<Bill>]) -> Self {
        let mut coloured: HashMap<String, usize> = HashMap::new();
        let turn = |(launch, &bill): (&'a Launch, _)| {
            let (stage, next) = (stage(launch.visit.map(|index| &history.visits[index])), coloured.len());
            Turn { launch, bill, colour: *coloured.entry(stage.clone()).or_insert(next % COLOURS), stage }
        };
        let turns: Vec<Turn> = history.launches.iter().zip(bills).map(turn).collect();
        Self { works: grouped(history, &turns, work), stages: grouped(history, &turns, stage) }
    }

    pub(super) fn turns(&self) -> impl Iterator<Item = &Turn<'a>> {
        self.stages.iter().flat_map(|stage| &stage.turns)
    }
}

impl Group<'_> {
    pub(super) fn length(&self) -> Duration {
        total(&self.stays)
    }

    fn stay(&mut self, span: Span) {
        match self.stays.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => self.stays.push(span),
        }
    }
}

impl Sum {
    /// A turn counts if it has ended and reached a model, as it does in the journal.
    pub(super) fn of<'a>(turns: impl IntoIterator<Item = &'a Turn<'a>>) -> Self {
        let mut sum = Self::default();
        for Turn { launch, bill, .. } in turns {
            sum.turns += u64::from(bill.is_some_and(|bill| !bill.free));
            sum.time = sum.time.saturating_add(total(launch.span.as_slice()));
            sum.usage += bill.map(|bill| bill.usage).unwrap_or_default();
        }
        sum
    }
}

pub(super) fn total(spans: &[Span]) -> Duration {
    spans.iter().map(Span::length).fold(Duration::ZERO, Duration::saturating_add)
}

/// The sub-flow, such as `build/dev`, whichever of several at once it is; in the top flow, the state.
pub(super) fn stage(visit: Option<&Visit>) -> String {
    let Some(Visit { scope, state, .. }) = visit else { return "(not recorded)".into() };
    let flows = scope.split('/').skip(1).map(|flow| flow.split_once('@').map_or(flow, |(name, _)| name));
    if scope.is_empty() { state.clone() } else { flows.collect::<Vec<_>>().join("/") }
}

fn work(visit: Option<&Visit>) -> String {
    visit.map_or("(not recorded)", |visit| visit.work_id.as_deref().unwrap_or("(the run itself)")).into()
}

/// The groups in the order of their first visit, less those in which nothing of note happened.
fn grouped<'a>(
    history: &History,
    turns: &[Turn<'a>],
    name_of: fn(Option<&Visit>) -> String,
) -> Vec<Group<'a>> {
    let (mut groups, mut places) = (Vec::<Group>::new(), HashMap::new());
    let mut place = |groups: &mut Vec<Group<'a>>, visit: Option<usize>| {
        *places.entry(name_of(visit.map(|index| &history.visits[index]))).or_insert_with_key(|name| {
            groups.push(Group { name: name.clone(), ..Group::default() });
            groups.len() - 1
        })
    };
    for (index, visit) in history.visits.iter().enumerate() {
        let index = place(&mut groups, Some(index));
        groups[index].stay(visit.span);
    }
    for wait in &history.waits {
        let index = place(&mut groups, wait.visit);
        groups[index].waits.push(wait.span);
    }
    for turn in turns {
        let index = place(&mut groups, turn.launch.visit);
        groups[index].turns.push(turn.clone());
    }
    let notable = total(&history.processes) / 20;
    groups.retain(|group| !group.turns.is_empty() || !group.waits.is_empty() || group.length() > notable);
    groups
}
